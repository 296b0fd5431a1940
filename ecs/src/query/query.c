/* Compiling a query from its description. */
#include "query/query.h"

#include "base/extended.h"
#include "base/text.h"
#include "types/layout.h"
#include "workers/guard.h"

#include <string.h>

static const char *label(const tw_query_desc *desc) { return desc->name ? desc->name : "without a name"; }

static tw_error check_term(tw_world *world, const tw_query_desc *desc, const tw_term *term, const tw_type *type) {
    bool excludes = term->clause == TW_NONE || term->clause == TW_ABSENT, lookup = term->clause == TW_LOOKUP;
    const char *problem = NULL;
    if ((uint32_t)term->clause > TW_LOOKUP) problem = "has an unknown clause";
    else if (term->flags & ~(uint32_t)(TW_WRITE | TW_CHANGED | TW_UNCHECKED)) problem = "has an unknown flag";
    else if (term->flags & TW_UNCHECKED && !lookup) problem = "is unchecked, which only a lookup can be";
    else if (term->flags & TW_CHANGED && (lookup || term->clause == TW_ABSENT)) problem = "cannot have a change filter";
    else if (term->flags && excludes && (term->clause == TW_ABSENT || !(type->flags & TW_ENABLEABLE)))
        problem = "is excluded, so it cannot be written or filtered";
    else if (term->value && (excludes || lookup)) problem = "cannot have a shared filter in that clause";
    if (problem) return tw_fail(world, TW_ERROR_INVALID, "query %s: the term %s %s", label(desc), type->name, problem);
    if (term->value && type->kind != TW_KIND_SHARED) return tw_fail_kind(world, type, "shared, to filter on a value");
    if (term->flags & TW_WRITE && type->kind == TW_KIND_SHARED)
        return tw_fail_kind(world, type, "writable in place: set a shared value by entity, chunk or query");
    if (term->clause == TW_DISABLED && !(type->flags & TW_ENABLEABLE)) return tw_fail_kind(world, type, "enableable");
    return TW_OK;
}

/* Checks the description and registers its types. */
static tw_error check(tw_world *world, const tw_query_desc *desc, tw_type_record **types) {
    if (!desc || (desc->term_count && !desc->terms)) return tw_fail_null(world, "query's description");
    if (desc->name && !tw_text_is_name(desc->name))
        return tw_fail(world, TW_ERROR_INVALID, "a query's name has 1 to %d bytes of UTF-8", TW_MAX_NAME);
    if (desc->term_count > TW_MAX_TERMS)
        return tw_fail(world, TW_ERROR_LIMIT, "query %s has more than %d terms", label(desc), TW_MAX_TERMS);
    if (desc->options >= TW_LONG_RUNS * 2)
        return tw_fail(world, TW_ERROR_INVALID, "query %s has an unknown option", label(desc));
    for (uint32_t i = 0; i < desc->term_count; i++) {
        const tw_term *term = &desc->terms[i];
        if (!(types[i] = tw_component_record(world, term->type))) return tw_last_error();
        TW_TRY(check_term(world, desc, term, &types[i]->type));
        for (uint32_t j = 0; j < i && term->clause != TW_LOOKUP; j++)
            if (types[j] == types[i] && desc->terms[j].clause != term->clause && desc->terms[j].clause != TW_LOOKUP)
                return tw_fail(world, TW_ERROR_INVALID, "query %s has %s in two clauses", label(desc),
                               types[i]->type.name);
    }
    return TW_OK;
}

static bool names(const tw_query *query, const tw_type *type) {
    for (uint32_t i = 0; i < query->terms.count; i++)
        if (&query->terms.items[i].type->type == type && query->terms.items[i].clause != TW_LOOKUP) return true;
    return false;
}

static bool imply(tw_query *query, const tw_type *type, tw_exclusion reason, const tw_type *target) {
    tw_query_term term = {.type = tw_record_of(type), .clause = TW_NONE, .reason = reason, .target = target};
    return names(query, type) || TW_ARRAY_PUSH(&query->world->heap, &query->terms, term);
}

bool tw_query_reserve_term(tw_query *query) {
    return TW_ARRAY_RESERVE(&query->world->heap, &query->terms, query->terms.count + 1);
}

