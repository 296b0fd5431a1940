/* Keeps a twin of the live world in step with it, and names the system and the components where their hashes differ. */
#include "history/verifier.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "history/copy.h"
#include "loop/advance.h"
#include "loop/journal.h"
#include "stepping/watchpoint.h"
#include "values/lookup.h"

/* A new twin lacks whatever the game keeps outside the world, as a past world would, and so shows that up. */
enum { TWIN_TICKS = 60 };

struct tw_verifier {
    tw_stage *twin;
    uint64_t twin_tick; /* At which it was made. */
    uint64_t tick;      /* In progress. */
    bool lacks_twin;    /* It could not be made, and that has been said. */
    uint8_t reported[TW_MAX_SYSTEMS / 8 + 1];
};

/* How two worlds differ. */
typedef struct difference {
    char components[192];
    tw_entity entity; /* The first with another value, if any. */
    tw_author author; /* Who wrote its column last. */
} difference;

static void drop_twin(tw_verifier *self) {
    if (self->twin) tw_stage_destroy(self->twin);
    self->twin = NULL;
}

static void find_entity(tw_world *world, tw_world *other, const tw_type *type, difference *found) {
    const tw_type *other_type = tw_type_find(other, type->name);
    tw_field_place whole = tw_place_of_type(type);
    for (uint32_t archetype = 0; other_type && archetype < tw_archetype_count(world); archetype++) {
        for (uint32_t id = 0; !found->entity.id && (id = tw_archetype_next_chunk(world, archetype, id));) {
            tw_column_info column = tw_column_inspect(world, id, type);
            tw_chunk_info chunk = tw_chunk_inspect(world, id);
            for (uint32_t row = 0; tw_column_exists(&column) && row < chunk.count; row++) {
                tw_component_data theirs = tw_component_data_of_entity(other, chunk.entities[row], other_type);
                tw_component_data ours = tw_component_data_of_row(type, &column, row);
                if (ours.enabled == theirs.enabled && !tw_component_data_differs(type, &whole, ours, theirs)) continue;
                found->entity = chunk.entities[row];
                found->author = column.change.author;
                return;
            }
        }
    }
}

static difference compare(tw_world *world, tw_world *twin) {
    difference found = {0};
    for (uint32_t i = 0; i < tw_type_count(world); i++) {
        const tw_type *type = tw_type_at(world, i), *twin_type = tw_type_find(twin, type->name);
        if (!tw_type_is_component(type)) continue;
        if (tw_type_hash(world, type) == (twin_type ? tw_type_hash(twin, twin_type) : 0)) continue;
        size_t used = strlen(found.components);
        snprintf(found.components + used, sizeof found.components - used, "%s%s", used ? ", " : "", type->name);
        find_entity(world, twin, type, &found);
        if (twin_type) find_entity(twin, world, twin_type, &found);
    }
    return found;
}

/* A playback is only the messenger: the stamp names the system that recorded the command. */
static void report(tw_verifier *self, tw_stage *stage, tw_system *ran) {
    difference found = compare(tw_stage_world(stage), tw_stage_world(self->twin));
    tw_system *recorder =
        found.author.kind == TW_AUTHOR_COMMAND ? tw_system_by_id(tw_stage_world(stage), found.author.id) : NULL;
    bool by_command = recorder && tw_system_inspect(ran).kind == TW_SYSTEM_PLAYBACK;
    tw_system_info culprit = tw_system_inspect(by_command ? recorder : ran);
    uint8_t *reported = &self->reported[culprit.id / 8], bit = (uint8_t)(1 << culprit.id % 8);
    if (*reported & bit) return;
    *reported |= bit;

    tw_problem message;
    tw_problem_set(
        &message, "%s is not deterministic: run twice in tick %" PRIu64 ", %s a different %s%s%s", culprit.name,
        self->tick, by_command ? "its commands gave" : "it gave",
        *found.components ? found.components : "set of entities", found.entity.id ? " on " : "",
        found.entity.id ? tw_entity_label(found.entity, tw_entity_name(tw_stage_world(stage), found.entity)).text : "");
    tw_event event = {"divergence", TW_VERBOSITY_ERROR, .system = culprit.name, .entity = found.entity};
    tw_stage_announce(stage, event, message.message);
}

static void make_twin(tw_verifier *self, tw_stage *stage) {
    drop_twin(self);
    tw_stage_desc desc = {
        .config = tw_stage_inspect(stage).config, .game = tw_stage_game(stage), .workers = 1, .replaying = true};
    tw_problem problem;
    self->twin = tw_stage_copy(stage, &desc, NULL, &problem);
    self->twin_tick = self->tick;
    if (!self->twin && !self->lacks_twin) {
        tw_logger_write(tw_stage_logger(stage), TW_VERBOSITY_WARN, "cannot verify: %s", problem.message);
    }
    self->lacks_twin = !self->twin;
}

static void before_tick(void *context, tw_stage *stage) {
    tw_verifier *self = context;
    self->tick = tw_stage_moment(stage).tick + 1;
    if (!self->twin || self->tick - self->twin_tick >= TWIN_TICKS) make_twin(self, stage);
    tw_stage_go_stepwise(stage);
}

static void on_entry(void *context, tw_stage *stage, const tw_entry *entry) {
    (void)stage;
    tw_verifier *self = context;
    if (!self->twin) return;
    if (entry->place) tw_stage_begin_tick(self->twin);
    if (!tw_stage_apply(self->twin, entry, NULL)) drop_twin(self);
}

static void after_step(void *context, tw_stage *stage, tw_system *ran) {
    tw_verifier *self = context;
    if (!self->twin || !ran) return;
    tw_stage_step(self->twin);
    if (tw_world_hash(tw_stage_world(stage)) == tw_world_hash(tw_stage_world(self->twin))) return;
    report(self, stage, ran);
    drop_twin(self);
}

/* A tick may have had no step at all. */
static void after_tick(void *context, tw_stage *stage) {
    tw_verifier *self = context;
    if (self->twin && tw_stage_moment(self->twin).tick < tw_stage_moment(stage).tick) tw_stage_tick(self->twin);
}

static void on_other_world(void *context, tw_stage *stage) {
    (void)stage;
    drop_twin(context);
}

static void on_swap(void *context, tw_stage *stage) {
    tw_verifier *self = context;
    on_other_world(self, stage);
    memset(self->reported, 0, sizeof self->reported);
}

tw_verifier *tw_verifier_create(tw_stage *stage) {
    tw_verifier *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    tw_stage_hooks hooks = {
        .context = self,
        .before_tick = before_tick,
        .after_step = after_step,
        .after_tick = after_tick,
        .on_entry = on_entry,
        .on_stray_write = on_other_world,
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
