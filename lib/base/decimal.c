#include "base/decimal.h"

#include "base/digits.h"
#include "base/saturate.h"

#include <math.h>

/* Within these, the mantissa times a power of ten fits 128 bits. */
#define SMALLEST 1.0000001e-6
#define SMALLEST_EXPONENT (-6)
#define TOO_LARGE 1e15
#define FEWEST_DIGITS 15
#define MOST_DIGITS 17
#define MANTISSA_BITS 52
#define EXPONENT_BIAS 1075
#define SMALLEST_FIXED_EXPONENT (-4)

typedef struct decimal {
    uint64_t digits;
    int exponent; /* of the first digit */
} decimal;

static el_uint128 power_of_ten(int exponent) {
    el_uint128 power = 1;
    for (; exponent >= 8; exponent -= 8)
        power *= 100000000;
    while (exponent--)
        power *= 10;
    return power;
}

/* Of mantissa / 2^shift. */
static int exponent_of(uint64_t mantissa, unsigned shift) {
    int exponent = SMALLEST_EXPONENT;
    for (el_uint128 whole = mantissa * power_of_ten(-SMALLEST_EXPONENT) >> shift, bound = 10;
         whole >= bound; bound *= 10)
        exponent++;
    return exponent;
}

/* False where reading it back would hang on a tie, or rounding adds a digit. */
static bool find_digits(uint64_t mantissa, unsigned shift, decimal *found) {
    found->exponent = exponent_of(mantissa, shift);
    el_uint128 one = (el_uint128)1 << shift;
    for (int count = FEWEST_DIGITS; count <= MOST_DIGITS; count++) {
        el_uint128 scale = power_of_ten(count - 1 - found->exponent);
        el_uint128 scaled = mantissa * scale;
        el_uint128 rest = scaled & (one - 1);
        found->digits = (uint64_t)(scaled >> shift);
        bool goes_up = rest > one / 2 || (rest == one / 2 && found->digits % 2);
        found->digits += goes_up;
        /* The double below a power of two is only half as far. */
        bool is_narrow = !goes_up && mantissa == UINT64_C(1) << MANTISSA_BITS;
        el_uint128 miss = (goes_up ? one - rest : rest) * (is_narrow ? 4 : 2);
        if (miss <= scale)
            return miss < scale && found->digits < power_of_ten(count);
    }
    return false;
}

static void add_spelled(el_text *text, decimal number) {
    char digits[EL_DIGITS_ROOM];
    size_t count = (size_t)(el_put_uint(digits, number.digits) - digits);
    bool is_fixed = number.exponent >= SMALLEST_FIXED_EXPONENT;
    size_t whole = !is_fixed ? 1 : (size_t)EL_MAX(number.exponent + 1, 0);
    while (count > whole && digits[count - 1] == '0')
        count--;
    el_text_add_bytes(text, whole ? digits : "0", EL_MAX(whole, 1));
    if (count > whole)
        el_text_add_char(text, '.');
    if (!whole)
        el_text_add_repeated(text, '0', (size_t)(-1 - number.exponent));
    el_text_add_bytes(text, digits + whole, count - whole);
    if (!is_fixed) {
        el_text_add(text, "e-0");
        el_text_add_int(text, -number.exponent);
    }
}

bool el_text_add_decimal(el_text *text, double value) {
    double size = fabs(value);
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    uint64_t leading_one = UINT64_C(1) << MANTISSA_BITS;
    decimal number = {0};
    if (bits && !(size >= SMALLEST && size < TOO_LARGE &&
                  find_digits(leading_one | bits % leading_one,
                              EXPONENT_BIAS - (unsigned)(bits >> MANTISSA_BITS), &number)))
        return false;
    if (signbit(value))
        el_text_add_char(text, '-');
    add_spelled(text, number);
    return true;
}
