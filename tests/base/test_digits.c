#include "base/decimal.h"
#include "base/digits.h"
#include "support/test.h"

#include <math.h>
#include <stdio.h>

static void check(uint64_t value) {
    char expected[3 * EL_DIGITS_ROOM];
    char written[3 * EL_DIGITS_ROOM + 1];
    snprintf(expected, sizeof expected, "%llu%lld0x%llx", (unsigned long long)value,
             (long long)value, (unsigned long long)value);
    *el_put_hex(el_put_int(el_put_uint(written, value), (int64_t)value), value) = '\0';
    assert_string_equal(written, expected);
}

TEST(numbers_are_written_as_printf_writes_them) {
    uint64_t seed = 1;
    for (uint64_t value = 0; value < 20000; value++) {
        check(value);
        check(test_random(&seed) >> value % 64);
    }
    for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10) {
        check(power - 1);
        check(power);
    }
    check(UINT64_MAX);
    check(UINT64_C(1) << 63);
}

static bool check_decimal(el_text *text, double value) {
    char printed[320];
    int digits = 15;
    do
        snprintf(printed, sizeof printed, "%.*g", digits++, value);
    while (strtod(printed, NULL) != value);
    text->size = 0;
    bool is_quick = el_text_add_decimal(text, value);
    assert_string_equal(el_text_string(text), is_quick ? printed : "");
    return is_quick;
}

TEST(doubles_are_spelled_as_printf_does) {
    static const double EDGES[] = {0, -0.0, 1e-6, 1e-5, 1e-4, 0.1, 1, 10, 100, 1e14, 1e15, 1e300};
    enum { ROUNDS = 50000 };
    el_text text = {0};
    for (size_t i = 0; i < EL_COUNT(EDGES); i++) {
        check_decimal(&text, EDGES[i]);
        check_decimal(&text, nextafter(EDGES[i], 0));
        check_decimal(&text, nextafter(EDGES[i], 1e301));
    }
    for (int power = -22; power < 52; power++)
        check_decimal(&text, ldexp(1, power));
    uint64_t seed = 9;
    size_t quick = 0;
    for (size_t i = 0; i < ROUNDS; i++) {
        double fraction = 1 + (double)(test_random(&seed) >> 12) / 0x1p52;
        check_decimal(&text,
                      ldexp(i % 2 ? fraction : -fraction, (int)(test_random(&seed) % 76) - 22));
        quick += check_decimal(&text, 100.0 * (double)(test_random(&seed) % 1000) /
                                          (double)(1 + test_random(&seed) % 100000));
    }
    assert_in_range(quick, ROUNDS - ROUNDS / 100, ROUNDS);
    el_text_free(&text);
}

RUN_TESTS(cmocka_unit_test(doubles_are_spelled_as_printf_does),
          cmocka_unit_test(numbers_are_written_as_printf_writes_them))
