/* Replays to a tick, and if no hash was recorded there, sends a second replay on to the next. */
#include "history/seek.h"

#include <inttypes.h>

#include "loop/advance.h"

static bool scout_ahead(tw_replay *replay, tw_tasks *tasks, tw_call *call, bool *verified) {
    tw_problem problem;
    tw_replay *scout = tw_replay_fork(replay, &problem);
    if (!scout) {
        tw_call_fail(call, TW_FAULT_LIMIT, "cannot verify the past: %s", problem.message);
        return false;
    }
    scout->stops_at_cut = true;
    while (!scout->checks && !scout->departed && !scout->diverged && !tw_tasks_give_up(tasks, call)) {
        if (!tw_replay_advance(scout)) break;
    }
    *verified = scout->checks > 0;
    if (scout->diverged && !*verified) {
        replay->diverged = true;
        replay->diverged_tick = scout->diverged_tick;
        replay->divergence = scout->divergence;
    }
    tw_replay_destroy(scout);
    return !replay->diverged && !call->problem.fault;
}

bool tw_replay_seek(tw_replay *replay, uint64_t tick, tw_tasks *tasks, tw_call *call, bool *verified) {
    uint64_t first = tw_stage_moment(replay->stage).tick;
    for (uint64_t done = first; done < tick; done++) {
        if (tw_tasks_give_up(tasks, call)) return false;
        if (done > first && (done - first) % 64 == 0) tw_call_progress(call, done - first, tick - first);
        if (done + 1 == tick)
            tw_stage_probe(replay->stage, TW_PROBE_TRACE); /* So that its schedule can be asked for. */
        bool advanced = tw_replay_advance(replay);
        if (replay->diverged) return false;
        if (!advanced) {
            tw_call_fail(call, TW_FAULT_NOT_FOUND, "tick %" PRIu64 " is no longer kept", tick);
            return false;
        }
    }
    *verified = replay->checked == tick;
    return *verified || scout_ahead(replay, tasks, call, verified);
}

void tw_replay_report_divergence(const tw_replay *replay, tw_call *call, tw_events *events) {
    tw_problem report;
    tw_problem_set(&report, "%s. The game is not deterministic; --verify finds where", replay->divergence.message);
    tw_value *data = tw_call_fail(call, TW_FAULT_CONFLICT, "%s", report.message);
    tw_value_put_uint(data, "diverged", replay->diverged_tick);
    tw_events_add(events, (tw_event){.kind = "divergence", .level = TW_VERBOSITY_ERROR}, report.message);
}
