/* system.explain and entity.explain: why a system runs, and why it visits an entity or passes it over. */
#include "loop/stage.h"
#include "methods/methods.h"
#include "methods/page.h"
#include "methods/systems.h"
#include "query/build.h"
#include "values/lookup.h"

#define MAX_WRITERS 32

/* For the system's next update, which sets the same baseline itself. */
static tw_explanation explain_query(const tw_system_info *info, uint32_t index, tw_entity entity) {
    tw_query_set_since(info->queries[index], info->last_version);
    return tw_query_explain(info->queries[index], entity);
}

static const char *name_exclusion(const tw_explanation *why) {
    switch (why->exclusion) {
    case TW_EXCLUDED_CLAUSE: return tw_clause_name(why->clause);
    case TW_EXCLUDED_HIDDEN: return "hidden";
    case TW_EXCLUDED_WRITE_GROUP: return "write_group";
    case TW_EXCLUDED_ENABLE_BIT: return "enable_bit";
    case TW_EXCLUDED_SHARED: return "shared";
    case TW_EXCLUDED_UNCHANGED: return "changed";
    default: return "dead";
    }
}

static void describe_match(bool matches, const char *reason, const tw_explanation *why, tw_value *map) {
    tw_value_put_bool(map, "matches", matches);
    tw_value_put_string(map, "reason", matches ? NULL : reason);
    if (matches || !why) {
        tw_value_put_null(map, "excluded_by");
        return;
    }
    tw_value *cause = tw_value_put_map(map, "excluded_by");
    tw_value_put_string(cause, "clause", name_exclusion(why));
    tw_value_put_string(cause, "component", why->type ? why->type->name : NULL);
}

typedef struct writer {
    tw_author author;
    const tw_type *type;
    uint32_t chunks;
} writer;

/* Who stamped the chunks that pass the change filters. */
static void describe_writers(tw_call *call, const tw_selector *selector, tw_value *list) {
    writer writers[MAX_WRITERS];
    size_t count = 0;
    for (const tw_term *term = selector->terms; term < selector->terms + selector->term_count; term++) {
        for (uint32_t i = 0; term->flags & TW_CHANGED && i < selector->match_count; i++) {
            tw_stamp stamp = tw_column_inspect(selector->world, selector->matches[i].chunk, term->type).change;
            if (stamp.version <= selector->since) continue;
            writer *each = writers;
            while (each < writers + count && (each->type != term->type || each->author.kind != stamp.author.kind ||
                                              each->author.id != stamp.author.id))
                each++;
            if (each == writers + MAX_WRITERS) continue;
            if (each == writers + count) writers[count++] = (writer){stamp.author, term->type, 0};
            each->chunks++;
        }
    }
    for (size_t i = 0; i < count; i++) {
        tw_value *item = tw_value_push_map(list);
        tw_value_put(item, "author", tw_stage_name_author(tw_call_stage(call), call->document, writers[i].author));
        tw_value_put_string(item, "component", writers[i].type->name);
        tw_value_put_uint(item, "chunks", writers[i].chunks);
    }
}

/* Returns whether the query yields the entity, or with a null one, any. */
static bool describe_query(tw_call *call, const tw_system_info *info, uint32_t index, tw_entity entity, tw_value *map) {
    tw_selector *selector =
        tw_selector_copy(&call->problem, tw_call_world(call), info->queries[index], info->last_version);
    if (!selector) return false;
    if (tw_deadline_check(&call->deadline, &call->problem, 0)) tw_selector_scan(selector, &call->problem);
    tw_system_describe_query(info, index, "query", map);
    tw_value_put_uint(map, "entities", selector->total);
    describe_writers(call, selector, tw_value_put_array(map, "changed_by"));
    bool matches = selector->total > 0;
    if (entity.id) {
        tw_explanation why = explain_query(info, index, entity);
        matches = why.exclusion == TW_INCLUDED;
        describe_match(matches, why.text, &why, map);
    } else {
        describe_match(matches,
                       tw_query_is_empty_unfiltered(selector->query)
                           ? "no entity has these components"
                           : "its filters or enable bits keep every entity out",
                       NULL, map);
    }
    tw_selector_destroy(selector);
    return matches;
}

static tw_value *explain_run(tw_document *document, const tw_system_info *info, bool ran) {
    if (!info->enabled) return tw_value_string(document, "it is disabled");
    if (info->skipped) return tw_value_format(document, "skipped: %s", info->skipped);
    if (info->kind == TW_SYSTEM_PLAYBACK) return tw_value_format(document, "it played %u commands", info->commands);
    if (!ran) return tw_value_string(document, "it has not run yet");
    return tw_value_format(document, "it ran, and visited %u entities in %u chunks; %u chunks were filtered out",
                           info->entities, info->chunks, info->filtered_chunks);
}

