/* Feeds a stage its journal, from the stage's own hooks. */
#include "history/replay.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "history/remote_timeline.h"
#include "history/sample.h"
#include "loop/advance.h"
#include "loop/journal.h"

/* So much is copied ahead, that a replay which stands still for long outlasts the timeline's oldest segments. */
enum { READ_AHEAD = 1 << 20 };

static void diverge(tw_replay *self, uint64_t tick, const tw_problem *how) {
    if (self->diverged || self->departed) return;
    self->diverged = true;
    self->diverged_tick = tick;
    self->divergence = *how;
}

static void depart(tw_replay *self, uint64_t tick) {
    if (self->departed) return;
    self->departed = true;
    self->departed_tick = tick;
    self->departed_offset = self->played;
    tw_stage_give_transcript(self->stage, NULL);
}

/* Fetches up to the next cut, so that the bookmark names the keyframe to jump to when that is played. */
static void fetch(tw_replay *self) {
    assert(self->offset == self->journal.size);
    self->journal.size = self->offset = 0;
    for (tw_fetch outcome = TW_FETCH_MORE; outcome == TW_FETCH_MORE && self->journal.size < READ_AHEAD;) {
        outcome = self->remote_timeline
                      ? tw_remote_timeline_fetch(self->remote_timeline, &self->bookmark, &self->journal, &self->end)
                      : tw_timeline_fetch(self->timeline, &self->bookmark, &self->journal, &self->end);
        self->exhausted = self->one_segment || outcome == TW_FETCH_LOST;
        if (self->exhausted) return;
    }
}

/* The next record, and the offset after it. */
static bool peek(tw_replay *self, tw_record *record, size_t *after) {
    if (self->offset == self->journal.size && !self->exhausted) fetch(self);
    *after = self->offset;
    return tw_journal_read(&self->journal, after, record);
}

static void check(tw_replay *self, const tw_record *record) {
    if (self->departed || self->diverged) return;
    bool whole = record->kind == TW_RECORD_CHECK;
    uint64_t recorded, tick = record->moment.tick;
    uint64_t hash = whole ? tw_world_hash(tw_stage_world(self->stage)) : tw_world_sample(tw_stage_world(self->stage));
    memcpy(&recorded, record->body, sizeof recorded);
    if (hash == recorded) {
        if (whole) self->checked = tick;
        self->checks += whole;
        return;
    }
    tick += record->moment.place > 0;
    tw_problem when, how;
    if (tick <= self->checked + 1) tw_problem_set(&when, "at tick %" PRIu64, tick);
    else tw_problem_set(&when, "between ticks %" PRIu64 " and %" PRIu64, self->checked + 1, tick);
    tw_problem_set(&how, "the replay diverged %s: %s is %016" PRIx64 ", but %016" PRIx64 " was recorded", when.message,
                   whole ? "its hash" : "the hash of a sample", hash, recorded);
    diverge(self, tick, &how);
}

static bool restore_keyframe(tw_replay *self, tw_problem *problem) {
    uint64_t segment = self->bookmark.segment;
    tw_snapshot *keyframe = self->remote_timeline ? tw_remote_timeline_keyframe(self->remote_timeline, segment)
                                                  : tw_timeline_keyframe(self->timeline, segment);
    if (!keyframe) return tw_problem_fail(problem, TW_FAULT_NOT_FOUND, "history no longer goes back that far");
    bool restored = tw_stage_restore(self->stage, keyframe, &self->restore, problem);
    tw_snapshot_destroy(keyframe);
    if (restored) self->checked = tw_stage_moment(self->stage).tick;
    return restored;
}

static void jump(tw_replay *self, const tw_record *record) {
    if (self->stops_at_cut) depart(self, tw_stage_moment(self->stage).tick);
    if (self->departed) return;
    tw_problem problem = {0};
    if (!restore_keyframe(self, &problem)) {
        diverge(self, record->moment.tick, &problem);
        return;
    }
    self->cuts++;
    if (self->on_cut) self->on_cut(self->context);
}

