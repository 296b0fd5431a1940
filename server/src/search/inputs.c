/* Replays to the step twice: once through it, to see its lookups, and once only up to it, to read the values that it
 * found. Both have one worker, so that a chunk's lookups come together. */
#include "search/inputs.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "loop/advance.h"
#include "values/lookup.h"

enum { MAX_LOOKUPS = 4096, MAX_SOURCES = 16 };

typedef struct lookup {
    tw_entity entity;
    const char *component; /* The first replay's name for it. */
    bool is_listed;
} lookup;

typedef struct entity_set {
    tw_entity *items;
    size_t count, capacity;
} entity_set;

typedef struct finder {
    tw_call *call;
    tw_write_inputs *inputs;
    tw_entity target;
    const tw_found_write *write;

    /* The step's lookups from the chunks that bear on the write, and from outside any chunk. */
    lookup lookups[MAX_LOOKUPS];
    size_t lookup_count;
    uint32_t sources[MAX_SOURCES]; /* The chunks that wrote to the target through a lookup, or recorded the command. */
    size_t source_count;
    uint32_t own_chunk;
    uint32_t chunk;     /* That the step is in. */
    size_t chunk_start; /* Its first lookup. */

    /* Of the second replay. */
    tw_world *world;
    tw_system_info system;
    entity_set rows; /* That are listed. */
} finder;

static bool has(const entity_set *set, tw_entity entity) {
    for (size_t i = 0; i < set->count; i++) {
        if (set->items[i].id == entity.id) return true;
    }
    return false;
}

static void include(entity_set *set, tw_entity entity) {
    if (set->count < MAX_LOOKUPS && !has(set, entity) && TW_GROW(set->items, set->capacity, set->count + 1))
        set->items[set->count++] = entity;
}

/* ---- Watching the step ---- */

static bool is_source(const finder *self, uint32_t chunk) {
    for (size_t i = 0; i < self->source_count; i++) {
        if (self->sources[i] == chunk) return true;
    }
    return false;
}

static void add_source(finder *self, uint32_t chunk) {
    if (chunk && self->source_count < MAX_SOURCES && !is_source(self, chunk))
        self->sources[self->source_count++] = chunk;
}

static void enter_chunk(finder *self, uint32_t chunk) {
    if (self->chunk && self->chunk != self->own_chunk && !is_source(self, self->chunk))
        self->lookup_count = self->chunk_start;
    self->chunk = chunk;
    self->chunk_start = self->lookup_count;
}

static void on_lookup(void *context, tw_entity entity, const tw_type *type, bool write) {
    finder *self = context;
    const tw_chunk *chunk = tw_thread_activity().chunk;
    if ((chunk ? chunk->id : 0) != self->chunk) enter_chunk(self, chunk ? chunk->id : 0);
    if (write && entity.id == self->target.id && self->write->author.kind == TW_AUTHOR_SYSTEM)
        add_source(self, self->chunk);
    for (size_t i = self->lookup_count; i-- > 0;) {
        if (self->lookups[i].entity.id == entity.id && self->lookups[i].component == type->name) return;
    }
    if (self->lookup_count < MAX_LOOKUPS) self->lookups[self->lookup_count++] = (lookup){entity, type->name};
}

/* A replay that stands before the write's step, or NULL. */
static tw_stage *replay_to_step(tw_child_job *job, const tw_found_write *write) {
    tw_replay *replay =
        tw_child_job_replay(job, (tw_replay_desc){.stage.workers = 1, .segment = write->segment, .one_segment = true});
    if (!replay) return NULL;
    tw_stage *stage = replay->stage;
    while (tw_stage_moment(stage).tick < write->step.tick && tw_replay_advance(replay)) continue;
    tw_stage_probe(stage, TW_PROBE_LOOKUPS);
    while (tw_stage_begin_tick(stage) && tw_moment_compare(tw_stage_moment(stage), write->step) < 0)
        tw_stage_step(stage);
    if (replay->diverged) tw_child_job_fail_diverged(job, replay);
    return replay->diverged ? NULL : stage;
}

static void watch_step(finder *self, tw_stage *stage) {
    add_source(self, self->write->chunk);
    if (self->write->author.kind == TW_AUTHOR_SYSTEM)
        self->own_chunk = tw_entity_inspect(tw_stage_world(stage), self->target).chunk;
    tw_stage_attach(stage, TW_HOOKS_HISTORY, &(tw_stage_hooks){.context = self, .on_lookup = on_lookup});
    tw_stage_step(stage);
    enter_chunk(self, 0);
}

/* ---- Listing ---- */

static tw_value *note_reference(void *context, tw_entity entity) {
    include(context, entity);
    return NULL;
}

/* Adds the entities that a component's fields name. */
static void add_references(const finder *self, tw_entity entity, const tw_type *type, entity_set *references) {
    tw_encoder encoder = {tw_document_create(0), note_reference, references};
    tw_field_place whole = tw_place_of_type(type);
    tw_read_data(&encoder, type, &whole, tw_component_data_of_entity(self->world, entity, type));
    tw_document_destroy(encoder.document);
}

static void list_input(finder *self, tw_entity entity, const tw_type *type, const char *via) {
    tw_component_data data = tw_component_data_of_entity(self->world, entity, type);
    if (!data.present || self->inputs->total++ >= TW_MAX_WRITE_INPUTS) return;
    tw_value *input = self->inputs->items[self->inputs->count++] = tw_value_map(self->call->document);
    tw_value_put_uint(input, "entity", entity.id);
    tw_value_put_string(input, "name", tw_entity_name(self->world, entity));
    tw_value_put_string(input, "component", type->name);
    tw_value_put(input, "value", tw_read_component(self->call->document, type, data));
    tw_value_put_string(input, "via", via);
}

