/* The functions of <tickwire/play.h>: they check a game's declarations, and keep them in its world. */
#include "play/rules.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "play/systems.h"
#include "released.h"

_Static_assert(TW_MAX_PLAY_TYPES == TW_PLAY_MAX_TYPES, "a schema must hold all that a game can declare");

tw_rules *tw_rules_find(const tw_world *world) {
    tw_system *system = tw_system_find(world, TW_PLAYER_EVENTS);
    return system ? tw_system_context(system) : NULL;
}

const tw_type *tw_rules_find_dismissal_type(const tw_rules *rules) {
    const tw_type *type = tw_type_find(rules->world, tw_player_dismissal_type.name);
    return type && type->kind == TW_KIND_DATA && type->size == sizeof(tw_player_dismissal) ? type : NULL;
}

static void drop_grid(tw_update *update) {
    tw_rules *rules = update->context;
    if (rules->grid) tw_spatial_destroy(rules->grid);
    rules->grid = NULL;
}

static void free_rules(tw_update *update) {
    tw_rules *rules = update->context;
    drop_grid(update);
    tw_layout_free(&rules->input);
    for (uint32_t i = 0; i < TW_MAX_PLAY_TYPES; i++) {
        tw_layout_free(&rules->components.items[i]);
        tw_layout_free(&rules->events.items[i]);
        tw_layout_free(&rules->commands.items[i]);
    }
    if (rules->value) tw_world_free(update->world, rules->value);
}

static tw_error check_desc(tw_world *world, const tw_play_desc *desc) {
    const char *fault = NULL;
    if (!desc) fault = "the description is null";
    else if (!TW_RESERVED_IS_ZERO(desc) || !TW_RESERVED_IS_ZERO(&desc->input)) fault = "`reserved` is not zero";
    else if (tw_rules_find(world)) fault = "it was called before";
    else if (desc->input.type && desc->input.type->kind != TW_KIND_DATA) fault = "the input must be a data component";
    else if (desc->claims && desc->claims->kind != TW_KIND_DATA) fault = "`claims` must be a data component";
    else if (desc->position && desc->position->kind != TW_KIND_DATA) fault = "`position` must be a data component";
    else if (desc->position && !(desc->radius > 0 && isfinite(desc->radius))) fault = "`position` needs a `radius`";
    else if (!desc->position && desc->radius != 0) fault = "`radius` needs a `position`";
    else if (desc->leave_radius != 0 && !(desc->leave_radius >= desc->radius))
        fault = "`leave_radius` is below `radius`";
    else if (!(desc->grace >= 0 && desc->frame_hz >= 0)) fault = "`grace` and `frame_hz` cannot be negative";
    else if (!(desc->near_radius >= 0 && desc->far_hz >= 0)) fault = "`near_radius` and `far_hz` cannot be negative";
    else if (desc->near_radius != 0 && !desc->position) fault = "`near_radius` needs a `position`";
    else if (desc->share_sight && !(desc->team && desc->position)) fault = "`share_sight` needs `team` and `position`";
    else if (desc->team && desc->team->kind != TW_KIND_DATA && desc->team->kind != TW_KIND_SHARED)
        fault = "`team` must be a data or a shared component";
    return fault ? tw_fail(world, TW_ERROR_INVALID, "tw_play_setup: %s", fault) : TW_OK;
}

static void fill_defaults(tw_play_desc *desc) {
    desc->input = (tw_play_type){0};
    if (desc->grace == 0) desc->grace = 30;
    if (desc->leave_radius == 0) desc->leave_radius = desc->radius * 1.1f;
    if (desc->frame_hz == 0) desc->frame_hz = 20;
    if (desc->far_hz == 0) desc->far_hz = 5;
    if (!desc->max_entering) desc->max_entering = 256;
}

static bool is_number(const tw_field_place *place) {
    return tw_place_is_leaf(place) && place->kind >= TW_FIELD_I8 && place->kind <= TW_FIELD_F64;
}

