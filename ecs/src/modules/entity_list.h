/* A growable list of entities in a world's memory. */
#pragma once

#include <tickwire/world.h>

typedef struct tw_entity_list {
    tw_entity *items;
    uint32_t count;
    uint32_t capacity;
} tw_entity_list;

/* False, with an error, when memory runs out. */
static inline bool tw_entity_list_push(tw_world *world, tw_entity_list *list, tw_entity entity) {
    tw_entity *items = tw_world_reserve(world, list->items, &list->capacity, list->count + 1, sizeof *items);
    if (!items) return false;
    list->items = items;
    items[list->count++] = entity;
    return true;
}

/* For qsort: two tw_entity by their ids. */
static inline int tw_entity_compare(const void *a, const void *b) {
    uint64_t first = ((const tw_entity *)a)->id, second = ((const tw_entity *)b)->id;
    return (first > second) - (first < second);
}
