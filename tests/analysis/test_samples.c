/* The rows of idle samples, most of which are copied from the one before. */
#include "support/results.h"

#define IDLE_LOOP (SYN_KERNEL_BASE + 0x10)

static void add_idle_samples(syn_trace *trace, int64_t from_ms, int64_t to_ms) {
    for (int64_t ms = from_ms; ms < to_ms; ms++) {
        syn_on(trace, (uint16_t)(ms % 2), 0, 0);
        syn_sample(trace, ms * SYN_MS, 0, IDLE_LOOP);
    }
}

static syn_trace *idle_machine(void) {
    syn_trace *trace = syn_new(0);
    syn_interval(trace, 0, SYN_MS);
    return trace;
}

TEST(each_has_its_own_time_cpu_and_address) {
    syn_trace *trace = idle_machine();
    add_idle_samples(trace, 1, 4);
    syn_sample(trace, 4 * SYN_MS, 0, IDLE_LOOP + 1);
    syn_sample(trace, 5 * SYN_MS, 0, IDLE_LOOP + 1, SYN_IN_DPC);
    add_idle_samples(trace, 6, 9);
    test_trace *test = test_open(trace);
    assert_string_equal(test_rows(test, "samples", "time_ns cpu idle", PARAMS("to=7.5ms")),
                        "1000000,1,true\n2000000,0,true\n3000000,1,true\n4000000,1,true\n"
                        "5000000,1,false\n6000000,0,true\n7000000,1,true\n");
    const char *addresses = test_rows(test, "samples", "address", NULL);
    assert_contains(addresses, "10\n0x");
    assert_contains(addresses, "11\n0x");
    test_close(test);
}

TEST(one_with_a_stack_keeps_it) {
    syn_trace *trace = idle_machine();
    add_idle_samples(trace, 1, 4);
    syn_stack(trace, 3 * SYN_MS, 0, 0, SYN_LIST(IDLE_LOOP, IDLE_LOOP + 0x100));
    add_idle_samples(trace, 4, 6);
    test_trace *test = test_open(trace);
    char *rest = (char *)test_rows(test, "samples", "stack_id", NULL);
    long long ids[5];
    for (size_t i = 0; i < EL_COUNT(ids); i++)
        ids[i] = strtoll(rest, &rest, 10);
    assert_true(ids[0] && ids[2] && ids[2] != ids[0]);
    assert_true(ids[1] == ids[0] && ids[3] == ids[0] && ids[4] == ids[0]);
    test_close(test);
}

TEST(their_weight_follows_the_interval) {
    syn_trace *trace = idle_machine();
    add_idle_samples(trace, 1, 4);
    syn_interval(trace, 3 * SYN_MS + SYN_US, 2 * SYN_MS);
    add_idle_samples(trace, 4, 6);
    test_trace *test = test_open(trace);
    assert_string_equal(test_rows(test, "samples", "weight_ns", NULL),
                        "1000000\n1000000\n1000000\n2000000\n2000000\n");
    test_close(test);
}

RUN_TESTS(cmocka_unit_test(each_has_its_own_time_cpu_and_address),
          cmocka_unit_test(one_with_a_stack_keeps_it),
          cmocka_unit_test(their_weight_follows_the_interval))