static tw_error find_axes(tw_rules *rules) {
    const tw_type *type = rules->desc.position = tw_type_register(rules->world, rules->desc.position);
    if (!type) return tw_world_last_error(rules->world).error;
    for (int axis = 0; axis < 2; axis++) {
        const char *name = rules->desc.axes[axis] ? rules->desc.axes[axis] : axis ? "y" : "x";
        if (!tw_path_resolve(&(tw_problem){0}, type, name, &rules->axes[axis]) ||
            !is_number(&rules->axes[axis].place)) {
            return tw_fail(rules->world, TW_ERROR_NOT_FOUND, "tw_play_setup: %s has no numeric field '%s'; set `axes`",
                           type->name, name);
        }
        rules->desc.axes[axis] = rules->axes[axis].field;
    }
    return TW_OK;
}

static tw_error add_teams(tw_rules *rules) {
    tw_world *world = rules->world;
    const tw_type *type = rules->desc.team = tw_type_register(world, rules->desc.team);
    if (!type || !tw_type_register(world, &tw_team_only_type) || !tw_type_register(world, &tw_team_visible_type)) {
        return tw_world_last_error(world).error;
    }
    const char *name = rules->desc.team_field ? rules->desc.team_field : type->fields[0].name;
    const tw_field_place *place = &rules->team.place;
    bool found = tw_path_resolve(&(tw_problem){0}, type, name, &rules->team) && tw_place_is_leaf(place);
    if (!found || place->size > 4 || tw_place_is_float(place) || !(is_number(place) || tw_place_is_enum(place))) {
        return tw_fail(world, TW_ERROR_NOT_FOUND,
                       "tw_play_setup: %s has no integer or enum '%s' of up to 32 bits; set `team_field`", type->name,
                       name);
    }
    rules->desc.team_field = rules->team.field;
    return TW_OK;
}

static tw_error add_input(tw_rules *rules, const tw_play_type *input) {
    tw_error error = tw_layout_build(&rules->input, rules->world, input);
    if (error) return error;
    tw_term terms[] = {{.type = &tw_owner_type}, {.type = rules->input.type, .flags = TW_WRITE}};
    tw_system_desc system = {
        .name = TW_PLAYER_INPUT,
        .query = &(tw_query_desc){"Owned", terms, 2, 0},
        .each_chunk = tw_play_spread_input,
        .lookups = {{.type = rules->input.type}},
        .no_commands = true,
        .context = rules,
        .group = TW_INITIALIZATION,
        .order = TW_ORDER_FIRST,
    };
    return tw_system_add(rules->world, &system) ? TW_OK : tw_world_last_error(rules->world).error;
}

static tw_error add_admission(tw_rules *rules) {
    tw_world *world = rules->world;
    tw_play_desc *desc = &rules->desc;
    const char *prefix = desc->claims_prefix ? desc->claims_prefix : "";
    if (strlen(prefix) >= sizeof rules->claims_prefix)
        return tw_fail(world, TW_ERROR_INVALID, "tw_play_setup: `claims_prefix` is too long");
    desc->claims_prefix = memcpy(rules->claims_prefix, prefix, strlen(prefix) + 1);
    if (desc->on_arrive && !tw_type_register(world, &tw_player_hold_type)) return tw_world_last_error(world).error;
    if (!desc->claims) return TW_OK;
    desc->claims = tw_type_register(world, desc->claims);
    return desc->claims ? TW_OK : tw_world_last_error(world).error;
}

tw_error tw_play_setup(tw_world *world, const tw_play_desc *desc) {
    tw_error error = check_desc(world, desc);
    if (error) return error;
    const tw_type *types[] = {&tw_player_type, &tw_player_state_type, &tw_owner_type, &tw_always_visible_type,
                              &tw_audience_type};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (!tw_type_register(world, types[i])) return tw_world_last_error(world).error;
    }
    tw_system_desc events = {
        .name = TW_PLAYER_EVENTS,
        .update = tw_play_send_events,
        .queries = {&tw_play_events_query},
        .require_matching = true,
        .context_size = sizeof(tw_rules),
        .group = TW_PRESENTATION,
        .order = TW_ORDER_LAST,
        .on_restore = drop_grid,
        .on_destroy = free_rules,
    };
    tw_system *system = tw_system_add(world, &events);
    if (!system) return tw_world_last_error(world).error;

    tw_rules *rules = tw_system_context(system);
    rules->world = world;
    rules->desc = *desc;
    fill_defaults(&rules->desc);
    tw_term player[] = {{.type = &tw_player_type}, {.type = &tw_player_state_type}}, owner = {.type = &tw_owner_type};
    rules->players = tw_query_create(world, &(tw_query_desc){"Players", player, 2, TW_INCLUDE_DISABLED});
    rules->owned = tw_query_create(world, &(tw_query_desc){"Owned", &owner, 1, TW_INCLUDE_DISABLED});
    rules->value = tw_world_allocate(world, TW_MAX_TYPE_SIZE);
    if (!rules->players || !rules->owned || !rules->value) return tw_world_last_error(world).error;
    if (desc->position && (error = find_axes(rules))) return error;
    if (desc->team && (error = add_teams(rules))) return error;
    if (desc->spectators && !tw_type_register(world, &tw_spectator_type)) return tw_world_last_error(world).error;
    if ((error = add_admission(rules))) return error;
    return desc->input.type ? add_input(rules, &desc->input) : TW_OK;
}