bool tw_query_imply_terms(tw_query *query) {
    tw_type_record **types = query->world->types.records.items;
    uint32_t options = query->desc.options;
    query->terms.count = query->desc.term_count;
    if (!(options & TW_INCLUDE_PREFABS) && !imply(query, &types[TW_TYPE_PREFAB]->type, TW_EXCLUDED_HIDDEN, NULL))
        return false;
    if (!(options & TW_INCLUDE_DISABLED) && !imply(query, &types[TW_TYPE_DISABLED]->type, TW_EXCLUDED_HIDDEN, NULL))
        return false;
    for (uint32_t i = 0; options & TW_FILTER_WRITE_GROUPS && i < query->write_count; i++) {
        const tw_type_record *written = query->terms.items[query->writes[i]].type;
        for (uint32_t j = 0; j < written->group_members.count; j++)
            if (!imply(query, written->group_members.items[j], TW_EXCLUDED_WRITE_GROUP, &written->type)) return false;
    }
    return true;
}

tw_error tw_lookups_add(tw_world *world, tw_lookups *lookups, tw_type_record *type, uint32_t flags) {
    for (uint32_t i = 0; i < lookups->count; i++) {
        if (lookups->items[i].type != type) continue;
        lookups->items[i].flags |= flags;
        return TW_OK;
    }
    return TW_ARRAY_PUSH(&world->heap, lookups, ((tw_lookup){type, flags})) ? TW_OK : tw_fail_memory(world);
}

static size_t filter_size(const tw_type *type) {
    return type->kind == TW_KIND_SHARED ? TW_ROUND_UP(type->size + tw_record_of(type)->alignment - 1, 8) : 0;
}

/* The query's own room for the value that its nth term filters on. It lies after the copies of the terms. */
static void *filter_value(const tw_query *query, uint32_t term) {
    unsigned char *value = (unsigned char *)(query->desc.terms + query->desc.term_count);
    for (uint32_t i = 0; i < term; i++) value += filter_size(query->desc.terms[i].type);
    return value + (-(uintptr_t)value & (tw_record_of(query->desc.terms[term].type)->alignment - 1));
}

static void set_filter(tw_query *query, uint32_t index, const void *value) {
    tw_term *term = (tw_term *)&query->desc.terms[index];
    query->filter_count += (uint32_t)(value != NULL) - (term->value != NULL);
    if (value) tw_values_copy_fields(tw_record_of(term->type), filter_value(query, index), value, 1);
    term->value = value ? filter_value(query, index) : NULL;
}

/* One allocation holds the query and all of it that never grows. */
static tw_query *allocate(tw_world *world, const tw_query_desc *desc, tw_type_record *const *types) {
    size_t count = desc->term_count, values_size = 0, name_size = desc->name ? strlen(desc->name) + 1 : 0;
    for (size_t i = 0; i < count; i++) values_size += filter_size(&types[i]->type);
    size_t size = sizeof(tw_query) + count * (sizeof(tw_term) + sizeof(void *) + sizeof(uint16_t)) + values_size;
    tw_query *query = tw_heap_allocate_zeroed(&world->heap, size + name_size);
    if (!query) return NULL;
    tw_term *terms = (tw_term *)(query + 1);
    query->filters = (const tw_shared_value **)((unsigned char *)(terms + count) + values_size);
    query->writes = (uint16_t *)(query->filters + count);
    query->desc = (tw_query_desc){name_size ? memcpy((char *)query + size, desc->name, name_size) : NULL, terms,
                                  desc->term_count, desc->options};
    for (size_t i = 0; i < count; i++)
        terms[i] = (tw_term){&types[i]->type, desc->terms[i].clause, desc->terms[i].flags};
    query->world = world;
    query->next = world->queries.first;
    if (query->next) query->next->previous = query;
    world->queries.first = query;
    return query;
}

