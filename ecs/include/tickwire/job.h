/* Jobs: work that an update function hands to the workers.
 *
 * A job waits for the earlier jobs whose declared access conflicts with its own, and ends with its tick at the latest.
 * It may use its chunks, its commands, and the calls of entity.h that are not structural, on types that it or its
 * system declared as lookups. */
#pragma once

#include <tickwire/system.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Names a scheduled job. A zero handle, or one from an earlier tick, is complete. */
typedef struct tw_job {
    uint64_t id;
} tw_job;

/* What a job without a query is given. */
typedef struct tw_batch {
    uint32_t begin; /* Its items are begin to end - 1. */
    uint32_t end;
    float dt;
    uint64_t tick;
    tw_world *world;
    tw_commands *commands;
    void *context;
    uint64_t version; /* These two are as in tw_update. */
    uint64_t last_version;
} tw_batch;

typedef void tw_batch_function(tw_batch *batch);

/* Give one of `run`, `each_batch` and `each_chunk`. */
typedef struct tw_job_desc {
    const char *name; /* For the debugger; it must outlive the world. Default: the query's, or the system's. */

    tw_batch_function *run; /* Called once. */

    tw_batch_function *each_batch; /* Called in parallel, over `count` items. */
    uint32_t count;
    uint32_t batch_size; /* Default 64. */

    const tw_query_desc *query; /* One of the system's. Its filters are evaluated when the job runs. */
    tw_chunk_function *each_chunk;
    bool parallel; /* Otherwise one worker takes the chunks in order. */
    bool indexed;  /* Counts the rows beforehand, so that tw_chunk_index works in parallel. */

    bool no_commands;             /* It records none (its `commands` is null), so no playback waits for it. */
    tw_term lookups[TW_MAX_LIST]; /* Beyond those of its query and its system. `clause` is ignored. */
    tw_job after[TW_MAX_LIST];    /* For data outside the world. */

    void *context;       /* Default: the system's. */
    size_t context_size; /* If not 0, the job gets a copy, so `context` may be on the stack. */
} tw_job_desc;

/* Schedules a job, from an update function. `handle`, which may be null, receives its handle. */
TW_API tw_error tw_job_schedule(tw_update *update, const tw_job_desc *desc, tw_job *handle);

/* A handle that is complete once all of these are. */
TW_API tw_job tw_job_combine(tw_update *update, const tw_job *jobs, uint32_t count);

/* Waits for one job, or for all, running jobs meanwhile. For the main thread. */
TW_API tw_error tw_job_complete(tw_world *world, tw_job job);
TW_API tw_error tw_jobs_complete(tw_world *world);

/* Memory that lasts to the end of the tick, and costs no allocation once ticks are alike. It is not zeroed. Null, with
 * an error, when there is none. */
TW_API void *tw_scratch_allocate(tw_update *update, size_t size);

/* Frees memory from tw_world_allocate once a job is complete. */
TW_API void tw_job_free_after(tw_update *update, tw_job job, void *memory);

#ifdef __cplusplus
}

inline tw_error tw_job_schedule(tw_update *update, const tw_job_desc &desc, tw_job *handle = nullptr) {
    return tw_job_schedule(update, &desc, handle);
}
#endif
