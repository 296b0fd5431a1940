/* Decides when a stage ticks, and how long requests and streams may take in between. */
#include "loop/pace.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "loop/advance.h"
#include "loop/journal.h"
#include "loop/state.h"
#include "loop/stream.h"
#include "stepping/breakpoints.h"

/* A safe point may run until just before the next tick. When that is late, it still gets the least budget. */
#define LEAST_BUDGET (TW_MILLISECOND / 2)
#define TICK_MARGIN (TW_MILLISECOND / 2)
#define LONGEST_SAFE_POINT (10 * TW_MILLISECOND)
#define HOST_BUDGET (2 * TW_MILLISECOND)
/* While ticks are late they get this many times the last safe point's length, so that slow requests cannot starve them.
 */
#define LATE_SHARE 4
#define LONGEST_NEGLECT (250 * TW_MILLISECOND)
/* frame.step runs this long before it lets other requests in. */
#define STEP_SLICE (10 * TW_MILLISECOND)
#define DOZE_TIME (400 * TW_MILLISECOND)
#define LONGEST_SLEEP (100 * TW_MILLISECOND)
/* A late loop catches up on this many ticks, or on this much time if that is more, and drops the rest. */
#define CATCH_UP_TICKS 8
#define CATCH_UP_TIME (100 * TW_MILLISECOND)
/* Readers get this share of the time that ticks leave over, but never less than the least share of all time. */
#define READERS_SHARE 0.5
#define LEAST_READERS_SHARE 0.05
#define HOST_READERS_SHARE 0.25
/* Moving a read to a fork costs more in a larger world, so there a read may go on for longer first. */
#define SHORTEST_SLICE (4 * TW_MILLISECOND)
#define LONGEST_SLICE (25 * TW_MILLISECOND)
#define WORLD_BYTES_PER_SLICE_NS 4

static int64_t earlier(int64_t left, int64_t right) { return left < right ? left : right; }
static int64_t later(int64_t left, int64_t right) { return left > right ? left : right; }

static int64_t period_of(const tw_stage *stage) {
    double period = (double)TW_SECOND / (tw_world_inspect(stage->world).hz * stage->pace.speed);
    return later(1, (int64_t)fmin(round(period), 1e17));
}

void tw_stage_beat(tw_stage *stage) {
    if (!stage->heartbeat) return;
    tw_heartbeat_beat(stage->heartbeat, &(tw_heartbeat_state){.tick = tw_world_inspect(stage->world).tick,
                                                              .epoch = stage->epoch,
                                                              .overruns = stage->pace.overruns,
                                                              .ticks_dropped = stage->pace.ticks_dropped,
                                                              .paused = stage->paused});
}

static void pay_readers(tw_stage *stage, double share) {
    int64_t slice = SHORTEST_SLICE + (int64_t)(tw_world_inspect(stage->world).memory / WORLD_BYTES_PER_SLICE_NS);
    bool has_ticks_to_guard = !stage->paused && stage->status == TW_STAGE_LIVE;
    tw_time_budget_pay(tw_inbox_time(stage->inbox), share, has_ticks_to_guard ? earlier(slice, LONGEST_SLICE) : 0);
}

static double readers_share(const tw_stage *stage, int64_t now) {
    int64_t period = period_of(stage);
    bool behind = now - stage->pace.deadline > period;
    double idle = behind ? 0 : 1 - (double)stage->pace.last_tick_ns / (double)period;
    return fmax(idle * READERS_SHARE, LEAST_READERS_SHARE);
}

void tw_stage_quit(tw_stage *stage) { stage->pace.quit = true; }

/* Answers the calls that wait for ticks, as none will come. */
static void end_waits(tw_stage *stage) {
    tw_stage_beat(stage);
    tw_tick_tasks_end(&stage->pace.steps, stage->world, NULL);
    tw_tick_tasks_end(&stage->tasks, stage->world, NULL);
}

void tw_stage_pause(tw_stage *stage, uint32_t client) {
    if (!stage->paused)
        tw_events_add(stage->events, (tw_event){.kind = "pause", .client = client}, "paused on request");
    stage->paused = true;
    stage->revision++;
    pay_readers(stage, READERS_SHARE);
    end_waits(stage);
}

void tw_stage_resume(tw_stage *stage, uint32_t client) {
    tw_tick_tasks_end(&stage->pace.steps, stage->world, NULL);
    if (!stage->paused) return;
    tw_events_add(stage->events, (tw_event){.kind = "resume", .client = client}, "resumed");
    tw_breakpoints_clear_stop(stage->breakpoints);
    stage->paused = false;
    stage->revision++;
    /* The pause is not time to be made up. */
    stage->pace.deadline = tw_monotonic_ns();
    stage->pace.credit = 0;
    pay_readers(stage, READERS_SHARE);
    tw_stage_beat(stage);
}

void tw_stage_set_speed(tw_stage *stage, double speed) {
    stage->pace.speed = speed;
    stage->pace.deadline = earlier(stage->pace.deadline, tw_monotonic_ns() + period_of(stage));
}

static void answer_step(tw_tick_task *task, tw_world *world) {
    (void)world;
    tw_stage *stage = tw_call_stage(task->call);
    tw_stage_beat(stage);
    tw_stage_describe(stage, task->call->result);
}

static void run_steps(tw_stage *stage) {
    int64_t end = tw_monotonic_ns() + STEP_SLICE;
    tw_tick_task **steps = &stage->pace.steps;
    do {
        if (tw_stage_tick(stage)) tw_tick_task_count_tick(steps, stage->world);
        else end_waits(stage);
    } while (*steps && tw_monotonic_ns() < end);
    if (*steps) tw_call_progress((*steps)->call, (*steps)->done, (*steps)->total);
}

