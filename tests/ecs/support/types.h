/* One type of each kind, for the tests to share. */
#pragma once

#include <tickwire/tickwire.h>

typedef struct Position {
    float x, y;
} Position;
TW_COMPONENT(Position, (x), (y));

typedef struct Sample {
    int32_t value;
} Sample;
TW_COMPONENT(Sample, (value));

/* It has four bytes of padding. */
typedef struct Health {
    int32_t points;
    tw_entity attacker;
} Health;
TW_COMPONENT(Health, (points), (attacker));

typedef Sample Shield, Heat, Handle, Cell, Team, Bounds, Fat, A, B, C, W;
TW_COMPONENT_WITH(Shield, TW_ENABLEABLE, (value));
TW_COMPONENT_WITH(Heat, TW_TRACK_ROWS | TW_ENABLEABLE, (value));
TW_COMPONENT_WITH(Handle, TW_CLEANUP, (value));
TW_SHARED(Cell, (value));
TW_SHARED(Team, (value));
TW_CHUNK_COMPONENT(Bounds, (value));
TW_BUFFER(Fat, 256, (value)); /* Beside a few small types it leaves room for 15 rows in a chunk. */
TW_COMPONENT(A, (value));
TW_COMPONENT(B, (value));
TW_COMPONENT(C, (value));
TW_COMPONENT(W, (value));

typedef struct Waypoint {
    int64_t step;
    tw_entity target;
} Waypoint;
TW_BUFFER_WITH(Waypoint, TW_ENABLEABLE, 2, (step), (target));

TW_TAG(Marked);
TW_TAG(Frozen);
TW_TAG_WITH(Stunned, TW_ENABLEABLE);
TW_TAG_WITH(Known, TW_CLEANUP);
