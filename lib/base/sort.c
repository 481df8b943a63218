/* A radix sort from the lowest digit, which passes over the digits that all items share. Later
 * keys sort only the items that tie on the earlier ones. */
#include "base/sort.h"

#include <stdlib.h>

#define FEW 48
#define DIGIT_BITS 10
#define DIGITS (1u << DIGIT_BITS)

typedef struct sorter {
    uint8_t *from, *to;
    size_t count, item_size;
} sorter;

static inline uint64_t key_of(const uint8_t *item, el_sort_key key) {
    uint64_t sign = (uint64_t)key.is_signed << (key.size * 8 - 1);
    return el_load_pointer(item + key.offset, key.size) ^ sign;
}

static void sort_by_digit(sorter *state, el_sort_key key, unsigned shift) {
    size_t places[DIGITS] = {0};
    size_t size = state->item_size;
    uint8_t *from = state->from;
    uint8_t *to = state->to;
    const uint8_t *end = from + state->count * size;
    for (const uint8_t *item = from; item < end; item += size)
        places[(key_of(item, key) >> shift) % DIGITS] += size;
    for (size_t digit = 0, sum = 0; digit < DIGITS; digit++) {
        sum += places[digit];
        places[digit] = sum - places[digit];
    }
    for (const uint8_t *item = from; item < end; item += size) {
        size_t *place = &places[(key_of(item, key) >> shift) % DIGITS];
        uint8_t *target = to + *place;
        *place += size;
        for (size_t at = 0; at < size; at += sizeof(uint64_t))
            el_store_u64(target + at, el_load_u64(item + at));
    }
    state->from = to;
    state->to = from;
}

static bool precedes(const uint8_t *a, const uint8_t *b, const el_sort_key *keys, size_t count) {
    for (const el_sort_key *key = keys; key < keys + count; key++)
        if (key_of(a, *key) != key_of(b, *key))
            return key_of(a, *key) < key_of(b, *key);
    return false;
}

static void sort_few(const sorter *state, const el_sort_key *keys, size_t key_count) {
    size_t size = state->item_size;
    for (uint8_t *item = state->from + size; item < state->from + state->count * size;
         item += size) {
        uint8_t *place = item;
        while (place > state->from && precedes(item, place - size, keys, key_count))
            place -= size;
        if (place == item)
            continue;
        memcpy(state->to, item, size);
        memmove(place + size, place, (size_t)(item - place));
        memcpy(place, state->to, size);
    }
}

/* Leaves the items where they were. */
static void sort_by_key(sorter state, el_sort_key key) {
    uint8_t *home = state.from;
    uint64_t varying = 0;
    bool is_sorted = true;
    uint64_t previous = key_of(state.from, key);
    for (size_t i = 1; i < state.count; i++) {
        uint64_t value = key_of(state.from + i * state.item_size, key);
        varying |= value ^ previous;
        is_sorted &= value >= previous;
        previous = value;
    }
    while (varying && !is_sorted) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        sort_by_digit(&state, key, shift);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
    }
    if (state.from != home)
        memcpy(home, state.from, state.count * state.item_size);
}

static void sort(sorter state, const el_sort_key *keys, size_t key_count) {
    if (state.count <= FEW) {
        sort_few(&state, keys, key_count);
        return;
    }
    sort_by_key(state, *keys);
    for (size_t start = 0, end; key_count > 1 && start < state.count; start = end) {
        uint8_t *first = state.from + start * state.item_size;
        for (end = start + 1; end < state.count && key_of(state.from + end * state.item_size,
                                                          *keys) == key_of(first, *keys);)
            end++;
        if (end - start > 1)
            sort((sorter){first, state.to, end - start, state.item_size}, keys + 1, key_count - 1);
    }
}

bool el_sort_by_keys(void *items, size_t count, size_t item_size, const el_sort_key *keys,
                     size_t key_count) {
    if (count < 2)
        return true;
    uint8_t *spare = malloc(count * item_size);
    if (!spare)
        return false;
    sort((sorter){items, spare, count, item_size}, keys, key_count);
    free(spare);
    return true;
}
