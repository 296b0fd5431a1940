/* Ordering: each constraint is lifted to two siblings, and each group's members are sorted topologically. */
#include "schedule/order.h"

#include "base/sort.h"
#include "base/text.h"
#include "workers/guard.h"

enum { RANK_FIRST, RANK_ORDINARY, RANK_LAST, RANK_ROOT_PLAYBACK, MAX_DEPTH = 32 };

uint32_t tw_system_rank(const tw_system *system) {
    if (system->built_in) return system->kind == TW_SYSTEM_GROUP ? system->id : RANK_ROOT_PLAYBACK;
    return system->desc.order == TW_ORDER_FIRST  ? RANK_FIRST
           : system->desc.order == TW_ORDER_LAST ? RANK_LAST
                                                 : RANK_ORDINARY;
}

/* Why a system's rank is what it is, to go after its name. */
static const char *rank_text(const tw_system *system) {
    static const char *const texts[] = {"is ordered first in its group", "has no special place in its group",
                                        "is ordered last in its group", "ends its group"};
    return system->group ? texts[tw_system_rank(system)] : "is a root group, with a fixed place";
}

static tw_error find_groups(tw_world *world) {
    tw_schedule *schedule = &world->schedule;
    for (uint32_t i = 0; i < schedule->systems.count; i++) {
        tw_system *system = schedule->systems.items[i];
        if (system->built_in && system->kind == TW_SYSTEM_GROUP) continue;
        const char *name = system->desc.group ? system->desc.group : TW_SIMULATION;
        system->group = tw_system_find(world, name);
        if (!system->group || system->group->kind != TW_SYSTEM_GROUP)
            return tw_fail(world, TW_ERROR_ORDER, "%s is to be in %s, but there is no group of that name", system->name,
                           name);
    }
    return TW_OK;
}

static tw_error fail_nesting(tw_system *system) {
    char text[TW_MAX_MESSAGE] = "";
    const tw_system *inside = system;
    for (uint32_t i = 0; inside && i < TW_MAX_SYSTEMS; i++) inside = inside->group;
    if (!inside)
        return tw_fail(system->world, TW_ERROR_LIMIT, "%s is more than %d groups deep", system->name, MAX_DEPTH);
    const tw_system *next = inside;
    do tw_text_append(text, sizeof text, "%s in ", next->name);
    while ((next = next->group) != inside);
    return tw_fail(system->world, TW_ERROR_ORDER, "groups hold each other: %s%s", text, inside->name);
}

static tw_error measure_nesting(tw_system *system) {
    uint64_t period = TW_MAX(system->desc.every, 1);
    system->depth = 0;
    for (const tw_system *group = system->group; group; group = group->group) {
        if (++system->depth > MAX_DEPTH) return fail_nesting(system);
        period = TW_MIN(period * TW_MAX(group->desc.every, 1), UINT32_MAX);
    }
    system->period = (uint32_t)period;
    system->dt = (float)((double)period / system->world->hz);
    return TW_OK;
}

/* Finds the siblings that hold the two systems. They are one and the same if one of the systems holds the other. */
static tw_constraint lift(tw_system *before, tw_system *after, tw_system *declarer) {
    tw_system *first = before, *second = after;
    while (first->depth > second->depth) first = first->group;
    while (second->depth > first->depth) second = second->group;
    for (; first->group != second->group; second = second->group) first = first->group;
    return (tw_constraint){before, after, declarer, first, second};
}

static tw_error add_constraint(tw_system *declarer, const char *name, bool before) {
    tw_world *world = declarer->world;
    const char *word = before ? "before" : "after";
    tw_system *other = tw_system_find(world, name);
    if (!other)
        return tw_fail(world, TW_ERROR_ORDER, "%s is to run %s %s, but there is no system of that name", declarer->name,
                       word, name);
    tw_constraint constraint = before ? lift(declarer, other, declarer) : lift(other, declarer, declarer);
    const tw_system *first = constraint.first, *second = constraint.second;
    if (first == second)
        return tw_fail(world, TW_ERROR_ORDER, "%s is to run %s %s, but %s", declarer->name, word, name,
                       other == declarer ? "that is itself" : "one of them holds the other");
    if (tw_system_rank(first) > tw_system_rank(second))
        return tw_fail(world, TW_ERROR_ORDER, "%s is to run %s %s, but %s %s, and %s %s", declarer->name, word, name,
                       first->name, rank_text(first), second->name, rank_text(second));
    return TW_ARRAY_PUSH(&world->heap, &world->schedule.constraints, constraint) ? TW_OK : tw_fail_memory(world);
}

