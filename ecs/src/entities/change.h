/* The general way to change or destroy entities, any number at once, all or none. */
#pragma once

#include "entities/values.h"

/* Whole chunks and single entities. No chunk is in it twice. */
typedef struct tw_targets {
    const tw_place *chunks; /* Their first rows; those of one block side by side. */
    uint32_t chunk_count;
    const tw_entity *entities;
    uint32_t entity_count;
    bool keep_chunk_values; /* As in tw_change. */
} tw_targets;

/* The caller has passed tw_guard_structure. */
tw_error tw_targets_change(tw_world *world, const tw_targets *targets, const tw_change *described);

/* It follows the linked groups of the entities, but not those of the chunks. */
tw_error tw_targets_destroy(tw_world *world, const tw_targets *targets);

/* It follows no linked group. */
tw_error tw_targets_destroy_alone(tw_world *world, tw_targets targets);
