/* Holds a world against the reference model. */
#pragma once

#include "model.h"

/* The same entities, with the same names, types, values and bits. */
void compare_entities(model *reference, tw_world *world);

/* The query yields what the model says, whichever way it is asked. */
void compare_query(model *reference, tw_world *world, const selection *source);

/* A change filter with the baseline `version`, taken at the model's `time`, misses nothing written since. One on a
 * type that tracks rows invents nothing either. */
void compare_changes(model *reference, tw_world *world, uint32_t time, uint64_t version);
