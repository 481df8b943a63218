/* The table `events`: its filters, columns and text. */
#include "analysis/events/events.h"
#include "support/manifests.h"
#include "support/results.h"

#include <etwlens/schema.h>

static const el_guid PROVIDER = TEST_PROVIDER_GUID;
static const el_guid FIRST = EL_GUID(0xA, 0, 0, 0, 1);
static const el_guid SECOND = EL_GUID(0xA, 0, 0, 0, 2);

#define READ_FIELDS DATA(Size, UInt64) DATA(name, UnicodeString) DATA_WITH(Mode, Int8, "map='M'")

static test_trace *open_example(void) {
    static const char DOCUMENT[] =
        MANIFEST("<maps><valueMap name='M'><map value='1' message='Fast'/></valueMap></maps>" EVENT(
                     1, 0, "task='Read' message='Read %2'", READ_FIELDS)
                     EVENT(1, 1, "task='Read'", READ_FIELDS DATA(At, FILETIME))
                         EVENT(2, 0, "task='ReadAhead'",
                               STRUCT(Parts, "count='2'", DATA(Size, UInt8) DATA(Ratio, Float))),
                 "");
    syn_trace *trace = syn_new(0);
    syn_running(trace, 100, 101, "app.exe");
    syn_on(trace, 0, 100, 101);
    syn_log(trace, SYN_HEADER(100, &PROVIDER, 1, .level = 2, .keywords = 1, .activity = &FIRST),
            "qwb", 4096, "C:\\a b\x1b.DLL", 1);
    syn_log(trace, SYN_HEADER(200, &PROVIDER, 1, 1, .level = 4, .keywords = 6), "qwbq", UINT64_MAX,
            "b.txt", -3, SYN_START_TIME);
    syn_log(trace,
            SYN_HEADER(300, &PROVIDER, 2, .opcode = 9, .level = 5, .activity = &SECOND,
                       .related_activity = &FIRST),
            "bfbf", 1, 0.1, 2, 2.5);
    syn_log(trace, SYN_HEADER(400, &PROVIDER, 3, .level = 5), "b", 0xEE);
    test_trace *test = test_open(trace);
    assert_ok(etwl_trace_add_schemas_memory(test->trace, NULL, DOCUMENT, strlen(DOCUMENT), &error));
    return test;
}

#define chooses(times, ...)                                                                        \
    assert_string_equal(test_rows(test, "events", "time_ns", PARAMS("provider=te*", __VA_ARGS__)), \
                        times)

static void refuses(test_trace *test, const char *words, const char *filter) {
    etwl_table *table;
    assert_fails(
        ETWL_ERROR_ARGUMENT, words,
        etwl_table_open(test->trace, "events", PARAMS("provider=Test", filter), &table, &error));
}

TEST(header_filters) {
    test_trace *test = open_example();
    chooses("300\n400\n", "id=2", "id=3");
    chooses("300\n", "opcode=9");
    chooses("100\n200\n", "name=read");
    chooses("100\n200\n", "name=Test/Read");
    chooses("100\n200\n300\n", "name=rea");
    chooses("100\n200\n", "level=4");
    chooses("100\n", "level=warning");
    chooses("200\n", "keywords=0xC");
    chooses("100\n300\n", "activity={0000000A-0000-0000-0000-000000000001}");
    chooses("200\n", "from=200ns", "to=300ns");
    chooses("", "thread=7");
    assert_string_equal(test_warnings(test), "");
    assert_string_equal(test_rows(test, "events", "id", PARAMS("provider=Tes")), "");
    assert_contains(test_warnings(test), "no events of a provider \"Tes\"");
    chooses("", "name=Raed");
    assert_contains(test_warnings(test), "no events named \"Raed\"");
    chooses("", "from=2s", "to=1s");
    assert_contains(test_warnings(test), "ends before it starts");
    refuses(test, "not a GUID", "activity=7");
    refuses(test, "not a number", "level=loud");
    test_close(test);
}

TEST(payload_filters) {
    test_trace *test = open_example();
    chooses("100\n200\n", "where=Size>=4096");
    chooses("100\n", "where=size >= 0x1000", "where=Size<18446744073709551615");
    chooses("100\n200\n", "where=Size>-1");
    chooses("200\n", "where=Mode<-2");
    chooses("100\n", "where=Mode=fast");
    chooses("100\n", "where=Mode==1");
    chooses("200\n", "where=Mode!=Fast");
    chooses("200\n", "where=Size&1");
    chooses("100\n", "where=name~.dll");
    chooses("200\n", "where=name!~.dll");
    chooses("200\n", "where=name='B.TXT'");
    chooses("200\n", "where=At>2023-12-31");
    chooses("300\n", "where=Parts.Size=2", "where=Parts.Ratio=0.1");
    chooses("", "where=Parts.Size>2");
    chooses("", "where=Colour=1");
    assert_contains(test_warnings(test), "has a field \"Colour\"");
    refuses(test, "cannot be compared", "where=Size>4k");
    refuses(test, "is not a field", "where=Size");
    test_close(test);
}

TEST(a_field_that_sql_would_take_for_a_header_column_gets_a_prefix) {
    syn_trace *trace = syn_new(0);
    syn_log(trace,
            SYN_HEADER(100, &PROVIDER, .provider_name = "Shop", .name = "Buy",
                       .fields = "PID Task Price"),
            "iii", 1, 2, 3);
    test_trace *test = test_open(trace);
    assert_string_equal(test_rows(test, "events", "fields.PID fields.Task Price",
                                  PARAMS("name=Buy", "expand=always")),
                        "1,2,3\n");
    test_close(test);
}

