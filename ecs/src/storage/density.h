/* Keeping the storage dense, a little in each tick. */
#pragma once

#include "storage/storage.h"

/* Says whether some change filter would tell the two versions apart. */
typedef bool tw_versions_differ_function(const tw_world *world, uint64_t older, uint64_t newer);

/* One tick's share of the work. No job may be running. It takes a version if it moves rows. */
void tw_storage_densify(tw_world *world, tw_versions_differ_function *differ);

/* Moves the last rows of one chunk into another of its bin, which has room for them. */
void tw_chunk_merge(tw_world *world, tw_chunk_head *from, tw_chunk_head *to, uint32_t count);

/* Moves a chunk into its archetype's first vacant slot, which must have memory. */
void tw_chunk_relocate(tw_world *world, tw_chunk_head *head);
