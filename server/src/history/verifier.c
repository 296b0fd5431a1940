/* Keeps a twin of the live world in step with it, and names the system and the components where their hashes differ.
 *
 * The live world waits for the twin after each step, since a difference can only be looked into while both stand there.
 * But it does not wait long. A twin that is late is left to answer, crash or hang in its own time, and until it has,
 * nothing is verified. */
#include "history/verifier.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/clock.h"
#include "history/copy.h"
#include "history/twin.h"
#include "loop/advance.h"
#include "loop/pace.h"
#include "values/lookup.h"

/* A running world waits this long at first, and twice as long after each answer that came too late. */
#define LEAST_PATIENCE (50 * TW_MILLISECOND)
#define MOST_PATIENCE (3 * TW_SECOND)
#define BEAT_PERIOD (100 * TW_MILLISECOND)

enum {
    /* A new twin lacks whatever the game keeps outside the world, as a past world would, and so shows that up. */
    TWIN_TICKS = 60,
    MAX_REPORTED_HOOKS = 128,
    REST_TICKS = 600, /* After a twin has failed. */
};

typedef enum twin_state { TWIN_NONE, TWIN_IN_STEP, TWIN_LATE } twin_state;

struct tw_verifier {
    tw_children *children;
    tw_child_process twin;
    twin_state state;
    uint64_t tick;           /* In progress. */
    uint64_t next_twin_tick; /* At which a new twin is due. */
    int64_t patience;
    bool has_failed; /* That has been said, and no tick has been verified since. */
    uint8_t reported[TW_MAX_SYSTEMS / 8 + 1];
    uint64_t reported_hooks[MAX_REPORTED_HOOKS]; /* The hashes of their names. */
    size_t reported_hook_count;
};

/* ---- Talking to the twin ---- */

static void drop_twin(tw_verifier *self) {
    if (self->state != TWIN_NONE) tw_children_close(self->children, &self->twin);
    self->state = TWIN_NONE;
    self->next_twin_tick = 0;
}

static void give_up(tw_verifier *self, tw_stage *stage, const char *cause, const tw_value *report) {
    drop_twin(self);
    self->next_twin_tick = self->tick + REST_TICKS;
    if (self->has_failed) return;
    self->has_failed = true;
    tw_problem line;
    tw_problem_set(&line, "cannot verify: %s", cause);
    tw_event event = {report ? "divergence" : "log", report ? TW_VERBOSITY_ERROR : TW_VERBOSITY_WARN,
                      .system = tw_value_get_text(report, "system", NULL)};
    tw_stage_announce(stage, event, line.message);
    const tw_value *calls = tw_value_get(report, "backtrace");
    for (size_t i = 0; i < tw_value_count(calls); i++) {
        const char *call = tw_value_text(tw_value_at(calls, i));
        if (call) tw_logger_write(tw_stage_logger(stage), TW_VERBOSITY_ERROR, "  %s", call);
    }
}

/* False if there is no answer by the deadline; the twin may then be gone. */
static bool listen_to_twin(tw_verifier *self, tw_stage *stage, int64_t deadline, tw_message *answer) {
    tw_child_failure failure = {0};
    tw_child_event event = tw_children_await(self->children, &self->twin, deadline, answer, &failure);
    if (event == TW_CHILD_ENDED) give_up(self, stage, failure.problem.message, failure.report);
    tw_message_free(&failure.message);
    if (event != TW_CHILD_MESSAGE) return false;
    if (!tw_value_get(answer->value, "fault")) return true;
    give_up(self, stage, tw_value_get_text(answer->value, "message", ""), NULL);
    tw_message_free(answer);
    return false;
}

/* The wait is not the live game's own time, so it does not count towards a hang. */
static bool ask(tw_verifier *self, tw_stage *stage, tw_message question, int64_t patience, tw_message *answer) {
    tw_rescuer *rescuer = self->children->config->rescuer;
    uint32_t depth = tw_rescuer_suspend(rescuer);
    tw_channel_send(&self->twin.channel, &question);
    bool answered = false;
    for (int64_t left = patience; left > 0 && !answered && self->state == TWIN_IN_STEP; left -= BEAT_PERIOD) {
        if (left < patience) tw_stage_beat(stage);
        answered = listen_to_twin(self, stage, tw_monotonic_ns() + (left < BEAT_PERIOD ? left : BEAT_PERIOD), answer);
    }
    tw_rescuer_resume(rescuer, depth);
    if (!answered && self->state == TWIN_IN_STEP) self->state = TWIN_LATE;
    return answered;
}

static void make_twin(tw_verifier *self, tw_stage *stage) {
    drop_twin(self);
    tw_problem problem = {0};
    tw_message order = tw_message_create("twin");
    order.snapshot = tw_stage_snapshot(stage, NULL, &problem);
    const tw_game *game = tw_stage_game(stage);
    if (order.snapshot &&
        tw_children_start(self->children, &self->twin, game, (tw_spawn_request){.is_urgent = true}, &problem)) {
        self->state = TWIN_IN_STEP;
        self->next_twin_tick = self->tick + TWIN_TICKS;
        tw_channel_set_patience(&self->twin.channel, MOST_PATIENCE);
        tw_children_send_order(self->children, &self->twin, game, NULL, &order);
    } else {
        give_up(self, stage, problem.message, NULL);
    }
    tw_message_free(&order);
}

