/* The vector steps and their portable twins, against one character at a time, on seeded input. */
#include "support/test.h"

#include "base/lanes.h"

#include <inttypes.h>
#include <stdio.h>

static uint16_t some_unit(uint64_t *seed) {
    static const uint16_t EDGES[] = {0,      1,      0x1F,   ' ',    '"',   '\\',
                                     '~',    0x7F,   0x80,   0xFF,   0x100, 0x141,
                                     0x2200, 0x7FFF, 0x8000, 0x8041, 0xFFFF};
    uint64_t draw = test_random(seed);
    return draw % 3 ? EDGES[draw / 3 % EL_COUNT(EDGES)] : (uint16_t)(draw / 3 % 0x100);
}

static void check_narrowed(el_narrowed narrowed, const uint16_t *units) {
    assert_int_equal(narrowed.marks >> EL_LANES, 0);
    for (size_t i = 0; i < EL_LANES; i++) {
        bool is_plain = units[i] >= ' ' && units[i] < 0x80 && units[i] != '"' && units[i] != '\\';
        assert_int_equal(narrowed.marks >> i & 1, !is_plain);
        if (is_plain)
            assert_int_equal(narrowed.bytes >> 8 * i & 0xFF, units[i]);
    }
}

TEST(both_paths_find_zeros_and_plain_units) {
    uint64_t seed = 1;
    for (size_t round = 0; round <= UINT16_MAX; round++) {
        uint16_t units[EL_LANES];
        for (size_t i = 0; i < EL_LANES; i++)
            units[i] = some_unit(&seed);
        units[test_random(&seed) % EL_LANES] = (uint16_t)round;
        unsigned zeros = 0;
        for (size_t i = 0; i < EL_LANES; i++)
            zeros |= (unsigned)!units[i] << i;
        const uint8_t *bytes = (const uint8_t *)units;
        assert_int_equal(el_zero_units(bytes), zeros);
        assert_int_equal(el_zero_units_portably(bytes), zeros);
        check_narrowed(el_narrow_units(bytes), units);
        check_narrowed(el_narrow_units_portably(bytes), units);
    }
}

TEST(both_paths_write_hexadecimal_as_printf_does) {
    uint64_t seed = 2;
    for (size_t round = 0; round < 1000; round++) {
        uint64_t value = test_random(&seed) << 32 ^ test_random(&seed);
        char expected[17];
        char written[2][16];
        snprintf(expected, sizeof expected, "%016" PRIx64, value);
        el_put_sixteen_hex(written[0], value);
        el_put_sixteen_hex_portably(written[1], value);
        assert_memory_equal(written[0], expected, sizeof *written);
        assert_memory_equal(written[1], expected, sizeof *written);
    }
}

RUN_TESTS(cmocka_unit_test(both_paths_find_zeros_and_plain_units),
          cmocka_unit_test(both_paths_write_hexadecimal_as_printf_does))
