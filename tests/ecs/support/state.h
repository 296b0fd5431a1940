/* A world's whole state as the inspection calls show it: to compare two worlds, or one world at two moments. */
#pragma once

#include <tickwire/inspect.h>
#include <tickwire/world.h>

/* The world's hash, together with what that leaves out: the tick, chunk ids, and every version with its author. */
uint64_t state_digest(tw_world *world);

/* Checks that entities, chunks and archetypes agree with one another. */
void check_storage(tw_world *world);
