/* Resolves breakpoints against a world, checks them, and words their stops. */
#include "stepping/breakpoints.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/world.h>

#include "stepping/condition.h"
#include "stepping/watchpoint.h"
#include "values/lookup.h"

typedef enum break_kind { BREAK_SYSTEM, BREAK_TICK, BREAK_WHERE, BREAK_NAN, BREAK_CHANGE, BREAK_DESTROY } break_kind;

static const char *const kind_names[] = {"system", "tick", "where", "nan", "change", "destroy"};
/* The parameter that makes a breakpoint of that kind. */
static const char *const kind_keys[] = {"system", "tick", "where", "nan", "component", "on"};

typedef struct breakpoint {
    uint64_t id, hits;
    break_kind kind;
    tw_document *document;
    const tw_value *spec; /* Its parameters, with the entity as an id. */

    tw_system *system;
    uint64_t tick;
    tw_condition *condition;
    tw_watchpoint watchpoint; /* BREAK_DESTROY uses only its entity. */
    bool alive;
    char name[TW_MAX_NAME + 1]; /* The entity's, kept past its death. */
} breakpoint;

struct tw_breakpoints {
    tw_world *world;
    breakpoint *items[TW_MAX_BREAKPOINTS];
    uint32_t count;
    uint64_t last_id;
    tw_document *stop_document;
    tw_value *stop;
};

/* What a stop says, besides its breakpoint. The values are in the stop's document. */
typedef struct hit {
    const char *system;
    bool via_command;
    tw_entity entity;
    const char *name, *component, *field;
    tw_value *before, *after;
} hit;

tw_breakpoints *tw_breakpoints_create(tw_world *world) {
    tw_breakpoints *breakpoints = calloc(1, sizeof *breakpoints);
    if (breakpoints) breakpoints->world = world;
    return breakpoints;
}

static void unbind(breakpoint *point) {
    tw_condition_destroy(point->condition);
    point->condition = NULL;
    tw_watchpoint_free(&point->watchpoint);
}

static void destroy_point(breakpoint *point) {
    unbind(point);
    tw_document_destroy(point->document);
    free(point);
}

void tw_breakpoints_destroy(tw_breakpoints *breakpoints) {
    if (!breakpoints) return;
    while (breakpoints->count) destroy_point(breakpoints->items[--breakpoints->count]);
    tw_breakpoints_clear_stop(breakpoints);
    free(breakpoints);
}

static void note_entity(breakpoint *point, tw_world *world) {
    const char *name = tw_entity_name(world, point->watchpoint.entity);
    point->alive = tw_entity_is_alive(world, point->watchpoint.entity);
    if (point->alive) snprintf(point->name, sizeof point->name, "%s", name ? name : "");
    if (point->kind == BREAK_CHANGE) tw_watchpoint_update(&point->watchpoint, world);
}

static bool bind(breakpoint *point, tw_problem *problem, tw_world *world, const tw_value *spec) {
    const tw_value *subject = tw_value_get(spec, kind_keys[point->kind]);
    switch (point->kind) {
    case BREAK_SYSTEM: return (point->system = tw_lookup_system(problem, world, tw_value_text(subject))) != NULL;
    case BREAK_TICK: return tw_value_to_uint(subject, &point->tick);
    case BREAK_WHERE: return (point->condition = tw_condition_create(problem, world, tw_value_text(subject))) != NULL;
    case BREAK_NAN: return (point->condition = tw_condition_create(problem, world, NULL)) != NULL;
    default: break;
    }
    point->watchpoint.entity = tw_lookup_entity(problem, world, tw_value_get(spec, "entity"));
    if (!problem->fault && point->kind == BREAK_CHANGE) {
        const tw_type *type = tw_lookup_component(problem, world, tw_value_text(subject));
        if (type) tw_path_resolve(problem, type, tw_value_get_text(spec, "field", NULL), &point->watchpoint.path);
    }
    if (!problem->fault) note_entity(point, world);
    return !problem->fault;
}

