/* The parts and stacks that one thread got from the store lately. Asking these takes no lock and
 * one line of the cache, which can be fetched ahead. */
#ifndef EL_MODEL_STACK_MEMOS_H
#define EL_MODEL_STACK_MEMOS_H

#include "model/stacks.h"

#define EL_STACK_MEMO_BITS 12

/* Frames are known by their seeded 64-bit hash alone. */
typedef struct el_walk_memo {
    uint64_t hash;
    el_part part; /* EL_NO_PART in an empty memo */
} el_walk_memo;

typedef struct el_whole_memo {
    el_part kernel, user;
    uint32_t process; /* its index, or EL_NOT_FOUND */
    el_stack stack;
    el_span span;
} el_whole_memo;

/* Zeroed at first. */
typedef struct el_stack_memos {
    el_whole_memo wholes[1 << EL_STACK_MEMO_BITS];
    el_walk_memo walks[1 << EL_STACK_MEMO_BITS];
} el_stack_memos;

static inline uint64_t el_walk_hash(el_bytes frames, unsigned pointer_size) {
    return el_hash_bytes(el_hash_seed() + pointer_size, frames.data, frames.size);
}

static inline el_walk_memo *el_walk_memo_of(el_stack_memos *memos, uint64_t hash) {
    return &memos->walks[hash >> (64 - EL_STACK_MEMO_BITS)];
}

/* Parts are numbered as they turn up, so those of one stretch of time seldom collide. */
static inline el_whole_memo *el_whole_memo_of(el_stack_memos *memos, el_part kernel, el_part user) {
    return &memos->wholes[(user + (kernel * UINT32_C(0x9E3779B1) >> (32 - EL_STACK_MEMO_BITS))) %
                          EL_COUNT(memos->wholes)];
}

/* The part of `frames`, whose el_walk_hash is `hash`. */
static inline etwl_status el_recall_walk(el_stacks *stacks, el_stack_memos *memos, el_bytes frames,
                                         unsigned pointer_size, uint64_t hash, el_part *part,
                                         etwl_error *error) {
    el_walk_memo *memo = el_walk_memo_of(memos, hash);
    if (memo->hash != hash || memo->part == EL_NO_PART) {
        *memo = (el_walk_memo){hash, EL_NO_PART};
        EL_TRY(el_stacks_add_frames(stacks, frames, pointer_size, &memo->part, error));
    }
    *part = memo->part;
    return ETWL_OK;
}

/* As el_stack_of_parts. */
static inline etwl_status el_recall_stack(el_stacks *stacks, el_stack_memos *memos,
                                          const el_process *process, int64_t time_ns,
                                          el_part kernel, el_part user, el_stack *stack,
                                          etwl_error *error) {
    el_whole_memo *memo = el_whole_memo_of(memos, kernel, user);
    uint32_t index = process ? process->index : EL_NOT_FOUND;
    if (memo->kernel != kernel || memo->user != user || memo->process != index ||
        time_ns < memo->span.from_ns || time_ns >= memo->span.until_ns) {
        *memo = (el_whole_memo){kernel, user, index};
        EL_TRY(el_stack_of_parts(stacks, process, time_ns, kernel, user, &memo->stack, &memo->span,
                                 error));
    }
    *stack = memo->stack;
    return ETWL_OK;
}

#endif
