/* The log of the entities that get one type. Archetypes that have it are not plain, so no fast path passes it by. */
#pragma once

#include "storage/storage.h"

/* Marks an archetype by whether it has the tracked type. */
static inline void tw_arrivals_classify(const tw_storage *storage, tw_archetype *archetype) {
    archetype->tracked = false;
    for (uint32_t i = 0; i < archetype->type_count; i++)
        archetype->tracked |= archetype->types[i] == storage->tracked_type;
    if (archetype->tracked) archetype->plain = false;
}

/* Logs rows that have their ids. Without memory it leaves them out, as nothing that fills rows may fail. */
static inline void tw_arrivals_log(tw_world *world, tw_place place, uint32_t count) {
    const tw_entity *entities = tw_chunk_entities(place.block, place.slot) + place.row;
    for (uint32_t i = 0; i < count && TW_ARRAY_PUSH(&world->heap, &world->storage.arrivals, entities[i]);) i++;
}
