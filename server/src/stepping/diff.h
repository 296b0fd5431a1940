/* What one step did to a world: its changes field by field, its commands, and the chunks that it stamped. */
#pragma once

#include <tickwire/value.h>

#include "stepping/command_log.h"

typedef struct tw_diff tw_diff;

/* Copies the world, just before a step. NULL when out of memory. */
tw_diff *tw_diff_begin(tw_world *world);

/* Just after it: puts the members of the shape Diff into `map`, with up to `limit` in each list, and frees the diff.
 * `ran` is NULL if nothing did. */
void tw_diff_end(tw_diff *diff, tw_system *ran, const tw_command_log *played, uint64_t limit, tw_value *map);
