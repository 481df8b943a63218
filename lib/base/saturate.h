/* Arithmetic on figures from a trace, which may be anything: it clamps and never overflows. */
#ifndef EL_BASE_SATURATE_H
#define EL_BASE_SATURATE_H

#include <stdint.h>

__extension__ typedef __int128 el_int128;
__extension__ typedef unsigned __int128 el_uint128;

static inline int64_t el_clamp(el_int128 value) {
    return value > INT64_MAX ? INT64_MAX : value < -INT64_MAX ? -INT64_MAX : (int64_t)value;
}

static inline int64_t el_add(int64_t a, int64_t b) {
    int64_t sum;
    if (__builtin_expect(__builtin_add_overflow(a, b, &sum) || sum == INT64_MIN, 0))
        return el_clamp((el_int128)a + b);
    return sum;
}

static inline int64_t el_subtract(int64_t a, int64_t b) {
    int64_t difference;
    if (__builtin_expect(__builtin_sub_overflow(a, b, &difference) || difference == INT64_MIN, 0))
        return el_clamp((el_int128)a - b);
    return difference;
}

static inline int64_t el_multiply(int64_t a, int64_t b) {
    return el_clamp((el_int128)a * b);
}

#endif
