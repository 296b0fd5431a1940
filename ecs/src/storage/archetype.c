/* Creating archetypes. An archetype's key is a sum over its types, so finding one needs no sorting. */
#include "storage/archetype.h"

#include "base/sort.h"
#include "storage/arrivals.h"

#include <string.h>

typedef struct type_set {
    tw_type_record *const *types;
    uint32_t count;
    bool remnant;
} type_set;

static bool has_types(const void *item, const void *key) {
    const tw_archetype *archetype = item;
    const type_set *set = key;
    if (archetype->type_count != set->count || archetype->remnant != set->remnant) return false;
    for (uint32_t i = 0; i < set->count; i++)
        if (tw_archetype_column(archetype, set->types[i]->id) < 0) return false;
    return true;
}

static bool has_lower_id(const void *a, const void *b) { return tw_record_of(a)->id < tw_record_of(b)->id; }

uint32_t tw_archetype_chunk_size(const tw_archetype *archetype, uint32_t capacity) {
    uint32_t size = tw_slice_size(capacity, sizeof(tw_entity));
    for (uint32_t i = 0; i < archetype->type_count; i++)
        size += tw_slice_size(capacity, tw_record_of(archetype->types[i])->row_size);
    return size;
}

/* Fills in all that follows from the archetype's types. */
static void describe(tw_archetype *archetype) {
    bool has_row_state = false;
    memset(archetype->columns, 0xff, archetype->type_bound * sizeof *archetype->columns);
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        const tw_type *type = archetype->types[i];
        archetype->columns[tw_record_of(type)->id] = (int16_t)i;
        archetype->shared_count += type->kind == TW_KIND_SHARED;
        archetype->has_buffers |= type->kind == TW_KIND_BUFFER;
        archetype->has_chunk_components |= type->kind == TW_KIND_CHUNK;
        archetype->has_cleanup |= (type->flags & TW_CLEANUP) != 0;
        has_row_state |= (type->flags & (TW_ENABLEABLE | TW_TRACK_ROWS)) != 0;
    }
    archetype->plain = !archetype->remnant && !archetype->shared_count && !archetype->has_buffers && !has_row_state;
    if (archetype->shared_count) archetype->bin = NULL;
    archetype->capacity = TW_MAX_ROWS;
    while (archetype->capacity > 1 && tw_archetype_chunk_size(archetype, archetype->capacity) > TW_CHUNK_BYTES)
        archetype->capacity--;
}

/* Makes room in each list that the archetype is about to join. */
static bool reserve_lists(tw_world *world, const type_set *set, uint32_t type_bound) {
    tw_storage *storage = &world->storage;
    while (storage->archetypes_by_type.count < type_bound)
        if (!TW_ARRAY_PUSH(&world->heap, &storage->archetypes_by_type, (tw_archetype_list){0})) return false;
    for (uint32_t i = 0; i < set->count; i++) {
        tw_archetype_list *list = &storage->archetypes_by_type.items[set->types[i]->id];
        if (!TW_ARRAY_RESERVE(&world->heap, list, list->count + 1)) return false;
    }
    return TW_ARRAY_RESERVE(&world->heap, &storage->archetypes, storage->archetypes.count + 1) &&
           tw_table_reserve(&world->heap, &storage->archetypes_by_key);
}

