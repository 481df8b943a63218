/* Adding many rows at once. Cell by cell, each row writes to two places in memory for every column;
 * a producer of millions does better to gather some rows as structs, and to add them by column. */
#ifndef EL_TABLE_PACKED_H
#define EL_TABLE_PACKED_H

#include "table/rows.h"

/* Each of `items` is a struct with a member for each column, in order: an el_bytes for a text, with
 * NULL for null; a uint64_t for an unsigned number; or an int64_t, with ETWL_NO_TIME for null.
 * There may be no FLOAT column. */
void el_rows_add_packed(el_rows *rows, const void *items, size_t count, size_t item_size);

static inline int64_t el_packed_id(uint32_t id) {
    return id == ETWL_NO_ID ? ETWL_NO_TIME : id;
}

#endif
