/* The storage as a whole. state/storage.h says how it is laid out. */
#pragma once

#include "state/world.h"
#include "types/registry.h"

/* The chunk with that id; null if it has no entities. */
tw_chunk_head *tw_storage_chunk(const tw_storage *storage, uint32_t id);

/* The archetypes that have a type. */
tw_archetype_list tw_storage_archetypes_with(const tw_storage *storage, uint32_t type_id);

/* The entities that have a type and are no prefabs. `last` receives an archetype that holds one. */
uint32_t tw_storage_count_in_play(const tw_storage *storage, uint32_t type_id, const tw_archetype **last);

void tw_storage_release_unsettled(tw_world *world, bool failed);
void tw_storage_free(tw_world *world);

/* Ends a structural change, whether it was made or not. Returns `error`. */
TW_INLINE tw_error tw_world_settle(tw_world *world, tw_error error) {
    const tw_storage *storage = &world->storage;
    if (TW_UNLIKELY(storage->unsettled_bins || storage->unsettled_blocks || storage->unsettled_archetypes))
        tw_storage_release_unsettled(world, error != TW_OK);
    return error;
}