static tw_error create(tw_world *world, const type_set *set, uint64_t key, tw_archetype **created) {
    tw_storage *storage = &world->storage;
    if (set->count > TW_MAX_COMPONENTS) return tw_fail_too_many_components(world);
    if (storage->archetypes.count == TW_MAX_ARCHETYPES)
        return tw_fail(world, TW_ERROR_LIMIT, "a world holds at most %d archetypes", TW_MAX_ARCHETYPES);
    void *sorted[TW_MAX_COMPONENTS];
    for (uint32_t i = 0; i < set->count; i++) sorted[i] = set->types[i];
    tw_sort(sorted, set->count, has_lower_id);
    for (uint32_t i = 1; i < set->count; i++)
        if (sorted[i] == sorted[i - 1]) return tw_fail_given_twice(world, sorted[i]);

    uint32_t type_bound = set->count ? tw_record_of(sorted[set->count - 1])->id + 1 : 0;
    size_t size = sizeof(tw_archetype) + sizeof(tw_bin) + set->count * sizeof(tw_type *) + type_bound * sizeof(int16_t);
    tw_archetype *archetype =
        reserve_lists(world, set, type_bound) ? tw_heap_allocate_zeroed(&world->heap, size) : NULL;
    if (!archetype) return tw_fail_memory(world);
    archetype->bin = (tw_bin *)(archetype + 1);
    archetype->bin->archetype = archetype;
    archetype->types = (const tw_type **)(archetype->bin + 1);
    archetype->columns = (int16_t *)(archetype->types + set->count);
    archetype->type_count = set->count;
    archetype->type_bound = type_bound;
    archetype->remnant = set->remnant;
    archetype->key = key;
    archetype->id = storage->archetypes.count;
    for (uint32_t i = 0; i < set->count; i++) {
        archetype->types[i] = sorted[i];
        tw_archetype_list *list = &storage->archetypes_by_type.items[tw_record_of(sorted[i])->id];
        list->items[list->count++] = archetype;
    }
    describe(archetype);
    tw_arrivals_classify(&world->storage, archetype);
    storage->archetypes.items[storage->archetypes.count++] = archetype;
    tw_table_insert(&storage->archetypes_by_key, key, archetype);
    storage->unsettled_archetypes++;
    world->queries.revision++;
    *created = archetype;
    return TW_OK;
}

tw_archetype *tw_archetype_get(tw_world *world, tw_type_record *const *types, uint32_t count, bool remnant) {
    type_set set = {types, count, remnant};
    uint64_t key = remnant;
    for (uint32_t i = 0; i < count; i++) key += types[i]->name_hash;
    tw_archetype *archetype = tw_table_find(&world->storage.archetypes_by_key, key, has_types, &set);
    if (!archetype) create(world, &set, key, &archetype);
    return archetype;
}

void tw_archetypes_withdraw(tw_world *world, uint32_t count) {
    tw_storage *storage = &world->storage;
    uint32_t kept = storage->archetypes.count - count;
    for (uint32_t id = 0; id < kept; id++) {
        tw_archetype *archetype = storage->archetypes.items[id];
        for (size_t i = 0; i < sizeof archetype->edges / sizeof *archetype->edges; i++)
            if (archetype->edges[i].type && archetype->edges[i].archetype->id >= kept)
                archetype->edges[i] = (tw_edge){0};
    }
    while (storage->archetypes.count > kept) {
        tw_archetype *archetype = storage->archetypes.items[--storage->archetypes.count];
        TW_ASSERT(!archetype->first);
        for (uint32_t i = 0; i < archetype->type_count; i++)
            storage->archetypes_by_type.items[tw_record_of(archetype->types[i])->id].count--;
        tw_table_remove(&storage->archetypes_by_key, archetype->key, archetype);
        tw_heap_free(&world->heap, archetype);
    }
}

tw_archetype *tw_archetype_find_neighbour(tw_world *world, tw_archetype *archetype, tw_type_record *type) {
    tw_type_record *types[TW_MAX_COMPONENTS + 1];
    uint32_t count = 0;
    for (uint32_t i = 0; i < archetype->type_count; i++)
        if (archetype->types[i] != &type->type) types[count++] = tw_record_of(archetype->types[i]);
    if (count == archetype->type_count) types[count++] = type;
    tw_archetype *neighbour = tw_archetype_get(world, types, count, archetype->remnant);
    if (neighbour)
        archetype->edges[type->id % (sizeof archetype->edges / sizeof *archetype->edges)] = (tw_edge){type, neighbour};
    return neighbour;
}