static void apply(tw_replay *self, const tw_record *record) {
    tw_entry entry = {.author = record->author, .kind = record->kind, .data = record->body, .size = record->size};
    if (tw_entry_is_transcript(entry.kind, entry.author)) {
        bool is_due = tw_moment_compare(record->moment, tw_stage_moment(self->stage)) == 0;
        if (is_due && !self->departed) tw_stage_give_transcript(self->stage, &entry);
        return;
    }
    tw_problem cause = {.message = "it changed nothing"}, how;
    assert(!self->feeding);
    self->feeding = true;
    bool applied = tw_stage_apply(self->stage, &entry, &cause);
    self->feeding = false;
    if (applied) return;
    tw_problem_set(&how, "a write made after tick %" PRIu64 " cannot be made again: %s", record->moment.tick,
                   cause.message);
    if (!self->failed_entries++) self->entry_failure = how;
    diverge(self, record->moment.tick, &how);
}

/* Plays the next record, which ends at `after`. */
static void play(tw_replay *self, const tw_record *record, size_t after) {
    self->played += after - self->offset;
    self->offset = after;
    if (record->kind == TW_RECORD_CHECK || record->kind == TW_RECORD_SAMPLE) check(self, record);
    else if (record->kind == TW_RECORD_CUT) jump(self, record);
    else if (record->kind < TW_RECORD_MARK) apply(self, record);
}

static bool has_arrived(const tw_replay *self) {
    return self->last_version != TW_NO_VERSION &&
           tw_world_inspect(tw_stage_world(self->stage)).version >= self->last_version;
}

/* Plays all that is due, and what is overdue because other code took fewer steps. */
static void play_due(tw_replay *self) {
    tw_record record;
    for (size_t after; !has_arrived(self) && peek(self, &record, &after);) {
        tw_moment now = tw_stage_moment(self->stage);
        if (tw_moment_compare(record.moment, now) > 0) {
            if (record.moment.tick == now.tick) tw_stage_go_stepwise(self->stage);
            return;
        }
        play(self, &record, after);
    }
}

static void before_running(void *context, tw_stage *stage) {
    (void)stage;
    play_due(context);
}

/* Whether the records at this moment lead to the cut of a resume. A fetch never goes past a cut. */
static bool stands_before_resume(tw_replay *self) {
    tw_moment now = tw_stage_moment(self->stage);
    tw_record record;
    size_t after;
    for (bool has_record = peek(self, &record, &after); has_record && tw_moment_compare(record.moment, now) == 0;
         has_record = tw_journal_read(&self->journal, &after, &record)) {
        if (record.kind == TW_RECORD_CUT) return record.author.kind == TW_AUTHOR_CLIENT;
    }
    return false;
}

void tw_replay_pass_resume(tw_replay *replay) {
    while (!replay->waits_at_resume && !replay->departed && stands_before_resume(replay)) {
        tw_record record = {0};
        for (size_t after; record.kind != TW_RECORD_CUT && peek(replay, &record, &after);) play(replay, &record, after);
    }
}

/* Plays the tick's own hashes. Entries at this moment came after it had ended, so they wait; and so does a cut, unless
 * it stands in place of the hashes because the tick itself cannot be replayed. */
static void after_tick(void *context, tw_stage *stage) {
    tw_replay *self = context;
    tw_moment now = tw_stage_moment(stage);
    if (now.tick > self->end.tick) {
        depart(self, now.tick - 1);
        self->exhausted = true;
    }
    bool settled = false;
    tw_record record;
    for (size_t after; peek(self, &record, &after);) {
        int order = tw_moment_compare(record.moment, now);
        bool waits = record.kind < TW_RECORD_MARK || (record.kind == TW_RECORD_CUT && settled);
        if (order > 0 || (order == 0 && waits)) break;
        play(self, &record, after);
        settled |= order == 0;
    }
    tw_replay_pass_resume(self);
}

static void on_entry(void *context, tw_stage *stage, const tw_entry *entry) {
    (void)stage, (void)entry;
    tw_replay *self = context;
    if (!self->feeding) depart(self, tw_stage_moment(self->stage).tick);
}

/* A recorded system has run for real. Within the record that is for a hash to judge, or a cut to make good. */
static void on_transcript(void *context, tw_stage *stage, const tw_entry *entry) {
    tw_replay *self = context;
    if (tw_moment_compare(tw_stage_moment(stage), self->end) >= 0) depart(self, entry->tick);
}

