/* Compares the stamped chunks with a shadow, entity by entity, so that a row that only moved is no change. */
#include "stepping/diff.h"

#include <stdlib.h>
#include <tickwire/world.h>

#include "base/array.h"
#include "stepping/shadow.h"
#include "stepping/watchpoint.h"
#include "values/lookup.h"

typedef struct stamp_count {
    uint32_t chunks, unchanged;
} stamp_count;

struct tw_diff {
    tw_world *world;
    tw_shadow *shadow;
    uint64_t version;

    tw_system *ran;
    const tw_command_log *played;
    uint64_t limit;
    tw_document *document;
    tw_value *changes, *commands;
    uint64_t change_count, command_count;
    stamp_count *stamps; /* By the type's id. */
    size_t stamp_capacity;
};

tw_diff *tw_diff_begin(tw_world *world) {
    tw_shadow *shadow = tw_shadow_create(world, NULL, NULL);
    tw_diff *diff = shadow && tw_shadow_refresh(shadow) ? malloc(sizeof *diff) : NULL;
    if (diff) *diff = (tw_diff){.world = world, .shadow = shadow, .version = tw_world_inspect(world).version};
    else tw_shadow_destroy(shadow);
    return diff;
}

/* Counts a change, and starts its map if the list has room. */
static tw_value *add_change(tw_diff *diff, const char *kind, tw_entity entity, const tw_type *type) {
    if (diff->change_count++ >= diff->limit) return NULL;
    const char *name = tw_entity_name(diff->world, entity);
    tw_value *change = tw_value_push_map(diff->changes);
    tw_value_put_string(change, "kind", kind);
    tw_value_put_uint(change, "entity", entity.id);
    tw_value_put_string(change, "name", name ? name : tw_shadow_name(diff->shadow, entity));
    tw_value_put_string(change, "system", tw_culprit_name(tw_command_log_blame(diff->played, diff->ran, entity, type)));
    tw_value_put_string(change, "component", type ? type->name : NULL);
    return change;
}

static void finish_change(tw_value *change, const char *field, tw_value *before, tw_value *after) {
    tw_value_put_string(change, "field", field);
    tw_value_put(change, "before", before);
    tw_value_put(change, "after", after);
}

/* For an entity that was created or destroyed: all of its components, as they are or as they were. */
static void add_whole_entity(tw_diff *diff, tw_entity entity, uint32_t archetype, bool created) {
    tw_value *change = add_change(diff, created ? "create" : "destroy", entity, NULL);
    if (!change) return;
    tw_value *components = tw_value_map(diff->document), *nothing = tw_value_null(diff->document);
    tw_archetype_info info = tw_archetype_inspect(diff->world, archetype);
    for (uint32_t i = 0; i < info.type_count; i++) {
        const tw_type *type = info.types[i];
        tw_component_data data = created ? tw_component_data_of_entity(diff->world, entity, type)
                                         : tw_shadow_data(diff->shadow, entity, type);
        tw_value_put(components, type->name, tw_read_component(diff->document, type, data));
    }
    finish_change(change, NULL, created ? nothing : components, created ? components : nothing);
}

static void add_destroyed(void *context, tw_entity entity) {
    tw_diff *diff = context;
    uint32_t archetype;
    if (tw_shadow_had(diff->shadow, entity, &archetype)) add_whole_entity(diff, entity, archetype, false);
}

typedef struct leaf_pair {
    tw_diff *diff;
    tw_entity entity;
    const tw_type *type;
    int64_t element;
    const uint8_t *before, *after;
} leaf_pair;

static bool compare_leaf(void *context, const tw_field_place *leaf) {
    const leaf_pair *pair = context;
    if (tw_leaf_equal(leaf, pair->before, pair->after)) return false;
    tw_value *change = add_change(pair->diff, "set", pair->entity, pair->type);
    if (!change) return false;
    char name[TW_MAX_PATH];
    tw_leaf_name(pair->type, pair->element, leaf, name, sizeof name);
    tw_encoder encoder = {.document = pair->diff->document};
    finish_change(change, name, tw_read_place(&encoder, leaf, pair->before),
                  tw_read_place(&encoder, leaf, pair->after));
    return false;
}

/* Returns whether they differ. */
static bool compare_cells(tw_diff *diff, tw_entity entity, const tw_type *type, tw_component_data before,
                          tw_component_data after) {
    uint64_t count = diff->change_count;
    tw_document *document = diff->document;
    tw_field_place whole = tw_place_of_type(type);
    tw_value *change;
    if (before.present != after.present || before.count != after.count) {
        const char *kind = !before.present ? "add" : !after.present ? "remove" : "set";
        if ((change = add_change(diff, kind, entity, type)))
            finish_change(change, NULL, tw_read_component(document, type, before),
                          tw_read_component(document, type, after));
    } else if (tw_component_data_differs(type, &whole, before, after)) {
        for (size_t i = 0; i < after.count; i++) {
            leaf_pair pair = {diff,
                              entity,
                              type,
                              type->kind == TW_KIND_BUFFER ? (int64_t)i : -1,
                              before.bytes + i * type->size,
                              after.bytes + i * type->size};
            tw_place_find_leaf(&whole, compare_leaf, &pair);
        }
    }
    bool toggled = before.present && after.present && before.enabled != after.enabled;
    if (toggled && (change = add_change(diff, after.enabled ? "enable" : "disable", entity, type)))
        finish_change(change, NULL, tw_value_bool(document, before.enabled), tw_value_bool(document, after.enabled));
    return diff->change_count > count;
}

