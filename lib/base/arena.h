/* Memory that is released all at once. A zeroed arena is empty. */
#ifndef EL_BASE_ARENA_H
#define EL_BASE_ARENA_H

#include "base/bytes.h"

typedef struct el_arena {
    struct el_arena_block *block;
    size_t used; /* of the newest block */
} el_arena;

/* `count` zeroed items, aligned to 8, that never move. NULL only when out of memory. */
void *el_arena_alloc(el_arena *arena, size_t count, size_t item_size);

/* The same, but not zeroed. */
void *el_arena_take(el_arena *arena, size_t size);

/* A copy, aligned to 8, with a NUL after it. */
void *el_arena_copy(el_arena *arena, el_bytes bytes);
char *el_arena_text(el_arena *arena, const char *text);

/* Takes over all that `other` holds, and leaves it empty. */
void el_arena_absorb(el_arena *arena, el_arena *other);

/* Forgets the contents, and keeps the newest block for reuse. */
void el_arena_reset(el_arena *arena);
void el_arena_free(el_arena *arena);

#endif
