/* A tick: a cursor that moves through the systems' order. Running and stepping differ only in that a step completes
 * its jobs and returns, and that a run fuses systems. */
#include "commands/playback.h"
#include "schedule/conditions.h"
#include "schedule/job.h"
#include "schedule/order.h"
#include "schedule/quick.h"
#include "schedule/runner.h"
#include "schedule/system.h"
#include "schedule/validate.h"
#include "storage/density.h"
#include "workers/guard.h"
#include "workers/pool.h"
#include "workers/trace.h"

enum {
    RECYCLER_PERIOD = 256,   /* In ticks. */
    VALIDATED_A_TICK = 2048, /* Entities. A larger world is validated less often. */
};

TW_INLINE void reset_counters(tw_system *system, tw_skip skip) {
    uint64_t cycles = system->work.cycles + TW_LOAD(&system->job_work.cycles);
    if (cycles) system->last_cycles = cycles;
    system->work = (tw_work){0};
    TW_STORE(&system->job_work.cycles, 0);
    TW_STORE(&system->job_work.entities, 0);
    TW_STORE(&system->job_work.chunks, 0);
    system->commands = system->failed_commands = 0;
    system->fused = false;
    system->skip = skip;
}

static void skip(tw_world *world, tw_system *system, tw_skip reason) {
    system->skip_index = system->tested_index;
    for (uint32_t i = system->position; i < system->end; i++) {
        tw_system *member = world->schedule.order.items[i];
        reset_counters(member, member == system ? reason : TW_SKIP_GROUP);
        if (!member->started || reason == TW_SKIP_PERIOD || reason == TW_SKIP_UNCHANGED) continue;
        member->started = false;
        tw_system_run_hook(member, member->desc.on_stop);
    }
    world->schedule.cursor = system->end;
}

TW_INLINE void begin_update(tw_world *world, tw_system *system) {
    reset_counters(system, TW_SKIP_NONE);
    tw_system_enter(system);
    world->writer.version = ++world->version;
    world->schedule.cursor++;
    tw_system_set_baselines(system);
    if (TW_LIKELY(system->started)) return;
    system->started = true;
    if (system->desc.on_start) tw_system_call(system, system->desc.on_start);
}

TW_INLINE void end_update(tw_world *world, tw_system *system) {
    system->last_version = world->writer.version;
    tw_system_set_baselines(system);
    tw_system_leave(world);
}

TW_INLINE void run_on_main_thread(tw_world *world, tw_system *system) {
    if (TW_UNLIKELY(world->trace.on)) tw_trace_open_main(world, system, system->name);
    begin_update(world, system);
    if (system->update) tw_system_call(system, system->update);
    else tw_query_run(system->queries[0], system->each_chunk, system->context);
    end_update(world, system);
    if (TW_UNLIKELY(world->trace.on)) tw_trace_close_main(world);
}

static bool looks_up_what_other_writes(const tw_query *query, const tw_query *other) {
    for (uint32_t i = 0; i < query->lookups.count; i++)
        for (uint32_t j = 0; j < other->write_count; j++)
            if (query->lookups.items[i].type == other->terms.items[other->writes[j]].type) return true;
    return false;
}

static bool is_fusable(const tw_system *system) { return system->fusable && !system->queries[0]->filter_count; }

/* The system at the cursor, if it can join the passes so far. Its on_start hook would have to see their results, and
 * so would its test for changes. */
static tw_system *next_to_fuse(tw_world *world, const tw_pass *passes, uint32_t count, bool has_lookups) {
    tw_system *next = world->schedule.order.items[world->schedule.cursor]; /* A root's playback is always to come. */
    if (count == TW_MAX_FUSED || !is_fusable(passes->task.system) || !is_fusable(next) ||
        (!next->started && next->desc.on_start) || next->desc.require_changed || tw_system_test(next))
        return NULL;
    for (const tw_pass *pass = passes; (has_lookups || next->queries[0]->lookups.count) && pass < passes + count;
         pass++)
        if (looks_up_what_other_writes(pass->selection.query, next->queries[0]) ||
            looks_up_what_other_writes(next->queries[0], pass->selection.query))
            return NULL;
    return next;
}

static void run_as_job(tw_world *world, tw_system *system, bool fuse) {
    tw_pass passes[TW_MAX_FUSED];
    uint32_t count = 0;
    bool has_lookups = false;
    do {
        has_lookups |= system->queries[0]->lookups.count != 0;
        begin_update(world, system);
        count += !tw_pass_of_system(&passes[count], system);
        end_update(world, system);
    } while (count && fuse && (system = next_to_fuse(world, passes, count, has_lookups)));
    for (uint32_t i = 0; i < count; i++) passes[i].task.system->fused = count > 1;
    if (count) tw_job_launch_systems(world, passes, count);
}

static void play(tw_world *world, tw_system *point) {
    if (world->trace.on) tw_trace_open_main(world, point, point->name);
    begin_update(world, point);
    tw_commands_play(world, point);
    end_update(world, point);
    if (world->trace.on) tw_trace_close_main(world);
}