static bool read_kind(tw_problem *problem, tw_world *world, const tw_value *params, break_kind *kind) {
    unsigned given = 0;
    for (int each = BREAK_SYSTEM; each <= BREAK_DESTROY; each++) {
        if (!tw_value_get(params, kind_keys[each])) continue;
        *kind = (break_kind)each;
        given++;
    }
    uint64_t now = tw_world_inspect(world).tick;
    if (given != 1 || (*kind >= BREAK_CHANGE) != (tw_value_get(params, "entity") != NULL) ||
        (*kind != BREAK_CHANGE && tw_value_get(params, "field")))
        tw_problem_fail(problem, TW_FAULT_INVALID,
                        "a breakpoint is one of 'system', 'tick', 'where', 'nan', 'entity' with 'component' and "
                        "perhaps 'field', or 'entity' with 'on'");
    else if (*kind == BREAK_TICK && tw_value_get_uint(params, "tick", 0) <= now)
        tw_problem_fail(problem, TW_FAULT_INVALID, "that tick has passed: the world has completed %" PRIu64, now);
    return !problem->fault;
}

static bool has_room(const tw_breakpoints *breakpoints, tw_problem *problem, break_kind kind) {
    uint32_t conditions = kind == BREAK_WHERE || kind == BREAK_NAN;
    for (uint32_t i = 0; i < breakpoints->count; i++) conditions += breakpoints->items[i]->condition != NULL;
    if (breakpoints->count < TW_MAX_BREAKPOINTS && conditions <= TW_MAX_CONDITIONS) return true;
    return tw_problem_fail(problem, TW_FAULT_LIMIT, "a world may have %d breakpoints, %d of them with 'where' or 'nan'",
                           TW_MAX_BREAKPOINTS, TW_MAX_CONDITIONS);
}

static void keep_spec(breakpoint *point, const tw_value *params) {
    tw_value *spec = tw_value_map(point->document);
    if (point->kind >= BREAK_CHANGE) tw_value_put_uint(spec, "entity", point->watchpoint.entity.id);
    const char *key = kind_keys[point->kind];
    tw_value_put(spec, key, tw_value_copy(point->document, tw_value_get(params, key)));
    if (*point->watchpoint.path.field) tw_value_put_string(spec, "field", point->watchpoint.path.field);
    point->spec = spec;
}

static tw_value *label_point(const breakpoint *point, tw_document *document) {
    const char *subject = tw_value_get_text(point->spec, kind_keys[point->kind], "");
    const char *field = point->watchpoint.path.field;
    tw_label entity = tw_entity_label(point->watchpoint.entity, point->name);
    switch (point->kind) {
    case BREAK_SYSTEM: return tw_value_format(document, "before %s", subject);
    case BREAK_TICK: return tw_value_format(document, "after tick %" PRIu64, point->tick);
    case BREAK_WHERE: return tw_value_format(document, "where %s", subject);
    case BREAK_NAN: return tw_value_string(document, "any NaN");
    case BREAK_CHANGE:
        return tw_value_format(document, "%s%s%s changes on %s", subject, *field ? "." : "", field, entity.text);
    default: return tw_value_format(document, "%s is destroyed", entity.text);
    }
}

static void describe_point(const breakpoint *point, tw_value *map) {
    tw_document *document = tw_value_document(map);
    tw_value_put_uint(map, "id", point->id);
    tw_value_put_string(map, "kind", kind_names[point->kind]);
    tw_value_put(map, "text", label_point(point, document));
    tw_value_put_uint(map, "hits", point->hits);
    for (size_t i = 0; i < tw_value_count(point->spec); i++)
        tw_value_put(map, tw_value_key_at(point->spec, i), tw_value_copy(document, tw_value_at(point->spec, i)));
}

bool tw_breakpoints_add(tw_breakpoints *breakpoints, tw_problem *problem, const tw_value *params, tw_value *result) {
    break_kind kind = BREAK_SYSTEM;
    if (!read_kind(problem, breakpoints->world, params, &kind) || !has_room(breakpoints, problem, kind)) return false;
    breakpoint *point = malloc(sizeof *point);
    if (!point) return tw_problem_fail_memory(problem);
    *point = (breakpoint){.kind = kind, .document = tw_document_create(0)};
    if (bind(point, problem, breakpoints->world, params)) keep_spec(point, params);
    if (problem->fault || tw_document_failed(point->document)) {
        destroy_point(point);
        return tw_problem_fail_memory(problem);
    }
    point->id = ++breakpoints->last_id;
    breakpoints->items[breakpoints->count++] = point;
    describe_point(point, result);
    return true;
}

