/* What every search of the past does: it replays segments step by step, and is shown each write. For a child process.
 */
#pragma once

#include "history/child_job.h"

typedef struct tw_search {
    tw_child_job *job;
    uint64_t first_segment, last_segment; /* Those that may hold a write that counts. */
    uint64_t oldest;                      /* The tick of the first. */
    uint64_t until_tick, until_version;   /* Later writes do not count. */
    uint64_t replayed;                    /* Ticks so far. */
} tw_search;

/* Something that may have changed the world, which now stands just after it. */
typedef struct tw_past_write {
    tw_stage *stage;
    uint64_t tick; /* That it was made in; for one between ticks, the tick before. */
    uint64_t version;
    tw_author author;
    tw_moment step;                 /* At which the system ran that wrote, or recorded the command. Otherwise zeros. */
    const tw_command_info *command; /* Or NULL. The step of its playback follows as a write too. */
    bool is_cut;                    /* The world was restored from a keyframe. */
} tw_past_write;

typedef struct tw_search_pass {
    void *context;
    void (*begin)(void *context, tw_stage *stage); /* At the keyframe. */
    /* Returns whether it wants more. The rest of the segment is replayed either way, for the hash at its end. */
    bool (*look)(void *context, const tw_past_write *write);
    void (*end)(void *context, tw_stage *stage); /* Before the stage goes. */
    bool wants_chunks;                           /* That recorded the commands. */
} tw_search_pass;

/* The search that the job's order describes. */
tw_search tw_search_begin(tw_child_job *job);
/* Leaves out the writes after that tick and those after that version. */
void tw_search_narrow(tw_search *search, uint64_t tick, uint64_t version);
/* The last segment that begins no later than both, or else the first. */
uint64_t tw_search_find_segment(const tw_search *search, uint64_t tick, uint64_t version);

/* False if the job's call has failed, or the segment has gone in the meantime. */
bool tw_search_replay(tw_search *search, uint64_t segment, const tw_search_pass *pass);

/* Puts a write's `tick`, `version`, `author` and `author_kind` into a map. */
void tw_past_write_describe(const tw_past_write *write, tw_value *map);
