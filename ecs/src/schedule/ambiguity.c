/* Finding the pairs of systems whose order matters, and that nothing but registration orders. The pairs are the bits
 * of a matrix, so that 64 of them are decided at a time. */
#include <string.h>

#include "base/sort.h"
#include "query/query.h"
#include "schedule/order.h"

static bool is_required(const tw_query_term *term) {
    return term->clause == TW_ALL || term->clause == TW_DISABLED || term->clause == TW_PRESENT;
}

static bool requires_what_other_excludes(const tw_query *query, const tw_query *other) {
    for (const tw_query_term *term = query->terms.items; term < query->terms.items + query->terms.count; term++) {
        if (!is_required(term)) continue;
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

/* A row for each position in the order, with a bit for each position. */
typedef struct matrix {
    uint64_t *bits;
    size_t words;
} matrix;

static uint64_t *row_of(const matrix *pairs, const tw_system *system) {
    return pairs->bits + system->position * pairs->words;
}

/* The part of that word that lies from `start` up to `end`. */
static uint64_t range_in_word(size_t word, size_t start, size_t end) {
    if (start >= (word + 1) * 64 || end <= word * 64) return 0;
    uint64_t from_start = start > word * 64 ? UINT64_MAX << start % 64 : UINT64_MAX;
    return end < (word + 1) * 64 ? from_start & ~(UINT64_MAX << end % 64) : from_start;
}

static bool starts_later(const void *a, const void *b) {
    return ((const tw_constraint *)a)->first->position > ((const tw_constraint *)b)->first->position;
}

/* Gives each system the later siblings that constraints put after it, however indirectly, with all that they hold. */
static bool mark_constrained(tw_world *world, const matrix *pairs) {
    const tw_schedule *schedule = &world->schedule;
    void **sorted = tw_arena_allocate(&world->scratch, schedule->constraints.count * sizeof *sorted);
    if (!sorted) return false;
    for (uint32_t i = 0; i < schedule->constraints.count; i++) sorted[i] = &schedule->constraints.items[i];
    tw_sort(sorted, schedule->constraints.count, starts_later);
    for (uint32_t i = 0; i < schedule->constraints.count; i++) {
        const tw_constraint *constraint = sorted[i];
        const tw_system *second = constraint->second;
        uint64_t *row = row_of(pairs, constraint->first);
        for (size_t word = second->position / 64; word < pairs->words; word++)
            row[word] |= row_of(pairs, second)[word] | range_in_word(word, second->position, second->end);
    }
    return true;
}

/* Turns each row into the later systems that only registration puts after it: those among its siblings of the same
 * rank that are not constrained, and whatever holds for its group, whose row comes earlier. */
static bool mark_unordered(tw_world *world, const matrix *pairs) {
    tw_system **order = world->schedule.order.items;
    uint32_t count = world->schedule.order.count;
    uint32_t *rank_ends = tw_arena_allocate(&world->scratch, count * sizeof *rank_ends);
    if (!rank_ends) return false;
    for (uint32_t i = count; i--;) {
        const tw_system *next = order[i]->end < count ? order[order[i]->end] : NULL;
        bool goes_on = next && next->group == order[i]->group && tw_system_rank(next) == tw_system_rank(order[i]);
        rank_ends[i] = goes_on ? rank_ends[next->position] : order[i]->end;
    }
    for (uint32_t i = 0; i < count; i++) {
        const tw_system *group = order[i]->group;
        uint32_t end = group && group->desc.in_order ? order[i]->end : rank_ends[i];
        uint64_t *row = row_of(pairs, order[i]);
        for (size_t word = i / 64; word < pairs->words; word++)
            row[word] =
                (range_in_word(word, order[i]->end, end) & ~row[word]) | (group ? row_of(pairs, group)[word] : 0);
    }
    return true;
}

/* How 64 systems use one type, a bit for each. */
typedef struct type_use {
    uint64_t uses, writes, needs, excludes;                  /* In one query of each. */
    uint64_t accesses, changes, looks_up, looks_up_to_write; /* In any way. */
} type_use;

/* The systems of one word of the rows. */
typedef struct band {
    tw_world *world;
    const matrix *pairs;
    size_t word;
    tw_system **systems;
    uint32_t count;
    type_use *types;     /* By id. */
    uint64_t *conflicts; /* For each position up to the band's end: the systems of the band that it conflicts with. */
} band;

static type_use *use_of(const band *later, const tw_system_access *access) {
    return &later->types[tw_registry_resolve(&later->world->types, access->type)->id];
}

static bool is_candidate(const band *later, const tw_system *system) {
    return system->kind == TW_SYSTEM_ORDINARY && row_of(later->pairs, system)[later->word];
}

/* A lookup reaches any entity, so it conflicts whatever the queries exclude. */
static void find_lookup_conflicts(const band *later, uint32_t end) {
    for (uint32_t bit = 0; bit < later->count; bit++) {
        const tw_system *system = later->systems[bit];
        for (uint32_t i = 0; system->kind == TW_SYSTEM_ORDINARY && i < system->access.count; i++) {
            const tw_system_access *access = &system->access.items[i];
            type_use *use = use_of(later, access);
            use->accesses |= UINT64_C(1) << bit;
            use->changes |= (uint64_t)access->write << bit;
            use->looks_up |= (uint64_t)access->lookup << bit;
            use->looks_up_to_write |= (uint64_t)(access->lookup && access->write) << bit;
        }
    }
    for (uint32_t position = 0; position < end; position++) {
        const tw_system *system = later->world->schedule.order.items[position];
        later->conflicts[position] = 0;
        for (uint32_t i = 0; i < system->access.count && is_candidate(later, system); i++) {
            const tw_system_access *access = &system->access.items[i];
            const type_use *use = use_of(later, access);
            if (access->lookup) later->conflicts[position] |= access->write ? use->accesses : use->changes;
            else later->conflicts[position] |= access->write ? use->looks_up : use->looks_up_to_write;
        }
    }
}

/* Notes the query with that index of each system in the band. Returns whether any has one. */
static bool note_queries(const band *later, uint32_t index) {
    bool any = false;
    for (uint32_t bit = 0; bit < later->count; bit++) {
        const tw_system *system = later->systems[bit];
        if (system->kind != TW_SYSTEM_ORDINARY || index >= system->query_count) continue;
        any = true;
        const tw_query *query = system->queries[index];
        for (uint32_t i = 0; i < query->terms.count; i++) {
            const tw_query_term *term = &query->terms.items[i];
            type_use *use = &later->types[term->type->id];
            uint64_t mask = UINT64_C(1) << bit;
            if (tw_term_has_access(term)) use->uses |= mask;
            else use->excludes |= mask;
            if (tw_term_has_access(term) && term->flags & TW_WRITE) use->writes |= mask;
            if (is_required(term)) use->needs |= mask;
        }
    }
    return any;
}

/* Those of the queries just noted that conflict with this one, and could share an archetype with it. */
static uint64_t find_query_conflicts(const band *later, const tw_query *query) {
    uint64_t conflicting = 0, apart = 0;
    for (uint32_t i = 0; i < query->terms.count; i++) {
        const tw_query_term *term = &query->terms.items[i];
        const type_use *use = &later->types[term->type->id];
        if (tw_term_has_access(term)) conflicting |= term->flags & TW_WRITE ? use->uses : use->writes;
        else apart |= use->needs;
        if (is_required(term)) apart |= use->excludes;
    }
    return conflicting & ~apart;
}

/* Clears the band's bits of the pairs that do not conflict. */
static void keep_conflicts(const band *later) {
    tw_system **order = later->world->schedule.order.items;
    uint32_t end = (uint32_t)later->word * 64 + later->count;
    size_t types_size = later->world->types.records.count * sizeof *later->types;
    memset(later->types, 0, types_size);
    find_lookup_conflicts(later, end);
    for (uint32_t index = 0; note_queries(later, index); index++) {
        for (uint32_t position = 0; position < end; position++)
            for (uint32_t i = 0; i < order[position]->query_count && is_candidate(later, order[position]); i++)
                later->conflicts[position] |= find_query_conflicts(later, order[position]->queries[i]);
        memset(later->types, 0, types_size);
    }
    for (uint32_t position = 0; position < end; position++)
        row_of(later->pairs, order[position])[later->word] &= later->conflicts[position];
}

static bool mark_ambiguous(tw_world *world, matrix *pairs) {
    uint32_t count = world->schedule.order.count;
    pairs->words = (count + 63) / 64;
    pairs->bits = tw_arena_allocate_zeroed(&world->scratch, count * pairs->words * sizeof *pairs->bits);
    band later = {.world = world,
                  .pairs = pairs,
                  .types = tw_arena_allocate(&world->scratch, world->types.records.count * sizeof *later.types),
                  .conflicts = tw_arena_allocate(&world->scratch, count * sizeof *later.conflicts)};
    if (!pairs->bits || !later.types || !later.conflicts || !mark_constrained(world, pairs) ||
        !mark_unordered(world, pairs))
        return false;
    for (; later.word < pairs->words; later.word++) {
        later.systems = world->schedule.order.items + later.word * 64;
        later.count = TW_MIN(64, count - (uint32_t)later.word * 64);
        keep_conflicts(&later);
    }
    return true;
}

uint32_t tw_systems_ambiguities(tw_world *world, tw_ambiguity *ambiguities, uint32_t capacity) {
    if (tw_systems_order(world)) return 0;
    tw_system **order = world->schedule.order.items;
    tw_arena_mark mark = world->scratch.top;
    matrix pairs;
    uint32_t found = 0, count = mark_ambiguous(world, &pairs) ? world->schedule.order.count : 0;
    if (!count) tw_fail_memory(world);
    for (uint32_t i = 0; i < count; i++)
        for (size_t word = i / 64; word < pairs.words; word++) {
            uint64_t bits = row_of(&pairs, order[i])[word];
            for (; bits && ambiguities && found < capacity; bits &= bits - 1) {
                tw_system *second = order[word * 64 + (size_t)__builtin_ctzll(bits)];
                ambiguities[found] = (tw_ambiguity){order[i], second, conflict(order[i], second)};
                TW_ASSERT(ambiguities[found].type);
                found++;
            }
            found += (uint32_t)__builtin_popcountll(bits);
        }
    world->scratch.top = mark;
    return found;
}
