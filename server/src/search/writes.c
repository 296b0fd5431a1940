/* Compares each field with its last value after every step, command and entry. */
#include "search/writes.h"

#include <stdlib.h>

#include "history/remote_timeline.h"

typedef struct tracer {
    tw_call *call;
    tw_traced_field *fields;
    size_t count;
    uint64_t segment;
} tracer;

static bool is_done(const tw_traced_field *field) { return field->count == field->limit || field->was_born; }

/* A type that a client defined appears in the course of a segment. */
static bool find_path(tw_traced_field *field, tw_world *world) {
    tw_path *path = &field->watchpoint.path;
    if (path->component) return true;
    const tw_type *type = tw_type_find(world, field->component);
    if (type && tw_path_resolve(&(tw_problem){0}, type, field->field, path)) return true;
    path->component = NULL;
    return false;
}

/* A shared value changes without a stamp, and nothing says when a component went. */
static uint64_t find_latest_change(const tw_traced_field *field, tw_world *world) {
    const tw_type *type = field->watchpoint.path.component;
    if (!field->watchpoint.data.present || type->kind != TW_KIND_DATA) return UINT64_MAX;
    return tw_column_inspect(world, tw_entity_inspect(world, field->entity).chunk, type).change.version;
}

static void begin_segment(void *context, tw_stage *stage) {
    tracer *self = context;
    tw_world *world = tw_stage_world(stage);
    for (tw_traced_field *field = self->fields; field < self->fields + self->count; field++) {
        tw_watchpoint_free(&field->watchpoint);
        field->watchpoint = (tw_watchpoint){.entity = field->entity};
        field->ring_count = 0;
        if (find_path(field, world)) tw_watchpoint_update(&field->watchpoint, world);
        field->latest_change = find_latest_change(field, world);
        field->existed = tw_entity_exists(world, field->entity);
    }
}

static void note_change(tracer *self, tw_traced_field *field, const tw_past_write *write) {
    tw_found_write *noted = &field->ring[field->ring_count++ % field->limit];
    tw_document_destroy(noted->document);
    tw_document *document = tw_document_create(0);
    *noted = (tw_found_write){document,      tw_value_map(document),
                              self->segment, write->author,
                              write->step,   write->command ? write->command->chunk : 0};
    tw_past_write_describe(write, noted->value);
    tw_value_put(noted->value, "before", tw_watchpoint_value(&field->watchpoint, document));
    tw_watchpoint_update(&field->watchpoint, tw_stage_world(write->stage));
    tw_value_put(noted->value, "after", tw_watchpoint_value(&field->watchpoint, document));
    if (tw_document_failed(document)) tw_problem_fail_memory(&self->call->problem);
}

/* Setting a value of one entity changes no other's, unless the value is its chunk's. */
static bool may_change(const tw_command_info *command, const tw_traced_field *field) {
    bool is_local = command && command->kind == TW_COMMAND_SET && command->type->kind == TW_KIND_DATA;
    return !is_local || !command->entity.id || command->entity.id == field->entity.id;
}

static bool look(void *context, const tw_past_write *write) {
    tracer *self = context;
    tw_world *world = tw_stage_world(write->stage);
    for (tw_traced_field *field = self->fields; field < self->fields + self->count; field++) {
        if (is_done(field) || !may_change(write->command, field) || !find_path(field, world)) continue;
        if (tw_watchpoint_changed(&field->watchpoint, world)) note_change(self, field, write);
    }
    return true;
}

static void end_segment(void *context, tw_stage *stage) {
    tracer *self = context;
    for (tw_traced_field *field = self->fields; field < self->fields + self->count; field++) {
        for (size_t i = field->ring_count; i-- > 0 && field->count < field->limit;) {
            field->writes[field->count++] = field->ring[i % field->limit];
            field->ring[i % field->limit].document = NULL;
        }
        field->was_born |=
            !field->existed && (field->ring_count || tw_entity_exists(tw_stage_world(stage), field->entity));
    }
}

/* A segment that began at or after this version changed none of the fields. False if no field needs more. */
static bool find_quiet_version(const tracer *self, uint64_t *version) {
    bool needs_more = false;
    *version = 0;
    for (const tw_traced_field *field = self->fields; field < self->fields + self->count; field++) {
        if (is_done(field)) continue;
        needs_more = true;
        if (field->latest_change > *version) *version = field->latest_change;
    }
    return needs_more;
}

uint64_t tw_search_writes(tw_search *search, tw_traced_field *fields, size_t count, bool wants_chunks) {
    tracer self = {&search->job->call, fields, count, search->last_segment};
    for (tw_traced_field *field = fields; field < fields + count; field++) {
        field->latest_change = UINT64_MAX;
        field->writes = calloc(2 * field->limit, sizeof *field->writes);
        if (!field->writes) return tw_problem_fail_memory(&self.call->problem);
        field->ring = field->writes + field->limit;
    }
    tw_search_pass pass = {&self, begin_segment, look, end_segment, wants_chunks};
    uint64_t oldest = search->until_tick, quiet_version;
    for (; self.segment >= search->first_segment && find_quiet_version(&self, &quiet_version); self.segment--) {
        tw_segment_info info;
        if (!tw_remote_timeline_describe(&search->job->timeline, self.segment, &info)) break;
        if (info.version < quiet_version && !tw_search_replay(search, self.segment, &pass)) break;
        oldest = info.tick;
    }
    return oldest;
}

tw_traced_field tw_traced_field_of_job(const tw_child_job *job, size_t limit) {
    return (tw_traced_field){.entity = {tw_value_get_uint(job->order.value, "entity", 0)},
                             .component = tw_value_get_text(job->order.value, "component", ""),
                             .field = tw_value_get_text(job->call.params, "field", NULL),
                             .limit = limit};
}
