#include "support/tables.h"
#include "table/humane.h"

#include <math.h>

static const etwl_column NAMED[] = {
    {"name", ETWL_COLUMN_TEXT}, {"n", ETWL_COLUMN_INTEGER, ETWL_UNIT_COUNT}, {0}};

static el_rows *rows_named(const char *const *names) {
    el_rows *rows = el_rows_new(NAMED);
    assert_non_null(rows);
    for (int64_t i = 0; names && names[i]; i++) {
        el_rows_text(rows, names[i]);
        el_rows_int(rows, i);
    }
    return rows;
}

#define NAMES(...) table_of(rows_named(PARAMS(__VA_ARGS__)), NULL)

#define FULL_ROW                                                                                   \
    "{\"wait_ns\":-1500,\"big\":18446744073709551615,\"base\":\"0x1a2b\",\"share\":12.5,"          \
    "\"done\":true,\"at\":\"1970-01-01T00:00:00.0000001Z\",\"stack_id\":77,"                       \
    "\"name\":\"a,\\\"é\\\"\",\"fields\":{\"x\":1}}"
#define NULL_ROW                                                                                   \
    "{\"wait_ns\":null,\"big\":null,\"base\":null,\"share\":null,\"done\":null,\"at\":null,"       \
    "\"stack_id\":null,\"name\":null}"

TEST(every_type_in_every_format) {
    assert_written(table_of_every_type(), "jsonl", NULL, FULL_ROW "\n" NULL_ROW "\n");
    assert_written(table_of_every_type(), "json", NULL, "[\n" FULL_ROW ",\n" NULL_ROW "\n]\n");
    assert_written(table_of_every_type(), "csv", NULL,
                   "wait_ns,big,base,share,done,at,stack_id,name,fields\r\n"
                   "-1500,18446744073709551615,0x1a2b,12.5,true,1970-01-01T00:00:00.0000001Z,77,"
                   "\"a,\"\"é\"\"\",\"{\"\"x\"\":1}\"\r\n,,,,,,,,\r\n");
    assert_written(table_of_every_type(), NULL, NULL,
                   "    wait                   big    base  share  done  at                        "
                   "    name   fields\n"
                   "-1.50 us  18446744073709551615  0x1a2b  12.5%  true  "
                   "1970-01-01T00:00:00.0000001Z  a,\"é\"  {\"x\":1}\n"
                   "       -                     -       -      -  -     -                         "
                   "    -      -\n");
}

TEST(an_empty_table_is_well_formed) {
    assert_written(NAMES(NULL), "json", NULL, "[]\n");
    assert_written(NAMES(NULL), "jsonl", NULL, "");
    assert_written(NAMES(NULL), "csv", NULL, "name,n\r\n");
    assert_written(NAMES(NULL), "text", NULL, "No rows.\n");
    assert_written(NAMES(NULL), "markdown", NULL, "| name | n |\n|---|--:|\n");
}

TEST(json_has_no_infinity) {
    static const etwl_column COLUMNS[] = {{"x", ETWL_COLUMN_FLOAT}, {0}};
    el_rows *rows = el_rows_new(COLUMNS);
    assert_non_null(rows);
    el_rows_float(rows, INFINITY);
    el_rows_float(rows, NAN);
    assert_written(table_of(rows, NULL), "jsonl", NULL, "{\"x\":null}\n{\"x\":null}\n");
}

static etwl_table *with_head_and_note(etwl_table *table) {
    el_table_set_overview(table, rows_named(PARAMS("all")));
    el_text_add(el_table_notes(table), "Mind \033 the *gap*.\n");
    return table;
}

TEST(heads_objects_and_notes) {
    static const el_table_style OBJECT = {.is_object = true};
    assert_written(
        with_head_and_note(NAMES("a")), "json", NULL,
        "{\n  \"name\": \"all\",\n  \"n\": 0,\n  \"rows\": [\n{\"name\":\"a\",\"n\":0}\n]\n}\n");
    assert_written(with_head_and_note(NAMES(NULL)), "json", NULL,
                   "{\n  \"name\": \"all\",\n  \"n\": 0,\n  \"rows\": []\n}\n");
    assert_written(with_head_and_note(NAMES("a")), "text", NULL,
                   "name  all\nn     0\n\nname  n\na     0\n\nMind \\x1b the *gap*.\n");
    assert_written(table_of(rows_named(PARAMS("a")), &OBJECT), "json", NULL,
                   "{\n  \"name\": \"a\",\n  \"n\": 0\n}\n");
}

TEST(csv_keeps_formulas_from_running) {
    assert_written(NAMES("=1+1", " @x", "-cmd|x", "\tx", "-5", "a;=b", ""), "csv", NULL,
                   "name,n\r\n\"'=1+1\",0\r\n\"' @x\",1\r\n\"'-cmd|x\",2\r\n\"'\tx\",3\r\n-5,4\r\n"
                   "\"a;=b\",5\r\n\"\",6\r\n");
    assert_written(NAMES("=1+1"), "csv", PARAMS("verbatim"), "name,n\r\n=1+1,0\r\n");
}

