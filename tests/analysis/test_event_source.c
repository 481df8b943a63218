#include "support/events.h"

#include "base/sink.h"

#include <etwlens/profile.h>

#define APP 0x400010
#define LIB 0x500010

static const el_guid SHOP = EL_GUID(0x5b0c1a6e, 0x1111, 0x2222, 0x3333, 0x444444444444);

static syn_trace *program(void) {
    syn_trace *trace = syn_new(0);
    syn_running(trace, 100, 101, "app.exe");
    syn_image(trace, 0, SYN_OPENING, 100, 0x400000, 0x1000, "C:\\app.exe");
    syn_image(trace, 0, SYN_OPENING, 100, 0x500000, 0x1000, "C:\\lib.dll");
    return trace;
}

static void log_order(syn_trace *trace, int64_t ns, const char *name, int size, syn_list stack) {
    syn_log(trace,
            SYN_HEADER(ns, &SHOP, .stack = stack, .provider_name = "Shop", .name = name,
                       .fields = "Size Seconds Item"),
            "ids", size, size + 0.75, "tea");
}

static test_trace *orders(void) {
    syn_trace *trace = program();
    log_order(trace, 1 * SYN_MS, "Buy", 10, SYN_LIST(LIB, APP));
    log_order(trace, 2 * SYN_MS, "Buy", 20, SYN_LIST(APP));
    log_order(trace, 3 * SYN_MS, "Buy", 40, (syn_list){0});
    log_order(trace, 4 * SYN_MS, "Sell", 5, SYN_LIST(LIB, APP));
    return test_open(trace);
}

TEST(events_are_counted_or_weighed) {
    test_trace *test = orders();
    assert_string_equal(test_folded(test, "event", PARAMS("name=Buy")),
                        "app.exe (100);NO STACK 1\napp.exe (100);app.exe!? 1\napp.exe "
                        "(100);app.exe!?;lib.dll!? 1\n");
    assert_string_equal(test_view(test, "event", PARAMS("name=Buy", "weight=Size"), NULL,
                                  "name self total_count", NULL),
                        "NO STACK,40,1\napp.exe!?,20,2\nlib.dll!?,10,1\n");
    assert_string_equal(
        test_view(test, "event", PARAMS("name=Sell", "weight=Seconds"), NULL, "self", NULL),
        "6\n0\n");
    assert_string_equal(test_folded(test, "event", PARAMS("name=Buy", "where=Size=20")),
                        "app.exe (100);app.exe!? 1\n");
    assert_string_equal(test_folded(test, "event", PARAMS("name=Absent")), "");
    test_close(test);
}

TEST(kinds_of_event_are_kept_apart) {
    test_trace *test = orders();
    assert_string_equal(test_folded(test, "event", NULL),
                        "app.exe (100);app.exe!?;Event Shop/Buy 1\n"
                        "app.exe (100);app.exe!?;lib.dll!?;Event Shop/Buy 1\n"
                        "app.exe (100);app.exe!?;lib.dll!?;Event Shop/Sell 1\n");
    test_close(test);
}

TEST(a_weight_must_be_a_number_that_the_events_have) {
    test_trace *test = orders();
    etwl_profile *profile;
    assert_fails(ETWL_ERROR_NOT_FOUND, "a field 'Price'",
                 etwl_profile_open(test->trace, "event", PARAMS("provider=Shop", "weight=Price"),
                                   &profile, &error));
    assert_fails(ETWL_ERROR_ARGUMENT, "not a number",
                 etwl_profile_open(test->trace, "event", PARAMS("weight=Item"), &profile, &error));
    test_close(test);
}

static void log_counter(syn_trace *trace, int64_t ns, int source, uint64_t address) {
    syn_perfinfo(trace, ns, EL_GROUP_PERF, EL_OPCODE_COUNTER_SAMPLE, 2, "pihh", address, 101,
                 source, 0);
}

TEST(hardware_counters_are_kept_apart) {
    enum { COLLECTION_START = 73, CACHE_MISSES = 10, UNNAMED = 11 };
    syn_trace *trace = program();
    syn_perfinfo(trace, 0, EL_GROUP_PERF, COLLECTION_START, 3, "iiiw", CACHE_MISSES, 65536, 65536,
                 "CacheMisses");
    log_counter(trace, 1 * SYN_MS, CACHE_MISSES, LIB);
    syn_stack(trace, 1 * SYN_MS, 100, 101, SYN_LIST(LIB, APP));
    log_counter(trace, 2 * SYN_MS, UNNAMED, APP);
    log_counter(trace, 3 * SYN_MS, UNNAMED, APP);
    test_trace *test = test_open(trace);
    assert_string_equal(test_folded(test, "event", PARAMS("name=PmcCounterProf")),
                        "app.exe (100);app.exe!?;Counter 11 2\n"
                        "app.exe (100);app.exe!?;lib.dll!?;Counter CacheMisses 1\n");
    assert_string_equal(test_folded(test, "event", PARAMS("counter=cachemisses")),
                        "app.exe (100);app.exe!?;lib.dll!? 1\n");
    assert_string_equal(test_folded(test, "event", PARAMS("counter=11")),
                        "app.exe (100);app.exe!? 2\n");
    etwl_profile *profile;
    assert_fails(
        ETWL_ERROR_NO_EVENTS, "CacheMisses, 11",
        etwl_profile_open(test->trace, "event", PARAMS("counter=Cycles"), &profile, &error));
    test_close(test);
}

