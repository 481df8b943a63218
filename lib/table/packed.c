#include "table/packed.h"

#define SHORT_TEXT 32 /* copying this much takes no call */

/* One member of each struct. */
typedef struct members {
    const uint8_t *first;
    size_t count, stride;
} members;

static void add_numbers(el_cells *cells, size_t row, members from, bool may_be_null) {
    uint64_t *values = cells->values + row + 1;
    uint64_t all_bits = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < from.count; i++)
        all_bits |= values[i] = el_load_u64(from.first + i * from.stride);
    memset(cells->is_known + row, true, from.count);
    /* Null is negative, which few numbers are. */
    for (size_t i = 0; may_be_null && (int64_t)all_bits < 0 && i < from.count; i++)
        if (values[i] == (uint64_t)ETWL_NO_TIME)
            values[i] = cells->is_known[row + i] = 0;
}

static el_bytes text_at(members from, size_t position) {
    el_bytes text;
    memcpy(&text, from.first + position * from.stride, sizeof text);
    return text;
}

/* Adds one text `count` times. Running out of memory is remembered in the cells' text. */
static void repeat_text(el_cells *cells, size_t row, el_bytes text, size_t count) {
    size_t step = text.data ? text.size + 1 : 0;
    char *room = step ? el_text_room(&cells->text, step * count + SHORT_TEXT) : NULL;
    uint64_t *values = cells->values + row + 1;
    size_t end = cells->text.size;
    memset(cells->is_known + row, room != NULL, count);
    if (!room) {
        for (size_t i = 0; i < count; i++)
            values[i] = end;
    } else if (step <= SHORT_TEXT && count > 1) {
        char padded[SHORT_TEXT] = {0};
        memcpy(padded, text.data, text.size);
        for (size_t i = 0; i < count; i++, room += step) {
            memcpy(room, padded, SHORT_TEXT);
            values[i] = end += step;
        }
    } else {
        for (size_t i = 0; i < count; i++, room += step) {
            memcpy(room, text.data, text.size);
            room[text.size] = '\0';
            values[i] = end += step;
        }
    }
    cells->text.size = end;
}

/* Returns the bytes added. Most cells repeat the one above. */
static size_t add_texts(el_cells *cells, size_t row, members from) {
    size_t start = cells->text.size;
    for (size_t first = 0, end; first < from.count; first = end) {
        el_bytes text = text_at(from, first);
        for (end = first + 1; end < from.count && text_at(from, end).data == text.data &&
                              text_at(from, end).size == text.size;)
            end++;
        repeat_text(cells, row + first, text, end - first);
    }
    return cells->text.size - start;
}

void el_rows_add_packed(el_rows *rows, const void *items, size_t count, size_t item_size) {
    while (!rows->is_out_of_memory && rows->count + count >= rows->capacity)
        el_rows_grow(rows);
    if (rows->is_out_of_memory)
        return;
    size_t offset = 0;
    for (size_t i = 0; i < rows->column_count; i++) {
        el_cells *cells = &rows->cells[i];
        bool is_text = cells->storage == EL_STORE_TEXT;
        members from = {(const uint8_t *)items + offset, count, item_size};
        offset += is_text ? sizeof(el_bytes) : sizeof(uint64_t);
        if (offset > item_size || cells->storage == EL_STORE_FLOAT)
            break;
        if (is_text)
            rows->text_size += add_texts(cells, rows->count, from);
        else
            add_numbers(cells, rows->count, from, !el_column_is_unsigned(&rows->columns[i]));
        if (cells == rows->last && offset == item_size) {
            rows->count += count;
            return;
        }
    }
    rows->has_misfit = true;
}
