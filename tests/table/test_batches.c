#include "support/tables.h"

static const etwl_column COLUMNS[] = {{"n", ETWL_COLUMN_INTEGER}, {"text", ETWL_COLUMN_TEXT}, {0}};

typedef struct counter {
    int64_t next, end;
    etwl_status last;
} counter;

static etwl_status count_up(void *state, el_rows *rows, etwl_error *error) {
    counter *self = state;
    for (; self->next < self->end; self->next++) {
        if (el_rows_is_full(rows))
            return ETWL_OK;
        el_rows_int(rows, self->next);
        el_text_add_int(el_rows_begin_text(rows), self->next);
        (self->next % 3 ? el_rows_end_text : el_rows_cancel_text)(rows);
    }
    return el_fail(error, self->last, "it broke");
}

static etwl_table *open_counter(counter *state) {
    etwl_table *table;
    assert_ok(el_table_new(&(el_producer){"test", COLUMNS, .state = state, .fill = count_up},
                           &table, &error));
    return table;
}

TEST(rows_come_in_batches_and_none_is_lost) {
    counter source = {0, 3 * (int64_t)EL_BATCH_ROWS, ETWL_END};
    etwl_table *table = open_counter(&source);
    const etwl_batch *batch;
    int64_t seen = 0;
    while (etwl_table_next(table, &batch, NULL) == ETWL_OK) {
        assert_in_range(etwl_batch_row_count(batch), 1, EL_BATCH_ROWS);
        for (size_t row = 0; row < etwl_batch_row_count(batch); row++, seen++) {
            const char *text = etwl_batch_text(batch, row, 1, NULL);
            assert_int_equal(etwl_batch_integer(batch, row, 0), seen);
            assert_int_equal(text ? strtol(text, NULL, 10) : -1, seen % 3 ? seen : -1);
        }
    }
    assert_int_equal(seen, source.end);
    assert_status(ETWL_END, etwl_table_next(table, &batch, &error));
    etwl_table_close(table);
}

TEST(a_failure_repeats) {
    counter source = {0, 1, ETWL_ERROR_IO};
    etwl_table *table = open_counter(&source);
    const etwl_batch *batch;
    assert_fails(ETWL_ERROR_IO, "it broke", etwl_table_next(table, &batch, &error));
    assert_fails(ETWL_ERROR_IO, "it broke", etwl_table_next(table, &batch, &error));
    etwl_table_close(table);
}

TEST(cells_that_do_not_fit_are_never_delivered) {
    for (int cells = 1; cells <= 2; cells++) {
        el_rows *rows = el_rows_new(COLUMNS);
        assert_non_null(rows);
        for (int i = 0; i < cells; i++)
            el_rows_int(rows, 1000);
        etwl_table *table = table_of(rows, NULL);
        const etwl_batch *batch;
        assert_fails(ETWL_ERROR_STATE, "do not fit", etwl_table_next(table, &batch, &error));
        etwl_table_close(table);
    }
}

TEST(cells_are_read_by_their_type_and_within_bounds) {
    etwl_table *table = table_of_every_type();
    const etwl_batch *batch;
    assert_ok(etwl_table_next(table, &batch, &error));
    assert_string_equal(etwl_table_column(table, 8)->name, "fields");
    assert_null(etwl_table_column(table, 9));
    assert_int_equal(etwl_batch_integer(batch, 0, 0), -1500);
    assert_true(etwl_batch_unsigned(batch, 0, 1) == UINT64_MAX);
    assert_true(etwl_batch_float(batch, 0, 3) == 12.5);
    assert_true(etwl_batch_float(batch, 0, 0) == -1500 && etwl_batch_float(batch, 0, 1) == 0x1p64);
    assert_int_equal(etwl_batch_integer(batch, 0, 1), -1);
    assert_true(etwl_batch_unsigned(batch, 0, 0) == (uint64_t)-1500);
    assert_int_equal(etwl_batch_integer(batch, 0, 3), 12);
    assert_int_equal(etwl_batch_unsigned(batch, 0, 3), 12);
    assert_int_equal(etwl_batch_integer(batch, 0, 7), 0);
    assert_null(etwl_batch_text(batch, 0, 0, NULL));
    assert_false(etwl_batch_is_null(batch, 0, 0));
    assert_true(etwl_batch_is_null(batch, 1, 0));
    assert_true(etwl_batch_is_null(batch, 2, 0));
    assert_true(etwl_batch_is_null(batch, 0, 9));

    etwl_cells cells = {sizeof cells};
    assert_ok(etwl_batch_get_cells(batch, 8, &cells, &error));
    assert_memory_equal(cells.is_known, "\1\0", 2);
    assert_memory_equal(cells.offsets, ((uint64_t[]){0, 8, 8}), 3 * sizeof(uint64_t));
    assert_string_equal(cells.text, "{\"x\":1}");
    assert_ok(etwl_batch_get_cells(batch, 0, &cells, &error));
    assert_memory_equal(cells.numbers, ((int64_t[]){-1500, 0}), 2 * sizeof(int64_t));
    assert_status(ETWL_ERROR_ARGUMENT, etwl_batch_get_cells(batch, 9, &cells, &error));
    etwl_table_close(table);
}

RUN_TESTS(cmocka_unit_test(rows_come_in_batches_and_none_is_lost),
          cmocka_unit_test(a_failure_repeats),
          cmocka_unit_test(cells_that_do_not_fit_are_never_delivered),
          cmocka_unit_test(cells_are_read_by_their_type_and_within_bounds))