const tw_layout *tw_layouts_find(const tw_layouts *list, const char *name) {
    for (uint32_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].row.name, name) == 0) return &list->items[i];
    }
    return NULL;
}

/* `kinds` has a bit for each tw_kind that will do, and `expected` says the same in words. */
static tw_error declare(tw_world *world, tw_layouts *list, const tw_play_type *declared, const char *function,
                        unsigned kinds, const char *expected) {
    if (!list) return tw_fail(world, TW_ERROR_INVALID, "%s: call tw_play_setup first", function);
    if (!declared || !declared->type) return tw_fail(world, TW_ERROR_INVALID, "%s: the type is null", function);
    if (!TW_RESERVED_IS_ZERO(declared)) return tw_fail(world, TW_ERROR_INVALID, "%s: `reserved` is not zero", function);
    const tw_type *type = tw_type_register(world, declared->type);
    if (!type) return tw_world_last_error(world).error;
    if (!(kinds >> type->kind & 1)) {
        return tw_fail(world, TW_ERROR_WRONG_KIND, "%s: %s is not %s", function, type->name, expected);
    }
    if (tw_layouts_find(list, type->name)) {
        return tw_fail(world, TW_ERROR_CONFLICT, "%s: %s is declared already", function, type->name);
    }
    if (list->count == TW_MAX_PLAY_TYPES) {
        return tw_fail(world, TW_ERROR_LIMIT, "%s: a game may declare at most %d", function, TW_MAX_PLAY_TYPES);
    }
    tw_error error = tw_layout_build(&list->items[list->count], world, declared);
    if (error) tw_layout_free(&list->items[list->count]);
    else list->count++;
    return error;
}

static const char *check_component(const tw_rules *rules, const tw_play_type *component) {
    if (component->team_only && !rules->desc.team) return "`team_only` needs a `team` in tw_play_setup";
    if (component->team_only && component->owner_only) return "give `team_only` or `owner_only`, not both";
    return component->priority >= 0 && component->priority <= 1e6f ? NULL : "`priority` must be from 0 to a million";
}

/* Nothing crosses a whole view within a frame, so what does has teleported. */
static void snap_beyond_radius(const tw_play_desc *desc, tw_layout *layout) {
    for (int axis = 0; layout->type == desc->position && axis < 2; axis++) {
        const tw_row_field *field = tw_row_find(&layout->row, desc->axes[axis]);
        if (!field || (field->kind != TW_ROW_F32 && field->kind != TW_ROW_F64)) continue;
        tw_row_motion *motion = &layout->motions[field - layout->row.fields];
        if (motion->snap == 0 && motion->blend == TW_BLEND_LINEAR) motion->snap = desc->radius;
    }
}

tw_error tw_play_replicate(tw_world *world, const tw_play_type *component) {
    tw_rules *rules = tw_rules_find(world);
    unsigned kinds = ~(1u << TW_KIND_STRUCT | 1u << TW_KIND_ENUM);
    const char *fault = rules && component ? check_component(rules, component) : NULL;
    if (fault) return tw_fail(world, TW_ERROR_INVALID, "%s: %s", __func__, fault);
    tw_error error = declare(world, rules ? &rules->components : NULL, component, __func__, kinds, "a component");
    if (error) return error;
    uint32_t index = rules->components.count - 1;
    snap_beyond_radius(&rules->desc, &rules->components.items[index]);
    rules->priorities[index] = component->priority > 0 ? component->priority : 1;
    if (rules->components.items[index].has_entities) rules->referring_components |= UINT64_C(1) << index;
    if (component->team_only) rules->team_components |= UINT64_C(1) << index;
    else if (!component->owner_only) rules->public_components |= UINT64_C(1) << index;
    return TW_OK;
}

