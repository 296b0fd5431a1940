/* history.blame: replays the kept segments, newest first, and looks at one field after every step, command and entry.
 */
#include <stdlib.h>
#include <string.h>

#include "history/seek.h"
#include "history/state.h"
#include "loop/advance.h"
#include "stepping/watchpoint.h"
#include "values/lookup.h"

enum { DEFAULT_WRITES = 10, MAX_RESULT_BYTES = 16 << 20 };

/* A Write, with a document of its own. */
typedef struct change {
    tw_document *document;
    tw_value *write;
} change;

typedef struct search {
    tw_history *history;
    tw_call *call;
    tw_stage_desc stage;
    char component[TW_MAX_NAME + 1], field[TW_MAX_PATH];
    tw_moment until;
    bool is_past; /* Entries at `until` came after it. */
    size_t limit;
    tw_value *writes;

    /* Of the segment being searched. */
    tw_stage *replayed;
    tw_watchpoint watch; /* Its path has no component until the type is there. */
    tw_moment step_start;
    change *ring; /* The latest `limit` changes. */
    size_t found;
} search;

/* ---- Watching the field ---- */

/* A type that a client defined appears in the course of a segment. */
static bool find_path(search *self) {
    if (self->watch.path.component) return true;
    const tw_type *type = tw_type_find(tw_stage_world(self->replayed), self->component);
    if (type && tw_path_resolve(&self->call->problem, type, self->field, &self->watch.path)) return true;
    self->watch.path.component = NULL;
    return false;
}

static const char *kind_name(tw_author author) {
    static const char *const names[] = {
        [TW_AUTHOR_HOST] = "host",     [TW_AUTHOR_SYSTEM] = "system", [TW_AUTHOR_COMMAND] = "command",
        [TW_AUTHOR_CLIENT] = "client", [TW_AUTHOR_PLAYER] = "player",
    };
    return names[author.kind];
}

static void look(search *self, uint64_t tick, tw_author author) {
    tw_world *world = tw_stage_world(self->replayed);
    if (!find_path(self) || !tw_watchpoint_changed(&self->watch, world)) return;
    change *noted = &self->ring[self->found++ % self->limit];
    tw_document_destroy(noted->document);
    tw_document *document = noted->document = tw_document_create(0);
    tw_value *write = noted->write = tw_value_map(document);
    tw_value_put_uint(write, "tick", tick);
    tw_value_put(write, "author", tw_stage_name_author(self->replayed, document, author));
    tw_value_put_string(write, "author_kind", kind_name(author));
    tw_value_put(write, "before", tw_watchpoint_value(&self->watch, document));
    tw_watchpoint_update(&self->watch, world);
    tw_value_put(write, "after", tw_watchpoint_value(&self->watch, document));
    if (tw_document_failed(document)) tw_call_fail_memory(self->call);
}

static tw_author author_of(tw_author_kind kind, const tw_system *system) {
    return (tw_author){kind, system ? tw_system_inspect(system).id : 0};
}

static void look_after_step(search *self, tw_author author) {
    if (tw_moment_compare(self->step_start, self->until) < 0) look(self, self->step_start.tick + 1, author);
}

static void look_after_outside_write(search *self, tw_author author) {
    tw_moment now = tw_stage_moment(self->replayed);
    int order = tw_moment_compare(now, self->until);
    if (order < 0 || (order == 0 && !self->is_past)) look(self, now.tick + (now.place > 0), author);
}

static void before_tick(void *context, tw_stage *stage) {
    (void)context;
    tw_stage_go_stepwise(stage);
}

static void before_step(void *context, tw_stage *stage) { ((search *)context)->step_start = tw_stage_moment(stage); }

static void after_command(void *context, tw_stage *stage, const tw_command_info *command) {
    (void)stage;
    look_after_step(context, author_of(TW_AUTHOR_COMMAND, command->recorder));
}

static void after_step(void *context, tw_stage *stage, tw_system *ran) {
    (void)stage;
    look_after_step(context, author_of(TW_AUTHOR_SYSTEM, ran));
}

