/* Builds selections, and scans them through an ECS query that has no write access. */
#include "query/selection.h"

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

static uint32_t find_term(const tw_selection *selection, const tw_type *type) {
    uint32_t index = 0;
    while (index < selection->term_count && selection->terms[index].type != type) index++;
    return index;
}

tw_term *tw_selection_imply_term(tw_selection *selection, tw_call *call, const tw_type *type) {
    uint32_t index = find_term(selection, type);
    if (index == TW_MAX_TERMS) {
        tw_call_fail(call, TW_FAULT_LIMIT, "a query may have %d terms", TW_MAX_TERMS);
        return NULL;
    }
    if (index == selection->term_count) {
        selection->terms[selection->term_count++] = (tw_term){.type = type, .clause = TW_ALL};
        selection->implied[index] = true;
    }
    return &selection->terms[index];
}

tw_term *tw_selection_add_term(tw_selection *selection, tw_call *call, const tw_type *type, const tw_query_verb *verb) {
    tw_term *term = tw_selection_imply_term(selection, call, type);
    if (!term) return NULL;
    term->flags |= verb->flags;
    if (verb->flags) return term;
    bool *implied = &selection->implied[term - selection->terms];
    if (!*implied && term->clause != verb->clause) {
        tw_call_fail(call, TW_FAULT_INVALID, "%s is in two clauses: '%s' and '%s'", type->name,
                     tw_clause_name(term->clause), tw_clause_name(verb->clause));
        return NULL;
    }
    term->clause = verb->clause;
    *implied = false;
    return term;
}

bool tw_selection_add_option(tw_selection *selection, tw_call *call, const char *name) {
    tw_nearest nearest = {.wanted = name};
    for (const tw_query_switch *each = tw_query_switches; each->name; each++) {
        tw_nearest_offer(&nearest, each->name);
        if (strcmp(each->name, name) != 0) continue;
        selection->options |= each->option;
        return true;
    }
    tw_call_fail(call, TW_FAULT_INVALID, "there is no option '%.128s'%s", name, tw_nearest_hint(&nearest));
    return false;
}

static bool writes_group_of(const tw_selection *selection, const tw_type *member) {
    tw_type_info info = tw_type_inspect(selection->world, member);
    for (uint32_t i = 0; i < info.write_group_count; i++) {
        uint32_t index = find_term(selection, info.write_groups[i]);
        if (index < selection->term_count && selection->terms[index].flags & TW_WRITE) return true;
    }
    return false;
}

/* The ECS filters write groups only for terms with write access, and those stamp. So the members are excluded here. */
static bool exclude_write_groups(tw_selection *selection, tw_call *call) {
    const tw_type *type;
    for (uint32_t index = 0; (type = tw_type_at(selection->world, index)); index++) {
        if (!writes_group_of(selection, type) || find_term(selection, type) < selection->term_count) continue;
        if (!tw_selection_add_term(selection, call, type, &(tw_query_verb){.clause = TW_NONE})) return false;
    }
    return true;
}

/* Makes the ECS query, unless the call has failed; then it destroys the selection. */
static tw_selection *finish(tw_selection *selection, tw_call *call) {
    if (!call->fault && selection->options & TW_FILTER_WRITE_GROUPS) exclude_write_groups(selection, call);
    if (!call->fault) {
        for (uint32_t i = 0; i < selection->term_count; i++) selection->terms[i].flags &= TW_CHANGED;
        tw_query_desc desc = {.terms = selection->terms,
                              .term_count = selection->term_count,
                              .options = selection->options & ~(uint32_t)TW_FILTER_WRITE_GROUPS};
        selection->query = tw_query_create(selection->world, &desc);
        if (!selection->query) tw_call_fail_world(call, selection->world);
    }
    if (call->fault) {
        tw_selection_destroy(selection);
        return NULL;
    }
    tw_query_set_since(selection->query, selection->since);
    return selection;
}

static tw_selection *allocate(tw_call *call, tw_world *world) {
    tw_selection *selection = calloc(1, sizeof *selection);
    if (selection) selection->world = world;
    else tw_call_fail_memory(call);
    return selection;
}

tw_selection *tw_selection_create(tw_call *call, tw_world *world, const tw_value *query) {
    tw_selection *selection = allocate(call, world);
    if (!selection) return NULL;
    if (tw_value_text(query)) tw_selection_read_text(selection, call, tw_value_text(query));
    else tw_selection_read_object(selection, call, query);
    return finish(selection, call);
}

tw_selection *tw_selection_copy(tw_call *call, tw_world *world, const tw_query *query, uint64_t since) {
    tw_selection *selection = allocate(call, world);
    if (!selection) return NULL;
    const tw_query_desc *desc = tw_query_inspect(query);
    selection->options = desc->options;
    selection->since = since;
    for (uint32_t i = 0; i < desc->term_count; i++) {
        if (desc->terms[i].clause == TW_LOOKUP) continue;
        selection->terms[selection->term_count++] = desc->terms[i];
    }
    return finish(selection, call);
}

void tw_selection_destroy(tw_selection *selection) {
    if (!selection) return;
    if (selection->query) tw_query_destroy(selection->query);
    tw_patches_free(&selection->shared);
    tw_bytes_free(&selection->storage);
    free(selection);
}

static uint64_t first_bits(int count) { return count >= 64 ? UINT64_MAX : count > 0 ? (UINT64_C(1) << count) - 1 : 0; }

static void gather(tw_chunk *chunk) {
    tw_selection *selection = chunk->context;
    if (selection->wants_chunk && !selection->wants_chunk(selection->context, chunk->id)) return;
    tw_match match = {.chunk = chunk->id, .mask = {first_bits(chunk->count), first_bits(chunk->count - 64)}};
    for (int word = 0; word < 2 && chunk->masked; word++) match.mask[word] &= chunk->mask[word];
    tw_predicates_filter(selection->predicates, selection->predicate_count, chunk->world, chunk->id, match.mask);
    match.count = (uint32_t)(__builtin_popcountll(match.mask[0]) + __builtin_popcountll(match.mask[1]));
    if (!match.count) return;
    selection->total += match.count;
    tw_bytes_append(&selection->storage, &match, sizeof match);
}

bool tw_selection_scan(tw_selection *selection) {
    if (selection->storage.failed) tw_bytes_free(&selection->storage);
    selection->storage.size = 0;
    selection->total = 0;
    bool good = tw_query_each(selection->query, gather, selection) == TW_OK && !selection->storage.failed;
    selection->matches = (const tw_match *)selection->storage.data;
    selection->match_count = (uint32_t)(selection->storage.size / sizeof(tw_match));
    return good;
}

tw_selection *tw_selection_run(tw_call *call, tw_world *world, const tw_value *query) {
    tw_selection *selection = tw_selection_create(call, world, query);
    if (!selection || tw_selection_scan(selection)) return selection;
    tw_selection_destroy(selection);
    tw_call_fail_memory(call);
    return NULL;
}

tw_entity *tw_selection_entities(const tw_selection *selection) {
    tw_entity *entities = malloc(((size_t)selection->total + 1) * sizeof *entities), *next = entities;
    for (uint32_t i = 0; entities && i < selection->match_count; i++) {
        const tw_match *match = &selection->matches[i];
        tw_chunk_info chunk = tw_chunk_inspect(selection->world, match->chunk);
        TW_EACH_MATCHING_ROW(match, row) *next++ = chunk.entities[row];
    }
    return entities;
}
