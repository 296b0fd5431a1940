/* What the verifier and its twin, which is in a child process, both know. The verifier sends:
 *
 *     step        take a step; the answer has the world's `hash`
 *     entry       apply an entry; likewise, unless it has failed
 *     transcript  a recorded system's entry, for the next step
 *     tick        the live world has completed this `tick`
 *     types       the answer's `hashes` has each component's
 *     rows        the answer's `rows` are the tw_row_digests of this `component` */
#pragma once

#include <tickwire/codec.h>
#include <tickwire/inspect.h>

#include "loop/entry.h"
#include "process/channel.h"

/* One entity's value of a component. */
typedef struct tw_row_digest {
    tw_entity entity;
    uint64_t hash;
    tw_author author; /* Who wrote its column last. */
} tw_row_digest;

/* Appends one for each entity that has the type, in the world's order. */
void tw_row_digests_list(tw_world *world, const tw_type *type, tw_bytes *digests);

tw_message tw_twin_entry_message(const tw_entry *entry);