bool tw_breakpoints_remove(tw_breakpoints *breakpoints, uint64_t id) {
    uint32_t kept = 0, count = breakpoints->count;
    for (uint32_t i = 0; i < count; i++) {
        if (breakpoints->items[i]->id == id) destroy_point(breakpoints->items[i]);
        else breakpoints->items[kept++] = breakpoints->items[i];
    }
    breakpoints->count = kept;
    return kept < count;
}

void tw_breakpoints_describe(const tw_breakpoints *breakpoints, tw_value *list) {
    for (uint32_t i = 0; i < breakpoints->count; i++) describe_point(breakpoints->items[i], tw_value_push_map(list));
}

uint32_t tw_breakpoints_move(tw_breakpoints *breakpoints, tw_world *world) {
    uint32_t count = breakpoints->count;
    breakpoints->world = world;
    tw_breakpoints_clear_stop(breakpoints);
    for (uint32_t i = count; i--;) {
        breakpoint *point = breakpoints->items[i];
        tw_problem problem = {0};
        unbind(point);
        if (!bind(point, &problem, world, point->spec)) tw_breakpoints_remove(breakpoints, point->id);
    }
    return count - breakpoints->count;
}

const tw_value *tw_breakpoints_stop(const tw_breakpoints *breakpoints) { return breakpoints->stop; }

void tw_breakpoints_clear_stop(tw_breakpoints *breakpoints) {
    tw_document_destroy(breakpoints->stop_document);
    breakpoints->stop_document = NULL;
    breakpoints->stop = NULL;
}

/* Counts a hit. Returns the document for its stop, or NULL if an earlier one stands. */
static tw_document *count_hit(tw_breakpoints *breakpoints, breakpoint *point) {
    point->hits++;
    return breakpoints->stop_document ? NULL : (breakpoints->stop_document = tw_document_create(0));
}

static void record_stop(tw_breakpoints *breakpoints, const breakpoint *point, const hit *found, tw_value *reason) {
    tw_document *document = breakpoints->stop_document;
    tw_value *stop = breakpoints->stop = tw_value_map(document);
    tw_value_put_uint(stop, "break", point->id);
    tw_value_put(stop, "reason", reason);
    tw_value_put_string(stop, "system", found->system);
    tw_value_put_bool(stop, "via_command", found->via_command);
    tw_value_put(stop, "entity",
                 found->entity.id ? tw_value_uint(document, found->entity.id) : tw_value_null(document));
    tw_value_put_string(stop, "name", found->name && *found->name ? found->name : NULL);
    tw_value_put_string(stop, "component", found->component);
    tw_value_put_string(stop, "field", found->field && *found->field ? found->field : NULL);
    tw_value_put(stop, "before", found->before ? found->before : tw_value_null(document));
    tw_value_put(stop, "after", found->after ? found->after : tw_value_null(document));
}

static void stop_plainly(tw_breakpoints *breakpoints, breakpoint *point, const char *system) {
    tw_document *document = count_hit(breakpoints, point);
    if (!document) return;
    const char *label = tw_value_text(label_point(point, document));
    record_stop(breakpoints, point, &(hit){.system = system},
                tw_value_format(document, "stopped %s", label ? label : ""));
}

bool tw_breakpoints_need_steps(const tw_breakpoints *breakpoints) {
    for (uint32_t i = 0; i < breakpoints->count; i++)
        if (breakpoints->items[i]->kind != BREAK_TICK) return true;
    return false;
}

static bool is_within(tw_system *system, const tw_system *group) {
    while (system && system != group) system = tw_system_inspect(system).group;
    return system != NULL;
}

void tw_breakpoints_check_next(tw_breakpoints *breakpoints, tw_system *next, tw_system *last) {
    for (uint32_t i = 0; i < breakpoints->count; i++) {
        breakpoint *point = breakpoints->items[i];
        if (point->kind == BREAK_SYSTEM && is_within(next, point->system) && !is_within(last, point->system))
            stop_plainly(breakpoints, point, tw_system_inspect(next).name);
    }
}