static void explain_system(tw_call *call) {
    tw_world *world = tw_call_world(call);
    tw_system *system = tw_lookup_system(&call->problem, world, tw_value_get_text(call->params, "system", ""));
    const tw_value *reference = tw_value_get(call->params, "entity");
    tw_entity entity = system && reference ? tw_lookup_entity(&call->problem, world, reference) : (tw_entity){0};
    if (call->problem.fault) return;

    tw_system_info info = tw_system_inspect(system);
    bool ran = !info.skipped && (info.kind == TW_SYSTEM_PLAYBACK ? info.commands : info.last_version) > 0;
    tw_value_put_string(call->result, "system", info.name);
    tw_value_put_bool(call->result, "ran", ran);
    tw_value_put(call->result, "reason", explain_run(call->document, &info, ran));
    tw_system_describe_order(system, call->result);
    tw_value *queries = tw_value_put_array(call->result, "queries");
    bool matches = false;
    for (uint32_t i = 0; i < info.query_count; i++)
        matches |= describe_query(call, &info, i, entity, tw_value_push_map(queries));
    if (entity.id) tw_value_put_bool(call->result, "matches", matches);
    else tw_value_put_null(call->result, "matches");
}

static void describe_verdict(const tw_system_info *info, tw_entity entity, tw_value *map) {
    /* Of several exclusions, the one that came latest in the tests is the query that came closest. */
    tw_explanation closest = explain_query(info, 0, entity);
    for (uint32_t i = 1; i < info->query_count && closest.exclusion != TW_INCLUDED; i++) {
        tw_explanation why = explain_query(info, i, entity);
        if (why.exclusion == TW_INCLUDED || why.exclusion > closest.exclusion) closest = why;
    }
    tw_value_put_string(map, "system", info->name);
    describe_match(closest.exclusion == TW_INCLUDED, closest.text, &closest, map);
    tw_system_describe_access(info, true, map);
}

static void explain_entity(tw_call *call) {
    tw_world *world = tw_call_world(call);
    tw_entity entity = tw_lookup_entity(&call->problem, world, tw_value_get(call->params, "entity"));
    tw_page page;
    if (!entity.id || !tw_page_begin(&page, call, "systems")) return;
    tw_system *system;
    for (uint32_t index = 0; (system = tw_system_at(world, index)); index++) {
        tw_system_info info = tw_system_inspect(system);
        tw_value *item = info.query_count ? tw_page_next(&page) : NULL;
        if (item) describe_verdict(&info, entity, item);
    }
    tw_page_end(&page);
}

static const tw_method methods[] = {
    {.name = "system.explain",
     .summary = "Says why a system ran or not, and for each of its queries, what it would yield at the next update.",
     .flags = TW_METHOD_FORKS,
     .params = TW_MEMBERS({"system", "string"}, {"entity?", "EntityRef", "Ask of this entity, instead of any."}),
     .result = TW_MEMBERS({"system", "string"}, {"ran", "bool", "In the last tick that reached it."},
                          {"reason", "string"}, {"order_reason", "string"}, {"queries", "Match[]"},
                          {"matches", "bool|null", "Whether any of its queries yields the entity."}),
     .example = "{\"system\": \"Move\", \"entity\": \"hero\"}",
     .handle = explain_system},
    {.name = "entity.explain",
     .summary = "Says of each system that has a query whether it would visit an entity, and if not, why.",
     .flags = TW_METHOD_FORKS,
     .params = TW_MEMBERS({"entity", "EntityRef"}, {"...", "Page"}),
     .result = TW_MEMBERS({"systems", "SystemVerdict[]"}, {"...", "Paged"}),
     .example = "{\"entity\": \"hero\"}",
     .handle = explain_entity},
    {0},
};

static const tw_shape shapes[] = {
    {"Exclusion", "The first thing that keeps an entity out of a query.",
     TW_MEMBERS({"clause", "string",
                 "A clause such as `none`; or `hidden`, `write_group`, `enable_bit`, `shared` or `changed`."},
                {"component", "string|null"})},
    {"Verdict", "Whether a query yields an entity.",
     TW_MEMBERS({"matches", "bool"}, {"reason", "string|null", "Why not: `excluded by !Stunned`."},
                {"excluded_by", "Exclusion|null"})},
    {"Writer", "An author whose stamps make chunks pass a change filter.",
     TW_MEMBERS({"author", "Author"}, {"component", "string"}, {"chunks", "uint"})},
    {"Match", "What one of a system's queries would yield.",
     TW_MEMBERS({"query", "string", "Its name."}, {"text", "string"}, {"entities", "uint"},
                {"changed_by", "Writer[]", "The first 32."}, {"...", "Verdict"})},
    {"SystemVerdict", "Whether a system would visit an entity.",
     TW_MEMBERS({"system", "string"}, {"...", "Verdict"}, {"writes", "string[]"})},
    {0},
};

const tw_method_slice tw_explain_methods = {.methods = methods, .shapes = shapes};