TEST(idle_samples_and_wpa_weights_can_be_asked_for) {
    syn_trace *trace = program();
    syn_interval(trace, 0, SYN_MS);
    syn_sample(trace, 1000000, 0, SYN_KERNEL_BASE);
    syn_sample(trace, 2200000, 101, APP);
    syn_sample(trace, 3100000, 101, LIB);
    test_trace *test = test_open(trace);
    assert_string_equal(test_view(test, "cpu", NULL, NULL, "name self", NULL),
                        "app.exe!?,1000000\nlib.dll!?,1000000\n");
    assert_string_equal(test_view(test, "cpu", PARAMS("weighting=wpa"), NULL, "name self", NULL),
                        "app.exe!?,1200000\nlib.dll!?,900000\n");
    assert_string_equal(
        test_view(test, "cpu", PARAMS("idle"), NULL, "pid self_count", PARAMS("by=process")),
        "100,2\n0,1\n");
    test_close(test);
}

TEST(idle_samples_count_as_events_only_when_they_are_named) {
    syn_trace *trace = program();
    syn_sampled(trace, SYN_MS, 0, 0, SYN_LIST(SYN_KERNEL_BASE));
    syn_sampled(trace, 2 * SYN_MS, 100, 101, SYN_LIST(APP));
    test_trace *test = test_open(trace);
    const char *const *by_process = PARAMS("by=process");
    assert_string_equal(test_view(test, "event", NULL, NULL, "pid", by_process), "100\n");
    assert_contains(
        test_view(test, "event", PARAMS("name=SampleProf"), NULL, "pid self_count", by_process),
        "\n100,1\n");
    test_close(test);
}

TEST(histograms_do_not_depend_on_how_many_samples_are_kept) {
    enum { SAMPLES = 300000 };
    syn_trace *trace = program();
    syn_interval(trace, 0, SYN_MS);
    for (int64_t i = 0; i < SAMPLES; i++)
        syn_sample(trace, i * SYN_MS, 101, i < SAMPLES / 3 ? APP : LIB);
    test_trace *test = test_open(trace);
    assert_string_equal(
        test_view(test, "cpu", PARAMS("process=app"), NULL, "histogram", PARAMS("buckets=3")),
        "[0,100000000000,100000000000]\n[100000000000,0,0]\n");
    assert_string_equal(
        test_view(test, "cpu", PARAMS("to=200s"), NULL, "histogram", PARAMS("buckets=2")),
        "[100000000000,0]\n[0,100000000000]\n");
    test_close(test);
}

/* With this many samples, each export runs the source again, and its labels lie elsewhere. */
TEST(every_export_in_time_order_credits_the_same_events) {
    syn_trace *trace = program();
    for (int64_t i = 0; i < 270000; i++)
        test_mark(trace, i * SYN_US, (uint16_t)(1 + i % 150));
    el_bytes file = syn_finish(trace);
    test_trace *test = test_open_bytes(file, 1);
    etwl_profile *profile;
    assert_ok(etwl_profile_open(test->trace, "event", PARAMS("level=5"), &profile, &error));
    void *clutter[12] = {0};
    uint64_t first_hash = 0;
    uint64_t seed = 1;
    el_text written = {0};
    for (size_t round = 0; round < EL_COUNT(clutter); round++) {
        etwl_sink *sink;
        written.size = 0;
        assert_ok(el_sink_open_text(&written, &sink, &error));
        assert_ok(etwl_profile_write(profile, "speedscope", NULL, sink, &error));
        assert_ok(etwl_sink_commit(sink, &error));
        etwl_sink_close(sink);
        uint64_t hash = el_hash_bytes(0, written.data, written.size);
        first_hash = round ? first_hash : hash;
        assert_true(written.size > 270000 && hash == first_hash);
        clutter[round] = malloc(16 + test_random(&seed) % 3000);
    }
    for (size_t i = 0; i < EL_COUNT(clutter); i++)
        free(clutter[i]);
    el_text_free(&written);
    etwl_profile_close(profile);
    test_close(test);
    syn_free(trace);
}

RUN_TESTS(cmocka_unit_test(every_export_in_time_order_credits_the_same_events),
          cmocka_unit_test(histograms_do_not_depend_on_how_many_samples_are_kept),
          cmocka_unit_test(events_are_counted_or_weighed),
          cmocka_unit_test(kinds_of_event_are_kept_apart),
          cmocka_unit_test(a_weight_must_be_a_number_that_the_events_have),
          cmocka_unit_test(idle_samples_count_as_events_only_when_they_are_named),
          cmocka_unit_test(hardware_counters_are_kept_apart),
          cmocka_unit_test(idle_samples_and_wpa_weights_can_be_asked_for))