/* Whether one of the system's queries gives it this component of this entity. A tag that every match has says nothing.
 */
static bool is_readable(const finder *self, tw_entity entity, const tw_type *type) {
    for (uint32_t i = 0; i < self->system.query_count; i++) {
        const tw_query_desc *query = tw_query_inspect(self->system.queries[i]);
        for (const tw_term *term = query->terms; term < query->terms + query->term_count; term++) {
            if (term->type != type || term->clause == TW_LOOKUP || term->clause == TW_NONE) continue;
            if (!type->size && term->clause == TW_ALL) continue;
            tw_exclusion exclusion = tw_query_explain(self->system.queries[i], entity).exclusion;
            if (exclusion == TW_INCLUDED || exclusion == TW_EXCLUDED_UNCHANGED) return true;
        }
    }
    return false;
}

/* Adds what a row's readable components refer to, and with a `via`, lists them. */
static void visit_row(finder *self, tw_entity entity, const char *via, entity_set *references) {
    tw_entity_info place = tw_entity_inspect(self->world, entity);
    if (!place.chunk || has(&self->rows, entity)) return;
    tw_archetype_info archetype = tw_archetype_inspect(self->world, place.archetype);
    for (uint32_t i = 0; i < archetype.type_count; i++) {
        if (!is_readable(self, entity, archetype.types[i])) continue;
        add_references(self, entity, archetype.types[i], references);
        if (via) list_input(self, entity, archetype.types[i], via);
    }
    if (via) include(&self->rows, entity);
}

/* Lists the rows of the source chunks: with `only_referring`, those that name the target. */
static void list_source_rows(finder *self, bool only_referring, entity_set *references) {
    for (size_t i = 0; i < self->source_count; i++) {
        tw_chunk_info chunk = tw_chunk_inspect(self->world, self->sources[i]);
        for (uint32_t row = 0; row < chunk.count; row++) {
            entity_set named = {0};
            if (only_referring) visit_row(self, chunk.entities[row], NULL, &named);
            if (!only_referring || has(&named, self->target)) visit_row(self, chunk.entities[row], "chunk", references);
            free(named.items);
        }
    }
}

static bool is_singleton(const finder *self, const tw_type *type) {
    return tw_type_count_entities(self->world, type) == 1;
}

static void list_lookup(finder *self, lookup *listed, const tw_type *type) {
    listed->is_listed = true;
    if (has(&self->rows, listed->entity) && is_readable(self, listed->entity, type)) return;
    list_input(self, listed->entity, type, is_singleton(self, type) ? "singleton" : "lookup");
}

/* Follows the references through the lookups for as long as that leads anywhere new, and if `lists`, lists those. */
static void follow_references(finder *self, entity_set *references, bool lists) {
    for (size_t followed = 0; followed < references->count; followed++) {
        for (lookup *each = self->lookups; each < self->lookups + self->lookup_count; each++) {
            const tw_type *type =
                each->entity.id == references->items[followed].id ? tw_type_find(self->world, each->component) : NULL;
            if (!type || each->is_listed) continue;
            add_references(self, each->entity, type, references);
            if (lists) list_lookup(self, each, type);
        }
    }
}

/* What only the target's neighbours in its chunk refer to was looked up for them, and is left out. */
static void list_other_lookups(finder *self) {
    entity_set neighbours = {0};
    tw_chunk_info chunk = tw_chunk_inspect(self->world, self->own_chunk);
    for (uint32_t row = 0; row < chunk.count; row++) visit_row(self, chunk.entities[row], NULL, &neighbours);
    follow_references(self, &neighbours, false);
    for (lookup *each = self->lookups; each < self->lookups + self->lookup_count; each++) {
        const tw_type *type = each->is_listed ? NULL : tw_type_find(self->world, each->component);
        if (type && (is_singleton(self, type) || !has(&neighbours, each->entity))) list_lookup(self, each, type);
    }
    free(neighbours.items);
}

static void list_inputs(finder *self) {
    entity_set references = {0};
    include(&references, self->target);
    bool is_command = self->write->author.kind == TW_AUTHOR_COMMAND;
    bool was_at_hand =
        !is_command || !self->source_count || is_source(self, tw_entity_inspect(self->world, self->target).chunk);
    if (was_at_hand) visit_row(self, self->target, "query", &references);
    list_source_rows(self, true, &references);
    follow_references(self, &references, true);
    list_other_lookups(self);
    list_source_rows(self, false, &references);
    free(references.items);
}

bool tw_write_inputs_find(tw_child_job *job, tw_entity entity, const tw_found_write *write, tw_write_inputs *inputs) {
    finder *self = calloc(1, sizeof *self);
    if (!self) return tw_problem_fail_memory(&job->call.problem);
    self->call = &job->call;
    self->inputs = inputs;
    self->target = entity;
    self->write = write;

    tw_stage *stage = replay_to_step(job, write);
    if (stage) watch_step(self, stage);
    stage = stage ? replay_to_step(job, write) : NULL;
    if (stage) {
        self->world = tw_stage_world(stage);
        self->system = tw_system_inspect(tw_system_by_id(self->world, write->author.id));
        inputs->version = tw_world_inspect(self->world).version;
        list_inputs(self);
    }
    free(self->rows.items);
    free(self);
    return stage != NULL;
}
