/* A world for the standard modules' tests: it counts its errors, and can fail a chosen allocation. */
#pragma once

#include <criterion/criterion.h>
#include <tickwire/tickwire.h>

typedef struct fixture {
    tw_world *world;
    int errors;
    long allocations; /* So far. */
    long failing;     /* The one of those that fails, counted from 1. */
    long live;
} fixture;

tw_world *fixture_open(fixture *f);

/* Checks that all memory came back. */
void fixture_close(fixture *f);

void fixture_tick(fixture *f);

/* Gives `to` the state of `from`, through a snapshot. */
void fixture_copy(fixture *from, fixture *to);
