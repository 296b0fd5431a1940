/* Scans for the entities that match, and then asks a shadow which of them the step changed. */
#include "stepping/condition.h"

#include <math.h>
#include <stdlib.h>
#include <tickwire/world.h>

#include "base/array.h"
#include "query/selector.h"
#include "stepping/shadow.h"
#include "values/lookup.h"

/* An entity that has met the condition, and the last scan in which it still matched. */
typedef struct report {
    tw_entity entity;
    uint64_t scan;
} report;

struct tw_condition {
    tw_selector *selector;
    tw_shadow *shadow;
    bool ready; /* The shadow is of the world before the step. */
    bool each_nan;
    uint64_t checked_version; /* The world's, at the last check. */
    uint64_t scan;
    report *reports; /* By the entity's index. */
    size_t report_capacity;
};

static const tw_term *find_term(const tw_selector *selector, const tw_type *type) {
    for (uint32_t i = 0; i < selector->term_count; i++)
        if (selector->terms[i].type == type) return &selector->terms[i];
    return NULL;
}

static bool is_tested(void *context, const tw_type *type) {
    const tw_selector *selector = context;
    return tw_selector_reads(selector, type) || find_term(selector, type);
}

static bool was_stamped(void *shadow, uint32_t chunk) { return tw_shadow_lags_chunk(shadow, chunk); }

tw_condition *tw_condition_create(tw_problem *problem, tw_world *world, const char *where) {
    tw_selector *selector =
        tw_selector_parse(problem, world, where ? where : "isnan(*), options(prefabs, disabled_entities)");
    if (!selector) return NULL;
    tw_shadow *shadow = tw_shadow_create(world, is_tested, selector);
    tw_condition *condition = shadow ? malloc(sizeof *condition) : NULL;
    if (!condition) {
        tw_shadow_destroy(shadow);
        tw_selector_destroy(selector);
        tw_problem_fail_memory(problem);
        return NULL;
    }
    *condition = (tw_condition){.selector = selector, .shadow = shadow, .each_nan = !where};
    selector->wants_chunk = where ? NULL : was_stamped;
    selector->context = shadow;
    return condition;
}

void tw_condition_destroy(tw_condition *condition) {
    if (!condition) return;
    tw_shadow_destroy(condition->shadow);
    tw_selector_destroy(condition->selector);
    free(condition->reports);
    free(condition);
}

static report *find_report(tw_condition *condition, tw_entity entity) {
    uint32_t index = (uint32_t)entity.id;
    report *found = index < condition->report_capacity ? &condition->reports[index] : NULL;
    return found && found->entity.id == entity.id && found->scan + 1 == condition->scan ? found : NULL;
}

typedef struct leaf_search {
    const tw_selector *selector;
    tw_finding *finding;
} leaf_search;

static bool is_nan(const tw_field_place *leaf, const uint8_t *bytes) {
    return bytes && tw_place_is_float(leaf) && isnan(tw_leaf_number(leaf, bytes));
}

static bool leaf_decides(void *context, const tw_field_place *leaf) {
    const leaf_search *search = context;
    tw_finding *finding = search->finding;
    if (finding->before && tw_leaf_equal(leaf, finding->before, finding->after)) return false;
    finding->leaf = *leaf;
    for (uint32_t i = 0; i < search->selector->predicate_count; i++) {
        const tw_predicate *predicate = &search->selector->predicates[i];
        bool within = predicate->type == finding->type && tw_place_contains(&predicate->place, leaf);
        if (predicate->subject == TW_SUBJECT_FIELD && within) return true;
        if (predicate->subject == TW_SUBJECT_NAN && (within || !predicate->type) &&
            is_nan(leaf, finding->after) != predicate->negated && is_nan(leaf, finding->before) == predicate->negated)
            return true;
    }
    const tw_term *term = find_term(search->selector, finding->type);
    return term && term->flags & TW_CHANGED;
}

