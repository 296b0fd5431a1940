/* A random game: systems of every form, whose jobs mix all that they may read into all that they may write. Any
 * dependency that the scheduler misses therefore shows in the world's hash. */
#pragma once

#include "palette.h"

/* Adds the systems for a seed, to a world that has the palette. */
tw_error add_random_systems(tw_world *world, uint64_t seed);

/* Creates about `count` entities in a few archetypes. */
tw_error add_random_entities(tw_world *world, uint64_t seed, uint32_t count);
