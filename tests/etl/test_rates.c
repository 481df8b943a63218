#include "support/test.h"

#include "etl/rates.h"

#define TYPES 3
#define SLOT_NS INT64_C(100000000)

/* Adds seeded events to two shares, and checks the whole against plain arrays. */
static void check(int64_t slots, size_t events, int64_t expected_slot_ns) {
    static const uint32_t SAME[TYPES] = {0, 1, 2};
    int64_t widening = expected_slot_ns / SLOT_NS;
    size_t wide_slots = (size_t)(slots / widening);
    uint64_t *counts = calloc(TYPES * wide_slots, sizeof *counts);
    assert_non_null(counts);
    el_rates whole;
    el_rates shares[2];
    el_rates_init(&whole);
    el_rates_init(&shares[0]);
    el_rates_init(&shares[1]);
    uint64_t seed = 3;
    for (size_t i = 0; i < events; i++) {
        uint32_t type = (uint32_t)(test_random(&seed) % TYPES);
        /* The first type is nearly in order, as in a real file. */
        int64_t slot = (int64_t)(type ? test_random(&seed)
                                      : i * (size_t)slots / events + test_random(&seed) % 9) &
                       INT64_MAX;
        slot %= slots;
        counts[type * wide_slots + (size_t)(slot / widening)]++;
        assert_true(
            el_rates_add(&shares[i % 5 == 0], type, (slot - slots / 2) * SLOT_NS + 1, 1, 10));
    }
    el_tally tallies[TYPES] = {0};
    el_arena arena = {0};
    assert_true(el_rates_absorb(&whole, &shares[0], SAME) &&
                el_rates_absorb(&whole, &shares[1], SAME));
    assert_true(el_rates_publish(&whole, tallies, &arena));
    assert_int_equal(whole.slot_ns, expected_slot_ns);
    for (size_t type = 0; type < TYPES; type++) {
        const el_rate *rate = tallies[type].rates;
        for (size_t slot = 0; slot < wide_slots; slot++) {
            if (!counts[type * wide_slots + slot])
                continue;
            assert_int_equal(rate->slot, (int64_t)slot - (int64_t)wide_slots / 2);
            assert_int_equal(rate->bytes, 10 * rate->count);
            assert_int_equal(rate++->count, counts[type * wide_slots + slot]);
        }
        assert_int_equal(rate - tallies[type].rates, tallies[type].rate_count);
    }
    el_rates_free(&whole);
    el_rates_free(&shares[0]);
    el_rates_free(&shares[1]);
    el_arena_free(&arena);
    free(counts);
}

TEST(events_in_any_order_come_out_once_for_each_slot) {
    check(2000, 20000, SLOT_NS);
}

TEST(slots_widen_when_there_are_too_many) {
    check(100000, 400000, 10 * SLOT_NS);
}

TEST(rates_that_were_never_absorbed_are_published_in_order) {
    el_rates rates;
    el_rates_init(&rates);
    for (int64_t i = 0; i < 400; i++)
        assert_true(el_rates_add(&rates, 0, i % 200 * SLOT_NS, 1, 1));
    el_tally tally = {0};
    el_arena arena = {0};
    assert_true(el_rates_publish(&rates, &tally, &arena));
    assert_int_equal(tally.rate_count, 200);
    for (size_t i = 0; i < tally.rate_count; i++)
        assert_true(tally.rates[i].slot == (int64_t)i && tally.rates[i].count == 2);
    el_rates_free(&rates);
    el_arena_free(&arena);
}

RUN_TESTS(cmocka_unit_test(events_in_any_order_come_out_once_for_each_slot),
          cmocka_unit_test(slots_widen_when_there_are_too_many),
          cmocka_unit_test(rates_that_were_never_absorbed_are_published_in_order))
