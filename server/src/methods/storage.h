/* What the methods on archetypes and chunks share with the streams on them. */
#pragma once

#include "loop/stage.h"
#include "query/selector.h"

/* Fills a map with the members of the shape Archetype. */
void tw_archetype_describe(tw_world *world, uint32_t archetype, tw_value *map);

/* Puts `versions` and `authors` into a map: a chunk's, by component. */
void tw_chunk_describe_stamps(tw_stage *stage, uint32_t chunk, tw_value *map);

/* Fails the call unless the world has that archetype. */
bool tw_archetype_check(tw_call *call, const tw_world *world, uint64_t archetype);

/* A set of chunks, by id. Start from all zeros, and free `has`. */
typedef struct tw_chunk_marks {
    bool *has;
    size_t capacity;
} tw_chunk_marks;

static inline bool tw_chunk_is_marked(const tw_chunk_marks *set, uint32_t chunk) {
    return chunk < set->capacity && set->has[chunk];
}

/* Adds the chunks that the system of that name would enter if it ran now. */
bool tw_chunk_marks_add_system(tw_chunk_marks *set, tw_call *call, tw_world *world, const char *name);
