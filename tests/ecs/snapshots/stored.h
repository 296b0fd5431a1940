/* A snapshot's parts as bytes of the test's own, to read back, damage and restore. */
#pragma once

#include <tickwire/snapshot.h>

typedef struct stored {
    tw_snapshot_part *parts;
    uint32_t count;
} stored;

stored store_world(tw_world *world);
void free_stored(stored *bytes);

tw_error restore_stored(tw_world *world, const stored *bytes, const tw_restore_desc *desc);

/* Registers a few systems, and with `populated` makes a small world that has every kind of thing in it. */
void build_sample(tw_world *world, bool populated);

/* Reads, changes and ticks all of a world, and takes a snapshot of it that must restore to the same. */
void exercise(tw_world *world);