void tw_breakpoints_check_tick(tw_breakpoints *breakpoints, uint64_t tick) {
    for (uint32_t i = 0; i < breakpoints->count; i++)
        if (breakpoints->items[i]->kind == BREAK_TICK && breakpoints->items[i]->tick == tick)
            stop_plainly(breakpoints, breakpoints->items[i], NULL);
}

void tw_breakpoints_prepare_step(tw_breakpoints *breakpoints) {
    for (uint32_t i = 0; i < breakpoints->count; i++) {
        breakpoint *point = breakpoints->items[i];
        if (point->condition) tw_condition_prepare(point->condition);
        if (point->kind >= BREAK_CHANGE) note_entity(point, breakpoints->world);
    }
}

static void check_entity(tw_breakpoints *breakpoints, breakpoint *point, tw_culprit culprit) {
    tw_world *world = breakpoints->world;
    tw_watchpoint *watchpoint = &point->watchpoint;
    bool died = point->alive && !tw_entity_is_alive(world, watchpoint->entity);
    if (point->kind == BREAK_DESTROY ? !died : !tw_watchpoint_changed(watchpoint, world)) return;

    tw_document *document = count_hit(breakpoints, point);
    hit found = {
        tw_culprit_name(culprit), culprit.via_command, watchpoint->entity, point->name, NULL, NULL, NULL, NULL};
    if (document && point->kind == BREAK_CHANGE) found.before = tw_watchpoint_value(watchpoint, document);
    note_entity(point, world);
    if (!document) return;

    tw_label entity = tw_entity_label(found.entity, found.name);
    tw_value *reason = tw_value_format(document, "%s was destroyed", entity.text);
    if (point->kind == BREAK_CHANGE) {
        found.component = watchpoint->path.component->name;
        found.field = watchpoint->path.field;
        found.after = tw_watchpoint_value(watchpoint, document);
        if (!died)
            reason = tw_value_format(document, "%s%s%s changed on %s", found.component, *found.field ? "." : "",
                                     found.field, entity.text);
    }
    record_stop(breakpoints, point, &found, reason);
}

static void check_condition(tw_breakpoints *breakpoints, breakpoint *point, tw_system *ran,
                            const tw_command_log *commands) {
    tw_finding finding;
    tw_document *document = tw_condition_check(point->condition, &finding) ? count_hit(breakpoints, point) : NULL;
    if (!document) return;

    char field[TW_MAX_PATH] = "";
    tw_culprit culprit = tw_command_log_blame(commands, ran, finding.entity, finding.type);
    hit found = {.system = tw_culprit_name(culprit),
                 .via_command = culprit.via_command,
                 .entity = finding.entity,
                 .name = tw_entity_name(breakpoints->world, finding.entity),
                 .component = finding.type ? finding.type->name : NULL,
                 .field = field};
    if (finding.has_leaf) {
        tw_encoder encoder = {.document = document};
        tw_leaf_name(finding.type, finding.element, &finding.leaf, field, sizeof field);
        found.before = finding.before ? tw_read_place(&encoder, &finding.leaf, finding.before) : NULL;
        found.after = tw_read_place(&encoder, &finding.leaf, finding.after);
    }
    tw_label entity = tw_entity_label(found.entity, found.name);
    record_stop(breakpoints, point, &found,
                point->kind == BREAK_NAN ? tw_value_format(document, "%s%s%s is NaN on %s", found.component,
                                                           *field == '[' ? "" : ".", field, entity.text)
                                         : tw_value_format(document, "%s matches %s", entity.text,
                                                           tw_value_get_text(point->spec, "where", "")));
}

void tw_breakpoints_check_command(tw_breakpoints *breakpoints, const tw_command_info *command) {
    for (uint32_t i = 0; i < breakpoints->count; i++)
        if (breakpoints->items[i]->kind >= BREAK_CHANGE)
            check_entity(breakpoints, breakpoints->items[i], (tw_culprit){command->recorder, true});
}

void tw_breakpoints_check_step(tw_breakpoints *breakpoints, tw_system *ran, const tw_command_log *commands) {
    for (uint32_t i = 0; i < breakpoints->count; i++) {
        breakpoint *point = breakpoints->items[i];
        if (point->condition) check_condition(breakpoints, point, ran, commands);
        if (point->kind >= BREAK_CHANGE) check_entity(breakpoints, point, (tw_culprit){ran, false});
    }
}
