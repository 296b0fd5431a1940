/* The methods that edit entities. Each checks all that could go wrong before it writes. */
#include <stdlib.h>

#include "loop/stage.h"
#include "methods/methods.h"
#include "query/selector.h"
#include "values/lookup.h"

/* The entities that a call acts on. */
typedef struct targets {
    tw_call *call;
    tw_world *world;
    tw_entity *entities;
    uint32_t count;
    bool by_query;
} targets;

static void edit_targets(tw_call *call, void (*edit)(const targets *all)) {
    const tw_value *reference = tw_value_get(call->params, "entity"), *query = tw_value_get(call->params, "query");
    tw_stage *stage = tw_call_stage(call);
    targets all = {.call = call, .world = tw_stage_world(stage), .count = 1, .by_query = query != NULL};
    tw_selector *selector;
    if (!reference == !query) {
        tw_call_fail(call, TW_FAULT_INVALID, "give either 'entity' or 'query'");
    } else if (reference) {
        tw_entity entity = tw_lookup_entity(&call->problem, all.world, reference);
        all.entities = &entity;
        if (entity.id) edit(&all);
    } else if ((selector = tw_selector_run(&call->problem, all.world, query, call->deadline))) {
        all.count = selector->total;
        if (tw_check_entity_limit(&call->problem, all.count, tw_stage_entity_limit(stage)))
            all.entities = tw_selector_entities(selector);
        tw_selector_destroy(selector);
        if (all.entities) edit(&all);
        else tw_call_fail_memory(call);
        free(all.entities);
    }
    tw_value_put_uint(call->result, "count", all.count);
}

static bool all_have(const targets *all, const tw_type *type) {
    for (uint32_t i = 0; i < all->count; i++) {
        tw_entity entity = all->entities[i];
        if (tw_entity_has(all->world, entity, type)) continue;
        tw_call_fail(all->call, TW_FAULT_NOT_FOUND, "%s has no %s; entity.add gives it one",
                     tw_entity_label(entity, tw_entity_name(all->world, entity)).text, type->name);
        return false;
    }
    return true;
}

static bool decode_components(tw_call *call, tw_patches *patches, bool some_elements, tw_entity target) {
    tw_decoder decoder = {
        .problem = &call->problem, .world = tw_call_world(call), .some_elements = some_elements, .target = target};
    return tw_patches_decode(patches, &decoder, tw_value_get(call->params, "components"));
}

static void write_values(const targets *all, bool may_add) {
    tw_patches patches;
    bool good = decode_components(all->call, &patches, !may_add, all->count == 1 ? all->entities[0] : (tw_entity){0});
    for (uint32_t i = 0; good && !may_add && i < patches.count; i++) good = all_have(all, patches.items[i].type);
    if (good && all->by_query)
        tw_patches_apply_to_query(&patches, &all->call->problem, all->world, all->entities, all->count);
    else if (good) tw_patches_apply(&patches, &all->call->problem, all->world, all->entities, all->count);
    tw_patches_free(&patches);
}

static void set_values(const targets *all) { write_values(all, false); }
static void add_values(const targets *all) { write_values(all, true); }

static void remove_types(const targets *all) {
    const tw_value *names = tw_value_get(all->call->params, "components");
    const tw_type *types[TW_MAX_COMPONENTS];
    tw_change change = {.remove = types, .keep_chunk_values = all->by_query};
    if (tw_value_count(names) > TW_MAX_COMPONENTS)
        tw_call_fail(all->call, TW_FAULT_LIMIT, "an entity may have %d components", TW_MAX_COMPONENTS);
    for (; !all->call->problem.fault && change.remove_count < tw_value_count(names); change.remove_count++)
        types[change.remove_count] = tw_lookup_component(&all->call->problem, all->world,
                                                         tw_value_text(tw_value_at(names, change.remove_count)));
    if (!all->call->problem.fault && tw_entities_change(all->world, all->entities, all->count, &change))
        tw_problem_fail_world(&all->call->problem, all->world);
}

