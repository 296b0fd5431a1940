/* Growable arrays in a world's memory. */
#pragma once

#include <tickwire/world.h>

/* Makes room for `count` items, and returns the array, which may have moved. New items are zero. Null, with an error
 * and the array as it was, when memory runs out. `count` is at least 1. */
void *tw_array_reserve(tw_world *world, void *items, uint32_t *capacity, uint32_t count, size_t item_size);

typedef struct tw_entity_list {
    tw_entity *items;
    uint32_t count;
    uint32_t capacity;
} tw_entity_list;

/* For qsort: two tw_entity by their ids. */
int tw_entity_compare(const void *a, const void *b);

/* False, with an error, when memory runs out. */
bool tw_entity_list_push(tw_world *world, tw_entity_list *list, tw_entity entity);
