/* Reading out what the systems and the last tick did. */
#include "query/query.h"
#include "schedule/conditions.h"
#include "workers/guard.h"

uint32_t tw_system_count(const tw_world *world) {
    TW_NEED_WORLD(world, 0);
    return world->schedule.systems.count;
}

tw_system *tw_system_at(tw_world *world, uint32_t index) {
    return index < tw_system_count(world) && !tw_systems_order(world) ? world->schedule.order.items[index] : NULL;
}

tw_system *tw_system_by_id(const tw_world *world, uint32_t id) {
    return id - 1 < tw_system_count(world) ? world->schedule.systems.items[id - 1] : NULL;
}

static void add_work(tw_system_info *info, const tw_system *system) {
    uint32_t chunks = system->work.chunks + TW_LOAD(&system->job_work.chunks);
    info->time_ns +=
        tw_stopwatch_ns(&system->world->stopwatch, system->work.cycles + TW_LOAD(&system->job_work.cycles));
    info->entities += system->work.entities + TW_LOAD(&system->job_work.entities);
    info->chunks += chunks;
    info->filtered_chunks += TW_MAX(system->work.candidate_chunks, chunks) - chunks;
    if (system->kind == TW_SYSTEM_PLAYBACK && info->kind == TW_SYSTEM_GROUP) return;
    info->commands += system->commands;
    info->failed_commands += system->failed_commands;
}

static void sum_audits(const tw_system *system, tw_system_access *access) {
    access->audited = access->unchanged = 0;
    for (uint32_t i = 0; i < system->query_count; i++) {
        const tw_query *query = system->queries[i];
        for (uint32_t j = 0; j < query->write_count; j++) {
            const tw_query_term *term = &query->terms.items[query->writes[j]];
            if (&term->type->type != access->type) continue;
            access->audited += TW_LOAD(&term->audited);
            access->unchanged += TW_LOAD(&term->unchanged);
        }
    }
}

tw_system_info tw_system_inspect(const tw_system *system) {
    if (!system || tw_guard_main(system->world, __func__)) return (tw_system_info){0};
    for (uint32_t i = 0; i < system->access.count; i++) sum_audits(system, &system->access.items[i]);
    tw_system_info info = {.name = system->name,
                           .id = system->id,
                           .kind = system->kind,
                           .group = system->group,
                           .depth = system->depth,
                           .period = system->period,
                           .enabled = system->enabled,
                           .parallel = system->desc.parallel,
                           .last_version = system->last_version,
                           .queries = system->queries,
                           .query_count = system->query_count,
                           .access = system->access.items,
                           .access_count = system->access.count,
                           .skipped = tw_system_skip_text((tw_system *)system),
                           .fused = system->fused};
    add_work(&info, system);
    const tw_schedule *schedule = &system->world->schedule;
    for (uint32_t i = system->position + 1; schedule->order.count && i < system->end; i++)
        add_work(&info, schedule->order.items[i]);
    return info;
}

const char *tw_world_running(const tw_world *world) {
    if (!world) return NULL;
    const tw_task *task = tw_task_of(world);
    if (task) return task->system->name;
    /* A worker's job comes first: the main thread may be in a system that only waits for it. */
    for (uint32_t i = world->pool.worker_count; i--;) {
        const char *name = atomic_load_explicit(&world->pool.workers[i].running, memory_order_acquire);
        if (name) return name;
    }
    return NULL;
}

void tw_world_observe(tw_world *world, const tw_observer *observer) {
    if (tw_guard_main(world, __func__)) return;
    if (world->schedule.current) tw_fail(world, TW_ERROR_BUSY, "%s cannot be called within a system", __func__);
    else world->observer = observer ? *observer : (tw_observer){0};
}

tw_activity tw_thread_activity(void) {
    const tw_task *task = tw_current_task;
    const tw_system *system = task ? task->system : tw_current_system;
    const tw_chunk *chunk = tw_current_chunk;
    return (tw_activity){system ? system->name : NULL, chunk && chunk->count ? chunk : NULL, task != NULL};
}

tw_tick_info tw_tick_inspect(tw_world *world) {
    if (tw_guard_main(world, __func__)) return (tw_tick_info){0};
    const tw_trace *trace = &world->trace;
    tw_tick_info info = trace->tick;
    info.sync_points = trace->sync_points;
    info.jobs = trace->jobs.items;
    info.job_count = trace->jobs.count;
    info.edges = trace->edges.items;
    info.edge_count = trace->edges.count;
    info.spans = trace->spans.items;
    info.span_count = trace->spans.count;
    info.truncated = TW_LOAD(&trace->truncated);
    return info;
}
