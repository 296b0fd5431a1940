/* Linked groups. */
#pragma once

#include "storage/storage.h"

static inline bool tw_archetype_has_links(const tw_archetype *archetype) {
    return tw_archetype_column(archetype, TW_TYPE_LINKED) >= 0;
}

/* Fills the world's `gathered` with these entities, then the members of their groups, and theirs in turn: each once,
 * and no member that is dead or a remnant. Fails if one of the entities themselves is dead. */
tw_error tw_linked_gather(tw_world *world, const tw_entity *entities, uint32_t count);
