/* Compares the worlds of two builds of a game by what both know. Entities are matched by id, and types and fields by
 * name or former name. What only one build has is no difference. */
#pragma once

#include <tickwire/base.h>

#include "base/problem.h"

typedef struct tw_difference {
    tw_problem text;  /* Such as "Health.hp of hero is 7, and was 9". */
    tw_author author; /* Who last wrote that column in the later world; the host if there is no such column. */
} tw_difference;

/* Finds the first, in the order of the earlier world's types and rows. False if there is none. */
bool tw_difference_find(tw_world *earlier, tw_world *later, tw_difference *difference);
