#include "table/repeat.h"

/* Rows are written in whole groups, past the last if need be: short loops of changing length are
 * hard for a processor to predict. */
#define GROUP ((size_t)8)
#define SHORT_CELL 16 /* copying this much takes no call */

/* Returns the size of one cell. Running out of memory is remembered in the text. */
static size_t repeat_text(el_text *text, size_t size, size_t count) {
    char *room = size ? el_text_room(text, size * (count + GROUP) + SHORT_CELL) : NULL;
    if (!room)
        return 0;
    char cell[SHORT_CELL];
    memcpy(cell, room - size, SHORT_CELL);
    for (size_t at = 0; size <= SHORT_CELL && at < count; at += GROUP)
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++)
            memcpy(room + (at + i) * size, cell, SHORT_CELL);
    for (size_t at = 0; size > SHORT_CELL && at < count; at++)
        memcpy(room + at * size, room - size, size);
    text->size += size * count;
    return size;
}

/* Each value is `step` more than the one before. */
static inline void repeat_cell(el_cells *cells, size_t row, size_t count, uint64_t step) {
    uint64_t *values = cells->values + row + 1;
    uint8_t *is_known = cells->is_known + row;
    uint64_t value = values[-1];
    uint64_t flags = is_known[-1] * UINT64_C(0x0101010101010101);
    for (size_t at = 0; at < count; at += GROUP) {
        el_store_u64(is_known + at, flags);
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++)
            values[at + i] = value += step;
    }
}

bool el_rows_repeat(el_rows *rows, size_t count) {
    while (!rows->is_out_of_memory && rows->count + count + GROUP > rows->capacity)
        el_rows_grow(rows);
    if (rows->is_out_of_memory)
        return false;
    size_t row = rows->count;
    for (el_cells *cells = rows->cells; cells <= rows->last; cells++) {
        if (cells->storage != EL_STORE_TEXT) {
            repeat_cell(cells, row, count, 0);
            continue;
        }
        size_t size =
            repeat_text(&cells->text, (size_t)(cells->values[row] - cells->values[row - 1]), count);
        repeat_cell(cells, row, count, size);
        rows->text_size += size * count;
    }
    rows->count += count;
    return true;
}
