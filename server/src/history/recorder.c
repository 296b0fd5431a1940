/* Decides when the live world is hashed, when it gets a keyframe, and which keyframes go to the disk. */
#include "history/recorder.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <tickwire/inspect.h>

#include "base/clock.h"
#include "history/copy.h"
#include "history/sample.h"
#include "loop/journal.h"

#define CHECKPOINT_PERIOD (10 * TW_SECOND)
#define POLL_PERIOD (50 * TW_MILLISECOND)

enum {
    MIN_SPACING = 60,  /* Ticks between keyframes. */
    MAX_SPACING = 600, /* Also between checkpoints. */
    WANTED_SECONDS = 75,
    BYTES_PER_TICK = 128 << 10, /* That keyframes may copy, on average. */
    MAX_JOURNAL = 4 << 20,      /* Bytes between keyframes, and between checkpoints. */
    MAX_SAVERS = 256,
};

static void pass_on(tw_recorder *self, const tw_record *added) {
    tw_timeline_append(self->timeline, added);
    if (self->writer) tw_file_writer_append(self->writer, added);
    self->since_keyframe.journal_size += TW_RECORD_HEAD_SIZE + added->size;
    self->since_checkpoint.journal_size += TW_RECORD_HEAD_SIZE + added->size;
}

static void record(tw_recorder *self, const tw_record *added) {
    if (self->interrupted) return;
    tw_record held;
    for (size_t offset = 0; tw_journal_read(&self->transcripts, &offset, &held);) pass_on(self, &held);
    self->transcripts.size = 0;
    pass_on(self, added);
}

static void check(tw_recorder *self) {
    if (!self->unchecked || self->interrupted) return;
    uint64_t hash = tw_world_hash(tw_stage_world(self->stage));
    record(self, &(tw_record){tw_stage_moment(self->stage), .kind = TW_RECORD_CHECK, &hash, sizeof hash});
    self->unchecked = false;
}

void tw_recorder_check(tw_recorder *recorder) {
    tw_stage_check_version(recorder->stage);
    check(recorder);
}

static const char *describe(tw_recorder *self, const tw_stage *stage) {
    uint32_t types = tw_type_count(tw_stage_world(stage));
    if (!self->description || self->described_types != types) {
        free(self->description);
        self->description = tw_origin_write(stage, &self->build);
        self->described_types = types;
    }
    return self->description;
}

const char *tw_recorder_describe(tw_recorder *recorder) { return describe(recorder, recorder->stage); }

/* ---- Keyframes ---- */

/* Keyframes are as close as the tick can afford, and as lets the budget reach back a good minute. */
static uint64_t choose_spacing(const tw_recorder *self, size_t size, double hz) {
    if (!self->timeline->budget) return MAX_SPACING;
    double for_budget = (double)size * WANTED_SECONDS * hz / (double)self->timeline->budget;
    double for_tick = (double)size / BYTES_PER_TICK;
    double spacing = for_budget > for_tick ? for_budget : for_tick;
    return spacing < MIN_SPACING ? MIN_SPACING : spacing > MAX_SPACING ? MAX_SPACING : (uint64_t)spacing;
}

static size_t size_of_rows(const tw_world *world) {
    size_t size = 0;
    for (uint32_t id = 0; id < tw_archetype_count(world); id++) {
        tw_archetype_info info = tw_archetype_inspect(world, id);
        size += (size_t)info.entities * (info.chunk_size / info.capacity);
    }
    return size;
}

static void note_fit(tw_recorder *self) {
    bool too_large = self->timeline->budget && !tw_timeline_inspect(self->timeline).segments;
    if (too_large && !self->too_large) {
        tw_logger_write(tw_stage_logger(self->stage), TW_VERBOSITY_WARN,
                        "no history is kept: the world does not fit in %zu MiB (--history-mb)",
                        self->timeline->budget >> 20);
    }
    self->too_large = too_large;
}

/* Gives no keyframe, and succeeds, if nothing could keep it. */
static bool make_keyframe(tw_recorder *self, tw_stage *stage, tw_snapshot **keyframe, tw_problem *problem) {
    *keyframe = NULL;
    if (!self->writer && size_of_rows(tw_stage_world(stage)) >= self->timeline->budget) return true;
    tw_snapshot_desc desc = {.previous = self->latest, .allocator = tw_keyframe_pool_allocator(self->pool)};
    *keyframe = tw_stage_snapshot(stage, &desc, problem);
    return *keyframe != NULL;
}

static void keep_keyframe(tw_recorder *self, const tw_stage *stage, tw_snapshot *keyframe) {
    tw_world_info info = tw_world_inspect(tw_stage_world(stage));
    if (keyframe) {
        self->spacing = choose_spacing(self, tw_snapshot_inspect(keyframe).unshared_size, info.hz);
        tw_timeline_add(self->timeline, keyframe, self->interrupted);
    } else {
        tw_timeline_truncate(self->timeline, 0);
    }
    tw_snapshot_destroy(self->latest);
    self->latest = keyframe;
    self->since_keyframe = (tw_backlog){.tick = info.tick};
    self->unchecked = self->interrupted = false;
    self->transcripts.size = 0;
    tw_keyframe_pool_restock(self->pool);
    note_fit(self);
}