/* Marks, by id, each system that the constraints put after one that is marked already. */
static void mark_followers(const tw_schedule *schedule, bool *marked) {
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t i = 0; i < schedule->constraints.count; i++) {
            const tw_constraint *constraint = &schedule->constraints.items[i];
            if (!marked[constraint->first->id] || marked[constraint->second->id]) continue;
            marked[constraint->second->id] = true;
            grew = true;
        }
    }
}

/* Makes a preference a constraint, if that contradicts nothing. It takes memory from the world's scratch. */
static tw_error add_preference(tw_system *declarer, const char *name) {
    tw_world *world = declarer->world;
    tw_system *other = tw_system_find(world, name);
    if (!other) return TW_OK;
    tw_constraint constraint = lift(other, declarer, declarer);
    const tw_system *first = constraint.first, *second = constraint.second;
    bool registered_later = first->group && first->group->desc.in_order && first->id > second->id;
    if (registered_later || tw_system_rank(first) > tw_system_rank(second)) return TW_OK;
    bool *follows_second = tw_arena_allocate_zeroed(&world->scratch, world->schedule.systems.count + 1);
    if (!follows_second) return tw_fail_memory(world);
    follows_second[second->id] = true;
    mark_followers(&world->schedule, follows_second);
    if (follows_second[first->id]) return TW_OK;
    return TW_ARRAY_PUSH(&world->heap, &world->schedule.constraints, constraint) ? TW_OK : tw_fail_memory(world);
}

static tw_error add_relations(tw_world *world, bool preferences) {
    for (uint32_t i = 0; i < world->schedule.systems.count; i++) {
        tw_system *system = world->schedule.systems.items[i];
        for (uint32_t j = 0; j < system->relations.count; j++) {
            tw_relation_to to = system->relations.items[j];
            if ((to.relation == TW_PREFERS_AFTER) != preferences) continue;
            TW_TRY(preferences ? add_preference(system, to.name)
                               : add_constraint(system, to.name, to.relation == TW_RUNS_BEFORE));
        }
    }
    return TW_OK;
}

/* What the sort knows of each system, by id. */
typedef struct vertex {
    uint32_t waiting_for;
    uint32_t first_edge;   /* The index + 1 of a constraint that puts it first; `next_edges` has the rest. */
    uint32_t first_member; /* For a group: where its members begin in `sorted`. */
    uint32_t member_count;
    bool placed;
    const tw_constraint *blocker; /* While a cycle is being traced. */
} vertex;

typedef struct sorter {
    tw_schedule *schedule;
    vertex *vertices; /* Vertex 0 holds the roots. */
    uint32_t *next_edges;
    void **sorted; /* By group, rank and registration. */
} sorter;

static uint32_t group_id(const tw_system *system) { return system->group ? system->group->id : 0; }

static bool sorts_earlier(const void *a, const void *b) {
    const tw_system *left = a, *right = b;
    if (left->group != right->group) return group_id(left) < group_id(right);
    return tw_system_rank(left) != tw_system_rank(right) ? tw_system_rank(left) < tw_system_rank(right)
                                                         : left->id < right->id;
}

/* Every system that is left waits for another that is, so walking back from any of them must come round. */
static tw_error fail_cycle(const sorter *state, const tw_system *system) {
    vertex *vertices = state->vertices;
    for (const tw_constraint *constraint = state->schedule->constraints.items + state->schedule->constraints.count;
         constraint-- > state->schedule->constraints.items;)
        if (!vertices[constraint->first->id].placed) vertices[constraint->second->id].blocker = constraint;
    for (uint32_t i = 0; i < state->schedule->systems.count; i++) system = vertices[system->id].blocker->first;
    char text[TW_MAX_MESSAGE] = "";
    const tw_system *next = system;
    do {
        const tw_constraint *blocker = vertices[next->id].blocker;
        tw_text_append(text, sizeof text, "%s%s after %s", *text ? ", " : "", blocker->after->name,
                       blocker->before->name);
        next = blocker->first;
    } while (next != system);
    return tw_fail(system->world, TW_ERROR_ORDER, "the systems' constraints form a cycle: %s", text);
}

