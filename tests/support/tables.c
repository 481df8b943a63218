#include "support/tables.h"

#include "base/filetime.h"

etwl_table *table_of(el_rows *rows, const el_table_style *style) {
    etwl_table *table;
    assert_ok(el_table_of_rows("test", style, rows, &table, &error));
    return table;
}

etwl_table *table_of_every_type(void) {
    static const etwl_column COLUMNS[] = {
        {"wait_ns", ETWL_COLUMN_INTEGER, ETWL_UNIT_NS, "A wait"},
        {"big", ETWL_COLUMN_UNSIGNED},
        {"base", ETWL_COLUMN_HEX},
        {"share", ETWL_COLUMN_FLOAT, ETWL_UNIT_PERCENT},
        {"done", ETWL_COLUMN_BOOLEAN},
        {"at", ETWL_COLUMN_TIME},
        {"stack_id", ETWL_COLUMN_STACK, .flags = ETWL_COLUMN_IS_DETAIL},
        {"name", ETWL_COLUMN_TEXT},
        {"fields", ETWL_COLUMN_JSON, .flags = ETWL_COLUMN_IS_OPTIONAL},
        {0},
    };
    el_rows *rows = el_rows_new(COLUMNS);
    assert_non_null(rows);
    el_rows_int(rows, -1500);
    el_rows_uint(rows, UINT64_MAX);
    el_rows_uint(rows, 0x1A2B);
    el_rows_float(rows, 12.5);
    el_rows_int(rows, true);
    el_rows_int(rows, EL_FILETIME_UNIX_EPOCH + 1);
    el_rows_int(rows, 77);
    el_rows_text(rows, "a,\"é\"");
    el_rows_text(rows, "{\"x\":1}");
    for (size_t i = 0; COLUMNS[i].name; i++)
        el_rows_null(rows);
    return table_of(rows, NULL);
}

void assert_written(etwl_table *table, const char *format, etwl_params params,
                    const char *expected) {
    el_text text = {0};
    etwl_sink *sink;
    assert_ok(el_sink_open_text(&text, &sink, &error));
    assert_ok(etwl_table_write(table, format, params, sink, &error));
    assert_ok(etwl_sink_commit(sink, &error));
    etwl_sink_close(sink);
    etwl_table_close(table);
    assert_string_equal(el_text_string(&text), expected);
    el_text_free(&text);
}
