/* Lists of addresses as the recorder logged them, each kept once. Addresses repeat far more than
 * lists do, so a list holds their numbers, mostly in two bytes each. */
#ifndef EL_MODEL_STACK_PARTS_H
#define EL_MODEL_STACK_PARTS_H

#include "base/array.h"
#include "base/map.h"

typedef uint32_t el_part;
#define EL_NO_PART 0u

typedef EL_ARRAY(uint64_t) el_addresses;

/* For one thread at a time. */
typedef struct el_stack_parts {
    el_map addresses;
    EL_ARRAY(uint16_t) numbers;
    EL_ARRAY(size_t) ends; /* of each part in `numbers` */
    el_slots index;
    el_addresses scratch;
} el_stack_parts;

void el_stack_parts_init(el_stack_parts *parts);
void el_stack_parts_free(el_stack_parts *parts);

/* Frees what only interning needs. The next interning makes it again. */
void el_stack_parts_drop_index(el_stack_parts *parts);

/* These are false when out of memory. */
bool el_stack_parts_intern(el_stack_parts *parts, el_bytes frames, unsigned pointer_size,
                           el_part *part);
bool el_stack_parts_append_to(const el_stack_parts *parts, el_part part, el_addresses *addresses);

#define EL_UNIT_BITS 15
#define EL_MORE_UNITS (1u << EL_UNIT_BITS) /* in each unit of a number but its last */

/* Of the numbers of a part's addresses. It lasts until the next interning. */
typedef struct el_part_reader {
    const uint16_t *at, *end;
} el_part_reader;

static inline el_part_reader el_part_reader_of(const el_stack_parts *parts, el_part part) {
    if (part == EL_NO_PART)
        return (el_part_reader){0};
    return (el_part_reader){parts->numbers.items + (part > 1 ? parts->ends.items[part - 2] : 0),
                            parts->numbers.items + parts->ends.items[part - 1]};
}

static inline uint32_t el_part_read(el_part_reader *reader) {
    uint32_t number = 0;
    unsigned shift = 0;
    for (; *reader->at & EL_MORE_UNITS; shift += EL_UNIT_BITS)
        number |= (*reader->at++ & ~EL_MORE_UNITS) << shift;
    return number | (uint32_t)*reader->at++ << shift;
}

/* Addresses that were first seen together have numbers that are close. */
static inline uint64_t el_stack_parts_address(const el_stack_parts *parts, uint32_t number) {
    return el_load_u64(parts->addresses.entries + number * sizeof(uint64_t));
}

/* The first frame of a part, or 0. */
uint64_t el_stack_parts_leaf(const el_stack_parts *parts, el_part part);

/* The frames of `inner` and then those of `outer`. */
bool el_stack_parts_join(el_stack_parts *parts, el_part inner, el_part outer, el_part *joined);

#endif
