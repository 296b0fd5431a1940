/* Arrays that are indexed by small ids, such as an entity's index or a chunk's id, and grow to reach them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Makes `items[index]` exist; new items are zero. False when out of memory. `capacity` is a size_t. */
#define TW_SPARSE_REACH(items, capacity, index) \
    ((index) < (capacity) ||                    \
     ((items) = tw_sparse_grow(items, &(capacity), index, sizeof *(items)), (index) < (capacity)))

/* Returns the array, which is as it was if memory ran out. */
void *tw_sparse_grow(void *items, size_t *capacity, size_t index, size_t item_size);
