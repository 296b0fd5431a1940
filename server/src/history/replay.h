/* A stage that follows a timeline. However it is run, whole ticks or single steps, it gets each recorded entry at its
 * place, and is held to each recorded hash. */
#pragma once

#include "history/copy.h"
#include "history/timeline.h"

#define TW_NO_VERSION UINT64_MAX

typedef struct tw_replay_desc {
    tw_stage_desc stage;
    tw_timeline *timeline;
    uint64_t segment; /* Whose keyframe it starts from. */
    bool one_segment; /* It ends with that segment. */
    tw_restore_desc restore;
    tw_channel *remote_timeline; /* In a child process, instead of `timeline`. */
} tw_replay_desc;

typedef struct tw_replay {
    tw_stage *stage;
    tw_moment end;   /* How far the journal is known to go. */
    uint64_t played; /* The bytes of it that are behind. */

    uint64_t checked;      /* The last tick known to be as it was. */
    uint64_t checks, cuts; /* The hashes that matched, and the jumps to a keyframe. */
    bool diverged;
    uint64_t diverged_tick;
    tw_problem divergence; /* The first. */
    uint64_t failed_entries;
    tw_problem entry_failure; /* The first. */
    /* It has left the record, since it was edited or ran beyond it, and is no longer held to any hash. */
    bool departed;
    uint64_t departed_tick, departed_offset; /* The latter is what `played` was. */

    bool waits_at_resume; /* Set it to keep tw_replay_pass_resume from doing anything. */
    bool stops_at_cut;    /* Set it to depart there, rather than jump. */
    /* Optional: called after a jump to a keyframe. */
    void (*on_cut)(void *context);
    void *context;

    /* The rest is private. */
    tw_timeline *timeline;
    tw_channel *remote_timeline;
    uint64_t last_version; /* At which it plays no more, or TW_NO_VERSION. */
    tw_restore_desc restore;
    tw_bookmark bookmark;
    tw_bytes journal; /* Fetched, and played up to `offset`. */
    size_t offset;
    bool one_segment, exhausted, feeding;
} tw_replay;

/* The workers for a replay beside the live world, which must keep cores of its own. */
static inline uint32_t tw_replay_workers(const tw_stage_config *config) { return (config->world.workers + 1) / 2; }

/* A replay that stands at a keyframe, or NULL. The problem, which starts from zeros, is `not_found` if that is no
 * longer kept, and as tw_stage_restore's if it was refused. */
tw_replay *tw_replay_create(const tw_replay_desc *desc, tw_problem *problem);
/* A second replay that goes on from where one stands, between ticks. */
tw_replay *tw_replay_fork(const tw_replay *replay, tw_problem *problem);
void tw_replay_destroy(tw_replay *replay);
/* Destroys all but the stage. */
tw_stage *tw_replay_detach(tw_replay *replay);

/* Plays all that was recorded where the stage now stands. */
void tw_replay_apply_due(tw_replay *replay);

/* Runs the next tick and returns true, if that was recorded whole. Otherwise it plays what is left, be it part of a
 * tick, and returns false. */
bool tw_replay_advance(tw_replay *replay);

/* A tick that was resumed from ends as the world that went on, with the edits that were made to its copy. This plays
 * those if the stage stands before them. It is done after every tick. */
void tw_replay_pass_resume(tw_replay *replay);

/* Plays entries and takes steps until the world has at least that version, or the record ends. */
void tw_replay_go_to_version(tw_replay *replay, uint64_t version);
