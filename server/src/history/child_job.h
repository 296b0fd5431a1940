/* The inside of a child process. Game code that is not the live world's runs only here, where it may crash or hang.
 *
 * A child does one *job*. It gets an *order*, a message whose type names the job; loads the very code that the live
 * world runs; and answers with a result or an error, or else with the report of its crash. It shares no memory with the
 * server, so the game's static variables are its own. A new kind of job takes a row in the table of app/settings.c, and
 * a handler that gives its order to tw_stage_delegate. */
#pragma once

#include "history/replay.h"
#include "process/channel.h"
#include "process/spawner.h"

typedef struct tw_child_job {
    tw_stage_config config;
    const tw_rpc_desc *port; /* The limits and the slices of the server's. */
    tw_game *game;
    tw_channel channel;
    tw_channel timeline; /* For remote_timeline.h. */
    tw_message order;
    tw_call call; /* The client's: its method and parameters, and a result to fill or an error. */
    int64_t progress_time;
} tw_child_job;

typedef struct tw_child_job_kind {
    const char *name;
    /* When it returns, the call is answered and the process ends, so it need not free what it has made. */
    void (*run)(tw_child_job *job);
} tw_child_job_kind;

/* What every child knows from the start. */
typedef struct tw_child_setup {
    const tw_stage_config *config;
    tw_rpc_desc port;
    const tw_module *linked_module; /* For a game without a file. */
    double step_seconds;
    const tw_child_job_kind *kinds; /* Ends with a row of zeros. */
} tw_child_setup;

/* The `run` of the spawner, whose context is a tw_child_setup. */
void tw_child_job_run(void *context, tw_child_files files);

/* Answers the call now, for a job that then goes on. */
void tw_child_job_answer(tw_child_job *job);
/* Becomes rpc.progress for the call. */
void tw_child_job_progress(tw_child_job *job, uint64_t done, uint64_t total);

/* These fail the call and give NULL if they cannot be done. The desc's config and game are filled in. */

/* A stage with that world, which counts as replaying. */
tw_stage *tw_child_job_restore(tw_child_job *job, tw_stage_desc desc, const tw_snapshot *snapshot);
/* A replay of the server's timeline. The fault is `not_found` if its segment is no longer kept. */
tw_replay *tw_child_job_replay(tw_child_job *job, tw_replay_desc desc);

/* Fails the call with a replay's divergence. */
void tw_child_job_fail_diverged(tw_child_job *job, const tw_replay *replay);

/* History's own jobs: a past world that is served, the twin of --verify, and a method that needs a paused world to
 * tick. */
void tw_past_job(tw_child_job *job);
void tw_twin_job(tw_child_job *job);
void tw_rehearsal_job(tw_child_job *job);