static void on_entry(void *context, tw_stage *stage, const tw_entry *entry) {
    (void)stage;
    look_after_outside_write(context, entry->author);
}

static void on_cut(void *context) {
    search *self = context;
    look_after_outside_write(self, (tw_author){.kind = TW_AUTHOR_HOST});
}

/* ---- The search ---- */

static bool is_full(const search *self) {
    return tw_value_count(self->writes) == self->limit || tw_document_size(self->call->document) > MAX_RESULT_BYTES;
}

static void add_changes(search *self) {
    for (size_t i = self->found; i-- > 0 && !is_full(self);) {
        tw_value_push(self->writes, tw_value_copy(self->call->document, self->ring[i % self->limit].write));
    }
}

/* The newest version at which the field can have changed, up to the replay's keyframe. A shared value changes without
 * a stamp, and nothing says when a component went. */
static uint64_t latest_change(search *self) {
    tw_world *world = tw_stage_world(self->replayed);
    if (!self->watch.data.present || self->watch.path.component->kind != TW_KIND_DATA) return UINT64_MAX;
    uint32_t chunk = tw_entity_inspect(world, self->watch.entity).chunk;
    return tw_column_inspect(world, chunk, self->watch.path.component).change.version;
}

typedef struct segment_outcome {
    uint64_t first_tick;
    uint64_t latest_change;
    bool entity_was_born; /* In this segment, so that there is no more to find. */
} segment_outcome;

static bool replay_segment(search *self, tw_replay *replay, uint64_t oldest, segment_outcome *outcome) {
    self->replayed = replay->stage;
    self->watch.path.component = NULL;
    self->watch.data = (tw_component_data){0};
    self->found = 0;
    if (find_path(self)) tw_watchpoint_update(&self->watch, tw_stage_world(replay->stage));
    outcome->first_tick = tw_stage_moment(replay->stage).tick;
    outcome->latest_change = latest_change(self);
    bool existed = tw_entity_exists(tw_stage_world(replay->stage), self->watch.entity);

    tw_stage_hooks hooks = {.context = self,
                            .before_tick = before_tick,
                            .before_step = before_step,
                            .after_command = after_command,
                            .after_step = after_step,
                            .on_entry = on_entry};
    tw_stage_attach(replay->stage, TW_HOOKS_HISTORY, &hooks);
    replay->on_cut = on_cut;
    replay->context = self;
    uint64_t end = replay->end.tick < self->until.tick ? replay->end.tick : self->until.tick;
    uint64_t done = self->until.tick - end;
    while (!replay->diverged && !tw_tasks_give_up(&self->history->tasks, self->call) && tw_replay_advance(replay)) {
        if (++done % 64 == 0 && done <= self->until.tick - oldest)
            tw_call_progress(self->call, done, self->until.tick - oldest);
    }
    if (replay->diverged) tw_replay_report_divergence(replay, self->call, tw_stage_events(self->history->live));
    if (self->call->problem.fault) return false;
    add_changes(self);
    outcome->entity_was_born =
        !existed && (self->found || tw_entity_exists(tw_stage_world(replay->stage), self->watch.entity));
    return true;
}

/* False when the search ends here: it has failed, or the segment has gone in the meantime. */
static bool search_segment(search *self, uint64_t segment, uint64_t oldest, segment_outcome *outcome) {
    tw_replay_desc desc = {self->stage, &self->history->timeline, segment, .one_segment = true};
    tw_problem problem = {0};
    tw_replay *replay = tw_replay_create(&desc, &problem);
    if (!replay && problem.fault != TW_FAULT_NOT_FOUND) {
        tw_call_fail(self->call, TW_FAULT_UNAVAILABLE, "cannot replay: %s", problem.message);
    }
    bool searched = replay && replay_segment(self, replay, oldest, outcome);
    tw_replay_destroy(replay);
    return searched;
}

