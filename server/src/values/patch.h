/* From a value tree to components' bytes. A patch is decoded and checked in full before anything is written, so that
 * a bad value changes nothing. */
#pragma once

#include <tickwire/entity.h>
#include <tickwire/value.h>

#include "values/decode.h"

/* New values for some or all of one component's fields. */
typedef struct tw_patch {
    const tw_type *type;
    uint8_t *bytes; /* `count` values, with the type's defaults where nothing was given. */
    uint8_t *given; /* A one for each bit that was given; NULL if every field was, and for a whole buffer. */
    uint32_t count; /* 1, but for a buffer. */
} tw_patch;

typedef struct tw_patches {
    tw_patch items[TW_MAX_COMPONENTS];
    uint32_t count;
} tw_patches;

/* Decodes a map from components' names to values; NULL is an empty one. A problem has the value's place as its path.
 * Free the patches whatever the outcome. */
bool tw_patches_decode(tw_patches *patches, const tw_decoder *decoder, const tw_value *components);
void tw_patches_free(tw_patches *patches);

/* Adds a type with none of its fields given. */
bool tw_patches_add_defaults(tw_patches *patches, tw_problem *problem, const tw_type *type);

/* About the bytes that an entity takes with these values, as a copy of `prefab` unless that is null. */
uint64_t tw_patches_weigh(const tw_patches *patches, tw_world *world, tw_entity prefab);

/* Creates `count` entities with these values. */
bool tw_patches_create(const tw_patches *patches, tw_problem *problem, tw_world *world, uint32_t count,
                       tw_entity *entities);

/* Writes the values to each entity, adding the components that it lacks. */
bool tw_patches_apply(const tw_patches *patches, tw_problem *problem, tw_world *world, const tw_entity *entities,
                      uint32_t count);

/* The same for what a query yielded, in its order. As in tw_query_change_all, a whole chunk takes a shared value in
 * place, and the entities keep their chunk components. */
bool tw_patches_apply_to_query(const tw_patches *patches, tw_problem *problem, tw_world *world,
                               const tw_entity *entities, uint32_t count);
