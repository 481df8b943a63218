#include "model/stack_facts.h"

#include "base/sort.h"
#include "etl/providers.h"

void el_stack_facts_clear(el_stack_facts *facts) {
    free(facts->definitions.items);
    free(facts->key_index);
    el_map_free(&facts->sightings);
    *facts = (el_stack_facts){.parts = facts->parts, .sightings = EL_MAP(el_sighting, ids)};
}

static bool add_definition(el_stack_facts *facts, const el_record *record) {
    unsigned size = record->type->pointer_size;
    if (record->payload.size < (size_t)2 * size)
        return true;
    el_reader reader = el_reader_of(record->payload);
    el_key_definition definition = {.key = el_read_uint(&reader, size), .time_ns = record->time_ns};
    el_bytes frames = el_whole_frames(record->payload, size, size);
    definition.is_kernel =
        el_is_kernel_address(el_load_pointer(record->payload.data + size, size), size);
    return el_stack_parts_intern(facts->parts, frames, size, &definition.part) &&
           EL_PUSH(&facts->definitions, definition);
}

static bool is_definition(const el_record *record) {
    unsigned opcode = record->type->opcode;
    return opcode == EL_OPCODE_KEY_DELETE || opcode == EL_OPCODE_KEY_RUNDOWN;
}

static void widen_sighting(el_sighting *sighting, const el_sighting *other) {
    sighting->first_ns = EL_MIN(sighting->first_ns, other->first_ns);
    sighting->last_user_half_ns = EL_MAX(sighting->last_user_half_ns, other->last_user_half_ns);
}

void el_stack_digest_init(el_stack_digest *digest) {
    digest->longest_delay_ns = 0;
    digest->count = 0;
    memset(digest->recent, 0, sizeof digest->recent);
}

bool el_stack_digest_take(el_stack_digest *digest, const el_record *record) {
    if (is_definition(record) || digest->count == EL_COUNT(digest->sightings))
        return false;
    el_stack_record stack;
    if (!el_stack_record_read(record, &stack))
        return true;
    el_sighting seen = {{stack.pid, stack.tid},
                        el_clock_time(&record->session->clock, stack.owner_stamp),
                        stack.starts_in_kernel ? INT64_MIN : record->time_ns};
    digest->longest_delay_ns =
        EL_MAX(digest->longest_delay_ns, el_subtract(record->time_ns, seen.first_ns));
    uint8_t *recent = &digest->recent[stack.tid * UINT32_C(0x9E3779B1) >> 24];
    el_sighting *known = &digest->sightings[*recent];
    if (*recent < digest->count && known->ids.tid == stack.tid && known->ids.pid == stack.pid) {
        widen_sighting(known, &seen);
    } else {
        *recent = (uint8_t)digest->count;
        digest->sightings[digest->count++] = seen;
    }
    return true;
}

bool el_stack_facts_absorb(el_stack_facts *facts, const el_stack_digest *digest) {
    for (size_t i = 0; i < digest->count; i++) {
        bool is_new;
        el_sighting *sighting =
            el_map_insert(&facts->sightings, &digest->sightings[i].ids, &is_new);
        if (!sighting)
            return false;
        if (is_new)
            *sighting = digest->sightings[i];
        widen_sighting(sighting, &digest->sightings[i]);
        facts->longest_delay_ns = EL_MAX(facts->longest_delay_ns, digest->longest_delay_ns);
    }
    return true;
}

bool el_stack_facts_add(el_stack_facts *facts, const el_record *record) {
    if (is_definition(record))
        return add_definition(facts, record);
    el_stack_digest digest;
    el_stack_digest_init(&digest);
    el_stack_digest_take(&digest, record);
    return el_stack_facts_absorb(facts, &digest);
}

static bool has_same_key(const el_key_definition *a, const el_key_definition *b) {
    return a->key == b->key && a->is_kernel == b->is_kernel;
}

/* The slot with the position of the key's first definition plus 1, or else a free one. */
static uint32_t *slot_of(const el_stack_facts *facts, const el_key_definition *wanted) {
    size_t at = (size_t)el_hash_pair(el_hash_pair(wanted->key, el_hash_seed()), wanted->is_kernel);
    for (;; at++) {
        uint32_t *slot = &facts->key_index[at & facts->key_mask];
        if (!*slot || has_same_key(&facts->definitions.items[*slot - 1], wanted))
            return slot;
    }
}

static bool index_keys(el_stack_facts *facts) {
    const el_key_definition *all = facts->definitions.items;
    size_t keys = 0;
    for (size_t i = 0; i < facts->definitions.count; i++)
        keys += !i || !has_same_key(&all[i - 1], &all[i]);
    size_t size = 1;
    while (size <= 2 * keys)
        size *= 2;
    free(facts->key_index);
    facts->key_index = calloc(size, sizeof *facts->key_index);
    facts->key_mask = size - 1;
    for (size_t i = 0; facts->key_index && i < facts->definitions.count; i++)
        if (!i || !has_same_key(&all[i - 1], &all[i]))
            *slot_of(facts, &all[i]) = (uint32_t)i + 1;
    return facts->key_index;
}

bool el_stack_facts_seal(el_stack_facts *facts) {
    /* Definitions of one key at one time share a buffer, so they came in their order. */
    static const el_sort_key ORDER[] = {EL_SORT_KEY(el_key_definition, key),
                                        EL_SORT_KEY(el_key_definition, is_kernel),
                                        EL_SORT_KEY(el_key_definition, time_ns)};
    return facts->definitions.count < UINT32_MAX &&
           el_sort_by_keys(facts->definitions.items, facts->definitions.count,
                           sizeof(el_key_definition), ORDER, EL_COUNT(ORDER)) &&
           index_keys(facts);
}

/* The first position from `low` on that is not an earlier definition of the key. It is mostly near.
 */
static size_t skip_earlier(const el_stack_facts *facts, size_t low, const el_key_definition *use) {
    const el_key_definition *all = facts->definitions.items;
    size_t high = facts->definitions.count;
    for (size_t step = 0; low < high; step = 2 * step + 1) {
        step = EL_MIN(step, (high - low) / 2);
        const el_key_definition *probed = &all[low + step];
        if (has_same_key(probed, use) && probed->time_ns < use->time_ns)
            low += step + 1;
        else
            high = low + step;
    }
    return low;
}

/* A key is defined when it leaves the cache, so the first definition after a use is its own. */
el_part el_stack_facts_look_up(const el_stack_facts *facts, el_key_definition use,
                                                 el_key_memo *memo) {
    const el_key_definition *all = facts->definitions.items;
    bool is_same_key = memo->next && memo->key == use.key && memo->is_kernel == use.is_kernel;
    size_t first = is_same_key ? memo->next + 1 : *slot_of(facts, &use);
    size_t position = first ? skip_earlier(facts, first - 1, &use) : facts->definitions.count;
    if (position == facts->definitions.count || !has_same_key(&all[position], &use))
        return EL_NO_PART;
    *memo = (el_key_memo){use.key, all[position].time_ns, all[position].part,
                          (uint32_t)position + 1, use.is_kernel};
    return memo->part;
}