tw_error tw_play_add_event(tw_world *world, const tw_play_type *event) {
    tw_rules *rules = tw_rules_find(world);
    unsigned kinds = 1u << TW_KIND_DATA | 1u << TW_KIND_TAG;
    return declare(world, rules ? &rules->events : NULL, event, __func__, kinds, "a data component or a tag");
}

tw_error tw_play_add_command(tw_world *world, const tw_play_type *command, tw_play_command_function *run) {
    tw_rules *rules = tw_rules_find(world);
    if (!run) return tw_fail(world, TW_ERROR_INVALID, "%s: the function is null", __func__);
    unsigned kinds = 1u << TW_KIND_STRUCT | 1u << TW_KIND_DATA | 1u << TW_KIND_TAG;
    tw_error error = declare(world, rules ? &rules->commands : NULL, command, __func__, kinds, "a struct or a tag");
    if (error) return error;
    uint32_t index = rules->commands.count - 1;
    rules->handlers[index] = run;
    if (command->stale_as_null) rules->lenient_commands |= UINT64_C(1) << index;
    return TW_OK;
}

static void describe_list(tw_value *schema, const char *key, const tw_layouts *list) {
    tw_value *array = tw_value_put_array(schema, key);
    for (uint32_t i = 0; i < list->count; i++) {
        tw_value_push(array, tw_row_type_describe(tw_value_document(array), &list->items[i].row));
    }
}

tw_value *tw_rules_describe(const tw_rules *rules, tw_document *document) {
    tw_value *schema = tw_value_map(document);
    describe_list(schema, "components", &rules->components);
    describe_list(schema, "events", &rules->events);
    describe_list(schema, "commands", &rules->commands);
    if (rules->input.type) tw_value_put(schema, "input", tw_row_type_describe(document, &rules->input.row));
    else tw_value_put_null(schema, "input");
    return schema;
}

tw_spatial *tw_rules_update_grid(tw_rules *rules) {
    const tw_play_desc *desc = &rules->desc;
    if (!rules->grid) {
        tw_spatial_desc grid = {desc->position, desc->axes[0], desc->axes[1], .cell_size = desc->leave_radius};
        rules->grid = tw_spatial_create(rules->world, &grid);
    }
    return rules->grid && tw_spatial_update(rules->grid) == TW_OK ? rules->grid : NULL;
}

void tw_rules_report_nan(const tw_rules *rules, const tw_layout *layout, const tw_row_field *field, tw_entity entity) {
    if (!field || !rules->nan_log) return;
    bool is_event = tw_layouts_find(&rules->events, layout->row.name) == layout;
    uint64_t *warned = is_event ? &rules->nan_log->warned_events : &rules->nan_log->warned_components;
    uint64_t bit = UINT64_C(1) << (layout - (is_event ? rules->events.items : rules->components.items));
    rules->nan_log->count++;
    if (*warned & bit) return;
    *warned |= bit;
    tw_log(rules->world, TW_LOG_WARNING, "%s.%s of entity %" PRIu64 " is NaN, which players get as %g",
           layout->row.name, field->name, entity.id, field->low);
}

static float read_axis(const tw_field_place *axis, const uint8_t *position) {
    float number;
    if (axis->kind != TW_FIELD_F32) return (float)tw_leaf_number(axis, position);
    memcpy(&number, position + axis->offset, sizeof number);
    return number;
}

tw_vec3 tw_rules_read_position(const tw_rules *rules, const void *position) {
    if (!position) return (tw_vec3){NAN, NAN, 0};
    return (tw_vec3){read_axis(&rules->axes[0].place, position), read_axis(&rules->axes[1].place, position), 0};
}

uint32_t tw_rules_read_team(const tw_rules *rules, const void *team) {
    return team ? (uint32_t)(int64_t)tw_leaf_number(&rules->team.place, team) + 1 : TW_NO_TEAM;
}