/* ---- Looking into a difference ---- */

typedef struct difference {
    char components[192];
    tw_row_digest row; /* The first with another value, if any. */
} difference;

/* The two lists are in the same order up to their first difference. Where the entities differ there, the one to name
 * is in the longer list. */
static tw_row_digest find_row(tw_verifier *self, tw_stage *stage, const tw_type *type) {
    tw_message question = tw_message_create("rows"), answer;
    tw_value_put_string(question.value, "component", type->name);
    tw_row_digest found = {0};
    if (!ask(self, stage, question, MOST_PATIENCE, &answer)) return found;
    tw_bytes listed = {0};
    tw_row_digests_list(tw_stage_world(stage), type, &listed);
    const tw_value *rows = tw_value_get(answer.value, "rows");
    const tw_row_digest *ours = (const tw_row_digest *)listed.data, *theirs = tw_value_bytes(rows);
    size_t our_count = listed.size / sizeof *ours, their_count = theirs ? tw_value_count(rows) / sizeof *theirs : 0,
           i = 0;
    while (i < our_count && i < their_count && ours[i].entity.id == theirs[i].entity.id &&
           ours[i].hash == theirs[i].hash)
        i++;
    if (i < our_count && our_count >= their_count) found = ours[i];
    else if (i < their_count) found = theirs[i];
    tw_bytes_free(&listed);
    tw_message_free(&answer);
    return found;
}

static difference compare(tw_verifier *self, tw_stage *stage) {
    tw_world *world = tw_stage_world(stage);
    difference found = {0};
    tw_message answer;
    if (!ask(self, stage, tw_message_create("types"), MOST_PATIENCE, &answer)) return found;
    const tw_value *hashes = tw_value_get(answer.value, "hashes");
    for (uint32_t i = 0; i < tw_type_count(world); i++) {
        const tw_type *type = tw_type_at(world, i);
        if (!tw_type_is_component(type) || tw_type_hash(world, type) == tw_value_get_uint(hashes, type->name, 0))
            continue;
        size_t used = strlen(found.components);
        snprintf(found.components + used, sizeof found.components - used, "%s%s", used ? ", " : "", type->name);
        if (!found.row.entity.id && self->state == TWIN_IN_STEP) found.row = find_row(self, stage, type);
    }
    tw_message_free(&answer);
    return found;
}

static bool was_reported(const tw_verifier *self, uint32_t system) {
    return self->reported[system / 8] >> system % 8 & 1;
}

/* `verb` is "it gave" or the like. */
static void announce(const tw_verifier *self, tw_stage *stage, const char *culprit, const char *verb,
                     const difference *found, const char *system) {
    tw_entity entity = found->row.entity;
    tw_problem line;
    tw_problem_set(&line, "%s is not deterministic: run twice in tick %" PRIu64 ", %s a different %s%s%s", culprit,
                   self->tick, verb, *found->components ? found->components : "set of entities",
                   entity.id ? " on " : "",
                   entity.id ? tw_entity_label(entity, tw_entity_name(tw_stage_world(stage), entity)).text : "");
    tw_stage_announce(stage, (tw_event){"divergence", TW_VERBOSITY_ERROR, .system = system, .entity = entity},
                      line.message);
}

/* A playback is only the messenger: the stamp names the system that recorded the command. */
static void report_system(tw_verifier *self, tw_stage *stage, tw_system *ran) {
    if (was_reported(self, tw_system_inspect(ran).id)) return;
    tw_world *world = tw_stage_world(stage);
    difference found = compare(self, stage);
    tw_system *recorder =
        found.row.author.kind == TW_AUTHOR_COMMAND ? tw_system_by_id(world, found.row.author.id) : NULL;
    bool by_command = recorder && tw_system_inspect(ran).kind == TW_SYSTEM_PLAYBACK;
    tw_system_info culprit = tw_system_inspect(by_command ? recorder : ran);
    if (was_reported(self, culprit.id)) return;
    self->reported[culprit.id / 8] |= (uint8_t)(1 << culprit.id % 8);

    announce(self, stage, culprit.name, by_command ? "its commands gave" : "it gave", &found, culprit.name);
    tw_problem advice;
    tw_problem_set(
        &advice,
        "if %s needs a library, a clock or threads, give it `.recorded = true`: a replay then applies what it wrote",
        culprit.name);
    tw_stage_announce(stage, (tw_event){"log", TW_VERBOSITY_WARN, .system = culprit.name}, advice.message);
}

