#include "base/array.h"

#include <stdint.h>

#define MOST_DOUBLED ((size_t)16 << 20) /* bytes */

void *el_array_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed > SIZE_MAX / 2 / item_size)
        return items;
    /* Small arrays are copied when they grow, and large ones only remapped. */
    size_t wanted =
        *capacity + (*capacity < MOST_DOUBLED / item_size ? *capacity : *capacity / 2) + 8;
    if (wanted < needed)
        wanted = needed;
    void *grown = realloc(items, wanted * item_size);
    if (!grown)
        return items;
    *capacity = wanted;
    return grown;
}