/* Takes the stage, which may be NULL, also if it fails. */
static tw_replay *follow(tw_stage *stage, tw_timeline *timeline, tw_channel *remote_timeline, tw_bookmark bookmark,
                         tw_problem *problem) {
    if (!stage) return NULL;
    tw_replay *self = malloc(sizeof *self);
    if (!self) {
        tw_stage_destroy(stage);
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    *self = (tw_replay){.stage = stage,
                        .timeline = timeline,
                        .remote_timeline = remote_timeline,
                        .last_version = TW_NO_VERSION,
                        .bookmark = bookmark};
    tw_stage_hooks hooks = {
        .context = self,
        .before_tick = before_running,
        .before_step = before_running,
        .after_tick = after_tick,
        .on_entry = on_entry,
        .on_transcript = on_transcript,
    };
    tw_stage_attach(stage, TW_HOOKS_REPLAY, &hooks);
    return self;
}

tw_replay *tw_replay_create(const tw_replay_desc *desc, tw_problem *problem) {
    tw_stage_desc stage = desc->stage;
    stage.replaying = true;
    tw_replay *self = follow(tw_stage_create(&stage, problem), desc->timeline, desc->remote_timeline,
                             (tw_bookmark){desc->segment, 0}, problem);
    if (!self) return NULL;
    self->one_segment = desc->one_segment;
    self->restore = desc->restore;
    if (restore_keyframe(self, problem)) {
        fetch(self);
        return self;
    }

    tw_replay_destroy(self);
    return NULL;
}

tw_replay *tw_replay_fork(const tw_replay *replay, tw_problem *problem) {
    tw_stage *stage = replay->stage;
    assert(!tw_stage_moment(stage).place);
    tw_stage_desc desc = {.config = tw_stage_inspect(stage).config, .game = tw_stage_game(stage), .replaying = true};
    desc.workers = tw_replay_workers(tw_stage_inspect(stage).config);
    tw_replay *self = follow(tw_stage_copy(stage, &desc, NULL, problem), replay->timeline, replay->remote_timeline,
                             replay->bookmark, problem);
    if (!self) return NULL;
    self->end = replay->end;
    self->checked = replay->checked;
    self->exhausted = replay->exhausted;
    if (replay->offset < replay->journal.size) {
        tw_bytes_append(&self->journal, replay->journal.data + replay->offset, replay->journal.size - replay->offset);
    }
    if (!self->journal.failed) return self;
    tw_problem_set(problem, "out of memory");
    tw_replay_destroy(self);
    return NULL;
}

void tw_replay_destroy(tw_replay *replay) {
    if (!replay) return;
    if (replay->stage) tw_stage_destroy(replay->stage);
    tw_bytes_free(&replay->journal);
    free(replay);
}

tw_stage *tw_replay_detach(tw_replay *replay) {
    tw_stage *stage = replay->stage;
    tw_stage_detach(stage, TW_HOOKS_REPLAY);
    replay->stage = NULL;
    tw_replay_destroy(replay);
    return stage;
}

void tw_replay_apply_due(tw_replay *replay) { play_due(replay); }

bool tw_replay_advance(tw_replay *replay) {
    tw_stage *stage = replay->stage;
    play_due(replay);
    tw_moment from = tw_stage_moment(stage), end = replay->end;
    if (from.tick < end.tick) {
        tw_stage_tick(stage);
        return tw_stage_moment(stage).tick > from.tick;
    }
    if (tw_moment_compare(from, end) < 0) {
        tw_stage_go_stepwise(stage);
        bool has_step = tw_stage_begin_tick(stage);
        while (has_step && tw_moment_compare(tw_stage_moment(stage), end) < 0) has_step = tw_stage_step(stage);
        play_due(replay);
        /* A journal that was cut off just after a transcript has that step too. */
        if (tw_stage_has_transcript(stage)) tw_stage_step(stage);
    }
    return false;
}

/* Each tick is traced, so that its schedule can be asked for. */
void tw_replay_go_to_version(tw_replay *replay, uint64_t version) {
    tw_stage *stage = replay->stage;
    replay->last_version = version;
    for (play_due(replay); !has_arrived(replay) && !replay->diverged; play_due(replay)) {
        tw_moment from = tw_stage_moment(stage);
        if (tw_moment_compare(from, replay->end) >= 0) break;
        tw_stage_probe(stage, TW_PROBE_TRACE);
        if (from.place) tw_stage_step(stage);
        else tw_stage_begin_tick(stage);
        if (tw_moment_compare(tw_stage_moment(stage), from) == 0) break;
    }
    replay->last_version = TW_NO_VERSION;
}
