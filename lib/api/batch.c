#include "api/arguments.h"
#include "base/host.h"
#include "table/rows.h"

size_t etwl_batch_row_count(const etwl_batch *batch) {
    return batch ? batch->count : 0;
}

const etwl_column *etwl_batch_column(const etwl_batch *batch, size_t index) {
    return batch && index < batch->column_count ? &batch->columns[index] : NULL;
}

int etwl_batch_is_null(const etwl_batch *batch, size_t row, size_t column) {
    return !etwl_batch_column(batch, column) || row >= batch->count ||
           el_cell_is_null(batch, row, column);
}

static bool holds(const etwl_batch *batch, size_t row, size_t column, el_storage storage) {
    return !etwl_batch_is_null(batch, row, column) && batch->cells[column].storage == storage;
}

int64_t etwl_batch_integer(const etwl_batch *batch, size_t row, size_t column) {
    if (!holds(batch, row, column, EL_STORE_FLOAT))
        return holds(batch, row, column, EL_STORE_INTEGER) ? el_cell_int(batch, row, column) : 0;
    double value = el_cell_float(batch, row, column);
    return value >= 0x1p63 ? INT64_MAX : value > -0x1p63 ? (int64_t)value : INT64_MIN;
}

uint64_t etwl_batch_unsigned(const etwl_batch *batch, size_t row, size_t column) {
    if (!holds(batch, row, column, EL_STORE_FLOAT))
        return (uint64_t)etwl_batch_integer(batch, row, column);
    double value = el_cell_float(batch, row, column);
    return value >= 0x1p64 ? UINT64_MAX : value > 0 ? (uint64_t)value : 0;
}

double etwl_batch_float(const etwl_batch *batch, size_t row, size_t column) {
    if (!holds(batch, row, column, EL_STORE_INTEGER))
        return holds(batch, row, column, EL_STORE_FLOAT) ? el_cell_float(batch, row, column) : 0;
    return el_column_is_unsigned(&batch->columns[column]) ? (double)el_cell_uint(batch, row, column)
                                                          : (double)el_cell_int(batch, row, column);
}

const char *etwl_batch_text(const etwl_batch *batch, size_t row, size_t column, size_t *size) {
    el_bytes text = {0};
    if (holds(batch, row, column, EL_STORE_TEXT))
        text = el_cell_bytes(batch, row, column);
    if (size)
        *size = text.size;
    return (const char *)text.data;
}

etwl_status etwl_batch_get_cells(const etwl_batch *batch, size_t column, etwl_cells *cells,
                                 etwl_error *error) {
    EL_REQUIRE(batch);
    EL_REQUIRE(cells);
    if (column >= batch->column_count)
        return el_fail(error, ETWL_ERROR_ARGUMENT, "there is no column %zu", column);
    const el_cells *from = &batch->cells[column];
    etwl_cells ours = {sizeof ours, batch->columns[column].type, from->is_known};
    if (from->storage == EL_STORE_TEXT) {
        ours.offsets = from->values;
        ours.text = from->text.data ? from->text.data : "";
    } else {
        ours.numbers = from->values + 1;
    }
    return el_sized_write(cells, &ours, sizeof ours, error);
}
