/* Playing recorded commands. */
#pragma once

#include "state/world.h"

/* Waits for the jobs that can record, and says whether any command waits. */
bool tw_commands_are_waiting(tw_world *world);

/* Plays and forgets them all; `point`, which may be null, is credited. It fails, and keeps them, only if there is no
 * memory to put them in order. */
tw_error tw_commands_play(tw_world *world, tw_system *point);

/* The waiting commands' segments in the order of playing, in the world's scratch; null when there is no memory. */
void **tw_commands_sort_segments(tw_world *world, uint32_t *count);
