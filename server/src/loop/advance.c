/* Runs ticks and steps, with the hooks, probes and breakpoints around them. */
#include "loop/advance.h"

#include "base/clock.h"
#include "loop/journal.h"
#include "loop/state.h"
#include "stepping/breakpoints.h"

static void take_command(void *context, const tw_command_info *command) {
    tw_stage *stage = context;
    tw_command_log_add(stage->commands, command);
    tw_breakpoints_check_command(stage->breakpoints, command);
    TW_STAGE_NOTIFY(stage, after_command, stage, command);
}

static void take_lookup(void *context, tw_entity entity, const tw_type *type, bool write) {
    tw_stage *stage = context;
    TW_STAGE_NOTIFY(stage, on_lookup, entity, type, write);
}

tw_observer tw_probes_observer(const tw_world *world, unsigned probes) {
    /* An audit copies each chunk that it looks at, so in a large world it takes a sample. */
    uint32_t one_in = 1 + tw_world_inspect(world).chunks / 512;
    return (tw_observer){.trace = probes & (TW_PROBE_TRACE | TW_PROBE_LOOKUPS),
                         .unfused = probes & TW_PROBE_UNFUSED,
                         .audit = probes & TW_PROBE_AUDIT ? one_in : 0};
}

static void observe(tw_stage *stage, bool stepping) {
    bool wanted = stepping || stage->probes;
    if (!wanted && !stage->observed) return;
    tw_observer observer = tw_probes_observer(stage->world, stage->probes);
    observer.after_command = stepping ? take_command : NULL;
    observer.on_lookup = stage->probes & TW_PROBE_LOOKUPS ? take_lookup : NULL;
    observer.context = stage;
    tw_world_observe(stage->world, wanted ? &observer : NULL);
    stage->observed = wanted;
}

static bool is_in_tick(const tw_stage *stage) { return tw_world_inspect(stage->world).place != 0; }

/* Ticks that are stepped can be very short, and nobody is charged for them, so they are spared the clock. */
static int64_t read_processor_time(const tw_stage *stage) { return stage->paused ? 0 : tw_thread_time_ns(); }

static bool can_serve_task(const tw_stage *stage) {
    const tw_time_budget *time = tw_inbox_time(stage->inbox);
    return tw_time_budget_allows(time, TW_READER_PROBES) && tw_time_budget_can_fork(time, TW_READER_PROBES);
}

/* A task that finds the readers' time used up waits for a later tick. */
static void serve_tasks(tw_stage *stage) {
    tw_time_budget *time = tw_inbox_time(stage->inbox);
    int64_t start = read_processor_time(stage);
    int64_t tick_ns = start && stage->tick_start_ns ? start - stage->tick_start_ns : 0;
    if (!stage->serves_tasks) stage->plain_tick_ns = tick_ns;
    for (tw_tick_task **link = &stage->tasks; *link && can_serve_task(stage);) {
        bool probed = ((*link)->probes & ~stage->probes) == 0;
        if (!probed || !tw_tick_task_count_tick(link, stage->world)) link = &(*link)->next;
        int64_t now = read_processor_time(stage);
        tw_time_budget_charge(time, TW_READER_PROBES, now - start);
        start = now;
    }
    if (stage->serves_tasks) tw_time_budget_charge(time, TW_READER_PROBES, tick_ns - stage->plain_tick_ns);
}

static void open_tick(tw_stage *stage) {
    int64_t start = tw_monotonic_ns();
    TW_STAGE_NOTIFY(stage, before_tick, stage);
    stage->hook_ns = tw_monotonic_ns() - start;
    stage->serves_tasks = stage->tasks && can_serve_task(stage);
    for (const tw_tick_task *task = stage->tasks; task && stage->serves_tasks; task = task->next)
        stage->probes |= task->probes;
    stage->tick_start_ns = read_processor_time(stage);
    /* So that the schedule can be shown where a breakpoint stops. */
    if (tw_breakpoints_need_steps(stage->breakpoints)) stage->probes |= TW_PROBE_TRACE;
    stage->tick_start_version = stage->known_version;
    tw_events_set_tick(stage->events, tw_world_inspect(stage->world).tick + 1);
}

static void record_frame(tw_stage *stage) {
    tw_tick_info tick = tw_tick_inspect(stage->world);
    tw_heartbeat_record(stage->heartbeat, &(tw_heartbeat_frame){.tick = tw_world_inspect(stage->world).tick,
                                                                .duration_ns = (int64_t)tick.time_ns + stage->hook_ns,
                                                                .sync_points = tick.sync_point_count,
                                                                .structural_changes = (uint32_t)tick.structural_changes,
                                                                .commands = tick.commands,
                                                                .edits = stage->edits});
}

