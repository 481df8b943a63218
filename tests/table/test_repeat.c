#include "support/test.h"

#include "table/repeat.h"

static const etwl_column COLUMNS[] = {
    {"place", ETWL_COLUMN_INTEGER}, {"n", ETWL_COLUMN_INTEGER}, {"text", ETWL_COLUMN_TEXT}, {0}};

static void add_row(el_rows *rows, size_t number) {
    static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEF";
    el_rows_int(rows, (int64_t)rows->count);
    el_rows_int(rows, number % 5 ? -(int64_t)number : ETWL_NO_TIME);
    if (number % 7 == 1)
        el_rows_null(rows);
    else
        el_rows_bytes(rows, el_bytes_of(LETTERS, number));
}

TEST(repeated_rows_equal_those_added_by_cell) {
    el_rows *repeated = el_rows_new(COLUMNS);
    el_rows *plain = el_rows_new(COLUMNS);
    assert_true(repeated && plain);
    uint64_t seed = 1;
    for (size_t number = 0; number < 40; number++) {
        size_t count = test_random(&seed) % 200;
        for (size_t i = 0; i <= count; i++)
            add_row(plain, number);
        add_row(repeated, number);
        assert_true(el_rows_repeat(repeated, count));
        int64_t *places = el_rows_last_integers(repeated, 0, count);
        for (size_t i = 0; i < count; i++)
            places[i] += (int64_t)i + 1;
    }
    assert_ok(el_rows_status(repeated, &error));
    assert_int_equal(repeated->count, plain->count);
    assert_int_equal(repeated->text_size, plain->text_size);
    assert_memory_equal(repeated->cells[2].text.data, plain->cells[2].text.data, plain->text_size);
    for (size_t i = 0; i < plain->column_count; i++) {
        assert_memory_equal(repeated->cells[i].values, plain->cells[i].values,
                            (plain->count + 1) * sizeof(uint64_t));
        assert_memory_equal(repeated->cells[i].is_known, plain->cells[i].is_known, plain->count);
    }
    el_rows_free(repeated);
    el_rows_free(plain);
}

RUN_TESTS(cmocka_unit_test(repeated_rows_equal_those_added_by_cell))
