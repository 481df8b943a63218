/* Adding rows that differ from the one before in a few numbers, a column at a time. */
#ifndef EL_TABLE_REPEAT_H
#define EL_TABLE_REPEAT_H

#include "table/rows.h"

/* Adds `count` copies of the last row. False when memory ran out, now or earlier. */
bool el_rows_repeat(el_rows *rows, size_t count);

/* The cells of an integer column's last `count` rows, to be changed. */
static inline int64_t *el_rows_last_integers(el_rows *rows, size_t column, size_t count) {
    return (int64_t *)rows->cells[column].values + 1 + (rows->count - count);
}

#endif
