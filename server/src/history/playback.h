/* Replays a whole file from its first checkpoint, without a server, and holds it to every hash that was recorded. */
#pragma once

#include "history/crash_records.h"
#include "history/origin.h"
#include "store/recording.h"

typedef struct tw_playback_desc {
    tw_stage_desc stage;
    const tw_origin *origin;
    const tw_recorded_crash *crash; /* The one that the recording ends with, to run into; or NULL. */
    bool inputs_only;               /* Only feed it what came from outside, and compare no hash. */

    /* Each is optional. */
    void (*on_progress)(void *context, uint64_t done, uint64_t total); /* After each tick. */
    /* After a hash has differed: the build that made the recording, to be released; or NULL if it is not at hand. */
    tw_game *(*load_original)(void *context);
    /* Judges the world at the end of a replay that got there. */
    bool (*judge)(void *context, tw_world *world, tw_problem *problem);
    void *context;
} tw_playback_desc;

typedef struct tw_playback {
    uint64_t first_tick, last_tick;
    uint64_t checks; /* The hashes that matched. */
    uint64_t cuts;   /* The places where it had to go on from a keyframe. */
    uint64_t hash;   /* At the end. */
    bool by_fields;  /* The hashes differed, so the fields that both builds have were compared. */
    uint64_t failed_entries;
    tw_problem entry_failure; /* The first. */
} tw_playback;

/* Takes what the recording holds. False if it cannot be replayed, or diverges, or is judged to be wrong. */
bool tw_playback_run(tw_recording *recording, const tw_playback_desc *desc, tw_playback *outcome, tw_problem *problem);
