/* Grows arrays. */
#include "base/array.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

void *tw_grow_items(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    assert(wanted > *capacity);
    size_t larger = wanted > 2 * *capacity ? wanted : 2 * *capacity;
    char *grown = reallocarray(items, larger, item_size);
    if (!grown) return items;
    memset(grown + *capacity * item_size, 0, (larger - *capacity) * item_size);
    *capacity = larger;
    return grown;
}
