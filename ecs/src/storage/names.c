/* Names, in one table for each direction. */
#include "storage/names.h"

#include "base/hash.h"

#include <string.h>

static bool has_text(const void *name, const void *text) { return strcmp(((const tw_name *)name)->text, text) == 0; }

static bool has_entity(const void *name, const void *entity) {
    return ((const tw_name *)name)->entity.id == ((const tw_entity *)entity)->id;
}

static uint64_t hash_entity(tw_entity entity) { return tw_hash_mix(0, entity.id); }

const tw_name *tw_name_by_text(const tw_storage *storage, const char *text) {
    return tw_table_find(&storage->names_by_text, tw_hash_text(text), has_text, text);
}

const tw_name *tw_name_by_entity(const tw_storage *storage, tw_entity entity) {
    return tw_table_find(&storage->names_by_entity, hash_entity(entity), has_entity, &entity);
}

tw_error tw_name_give(tw_world *world, tw_entity entity, const char *text) {
    tw_storage *storage = &world->storage;
    size_t size = strlen(text) + 1;
    bool room = tw_table_reserve(&world->heap, &storage->names_by_text) &&
                tw_table_reserve(&world->heap, &storage->names_by_entity);
    tw_name *name = room ? tw_heap_allocate(&world->heap, sizeof *name + size) : NULL;
    if (!name) return tw_fail_memory(world);
    name->entity = entity;
    memcpy(name->text, text, size);
    tw_names_drop(world, &entity, 1);
    tw_table_insert(&storage->names_by_text, tw_hash_text(name->text), name);
    tw_table_insert(&storage->names_by_entity, hash_entity(entity), name);
    storage->records.items[tw_entity_index(entity)].state |= TW_RECORD_NAMED;
    return TW_OK;
}

void tw_name_remove(tw_world *world, tw_entity entity) {
    tw_storage *storage = &world->storage;
    const tw_name *name = tw_name_by_entity(storage, entity);
    TW_ASSERT(name);
    tw_table_remove(&storage->names_by_text, tw_hash_text(name->text), name);
    tw_table_remove(&storage->names_by_entity, hash_entity(entity), name);
    tw_heap_free(&world->heap, (void *)name);
    storage->records.items[tw_entity_index(entity)].state &= ~(uint32_t)TW_RECORD_NAMED;
}
