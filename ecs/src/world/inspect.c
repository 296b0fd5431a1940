/* The read-only view of the storage. */
#include "storage/archetype.h"
#include "storage/records.h"
#include "workers/guard.h"

#include <tickwire/inspect.h>

static const tw_archetype *archetype_at(const tw_world *world, uint32_t id) {
    TW_NEED_WORLD(world, NULL);
    return id < world->storage.archetypes.count ? world->storage.archetypes.items[id] : NULL;
}

uint32_t tw_archetype_count(const tw_world *world) {
    TW_NEED_WORLD(world, 0);
    return world->storage.archetypes.count;
}

tw_archetype_info tw_archetype_inspect(const tw_world *world, uint32_t archetype) {
    const tw_archetype *found = archetype_at(world, archetype);
    if (!found) return (tw_archetype_info){0};
    return (tw_archetype_info){.types = found->types,
                               .type_count = found->type_count,
                               .capacity = found->capacity,
                               .entities = found->entity_count,
                               .chunks = found->chunk_count,
                               .reserved_chunks = found->slot_count,
                               .chunk_size = tw_archetype_chunk_size(found, found->capacity),
                               .order_version = found->order_version,
                               .remnant = found->remnant};
}

uint64_t tw_archetype_version(tw_world *world, uint32_t archetype) {
    const tw_archetype *found = archetype_at(world, archetype);
    if (!found) return 0;
    uint64_t newest = found->order_version;
    for (uint32_t i = 0; i < found->type_count; i++) {
        if (tw_guard_access(world, tw_record_of(found->types[i]), false)) continue;
        for (const tw_block *block = found->first; block; block = block->next)
            newest = TW_MAX(newest, TW_LOAD(&block->columns[i].newest));
    }
    return newest;
}

uint32_t tw_archetype_next_chunk(const tw_world *world, uint32_t archetype, uint32_t after) {
    TW_NEED_WORLD(world, 0);
    const tw_archetype *found = archetype_at(world, archetype);
    const tw_chunk_head *last = tw_storage_chunk(&world->storage, after);
    if (!found || (after && (!last || last->block->archetype != found))) return 0;
    uint32_t slot = last ? last->slot + 1 : 0;
    for (const tw_block *block = last ? last->block : found->first; block; block = block->next, slot = 0)
        for (; slot < block->slot_count; slot++)
            if (block->counts[slot]) return tw_chunk_id(block, slot);
    return 0;
}

tw_chunk_info tw_chunk_inspect(const tw_world *world, uint32_t chunk) {
    TW_NEED_WORLD(world, (tw_chunk_info){0});
    const tw_chunk_head *head = tw_storage_chunk(&world->storage, chunk);
    if (!head) return (tw_chunk_info){0};
    return (tw_chunk_info){head->block->archetype->id, tw_head_count(head), tw_chunk_entities(head->block, head->slot),
                           head->order};
}

tw_column_info tw_column_inspect(tw_world *world, uint32_t chunk, const tw_type *type) {
    TW_NEED_WORLD(world, (tw_column_info){0});
    const tw_chunk_head *head = tw_storage_chunk(&world->storage, chunk);
    tw_type_record *known = tw_registry_resolve(&world->types, type);
    const tw_column *column = head && known ? tw_block_column(head->block, known->id) : NULL;
    if (!column || tw_guard_access(world, known, false)) return (tw_column_info){0};
    return (tw_column_info){.values = tw_column_at(column, head->slot, 0),
                            .row_size = column->size,
                            .change = column->stamps[head->slot],
                            .enabled = column->enabled ? column->enabled[head->slot].words : NULL,
                            .row_versions = column->versions ? column->versions[head->slot].rows : NULL};
}

tw_entity_info tw_entity_inspect(const tw_world *world, tw_entity entity) {
    TW_NEED_WORLD(world, (tw_entity_info){0});
    const tw_entity_record *record = tw_record_find(&world->storage, entity);
    if (!record) return (tw_entity_info){0};
    tw_place place = tw_record_place(&world->storage, record);
    return (tw_entity_info){place.block->archetype->id, tw_chunk_id(place.block, place.slot), place.row};
}
