/* A profile must be the same whether its records come from excerpts or from the file. */
#include "support/events.h"

#include "etl/excerpt.h"

#define PID 20
#define TID 24
#define CPUS 2
#define MARKS_A_SAMPLE 12

static size_t count_excerpts(const test_trace *test, size_t *bytes) {
    const el_survey *survey = &test->trace->survey;
    size_t count = 0;
    for (size_t i = 0; i < survey->buffers.count; i++) {
        const el_buffer_excerpt *excerpt = survey->buffers.items[i].excerpt;
        count += excerpt && excerpt->events;
        *bytes += excerpt ? excerpt->size : 0;
    }
    return count;
}

/* Returns the bytes of the excerpts. */
static size_t compare(syn_trace *synthetic, size_t least_excerpts) {
    el_bytes file = syn_finish(synthetic);
    test_trace *direct = test_open_bytes(file, 2);
    test_trace *surveyed = test_open_bytes(file, 2);
    test_info(surveyed);
    assert_string_equal(test_folded(direct, "cpu", NULL), test_folded(surveyed, "cpu", NULL));
    assert_contains(el_text_string(&direct->result), "app.exe");
    const char *const *range = PARAMS("from=1ms", "to=3ms");
    assert_string_equal(test_table(direct, "samples", "csv", range),
                        test_table(surveyed, "samples", "csv", range));
    size_t bytes = 0;
    assert_int_equal(count_excerpts(surveyed, &bytes), 0);
    assert_true(count_excerpts(direct, &bytes) >= least_excerpts);
    test_close(direct);
    test_close(surveyed);
    syn_free(synthetic);
    return bytes;
}

static void add_marks(syn_trace *trace, int64_t ns, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        test_mark(trace, ns, 1);
}

TEST(idle_samples_late_halves_and_dense_buffers_change_nothing) {
    syn_trace *trace = syn_new(.buffer_size = 4096);
    syn_running(trace, PID, TID, "app.exe");
    uint64_t seed = 1;
    for (int64_t ns = SYN_US; ns < 20 * SYN_MS; ns += 10 * SYN_US) {
        uint64_t address = 1 + syn_random(&seed, 9);
        syn_on(trace, (uint16_t)syn_random(&seed, CPUS), PID, TID);
        add_marks(trace, ns, ns / SYN_MS % 4 ? MARKS_A_SAMPLE : 0);
        syn_sample(trace, ns, 0, SYN_KERNEL_BASE, address == 1 ? SYN_IN_DPC : 0);
        if (address % 2)
            syn_sampled(trace, ns + SYN_US, PID, TID, SYN_LIST(SYN_KERNEL_BASE + address));
        else
            syn_sampled(trace, ns + SYN_US, PID, TID, SYN_LIST(address, 100));
    }
    compare(trace, 100);
}

TEST(a_sample_stamped_zero_keeps_the_time_of_its_neighbour) {
    syn_trace *trace = syn_new(.keeps_order = true, .first_stamp = 1000000);
    syn_running(trace, PID, TID, "app.exe");
    syn_sample(trace, SYN_US, TID, 1);
    add_marks(trace, 2 * SYN_MS, 100);
    syn_sample(trace, -100 * SYN_MS, TID, 2);
    test_trace *test = test_open(trace);
    assert_string_equal(test_view(test, "cpu", PARAMS("from=1ms"), NULL, "self_count", NULL),
                        "1\n");
    test_close(test);
}

TEST(past_the_limit_the_file_is_read_again) {
    static uint64_t frames[100];
    syn_trace *trace = syn_new(.keeps_order = true);
    syn_running(trace, PID, TID, "app.exe");
    for (int64_t i = 1; i <= 22000; i++) {
        frames[0] = (uint64_t)(1 + i % 7);
        add_marks(trace, i * SYN_US, 40);
        syn_sampled(trace, i * SYN_US, PID, TID, (syn_list){frames, EL_COUNT(frames)});
    }
    assert_in_range(compare(trace, 1), EL_MOST_EXCERPT_BYTES - EL_MIB / 8,
                    EL_MOST_EXCERPT_BYTES + EL_MIB / 8);
}

static etwl_status choose_nothing(void *context, const el_type *type, uint32_t *interest,
                                  etwl_error *error) {
    (void)context, (void)type, (void)error;
    *interest = 0;
    return ETWL_OK;
}

static void forget_nothing(void *context) {
    (void)context;
}

TEST(excerpts_of_only_the_start_of_a_file_are_dropped) {
    syn_trace *trace = syn_new(.buffer_size = 4096);
    for (int64_t i = 1; i <= 4000; i++) {
        add_marks(trace, i * SYN_US, MARKS_A_SAMPLE);
        syn_sample(trace, i * SYN_US, TID, 1);
    }
    el_bytes file = syn_finish(trace);
    for (size_t room = 16 * EL_KIB; room <= 64 * EL_KIB; room *= 4) {
        test_trace *test = test_open_bytes(file, 1);
        test->trace->survey.most_excerpt_bytes = room;
        assert_ok(el_survey_run(&test->trace->survey, &test->trace->host,
                                &(el_observer){.choose = choose_nothing, .restart = forget_nothing},
                                &error));
        size_t bytes = 0;
        assert_int_equal(count_excerpts(test, &bytes) > 0, room == 64 * EL_KIB);
        test_close(test);
    }
    syn_free(trace);
}

RUN_TESTS(cmocka_unit_test(excerpts_of_only_the_start_of_a_file_are_dropped),
          cmocka_unit_test(idle_samples_late_halves_and_dense_buffers_change_nothing),
          cmocka_unit_test(a_sample_stamped_zero_keeps_the_time_of_its_neighbour),
          cmocka_unit_test(past_the_limit_the_file_is_read_again))
