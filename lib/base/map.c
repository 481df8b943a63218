#include "base/map.h"

#include "base/array.h"

/* Keys of 4 to 16 bytes are two words that may overlap. Hot maps have such keys, so each size gets
 * code of its own in which that size is a constant. */
#define INLINE static inline __attribute__((always_inline))
#define FOR_KEY_SIZE(map, function, ...)                                                           \
    ((map)->key_size == 16   ? function(map, 16, __VA_ARGS__)                                      \
     : (map)->key_size == 8  ? function(map, 8, __VA_ARGS__)                                       \
     : (map)->key_size == 4  ? function(map, 4, __VA_ARGS__)                                       \
     : (map)->key_size == 12 ? function(map, 12, __VA_ARGS__)                                      \
                             : function(map, (map)->key_size, __VA_ARGS__))

INLINE uint64_t hash_key(size_t size, const void *key) {
    uint64_t seed = el_hash_seed();
    if (size != 4 && (size < 8 || size > 16))
        return el_hash_bytes(seed, key, size);
    uint64_t first = size == 4 ? el_load_u32(key) : el_load_u64(key);
    uint64_t last = size <= 8 ? 0 : el_load_u64((const uint8_t *)key + size - 8);
    return el_hash_pair(el_hash_pair(first ^ seed, last ^ seed), seed);
}

INLINE void *probe_for(const el_map *map, size_t size, const void *key, uint64_t hash) {
    el_probe probe = el_probe_start(hash);
    for (uint32_t at; (at = el_probe_next(&map->index, &probe)) != EL_NOT_FOUND;)
        if (memcmp(el_map_at(map, at), key, size) == 0)
            return el_map_at(map, at);
    return NULL;
}

INLINE void *find(const el_map *map, size_t size, const void *key) {
    return probe_for(map, size, key, hash_key(size, key));
}

void *el_map_find(const el_map *map, const void *key) {
    return map->count ? FOR_KEY_SIZE(map, find, key) : NULL;
}

static __attribute__((noinline)) void *append(el_map *map, const void *key, uint64_t hash) {
    if (map->count == map->capacity)
        map->entries = el_array_grow(map->entries, &map->capacity, map->count + 1, map->entry_size);
    if (!map->entries || map->count == map->capacity ||
        !el_slots_add(&map->index, hash, map->count))
        return NULL;
    void *entry = el_map_at(map, map->count++);
    memset(entry, 0, map->entry_size);
    return memcpy(entry, key, map->key_size);
}

INLINE void *insert_hashed(el_map *map, size_t size, const void *key, uint64_t hash, bool *added) {
    void *entry = probe_for(map, size, key, hash);
    if (added)
        *added = !entry;
    return entry ? entry : append(map, key, hash);
}

INLINE void *insert(el_map *map, size_t size, const void *key, bool *added) {
    return insert_hashed(map, size, key, hash_key(size, key), added);
}

void *el_map_insert(el_map *map, const void *key, bool *added) {
    return FOR_KEY_SIZE(map, insert, key, added);
}

INLINE bool insert_many(el_map *map, size_t size, const uint8_t *keys, size_t stride, size_t count,
                        uint32_t *positions) {
    uint64_t hashes[EL_MAP_MOST_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_key(size, keys + i * stride);
        if (map->index.slots)
            __builtin_prefetch(&map->index.slots[hashes[i] & map->index.mask]);
    }
    for (size_t i = 0; i < count; i++) {
        el_probe probe = el_probe_start(hashes[i]);
        positions[i] = el_probe_next(&map->index, &probe);
        if (positions[i] != EL_NOT_FOUND)
            __builtin_prefetch(el_map_at(map, positions[i]), 1);
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t *key = keys + i * stride;
        if (positions[i] != EL_NOT_FOUND && memcmp(el_map_at(map, positions[i]), key, size) == 0)
            continue;
        const void *entry = insert_hashed(map, size, key, hashes[i], NULL);
        if (!entry)
            return false;
        positions[i] = (uint32_t)el_map_position(map, entry);
    }
    return true;
}

bool el_map_insert_many(el_map *map, const void *keys, size_t stride, size_t count,
                        uint32_t *positions) {
    return FOR_KEY_SIZE(map, insert_many, keys, stride, count, positions);
}

void el_map_remove(el_map *map, void *entry) {
    size_t position = el_map_position(map, entry);
    el_slots_remove(&map->index, hash_key(map->key_size, entry), position);
    if (position == --map->count)
        return;
    uint64_t hash =
        hash_key(map->key_size, memcpy(entry, el_map_at(map, map->count), map->entry_size));
    el_slots_remove(&map->index, hash, map->count);
    /* Cannot fail: the index has just shrunk. */
    el_slots_add(&map->index, hash, position);
}

void el_map_drop_index(el_map *map) {
    el_slots_free(&map->index);
}

bool el_map_reindex(el_map *map) {
    for (size_t i = map->index.count; i < map->count; i++)
        if (!el_slots_add(&map->index, hash_key(map->key_size, el_map_at(map, i)), i))
            return false;
    return true;
}

void el_map_sort(el_map *map, int (*compare)(const void *, const void *)) {
    el_slots_free(&map->index);
    if (map->count > 1)
        qsort(map->entries, map->count, map->entry_size, compare);
}

void el_map_free(el_map *map) {
    free(map->entries);
    el_slots_free(&map->index);
    *map = (el_map){.key_size = map->key_size, .entry_size = map->entry_size};
}
