/* The threads that run jobs. All of this is called by the main thread, which works too whenever it waits. */
#pragma once

#include "state/world.h"

tw_error tw_pool_start(tw_world *world, uint32_t worker_count);
void tw_pool_stop(tw_world *world);

/* Makes `node`, which is not yet submitted, wait for an earlier one. False when there is no memory. */
bool tw_pool_add_edge(tw_world *world, tw_node *before, tw_node *node);

/* Hands a node to the workers, or, if `here` is set and it need not wait, runs it at once. A node starts with
 * `waiting_for` at 1, which this takes away, so that it cannot become ready while edges are still being added. */
void tw_pool_submit(tw_world *world, tw_node *node, bool here);

/* Runs a node that is in no graph. */
void tw_pool_run_here(tw_world *world, tw_node *node);

/* Waits for a node; null means all of them. */
void tw_pool_wait(tw_world *world, const tw_node *node);

/* Whether any node is unfinished. */
static inline bool tw_pool_is_busy(tw_world *world) {
    tw_job_state *jobs = &world->jobs;
    if (jobs->pending && !atomic_load_explicit(&world->pool.unfinished, memory_order_acquire)) {
        jobs->pending = false;
        jobs->guarded = jobs->main_node != NULL;
    }
    return jobs->pending;
}
