#include "table/packed.h"

#define SHORT_TEXT 32 /* copying this much takes no call */

/* One member of each struct. */
typedef struct members {
    const uint8_t *first;
    size_t count, stride;
} members;

static void add_numbers(el_cells *cells, size_t row, members from, bool may_be_null) {
    uint64_t *values = cells->values + row + 1;
    uint8_t *is_known = cells->is_known + row;
    for (size_t i = 0; i < from.count; i++) {
        uint64_t bits = el_load_u64(from.first + i * from.stride);
        bool is_null = may_be_null && bits == (uint64_t)ETWL_NO_TIME;
        values[i] = is_null ? 0 : bits;
        is_known[i] = !is_null;
    }
}

static el_bytes text_at(members from, size_t position) {
    el_bytes text;
    memcpy(&text, from.first + position * from.stride, sizeof text);
    return text;
}

/* Returns the bytes added. Running out of memory is remembered in the cells' text. */
static size_t add_texts(el_cells *cells, size_t row, members from) {
    size_t most = SHORT_TEXT;
    for (size_t i = 0; i < from.count; i++)
        most += text_at(from, i).size + 1;
    char *room = el_text_room(&cells->text, most);
    uint64_t *values = cells->values + row + 1;
    uint8_t *is_known = cells->is_known + row;
    size_t start = cells->text.size;
    size_t size = 0;
    el_bytes last = {0};
    char padded[SHORT_TEXT] = {0}; /* `last`, which the next cell mostly repeats */
    for (size_t i = 0; i < from.count; i++) {
        el_bytes text = room ? text_at(from, i) : (el_bytes){0};
        if (text.data && text.size < SHORT_TEXT) {
            if (text.data != last.data || text.size != last.size)
                memcpy(padded, text.data, text.size);
            last = text;
            memcpy(room + size, padded, SHORT_TEXT);
        } else if (text.data) {
            memcpy(room + size, text.data, text.size);
        }
        if (text.data) {
            size += text.size;
            room[size++] = '\0';
        }
        values[i] = start + size;
        is_known[i] = text.data != NULL;
    }
    cells->text.size += size;
    return size;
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
