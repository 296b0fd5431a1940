/* Growable arrays in a world's memory. */
#include "array.h"

#include <string.h>

void *tw_array_reserve(tw_world *world, void *items, uint32_t *capacity, uint32_t count, size_t item_size) {
    if (count <= *capacity) return items;
    uint64_t grown = *capacity ? *capacity : 16;
    while (grown < count) grown *= 2;
    if (grown > UINT32_MAX) grown = UINT32_MAX;

    void *moved = tw_world_allocate(world, grown * item_size);
    if (!moved) return NULL;
    if (items) memcpy(moved, items, *capacity * item_size);
    tw_world_free(world, items);
    *capacity = (uint32_t)grown;
    return moved;
}

int tw_entity_compare(const void *a, const void *b) {
    uint64_t first = ((const tw_entity *)a)->id, second = ((const tw_entity *)b)->id;
    return (first > second) - (first < second);
}

bool tw_entity_list_push(tw_world *world, tw_entity_list *list, tw_entity entity) {
    tw_entity *items = tw_array_reserve(world, list->items, &list->capacity, list->count + 1, sizeof *items);
    if (!items) return false;
    list->items = items;
    items[list->count++] = entity;
    return true;
}