static void report_hook(tw_verifier *self, tw_stage *stage, const char *hook) {
    uint64_t hash = XXH3_64bits(hook, strlen(hook));
    size_t known = 0;
    while (known < self->reported_hook_count && self->reported_hooks[known] != hash) known++;
    if (known < self->reported_hook_count || known == MAX_REPORTED_HOOKS) return;
    self->reported_hooks[self->reported_hook_count++] = hash;
    difference found = compare(self, stage);
    char culprit[TW_MAX_NAME + 64];
    snprintf(culprit, sizeof culprit, "%s%s", *hook ? "the hook " : "a write from outside", hook);
    announce(self, stage, culprit, "it gave", &found, NULL);
}

/* Has the twin do what the live world has just done. If they differ now, the caller looks into that, and drops it. */
static bool has_parted(tw_verifier *self, tw_stage *stage, tw_message question) {
    tw_message answer;
    if (!ask(self, stage, question, tw_stage_is_paused(stage) ? MOST_PATIENCE : self->patience, &answer)) return false;
    uint64_t hash;
    bool is_alike =
        tw_value_to_uint(tw_value_get(answer.value, "hash"), &hash) && hash == tw_world_hash(tw_stage_world(stage));
    tw_message_free(&answer);
    return !is_alike;
}

/* ---- Hooks ---- */

/* Between ticks. */
static void tend_twin(tw_verifier *self, tw_stage *stage) {
    self->tick = tw_stage_moment(stage).tick + 1;
    if (self->state != TWIN_LATE && self->tick >= self->next_twin_tick) make_twin(self, stage);
}

static void collect_late_twin(tw_verifier *self, tw_stage *stage) {
    tw_message answer;
    if (self->state != TWIN_LATE || !listen_to_twin(self, stage, 0, &answer)) return;
    tw_message_free(&answer);
    drop_twin(self);
    if (self->patience < MOST_PATIENCE) self->patience *= 2;
}

/* Players come and go while the world is paused, too. */
static void on_turn(void *context, tw_stage *stage) {
    collect_late_twin(context, stage);
    if (tw_stage_is_paused(stage) && !tw_stage_moment(stage).place) tend_twin(context, stage);
}

static void before_tick(void *context, tw_stage *stage) {
    collect_late_twin(context, stage);
    tend_twin(context, stage);
    tw_stage_go_stepwise(stage);
}

static void on_entry(void *context, tw_stage *stage, const tw_entry *entry) {
    tw_verifier *self = context;
    char hook[TW_MAX_NAME + 32] = "";
    if (entry->kind != TW_ENTRY_WRITES) tw_crash_take_last_hook(hook, sizeof hook);
    if (self->state != TWIN_IN_STEP || !has_parted(self, stage, tw_twin_entry_message(entry))) return;
    report_hook(self, stage, hook);
    if (self->state != TWIN_NONE) drop_twin(self);
}

static void on_transcript(void *context, tw_stage *stage, const tw_entry *entry) {
    (void)stage;
    tw_verifier *self = context;
    if (self->state != TWIN_IN_STEP) return;
    tw_message message = tw_twin_entry_message(entry);
    tw_channel_send(&self->twin.channel, &message);
}

static void after_step(void *context, tw_stage *stage, tw_system *ran) {
    tw_verifier *self = context;
    if (self->state != TWIN_IN_STEP || !has_parted(self, stage, tw_message_create("step"))) return;
    report_system(self, stage, ran);
    if (self->state != TWIN_NONE) drop_twin(self);
}

/* A tick may have had no step at all. */
static void after_tick(void *context, tw_stage *stage) {
    tw_verifier *self = context;
    if (self->state != TWIN_IN_STEP) return;
    self->has_failed = false;
    tw_message message = tw_message_create("tick");
    tw_value_put_uint(message.value, "tick", tw_stage_moment(stage).tick);
    tw_channel_send(&self->twin.channel, &message);
}

static void on_stray_write(void *context, tw_stage *stage) {
    (void)stage;
    tw_verifier *self = context;
    if (self->state == TWIN_IN_STEP) drop_twin(self);
}

static void on_swap(void *context, tw_stage *stage) {
    (void)stage;
    tw_verifier *self = context;
    drop_twin(self);
    self->has_failed = false;
    memset(self->reported, 0, sizeof self->reported);
    self->reported_hook_count = 0;
}

tw_verifier *tw_verifier_create(tw_stage *stage, tw_children *children) {
    tw_verifier *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (tw_verifier){.children = children, .patience = LEAST_PATIENCE};
    tw_stage_hooks hooks = {
        .context = self,
        .on_turn = on_turn,
        .before_tick = before_tick,
        .after_step = after_step,
        .after_tick = after_tick,
        .on_entry = on_entry,
        .on_transcript = on_transcript,
        .on_stray_write = on_stray_write,
        .on_swap = on_swap,
    };
    tw_stage_attach(stage, TW_HOOKS_VERIFY, &hooks);
    return self;
}

void tw_verifier_destroy(tw_verifier *verifier) {
    if (!verifier) return;
    drop_twin(verifier);
    free(verifier);
}
