/* The reference model: a world as an array of entities, without archetypes, chunks or versions. */
#pragma once

#include "operation.h"

enum { MAX_MODEL_ENTITIES = 4096 };

typedef struct model_entity {
    tw_entity id; /* Null in a free slot. */
    bool remnant;
    int32_t name;
    uint32_t types; /* A bit for each that it has. */
    uint32_t off;
    part parts[TYPE_COUNT];
    uint32_t changed_at[TYPE_COUNT]; /* The `time` of the last write that a change filter must report. */
} model_entity;

typedef struct model {
    model_entity entities[MAX_MODEL_ENTITIES]; /* By the index in their ids. */
    uint32_t end;
    uint32_t count;
    uint32_t time; /* The operations so far. */
} model;

static inline bool has(const model_entity *entity, int type) { return entity->types >> type & 1; }

/* Null for a stale id. */
model_entity *model_find(model *reference, tw_entity id);

bool model_matches(const model_entity *entity, const selection *query);

/* The entity and all that are linked to it; returns how many. `group` has room for MAX_MODEL_ENTITIES. */
uint32_t model_group(model *reference, model_entity *owner, model_entity **group);

/* The error that the operation must give. */
tw_error model_predict(model *reference, const operation *call);

/* Applies an operation that has succeeded in `world`. It takes from there only the ids of new entities, and which
 * entities share a chunk. */
void model_apply(model *reference, const operation *call, tw_world *world, const tw_entity *created);
