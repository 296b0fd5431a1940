/* Filling the lists of tw_tick_info. A list that cannot grow marks the trace as truncated, and is no error. */
#include "workers/trace.h"

#define PUSH(world, list, item) \
    note_if_lost(world, (list)->count < TW_MAX_TRACE && TW_ARRAY_PUSH(&(world)->heap, list, item))

static bool note_if_lost(tw_world *world, bool pushed) {
    if (!pushed) TW_STORE(&world->trace.truncated, true);
    return pushed;
}

void tw_trace_begin_tick(tw_world *world) {
    tw_trace *trace = &world->trace;
    tw_stopwatch_calibrate(&world->stopwatch);
    trace->on = world->observer.trace;
    TW_STORE(&trace->truncated, false);
    trace->jobs.count = trace->edges.count = trace->spans.count = 0;
    trace->tick = (tw_tick_info){.tick = world->tick + 1};
    trace->origin = tw_cycles();
    world->structural_changes = 0;
}

uint32_t tw_trace_add_job(tw_world *world, tw_trace_job job) {
    tw_trace *trace = &world->trace;
    return trace->on && PUSH(world, &trace->jobs, job) ? trace->jobs.count - 1 : TW_NOT_TRACED;
}

void tw_trace_add_edge(tw_world *world, tw_trace_edge edge) {
    if (edge.before != TW_NOT_TRACED && edge.after != TW_NOT_TRACED) PUSH(world, &world->trace.edges, edge);
}

void tw_trace_add_span(tw_world *world, const tw_node *node, uint32_t worker, uint64_t begin) {
    if (node->trace_index == TW_NOT_TRACED) return;
    tw_trace_span span = {node->trace_index, worker, tw_trace_time(world, begin), tw_trace_time(world, tw_cycles())};
    PUSH(world, &world->trace.spans, span);
}

void tw_trace_add_sync_point(tw_world *world, const char *cause, uint64_t begin) {
    uint32_t index = world->trace.tick.sync_point_count++;
    if (index < TW_MAX_SYNC_POINTS)
        world->trace.sync_points[index] = (tw_sync_point){world->schedule.current, cause, tw_trace_time(world, begin),
                                                          tw_trace_time(world, tw_cycles())};
}

void tw_trace_open_main(tw_world *world, tw_system *system, const char *name) {
    tw_node *node = tw_arena_allocate_zeroed(&world->jobs.arena, sizeof *node);
    if (!node) {
        TW_STORE(&world->trace.truncated, true);
        return;
    }
    node->main_thread = node->done = true;
    node->trace_index =
        tw_trace_add_job(world, (tw_trace_job){.name = name, .system = system, .fused = 1, .main_thread = true});
    world->jobs.main_node = node;
    world->jobs.guarded = true;
    world->trace.span_begin = tw_cycles();
}

void tw_trace_close_main(tw_world *world) {
    tw_trace_leave_main(world);
    world->jobs.main_node = NULL;
    world->jobs.guarded = world->jobs.pending;
}

uint64_t tw_trace_leave_main(tw_world *world) {
    if (world->jobs.main_node) {
        tw_mutex_lock(&world->pool.mutex);
        tw_trace_add_span(world, world->jobs.main_node, 0, world->trace.span_begin);
        tw_mutex_unlock(&world->pool.mutex);
    }
    return tw_cycles();
}

void tw_trace_return_to_main(tw_world *world, uint64_t left_at) {
    world->trace.span_begin = tw_cycles();
    world->jobs.waited += world->trace.span_begin - left_at;
}
