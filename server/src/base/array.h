/* The server's growable array: any pointer to items, with a size_t beside it for their capacity. Start both from zero,
 * and free the pointer. New items are zero, so an array also serves as a table by small ids, such as chunks' ids. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Makes room for `wanted` items, at least doubling. False, with the array as it was, when out of memory. */
#define TW_GROW(items, capacity, wanted) \
    ((wanted) <= (capacity) ||           \
     ((items) = tw_grow_items(items, &(capacity), wanted, sizeof *(items)), (wanted) <= (capacity)))

/* For TW_GROW. Returns the items, which are as they were if memory ran out. */
void *tw_grow_items(void *items, size_t *capacity, size_t wanted, size_t item_size);
