/* Records the live stage: its entries, hashes and keyframes go to the timeline, and to the world file if there is one.
 * For the simulation thread. */
#pragma once

#include "history/keyframe_pool.h"
#include "history/origin.h"
#include "history/timeline.h"
#include "store/writer.h"

/* How much has happened since some point. */
typedef struct tw_backlog {
    uint64_t tick; /* Of that point. */
    size_t journal_size;
} tw_backlog;

typedef struct tw_recorder {
    /* Set these, and leave the rest zero. */
    tw_stage *stage;
    tw_timeline *timeline;
    tw_file_writer *writer; /* NULL for none. */
    tw_keyframe_pool *pool;
    tw_build build;
    bool hashes_every_tick; /* However large the world. */

    tw_bytes transcripts; /* Records of recorded systems that wait for the next record. See on_transcript. */
    tw_snapshot *latest;  /* The newest keyframe, to share with. */
    uint64_t spacing;     /* The ticks from it to the next. */
    tw_backlog since_keyframe, since_checkpoint;
    int64_t checkpoint_time, poll_time, retry_time;
    bool unchecked;   /* Something has happened since the last hash. */
    bool interrupted; /* Something has happened that the journal lacks, so the next keyframe is a cut. */
    bool attached, too_large, disk_failing;
    tw_problem disk_failure;
    tw_waiters savers; /* Waiters for the next checkpoint. */
    char *description;
    uint32_t described_types;
} tw_recorder;

/* Adds its hooks to the stage. The timeline must already end where the world stands, from a file or by a restart. */
void tw_recorder_attach(tw_recorder *recorder);
/* Has the writer write a last checkpoint, and frees what it holds. */
void tw_recorder_finish(tw_recorder *recorder);

typedef struct tw_restart {
    tw_stage *next;          /* Between ticks: the live stage, or one that is about to be swapped into it. */
    uint64_t kept_ticks;     /* The history before the end of this tick stays; none for 0. */
    const tw_branch *branch; /* Or else, the history that led to `next`. */
    bool backs_up;           /* The world file is copied first. */
    tw_waiter waiter;        /* Optional, with a writer: told when that world is on disk. */
} tw_restart;

/* Goes on from a world that the journal does not lead to. If it fails, nothing has changed. */
bool tw_recorder_restart(tw_recorder *recorder, const tw_restart *restart, tw_problem *problem);

/* Records the world's hash, so that all up to now can be verified. */
void tw_recorder_check(tw_recorder *recorder);

/* Has a checkpoint written, or within a tick the journal, and tells the waiter. It needs a writer. */
void tw_recorder_save(tw_recorder *recorder, tw_waiter waiter);
/* A waiter that holds a call, and fails it if the disk does. */
tw_waiter tw_recorder_hold(tw_call *call);

/* The description of the live world; NULL when out of memory. It lasts until the next call on the recorder. */
const char *tw_recorder_describe(tw_recorder *recorder);
