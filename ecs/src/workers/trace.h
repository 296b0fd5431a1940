/* The record of a tick: where its time went, and who waited for whom. Only sync points are kept without tracing. */
#pragma once

#include "state/world.h"

#define TW_NOT_TRACED UINT32_MAX

void tw_trace_begin_tick(tw_world *world);

/* The nanoseconds from the tick's start to a cycle count. */
static inline uint64_t tw_trace_time(const tw_world *world, uint64_t cycles) {
    return tw_stopwatch_ns(&world->stopwatch, cycles - world->trace.origin);
}

/* Returns the job's index, or TW_NOT_TRACED. */
uint32_t tw_trace_add_job(tw_world *world, tw_trace_job job);
void tw_trace_add_edge(tw_world *world, tw_trace_edge edge);

/* A span from `begin` until now. The pool's mutex must be held. */
void tw_trace_add_span(tw_world *world, const tw_node *node, uint32_t worker, uint64_t begin);
void tw_trace_add_sync_point(tw_world *world, const char *cause, uint64_t begin);

/* While tracing, a system's own code has a node, so that its accesses show as edges. */
void tw_trace_open_main(tw_world *world, tw_system *system, const char *name);
void tw_trace_close_main(tw_world *world);

/* Around time that the main thread spends waiting, or in a job. The first returns the cycle count for the second. */
uint64_t tw_trace_leave_main(tw_world *world);
void tw_trace_return_to_main(tw_world *world, uint64_t left_at);