TEST(one_event_gets_a_column_for_each_field) {
    test_trace *test = open_example();
    assert_string_equal(test_rows(test, "events", "name Size fields.name Mode At",
                                  PARAMS("name=Read", "expand=auto", "where=Size>4096")),
                        "Read,18446744073709551615,b.txt,-3,2024-01-01T00:00:00.0000000Z\n");
    assert_string_equal(test_rows(test, "events", "Mode At", PARAMS("id=1", "expand=auto")),
                        "Fast,null\n-3,2024-01-01T00:00:00.0000000Z\n");
    assert_contains(test_table(test, "events", "csv", PARAMS("provider=Test", "expand=auto")),
                    ",fields,");
    assert_contains(test_table(test, "events", "csv", PARAMS("provider=Test", "expand=always")),
                    ",Mode,At,Parts,");
    assert_string_equal(test_rows(test, "events", "fields message", PARAMS("id=1", "headers")),
                        "null,null\nnull,null\n");
    test_close(test);
}

TEST(text_has_one_safe_line_an_event) {
#define OWNER "  app.exe (100/101)              "
    test_trace *test = open_example();
    assert_string_equal(
        test_table(test, "events", "text", PARAMS("provider=Test")),
        "   0.0000001" OWNER "Test/Read  Size=4096 name=\"C:\\a b\\x1b.DLL\" Mode=Fast "
        "activity_id=0000000a-0000-0000-0000-000000000001  | Read C:\\a b\\x1b.DLL\n"
        "   0.0000002" OWNER "Test/Read  Size=18446744073709551615 name=b.txt Mode=-3 "
        "At=2024-01-01T00:00:00.0000000Z\n"
        "   0.0000003" OWNER "Test/ReadAhead  Parts=[{Size=1 Ratio=0.1} {Size=2 Ratio=2.5}] "
        "activity_id=0000000a-0000-0000-0000-000000000002 "
        "related_activity_id=0000000a-0000-0000-0000-000000000001\n"
        "   0.0000004" OWNER "Test/Id(3) payload=ee\n");
    test_close(test);
}

/* JSON is written straight from the events, unless their rows were collected first. */
static void check_json_against_cells(test_trace *test, etwl_params params) {
    char *direct = strdup(test_table(test, "events", "json", params));
    assert_non_null(direct);
    etwl_table *table;
    etwl_table *collected;
    el_rows *rows;
    assert_ok(etwl_table_open(test->trace, "events", params, &table, &error));
    assert_ok(el_table_collect(table, &rows, &error));
    assert_true(el_rows_count(rows) > 0);
    assert_ok(el_table_of_rows("events", NULL, rows, &collected, &error));
    assert_string_equal(test_text_of(test, collected, "json"), direct);
    etwl_table_close(table);
    free(direct);
}

TEST(json_is_the_same_as_from_cells_for_any_payload) {
    static const char DOCUMENT[] = MANIFEST(
        "<maps><bitMap name='M'><map value='1' message='&quot;'/></bitMap></maps>" EVENT(
            0, 0, "message='&quot;%1%n%3 %2%4\\%5 %6 %n'",
            DATA(a, Int16) DATA_WITH(b, UInt8, "map='M'") DATA(c, UnicodeString) DATA(d, Pointer)
                DATA_WITH(e, AnsiString, "length='b'") DATA(f, FILETIME))
            EVENT(1, 0, "message='%2 %1'",
                  DATA(n, UInt8) DATA_WITH(v, Int32, "count='n'")
                      DATA_WITH(p, UInt16, "outType='win:Port'") DATA(q, Int64))
                EVENT(2, 0, "message='%1!x!'", DATA(a, UInt64) STRUCT(s, "", DATA(b, Float))),
        "");
    static const char BYTES[] = "\0\0\0\0\0\1\2\3\"\\a \n\xD8\xFF";
    uint64_t seed = 1;
    syn_trace *trace = syn_new(0);
    for (int64_t i = 0; i < 4000; i++) {
        char payload[40];
        for (size_t at = 0; at < sizeof payload; at++)
            payload[at] = BYTES[syn_random(&seed, sizeof BYTES - 1)];
        syn_bits(trace, i % 3 ? 64 : 32);
        syn_event(trace, i * SYN_MS, &PROVIDER, (uint16_t)(i % 4), 0, "x",
                  el_bytes_of(payload, syn_random(&seed, sizeof payload)));
    }
    test_trace *test = test_open(trace);
    assert_ok(etwl_trace_add_schemas_memory(test->trace, NULL, DOCUMENT, strlen(DOCUMENT), &error));
    check_json_against_cells(test, NULL);
    check_json_against_cells(test, PARAMS("raw"));
    test_close(test);
    test = open_example();
    check_json_against_cells(test, PARAMS("stacks"));
    test_close(test);
}

TEST(json_is_the_same_as_from_cells_for_real_traces) {
    static const char *const TRACES[] = {"traces/pktmon.etl", "traces/win11-jit.etl"};
    for (size_t i = 0; i < EL_COUNT(TRACES); i++) {
        test_trace *test = test_open_paths(PARAMS(corpus_path(TRACES[i])));
        check_json_against_cells(test, PARAMS("stacks"));
        test_close(test);
    }
}

RUN_TESTS(cmocka_unit_test(json_is_the_same_as_from_cells_for_any_payload),
          cmocka_unit_test(json_is_the_same_as_from_cells_for_real_traces),
          cmocka_unit_test(header_filters), cmocka_unit_test(payload_filters),
          cmocka_unit_test(a_field_that_sql_would_take_for_a_header_column_gets_a_prefix),
          cmocka_unit_test(one_event_gets_a_column_for_each_field),
          cmocka_unit_test(text_has_one_safe_line_an_event))
