/* The names of entities. */
#pragma once

#include "storage/records.h"

typedef struct tw_name {
    tw_entity entity;
    char text[];
} tw_name;

const tw_name *tw_name_by_text(const tw_storage *storage, const char *text);
const tw_name *tw_name_by_entity(const tw_storage *storage, tw_entity entity);

/* Names an entity that exists, in place of any name that it had. The text must be valid and not in use. */
tw_error tw_name_give(tw_world *world, tw_entity entity, const char *text);
void tw_name_remove(tw_world *world, tw_entity entity);

/* Takes away the names that these entities have. */
static inline void tw_names_drop(tw_world *world, const tw_entity *entities, uint32_t count) {
    if (!world->storage.names_by_text.count) return;
    for (uint32_t i = 0; i < count; i++)
        if (world->storage.records.items[tw_entity_index(entities[i])].state & TW_RECORD_NAMED)
            tw_name_remove(world, entities[i]);
}
