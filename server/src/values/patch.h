/* From a value tree to components' bytes. A patch is decoded and checked in full before anything is written, so that
 * a bad value changes nothing. */
#pragma once

#include <tickwire/entity.h>
#include <tickwire/value.h>

#include "base/problem.h"

/* New values for some or all of one component's fields. */
typedef struct tw_patch {
    const tw_type *type;
    uint8_t *bytes; /* `count` values, zero where nothing was given. */
    uint8_t *given; /* 0xff for each byte that was given; NULL if every field was, and for a whole buffer. */
    uint32_t count; /* 1, but for a buffer. */
} tw_patch;

typedef struct tw_patches {
    tw_patch items[TW_MAX_COMPONENTS];
    uint32_t count;
} tw_patches;

typedef struct tw_decoder {
    tw_problem *problem;
    const tw_world *world;
    const tw_world *new_types; /* Optional: has the types that `world` is about to get. */
    /* Reads an entity field, or records a problem. Default: tw_lookup_reference. */
    bool (*read_entity)(void *context, const tw_value *reference, tw_entity *entity);
    void *context;
    bool some_elements;   /* Take a buffer as a map, such as {"2": {"x": 1}}, to merge into one that is there. */
    bool any_enum_number; /* Take a number that is none of an enum's values, as C code may have stored. */
} tw_decoder;

/* Decodes a map from components' names to values; NULL is an empty one. A problem has the value's place as its path.
 * Free the patches whatever the outcome. */
bool tw_patches_decode(tw_patches *patches, const tw_decoder *decoder, const tw_value *components);
void tw_patches_free(tw_patches *patches);

/* About the bytes that an entity takes with these values, as a copy of `prefab` unless that is null. */
uint64_t tw_patches_weigh(const tw_patches *patches, tw_world *world, tw_entity prefab);

/* Creates `count` entities with these values. */
bool tw_patches_create(const tw_patches *patches, tw_problem *problem, tw_world *world, uint32_t count,
                       tw_entity *entities);

/* Writes the values to each entity, adding the components that it lacks. */
bool tw_patches_apply(const tw_patches *patches, tw_problem *problem, tw_world *world, const tw_entity *entities,
                      uint32_t count);