static void order_checkpoint(tw_recorder *self, const tw_stage *stage, tw_checkpoint_kind kind) {
    assert(self->latest && !self->interrupted);
    const char *description = describe(self, stage);
    if (!tw_file_writer_checkpoint(self->writer, self->latest, description, kind, &self->savers)) return;
    self->since_checkpoint = self->since_keyframe;
    self->checkpoint_time = tw_monotonic_ns();
}

static bool checkpoint_is_due(const tw_recorder *self) {
    return self->savers.count || self->since_keyframe.tick - self->since_checkpoint.tick >= MAX_SPACING ||
           self->since_checkpoint.journal_size >= MAX_JOURNAL ||
           tw_monotonic_ns() - self->checkpoint_time >= CHECKPOINT_PERIOD;
}

static void take_keyframe(tw_recorder *self) {
    assert(!tw_stage_moment(self->stage).place);
    bool cut = self->interrupted;
    check(self);
    tw_snapshot *keyframe;
    tw_problem problem;
    if (!make_keyframe(self, self->stage, &keyframe, &problem)) {
        tw_logger_write(tw_stage_logger(self->stage), TW_VERBOSITY_WARN, "cannot take a keyframe: %s", problem.message);
        self->since_keyframe = (tw_backlog){.tick = tw_stage_moment(self->stage).tick};
        tw_waiters_tell(&self->savers, problem.message);
        return;
    }
    keep_keyframe(self, self->stage, keyframe);
    if (!self->writer) return;
    tw_file_writer_status status = tw_file_writer_inspect(self->writer);
    if (cut || (status.failing && !status.busy)) order_checkpoint(self, self->stage, TW_CHECKPOINT_ALONE);
    else if (checkpoint_is_due(self)) order_checkpoint(self, self->stage, TW_CHECKPOINT_FOLLOWS);
}

bool tw_recorder_restart(tw_recorder *recorder, const tw_restart *restart, tw_problem *problem) {
    tw_stage *next = restart->next;
    assert(!tw_stage_moment(next).place);
    assert(restart->kept_ticks <= tw_stage_moment(next).tick);
    tw_snapshot *keyframe;
    if (!make_keyframe(recorder, next, &keyframe, problem)) return false;
    if (restart->branch) tw_timeline_graft(recorder->timeline, restart->branch);
    else tw_timeline_truncate(recorder->timeline, restart->kept_ticks);
    recorder->interrupted = true;
    keep_keyframe(recorder, next, keyframe);

    tw_game *game = tw_stage_game(next);
    if (game != tw_stage_game(recorder->stage))
        recorder->build = tw_origin_build(game, &tw_stage_inspect(next).config->world);
    free(recorder->description);
    recorder->description = NULL;
    if (restart->waiter.done) tw_waiters_add(&recorder->savers, restart->waiter);
    if (recorder->writer)
        order_checkpoint(recorder, next, restart->backs_up ? TW_CHECKPOINT_LOSSY : TW_CHECKPOINT_ALONE);
    return true;
}

/* ---- The disk ---- */

static void answer(void *context, const char *failure) {
    tw_call *call = context;
    if (failure) {
        const char *prefix = call->method->flags & TW_METHOD_EDITS ? "the edit was made, but is not on disk: " : "";
        tw_call_fail(call, TW_FAULT_UNAVAILABLE, "%s%s", prefix, failure);
    }
    tw_call_release(call);
}

tw_waiter tw_recorder_hold(tw_call *call) {
    tw_call_hold(call);
    return (tw_waiter){answer, call};
}

static void flush(tw_recorder *self, tw_waiter waiter) {
    if (self->interrupted)
        waiter.done(waiter.context, "the program wrote to the world within this tick; finish it first");
    else tw_file_writer_flush(self->writer, waiter);
}

void tw_recorder_save(tw_recorder *recorder, tw_waiter waiter) {
    tw_stage_check_version(recorder->stage);
    if (tw_stage_moment(recorder->stage).place || recorder->savers.count >= MAX_SAVERS) {
        flush(recorder, waiter);
        return;
    }
    tw_waiters_add(&recorder->savers, waiter);
    if (!tw_file_writer_inspect(recorder->writer).busy) take_keyframe(recorder);
}

static void report_disk(tw_recorder *self, const tw_file_writer_status *status) {
    if (status->failing == self->disk_failing) return;
    self->disk_failing = status->failing;
    self->disk_failure = status->failure;
    tw_stage_refuse_durable(self->stage, status->failing ? self->disk_failure.message : NULL);
    const tw_logger *logger = tw_stage_logger(self->stage);
    if (status->failing) {
        tw_logger_write(logger, TW_VERBOSITY_ERROR, "%s; the world runs on, and the file still has tick %" PRIu64,
                        status->failure.message, status->tick);
    } else {
        tw_logger_write(logger, TW_VERBOSITY_INFO, "the world file is being written again");
    }
}

