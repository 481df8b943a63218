/* Profiles are made of records that are strewn thinly over most buffers. The first pass can keep
 * copies of those, up to a limit, and so spare later passes the reading of their buffers. */
#ifndef EL_ETL_EXCERPT_H
#define EL_ETL_EXCERPT_H

#include "base/arena.h"
#include "base/text.h"
#include "etl/type.h"

#define EL_MOST_EXCERPT_BYTES (16 * EL_MIB)

/* All of one buffer's records whose types are excerpted, but for idle samples. */
typedef struct el_buffer_excerpt {
    uint32_t events, size;
    uint8_t records[];
} el_buffer_excerpt;

/* Samples, stacks, and the starts and ends of threads. */
bool el_type_is_excerpted(const el_type *type);

/* For one thread. Set `room` in a zeroed one. */
typedef struct el_excerpter {
    _Atomic int64_t *room; /* in bytes; shared with the other threads */
    el_arena arena;
    el_text records; /* of the buffer at hand */
    uint32_t events;
    bool is_active;
} el_excerpter;

void el_excerpter_begin(el_excerpter *excerpter);

/* `size` includes the padding. */
static inline void el_excerpter_add(el_excerpter *excerpter, const uint8_t *records, size_t size,
                                    uint32_t count) {
    el_text_add_bytes(&excerpter->records, records, size);
    excerpter->events += count;
}

/* Sets `excerpt` to NULL where it would not pay. False when out of memory. */
bool el_excerpter_end(el_excerpter *excerpter, size_t buffer_size,
                      const el_buffer_excerpt **excerpt);

void el_excerpter_free(el_excerpter *excerpter);

#endif
