/* The Transform system. */
#include "fixture.h"

#include <math.h>
#include <tickwire/inspect.h>
#include <tickwire/observe.h>
#include <tickwire/spatial.h>
#include <tickwire/transform.h>

#define QUARTER_TURN 1.5707963f

TW_TAG(Scripted);

static fixture f;
static tw_world *world;

static void set_up(tw_world *new_world) {
    cr_assert_eq(tw_transform_add(new_world, NULL), TW_OK);
    cr_assert_eq(tw_write_group_add(new_world, &tw_local_to_world_type, &Scripted_type), TW_OK);
}

static void open_world(void) { set_up(world = fixture_open(&f)); }
static void close_world(void) { fixture_close(&f); }

TestSuite(transform, .init = open_world, .fini = close_world);

static tw_entity node(tw_entity parent, tw_local_transform local) {
    return TW_SPAWN(world, TW_WITH(tw_parent, {parent}), TW_WITH(tw_local_transform, local),
                    TW_ZERO(tw_local_to_world));
}

static tw_local_transform at(float x, float y) { return (tw_local_transform){{x, y}, .scale = 1}; }

static bool close_to(tw_vec3 a, tw_vec3 b) { return fabsf(a.x - b.x) + fabsf(a.y - b.y) + fabsf(a.z - b.z) < 2e-3f; }

static bool stands_at(tw_entity entity, float x, float y) {
    return close_to(TW_GET(world, entity, tw_local_to_world)->position, (tw_vec3){x, y});
}

static uint64_t matrix_version(tw_entity entity) {
    return tw_column_inspect(world, tw_entity_inspect(world, entity).chunk, &tw_local_to_world_type).change.version;
}

Test(transform, scales_then_rotates_then_moves) {
    tw_entity base =
        node(TW_NULL_ENTITY, (tw_local_transform){{10}, tw_quat_from_axis((tw_vec3){0, 0, 5}, QUARTER_TURN), 2});
    tw_entity arm = node(base, at(3, 0)), hand = node(arm, at(0, 1));
    fixture_tick(&f);
    cr_assert(stands_at(base, 10, 0) && stands_at(arm, 10, 6) && stands_at(hand, 8, 6));
    cr_assert(
        close_to(tw_transform_point(TW_GET(world, hand, tw_local_to_world), (tw_vec3){1, 0, 1}), (tw_vec3){8, 8, 2}));
}

Test(transform, writes_only_below_a_change) {
    tw_entity base = node(TW_NULL_ENTITY, at(1, 0)), arm = node(base, at(1, 0)), hand = node(arm, at(1, 0));
    fixture_tick(&f);
    fixture_tick(&f);
    cr_assert_eq(tw_system_inspect(tw_system_find(world, "Transform")).chunks, 0);

    uint64_t before = matrix_version(base);
    TW_SET(world, arm, tw_local_transform, at(5, 0));
    fixture_tick(&f);
    cr_assert(stands_at(hand, 7, 0));
    cr_assert_eq(matrix_version(base), before);
}

Test(transform, leaves_a_write_group_to_the_game_and_carries_its_children) {
    tw_entity base = node(TW_NULL_ENTITY, at(1, 0)), arm = node(base, at(1, 0)), hand = node(arm, at(1, 0));
    fixture_tick(&f);
    TW_ADD_ZERO(world, arm, Scripted);
    TW_MODIFY(world, arm, tw_local_to_world)->position.y = 50;
    TW_SET(world, base, tw_local_transform, at(100, 0));
    fixture_tick(&f);
    cr_assert(stands_at(arm, 2, 50) && stands_at(hand, 3, 50));

    TW_REMOVE(world, arm, Scripted);
    fixture_tick(&f);
    cr_assert(stands_at(hand, 102, 0));
}

Test(transform, a_deep_chain_needs_no_deep_stack) {
    tw_entity base = node(TW_NULL_ENTITY, at(0, 0)), tip = base;
    for (int i = 0; i < 100000; i++) tip = node(tip, at(1, 0));
    fixture_tick(&f);
    TW_SET(world, base, tw_local_transform, at(0, 7));
    fixture_tick(&f);
    cr_assert(stands_at(tip, 100000, 7));
}

