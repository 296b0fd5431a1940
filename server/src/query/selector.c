/* Builds selectors, and scans them through an ECS query that has no write access. */
#include "query/selector.h"

#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "query/build.h"
#include "values/lookup.h"

const tw_query_verb tw_query_verbs[] = {
    {"all", TW_ALL, 0},
    {"any", TW_ANY, 0},
    {"none", TW_NONE, 0},
    {"absent", TW_ABSENT, 0},
    {"present", TW_PRESENT, 0},
    {"disabled", TW_DISABLED, 0},
    {"optional", TW_OPTIONAL, 0},
    {"write", TW_ALL, TW_WRITE},
    {"changed", TW_ALL, TW_CHANGED},
    {0},
};

const tw_query_switch tw_query_switches[] = {
    {"prefabs", TW_INCLUDE_PREFABS},
    {"disabled_entities", TW_INCLUDE_DISABLED},
    {"ignore_enabled", TW_IGNORE_ENABLED},
    {"write_groups", TW_FILTER_WRITE_GROUPS},
    {0},
};

const char *tw_clause_name(tw_clause clause) {
    const tw_query_verb *verb = tw_query_verbs;
    while (verb->clause != clause) verb++;
    return verb->name;
}

static uint32_t find_term(const tw_selector *selector, const tw_type *type) {
    uint32_t index = 0;
    while (index < selector->term_count && selector->terms[index].type != type) index++;
    return index;
}

tw_term *tw_selector_imply_term(tw_selector *selector, tw_problem *problem, const tw_type *type) {
    uint32_t index = find_term(selector, type);
    if (index == TW_MAX_TERMS) {
        tw_problem_fail(problem, TW_FAULT_LIMIT, "a query may have %d terms", TW_MAX_TERMS);
        return NULL;
    }
    if (index == selector->term_count) {
        selector->terms[selector->term_count++] = (tw_term){.type = type, .clause = TW_ALL};
        selector->implied[index] = true;
    }
    return &selector->terms[index];
}

/* Whether every entity that meets the one clause meets the other. */
static bool entails(tw_clause narrow, tw_clause wide) {
    return narrow == wide || (wide == TW_PRESENT && (narrow == TW_ALL || narrow == TW_DISABLED));
}

tw_term *tw_selector_add_term(tw_selector *selector, tw_problem *problem, const tw_type *type,
                              const tw_query_verb *verb) {
    tw_term *term = tw_selector_imply_term(selector, problem, type);
    if (!term) return NULL;
    term->flags |= verb->flags;
    if (verb->flags) return term;
    bool *implied = &selector->implied[term - selector->terms];
    if (!*implied && entails(term->clause, verb->clause)) return term;
    if (!*implied && !entails(verb->clause, term->clause)) {
        tw_problem_fail(problem, TW_FAULT_INVALID, "%s is in two clauses: '%s' and '%s'", type->name,
                        tw_clause_name(term->clause), tw_clause_name(verb->clause));
        return NULL;
    }
    term->clause = verb->clause;
    *implied = false;
    return term;
}

bool tw_selector_add_option(tw_selector *selector, tw_problem *problem, const char *name) {
    tw_nearest nearest = {.wanted = name};
    for (const tw_query_switch *each = tw_query_switches; each->name; each++) {
        tw_nearest_offer(&nearest, each->name);
        if (strcmp(each->name, name) != 0) continue;
        selector->options |= each->option;
        return true;
    }
    return tw_problem_fail(problem, TW_FAULT_INVALID, "there is no option '%.128s'%s", name, tw_nearest_hint(&nearest));
}

static bool writes_group_of(const tw_selector *selector, const tw_type *member) {
    tw_type_info info = tw_type_inspect(selector->world, member);
    for (uint32_t i = 0; i < info.write_group_count; i++) {
        uint32_t index = find_term(selector, info.write_groups[i]);
        if (index < selector->term_count && selector->terms[index].flags & TW_WRITE) return true;
    }
    return false;
}

/* The ECS filters write groups only for terms with write access, and those stamp. So the members are excluded here. */
static bool exclude_write_groups(tw_selector *selector, tw_problem *problem) {
    const tw_type *type;
    for (uint32_t index = 0; (type = tw_type_at(selector->world, index)); index++) {
        if (!writes_group_of(selector, type) || find_term(selector, type) < selector->term_count) continue;
        if (!tw_selector_add_term(selector, problem, type, &(tw_query_verb){.clause = TW_NONE})) return false;
    }
    return true;
}

/* Makes the ECS query, unless there is a problem; then it destroys the selector. */
static tw_selector *finish(tw_selector *selector, tw_problem *problem) {
    if (!problem->fault && selector->options & TW_FILTER_WRITE_GROUPS) exclude_write_groups(selector, problem);
    if (!problem->fault) {
        for (uint32_t i = 0; i < selector->term_count; i++) selector->terms[i].flags &= TW_CHANGED;
        tw_query_desc desc = {.terms = selector->terms,
                              .term_count = selector->term_count,
                              .options = selector->options & ~(uint32_t)TW_FILTER_WRITE_GROUPS};
        selector->query = tw_query_create(selector->world, &desc);
        if (!selector->query) tw_problem_fail_world(problem, selector->world);
    }
    if (problem->fault) {
        tw_selector_destroy(selector);
        return NULL;
    }
    tw_query_set_since(selector->query, selector->since);
    return selector;
}