static void close_tick(tw_stage *stage) {
    serve_tasks(stage);
    stage->tick_versions = stage->known_version - stage->tick_start_version;
    stage->last_step = NULL;
    tw_stage_forget_crash(stage);
    tw_rescuer_set_tick(stage->config->rescuer, tw_world_inspect(stage->world).tick + 1);
    stage->stepwise = false;
    stage->probes = 0;
    tw_breakpoints_check_tick(stage->breakpoints, tw_world_inspect(stage->world).tick);

    int64_t start = tw_monotonic_ns();
    TW_STAGE_NOTIFY(stage, after_tick, stage);
    stage->hook_ns += tw_monotonic_ns() - start;
    if (stage->heartbeat) record_frame(stage);
    stage->edits = 0;
}

/* Takes note of what a call into the world did. An error, which the world has logged, pauses the stage. */
static bool account(tw_stage *stage, tw_error error) {
    tw_stage_note_version(stage);
    if (!error) return true;
    stage->paused = true;
    tw_stage_report(stage, (tw_event){.kind = "pause", .level = TW_VERBOSITY_ERROR},
                    "paused, since the tick cannot run: %s", tw_world_last_error(stage->world).message);
    return false;
}

/* Pauses the stage if a breakpoint has fired, and says whether one has. */
static bool halt(tw_stage *stage) {
    const tw_value *stop = tw_breakpoints_stop(stage->breakpoints);
    if (!stop) return false;
    stage->paused = true;
    tw_event event = {.kind = "break",
                      .system = tw_value_get_text(stop, "system", NULL),
                      .entity = {tw_value_get_uint(stop, "entity", 0)}};
    tw_events_add(stage->events, event, tw_value_get_text(stop, "reason", ""));
    return true;
}

static bool enter_tick(tw_stage *stage) {
    observe(stage, true);
    if (!account(stage, tw_world_begin_tick(stage->world))) return false;
    if (!is_in_tick(stage)) close_tick(stage);
    return true;
}

static bool take_step(tw_stage *stage, tw_system **ran) {
    observe(stage, true);
    tw_command_log_clear(stage->commands);
    tw_breakpoints_prepare_step(stage->breakpoints);
    if (!account(stage, tw_world_step(stage->world, ran))) return false;
    if (*ran) {
        stage->last_step = *ran;
        tw_breakpoints_check_step(stage->breakpoints, *ran, stage->commands);
        TW_STAGE_NOTIFY(stage, after_step, stage, *ran);
    }
    if (!is_in_tick(stage)) close_tick(stage);
    return true;
}

/* Returns whether a tick was under way already. */
static bool get_ready(tw_stage *stage) {
    tw_breakpoints_clear_stop(stage->breakpoints);
    tw_stage_check_version(stage);
    tw_stage_prepare_transcripts(stage);
    if (is_in_tick(stage)) return true;
    open_tick(stage);
    return false;
}

static bool run_tick(tw_stage *stage) {
    bool resumed = get_ready(stage);
    if (!stage->stepwise && !tw_breakpoints_need_steps(stage->breakpoints)) {
        observe(stage, false);
        if (!account(stage, tw_world_tick(stage->world))) return false;
        close_tick(stage);
        return !halt(stage);
    }
    if (!resumed && !enter_tick(stage)) return false;
    for (tw_system *ran; is_in_tick(stage); resumed = false) {
        TW_STAGE_NOTIFY(stage, before_step, stage);
        /* Going on from a place must not stop at that place again. */
        if (!resumed) tw_breakpoints_check_next(stage->breakpoints, tw_world_next_step(stage->world), stage->last_step);
        if (tw_breakpoints_stop(stage->breakpoints)) break;
        if (!take_step(stage, &ran)) return false;
        if (tw_breakpoints_stop(stage->breakpoints)) break;
    }
    return !halt(stage);
}

static bool begin_tick(tw_stage *stage) {
    if (!get_ready(stage) && (!enter_tick(stage) || halt(stage) || !is_in_tick(stage))) return false;
    TW_STAGE_NOTIFY(stage, before_step, stage);
    return true;
}

bool tw_stage_tick(tw_stage *stage) {
    tw_stage_enter_game(stage);
    bool goes_on = run_tick(stage);
    tw_stage_leave_game(stage);
    return goes_on;
}

bool tw_stage_begin_tick(tw_stage *stage) {
    tw_stage_enter_game(stage);
    bool has_step = begin_tick(stage);
    tw_stage_leave_game(stage);
    return has_step;
}

tw_system *tw_stage_step(tw_stage *stage) {
    tw_system *ran = NULL;
    tw_stage_enter_game(stage);
    if (begin_tick(stage) && take_step(stage, &ran)) halt(stage);
    tw_stage_leave_game(stage);
    return ran;
}

void tw_stage_go_stepwise(tw_stage *stage) { stage->stepwise = true; }

void tw_stage_probe(tw_stage *stage, unsigned probes) { stage->probes |= probes; }

void tw_stage_add_task(tw_stage *stage, const tw_tick_task *task) { tw_tick_tasks_add(&stage->tasks, task); }
