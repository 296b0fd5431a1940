/* The methods on a world as a whole, and the shapes that many methods share. */
#include <inttypes.h>

#include "loop/stage.h"
#include "methods/methods.h"
#include "methods/page.h"
#include "scene/scene.h"
#include "values/lookup.h"

#define HASHED_BYTES_PER_NS 6

static void get_info(tw_call *call) { tw_stage_describe(tw_call_stage(call), call->result); }

static void get_hash(tw_call *call) {
    tw_world *world = tw_call_world(call);
    if (!tw_deadline_check(&call->deadline, &call->problem, tw_world_inspect(world).memory / HASHED_BYTES_PER_NS))
        return;
    tw_value_put_uint(call->result, "tick", tw_world_inspect(world).tick);
    tw_value_put(call->result, "hash", tw_value_format(call->document, "%016" PRIx64, tw_world_hash(world)));
}

static void export_scene(tw_call *call) {
    tw_scene_export(&call->problem, tw_call_world(call), tw_value_get(call->params, "query"), call->deadline,
                    call->result);
}

static void import_scene(tw_call *call) {
    tw_stage *stage = tw_call_stage(call);
    tw_scene_import(&call->problem, tw_stage_world(stage), tw_value_get(call->params, "scene"),
                    tw_stage_entity_limit(stage), tw_value_put_array(call->result, "entities"));
}

static void compact(tw_call *call) {
    tw_world *world = tw_call_world(call);
    tw_value_put_uint(call->result, "chunks_before", tw_world_inspect(world).chunks);
    if (tw_world_compact(world)) tw_problem_fail_world(&call->problem, world);
    tw_value_put_uint(call->result, "chunks_after", tw_world_inspect(world).chunks);
}

static const tw_method methods[] = {
    {.name = "world.info",
     .summary = "Says where the world stands.",
     .flags = TW_METHOD_FORKS,
     .result = TW_MEMBERS({"...", "WorldInfo"}),
     .handle = get_info},
    {.name = "world.hash",
     .summary = "Hashes every entity with its name and values. Two runs that agree have the same hash.",
     .flags = TW_METHOD_FORKS,
     .result = TW_MEMBERS({"tick", "uint"}, {"hash", "string", "16 hexadecimal digits."}),
     .handle = get_hash},
    {.name = "world.export",
     .summary = "Writes entities and the run-time types as a scene, which `world.import` and `--scene` load.",
     .flags = TW_METHOD_FORKS,
     .params = TW_MEMBERS({"query?", "Query", "By default every entity, prefabs and disabled ones too."}),
     .result = TW_MEMBERS({"...", "Scene"}),
     .example = "{\"query\": \"Health.hp < 10\"}",
     .handle = export_scene},
    {.name = "world.import",
     .summary = "Adds a scene's types and entities to the world: all of them, or none.",
     .flags = TW_METHOD_EDITS,
     .params = TW_MEMBERS({"scene", "any", "A Scene."}),
     .result = TW_MEMBERS({"entities", "Entity[]", "In the scene's order."}),
     .example = "{\"scene\": {\"version\": 1, \"entities\": [{\"name\": \"crate\"}]}}",
     .handle = import_scene},
    {.name = "world.compact",
     .summary = "Merges part-filled chunks, and gives spare memory back.",
     .flags = TW_METHOD_EDITS,
     .result = TW_MEMBERS({"chunks_before", "uint"}, {"chunks_after", "uint"}),
     .handle = compact},
    {0},
};

static const tw_shape shapes[] = {
    {"Entity", "An entity's id; 0 is null.", .type = "uint"},
    {"EntityRef", "An entity's id or its name.", .type = "uint|string"},
    {"Version", "A count of the world's writes.", .type = "uint"},
    {"Author", "Who wrote: a system's name, `client 3`, `player bob`, `service backend` or `host`.", .type = "string"},
    {"Value",
     "A component or a field. An enum is its name. An integer beyond 2^53 - 1 is a decimal string, and in JSON so are "
     "`NaN`, `Infinity` and `-Infinity`.",
     .type = "bool|number|string|Value[]|Value{}"},
    {"Components", "By name: a map of fields, `{}` for a tag, or an array of maps for a buffer.", .type = "Value{}"},
    {"Page", "Which part of a list to return.",
     TW_MEMBERS({"limit?", "uint", "At most this many items; 1,000 by default. A very large page ends earlier.", 0,
                 TW_PAGE_MAX},
                {"cursor?", "string|null", "The `next` of the page before."},
                {"offset?", "uint", "Items to pass over first.", 0, UINT32_MAX})},
    {"Paged", "What every list says of itself.",
     TW_MEMBERS({"total", "uint", "The items on all pages."},
                {"next", "string|null", "The cursor of the next page; null at the end."})},
    {"WorldInfo", "Where a world stands.",
     TW_MEMBERS(
         {"name", "string", "The module's."}, {"protocol", "uint"},
         {"epoch", "uint", "Rises when the live world is replaced by a reload or from the past."},
         {"world", "uint", "0 for the live world."},
         {"standing", "'live'|'recorded'|'departed'|'diverged'",
          "A past world is as it was recorded; or edited or run beyond the record; or its replay has diverged."},
         {"tick", "uint", "Ticks completed."}, {"version", "Version"},
         {"edits", "uint", "By clients, since the last tick. Some take no version, such as `system.enable`."},
         {"hz", "number"}, {"speed", "number", "From frame.speed."}, {"paused", "bool"},
         {"next_system", "string|null", "Null between ticks."},
         {"last_system", "string|null", "The last one that was stepped in the tick under way."}, {"entities", "uint"},
         {"archetypes", "uint"}, {"chunks", "uint"}, {"systems", "uint"},
         {"types", "uint", "Rises when one is defined."}, {"memory", "uint", "In bytes."}, {"workers", "uint"},
         {"stopped", "Stop|null", "The breakpoint that paused it, until it next runs."},
         {"crash", "Crash|null", "The crash that the world stands before, until that tick has been run to its end."})},
    {"Scene", "Entities and types that can be loaded into a world.",
     TW_MEMBERS(
         {"format?", "'" TW_SCENE_FORMAT "'"}, {"version", "uint", "Of the format: 1."},
         {"complete?", "bool", "It is a whole world, so `--scene` loads it in place of the module's `populate`."},
         {"types?", "Definition[]"}, {"entities?", "SceneEntity[]"},
         {"lost_references?", "uint", "References to unnamed entities outside the export, which became null."})},
    {"SceneEntity", "One entity of a scene, or several alike.",
     TW_MEMBERS({"id?", "uint", "What entity fields in this scene call it."}, {"name?", "string"},
                {"prefab?", "EntityRef", "Start from a copy of this entity."}, {"count?", "uint"},
                {"components?", "any", "As Components; an entity field is a name, an `id` or null."},
                {"disabled?", "string[]", "Those of its components that are off."})},
    {0},
};

const tw_method_slice tw_world_methods = {.methods = methods, .shapes = shapes};
