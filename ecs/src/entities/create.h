/* The two halves of creating entities, for instantiation, which reserves several batches before it makes any. */
#pragma once

#include "entities/values.h"

/* Finds the bin for entities with just these components, and reserves all that `rows` of them need but their ids. */
tw_error tw_creation_reserve(tw_world *world, tw_given *given, uint32_t count, uint32_t rows, tw_bin **bin);

/* `out` may be null. */
void tw_creation_commit(tw_world *world, tw_given *given, uint32_t count, uint32_t rows, tw_bin *bin, tw_stamp stamp,
                        tw_entity *out);