static tw_selector *allocate(tw_problem *problem, tw_world *world) {
    tw_selector *selector = calloc(1, sizeof *selector);
    if (selector) selector->world = world;
    else tw_problem_fail_memory(problem);
    return selector;
}

tw_selector *tw_selector_parse(tw_problem *problem, tw_world *world, const char *text) {
    tw_selector *selector = allocate(problem, world);
    if (!selector) return NULL;
    tw_selector_read_text(selector, problem, text);
    return finish(selector, problem);
}

tw_selector *tw_selector_create(tw_problem *problem, tw_world *world, const tw_value *query) {
    if (tw_value_text(query)) return tw_selector_parse(problem, world, tw_value_text(query));
    tw_selector *selector = allocate(problem, world);
    if (!selector) return NULL;
    tw_selector_read_object(selector, problem, query);
    return finish(selector, problem);
}

tw_selector *tw_selector_copy(tw_problem *problem, tw_world *world, const tw_query *query, uint64_t since) {
    tw_selector *selector = allocate(problem, world);
    if (!selector) return NULL;
    const tw_query_desc *desc = tw_query_inspect(query);
    selector->options = desc->options;
    selector->since = since;
    for (uint32_t i = 0; i < desc->term_count; i++) {
        if (desc->terms[i].clause == TW_LOOKUP) continue;
        selector->terms[selector->term_count++] = desc->terms[i];
    }
    return finish(selector, problem);
}

void tw_selector_destroy(tw_selector *selector) {
    if (!selector) return;
    if (selector->query) tw_query_destroy(selector->query);
    tw_patches_free(&selector->shared);
    tw_bytes_free(&selector->storage);
    free(selector);
}

static uint64_t first_bits(int count) { return count >= 64 ? UINT64_MAX : count > 0 ? (UINT64_C(1) << count) - 1 : 0; }

static void gather(tw_chunk *chunk) {
    tw_selector *selector = chunk->context;
    if (selector->out_of_time) return;
    if (selector->wants_chunk && !selector->wants_chunk(selector->context, chunk->id)) return;
    tw_chunk_match match = {.chunk = chunk->id, .mask = {first_bits(chunk->count), first_bits(chunk->count - 64)}};
    for (int word = 0; word < 2 && chunk->masked; word++) match.mask[word] &= chunk->mask[word];
    selector->out_of_time = !tw_predicates_filter(selector->predicates, selector->predicate_count, chunk->world,
                                                  chunk->id, &selector->deadline, match.mask);
    match.count = (uint32_t)(__builtin_popcountll(match.mask[0]) + __builtin_popcountll(match.mask[1]));
    if (!match.count) return;
    selector->total += match.count;
    tw_bytes_append(&selector->storage, &match, sizeof match);
}

bool tw_selector_reads(const tw_selector *selector, const tw_type *type) {
    tw_field_place whole = tw_place_of_type(type);
    for (uint32_t i = 0; i < selector->predicate_count; i++) {
        const tw_predicate *predicate = &selector->predicates[i];
        bool seeks_any_nan = !predicate->type && predicate->subject == TW_SUBJECT_NAN;
        if (predicate->type == type || (seeks_any_nan && tw_place_has_float(&whole))) return true;
    }
    return false;
}

bool tw_selector_scan(tw_selector *selector, tw_problem *problem) {
    if (selector->storage.failed) tw_bytes_free(&selector->storage);
    selector->storage.size = 0;
    selector->total = 0;
    selector->out_of_time = false;
    bool good = tw_query_each(selector->query, gather, selector) == TW_OK && !selector->storage.failed;
    selector->matches = (const tw_chunk_match *)selector->storage.data;
    selector->match_count = (uint32_t)(selector->storage.size / sizeof(tw_chunk_match));
    if (!good) return tw_problem_fail_memory(problem);
    return !selector->out_of_time || tw_deadline_fail(&selector->deadline, problem);
}

tw_selector *tw_selector_run(tw_problem *problem, tw_world *world, const tw_value *query, tw_deadline deadline) {
    tw_selector *selector = tw_selector_create(problem, world, query);
    if (!selector) return NULL;
    selector->deadline = deadline;
    if (tw_selector_scan(selector, problem)) return selector;
    tw_selector_destroy(selector);
    return NULL;
}

tw_entity *tw_selector_entities(const tw_selector *selector) {
    tw_entity *entities = malloc(((size_t)selector->total + 1) * sizeof *entities), *next = entities;
    for (uint32_t i = 0; entities && i < selector->match_count; i++) {
        const tw_chunk_match *match = &selector->matches[i];
        tw_chunk_info chunk = tw_chunk_inspect(selector->world, match->chunk);
        TW_EACH_MATCHING_ROW(match, row) *next++ = chunk.entities[row];
    }
    return entities;
}
