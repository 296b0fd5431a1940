/* What a job does once a worker takes it up. */
#pragma once

#include "schedule/plan.h"
#include "state/system.h"

#include <tickwire/job.h>

typedef struct tw_runner {
    tw_node node;    /* First, so that the pool's node leads back here. */
    tw_pass *passes; /* Several if it is fused. Without a query there is one, with no selection. */
    uint32_t pass_count;
    tw_job_span *spans; /* Those of the plan, which are never written, unless it is shared or filters on values. */
    uint32_t span_count;
    bool sampled; /* It reads the clock between its passes. */
    tw_batch_function *each_batch;
    uint32_t item_count;
    uint32_t batch_size;
} tw_runner;

/* The functions for tw_node. */
void tw_runner_index_spans(tw_node *node);
void tw_runner_run_spans(tw_node *node, tw_worker *worker);
void tw_runner_run_batches(tw_node *node, tw_worker *worker);

/* Lists what the passes select as spans: many small ones, in the tick's arena, if workers are to share them. False
 * when there is no memory. */
bool tw_runner_list_spans(tw_runner *runner, bool shared);

/* The main thread runs jobs in the midst of its own work, so it goes back to what it was doing afterwards. */
typedef struct tw_worker_state {
    const tw_task *task;
    const tw_chunk *chunk;
    const char *running;
} tw_worker_state;

TW_INLINE tw_worker_state tw_worker_save(const tw_worker *worker) {
    return (tw_worker_state){tw_current_task, tw_current_chunk, TW_LOAD(&worker->running)};
}

TW_INLINE void tw_worker_restore(tw_worker *worker, tw_worker_state state) {
    tw_current_task = state.task;
    tw_current_chunk = state.chunk;
    atomic_store_explicit(&worker->running, state.running, memory_order_release);
}

TW_INLINE void tw_worker_enter(tw_worker *worker, const tw_task *task, const tw_chunk *chunk) {
    tw_worker_restore(worker, (tw_worker_state){task, chunk, task->system->name});
}