/* Whether some system has seen the one version and not the other. */
static bool is_told_apart(const tw_world *world, uint64_t older, uint64_t newer) {
    for (uint32_t i = 0; i < world->schedule.systems.count; i++) {
        const tw_system *system = world->schedule.systems.items[i];
        if (system->last_version >= older && system->last_version < newer && system->kind != TW_SYSTEM_PLAYBACK &&
            !system->built_in)
            return true;
    }
    return false;
}

static void end_tick(tw_world *world) {
    /* Only commands that a disabled root or its hooks left behind can be waiting. */
    if (tw_commands_are_waiting(world)) tw_commands_play(world, NULL);
    tw_jobs_end_tick(world);
    if (world->rules >= TW_RULES_2 && !world->stays_sparse) tw_storage_densify(world, is_told_apart);
    world->trace.tick.time_ns = tw_trace_time(world, tw_cycles());
    world->trace.tick.structural_changes = world->structural_changes;
    world->schedule.place = 0;
    TW_ASSERT(!world->schedule.current && !world->iterating && !world->writer_holds);
    if (++world->tick % RECYCLER_PERIOD == 0) tw_recycler_age(&world->recycler);
    if (TW_VALIDATING && world->tick % (1 + world->storage.records.count / VALIDATED_A_TICK) == 0)
        tw_world_assert_valid(world);
}

/* Moves the cursor past all that is no step, and returns the step that it comes to; or ends the tick. */
TW_INLINE tw_system *advance(tw_world *world) {
    tw_schedule *schedule = &world->schedule;
    while (schedule->cursor < schedule->order.count) {
        tw_system *system = schedule->order.items[schedule->cursor];
        tw_skip reason = tw_system_test(system);
        if (TW_LIKELY(!reason && system->kind == TW_SYSTEM_ORDINARY)) return system;
        if (reason) {
            skip(world, system, reason);
        } else if (system->kind == TW_SYSTEM_GROUP) {
            begin_update(world, system);
            end_update(world, system);
        } else if (tw_commands_are_waiting(world)) {
            return system;
        } else {
            reset_counters(system, TW_SKIP_NONE);
            schedule->cursor++;
        }
    }
    end_tick(world);
    return NULL;
}

TW_INLINE void take_step(tw_world *world, tw_system *system, bool fuse) {
    if (system->kind == TW_SYSTEM_PLAYBACK) play(world, system);
    else if (system->is_job) run_as_job(world, system, fuse);
    else run_on_main_thread(world, system);
    system->work.cycles += tw_schedule_take_time(world);
    world->schedule.place++;
}

/* Begins a tick, or takes up one that was left between steps, whose clock stood still meanwhile. */
static tw_error resume(tw_world *world, const char *call) {
    TW_TRY(tw_guard_idle(world, call));
    tw_schedule *schedule = &world->schedule;
    if (schedule->place) {
        uint64_t now = tw_cycles();
        world->trace.origin += now - schedule->mark;
        schedule->mark = now;
    } else {
        TW_TRY(tw_schedule_order(world));
        tw_trace_begin_tick(world);
        schedule->cursor = 0;
        schedule->place = 1;
        schedule->mark = world->trace.origin;
    }
    world->jobs.waited = 0;
    return TW_OK;
}

/* Stops before the next step with no job running, so that the world can be read and edited. */
static void pause_tick(tw_world *world) {
    if (!world->schedule.place || !advance(world)) return;
    tw_pool_wait(world, NULL);
    world->jobs.unsynced = false;
    world->schedule.mark = tw_cycles();
    world->trace.tick.time_ns = tw_trace_time(world, world->schedule.mark);
    world->trace.tick.structural_changes = world->structural_changes;
}

tw_error tw_world_tick(tw_world *world) {
    TW_TRY(resume(world, __func__));
    bool fuse = world->optimizations & TW_OPTIMIZE_FUSION && !world->observer.unfused;
    bool estimate = tw_tick_may_estimate(world);
    for (tw_system *system; (system = advance(world));) {
        if (estimate && tw_system_is_quick(system)) tw_quick_systems_run(world, system);
        else take_step(world, system, fuse);
    }
    return TW_OK;
}

tw_error tw_world_begin_tick(tw_world *world) {
    TW_TRY(tw_guard_between_ticks(world, __func__));
    TW_TRY(resume(world, __func__));
    pause_tick(world);
    return TW_OK;
}

tw_system *tw_world_next_step(const tw_world *world) {
    if (tw_guard_main((tw_world *)world, __func__)) return NULL;
    const tw_schedule *schedule = &world->schedule;
    return schedule->place && schedule->cursor < schedule->order.count ? schedule->order.items[schedule->cursor] : NULL;
}

tw_error tw_world_step(tw_world *world, tw_system **ran) {
    if (ran) *ran = NULL;
    TW_TRY(resume(world, __func__));
    tw_system *system = advance(world);
    if (system) take_step(world, system, false);
    pause_tick(world);
    if (ran) *ran = system;
    return TW_OK;
}
