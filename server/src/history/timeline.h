/* The kept past: keyframes and the journal between them, within a byte budget. The simulation thread writes it, and any
 * thread may read it. */
#pragma once

#include <pthread.h>

#include "store/recording.h"

typedef struct tw_timeline {
    pthread_mutex_t mutex;
    tw_recording kept;
    uint64_t first; /* The number of the oldest segment. None is used twice, so a stale bookmark finds nothing. */
    size_t size, budget;
    struct {
        pthread_t thread;
        pthread_cond_t changed;
        bool started, stopping;
    } packer; /* See timeline_packing.c. The newest segment is never packed. */
} tw_timeline;

/* A place in the journal. */
typedef struct tw_bookmark {
    uint64_t segment;
    size_t offset;
} tw_bookmark;

typedef struct tw_timeline_info {
    uint64_t oldest; /* The tick of the first keyframe. */
    tw_moment end;
    uint64_t first; /* Segment. */
    size_t segments;
    size_t size;
} tw_timeline_info;

typedef struct tw_segment_info {
    uint64_t tick, version, position; /* As in tw_recording_segment. */
} tw_segment_info;

/* What a past world did after it left the record. */
typedef struct tw_branch {
    uint64_t position, tick; /* How far it had played the journal by then, and the ticks that were complete. */
    tw_bytes journal;        /* From there on; it is checked. */
    uint64_t last_tick;
    tw_author author; /* The client who resumes from it. */
} tw_branch;

void tw_timeline_init(tw_timeline *timeline, size_t budget);
void tw_timeline_free(tw_timeline *timeline);

/* ---- Writing. The oldest segments go as the budget requires; the last one too, and then records are dropped. ---- */

/* Starts a segment, with a hold of its own on the keyframe. `cut` says that the journal does not lead to it. */
void tw_timeline_add(tw_timeline *timeline, tw_snapshot *keyframe, bool cut);
void tw_timeline_append(tw_timeline *timeline, const tw_record *record);
/* Forgets all from the end of that tick on, and spoils every bookmark. With 0 it forgets everything. */
void tw_timeline_truncate(tw_timeline *timeline, uint64_t tick);
/* Forgets all after the place where the branch left, spoils every bookmark, and goes on with the branch, up to a cut by
 * its author. If the branch does not fit there, it forgets everything. */
void tw_timeline_graft(tw_timeline *timeline, const tw_branch *branch);
/* Replaces what is kept by a recording, and leaves that empty. The budget holds again from the next write on. */
void tw_timeline_adopt(tw_timeline *timeline, tw_recording *recording);

/* ---- Reading ---- */

tw_timeline_info tw_timeline_inspect(tw_timeline *timeline);

/* The number of the segment to replay for the end of `tick`. False if that tick is not kept. */
bool tw_timeline_find(tw_timeline *timeline, uint64_t tick, uint64_t *segment);

/* False if it is not kept. */
bool tw_timeline_describe(tw_timeline *timeline, uint64_t segment, tw_segment_info *info);

/* A segment's keyframe, for the caller to destroy; NULL if it is not kept. */
tw_snapshot *tw_timeline_keyframe(tw_timeline *timeline, uint64_t segment);

typedef enum tw_fetch {
    TW_FETCH_MORE, /* The bookmark is now at the start of the next segment, which the journal leads to. */
    TW_FETCH_CUT,  /* Likewise, but it does not. */
    TW_FETCH_END,  /* That is all so far. */
    TW_FETCH_LOST, /* The bookmark's segment is no longer kept. */
} tw_fetch;

/* Appends the rest of the bookmark's segment to `journal`, and moves the bookmark. `end` gets how far that goes. */
tw_fetch tw_timeline_fetch(tw_timeline *timeline, tw_bookmark *bookmark, tw_bytes *journal, tw_moment *end);
