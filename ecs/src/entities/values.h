/* Components as callers give them, checked and ready to be written into rows. */
#pragma once

#include "entities/buffer.h"
#include "storage/rows.h"

#include <tickwire/entity.h>

typedef struct tw_given {
    tw_type_record *type;
    const void *value; /* Null: none was given. */
    uint32_t count;    /* Of a buffer's elements. */
    bool per_entity;
    bool disabled; /* For the copy of a component that is off. */
    tw_buffer_stock stock;
} tw_given;

/* Checks the components and registers their types. `given` has room for TW_MAX_COMPONENTS. */
tw_error tw_given_resolve(tw_world *world, const tw_component *components, uint32_t count, tw_given *given);

/* Checks that they can be added to what an entity has: no type twice, and one value each. */
tw_error tw_given_check_additions(tw_world *world, const tw_given *given, uint32_t count);

/* Allocates what writing them into `rows` more rows needs; tw_given_free frees what is left of that. */
tw_error tw_given_reserve(tw_world *world, tw_given *given, uint32_t count, uint32_t rows);
void tw_given_free(tw_world *world, tw_given *given, uint32_t count);

/* Writes a value, which must have been given, into rows that hold valid ones or zeros. It stamps nothing, and leaves
 * shared values to the bins. */
void tw_given_write(tw_world *world, tw_given *given, tw_place place, uint32_t rows);

/* The archetype's bin for the shared values among `given`. Others come from `fallback`, or are zero if that is null. */
tw_bin *tw_given_bin(tw_world *world, tw_archetype *archetype, const tw_given *given, uint32_t count,
                     const tw_bin *fallback);
