#include "base/filetime.h"
#include "output/arrow.h"

#include <stdlib.h>

#define ALIGNMENT 64  /* which Arrow recommends */
#define SHORT_TEXT 32 /* copying this much takes no call */
#define NS_PER_TICK 100

enum { VALIDITY, VALUES, TEXT, MOST_BUFFERS };

static size_t padded(size_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void release(struct ArrowArray *array) {
    for (int64_t i = 0; array->children && i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    free(array->children);
    free(array->private_data);
    array->release = NULL;
}

/* From bytes that are 0 or 1. Gives the number of zeros. */
static int64_t pack_bits(const uint8_t *flags, size_t count, uint8_t *bits) {
    size_t ones = 0;
    size_t at = 0;
    for (; at + 8 <= count; at += 8) {
        uint64_t eight = el_load_u64(flags + at);
        bits[at / 8] = (uint8_t)(eight * 0x0102040810204080 >> 56);
        ones += eight * 0x0101010101010101 >> 56;
    }
    for (; at < count; at++) {
        bits[at / 8] |= (uint8_t)(flags[at] << at % 8);
        ones += flags[at];
    }
    return (int64_t)(count - ones);
}

static void pack_booleans(const uint64_t *values, size_t count, uint8_t *bits) {
    for (size_t at = 0; at < count; at += 8) {
        unsigned eight = 0;
        for (size_t i = EL_MIN(count - at, 8); i--;)
            eight = 2 * eight + (values[at + i] != 0);
        bits[at / 8] = (uint8_t)eight;
    }
}

/* `text` has room for SHORT_TEXT bytes more. */
static void copy_text(el_cells cells, size_t count, int32_t *offsets, char *text) {
    size_t start = 0;
    size_t end = 0;
    offsets[0] = 0;
    for (size_t row = 0; row < count; row++) {
        size_t next = cells.values[row + 1];
        if (next != start) {
            size_t size = next - start - 1;
            if (size <= SHORT_TEXT && start + SHORT_TEXT <= cells.text.size)
                memcpy(text + end, cells.text.data + start, SHORT_TEXT);
            else
                memcpy(text + end, cells.text.data + start, size);
            end += size;
            start = next;
        }
        offsets[row + 1] = (int32_t)end;
    }
}

static bool to_unix_ns(int64_t filetime, int64_t *ns) {
    int64_t ticks;
    return !__builtin_sub_overflow(filetime, EL_FILETIME_UNIX_EPOCH, &ticks) &&
           !__builtin_mul_overflow(ticks, NS_PER_TICK, ns);
}

/* Gives the number of nulls. */
static int64_t copy_cells(const el_rows *rows, size_t column, void *const buffers[MOST_BUFFERS]) {
    const el_cells *cells = &rows->cells[column];
    etwl_column_type type = rows->columns[column].type;
    int64_t *numbers = buffers[VALUES];
    uint8_t *validity = buffers[VALIDITY];
    int64_t nulls = pack_bits(cells->is_known, rows->count, validity);
    if (cells->storage == EL_STORE_TEXT)
        copy_text(*cells, rows->count, buffers[VALUES], buffers[TEXT]);
    else if (type == ETWL_COLUMN_BOOLEAN)
        pack_booleans(cells->values + 1, rows->count, buffers[VALUES]);
    else
        memcpy(numbers, cells->values + 1, rows->count * sizeof *numbers);
    for (size_t row = 0; type == ETWL_COLUMN_TIME && row < rows->count; row++) {
        if (cells->is_known[row] && !to_unix_ns(numbers[row], &numbers[row])) {
            validity[row / 8] &= (uint8_t) ~(1 << row % 8);
            nulls++;
        }
    }
    return nulls;
}

/* One block holds the list of buffers, and then each of them. */
static etwl_status export_column(const el_rows *rows, size_t column, struct ArrowArray *array,
                                 etwl_error *error) {
    const el_cells *cells = &rows->cells[column];
    if (cells->text.size > INT32_MAX)
        return el_fail(error, ETWL_ERROR_LIMIT, "a batch has over 2 GiB of text in the column %s",
                       rows->columns[column].name);
    size_t bitmap_size = padded(rows->count / 8 + 1);
    size_t values_start = ALIGNMENT + bitmap_size;
    size_t text_start = values_start + padded((rows->count + 1) * sizeof(int64_t));
    char *block = aligned_alloc(ALIGNMENT, text_start + padded(cells->text.size + SHORT_TEXT));
    if (!block)
        return el_fail_memory(error);
    memset(block + ALIGNMENT, 0, bitmap_size);
    void **buffers = (void **)block;
    buffers[VALIDITY] = block + ALIGNMENT;
    buffers[VALUES] = block + values_start;
    buffers[TEXT] = block + text_start;
    *array = (struct ArrowArray){
        .length = (int64_t)rows->count,
        .null_count = copy_cells(rows, column, buffers),
        .n_buffers = cells->storage == EL_STORE_TEXT ? TEXT + 1 : VALUES + 1,
        .buffers = (const void **)buffers,
        .release = release,
        .private_data = block,
    };
    return ETWL_OK;
}

etwl_status el_arrow_array(const el_rows *rows, struct ArrowArray *array, etwl_error *error) {
    struct record_batch {
        const void *validity;
        struct ArrowArray columns[];
    } *owned = calloc(1, sizeof *owned + rows->column_count * sizeof *owned->columns);
    *array = (struct ArrowArray){
        .length = (int64_t)rows->count,
        .n_buffers = 1,
        .buffers = owned ? &owned->validity : NULL,
        .children = calloc(rows->column_count, sizeof *array->children),
        .release = release,
        .private_data = owned,
    };
    if (!owned || !array->children) {
        release(array);
        return el_fail_memory(error);
    }
    for (size_t i = 0; i < rows->column_count; i++) {
        etwl_status status = export_column(rows, i, &owned->columns[i], error);
        if (status != ETWL_OK) {
            release(array);
            return status;
        }
        array->children[array->n_children++] = &owned->columns[i];
    }
    return ETWL_OK;
}
