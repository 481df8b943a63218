#include "base/hash.h"

#include <stdlib.h>

#define ROOMY_SLOTS ((size_t)1 << 16)
#define MAX_POSITIONS ((size_t)1 << 31)

uint64_t el_hash_bytes(uint64_t seed, const void *data, size_t size) {
    const uint8_t *at = data;
    uint64_t a = 0;
    uint64_t b = 0;
    /* Two factors that were masked alike could be swapped, and would collide under any seed. */
    uint64_t even = seed << 21 | seed >> 43;
    uint64_t odd = (seed << 43 | seed >> 21) + size;
    if (size >= 16) {
        const uint8_t *end = at + size;
        for (; end - at > 32; at += 32) {
            even = el_hash_pair(el_load_u64(at) ^ seed, el_load_u64(at + 8) ^ even);
            odd = el_hash_pair(el_load_u64(at + 16) ^ seed, el_load_u64(at + 24) ^ odd);
        }
        if (end - at > 16)
            even = el_hash_pair(el_load_u64(at) ^ seed, el_load_u64(at + 8) ^ even);
        a = el_load_u64(end - 16);
        b = el_load_u64(end - 8);
    } else if (size >= 8) {
        a = el_load_u64(at);
        b = el_load_u64(at + size - 8);
    } else if (size >= 4) {
        a = el_load_u32(at);
        b = el_load_u32(at + size - 4);
    } else if (size) {
        a = (uint64_t)at[0] << 16 | (uint64_t)at[size / 2] << 8 | at[size - 1];
    }
    return el_hash_pair(el_hash_pair(a ^ even, b ^ odd), seed ^ size);
}

static uint64_t slot_of(uint64_t hash, size_t position) {
    return hash << 32 | (position + 1);
}

static void place(uint64_t *slots, size_t mask, uint64_t slot) {
    size_t at = (size_t)(slot >> 32) & mask;
    while (slots[at])
        at = (at + 1) & mask;
    slots[at] = slot;
}

static bool grow(el_slots *index) {
    size_t mask = index->slots ? index->mask * 2 + 1 : 15;
    uint64_t *slots = calloc(mask + 1, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; index->slots && i <= index->mask; i++)
        if (index->slots[i])
            place(slots, mask, index->slots[i]);
    free(index->slots);
    index->slots = slots;
    index->mask = mask;
    return true;
}

bool el_slots_add(el_slots *index, uint64_t hash, size_t position) {
    /* Short probes are worth the memory of a small index, but not of a large one. */
    size_t most = index->mask < ROOMY_SLOTS ? index->mask / 8 * 3 : index->mask / 4 * 3;
    bool is_full = !index->slots || index->count >= most;
    if (position >= MAX_POSITIONS || (is_full && !grow(index)))
        return false;
    place(index->slots, index->mask, slot_of(hash, position));
    index->count++;
    return true;
}

void el_slots_remove(el_slots *index, uint64_t hash, size_t position) {
    size_t mask = index->mask;
    size_t hole = (uint32_t)hash & mask;
    while (index->slots[hole] != slot_of(hash, position))
        hole = (hole + 1) & mask;
    /* Pull back every later slot that a probe could no longer reach across the hole. */
    for (size_t at = (hole + 1) & mask; index->slots[at]; at = (at + 1) & mask) {
        size_t home = (size_t)(index->slots[at] >> 32) & mask;
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            index->slots[hole] = index->slots[at];
            hole = at;
        }
    }
    index->slots[hole] = 0;
    index->count--;
}

void el_slots_free(el_slots *index) {
    free(index->slots);
    *index = (el_slots){0};
}
