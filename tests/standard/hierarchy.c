/* The Hierarchy system. */
#include "fixture.h"

#include <string.h>
#include <tickwire/hierarchy.h>
#include <tickwire/observe.h>

static fixture f;
static tw_world *world;

static void open_world(void) {
    world = fixture_open(&f);
    cr_assert_eq(tw_hierarchy_add(world, NULL), TW_OK);
}

static void close_world(void) { fixture_close(&f); }

TestSuite(hierarchy, .init = open_world, .fini = close_world);

static tw_entity root(void) { return tw_entity_create(world, NULL, 0); }
static tw_entity child_of(tw_entity parent) { return TW_SPAWN(world, TW_WITH(tw_parent, {parent})); }

static uint32_t child_count(tw_entity parent) {
    const tw_child_row *children = TW_TRY_GET(world, parent, tw_child);
    return children ? children->buffer.count : 0;
}

static uint64_t child_at(tw_entity parent, uint32_t index) {
    cr_assert_lt(index, child_count(parent));
    return TW_BUFFER_ITEMS(&TW_GET(world, parent, tw_child)->buffer, tw_child)[index].entity.id;
}

static tw_entity parent_of(tw_entity entity) {
    const tw_parent *parent = TW_TRY_GET(world, entity, tw_parent);
    return parent ? parent->entity : TW_NULL_ENTITY;
}

/* `entities` is all that should be alive. */
static void check_lists(const tw_entity *entities, uint32_t count) {
    cr_assert_eq(tw_world_inspect(world).entities, count, "a remnant is left");
    for (uint32_t i = 0; i < count; i++) {
        uint32_t expected = 0, depth = 0;
        for (uint32_t j = 0; j < count; j++) expected += parent_of(entities[j]).id == entities[i].id;
        if (child_count(entities[i]) != expected) cr_assert_fail("entity %u has the wrong number of children", i);
        for (uint32_t c = 0; c < expected; c++) {
            if (parent_of((tw_entity){child_at(entities[i], c)}).id != entities[i].id) cr_assert_fail("a wrong child");
        }
        for (tw_entity up = entities[i]; up.id; up = parent_of(up)) {
            if (!tw_entity_exists(world, up) || ++depth > count) cr_assert_fail("a dead ancestor, or a cycle");
        }
    }
}

Test(hierarchy, follows_a_parent_that_is_added_changed_and_removed) {
    tw_entity first = root(), second = root(), a = child_of(first), b = child_of(first);
    fixture_tick(&f);
    cr_assert(child_at(first, 0) == a.id && child_at(first, 1) == b.id);
    cr_assert_eq(TW_GET(world, a, tw_previous_parent)->entity.id, first.id);

    TW_SET(world, a, tw_parent, {second});
    fixture_tick(&f);
    cr_assert(child_count(first) == 1 && child_at(first, 0) == b.id && child_at(second, 0) == a.id);

    TW_REMOVE(world, a, tw_parent);
    TW_SET(world, b, tw_parent, {TW_NULL_ENTITY});
    fixture_tick(&f);
    cr_assert(!TW_HAS(world, first, tw_child) && !TW_HAS(world, second, tw_child));
    cr_assert(!TW_HAS(world, a, tw_previous_parent) && !TW_HAS(world, b, tw_previous_parent));
}

Test(hierarchy, writing_the_same_parent_changes_nothing) {
    tw_entity parent = root(), a = child_of(parent);
    child_of(parent);
    fixture_tick(&f);
    uint64_t hash = tw_world_hash(world);
    TW_SET(world, a, tw_parent, {parent});
    fixture_tick(&f);
    cr_assert_eq(tw_world_hash(world), hash);
    fixture_tick(&f);
    cr_assert_eq(tw_system_inspect(tw_system_find(world, "Hierarchy")).chunks, 0);
}

Test(hierarchy, a_destroyed_entity_leaves_its_parent_and_frees_its_children) {
    tw_entity top = root(), middle = child_of(top), leaf = child_of(middle);
    fixture_tick(&f);
    tw_entity_destroy(world, middle);
    tw_entity late = child_of(middle);
    fixture_tick(&f);
    cr_assert(!tw_entity_exists(world, middle));
    cr_assert(!TW_HAS(world, leaf, tw_parent) && !TW_HAS(world, late, tw_parent));
    check_lists((tw_entity[]){top, leaf, late}, 3);
}

