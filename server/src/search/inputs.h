/* What a system had before it when it made a write. The ECS knows which chunk a lookup or a command came from, but not
 * which row, so these are candidates. */
#pragma once

#include "search/writes.h"

#define TW_MAX_WRITE_INPUTS 256

typedef struct tw_write_inputs {
    tw_value *items[TW_MAX_WRITE_INPUTS]; /* Of the shape Input, as yet without `write`; the likeliest first. */
    size_t count, total;
    uint64_t version; /* The world's, just before the system ran. */
} tw_write_inputs;

/* Lists those of a write to `entity`, in the document of the job's call. If it fails, so has that. */
bool tw_write_inputs_find(tw_child_job *job, tw_entity entity, const tw_found_write *write, tw_write_inputs *inputs);