/* Whether a segment began at or after the field's latest change, which is known from a later keyframe. */
static bool is_quiet(search *self, uint64_t segment, segment_outcome *outcome) {
    tw_snapshot *keyframe = tw_timeline_keyframe(&self->history->timeline, segment);
    if (!keyframe) return false;
    tw_snapshot_info info = tw_snapshot_inspect(keyframe);
    tw_snapshot_destroy(keyframe);
    if (info.version >= outcome->latest_change) outcome->first_tick = info.tick;
    return info.version >= outcome->latest_change;
}

static void destroy(search *self) {
    for (size_t i = 0; self->ring && i < self->limit; i++) tw_document_destroy(self->ring[i].document);
    free(self->ring);
    tw_watchpoint_free(&self->watch);
    tw_game_release(self->stage.game);
    free(self);
}

static void run(void *context) {
    search *self = context;
    tw_call *call = self->call;
    tw_timeline *timeline = &self->history->timeline;
    tw_timeline_info kept = tw_timeline_inspect(timeline);
    segment_outcome outcome = {.first_tick = self->until.tick, .latest_change = UINT64_MAX};
    uint64_t segment = kept.first + kept.segments - 1;
    bool goes_on = kept.segments > 0;
    if (self->until.tick < kept.end.tick) goes_on = tw_timeline_find(timeline, self->until.tick + 1, &segment);
    for (; goes_on && segment >= kept.first && !is_full(self) && !outcome.entity_was_born; segment--) {
        goes_on = is_quiet(self, segment, &outcome) || search_segment(self, segment, kept.oldest, &outcome);
    }
    tw_value_put_uint(call->result, "oldest", outcome.first_tick);
    destroy(self);
    tw_call_release(call);
}

static bool read_parameters(tw_call *call, search *self) {
    tw_world *world = tw_call_world(call);
    if (!tw_lookup_reference(&call->problem, world, tw_value_get(call->params, "entity"), &self->watch.entity))
        return false;
    const tw_type *type = tw_lookup_component(&call->problem, world, tw_value_get_text(call->params, "component", ""));
    tw_path path;
    if (!type || !tw_path_resolve(&call->problem, type, tw_value_get_text(call->params, "field", NULL), &path))
        return false;
    memcpy(self->component, type->name, strlen(type->name) + 1);
    memcpy(self->field, path.field, sizeof self->field);
    self->limit = tw_value_get_uint(call->params, "limit", DEFAULT_WRITES);
    self->ring = calloc(self->limit, sizeof *self->ring);
    return self->ring || tw_call_fail_memory(call);
}

void tw_history_blame(tw_call *call) {
    tw_stage *stage = tw_call_stage(call);
    tw_history *history = tw_call_history(call);
    tw_stage_status status = tw_stage_inspect(stage).status;
    if (status == TW_STAGE_DEPARTED || status == TW_STAGE_DIVERGED) {
        tw_call_fail(call, TW_FAULT_CONFLICT, "this copy has %s from history, which cannot explain its values",
                     tw_stage_status_name(status));
        return;
    }
    if (stage == history->live) tw_recorder_check(&history->recorder);
    tw_timeline_info kept = tw_timeline_inspect(&history->timeline);
    if (!kept.segments || tw_stage_moment(stage).tick < kept.oldest) {
        tw_history_refuse_tick(call, tw_stage_moment(stage).tick);
        return;
    }
    search *self = malloc(sizeof *self);
    if (!self) {
        tw_call_fail_memory(call);
        return;
    }
    *self = (search){
        .history = history,
        .call = call,
        .stage = {.config = tw_stage_inspect(stage).config,
                  .game = tw_game_retain(tw_stage_game(stage)),
                  .workers = tw_replay_workers(tw_stage_inspect(stage).config)},
        .until = tw_stage_moment(stage),
        .is_past = stage != history->live,
        .writes = tw_value_put_array(call->result, "writes"),
    };
    if (!read_parameters(call, self) || !tw_tasks_start(&history->tasks, call, run, self)) destroy(self);
}
