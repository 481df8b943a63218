#include "model/stack_parts.h"

typedef struct address_entry {
    uint64_t address;
} address_entry;

void el_stack_parts_init(el_stack_parts *parts) {
    *parts = (el_stack_parts){.addresses = EL_MAP(address_entry, address)};
}

void el_stack_parts_free(el_stack_parts *parts) {
    el_map_free(&parts->addresses);
    free(parts->numbers.items);
    free(parts->ends.items);
    el_slots_free(&parts->index);
    free(parts->scratch.items);
}

static inline uint64_t next_address(const el_stack_parts *parts, el_part_reader *reader) {
    return el_stack_parts_address(parts, el_part_read(reader));
}

static bool holds(const el_stack_parts *parts, el_part part, el_bytes wide) {
    el_part_reader reader = el_part_reader_of(parts, part);
    for (size_t i = 0; i < wide.size; i += sizeof(uint64_t))
        if (reader.at == reader.end || next_address(parts, &reader) != el_load_u64(wide.data + i))
            return false;
    return reader.at == reader.end;
}

static bool add_numbers(el_stack_parts *parts, el_bytes wide) {
    for (size_t i = 0; i < wide.size; i += sizeof(uint64_t)) {
        const void *entry = el_map_insert(&parts->addresses, wide.data + i, NULL);
        if (!entry)
            return false;
        size_t number =
            (size_t)((const uint8_t *)entry - parts->addresses.entries) / sizeof(address_entry);
        for (; number >= EL_MORE_UNITS; number >>= EL_UNIT_BITS)
            if (!EL_PUSH(&parts->numbers, (uint16_t)(number | EL_MORE_UNITS)))
                return false;
        if (!EL_PUSH(&parts->numbers, (uint16_t)number))
            return false;
    }
    return true;
}

static uint64_t hash_of(el_bytes wide) {
    return el_hash_bytes(el_hash_seed(), wide.data, wide.size);
}

void el_stack_parts_drop_index(el_stack_parts *parts) {
    el_slots_free(&parts->index);
}

static bool reindex(el_stack_parts *parts) {
    el_addresses list = {0};
    bool has_memory = EL_RESERVE(&list, 1);
    for (size_t i = parts->index.count; has_memory && i < parts->ends.count; i++) {
        list.count = 0;
        has_memory =
            el_stack_parts_append_to(parts, (el_part)i + 1, &list) &&
            el_slots_add(&parts->index,
                         hash_of(el_bytes_of(list.items, list.count * sizeof *list.items)), i);
    }
    free(list.items);
    return has_memory;
}

static bool intern_wide(el_stack_parts *parts, el_bytes wide, el_part *part) {
    *part = EL_NO_PART;
    if (!wide.size)
        return true;
    if (parts->index.count < parts->ends.count && !reindex(parts))
        return false;
    uint64_t hash = hash_of(wide);
    el_probe probe = el_probe_start(hash);
    for (uint32_t at; (at = el_probe_next(&parts->index, &probe)) != EL_NOT_FOUND;) {
        if (holds(parts, at + 1, wide)) {
            *part = at + 1;
            return true;
        }
    }
    size_t count = parts->ends.count;
    size_t start = parts->numbers.count;
    if (!add_numbers(parts, wide) || !EL_RESERVE(&parts->ends, count + 1) ||
        !el_slots_add(&parts->index, hash, count)) {
        parts->numbers.count = start;
        return false;
    }
    parts->ends.items[parts->ends.count++] = parts->numbers.count;
    *part = (el_part)parts->ends.count;
    return true;
}

static bool intern_scratch(el_stack_parts *parts, el_part *part) {
    return intern_wide(
        parts, el_bytes_of(parts->scratch.items, parts->scratch.count * sizeof(uint64_t)), part);
}

bool el_stack_parts_intern(el_stack_parts *parts, el_bytes frames, unsigned pointer_size,
                           el_part *part) {
    size_t count = frames.size / pointer_size;
    if (pointer_size == sizeof(uint64_t))
        return intern_wide(parts, el_bytes_of(frames.data, count * pointer_size), part);
    if (!EL_RESERVE(&parts->scratch, count))
        return false;
    for (size_t i = 0; i < count; i++)
        parts->scratch.items[i] = el_load_u32(frames.data + i * pointer_size);
    parts->scratch.count = count;
    return intern_scratch(parts, part);
}

bool el_stack_parts_append_to(const el_stack_parts *parts, el_part part, el_addresses *addresses) {
    el_part_reader reader = el_part_reader_of(parts, part);
    if (reader.at == reader.end)
        return true;
    if (!EL_RESERVE(addresses, addresses->count + (size_t)(reader.end - reader.at)))
        return false;
    while (reader.at < reader.end)
        addresses->items[addresses->count++] = next_address(parts, &reader);
    return true;
}

uint64_t el_stack_parts_leaf(const el_stack_parts *parts, el_part part) {
    el_part_reader reader = el_part_reader_of(parts, part);
    return reader.at == reader.end ? 0 : next_address(parts, &reader);
}

bool el_stack_parts_join(el_stack_parts *parts, el_part inner, el_part outer, el_part *joined) {
    parts->scratch.count = 0;
    return el_stack_parts_append_to(parts, inner, &parts->scratch) &&
           el_stack_parts_append_to(parts, outer, &parts->scratch) && intern_scratch(parts, joined);
}
