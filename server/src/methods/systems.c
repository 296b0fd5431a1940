/* system.list and system.enable. */
#include "methods/systems.h"

#include "loop/stage.h"
#include "methods/methods.h"
#include "methods/page.h"
#include "query/print.h"
#include "values/lookup.h"

/* Whether this is the one entry of the list that stands for its type: the first that writes, or else the first. */
static bool speaks_for_type(const tw_system_info *info, uint32_t index) {
    const tw_system_access *access = &info->access[index];
    for (uint32_t i = 0; i < info->access_count; i++) {
        const tw_system_access *other = &info->access[i];
        if (other->type == access->type && (other->write == access->write ? i < index : other->write)) return false;
    }
    return true;
}

void tw_system_describe_access(const tw_system_info *info, bool writes, tw_value *map) {
    tw_value *names = tw_value_put_array(map, writes ? "writes" : "reads");
    for (uint32_t i = 0; i < info->access_count; i++)
        if (info->access[i].write == writes && speaks_for_type(info, i))
            tw_value_push_string(names, info->access[i].type->name);
}

void tw_system_describe_order(tw_system *system, tw_value *map) {
    char reason[TW_MAX_MESSAGE];
    tw_system_explain_order(system, reason, sizeof reason);
    tw_value_put_string(map, "order_reason", reason);
}

void tw_system_describe_query(const tw_system_info *info, uint32_t index, const char *name_key, tw_value *map) {
    const char *name = tw_query_inspect(info->queries[index])->name;
    tw_value_put_string(map, name_key, name ? name : info->name);
    tw_value_put(map, "text", tw_query_print(tw_value_document(map), info->queries[index]));
}

tw_known_group tw_system_group(tw_known_groups *known, const tw_system_info *member) {
    if (!member->group) return (tw_known_group){.enabled = true};
    tw_known_group *slot = &known->by_depth[member->depth % TW_KNOWN_GROUP_DEPTHS];
    if (slot->group != member->group) {
        tw_system_info info = tw_system_inspect(member->group);
        bool enabled = info.enabled && tw_system_group(known, &info).enabled;
        *slot = (tw_known_group){member->group, info.name, enabled};
    }
    return *slot;
}

void tw_system_describe(tw_system *system, tw_known_groups *groups, tw_value *map) {
    static const char *const kinds[] = {
        [TW_SYSTEM_ORDINARY] = "system", [TW_SYSTEM_GROUP] = "group", [TW_SYSTEM_PLAYBACK] = "playback"};
    tw_system_info info = tw_system_inspect(system);
    tw_value_put_uint(map, "id", info.id);
    tw_value_put_string(map, "name", info.name);
    tw_value_put_string(map, "kind", kinds[info.kind]);
    tw_value_put_string(map, "group", tw_system_group(groups, &info).name);
    tw_value_put_uint(map, "depth", info.depth);
    tw_value_put_bool(map, "enabled", info.enabled);
    tw_value_put_bool(map, "parallel", info.parallel);
    tw_value_put_uint(map, "every", info.period);
    tw_system_describe_access(&info, false, map);
    tw_system_describe_access(&info, true, map);
    tw_value *queries = tw_value_put_array(map, "queries");
    for (uint32_t i = 0; i < info.query_count; i++)
        tw_system_describe_query(&info, i, "name", tw_value_push_map(queries));
    tw_system_describe_order(system, map);

    tw_value_put_uint(map, "last_version", info.last_version);
    tw_value_put_f64(map, "time_us", tw_microseconds(info.time_ns));
    tw_value_put_uint(map, "entities", info.entities);
    tw_value_put_uint(map, "chunks", info.chunks);
    tw_value_put_uint(map, "chunks_filtered", info.filtered_chunks);
    tw_value_put_uint(map, "commands", info.commands);
    tw_value_put_string(map, "skipped", info.skipped);
}

static void list_systems(tw_call *call) {
    tw_page page;
    if (!tw_page_begin(&page, call, "systems")) return;
    tw_known_groups groups = {0};
    tw_system *system;
    for (uint32_t index = 0; (system = tw_system_at(tw_call_world(call), index)); index++) {
        tw_value *item = tw_page_next(&page);
        if (item) tw_system_describe(system, &groups, item);
    }
    tw_page_end(&page);
}

static void enable_system(tw_call *call) {
    const char *name = tw_value_get_text(call->params, "system", "");
    bool enabled = tw_value_get_bool(call->params, "enabled", true);
    tw_system *system = tw_lookup_system(&call->problem, tw_call_world(call), name);
    if (!system) return;
    tw_system_enable(system, enabled);
    tw_value_put_string(call->result, "system", name);
    tw_value_put_bool(call->result, "enabled", enabled);
}

static const tw_method methods[] = {
    {.name = "system.list",
     .summary = "Lists the systems, groups and playback points in update order, with what each did in the last tick.",
     .flags = TW_METHOD_FORKS,
     .params = TW_MEMBERS({"...", "Page"}),
     .result = TW_MEMBERS({"systems", "System[]"}, {"...", "Paged"}),
     .handle = list_systems},
    {.name = "system.enable",
     .summary = "Switches a system or a group on or off. Its change filters miss nothing meanwhile.",
     .flags = TW_METHOD_EDITS,
     .params = TW_MEMBERS({"system", "string"}, {"enabled", "bool"}),
     .result = TW_MEMBERS({"system", "string"}, {"enabled", "bool"}),
     .example = "{\"system\": \"Move\", \"enabled\": false}",
     .handle = enable_system},
    {0},
};

static const tw_shape shapes[] = {
    {"SystemQuery", "One of a system's queries.", TW_MEMBERS({"name", "string"}, {"text", "string", "As query text."})},
    {"SystemLayout", "What rarely changes of a system.",
     TW_MEMBERS({"id", "uint"}, {"name", "string"}, {"kind", "'system'|'group'|'playback'"},
                {"group", "string|null", "Null for a root group."}, {"depth", "uint"}, {"enabled", "bool"},
                {"parallel", "bool"}, {"every", "uint", "It runs every nth tick."},
                {"reads", "string[]", "The components that it only reads."}, {"writes", "string[]"},
                {"queries", "SystemQuery[]"}, {"order_reason", "string", "Why it stands where it does."})},
    {"SystemStats", "What a system did in the last tick that reached it.",
     TW_MEMBERS({"last_version", "Version", "That of its last update."}, {"time_us", "number", "On all threads."},
                {"entities", "uint", "Visited."}, {"chunks", "uint", "Entered."},
                {"chunks_filtered", "uint", "Kept out by a filter or by enable bits."},
                {"commands", "uint", "That it recorded; for a playback point, that it played."},
                {"skipped", "string|null", "Why it did not run."})},
    {"System", "A system, a group or a playback point.", TW_MEMBERS({"...", "SystemLayout"}, {"...", "SystemStats"})},
    {0},
};

const tw_method_slice tw_system_methods = {.methods = methods, .shapes = shapes};
