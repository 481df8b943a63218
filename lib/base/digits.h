/* Numbers written straight into memory, for the loops that write millions of them. */
#ifndef EL_BASE_DIGITS_H
#define EL_BASE_DIGITS_H

#include "base/lanes.h"

/* Each function needs this much room, may scribble over all of it, and gives the number's end. */
#define EL_DIGITS_ROOM 32

#define EL_EIGHT_DIGITS 100000000u

/* A digit's value in each byte, the highest first. The multiplications divide by 100 and by 10. */
static inline uint64_t el_spread_decimal(uint32_t value) {
    uint64_t halves = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = halves * 10486 >> 20 & 0x0000007F0000007F;
    uint64_t pairs = hundreds | (halves - hundreds * 100) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000F000F000F000F;
    return tens | (pairs - tens * 10) << 8;
}

/* Of a value below EL_EIGHT_DIGITS, with leading zeros. */
static inline char *el_put_eight_digits(char *out, uint32_t value) {
    el_store_u64(out, el_spread_decimal(value) | EL_EACH_BYTE('0'));
    return out + 8;
}

static inline char *el_put_small_uint(char *out, uint32_t value) {
    uint64_t digits = el_spread_decimal(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    el_store_u64(out, (digits | EL_EACH_BYTE('0')) >> 8 * zeros);
    return out + 8 - zeros;
}

static inline char *el_put_large_uint(char *out, uint64_t value) {
    if (value < EL_EIGHT_DIGITS)
        return el_put_small_uint(out, (uint32_t)value);
    uint64_t high = value / EL_EIGHT_DIGITS;
    if (high < EL_EIGHT_DIGITS) {
        out = el_put_small_uint(out, (uint32_t)high);
    } else {
        out = el_put_small_uint(out, (uint32_t)(high / EL_EIGHT_DIGITS));
        out = el_put_eight_digits(out, (uint32_t)(high % EL_EIGHT_DIGITS));
    }
    return el_put_eight_digits(out, (uint32_t)(value % EL_EIGHT_DIGITS));
}

/* Most numbers have at most four digits, in no order that a processor could predict. */
__attribute__((always_inline)) static inline char *el_put_uint(char *out, uint64_t value) {
    if (value >= 10000)
        return el_put_large_uint(out, value);
    uint32_t hundreds = (uint32_t)value * 5243 >> 19;
    uint32_t pairs = hundreds | ((uint32_t)value - hundreds * 100) << 16;
    uint32_t tens = pairs * 103 >> 10 & 0x000F000F;
    uint32_t digits = tens | (pairs - tens * 10) << 8;
    unsigned zeros = (unsigned)__builtin_ctz(digits | 1u << 24) / 8;
    el_store_u32(out, (digits | 0x30303030) >> 8 * zeros);
    return out + 4 - zeros;
}

static inline char *el_put_int(char *out, int64_t value) {
    *out = '-';
    return el_put_uint(out + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

/* "0x1a2b" */
static inline char *el_put_hex(char *out, uint64_t value) {
    unsigned zeros = (unsigned)__builtin_clzll(value | 1) / 4;
    out[0] = '0';
    out[1] = 'x';
    el_put_sixteen_hex(out + 2, value << 4 * zeros);
    return out + 18 - zeros;
}

#endif
