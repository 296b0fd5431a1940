/* Replays to a tick, and if no hash was recorded there, sends a second replay on to the next. */
#include "history/seek.h"

#include <inttypes.h>

#include "loop/advance.h"

static bool scout_ahead(tw_replay *replay, tw_child_job *job) {
    tw_problem problem;
    tw_rescuer_enter(job->config.rescuer);
    tw_replay *scout = tw_replay_fork(replay, &problem);
    tw_rescuer_leave(job->config.rescuer);
    if (!scout) {
        tw_call_fail(&job->call, TW_FAULT_LIMIT, "cannot verify the past: %s", problem.message);
        return false;
    }
    scout->stops_at_cut = true;
    while (!scout->checks && !scout->departed && !scout->diverged && tw_replay_advance(scout)) continue;
    bool verified = scout->checks > 0;
    if (scout->diverged && !verified) tw_child_job_fail_diverged(job, scout);
    tw_replay_destroy(scout);
    return verified;
}

/* The last tick is traced, so that its schedule can be asked for. */
static void go_to_tick(tw_replay *replay, uint64_t tick, tw_child_job *job) {
    uint64_t first = tw_stage_moment(replay->stage).tick;
    for (uint64_t done = first; done < tick && !replay->diverged; done++) {
        tw_child_job_progress(job, done - first, tick - first);
        if (done + 1 == tick) tw_stage_probe(replay->stage, TW_PROBE_TRACE);
        if (tw_replay_advance(replay) || replay->diverged) continue;
        tw_call_fail(&job->call, TW_FAULT_NOT_FOUND, "tick %" PRIu64 " is no longer kept", tick);
        return;
    }
}

bool tw_replay_seek(tw_replay *replay, uint64_t tick, uint64_t version, tw_child_job *job, bool *verified) {
    replay->waits_at_resume = version != TW_NO_VERSION;
    tw_replay_pass_resume(replay);
    go_to_tick(replay, tick, job);
    if (!replay->diverged && !job->call.problem.fault) *verified = replay->checked == tick || scout_ahead(replay, job);
    if (!job->call.problem.fault && version != TW_NO_VERSION) tw_replay_go_to_version(replay, version);
    replay->waits_at_resume = false;
    if (replay->diverged) tw_child_job_fail_diverged(job, replay);
    return !job->call.problem.fault;
}
