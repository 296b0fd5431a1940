/* Run conditions. All but `require_changed` look only at which archetypes have entities, so they wait for no job. */
#include "schedule/conditions.h"

#include "base/text.h"
#include "schedule/system.h"

static bool any_has_entities(tw_query *const *queries, uint32_t most) {
    for (uint32_t i = 0; i < most && queries[i]; i++)
        if (!tw_query_is_empty_unfiltered(queries[i])) return true;
    return false;
}

static bool any_filter_passes(tw_system *system) {
    tw_system_set_baselines(system);
    for (uint32_t i = 0; i < system->query_count; i++)
        if (system->queries[i]->filters_changes && !tw_query_is_empty(system->queries[i])) return true;
    return false;
}

tw_skip tw_system_test_conditions(tw_system *system) {
    const tw_archetype *unused;
    for (uint32_t i = 0; i < TW_MAX_LIST; i++) {
        const tw_type *type = system->desc.require_types[i];
        system->tested_index = i;
        if (type && !tw_storage_count_in_play(&system->world->storage, tw_record_of(type)->id, &unused))
            return TW_SKIP_REQUIRE_TYPE;
        if (system->require[i] && tw_query_is_empty_unfiltered(system->require[i])) return TW_SKIP_REQUIRE;
        if (!type && !system->require[i]) break;
    }
    if (system->require_any[0] && !any_has_entities(system->require_any, TW_MAX_LIST)) return TW_SKIP_REQUIRE_ANY;
    if (system->desc.require_matching && !any_has_entities(system->queries, system->query_count))
        return TW_SKIP_REQUIRE_MATCHING;
    if (system->desc.require_changed && !any_filter_passes(system)) return TW_SKIP_UNCHANGED;
    return TW_SKIP_NONE;
}

#define SAY(system, ...) tw_text_append((system)->skip_text, sizeof(system)->skip_text, __VA_ARGS__)

static void say_queries(tw_system *system, tw_query *const *queries, uint32_t most) {
    SAY(system, "no entity matches ");
    for (uint32_t i = 0; i < most && queries[i]; i++) {
        const tw_query_desc *desc = &queries[i]->desc;
        SAY(system, "%s%s%s(", i ? " or " : "", desc->name ? desc->name : "", desc->name ? " " : "");
        for (uint32_t j = 0, said = 0; j < desc->term_count; j++) {
            tw_clause clause = desc->terms[j].clause;
            if (clause >= TW_OPTIONAL) continue;
            SAY(system, "%s%s%s", said++ ? ", " : "", clause == TW_NONE || clause == TW_ABSENT ? "!" : "",
                desc->terms[j].type->name);
        }
        SAY(system, ")");
    }
}

const char *tw_system_skip_text(tw_system *system) {
    tw_system *group = system->group;
    *system->skip_text = '\0';
    switch (system->skip) {
    case TW_SKIP_NONE: return NULL;
    case TW_SKIP_DISABLED: return "disabled";
    case TW_SKIP_UNCHANGED: return "nothing changed";
    case TW_SKIP_PERIOD: SAY(system, "runs every %u ticks", system->period); break;
    case TW_SKIP_REQUIRE: say_queries(system, &system->require[system->skip_index], 1); break;
    case TW_SKIP_REQUIRE_ANY: say_queries(system, system->require_any, TW_MAX_LIST); break;
    case TW_SKIP_REQUIRE_MATCHING: say_queries(system, system->queries, system->query_count); break;
    case TW_SKIP_REQUIRE_TYPE: SAY(system, "no %s", system->desc.require_types[system->skip_index]->name); break;
    case TW_SKIP_GROUP:
        while (group->skip == TW_SKIP_GROUP) group = group->group;
        SAY(system, "group %s: %s", group->name, group->skip ? tw_system_skip_text(group) : "skipped");
        break;
    }
    return system->skip_text;
}