Test(hierarchy, a_cycle_is_reported_once_and_broken) {
    tw_entity a = root(), b = child_of(a), c = child_of(b);
    fixture_tick(&f);
    TW_ADD(world, a, tw_parent, {c});
    tw_world_tick(world);
    cr_assert_eq(f.errors, 1);
    cr_assert(strstr(tw_world_last_error(world).message, "cycle"));
    cr_assert(!TW_HAS(world, a, tw_parent) && parent_of(c).id == b.id);
    fixture_tick(&f);

    TW_SET(world, c, tw_parent, {c});
    tw_world_tick(world);
    cr_assert_eq(f.errors, 2);
    check_lists((tw_entity[]){a, b, c}, 3);
}

Test(hierarchy, a_parent_and_its_child_can_swap_in_one_update) {
    tw_entity a = root(), b = child_of(a);
    fixture_tick(&f);
    TW_ADD(world, a, tw_parent, {b});
    TW_REMOVE(world, b, tw_parent);
    fixture_tick(&f);
    cr_assert(child_at(b, 0) == a.id && !child_count(a));
}

Test(hierarchy, a_copy_of_a_prefab_gets_children_of_its_own) {
    tw_entity prefab = TW_SPAWN(world, TW_ZERO(tw_prefab), TW_ZERO(tw_linked));
    tw_entity part = TW_SPAWN(world, TW_ZERO(tw_prefab), TW_WITH(tw_parent, {prefab}));
    TW_BUFFER_PUSH(world, &TW_MODIFY(world, prefab, tw_linked)->buffer, tw_linked, {part});
    fixture_tick(&f);
    tw_entity copy = tw_entity_instantiate(world, prefab);
    fixture_tick(&f);
    cr_assert(child_count(copy) == 1 && child_at(copy, 0) != part.id && child_count(prefab) == 1);

    tw_entity_destroy(world, copy);
    fixture_tick(&f);
    check_lists((tw_entity[]){prefab, part}, 2);
}

Test(hierarchy, wide_and_deep_trees_take_one_update) {
    enum { COUNT = 50000 };
    static tw_entity children[COUNT];
    tw_entity parent = root(), tip = root();
    tw_entities_create(world, TW_COMPONENTS(TW_WITH(tw_parent, {parent})), COUNT, children);
    for (int i = 0; i < COUNT; i++) tip = child_of(tip);
    fixture_tick(&f);
    cr_assert_eq(child_count(parent), COUNT);
    tw_entities_destroy(world, children, COUNT - 1);
    fixture_tick(&f);
    cr_assert(child_count(parent) == 1 && child_at(parent, 0) == children[COUNT - 1].id);
}

enum { POPULATION = 40 };

static void churn(tw_entity *entities, tw_random *random, int edits) {
    for (int edit = 0; edit < edits; edit++) {
        tw_entity *entity = &entities[tw_random_below(random, POPULATION)];
        tw_entity other = entities[tw_random_below(random, POPULATION)];
        switch (tw_random_below(random, 8)) {
        case 0: TW_REMOVE(world, *entity, tw_parent); break;
        case 1: tw_entity_activate(world, *entity, tw_random_below(random, 2)); break;
        case 2:
            tw_entity_destroy(world, *entity);
            *entity = child_of(other);
            break;
        default: TW_ADD(world, *entity, tw_parent, {other});
        }
    }
}

Test(hierarchy, random_edits_leave_right_lists_after_one_update) {
    tw_random random = {1};
    tw_entity entities[POPULATION];
    tw_entities_create(world, NULL, 0, POPULATION, entities);
    for (int round = 0; round < 300; round++) {
        churn(entities, &random, 1 + round % 12);
        tw_world_tick(world);
        check_lists(entities, POPULATION);
    }
}

Test(hierarchy, a_restored_world_goes_on_alike) {
    fixture other;
    cr_assert_eq(tw_hierarchy_add(fixture_open(&other), NULL), TW_OK);
    tw_random random = {2};
    tw_entity entities[POPULATION];
    tw_entities_create(world, NULL, 0, POPULATION, entities);
    for (int round = 0; round < 30; round++) {
        churn(entities, &random, 10);
        fixture_copy(&f, &other);
        tw_world_tick(world);
        tw_world_tick(other.world);
        cr_assert_eq(tw_world_hash(other.world), tw_world_hash(world));
    }
    fixture_close(&other);
}

Test(hierarchy, recovers_from_each_failed_allocation) {
    for (long nth = 1;; nth++) {
        tw_random random = {3};
        tw_entity entities[POPULATION];
        tw_entities_create(world, NULL, 0, POPULATION, entities);
        long before = 0; /* The allocations within the earlier ticks. */
        for (int round = 0; round < 3; round++) {
            churn(entities, &random, 60);
            long start = f.allocations;
            f.failing = nth > before ? start + nth - before : 0;
            tw_world_tick(world);
            before += f.allocations - start;
            f.failing = 0;
        }
        tw_world_tick(world);
        check_lists(entities, POPULATION);
        if (before < nth) break;
        close_world();
        open_world();
    }
}
