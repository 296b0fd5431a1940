/* A child's life from its order to its answer, and the job that only runs a method. */
#include "history/child_job.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "loop/journal.h"

#define PROGRESS_PERIOD (100 * TW_MILLISECOND)

static void report_crash(void *context, tw_value *report) {
    tw_child_job *job = context;
    tw_message message = tw_message_create("crash");
    tw_value_put(message.value, "report", report);
    tw_channel_send(&job->channel, &message);
    _exit(EXIT_FAILURE);
}

void tw_child_job_answer(tw_child_job *job) {
    tw_call *call = &job->call;
    if (tw_document_failed(call->document)) tw_problem_fail_memory(&call->problem);
    tw_message message = tw_message_create("answer");
    if (call->problem.fault) {
        tw_value_put_uint(message.value, "fault", call->problem.fault);
        tw_value_put_string(message.value, "message", call->problem.message);
        if (call->error_data) tw_value_put(message.value, "data", call->error_data);
    } else {
        tw_value_put(message.value, "result", call->result);
    }
    tw_channel_send(&job->channel, &message);
}

void tw_child_job_progress(tw_child_job *job, uint64_t done, uint64_t total) {
    int64_t now = tw_monotonic_ns();
    if (now < job->progress_time || done > total) return;
    job->progress_time = now + PROGRESS_PERIOD;
    tw_message message = tw_message_create("progress");
    tw_value_put_uint(message.value, "done", done);
    tw_value_put_uint(message.value, "total", total);
    tw_channel_send(&job->channel, &message);
}

/* A module's `setup` and its `on_restore` hooks can hang as a step can, so the next two are under the deadline. */

tw_stage *tw_child_job_restore(tw_child_job *job, tw_stage_desc desc, const tw_snapshot *snapshot) {
    desc.config = &job->config;
    desc.game = job->game;
    desc.replaying = true;
    tw_problem problem = {0};
    tw_rescuer_set_tick(job->config.rescuer, tw_snapshot_inspect(snapshot).tick + 1);
    tw_rescuer_enter(job->config.rescuer);
    tw_stage *stage = tw_stage_from_snapshot(&desc, snapshot, NULL, &problem);
    tw_rescuer_leave(job->config.rescuer);
    if (!stage) tw_call_fail(&job->call, TW_FAULT_UNAVAILABLE, "cannot copy the world: %s", problem.message);
    return stage;
}

tw_replay *tw_child_job_replay(tw_child_job *job, tw_replay_desc desc) {
    desc.stage.config = &job->config;
    desc.stage.game = job->game;
    if (!desc.stage.workers) desc.stage.workers = tw_replay_workers(&job->config);
    desc.remote_timeline = &job->timeline;
    tw_problem problem = {0};
    tw_rescuer_enter(job->config.rescuer);
    tw_replay *replay = tw_replay_create(&desc, &problem);
    tw_rescuer_leave(job->config.rescuer);
    tw_fault fault = problem.fault == TW_FAULT_NOT_FOUND ? TW_FAULT_NOT_FOUND : TW_FAULT_UNAVAILABLE;
    if (!replay) tw_call_fail(&job->call, fault, "cannot replay: %s", problem.message);
    return replay;
}

void tw_child_job_fail_diverged(tw_child_job *job, const tw_replay *replay) {
    tw_value *data = tw_call_fail(
        &job->call, TW_FAULT_CONFLICT,
        "%s. The game is not deterministic; --verify finds where, and a system that cannot be can be marked `recorded`",
        replay->divergence.message);
    tw_value_put_uint(data, "diverged", replay->diverged_tick);
}

/* This stage has nobody to delegate to, so the handler runs its ticks here. */
void tw_rehearsal_job(tw_child_job *job) {
    tw_stage *stage = tw_child_job_restore(job, (tw_stage_desc){0}, job->order.snapshot);
    if (!stage) return;
    tw_stage_set_divergence(stage, tw_value_get_uint(job->order.value, "diverged_tick", 0),
                            tw_value_get_text(job->order.value, "divergence", NULL));
    job->call.target = stage;
    job->call.method = tw_stage_find_method(stage, tw_value_get_text(job->order.value, "method", ""));
    tw_rescuer_enter(job->config.rescuer);
    job->call.method->handle(&job->call);
    tw_rescuer_leave(job->config.rescuer);
}

/* A new process would draw the numbers that the live one drew first, and so hide a game's use of them for a while. */
static void reseed_c_library(void) {
    srand((unsigned)tw_monotonic_ns());
    srand48(tw_monotonic_ns());
}

static bool prepare(tw_child_job *job, const tw_child_setup *setup, int module_copy, tw_problem *problem) {
    tw_rescuer_desc rescuer = {
        .catches_signals = true, .max_seconds = setup->step_seconds, .on_crash = report_crash, .context = job};
    job->config.rescuer = tw_rescuer_start(&rescuer, problem);
    if (!job->config.rescuer) return false;
    job->config.play_url = tw_value_get_text(job->order.value, "play_url", NULL);
    const char *path = tw_value_get_text(job->order.value, "module", "");
    tw_rescuer_enter(job->config.rescuer);
    job->game = *path ? tw_game_adopt(path, module_copy, problem) : tw_game_wrap(setup->linked_module, problem);
    tw_rescuer_leave(job->config.rescuer);
    return job->game != NULL;
}

void tw_child_job_run(void *context, tw_child_files files) {
    const tw_child_setup *setup = context;
    tw_child_job job = {
        .config = *setup->config, .port = &setup->port, .progress_time = tw_monotonic_ns() + PROGRESS_PERIOD};
    tw_channel_open(&job.channel, files.channel);
    tw_channel_open(&job.timeline, files.side_channel);
    if (!tw_channel_receive(&job.channel, &job.order)) return;
    job.call = tw_call_local(NULL, tw_value_get(job.order.value, "params"), tw_document_create(0), NULL);

    const tw_child_job_kind *kind = setup->kinds;
    while (kind->name && !tw_message_is(&job.order, kind->name)) kind++;
    assert(kind->name);
    reseed_c_library();
    tw_problem problem;
    if (prepare(&job, setup, files.file, &problem)) kind->run(&job);
    else tw_call_fail(&job.call, TW_FAULT_UNAVAILABLE, "cannot start a copy: %s", problem.message);
    tw_child_job_answer(&job);
}
