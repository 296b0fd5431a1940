/* A past world in its own process: it is rebuilt, served through a relay, and perhaps handed back to become the live
 * one. Once it has left the record it keeps a journal of its own, so that history can go on through it. */
#include "history/past_job.h"

#include "history/remote_timeline.h"
#include "history/sample.h"
#include "history/seek.h"
#include "loop/advance.h"
#include "loop/pace.h"
#include "rpc/relay.h"

enum { MAX_BRANCH_BYTES = 16 << 20, WHOLE_HASH_SPACING = 64 };

typedef struct past {
    tw_child_job *job;
    tw_replay *replay;
    uint64_t first_position; /* In the timeline, of the segment that the replay began with. */
    bool halted;             /* At its divergence. */
    tw_bytes branch;         /* What has happened since it departed. */
    bool branch_is_broken;   /* It lacks something. */
} past;

/* ---- Its own journal ---- */

static void record(past *self, const tw_record *added) {
    if (!self->replay->departed || self->branch_is_broken) return;
    tw_journal_append(&self->branch, added);
    self->branch_is_broken = self->branch.failed || self->branch.size > MAX_BRANCH_BYTES;
}

static void record_hash(past *self, tw_stage *stage, bool whole) {
    uint64_t hash = whole ? tw_world_hash(tw_stage_world(stage)) : tw_world_sample(tw_stage_world(stage));
    record(self, &(tw_record){tw_stage_moment(stage), .kind = whole ? TW_RECORD_CHECK : TW_RECORD_SAMPLE, &hash,
                              sizeof hash});
}

/* ---- Hooks ---- */

static void note_status(const past *self) {
    const tw_replay *replay = self->replay;
    tw_stage_set_status(replay->stage, replay->diverged   ? TW_STAGE_DIVERGED
                                       : replay->departed ? TW_STAGE_DEPARTED
                                                          : TW_STAGE_RECORDED);
}

static void after_tick(void *context, tw_stage *stage) {
    past *self = context;
    note_status(self);
    if (!self->replay->departed) return;
    record_hash(self, stage,
                tw_world_is_small(tw_stage_world(stage)) || tw_stage_moment(stage).tick % WHOLE_HASH_SPACING == 0);
}

static void on_entry(void *context, tw_stage *stage, const tw_entry *entry) {
    (void)stage;
    note_status(context);
    record(context, &(tw_record){{entry->tick, entry->place}, entry->author, entry->kind, entry->data, entry->size});
}

static void on_stray_write(void *context, tw_stage *stage) {
    (void)stage;
    ((past *)context)->branch_is_broken = true;
}

static void on_turn(void *context, tw_stage *stage) {
    past *self = context;
    note_status(self);
    if (!self->replay->diverged || self->halted) return;
    self->halted = true;
    tw_stage_report(stage, (tw_event){.kind = "divergence", .level = TW_VERBOSITY_ERROR}, "%s",
                    self->replay->divergence.message);
    tw_stage_pause(stage, 0);
}

/* The server starts the other child, so that this one survives it. */
static void on_delegate(void *context, tw_call *call, tw_message *order) {
    (void)context;
    tw_relay_end_hand_back(call, order);
}

/* ---- Resuming ---- */

static void describe_branch(past *self, tw_value *map) {
    const tw_replay *replay = self->replay;
    if (replay->departed) record_hash(self, replay->stage, true);
    if (replay->diverged || self->branch_is_broken) return;
    tw_value_put_uint(map, "position",
                      self->first_position + (replay->departed ? replay->departed_offset : replay->played));
    tw_value_put_uint(map, "tick", replay->departed ? replay->departed_tick : tw_stage_moment(replay->stage).tick);
    tw_value_put(map, "branch", tw_value_binary(tw_value_document(map), self->branch.data, self->branch.size));
}

/* The world is restored once here first, so that it is not the live process which finds out that that crashes. */
void tw_past_resume(tw_call *call) {
    tw_stage *stage = tw_call_stage(call);
    past *self = tw_stage_context(stage, TW_HOOKS_HISTORY);
    if (tw_stage_moment(stage).place) tw_stage_tick(stage);
    tw_message message = tw_message_create("resume");
    tw_problem problem;
    message.snapshot = tw_stage_snapshot(stage, NULL, &problem);
    self->job->call.problem = (tw_problem){0};
    tw_stage *trial =
        message.snapshot ? tw_child_job_restore(self->job, (tw_stage_desc){.workers = 1}, message.snapshot) : NULL;
    if (trial) {
        describe_branch(self, message.value);
        tw_relay_end_hand_back(call, &message);
    } else {
        tw_call_fail(call, TW_FAULT_UNAVAILABLE, "cannot resume: %s",
                     message.snapshot ? self->job->call.problem.message : problem.message);
    }
    tw_stage_destroy(trial);
    tw_message_free(&message);
}

/* ---- The job ---- */

static bool rebuild(past *self, uint64_t id) {
    tw_child_job *job = self->job;
    tw_replay_desc desc = {.stage = {.id = id, .epoch = tw_value_get_uint(job->order.value, "epoch", 0)},
                           .segment = tw_value_get_uint(job->order.value, "segment", 0)};
    tw_segment_info segment;
    tw_remote_timeline_describe(&job->timeline, desc.segment, &segment);
    self->first_position = segment.position;
    self->replay = tw_child_job_replay(job, desc);
    uint64_t tick = tw_value_get_uint(job->call.params, "tick", 0);
    bool verified;
    if (!self->replay || !tw_replay_seek(self->replay, tick,
                                         tw_value_get_uint(job->call.params, "version", TW_NO_VERSION), job, &verified))
        return false;
    tw_world_info info = tw_world_inspect(tw_stage_world(self->replay->stage));
    tw_value_put_uint(job->call.result, "world", id);
    tw_value_put_uint(job->call.result, "tick", info.tick);
    tw_value_put_uint(job->call.result, "version", info.version);
    tw_value_put_bool(job->call.result, "verified", verified);
    return true;
}

void tw_past_job(tw_child_job *job) {
    past self = {.job = job};
    uint64_t id = tw_value_get_uint(job->order.value, "world", 0);
    if (!rebuild(&self, id)) return;
    tw_stage *stage = self.replay->stage;
    tw_stage_hooks hooks = {.context = &self,
                            .on_turn = on_turn,
                            .after_tick = after_tick,
                            .on_entry = on_entry,
                            .on_transcript = on_entry,
                            .on_stray_write = on_stray_write,
                            .on_delegate = on_delegate};
    tw_stage_attach(stage, TW_HOOKS_HISTORY, &hooks);
    note_status(&self);

    tw_rpc_desc port = *job->port;
    port.inbox = tw_stage_inbox(stage);
    if (!tw_relay_end_start(&port, id, &job->channel, &job->call.problem)) return;
    tw_child_job_answer(job);
    tw_stage_run(stage);
}
