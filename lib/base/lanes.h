/* Steps on several characters at once. Each has a portable twin, which tests hold to the same
 * results. Every x86-64 has SSE2, so nothing needs choosing at run time. */
#ifndef EL_BASE_LANES_H
#define EL_BASE_LANES_H

#include "base/bytes.h"

#define EL_EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))
#define EL_EACH_UNIT(value) (UINT64_C(0x0001000100010001) * (value))

/* How many UTF-16 units a step reads. */
#define EL_LANES ((size_t)8)

/* A byte and a bit for each unit, the first lowest. The bit marks all but the ASCII that JSON takes
 * as it is, and the byte of a marked unit means nothing. */
typedef struct el_narrowed {
    uint64_t bytes;
    unsigned marks;
} el_narrowed;

/* A bit for each of four units that is not zero. */
static inline unsigned el_nonzero_units(uint64_t units) {
    uint64_t tops = ((units & EL_EACH_UNIT(0x7FFF)) + EL_EACH_UNIT(0x7FFF)) | units;
    return (unsigned)((tops & EL_EACH_UNIT(0x8000)) * 0x0000200040008001 >> 60);
}

static inline unsigned el_zero_units_portably(const uint8_t *at) {
    return 0xFF ^ (el_nonzero_units(el_load_u64(at)) | el_nonzero_units(el_load_u64(at + 8)) << 4);
}

static inline el_narrowed el_narrow_four_units(uint64_t units) {
    uint64_t low = units & EL_EACH_UNIT(0x7F);
    uint64_t ordinary = (low + EL_EACH_UNIT(0x80 - ' ')) &
                        ((low ^ EL_EACH_UNIT('"')) + EL_EACH_UNIT(0x7F)) &
                        ((low ^ EL_EACH_UNIT('\\')) + EL_EACH_UNIT(0x7F));
    uint64_t pairs = (low | low >> 8) & 0x0000FFFF0000FFFF;
    return (el_narrowed){(uint32_t)(pairs | pairs >> 16),
                         el_nonzero_units((units ^ low) | (~ordinary & EL_EACH_UNIT(0x80)))};
}

static inline el_narrowed el_narrow_units_portably(const uint8_t *at) {
    el_narrowed first = el_narrow_four_units(el_load_u64(at));
    el_narrowed last = el_narrow_four_units(el_load_u64(at + 8));
    return (el_narrowed){first.bytes | last.bytes << 32, first.marks | last.marks << 4};
}

/* Eight lower-case characters, the highest first. */
static inline uint64_t el_spread_hex(uint32_t value) {
    uint64_t nibbles = (value | (uint64_t)value << 16) & 0x0000FFFF0000FFFF;
    nibbles = (nibbles | nibbles << 8) & 0x00FF00FF00FF00FF;
    nibbles = (nibbles | nibbles << 4) & EL_EACH_BYTE(0x0F);
    uint64_t letters = (nibbles + EL_EACH_BYTE(6)) >> 4 & EL_EACH_BYTE(1);
    return __builtin_bswap64(nibbles + EL_EACH_BYTE('0') + letters * ('a' - '0' - 10));
}

static inline void el_put_sixteen_hex_portably(char *out, uint64_t value) {
    el_store_u64(out, el_spread_hex((uint32_t)(value >> 32)));
    el_store_u64(out + 8, el_spread_hex((uint32_t)value));
}

#ifdef __x86_64__
#include <emmintrin.h>

static inline __m128i el_load_lanes(const uint8_t *at) {
    __m128i lanes;
    memcpy(&lanes, at, sizeof lanes);
    return lanes;
}

/* A bit for each unit that is zero. */
static inline unsigned el_zero_units(const uint8_t *at) {
    __m128i zeros = _mm_cmpeq_epi16(el_load_lanes(at), _mm_setzero_si128());
    return (unsigned)_mm_movemask_epi8(_mm_packs_epi16(zeros, _mm_setzero_si128()));
}

static inline el_narrowed el_narrow_units(const uint8_t *at) {
    /* Packing saturates, so all beyond ASCII comes out as 0 or below. */
    __m128i bytes = _mm_packus_epi16(el_load_lanes(at), _mm_set1_epi16(' '));
    __m128i escaped = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                   _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
    __m128i marks = _mm_or_si128(escaped, _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')));
    return (el_narrowed){(uint64_t)_mm_cvtsi128_si64(bytes), (unsigned)_mm_movemask_epi8(marks)};
}

static inline void el_put_sixteen_hex(char *out, uint64_t value) {
    __m128i bytes = _mm_cvtsi64_si128((long long)__builtin_bswap64(value));
    __m128i nibbles =
        _mm_and_si128(_mm_unpacklo_epi8(_mm_srli_epi64(bytes, 4), bytes), _mm_set1_epi8(0x0F));
    __m128i letters =
        _mm_and_si128(_mm_cmpgt_epi8(nibbles, _mm_set1_epi8(9)), _mm_set1_epi8('a' - '0' - 10));
    __m128i characters = _mm_add_epi8(_mm_add_epi8(nibbles, _mm_set1_epi8('0')), letters);
    memcpy(out, &characters, sizeof characters);
}
#else
#define el_zero_units el_zero_units_portably
#define el_narrow_units el_narrow_units_portably
#define el_put_sixteen_hex el_put_sixteen_hex_portably
#endif

#endif