static void destroy_all(const targets *all) {
    if (tw_entities_destroy(all->world, all->entities, all->count))
        tw_problem_fail_world(&all->call->problem, all->world);
}

static void switch_all(const targets *all) {
    tw_call *call = all->call;
    const char *name = tw_value_get_text(call->params, "component", NULL);
    const tw_type *type = name ? tw_lookup_component(&call->problem, all->world, name) : NULL;
    if (type && !(type->flags & TW_ENABLEABLE)) tw_call_fail(call, TW_FAULT_INVALID, "%s is not enableable", name);
    if (call->problem.fault || (type && !all_have(all, type))) return;
    bool enabled = tw_value_get_bool(call->params, "enabled", true);
    for (uint32_t i = 0; i < all->count && !call->problem.fault; i++) {
        tw_entity entity = all->entities[i];
        /* A remnant can take no Disabled tag, and must not fail the rest of a query half-way. */
        if (!type && all->count > 1 && !tw_entity_is_alive(all->world, entity)) continue;
        if (type ? tw_entity_enable(all->world, entity, type, enabled)
                 : tw_entity_activate(all->world, entity, enabled))
            tw_problem_fail_world(&call->problem, all->world);
    }
}

static void set_components(tw_call *call) { edit_targets(call, set_values); }
static void add_components(tw_call *call) { edit_targets(call, add_values); }
static void remove_components(tw_call *call) { edit_targets(call, remove_types); }
static void destroy_entities(tw_call *call) { edit_targets(call, destroy_all); }
static void enable_entities(tw_call *call) { edit_targets(call, switch_all); }

static void rename_entity(tw_call *call) {
    tw_world *world = tw_call_world(call);
    tw_entity entity = tw_lookup_entity(&call->problem, world, tw_value_get(call->params, "entity"));
    const char *name = tw_value_get_text(call->params, "name", NULL);
    if (!entity.id ||
        (name && tw_entity_find(world, name).id != entity.id && !tw_lookup_free_name(&call->problem, world, name)))
        return;
    if (tw_entity_set_name(world, entity, name)) tw_problem_fail_world(&call->problem, world);
    tw_value_put_uint(call->result, "count", 1);
}

static void create_all(const targets *all, tw_entity prefab, const tw_patches *patches, const char *name) {
    tw_call *call = all->call;
    if (prefab.id && patches->count &&
        !tw_check_memory_limit(&call->problem, all->world, all->count * tw_patches_weigh(patches, all->world, prefab)))
        return;
    if (prefab.id ? tw_entities_instantiate(all->world, prefab, all->count, all->entities) != TW_OK
                  : !tw_patches_create(patches, &call->problem, all->world, all->count, all->entities)) {
        tw_problem_fail_world(&call->problem, all->world);
        return;
    }
    if (prefab.id) tw_patches_apply(patches, &call->problem, all->world, all->entities, all->count);
    if (name && !call->problem.fault && tw_entity_set_name(all->world, *all->entities, name))
        tw_problem_fail_world(&call->problem, all->world);
    if (call->problem.fault) destroy_all(all);
    tw_value *list = tw_value_put_array(call->result, "entities");
    for (uint32_t i = 0; i < all->count; i++) tw_value_push_uint(list, all->entities[i].id);
}

static void spawn(tw_call *call) {
    tw_stage *stage = tw_call_stage(call);
    uint64_t count = tw_value_get_uint(call->params, "count", 1);
    const char *name = tw_value_get_text(call->params, "name", NULL);
    const tw_value *original = tw_value_get(call->params, "prefab");
    tw_entity prefab = original ? tw_lookup_entity(&call->problem, tw_stage_world(stage), original) : (tw_entity){0};
    if (name && count != 1) tw_call_fail(call, TW_FAULT_INVALID, "a name is for one entity, so 'count' must be 1");
    if (name) tw_lookup_free_name(&call->problem, tw_stage_world(stage), name);
    if (call->problem.fault || !tw_check_entity_limit(&call->problem, count, tw_stage_entity_limit(stage))) return;

    tw_patches patches;
    targets all = {call, tw_stage_world(stage), malloc((count + 1) * sizeof(tw_entity)), (uint32_t)count};
    if (decode_components(call, &patches, false, (tw_entity){0}) && (all.entities || tw_call_fail_memory(call)))
        create_all(&all, prefab, &patches, name);
    tw_patches_free(&patches);
    free(all.entities);
}

