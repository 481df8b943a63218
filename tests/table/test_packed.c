#include "support/test.h"

#include "table/packed.h"

static const etwl_column COLUMNS[] = {
    {"n", ETWL_COLUMN_INTEGER}, {"text", ETWL_COLUMN_TEXT}, {"bits", ETWL_COLUMN_HEX}, {0}};

typedef struct row {
    int64_t n;
    el_bytes text;
    uint64_t bits;
} row;

TEST(packed_rows_equal_those_added_by_cell) {
    static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEF";
    el_rows *packed = el_rows_new(COLUMNS);
    el_rows *plain = el_rows_new(COLUMNS);
    assert_true(packed && plain);
    uint64_t seed = 1;
    for (size_t count = 0; count < 40; count++) {
        row rows[40];
        for (size_t i = 0; i < count; i++) {
            uint64_t number = test_random(&seed) % 40;
            rows[i] = (row){number % 5 ? -(int64_t)number : ETWL_NO_TIME,
                            number % 7 == 1 ? (el_bytes){0} : el_bytes_of(LETTERS + i % 2, number),
                            number << 63};
            if (i && test_random(&seed) % 2)
                rows[i].text = rows[i - 1].text;
            el_rows_int(plain, rows[i].n);
            if (rows[i].text.data)
                el_rows_bytes(plain, rows[i].text);
            else
                el_rows_null(plain);
            el_rows_uint(plain, rows[i].bits);
        }
        el_rows_add_packed(packed, rows, count, sizeof *rows);
    }
    assert_ok(el_rows_status(packed, &error));
    assert_int_equal(packed->count, plain->count);
    assert_int_equal(packed->text_size, plain->text_size);
    assert_memory_equal(packed->cells[1].text.data, plain->cells[1].text.data, plain->text_size);
    for (size_t i = 0; i < plain->column_count; i++) {
        assert_memory_equal(packed->cells[i].values, plain->cells[i].values,
                            (plain->count + 1) * sizeof(uint64_t));
        assert_memory_equal(packed->cells[i].is_known, plain->cells[i].is_known, plain->count);
    }
    el_rows_free(packed);
    el_rows_free(plain);
}

TEST(a_struct_that_does_not_fit_the_columns_is_refused) {
    el_rows *rows = el_rows_new(COLUMNS);
    assert_non_null(rows);
    el_rows_add_packed(rows, &(int64_t){1}, 1, sizeof(int64_t));
    assert_fails(ETWL_ERROR_STATE, "do not fit", el_rows_status(rows, &error));
    el_rows_free(rows);
}

RUN_TESTS(cmocka_unit_test(packed_rows_equal_those_added_by_cell),
          cmocka_unit_test(a_struct_that_does_not_fit_the_columns_is_refused))