static tw_error fill(tw_query *query, const tw_query_desc *desc) {
    tw_world *world = query->world;
    if (!TW_ARRAY_RESERVE(&world->heap, &query->terms, desc->term_count + 2)) return tw_fail_memory(world);
    query->width = TW_ROUND_UP(TW_MAX(desc->term_count, 1), TW_TERM_GROUP);
    query->filters_changes = desc->options & TW_ORDER_CHANGED;
    query->visits_plainly = world->optimizations & TW_OPTIMIZE_PLAIN_VISIT;
    for (uint32_t i = 0; i < desc->term_count; i++) {
        const tw_term *term = &query->desc.terms[i];
        tw_type_record *type = tw_record_of(term->type);
        query->terms.items[i] = (tw_query_term){type, term->clause, term->flags, TW_EXCLUDED_CLAUSE};
        set_filter(query, i, desc->terms[i].value);
        query->filters_changes |= (term->flags & TW_CHANGED) != 0;
        if (term->clause == TW_LOOKUP) {
            TW_TRY(tw_lookups_add(world, &query->lookups, type, term->flags));
        } else if (term->flags & TW_WRITE) {
            query->writes[query->write_count++] = (uint16_t)i;
            query->writes_tracked |= (type->type.flags & TW_TRACK_ROWS) != 0;
        }
    }
    if (query->writes_tracked || query->filters_changes) query->visits_plainly = false;
    return tw_query_imply_terms(query) ? TW_OK : tw_fail_memory(world);
}

tw_query *tw_query_compile(tw_world *world, const tw_query_desc *given, tw_system *system) {
    tw_type_record *types[TW_MAX_TERMS];
    tw_query_desc room;
    const tw_query_desc *desc = tw_query_desc_extend(&room, given);
    if (check(world, desc, types)) return NULL;
    tw_query *query = allocate(world, desc, types);
    if (!query) {
        tw_fail_memory(world);
        return NULL;
    }
    if (fill(query, desc)) {
        tw_query_free(query);
        return NULL;
    }
    query->origin = given;
    query->system = system;
    return query;
}

void tw_query_free(tw_query *query) {
    tw_world *world = query->world;
    *(query->previous ? &query->previous->next : &world->queries.first) = query->next;
    if (query->next) query->next->previous = query->previous;
    tw_heap_free(&world->heap, query->matches.items);
    tw_heap_free(&world->heap, query->spans.items);
    tw_heap_free(&world->heap, query->bindings.items);
    tw_heap_free(&world->heap, query->plan);
    tw_heap_free(&world->heap, query->terms.items);
    tw_heap_free(&world->heap, query->lookups.items);
    tw_heap_free(&world->heap, query);
}

tw_query *tw_query_create(tw_world *world, const tw_query_desc *desc) {
    return tw_guard_main(world, __func__) ? NULL : tw_query_compile(world, desc, NULL);
}

static tw_error check_at_rest(tw_query *query, const char *call) {
    if (!query) return tw_fail_null(NULL, "query");
    TW_TRY(tw_guard_main(query->world, call));
    if (!query->iterations) return TW_OK;
    return tw_fail(query->world, TW_ERROR_BUSY, "%s cannot be called while query %s is iterating", call,
                   label(&query->desc));
}

void tw_query_destroy(tw_query *query) {
    if (!query || check_at_rest(query, __func__)) return;
    if (query->system) tw_fail(query->world, TW_ERROR_INVALID, "query %s belongs to a system", label(&query->desc));
    else tw_query_free(query);
}

const tw_query_desc *tw_query_inspect(const tw_query *query) { return query ? &query->desc : NULL; }

void tw_query_set_since(tw_query *query, uint64_t version) {
    if (!check_at_rest(query, __func__)) query->since = version;
}

tw_error tw_query_set_shared(tw_query *query, const tw_type *type, const void *value) {
    TW_TRY(check_at_rest(query, __func__));
    if (!type || type->kind != TW_KIND_SHARED) return tw_fail_kind(query->world, type, "shared");
    const tw_type_record *known = tw_registry_resolve(&query->world->types, type);
    for (uint32_t i = 0; i < query->desc.term_count; i++) {
        const tw_query_term *term = &query->terms.items[i];
        if (term->type != known || !tw_term_has_access(term) || term->clause == TW_LOOKUP) continue;
        set_filter(query, i, value);
        return TW_OK;
    }
    return tw_fail(query->world, TW_ERROR_UNDECLARED, "query %s cannot filter on %s, which it does not ask for",
                   label(&query->desc), type->name);
}
