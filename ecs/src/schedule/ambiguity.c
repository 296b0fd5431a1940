/* Finding the pairs of systems whose order matters, and that nothing but registration orders. */
#include "base/sort.h"
#include "query/query.h"
#include "schedule/order.h"

static bool requires_what_other_excludes(const tw_query *query, const tw_query *other) {
    for (const tw_query_term *term = query->terms.items; term < query->terms.items + query->terms.count; term++) {
        if (term->clause != TW_ALL && term->clause != TW_DISABLED && term->clause != TW_PRESENT) continue;
        for (uint32_t i = 0; i < other->terms.count; i++)
            if (other->terms.items[i].type == term->type && !tw_term_has_access(&other->terms.items[i])) return true;
    }
    return false;
}

/* Whether the query has access to the type, with at least these flags. */
static bool uses(const tw_query *query, const tw_type *type, uint32_t flags) {
    for (const tw_query_term *term = query->terms.items; term < query->terms.items + query->terms.count; term++)
        if (&term->type->type == type && tw_term_has_access(term) && (term->flags & flags) == flags) return true;
    return false;
}

static bool writes_what_other_uses(const tw_query *query, const tw_query *other, const tw_type *type) {
    return uses(query, type, TW_WRITE) && uses(other, type, 0);
}

static bool conflicts(const tw_query *left, const tw_query *right, const tw_type *type) {
    return writes_what_other_uses(left, right, type) || writes_what_other_uses(right, left, type);
}

/* Whether the two have queries that conflict over the type and could ever share an archetype. */
static bool queries_conflict(const tw_system *a, const tw_system *b, const tw_type *type) {
    for (uint32_t i = 0; i < a->query_count; i++)
        for (uint32_t j = 0; j < b->query_count; j++) {
            const tw_query *left = a->queries[i], *right = b->queries[j];
            if (conflicts(left, right, type) && !requires_what_other_excludes(left, right) &&
                !requires_what_other_excludes(right, left))
                return true;
        }
    return false;
}

static const tw_type *conflict(const tw_system *a, const tw_system *b) {
    for (uint32_t i = 0; i < a->access.count; i++)
        for (uint32_t j = 0; j < b->access.count; j++) {
            const tw_system_access *left = &a->access.items[i], *right = &b->access.items[j];
            if (left->type == right->type && (left->write || right->write) &&
                (left->lookup || right->lookup || queries_conflict(a, b, left->type)))
                return left->type;
        }
    return NULL;
}

/* For each position in the order, a set of the later siblings that constraints put after it, however indirectly. */
typedef struct closure {
    uint64_t *bits;
    size_t words;
} closure;

static bool starts_later(const void *a, const void *b) {
    return ((const tw_constraint *)a)->first->position > ((const tw_constraint *)b)->first->position;
}

static bool close_constraints(tw_world *world, closure *after) {
    const tw_schedule *schedule = &world->schedule;
    after->words = schedule->order.count / 64 + 1;
    after->bits = tw_arena_allocate_zeroed(&world->scratch, schedule->order.count * after->words * sizeof(uint64_t));
    void **sorted = tw_arena_allocate(&world->scratch, schedule->constraints.count * sizeof *sorted);
    if (!after->bits || !sorted) return false;
    for (uint32_t i = 0; i < schedule->constraints.count; i++) sorted[i] = &schedule->constraints.items[i];
    tw_sort(sorted, schedule->constraints.count, starts_later);
    for (uint32_t i = 0; i < schedule->constraints.count; i++) {
        const tw_constraint *constraint = sorted[i];
        uint32_t second = constraint->second->position;
        uint64_t *set = after->bits + constraint->first->position * after->words;
        for (size_t word = 0; word < after->words; word++) set[word] |= after->bits[second * after->words + word];
        set[second / 64] |= 1ull << second % 64;
    }
    return true;
}

static bool is_ordered(const closure *after, const tw_system *first, const tw_system *second) {
    while (first->depth > second->depth) first = first->group;
    while (second->depth > first->depth) second = second->group;
    for (; first->group != second->group; second = second->group) first = first->group;
    return (first->group && first->group->desc.in_order) || tw_system_rank(first) != tw_system_rank(second) ||
           after->bits[first->position * after->words + second->position / 64] >> second->position % 64 & 1;
}

uint32_t tw_systems_ambiguities(tw_world *world, tw_ambiguity *ambiguities, uint32_t capacity) {
    if (tw_systems_order(world)) return 0;
    tw_system **order = world->schedule.order.items;
    tw_arena_mark mark = world->scratch.top;
    closure after;
    uint32_t found = 0, count = close_constraints(world, &after) ? world->schedule.order.count : 0;
    if (!count) tw_fail_memory(world);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = i + 1; order[i]->kind == TW_SYSTEM_ORDINARY && j < count; j++) {
            const tw_type *type = order[j]->kind == TW_SYSTEM_ORDINARY ? conflict(order[i], order[j]) : NULL;
            if (!type || is_ordered(&after, order[i], order[j])) continue;
            if (ambiguities && found < capacity) ambiguities[found] = (tw_ambiguity){order[i], order[j], type};
            found++;
        }
    world->scratch.top = mark;
    return found;
}