static const tw_member counted[] = {{"count", "uint", "The entities that it acted on."}, {0}};

static const tw_method methods[] = {
    {.name = "entity.spawn",
     .summary = "Creates entities. Fields that are not given are zero, or the prefab's.",
     .flags = TW_METHOD_EDITS,
     .params = TW_MEMBERS({"components?", "Values"}, {"count?", "uint", "1 by default."},
                          {"name?", "string", "For a single entity."},
                          {"prefab?", "EntityRef", "Copy this entity, with its linked group."}),
     .result = TW_MEMBERS({"entities", "Entity[]"}),
     .example = "{\"count\": 2, \"components\": {\"Health\": {\"hp\": 5}}}",
     .handle = spawn},
    {.name = "entity.set",
     .summary = "Writes the fields that are given, of components that the entities have.",
     .flags = TW_METHOD_EDITS,
     .params = TW_MEMBERS({"...", "Target"}, {"components", "Values"}),
     .result = counted,
     .example = "{\"entity\": \"hero\", \"components\": {\"Health\": {\"hp\": 80}}}",
     .handle = set_components},
    {.name = "entity.add",
     .summary = "Adds components. On one that is there already, it writes the fields that are given.",
     .flags = TW_METHOD_EDITS,
     .params = TW_MEMBERS({"...", "Target"}, {"components", "Values"}),
     .result = counted,
     .example = "{\"query\": \"Health.hp < 10\", \"components\": {\"Stunned\": {}}}",
     .handle = add_components},
    {.name = "entity.remove",
     .summary = "Removes components. One that is not there is passed over.",
     .flags = TW_METHOD_EDITS,
     .params = TW_MEMBERS({"...", "Target"}, {"components", "string[]"}),
     .result = counted,
     .example = "{\"entity\": \"hero\", \"components\": [\"Stunned\"]}",
     .handle = remove_components},
    {.name = "entity.destroy",
     .summary = "Destroys entities, with their linked groups.",
     .flags = TW_METHOD_EDITS,
     .params = TW_MEMBERS({"...", "Target"}),
     .result = counted,
     .example = "{\"query\": \"Health.hp <= 0\"}",
     .handle = destroy_entities},
    {.name = "entity.enable",
     .summary = "Turns an enableable component on or off, or else whole entities, by their Disabled tag.",
     .flags = TW_METHOD_EDITS,
     .params = TW_MEMBERS({"...", "Target"}, {"component?", "string"}, {"enabled", "bool"}),
     .result = counted,
     .example = "{\"entity\": \"hero\", \"enabled\": true}",
     .handle = enable_entities},
    {.name = "entity.rename",
     .summary = "Gives an entity a name that no other has, or with null takes its name away.",
     .flags = TW_METHOD_EDITS,
     .params = TW_MEMBERS({"entity", "EntityRef"}, {"name", "string|null"}),
     .result = counted,
     .example = "{\"entity\": \"hero\", \"name\": \"heroine\"}",
     .handle = rename_entity},
    {0},
};

static const tw_shape shapes[] = {
    {"Target", "One entity, or all that match a query.", TW_MEMBERS({"entity?", "EntityRef"}, {"query?", "Query"})},
    {"Values",
     "Components to write, by name. Each may give only some fields, and an array only some items, as `{\"2\": 7}`. A "
     "list replaces a buffer whole, and `entity.set` also takes some of its elements in that way. An entity field also "
     "takes a name, or null.",
     .type = "any{}"},
    {0},
};

const tw_method_slice tw_entity_methods = {.methods = methods, .shapes = shapes};