/* Whether the writer needs a keyframe that cannot wait for ticks, which may not be running. */
static bool poll_disk(tw_recorder *self) {
    int64_t now = tw_monotonic_ns();
    if (now < self->poll_time) return false;
    self->poll_time = now + POLL_PERIOD;
    tw_file_writer_status status = tw_file_writer_inspect(self->writer);
    report_disk(self, &status);
    if (status.busy) return false;
    bool retries = status.failing && tw_stage_is_paused(self->stage) && now >= self->retry_time;
    if (retries) self->retry_time = now + TW_SECOND;
    return retries || self->savers.count;
}

/* ---- Hooks ---- */

static bool journal_is_long(const tw_recorder *self) {
    size_t size = self->since_keyframe.journal_size, budget = self->timeline->budget;
    return size >= MAX_JOURNAL || (budget && size >= budget / 8);
}

static void on_turn(void *context, tw_stage *stage) {
    tw_recorder *self = context;
    tw_stage_check_version(stage);
    bool wanted = (self->writer && poll_disk(self)) || journal_is_long(self);
    if (wanted && !tw_stage_moment(stage).place) take_keyframe(self);
}

static void after_tick(void *context, tw_stage *stage) {
    tw_recorder *self = context;
    tw_world_info info = tw_world_inspect(tw_stage_world(stage));
    self->unchecked = true;
    if (self->hashes_every_tick || tw_world_is_small(tw_stage_world(stage))) {
        check(self);
    } else {
        uint64_t sample = tw_world_sample(tw_stage_world(stage));
        record(self, &(tw_record){{info.tick, 0}, .kind = TW_RECORD_SAMPLE, &sample, sizeof sample});
    }
    if (self->interrupted || info.tick - self->since_keyframe.tick >= self->spacing) take_keyframe(self);
}

static void after_step(void *context, tw_stage *stage, tw_system *ran) {
    (void)stage, (void)ran;
    ((tw_recorder *)context)->unchecked = true;
}

static void on_entry(void *context, tw_stage *stage, const tw_entry *entry) {
    (void)stage;
    tw_recorder *self = context;
    record(self, &(tw_record){{entry->tick, entry->place}, entry->author, entry->kind, entry->data, entry->size});
    self->unchecked = true;
}

/* It is held back until the tick ends, or something else is recorded within it. So a tick that crashes leaves nothing,
 * and the world is recovered before it. */
static void on_transcript(void *context, tw_stage *stage, const tw_entry *entry) {
    (void)stage;
    tw_recorder *self = context;
    tw_journal_append(&self->transcripts,
                      &(tw_record){{entry->tick, entry->place}, entry->author, entry->kind, entry->data, entry->size});
    self->interrupted |= self->transcripts.failed;
    if (self->transcripts.failed) tw_bytes_free(&self->transcripts);
}

static void on_stray_write(void *context, tw_stage *stage) {
    tw_recorder *self = context;
    self->interrupted = true;
    if (!tw_stage_moment(stage).place) take_keyframe(self);
}

static void on_durable(void *context, tw_stage *stage, tw_call *call) {
    tw_stage_check_version(stage);
    flush(context, tw_recorder_hold(call));
}

void tw_recorder_attach(tw_recorder *recorder) {
    recorder->attached = true;
    recorder->unchecked = !recorder->latest; /* A file's journal need not end with a whole hash. */
    if (!recorder->writer && !recorder->timeline->budget) return;
    tw_stage_attach(recorder->stage, TW_HOOKS_RECORD,
                    &(tw_stage_hooks){
                        .context = recorder,
                        .on_turn = on_turn,
                        .after_step = after_step,
                        .after_tick = after_tick,
                        .on_entry = on_entry,
                        .on_transcript = on_transcript,
                        .on_stray_write = on_stray_write,
                        .on_durable = recorder->writer ? on_durable : NULL,
                    });
}

static void log_failure(void *context, const char *failure) {
    if (failure) tw_logger_write(context, TW_VERBOSITY_ERROR, "the last checkpoint failed: %s", failure);
}

/* The last checkpoint replaces the rest if the writer is too busy to take one that follows. */
void tw_recorder_finish(tw_recorder *recorder) {
    if (recorder->writer && recorder->attached) {
        tw_recorder_save(recorder, (tw_waiter){log_failure, (void *)tw_stage_logger(recorder->stage)});
        tw_problem problem;
        if (recorder->savers.count && !tw_stage_moment(recorder->stage).place) {
            tw_recorder_restart(recorder, &(tw_restart){.next = recorder->stage}, &problem);
        }
    }
    tw_waiters_tell(&recorder->savers, "the server is stopping");
    tw_snapshot_destroy(recorder->latest);
    tw_bytes_free(&recorder->transcripts);
    free(recorder->description);
}
