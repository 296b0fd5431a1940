/* Scans for the entities that match, and then asks a shadow which of them the step changed. */
#include "watch/condition.h"

#include <math.h>
#include <stdlib.h>
#include <tickwire/world.h>

#include "query/selection.h"
#include "values/lookup.h"
#include "values/sparse.h"
#include "watch/shadow.h"

/* An entity that has met the condition, and the last scan in which it still matched. */
typedef struct report {
    tw_entity entity;
    uint64_t scan;
} report;

struct tw_condition {
    tw_selection *selection;
    tw_shadow *shadow;
    bool ready; /* The shadow is of the world before the step. */
    bool each_nan;
    uint64_t checked_version; /* The world's, at the last check. */
    uint64_t scan;
    report *reports; /* By the entity's index. */
    size_t report_capacity;
};

static const tw_term *find_term(const tw_selection *selection, const tw_type *type) {
    for (uint32_t i = 0; i < selection->term_count; i++)
        if (selection->terms[i].type == type) return &selection->terms[i];
    return NULL;
}

static bool is_tested(void *context, const tw_type *type) {
    const tw_selection *selection = context;
    tw_field whole = tw_place_of_type(type);
    for (uint32_t i = 0; i < selection->predicate_count; i++) {
        const tw_predicate *predicate = &selection->predicates[i];
        if (predicate->type ? predicate->type == type
                            : predicate->subject == TW_SUBJECT_NAN && tw_place_has_float(&whole))
            return true;
    }
    return find_term(selection, type) != NULL;
}

static bool was_stamped(void *shadow, uint32_t chunk) { return tw_shadow_lags_chunk(shadow, chunk); }

tw_condition *tw_condition_create(tw_call *call, tw_world *world, const tw_value *where) {
    const tw_value *any_nan = tw_value_string(call->document, "isnan(*), options(prefabs, disabled_entities)");
    tw_selection *selection = tw_selection_create(call, world, where ? where : any_nan);
    if (!selection) return NULL;
    tw_shadow *shadow = tw_shadow_create(world, is_tested, selection);
    tw_condition *condition = shadow ? malloc(sizeof *condition) : NULL;
    if (!condition) {
        tw_shadow_destroy(shadow);
        tw_selection_destroy(selection);
        tw_call_fail_memory(call);
        return NULL;
    }
    *condition = (tw_condition){.selection = selection, .shadow = shadow, .each_nan = !where};
    selection->wants_chunk = where ? NULL : was_stamped;
    selection->context = shadow;
    return condition;
}

void tw_condition_destroy(tw_condition *condition) {
    if (!condition) return;
    tw_shadow_destroy(condition->shadow);
    tw_selection_destroy(condition->selection);
    free(condition->reports);
    free(condition);
}

static report *find_report(tw_condition *condition, tw_entity entity) {
    uint32_t index = (uint32_t)entity.id;
    report *found = index < condition->report_capacity ? &condition->reports[index] : NULL;
    return found && found->entity.id == entity.id && found->scan + 1 == condition->scan ? found : NULL;
}

typedef struct leaf_search {
    const tw_selection *selection;
    tw_finding *finding;
} leaf_search;

static bool is_nan(const tw_field *leaf, const uint8_t *bytes) {
    return bytes && tw_place_is_float(leaf) && isnan(tw_leaf_number(leaf, bytes));
}

static bool leaf_decides(void *context, const tw_field *leaf) {
    const leaf_search *search = context;
    tw_finding *finding = search->finding;
    if (finding->before && tw_leaf_equal(leaf, finding->before, finding->after)) return false;
    finding->leaf = *leaf;
    for (uint32_t i = 0; i < search->selection->predicate_count; i++) {
        const tw_predicate *predicate = &search->selection->predicates[i];
        bool within =
            predicate->type == finding->type && leaf->offset - predicate->place.offset < predicate->place.size;
        if (predicate->subject == TW_SUBJECT_FIELD && within) return true;
        if (predicate->subject == TW_SUBJECT_NAN && (within || !predicate->type) &&
            is_nan(leaf, finding->after) != predicate->negated && is_nan(leaf, finding->before) == predicate->negated)
            return true;
    }
    const tw_term *term = find_term(search->selection, finding->type);
    return term && term->flags & TW_CHANGED;
}

static bool find_written_leaf(const tw_condition *condition, const tw_type *type, tw_finding *finding) {
    tw_cell before = tw_shadow_cell(condition->shadow, finding->entity, type);
    tw_cell after = tw_cell_of_entity(condition->selection->world, finding->entity, type);
    tw_field whole = tw_place_of_type(type);
    leaf_search search = {condition->selection, finding};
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
    tw_cell before = tw_shadow_cell(condition->shadow, finding->entity, type);
    tw_cell after = tw_cell_of_entity(condition->selection->world, finding->entity, type);
    finding->type = type;
    return before.present != after.present || before.enabled != after.enabled;
}

static bool find_cause(const tw_condition *condition, uint32_t archetype, tw_finding *finding) {
    tw_selection *selection = condition->selection;
    tw_archetype_info info = tw_archetype_inspect(selection->world, archetype);
    finding->has_leaf = true;
    for (uint32_t i = 0; i < info.type_count; i++)
        if (is_tested(selection, info.types[i]) && find_written_leaf(condition, info.types[i], finding)) return true;
    if (condition->each_nan) return false;

    finding->has_leaf = false;
    finding->type = NULL;
    if (!info.remnant && !tw_shadow_had(condition->shadow, finding->entity, NULL)) return true;
    for (uint32_t i = 0; i < selection->term_count; i++)
        if (selection->terms[i].clause != TW_OPTIONAL && was_switched(condition, selection->terms[i].type, finding))
            return true;
    for (uint32_t i = 0; i < selection->predicate_count; i++)
        if (was_switched(condition, selection->predicates[i].type, finding)) return true;
    return false;
}

/* Carries over the reports of entities that still match. With a `finding`, it also looks for new ones. */
static bool scan(tw_condition *condition, tw_finding *finding) {
    tw_selection *selection = condition->selection;
    if (!tw_shadow_lags(condition->shadow) || !tw_selection_scan(selection)) return false;
    condition->scan++;
    bool found = false;
    for (const tw_match *match = selection->matches;
         selection->total && match < selection->matches + selection->match_count; match++) {
        tw_chunk_info chunk = tw_chunk_inspect(selection->world, match->chunk);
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
            if (TW_SPARSE_REACH(condition->reports, condition->report_capacity, index))
                condition->reports[index] = (report){cause.entity, condition->scan};
        }
    }
    return found;
}

void tw_condition_prepare(tw_condition *condition) {
    /* An edit from outside may have taken a reported entity out of the query. */
    if (condition->reports && condition->checked_version != tw_world_inspect(condition->selection->world).version)
        scan(condition, NULL);
    condition->ready = tw_shadow_refresh(condition->shadow);
}

bool tw_condition_check(tw_condition *condition, tw_finding *finding) {
    condition->checked_version = tw_world_inspect(condition->selection->world).version;
    return condition->ready && scan(condition, finding);
}