static tw_vec3 cross(tw_vec3 a, tw_vec3 b) {
    return (tw_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* Carries a point up the chain of parents, with no matrices. */
static tw_vec3 expected_point(tw_entity entity, tw_vec3 p) {
    while (TW_HAS(world, entity, tw_local_to_world)) {
        if (TW_HAS(world, entity, Scripted)) return tw_transform_point(TW_GET(world, entity, tw_local_to_world), p);
        tw_local_transform t = *TW_GET(world, entity, tw_local_transform);
        tw_vec3 axis = {t.rotation.x, t.rotation.y, t.rotation.z}, once = cross(axis, p), twice = cross(axis, once);
        p = (tw_vec3){t.position.x + t.scale * (p.x + 2 * (t.rotation.w * once.x + twice.x)),
                      t.position.y + t.scale * (p.y + 2 * (t.rotation.w * once.y + twice.y)),
                      t.position.z + t.scale * (p.z + 2 * (t.rotation.w * once.z + twice.z))};
        const tw_parent *parent = TW_TRY_GET(world, entity, tw_parent);
        entity = parent ? parent->entity : TW_NULL_ENTITY;
    }
    return p;
}

enum { POPULATION = 60 };

/* Spreads the entities over many chunks, or a missed change would hide behind a neighbour's. */
typedef struct {
    uint32_t number;
} Shelf;
TW_SHARED(Shelf, (number));

static tw_local_transform random_local(tw_random *random) {
    float n[8];
    for (int i = 0; i < 8; i++) n[i] = tw_random_between(random, -1, 1);
    return (tw_local_transform){
        {n[0], n[1], n[2]}, tw_quat_from_axis((tw_vec3){n[3], n[4], n[5]}, n[6] * 3), 1 + n[7] / 10};
}

static void churn(tw_entity *entities, tw_random *random, int edits) {
    for (int edit = 0; edit < edits; edit++) {
        uint32_t index = tw_random_below(random, POPULATION);
        tw_entity entity = entities[index], other = entities[tw_random_below(random, POPULATION)];
        switch (entity.id ? tw_random_below(random, 12) : 0) {
        case 0:
            if (entity.id) tw_entity_destroy(world, entity);
            entities[index] = node(other, random_local(random));
            TW_ADD(world, entities[index], Shelf, {index});
            break;
        case 1: TW_REMOVE(world, entity, tw_parent); break;
        case 2: TW_REMOVE(world, entity, tw_local_to_world); break;
        case 3:
        case 4: TW_ADD_ZERO(world, entity, tw_local_to_world); break;
        case 5: TW_REMOVE(world, entity, Scripted); break;
        case 6:
            TW_ADD_ZERO(world, entity, Scripted);
            TW_ADD(world, entity, tw_local_to_world, {{0, 1}, {-1, 0}, {0, 0, 1}, random_local(random).position});
            break;
        case 7:
        case 8: TW_SET(world, entity, tw_local_transform, random_local(random)); break;
        default: TW_ADD(world, entity, tw_parent, {other});
        }
    }
}

static void check_matrices(const tw_entity *entities) {
    const tw_vec3 probe = {1, 2, 3};
    for (int i = 0; i < POPULATION; i++) {
        const tw_local_to_world *matrix = TW_TRY_GET(world, entities[i], tw_local_to_world);
        if (matrix && !close_to(tw_transform_point(matrix, probe), expected_point(entities[i], probe))) {
            cr_assert_fail("entity %d is misplaced at tick %d", i, (int)tw_world_inspect(world).tick);
        }
    }
}

Test(transform, random_edits_match_a_walk_up_the_parents_also_across_restores) {
    fixture other;
    set_up(fixture_open(&other));
    tw_random random = {4};
    tw_entity entities[POPULATION] = {{0}};
    for (int round = 0; round < 600; round++) {
        churn(entities, &random, 1 + round % 5);
        if (round % 20 == 0) fixture_copy(&f, &other);
        tw_world_tick(world);
        check_matrices(entities);
        if (round % 20) continue;
        tw_world_tick(other.world);
        cr_assert_eq(tw_world_hash(other.world), tw_world_hash(world));
    }
    fixture_close(&other);
}

Test(transform, recovers_from_each_failed_allocation) {
    for (long nth = 1;; nth++) {
        tw_random random = {5};
        tw_entity entities[POPULATION] = {{0}};
        churn(entities, &random, 120);
        f.failing = f.allocations + nth;
        tw_world_tick(world);
        bool failed = f.allocations >= f.failing;
        f.failing = 0;
        tw_world_tick(world);
        check_matrices(entities);
        if (!failed) break;
        close_world();
        open_world();
    }
}

static void assert_near(tw_vec3 actual, tw_vec3 expected) {
    cr_assert_lt(fabsf(actual.x - expected.x) + fabsf(actual.y - expected.y) + fabsf(actual.z - expected.z), 1e-4,
                 "%g, %g, %g", actual.x, actual.y, actual.z);
}

Test(transform, an_axis_scale_stretches_roots_and_children_and_can_be_inverted) {
    tw_quat left = tw_quat_from_axis((tw_vec3){0, 0, 1}, QUARTER_TURN);
    tw_entity root = node(TW_NULL_ENTITY, (tw_local_transform){{10, 0, 0}, left, 2});
    tw_entity child = node(root, (tw_local_transform){{1, 1, 1}, .scale = 1});
    TW_ADD(world, root, tw_local_axis_scale, {3, 1, 5});
    TW_ADD(world, child, tw_local_axis_scale, {1, 1, 1});
    fixture_tick(&f);
    assert_near(TW_GET(world, child, tw_local_to_world)->position, (tw_vec3){8, 6, 10});
    fixture_tick(&f);
    TW_SET(world, child, tw_local_axis_scale, {1, 4, 1});
    fixture_tick(&f);
    tw_local_to_world matrix = *TW_GET(world, child, tw_local_to_world);
    assert_near(tw_transform_point(&matrix, (tw_vec3){1, 1, 1}), (tw_vec3){0, 12, 20});
    cr_assert(tw_transform_invert(&matrix, &matrix));
    assert_near(tw_transform_point(&matrix, (tw_vec3){0, 12, 20}), (tw_vec3){1, 1, 1});
    cr_assert_not(tw_transform_invert(&(tw_local_to_world){.x_axis = {1, 0, 0}}, &matrix));
    TW_REMOVE(world, root, tw_local_axis_scale);
    fixture_tick(&f);
    assert_near(TW_GET(world, child, tw_local_to_world)->position, (tw_vec3){8, 2, 2});
}

/* Whether a grid that was added before Transform finds an entity where it is after one tick. */
static bool early_grid_finds(tw_rules_edition rules, const char *before) {
    tw_world *other = tw_world_create(&(tw_world_desc){.rules = rules});
    tw_spatial *grid = tw_spatial_add(
        other, &(tw_spatial_desc){&tw_local_to_world_type, "position.x", "position.y", .before = {before}});
    tw_transform_add(other, NULL);
    TW_SPAWN(other, TW_WITH(tw_local_transform, {{100, 0, 0}, .scale = 1}), TW_ZERO(tw_local_to_world));
    cr_assert_eq(tw_world_tick(other), TW_OK);
    bool found = tw_spatial_radius(grid, (tw_vec3){100, 0, 0}, 1, NULL, 0);
    tw_world_destroy(other);
    return found;
}

Test(transform, a_grid_on_its_results_runs_after_it_unless_told_otherwise) {
    cr_assert(early_grid_finds(TW_RULES_LATEST, NULL));
    cr_assert_not(early_grid_finds(TW_RULES_LATEST, "Hierarchy"));
    cr_assert_not(early_grid_finds(TW_RULES_1, NULL));
}

TW_QUERY(Placed, (read, tw_local_to_world));

static void search(tw_chunk *chunk) { tw_spatial_radius(chunk->context, (tw_vec3){0}, 1, NULL, 0); }

Test(transform, a_job_that_searches_a_grid_undeclared_logs_an_error) {
    tw_spatial *grid = tw_spatial_add(world, &(tw_spatial_desc){&tw_local_to_world_type, "position.x", "position.y"});
    tw_system_add(world, &(tw_system_desc){"Search", .query = &Placed_query, .each_chunk = search, .parallel = true,
                                           .context = grid});
    node(TW_NULL_ENTITY, (tw_local_transform){.scale = 1});
    tw_world_tick(world);
    cr_assert_eq(tw_world_last_error(world).error, TW_ERROR_UNDECLARED);
    f.errors--;
}

Test(transform, a_parent_is_destroyed_with_its_descendants_as_they_are_now) {
    const tw_local_transform local = {.scale = 1};
    tw_entity root = node(TW_NULL_ENTITY, local), other = node(TW_NULL_ENTITY, local);
    tw_entity child = node(root, local), grandchild = node(child, local);
    tw_entity leaving = node(root, local), joining = node(other, local), follower = node(joining, local);
    fixture_tick(&f);
    TW_SET(world, leaving, tw_parent, {other});
    TW_SET(world, joining, tw_parent, {child});
    tw_entity newborn = node(grandchild, local);
    TW_SET(world, root, tw_parent, {newborn});
    cr_assert_eq(tw_cmd_destroy_with(tw_world_commands(world), root, tw_hierarchy_destroy), TW_OK);
    cr_assert_eq(tw_world_playback(world), TW_OK);
    const tw_entity gone[] = {root, child, grandchild, joining, follower, newborn};
    for (int i = 0; i < 6; i++) cr_assert_not(tw_entity_is_alive(world, gone[i]));
    fixture_tick(&f);
    cr_assert_eq(tw_world_inspect(world).entities, 2);
    cr_assert_eq(TW_GET(world, leaving, tw_previous_parent)->entity.id, other.id);
}
