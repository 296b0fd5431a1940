/* Archetypes: finding one by its types, and the shape of its chunks. */
#pragma once

#include "storage/storage.h"

/* The archetype with these types, in any order, created if need be. Null on error, such as a type given twice. */
tw_archetype *tw_archetype_get(tw_world *world, tw_type_record *const *types, uint32_t count, bool remnant);

/* Takes back the newest archetypes, which have no block and which no query has seen. Queries go by the order in which
 * archetypes were made, so one that a failed change left behind would alter all that follows. */
void tw_archetypes_withdraw(tw_world *world, uint32_t count);

tw_archetype *tw_archetype_find_neighbour(tw_world *world, tw_archetype *archetype, tw_type_record *type);

/* The archetype that differs from this one in just that type. Null on error. */
TW_INLINE tw_archetype *tw_archetype_neighbour(tw_world *world, tw_archetype *archetype, tw_type_record *type) {
    const tw_edge *edge = &archetype->edges[type->id % (sizeof archetype->edges / sizeof *archetype->edges)];
    return TW_LIKELY(edge->type == type) ? edge->archetype : tw_archetype_find_neighbour(world, archetype, type);
}

/* The bytes of one chunk's slice of a column. */
static inline uint32_t tw_slice_size(uint32_t capacity, uint32_t row_size) {
    return TW_ROUND_UP(capacity * row_size, TW_CACHE_LINE);
}

/* The bytes of all slices of a chunk, were it to have that capacity. */
uint32_t tw_archetype_chunk_size(const tw_archetype *archetype, uint32_t capacity);
