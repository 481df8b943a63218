#include "base/arena.h"

#include <stdlib.h>

#define FIRST_BLOCK (4 * EL_KIB)
#define LARGEST_BLOCK EL_MIB

struct el_arena_block {
    struct el_arena_block *older;
    size_t size;
    uint8_t bytes[];
};

void *el_arena_take(el_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size = (size + 7) & ~(size_t)7;
    if (!arena->block || arena->block->size - arena->used < size) {
        size_t usual = arena->block ? EL_MIN(arena->block->size * 2, LARGEST_BLOCK) : FIRST_BLOCK;
        struct el_arena_block *block = malloc(sizeof *block + EL_MAX(size, usual));
        if (!block)
            return NULL;
        block->older = arena->block;
        block->size = EL_MAX(size, usual);
        *arena = (el_arena){.block = block};
    }
    void *taken = arena->block->bytes + arena->used;
    arena->used += size;
    return taken;
}

void *el_arena_alloc(el_arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        return NULL;
    void *items = el_arena_take(arena, size);
    return items ? memset(items, 0, size) : NULL;
}

void *el_arena_copy(el_arena *arena, el_bytes bytes) {
    char *copy = el_arena_take(arena, bytes.size + 1);
    if (!copy)
        return NULL;
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return copy;
}

char *el_arena_text(el_arena *arena, const char *text) {
    return el_arena_copy(arena, el_bytes_of_text(text));
}

static void free_blocks(struct el_arena_block *block) {
    while (block) {
        struct el_arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void el_arena_absorb(el_arena *arena, el_arena *other) {
    if (!arena->block) {
        *arena = *other;
    } else {
        struct el_arena_block *oldest = arena->block;
        while (oldest->older)
            oldest = oldest->older;
        oldest->older = other->block;
    }
    *other = (el_arena){0};
}

void el_arena_reset(el_arena *arena) {
    if (arena->block) {
        free_blocks(arena->block->older);
        arena->block->older = NULL;
    }
    arena->used = 0;
}

void el_arena_free(el_arena *arena) {
    free_blocks(arena->block);
    *arena = (el_arena){0};
}
