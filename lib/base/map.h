/* A hash map whose entries lie in an array, in the order of their insertion. */
#ifndef EL_BASE_MAP_H
#define EL_BASE_MAP_H

#include "base/hash.h"

typedef struct el_map {
    size_t key_size;
    size_t entry_size;
    uint8_t *entries;
    size_t count, capacity;
    el_slots index;
} el_map;

/* An empty map of a struct whose first member is its key. Keys are compared as bytes, so they must
 * have no padding. */
#define EL_MAP(entry_type, key_member)                                                             \
    ((el_map){.key_size = sizeof(((entry_type *)0)->key_member), .entry_size = sizeof(entry_type)})

/* Entry pointers last until the next insertion or removal. */
void *el_map_find(const el_map *map, const void *key);

/* The key's entry, zeroed after the key when it is new. `added` may be NULL. NULL when out of
 * memory. */
void *el_map_insert(el_map *map, const void *key, bool *added);

/* el_map_insert for several keys, with their waits for memory side by side. They lie `stride` bytes
 * apart. False when out of memory. */
#define EL_MAP_MOST_AT_ONCE 64
bool el_map_insert_many(el_map *map, const void *keys, size_t stride, size_t count,
                        uint32_t *positions);

/* Moves the last entry into the removed one's place. */
void el_map_remove(el_map *map, void *entry);

static inline void *el_map_at(const el_map *map, size_t position) {
    return map->entries + position * map->entry_size;
}

static inline size_t el_map_position(const el_map *map, const void *entry) {
    return (size_t)((const uint8_t *)entry - map->entries) / map->entry_size;
}

/* Frees the index, until el_map_reindex; meanwhile only el_map_at and el_map_free may be used. */
void el_map_drop_index(el_map *map);

/* Does nothing to a map that has its index. False when out of memory. */
bool el_map_reindex(el_map *map);

/* Sorts the entries. Afterwards only el_map_at and el_map_free may be used. */
void el_map_sort(el_map *map, int (*compare)(const void *, const void *));

/* Leaves the map empty and usable. */
void el_map_free(el_map *map);

#endif
