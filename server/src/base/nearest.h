/* Finds the real name that a misspelt one is nearest to:
 *
 *     tw_nearest nearest = {.wanted = name};
 *     for (...) tw_nearest_offer(&nearest, candidate);
 *     fail("no system '%s'%s", name, tw_nearest_hint(&nearest)); */
#pragma once

#include <stddef.h>

typedef struct tw_nearest {
    const char *wanted;
    char best[96]; /* Empty until something is offered. */
    size_t distance;
    size_t work; /* Pairs of letters compared so far. */
    char hint[128];
} tw_nearest;

/* After about a millisecond of offers it ignores the rest, since a misspelt name must not cost a tick. */
void tw_nearest_offer(tw_nearest *nearest, const char *candidate);
/* "; did you mean 'X'?", or "" if nothing was offered. */
const char *tw_nearest_hint(tw_nearest *nearest);