static bool find_written_leaf(const tw_condition *condition, const tw_type *type, tw_finding *finding) {
    tw_component_data before = tw_shadow_data(condition->shadow, finding->entity, type);
    tw_component_data after = tw_component_data_of_entity(condition->selector->world, finding->entity, type);
    tw_field_place whole = tw_place_of_type(type);
    leaf_search search = {condition->selector, finding};
    finding->type = type;
    for (size_t i = 0; type->size && i < after.count; i++) {
        finding->element = type->kind == TW_KIND_BUFFER ? (int64_t)i : -1;
        finding->before = i < before.count ? before.bytes + i * type->size : NULL;
        finding->after = after.bytes + i * type->size;
        if (tw_place_find_leaf(&whole, leaf_decides, &search)) return true;
    }
    return false;
}

static bool was_switched(const tw_condition *condition, const tw_type *type, tw_finding *finding) {
    if (!type) return false;
    tw_component_data before = tw_shadow_data(condition->shadow, finding->entity, type);
    tw_component_data after = tw_component_data_of_entity(condition->selector->world, finding->entity, type);
    finding->type = type;
    return before.present != after.present || before.enabled != after.enabled;
}

static bool find_cause(const tw_condition *condition, uint32_t archetype, tw_finding *finding) {
    tw_selector *selector = condition->selector;
    tw_archetype_info info = tw_archetype_inspect(selector->world, archetype);
    finding->has_leaf = true;
    for (uint32_t i = 0; i < info.type_count; i++)
        if (is_tested(selector, info.types[i]) && find_written_leaf(condition, info.types[i], finding)) return true;
    if (condition->each_nan) return false;

    finding->has_leaf = false;
    finding->type = NULL;
    if (!info.remnant && !tw_shadow_had(condition->shadow, finding->entity, NULL)) return true;
    for (uint32_t i = 0; i < selector->term_count; i++)
        if (selector->terms[i].clause != TW_OPTIONAL && was_switched(condition, selector->terms[i].type, finding))
            return true;
    for (uint32_t i = 0; i < selector->predicate_count; i++)
        if (was_switched(condition, selector->predicates[i].type, finding)) return true;
    return false;
}

/* Carries over the reports of entities that still match. With a `finding`, it also looks for new ones. */
static bool scan(tw_condition *condition, tw_finding *finding) {
    tw_selector *selector = condition->selector;
    if (!tw_shadow_lags(condition->shadow) || !tw_selector_scan(selector, &(tw_problem){0})) return false;
    condition->scan++;
    bool found = false;
    for (const tw_chunk_match *match = selector->matches;
         selector->total && match < selector->matches + selector->match_count; match++) {
        tw_chunk_info chunk = tw_chunk_inspect(selector->world, match->chunk);
        bool searched = finding && tw_shadow_lags_chunk(condition->shadow, match->chunk);
        TW_EACH_MATCHING_ROW(match, row) {
            tw_finding cause = {.entity = chunk.entities[row]};
            if (!find_report(condition, cause.entity)) {
                if (!searched || !find_cause(condition, chunk.archetype, &cause)) continue;
                if (!found) *finding = cause;
                found = true;
                if (condition->each_nan) return true;
            }
            uint32_t index = (uint32_t)cause.entity.id;
            if (TW_GROW(condition->reports, condition->report_capacity, (size_t)index + 1))
                condition->reports[index] = (report){cause.entity, condition->scan};
        }
    }
    return found;
}

void tw_condition_prepare(tw_condition *condition) {
    /* An edit from outside may have taken a reported entity out of the query. */
    if (condition->reports && condition->checked_version != tw_world_inspect(condition->selector->world).version)
        scan(condition, NULL);
    condition->ready = tw_shadow_refresh(condition->shadow);
}

bool tw_condition_check(tw_condition *condition, tw_finding *finding) {
    condition->checked_version = tw_world_inspect(condition->selector->world).version;
    return condition->ready && scan(condition, finding);
}
