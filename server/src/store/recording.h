/* A stretch of a world's run, in memory: what a world file holds, and what history keeps. */
#pragma once

#include <tickwire/snapshot.h>

#include "store/journal.h"

/* A keyframe, and what came from outside between it and the next. */
typedef struct tw_recording_segment {
    tw_snapshot *keyframe;
    uint64_t tick, version; /* The keyframe's. */
    uint64_t position;      /* Of its journal, in bytes. It goes on from the one before, and is never used twice. */
    tw_bytes journal;
    size_t unpacked_size; /* If not 0, a timeline has compressed the journal from so many bytes. */
    size_t size;          /* The keyframe's bytes, */
    size_t added_size;    /* and those of them that it does not share with the one before. */
    bool is_cut;          /* The journal ends with TW_RECORD_CUT. */
} tw_recording_segment;

/* Start from all zeros. */
typedef struct tw_recording {
    char *description;              /* JSON: the game, its build, its parameters and its schema. */
    tw_recording_segment *segments; /* Oldest first. */
    size_t count, capacity;
    uint64_t removed_size; /* Of the journals that it no longer has. */
    tw_moment end;         /* How far the run got. */
} tw_recording;

/* Appends a segment with an empty journal, and a hold of its own on the keyframe. NULL when out of memory. */
tw_recording_segment *tw_recording_add(tw_recording *recording, tw_snapshot *keyframe);
/* Removes `count` segments, from the one at `first` on. */
void tw_recording_remove(tw_recording *recording, size_t first, size_t count);
/* Leaves all zeros. */
void tw_recording_free(tw_recording *recording);