void tw_stage_step_ticks(tw_stage *stage, tw_call *call, uint64_t ticks) {
    bool idle = !stage->pace.steps;
    if (idle) tw_stage_pause(stage, tw_session_id(call->session));
    tw_tick_tasks_add(&stage->pace.steps, &(tw_tick_task){.call = call, .total = ticks, .on_end = answer_step});
    if (idle && stage->pace.steps) run_steps(stage);
}

static void begin_turn(tw_stage *stage) {
    tw_stage_beat(stage);
    tw_stage_check_version(stage);
    TW_STAGE_NOTIFY(stage, on_turn, stage);
}

/* Requests get the first half of the time, so that a flood of them cannot starve the streams. Returns when the streams
 * next need a turn. */
static int64_t serve(tw_stage *stage, int64_t now, int64_t end) {
    tw_inbox_run(stage->inbox, now + (end - now) / 2);
    tw_tick_tasks_prune(&stage->pace.steps);
    tw_tick_tasks_prune(&stage->tasks);
    return tw_streams_pump(stage, end);
}

static void count_overrun(tw_stage *stage, int64_t duration, int64_t period, int64_t now) {
    stage->pace.overruns++;
    if (now - stage->pace.overrun_reported < TW_SECOND) return;
    stage->pace.overrun_reported = now;
    tw_stage_report(stage, (tw_event){.kind = "overrun", .level = TW_VERBOSITY_WARN},
                    "a tick took %.1f ms of its %.1f ms; so far %" PRIu64 " have overrun and %" PRIu64 " were dropped",
                    (double)duration / TW_MILLISECOND, (double)period / TW_MILLISECOND, stage->pace.overruns,
                    stage->pace.ticks_dropped);
}

/* Runs one tick of a stage that is not paused, and returns the time after it. */
static int64_t tick_on_time(tw_stage *stage, int64_t period) {
    int64_t start = tw_monotonic_ns();
    if (!tw_stage_tick(stage)) end_waits(stage);
    int64_t now = tw_monotonic_ns();
    stage->pace.last_tick_ns = now - start;
    if (now - start > period) count_overrun(stage, now - start, period, now);
    return now;
}

static void tick_and_reschedule(tw_stage *stage) {
    int64_t period = period_of(stage), now = tick_on_time(stage, period);
    stage->pace.deadline += period;
    int64_t excess = (now - stage->pace.deadline) / period - later(CATCH_UP_TICKS, CATCH_UP_TIME / period);
    if (excess <= 0) return;
    stage->pace.ticks_dropped += (uint64_t)excess;
    stage->pace.deadline += excess * period;
}

void tw_stage_doze(tw_stage *stage, bool dozes) { stage->pace.dozes = dozes; }

/* These ticks are late on purpose, so none of them is dropped. */
static void doze(tw_stage *stage, int64_t now) {
    tw_pace *pace = &stage->pace;
    tw_inbox_wait(stage->inbox, now + DOZE_TIME);
    int64_t period = period_of(stage), end = earlier(tw_monotonic_ns(), now + DOZE_TIME);
    for (int64_t time = end; !stage->paused && !pace->quit && pace->deadline <= end && time < end + DOZE_TIME;
         pace->deadline += period)
        time = tick_on_time(stage, period);
    /* It may have been woken for something that only a tick takes in, such as a player's hello. */
    if (end < now + DOZE_TIME) pace->awake_until = pace->deadline;
}

void tw_stage_run(tw_stage *stage) {
    tw_pace *pace = &stage->pace;
    pace->deadline = tw_monotonic_ns();
    int64_t ticks_first_until = 0;
    while (!pace->quit) {
        begin_turn(stage);
        int64_t start = tw_monotonic_ns(), end = start + LONGEST_SAFE_POINT;
        pay_readers(stage, readers_share(stage, start));
        if (!stage->paused && start >= pace->deadline && start < ticks_first_until) {
            tick_and_reschedule(stage);
            continue;
        }
        if (!stage->paused) end = earlier(end, later(pace->deadline - TICK_MARGIN, start + LEAST_BUDGET));
        int64_t wake = serve(stage, start, end), now = tw_monotonic_ns();
        ticks_first_until = now + earlier((now - start) * LATE_SHARE, LONGEST_NEGLECT);

        if (!stage->paused) wake = earlier(wake, pace->deadline);
        if (pace->steps) run_steps(stage);
        else if (!stage->paused && now >= pace->deadline) tick_and_reschedule(stage);
        else if (pace->dozes && now >= pace->awake_until) doze(stage, now);
        else tw_inbox_wait(stage->inbox, earlier(wake, now + LONGEST_SLEEP));
    }
}

bool tw_stage_turn(tw_stage *stage) {
    tw_pace *pace = &stage->pace;
    if (pace->quit) return false;
    begin_turn(stage);
    int64_t now = tw_monotonic_ns();
    pay_readers(stage, HOST_READERS_SHARE);
    serve(stage, now, now + HOST_BUDGET);
    if (pace->steps) run_steps(stage);
    if (!stage->paused) pace->credit = fmin(pace->credit + pace->speed, CATCH_UP_TICKS);
    while (!stage->paused && pace->credit >= 1 && !pace->quit) {
        pace->credit--;
        tick_on_time(stage, period_of(stage));
    }
    return !pace->quit;
}