static void add_removals(tw_diff *diff, tw_entity entity, uint32_t old_archetype) {
    tw_archetype_info old = tw_archetype_inspect(diff->world, old_archetype);
    for (uint32_t i = 0; i < old.type_count; i++)
        if (!tw_entity_has(diff->world, entity, old.types[i]))
            compare_cells(diff, entity, old.types[i], tw_shadow_data(diff->shadow, entity, old.types[i]),
                          (tw_component_data){0});
}

static void compare_chunk(tw_diff *diff, uint32_t id, const tw_archetype_info *archetype) {
    tw_chunk_info chunk = tw_chunk_inspect(diff->world, id);
    tw_column_info columns[TW_MAX_COMPONENTS];
    bool changed[TW_MAX_COMPONENTS] = {false}, reordered = chunk.order.version > diff->version;
    for (uint32_t i = 0; i < archetype->type_count; i++)
        columns[i] = tw_column_inspect(diff->world, id, archetype->types[i]);

    for (uint32_t row = 0; row < chunk.count; row++) {
        tw_entity entity = chunk.entities[row];
        uint32_t old_archetype;
        bool known = tw_shadow_had(diff->shadow, entity, &old_archetype);
        if (!known) add_whole_entity(diff, entity, chunk.archetype, true);
        else if (old_archetype != chunk.archetype) add_removals(diff, entity, old_archetype);
        for (uint32_t i = 0; i < archetype->type_count; i++) {
            const tw_type *type = archetype->types[i];
            if (!reordered && columns[i].change.version <= diff->version) continue;
            changed[i] |= !known || compare_cells(diff, entity, type, tw_shadow_data(diff->shadow, entity, type),
                                                  tw_component_data_of_row(type, &columns[i], row));
        }
    }
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        if (columns[i].change.version <= diff->version) continue;
        uint32_t type = tw_type_inspect(diff->world, archetype->types[i]).id;
        if (!TW_GROW(diff->stamps, diff->stamp_capacity, (size_t)type + 1)) continue;
        diff->stamps[type].chunks++;
        diff->stamps[type].unchanged += !changed[i];
    }
}

static void compare_world(tw_diff *diff) {
    for (uint32_t index = 0; index < tw_archetype_count(diff->world); index++) {
        tw_archetype_info archetype = tw_archetype_inspect(diff->world, index);
        for (uint32_t id = 0; !archetype.remnant && (id = tw_archetype_next_chunk(diff->world, index, id));)
            if (tw_shadow_lags_chunk(diff->shadow, id)) compare_chunk(diff, id, &archetype);
    }
    tw_shadow_each_dead(diff->shadow, add_destroyed, diff);
}

static void add_command(tw_diff *diff, const tw_command_info *command) {
    static const char *const names[] = {
        [TW_COMMAND_CREATE] = "create", [TW_COMMAND_INSTANTIATE] = "instantiate", [TW_COMMAND_DESTROY] = "destroy",
        [TW_COMMAND_ADD] = "add",       [TW_COMMAND_REMOVE] = "remove",           [TW_COMMAND_SET] = "set",
        [TW_COMMAND_ENABLE] = "enable", [TW_COMMAND_ACTIVATE] = "activate",       [TW_COMMAND_SET_NAME] = "set_name",
        [TW_COMMAND_APPEND] = "append", [TW_COMMAND_REPLACE] = "replace",
    };
    if (diff->command_count++ >= diff->limit) return;
    tw_value *item = tw_value_push_map(diff->commands);
    tw_value_put_string(item, "system", tw_culprit_name((tw_culprit){command->recorder, true}));
    tw_value_put_string(item, "op", names[command->kind]);
    if (command->entity.id && command->entity.id <= TW_MAX_ENTITY_ID)
        tw_value_put_uint(item, "entity", command->entity.id);
    else tw_value_put_null(item, "entity");
    tw_value_put_string(item, "component", command->type ? command->type->name : NULL);
    if (command->error) tw_value_put_string(item, "error", tw_error_name(command->error));
}

static void add_recorded(void *context, const tw_command_info *command) {
    tw_diff *diff = context;
    if (command->recorder == diff->ran) add_command(diff, command);
}

void tw_diff_end(tw_diff *diff, tw_system *ran, const tw_command_log *played, uint64_t limit, tw_value *map) {
    diff->ran = ran;
    diff->played = played;
    diff->limit = limit;
    diff->document = tw_value_document(map);
    diff->changes = tw_value_put_array(map, "changes");
    diff->commands = tw_value_put_array(map, "commands");
    if (ran) {
        compare_world(diff);
        size_t count;
        const tw_command_info *commands = tw_command_log_items(played, &count);
        for (size_t i = 0; i < count; i++) add_command(diff, &commands[i]);
        diff->command_count = played->total;
        tw_commands_each(diff->world, add_recorded, diff);
    }
    tw_value_put_uint(map, "changes_total", diff->change_count);
    tw_value_put_uint(map, "commands_total", diff->command_count);

    tw_value *stamped = tw_value_put_array(map, "stamped");
    for (uint32_t type = 0; type < diff->stamp_capacity; type++) {
        if (!diff->stamps[type].chunks) continue;
        tw_value *item = tw_value_push_map(stamped);
        tw_value_put_string(item, "component", tw_type_at(diff->world, type)->name);
        tw_value_put_uint(item, "chunks", diff->stamps[type].chunks);
        tw_value_put_uint(item, "unchanged", diff->stamps[type].unchanged);
    }
    tw_shadow_destroy(diff->shadow);
    free(diff->stamps);
    free(diff);
}
