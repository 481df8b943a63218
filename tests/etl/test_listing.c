/* A pass that wants some types must get just those records of the pass that wants all. */
#include "support/events.h"

#include "etl/merge.h"

#include <inttypes.h>

#define EVENTS 4000

/* The first two share the byte by which records are sifted. */
static const el_guid PROVIDERS[] = {EL_GUID(1, 2, 3, 4, 5), EL_GUID(1, 7, 8, 9, 10),
                                    EL_GUID(6, 7, 8, 9, 10)};

static syn_trace *mixed_trace(uint64_t seed) {
    const syn_kind kinds[] = {SYN_SYSTEM,  SYN_COMPACT,  SYN_PERFINFO, SYN_PERFINFO,
                              SYN_CLASSIC, SYN_INSTANCE, SYN_EVENT,    SYN_WPP};
    syn_trace *trace = syn_new(.buffer_size = 4096, .keeps_order = true, .first_stamp = 1000000);
    for (int64_t i = 1; i <= EVENTS; i++) {
        syn_on(trace, (uint16_t)syn_random(&seed, 3), 20, 30);
        bool is_stamped = syn_random(&seed, 200);
        int64_t ns = is_stamped ? (i + (int64_t)syn_random(&seed, 9)) / 2 * SYN_US : -100 * SYN_MS;
        const el_guid *provider = &PROVIDERS[syn_random(&seed, EL_COUNT(PROVIDERS))];
        syn_kind kind = kinds[syn_random(&seed, EL_COUNT(kinds))];
        uint8_t number = (uint8_t)(100 + syn_random(&seed, 3));
        uint8_t version = (uint8_t)syn_random(&seed, 2);
        syn_log(trace,
                SYN_HEADER(ns, provider, number, version, kind, EL_GROUP_DEBUG_PRINT, number), "iz",
                i, syn_random(&seed, 2) * 11);
    }
    return trace;
}

/* Describes the records that are read with `wanted` and are among `shown`. */
static etwl_status describe(const etwl_trace *trace, const bool *wanted, const bool *shown,
                            el_text *out, etwl_error *error) {
    el_merge *merge;
    EL_TRY(el_merge_open(&trace->survey, &trace->host,
                         &(el_record_selection){wanted, INT64_MIN, INT64_MAX}, NULL, &merge,
                         error));
    etwl_status status;
    for (el_record record; (status = el_merge_next(merge, &record, error)) == ETWL_OK;) {
        if (shown && !shown[record.type_index])
            continue;
        el_text_format(out, "%u@%" PRId64 "=", record.type_index, record.time_ns);
        el_text_add_hex_bytes(out, record.payload);
        el_text_add_char(out, ' ');
    }
    el_merge_close(merge);
    return status == ETWL_END ? ETWL_OK : status;
}

TEST(any_choice_of_types_gives_its_own_records) {
    uint64_t seed = 1;
    test_trace *test = test_open(mixed_trace(seed));
    assert_int_equal(test_info(test).events, EVENTS + 1);
    const el_survey *survey = &test->trace->survey;
    size_t unstamped = 0;
    for (size_t i = 0; i < survey->buffers.count; i++)
        unstamped += survey->buffers.items[i].has_unstamped;
    assert_in_range(unstamped, 5, survey->buffers.count / 2);
    bool wanted[128];
    assert_in_range(survey->type_count, 30, EL_COUNT(wanted));
    for (unsigned round = 0; round < 60; round++) {
        for (size_t i = 0; i < survey->type_count; i++)
            wanted[i] = i == round % survey->type_count || !(test_random(&seed) % (2 + round));
        el_text chosen = {0};
        el_text filtered = {0};
        assert_ok(describe(test->trace, wanted, NULL, &chosen, &error));
        assert_ok(describe(test->trace, NULL, wanted, &filtered, &error));
        assert_true(chosen.size);
        assert_true(strcmp(el_text_string(&chosen), el_text_string(&filtered)) == 0);
        el_text_free(&chosen);
        el_text_free(&filtered);
    }
    test_close(test);
}

TEST(a_file_that_changes_after_the_survey_gives_records_or_says_so) {
    enum { ROUNDS = 60 };
    uint64_t seed = 2;
    syn_trace *synthetic = mixed_trace(seed);
    el_bytes sound = syn_finish(synthetic);
    uint8_t *file = malloc(sound.size);
    assert_non_null(file);
    unsigned refusals = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        test_trace *test =
            test_open_bytes(el_bytes_of(memcpy(file, sound.data, sound.size), sound.size), 1);
        test_info(test);
        for (unsigned i = 0; i <= round % 8; i++)
            file[test_random(&seed) % sound.size] = (uint8_t)test_random(&seed);
        el_text read = {0};
        etwl_error failure;
        if (describe(test->trace, NULL, NULL, &read, &failure) != ETWL_OK) {
            assert_contains(failure.message, "changed while it was being read");
            refusals++;
        }
        el_text_free(&read);
        test_close(test);
    }
    assert_in_range(refusals, 1, ROUNDS - 1);
    free(file);
    syn_free(synthetic);
}

RUN_TESTS(cmocka_unit_test(any_choice_of_types_gives_its_own_records),
          cmocka_unit_test(a_file_that_changes_after_the_survey_gives_records_or_says_so))