TEST(markdown_keeps_text_as_text) {
    assert_written(NAMES("a|<b>\n[c](d) _e_ f_g"), "markdown", NULL,
                   "| name | n |\n|---|--:|\n| a\\|\\<b\\>\\\\n\\[c\\](d) \\_e\\_ f_g | 0 |\n");
}

TEST(text_fits_a_width_and_lines_up_wide_characters) {
    assert_written(NAMES("C:\\Windows\\System32\\ntdll.dll", "日本語", "\033[2J"), "text",
                   PARAMS("width=20"),
                   "name               n\n"
                   "C:\\Wi…2\\ntdll.dll  0\n"
                   "日本語             1\n"
                   "\\x1b[2J            2\n");
    for (size_t width = 0; width < 12; width++) {
        el_text text = {0};
        el_text_add_fitted(&text, el_bytes_of_text("日本語a日本語"), width);
        assert_in_range(el_display_width(el_text_bytes(&text)), width ? width - 1 : 0, width);
        el_text_free(&text);
    }
}

TEST(a_limit_cuts_every_format_and_a_ranking_says_so) {
    static const el_table_style RANKED = {.is_ranked = true};
    assert_written(NAMES("a", "b"), "json", PARAMS("limit=1"), "[\n{\"name\":\"a\",\"n\":0}\n]\n");
    assert_written(NAMES("a", "b"), "csv", PARAMS("limit=1"), "name,n\r\na,0\r\n");
    assert_written(NAMES("a", "b"), "text", PARAMS("limit=1"), "name  n\na     0\n");
    el_rows *rows = rows_named(NULL);
    el_text expected = {0};
    el_text_add(&expected, "name  n\n");
    for (int i = 0; i < 1234; i++) {
        el_rows_text(rows, "a");
        el_rows_int(rows, 1);
        el_text_add(&expected, i < 25 ? "a     1\n" : "");
    }
    el_text_add(&expected, "\nThe top 25 of 1,234 rows; --limit 0 shows all.\n");
    assert_written(table_of(rows, &RANKED), "text", NULL, el_text_string(&expected));
    el_text_free(&expected);
}

TEST(quantities_round_into_the_next_unit) {
    static const struct {
        double value;
        etwl_unit unit;
        const char *text;
    } CASES[] = {
        {0, ETWL_UNIT_NS, "0 ns"},           {999, ETWL_UNIT_NS, "999 ns"},
        {999999, ETWL_UNIT_NS, "1.00 ms"},   {9996e3, ETWL_UNIT_NS, "10.0 ms"},
        {7.2e12, ETWL_UNIT_NS, "7200 s"},    {1023, ETWL_UNIT_BYTES, "1023 B"},
        {1536, ETWL_UNIT_BYTES, "1.50 KiB"}, {1234567, ETWL_UNIT_COUNT, "1,234,567"},
    };
    for (size_t i = 0; i < EL_COUNT(CASES); i++) {
        el_text text = {0};
        el_text_add_quantity(&text, CASES[i].value, CASES[i].unit);
        assert_string_equal(el_text_string(&text), CASES[i].text);
        el_text_free(&text);
    }
}

TEST(wrong_uses_are_refused) {
    el_text text = {0};
    etwl_sink *sink;
    assert_ok(el_sink_open_text(&text, &sink, &error));
    etwl_table *table = NAMES("a");
    assert_fails(ETWL_ERROR_ARGUMENT, "jsonl", etwl_table_write(table, "xls", NULL, sink, &error));
    assert_fails(ETWL_ERROR_ARGUMENT, "width",
                 etwl_table_write(table, "csv", PARAMS("width=1"), sink, &error));
    assert_ok(etwl_table_write(table, "csv", NULL, sink, &error));
    assert_fails(ETWL_ERROR_STATE, "already read",
                 etwl_table_write(table, "csv", NULL, sink, &error));
    etwl_table_close(table);
    etwl_sink_close(sink);
    el_text_free(&text);
}

RUN_TESTS(cmocka_unit_test(every_type_in_every_format),
          cmocka_unit_test(an_empty_table_is_well_formed), cmocka_unit_test(json_has_no_infinity),
          cmocka_unit_test(heads_objects_and_notes),
          cmocka_unit_test(csv_keeps_formulas_from_running),
          cmocka_unit_test(markdown_keeps_text_as_text),
          cmocka_unit_test(text_fits_a_width_and_lines_up_wide_characters),
          cmocka_unit_test(a_limit_cuts_every_format_and_a_ranking_says_so),
          cmocka_unit_test(quantities_round_into_the_next_unit),
          cmocka_unit_test(wrong_uses_are_refused))
