/* For playback: runs of like commands, applied to the last rows of a chunk at once. Each gives the same world as the
 * calls for one entity would, row by row, and returns false, having done nothing, where it cannot be sure of that. */
#pragma once

#include "storage/storage.h"

/* Row n's value, unless `values` is null, is at values + n x stride. */
bool tw_tail_add(tw_world *world, tw_place first, tw_type_record *type, const void *values, size_t stride);
bool tw_tail_remove(tw_world *world, tw_place first, tw_type_record *type);
bool tw_tail_destroy(tw_world *world, tw_place first);
