/* A client's copy of the entities in view, with their recent values. */
#pragma once

#include <tickwire/play_client.h>

#include "play/schema.h"

typedef struct tw_replica_member tw_replica_member;

/* Start from zeros, with `handlers` and `context`. */
typedef struct tw_replica {
    const tw_play_handlers *handlers;
    void *context;
    const tw_schema *schema;
    tw_bytes by_slot; /* A pointer to a member for each slot; NULL for an empty one. */
    tw_bytes members; /* A pointer to each that is in view. */
    uint64_t tick;    /* Of the last frame. */
    bool only_counts; /* It keeps no members, and `counted` is how many there would be. */
    uint32_t counted;
} tw_replica;

/* Applies a frame, and runs the handlers about entities. False if it does not fit the schema or the replica, which is
 * then fit only to be cleared. */
bool tw_replica_apply(tw_replica *replica, const tw_play_frame *frame);
/* Removes every entity, with or without `on_leave`, and frees the memory. */
void tw_replica_clear(tw_replica *replica, bool notify);
uint32_t tw_replica_count(const tw_replica *replica);
tw_replica_entity *tw_replica_at(const tw_replica *replica, uint32_t index);