static tw_error place_members(sorter *state, uint32_t group) {
    tw_schedule *schedule = state->schedule;
    tw_system **members = (tw_system **)state->sorted + state->vertices[group].first_member;
    for (uint32_t first = 0, count = state->vertices[group].member_count; first < count;) {
        uint32_t next = first;
        while (next < count &&
               (state->vertices[members[next]->id].placed || state->vertices[members[next]->id].waiting_for))
            next++;
        if (next == count) return fail_cycle(state, members[first]);
        tw_system *system = members[next];
        state->vertices[system->id].placed = true;
        for (uint32_t edge = state->vertices[system->id].first_edge; edge; edge = state->next_edges[edge - 1])
            state->vertices[schedule->constraints.items[edge - 1].second->id].waiting_for--;
        system->position = schedule->order.count;
        schedule->order.items[schedule->order.count++] = system;
        TW_TRY(place_members(state, system->id));
        system->end = schedule->order.count;
        while (first < count && state->vertices[members[first]->id].placed) first++;
    }
    return TW_OK;
}

static tw_error sort(tw_world *world) {
    tw_schedule *schedule = &world->schedule;
    uint32_t count = schedule->systems.count;
    sorter state = {schedule, tw_arena_allocate_zeroed(&world->scratch, (count + 1) * sizeof(vertex)),
                    tw_arena_allocate(&world->scratch, schedule->constraints.count * sizeof(uint32_t)),
                    tw_arena_allocate(&world->scratch, count * sizeof(void *))};
    if (!state.vertices || !state.next_edges || !state.sorted ||
        !TW_ARRAY_RESERVE(&world->heap, &schedule->order, count))
        return tw_fail_memory(world);
    for (uint32_t i = 0; i < schedule->constraints.count; i++) {
        const tw_constraint *constraint = &schedule->constraints.items[i];
        state.next_edges[i] = state.vertices[constraint->first->id].first_edge;
        state.vertices[constraint->first->id].first_edge = i + 1;
        state.vertices[constraint->second->id].waiting_for++;
    }
    for (uint32_t i = 0; i < count; i++) state.sorted[i] = schedule->systems.items[i];
    tw_sort(state.sorted, count, sorts_earlier);
    for (uint32_t i = count; i--;) {
        vertex *group = &state.vertices[group_id(state.sorted[i])];
        group->first_member = i;
        group->member_count++;
    }
    return place_members(&state, 0);
}

tw_error tw_schedule_order(tw_world *world) {
    tw_schedule *schedule = &world->schedule;
    if (schedule->order.count) return TW_OK;
    TW_TRY(find_groups(world));
    for (uint32_t i = 0; i < schedule->systems.count; i++) TW_TRY(measure_nesting(schedule->systems.items[i]));
    schedule->constraints.count = 0;
    TW_TRY(add_relations(world, false));
    tw_arena_mark mark = world->scratch.top;
    tw_error error = world->rules >= TW_RULES_2 ? add_relations(world, true) : TW_OK;
    if (!error) error = sort(world);
    world->scratch.top = mark;
    TW_ASSERT(error || schedule->order.count == schedule->systems.count);
    if (error) schedule->order.count = 0;
    return error;
}

void tw_schedule_set_rules(tw_world *world, tw_rules_edition rules) {
    if (rules != world->rules) world->schedule.order.count = 0;
    world->rules = rules;
}

tw_error tw_systems_order(tw_world *world) {
    TW_TRY(tw_guard_main(world, __func__));
    return tw_schedule_order(world);
}

void tw_system_explain_order(tw_system *system, char *text, size_t size) {
    if (!text || !size) return;
    *text = '\0';
    if (!system || tw_systems_order(system->world)) return;
    const tw_schedule *schedule = &system->world->schedule;
    if (system->built_in)
        tw_text_append(text, size, system->group ? "ends its root group" : "a root group, with a fixed place");
    else if (system->desc.order)
        tw_text_append(text, size, "ordered %s in %s", system->desc.order == TW_ORDER_FIRST ? "first" : "last",
                       system->group->name);
    for (uint32_t i = 0; i < schedule->constraints.count; i++) {
        const tw_constraint *constraint = &schedule->constraints.items[i];
        bool before = constraint->first == system || constraint->before == system;
        if (!before && constraint->second != system && constraint->after != system) continue;
        tw_text_append(text, size, "%s%s %s (declared by %s)", *text ? "; " : "", before ? "before" : "after",
                       (before ? constraint->after : constraint->before)->name, constraint->declarer->name);
    }
    if (!*text) tw_text_append(text, size, "by order of registration in %s", system->group->name);
}
