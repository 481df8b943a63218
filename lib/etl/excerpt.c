#include "etl/excerpt.h"

#include "etl/sample.h"

#include <stdatomic.h>

#define LEAST_THINNING 4

bool el_type_is_excerpted(const el_type *type) {
    return el_is_cpu_sample(type) || el_type_is(type, EL_CLASS(STACK), EL_OPCODE_STACK) ||
           el_type_is(type, EL_CLASS(STACK), EL_OPCODE_KERNEL_KEY) ||
           el_type_is(type, EL_CLASS(STACK), EL_OPCODE_USER_KEY) ||
           el_type_is(type, &EL_PROVIDER_EVENT_TRACING, EL_EVENT_USER_HALF) ||
           el_type_is(type, EL_CLASS(THREAD), EL_OPCODE_START) ||
           el_type_is(type, EL_CLASS(THREAD), EL_OPCODE_END);
}

void el_excerpter_begin(el_excerpter *excerpter) {
    excerpter->records.size = excerpter->events = 0;
    excerpter->is_active = excerpter->room && atomic_load(excerpter->room) > 0;
}

bool el_excerpter_end(el_excerpter *excerpter, size_t buffer_size,
                      const el_buffer_excerpt **excerpt) {
    size_t size = excerpter->records.size;
    *excerpt = NULL;
    if (excerpter->records.failed)
        return false;
    if (!excerpter->is_active || size > buffer_size / LEAST_THINNING)
        return true;
    el_buffer_excerpt *made = el_arena_take(&excerpter->arena, sizeof *made + size);
    if (!made)
        return false;
    atomic_fetch_sub(excerpter->room, (int64_t)(sizeof *made + size));
    *made = (el_buffer_excerpt){excerpter->events, (uint32_t)size};
    if (size)
        memcpy(made->records, excerpter->records.data, size);
    *excerpt = made;
    return true;
}

void el_excerpter_free(el_excerpter *excerpter) {
    el_arena_free(&excerpter->arena);
    el_text_free(&excerpter->records);
}
