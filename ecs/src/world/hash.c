/* The world's hash. Each type is hashed by itself and the results are added up, so neither the order in which types
 * were registered nor their ids matter. */
#include "base/hash.h"
#include "storage/names.h"
#include "storage/versions.h"
#include "workers/guard.h"

#include <tickwire/inspect.h>

static uint64_t hash_type(const tw_world *world, const tw_type_record *type) {
    tw_archetype_list list = tw_storage_archetypes_with(&world->storage, type->id);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < list.count; i++)
        for (const tw_block *block = list.items[i]->first; block; block = block->next)
            for (uint32_t slot = 0; slot < block->slot_count; slot++) {
                if (!block->counts[slot]) continue;
                /* The chunk's first id ties these values to their entities, which the world's hash lists in full. */
                hash = tw_hash_mix(hash + type->name_hash + block->counts[slot], tw_chunk_entities(block, slot)->id);
                hash = tw_column_hash(tw_block_column(block, type->id), slot, block->counts[slot], hash);
            }
    return hash;
}

uint64_t tw_type_hash(tw_world *world, const tw_type *type) {
    TW_NEED_WORLD(world, 0);
    tw_type_record *known = tw_registry_resolve(&world->types, type);
    return known && !tw_guard_access(world, known, false) ? hash_type(world, known) : 0;
}

uint64_t tw_world_hash(tw_world *world) {
    if (tw_guard_main(world, __func__)) return 0;
    tw_jobs_sync(world, __func__);
    const tw_storage *storage = &world->storage;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < storage->archetypes.count; i++)
        for (const tw_block *block = storage->archetypes.items[i]->first; block; block = block->next)
            for (uint32_t slot = 0; slot < block->slot_count; slot++)
                if (block->counts[slot])
                    hash = tw_hash_mix(
                        hash + block->archetype->remnant,
                        tw_hash_bytes(tw_chunk_entities(block, slot), block->counts[slot] * sizeof(tw_entity)));
    for (uint32_t id = 0; id < world->types.records.count; id++)
        hash += hash_type(world, world->types.records.items[id]);
    for (size_t i = 0; i < storage->names_by_text.capacity; i++) {
        const tw_table_entry *entry = &storage->names_by_text.entries[i];
        if (entry->item) hash += tw_hash_mix(entry->hash, ((const tw_name *)entry->item)->entity.id);
    }
    return tw_hash_mix(hash, tw_records_in_use(storage));
}
