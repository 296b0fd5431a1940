/* The spatial grid, against brute force. */
#include "fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/observe.h>
#include <tickwire/spatial.h>

typedef tw_vec3 Position;
TW_COMPONENT(Position, (x), (y), (z));

typedef tw_vec3 Tracked;
TW_COMPONENT_WITH(Tracked, TW_TRACK_ROWS, (x), (y), (z));

typedef struct {
    int32_t number;
} Floor;
TW_SHARED(Floor, (number));

TW_TAG(Hidden);
TW_TAG(Extra);
TW_TAG_WITH(Solid, TW_ENABLEABLE);

TW_QUERY(Visible, (none, Hidden));
TW_QUERY(Solids, (all, Solid), (none, Hidden));
TW_QUERY(Extras, (all, Extra));

static const tw_term ground_terms[] = {{&Floor_type, .value = &(const Floor){0}}};
static const tw_query_desc Ground_query = {"Ground", ground_terms, 1};

static fixture f;
static tw_world *world;

static void open_world(void) { world = fixture_open(&f); }
static void close_world(void) { fixture_close(&f); }

TestSuite(spatial, .init = open_world, .fini = close_world);

enum { POPULATION = 400 };

typedef struct scene {
    tw_spatial_desc desc;
    tw_spatial *grid;
    tw_random random;
    tw_entity entities[POPULATION];
} scene;

/* Mostly whole numbers, for ties and cell edges; sometimes very far away, or no number at all. */
static tw_vec3 random_point(scene *s) {
    float p[3];
    for (int axis = 0; axis < 3; axis++) p[axis] = (float)tw_random_below(&s->random, 80) - 40;
    switch (tw_random_below(&s->random, 200)) {
    case 0: p[0] = NAN; break;
    case 1: p[1] = -INFINITY; break;
    case 2: p[0] *= 1e12f; break;
    case 3: p[1] *= 300; break;
    default: p[0] += tw_random_below(&s->random, 2) ? 0 : tw_random_between(&s->random, 0, 1);
    }
    return (tw_vec3){p[0], p[1], s->desc.z ? p[2] / 4 : 0};
}

static void churn(scene *s, int edits) {
    for (int edit = 0; edit < edits; edit++) {
        tw_entity *entity = &s->entities[tw_random_below(&s->random, POPULATION)];
        tw_vec3 point = random_point(s);
        bool coin = tw_random_below(&s->random, 2);
        switch (entity->id ? tw_random_below(&s->random, 12) : 0) {
        case 0:
            if (entity->id) tw_entity_destroy(world, *entity);
            *entity = TW_SPAWN(world, ((tw_component){s->desc.type, &point}), TW_ZERO(Solid), TW_ZERO(Floor));
            break;
        case 1: coin ? TW_ADD_ZERO(world, *entity, Hidden) : TW_REMOVE(world, *entity, Hidden); break;
        case 2: coin ? TW_ADD_ZERO(world, *entity, Extra) : TW_REMOVE(world, *entity, Extra); break;
        case 3: tw_entity_enable(world, *entity, &Solid_type, coin); break;
        case 4: tw_entity_activate(world, *entity, coin || edit % 2); break;
        case 5: TW_SET(world, *entity, Floor, {coin ? 0 : edit % 30}); break;
        case 6:
        case 7: ((tw_vec3 *)tw_entity_modify(world, *entity, s->desc.type))->x += 0.5f; break;
        default: tw_entity_set(world, *entity, s->desc.type, &point);
        }
    }
}

/* Whole chunks change archetype, or shared value, in place. */
static void change_in_bulk(int round) {
    tw_query *extras = tw_query_create(world, &Extras_query);
    if (round % 3 == 0) tw_query_change_all(extras, &(tw_change){TW_COMPONENTS(TW_ZERO(Hidden))});
    if (round % 3 == 1) tw_query_change_all(extras, &(tw_change){TW_COMPONENTS(TW_WITH(Floor, {round % 2}))});
    if (round % 3 == 2) tw_query_change_all(extras, &(tw_change){.remove = (const tw_type *[]){&Hidden_type}, 1});
    tw_query_destroy(extras);
    if (round % 4 == 0) tw_world_compact(world);
}

static int by_id(const void *a, const void *b) {
    uint64_t first = ((const tw_spatial_hit *)a)->entity.id, second = ((const tw_spatial_hit *)b)->entity.id;
    return (first > second) - (first < second);
}

static int by_distance(const void *a, const void *b) {
    float first = ((const tw_spatial_hit *)a)->distance_squared, second = ((const tw_spatial_hit *)b)->distance_squared;
    return first != second ? (first > second) - (first < second) : by_id(a, b);
}

/* Everything that should be in the grid, in the order of ids. */
static uint32_t list_all(const scene *s, tw_vec3 center, tw_spatial_hit *all) {
    tw_entity entities[POPULATION];
    tw_query *query = tw_query_create(world, s->desc.filter);
    uint32_t matching = tw_query_entities(query, entities, POPULATION), count = 0;
    tw_query_destroy(query);
    for (uint32_t i = 0; i < matching; i++) {
        tw_vec3 p = *(const tw_vec3 *)tw_entity_get(world, entities[i], s->desc.type);
        float x = p.x - center.x, y = p.y - center.y, z = p.z - center.z;
        if (isfinite(p.x) && isfinite(p.y)) all[count++] = (tw_spatial_hit){entities[i], p, x * x + y * y + z * z};
    }
    qsort(all, count, sizeof *all, by_id);
    return count;
}

static void check_same(const tw_spatial_hit *found, uint32_t count, const tw_spatial_hit *expected,
                       uint32_t expected_count) {
    if (count != expected_count) cr_assert_fail("%u hits, not %u", count, expected_count);
    for (uint32_t i = 0; i < count; i++) {
        tw_vec3 a = found[i].position, b = expected[i].position;
        if (by_distance(&found[i], &expected[i]) || a.x != b.x || a.y != b.y || a.z != b.z)
            cr_assert_fail("hit %u differs", i);
    }
}

static bool is_even(void *context, tw_entity entity) {
    (void)context;
    return entity.id % 2 == 0;
}

static void check_searches(scene *s, const tw_spatial *fresh) {
    static const float radii[] = {0, 3, 8, 25, 20000, INFINITY};
    tw_spatial_hit all[POPULATION], expected[POPULATION], found[POPULATION], again[POPULATION];
    tw_vec3 c = random_point(s);
    if (!isfinite(c.x + c.y)) return;
    float r = radii[tw_random_below(&s->random, 6)];
    uint32_t count = list_all(s, c, all), inside = 0;

    for (uint32_t i = 0; i < count; i++) {
        if (all[i].distance_squared <= r * r) expected[inside++] = all[i];
    }
    uint32_t total = tw_spatial_radius(s->grid, c, r, found, POPULATION);
    check_same(again, tw_spatial_radius(fresh, c, r, again, POPULATION), found, total);
    cr_assert_eq(tw_spatial_radius(s->grid, c, r, again, total / 2), total);
    check_same(again, total / 2, found, total / 2);
    qsort(found, total, sizeof *found, by_id);
    check_same(found, total, expected, inside);

    qsort(expected, inside, sizeof *expected, by_distance);
    uint32_t wanted = 1 + tw_random_below(&s->random, 12), even = 0;
    check_same(found, tw_spatial_nearest(s->grid, c, r, NULL, NULL, found, wanted), expected,
               inside < wanted ? inside : wanted);
    for (uint32_t i = 0; i < inside && even < wanted; i++) {
        if (is_even(NULL, expected[i].entity)) expected[even++] = expected[i];
    }
    check_same(found, tw_spatial_nearest(s->grid, c, r, is_even, NULL, found, wanted), expected, even);

    tw_vec3 low = {c.x - r, c.y - 2 * r, c.z - r}, high = {c.x + 2 * r, c.y, c.z + r};
    inside = 0;
    for (uint32_t i = 0; i < count; i++) {
        tw_vec3 p = all[i].position;
        if (p.x < low.x || p.y < low.y || p.z < low.z || p.x > high.x || p.y > high.y || p.z > high.z) continue;
        expected[inside++] = (tw_spatial_hit){all[i].entity, p, 0};
    }
    total = tw_spatial_box(s->grid, low, high, found, POPULATION);
    qsort(found, total, sizeof *found, by_id);
    check_same(found, total, expected, inside);
}

/* Against brute force; and for the order of hits, against a grid with no history. */
static void check(scene *s) {
    tw_spatial *fresh = tw_spatial_create(world, &s->desc);
    cr_assert_eq(tw_spatial_update(fresh), TW_OK);
    for (int i = 0; i < 4; i++) check_searches(s, fresh);
    tw_spatial_destroy(fresh);
}

static void run_random(tw_spatial_desc desc, bool with_system) {
    scene s = {desc, with_system ? tw_spatial_add(world, &desc) : tw_spatial_create(world, &desc), {7}};
    cr_assert(s.grid);
    for (int round = 0; round < 150; round++) {
        churn(&s, round % 5 ? round % 4 : 200);
        if (round % 7 == 6) change_in_bulk(round / 7);
        if (with_system) fixture_tick(&f);
        else cr_assert_eq(tw_spatial_update(s.grid), TW_OK);
        check(&s);
    }
    if (!with_system) tw_spatial_destroy(s.grid);
    cr_assert_eq(f.errors, 0, "%s", tw_world_last_error(world).message);
}

static const tw_spatial_desc plain = {&Position_type, .cell_size = 8, .filter = &Visible_query};

Test(spatial, random_in_two_dimensions) { run_random(plain, true); }
Test(spatial, random_with_no_system) { run_random(plain, false); }

Test(spatial, random_in_three_dimensions_with_enable_bits) {
    run_random((tw_spatial_desc){&Position_type, .z = "z", .cell_size = 5, .filter = &Solids_query}, true);
}

Test(spatial, random_with_row_tracking_and_tiny_cells) {
    run_random((tw_spatial_desc){&Tracked_type, .cell_size = 0.3f, .filter = &Visible_query}, true);
}

Test(spatial, random_with_a_shared_filter) {
    run_random((tw_spatial_desc){&Position_type, .filter = &Ground_query}, true);
}

Test(spatial, is_rebuilt_by_a_restore) {
    fixture saved;
    tw_spatial_add(fixture_open(&saved), &plain);
    scene s = {plain, tw_spatial_add(world, &plain), {8}};
    churn(&s, 800);
    fixture_tick(&f);
    fixture_copy(&f, &saved);
    scene then = s;

    churn(&s, 800);
    fixture_tick(&f);
    fixture_copy(&saved, &f);
    check(&then);
    churn(&then, 20);
    fixture_tick(&f);
    check(&then);
    fixture_close(&saved);
}

Test(spatial, recovers_from_each_failed_allocation) {
    for (long nth = 1;; nth++) {
        scene s = {plain, tw_spatial_add(world, &plain), {9}};
        churn(&s, 120);
        f.failing = f.allocations + nth;
        tw_world_tick(world);
        bool failed = f.allocations >= f.failing;
        f.failing = 0;
        fixture_tick(&f);
        check(&s);
        if (!failed) break;
        close_world();
        open_world();
    }
}

Test(spatial, enters_only_changed_chunks_and_then_allocates_nothing) {
    tw_spatial *grid = tw_spatial_add(world, &plain);
    tw_entity entities[1280];
    tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Position)), 1280, entities);
    fixture_tick(&f);
    fixture_tick(&f);
    cr_assert_eq(tw_system_inspect(tw_system_find(world, "Spatial")).chunks, 0);

    for (int step = 1; step < 500; step++) {
        if (step == 10) f.failing = f.allocations + 1;
        TW_SET(world, entities[300], Position, {(float)step * 10});
        fixture_tick(&f);
    }
    cr_assert_lt(f.allocations, f.failing);
    cr_assert_eq(tw_system_inspect(tw_system_find(world, "Spatial")).chunks, 1);
    cr_assert_eq(tw_spatial_radius(grid, (tw_vec3){4990}, 1, NULL, 0), 1);
}

Test(spatial, a_crowd_leaves_one_cell_in_one_update) {
    enum { CROWD = 300000 };
    static tw_entity entities[CROWD];
    tw_spatial *grid = tw_spatial_add(world, &plain);
    tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Position)), CROWD, entities);
    fixture_tick(&f);
    for (int i = 0; i < CROWD; i++) TW_SET(world, entities[i], Position, {(float)(i % 1000)});
    fixture_tick(&f);
    cr_assert_eq(tw_spatial_radius(grid, (tw_vec3){0}, 0, NULL, 0), CROWD / 1000);
}

typedef struct {
    int16_t tile[2];
    tw_vec3 center;
    double height;
    bool solid;
} Block;
TW_COMPONENT(Block, (tile), (center, tw_vec3), (height), (solid));

Test(spatial, reads_any_numeric_fields) {
    tw_spatial *grid = tw_spatial_add(world, &(tw_spatial_desc){&Block_type, "tile[1]", "center.z", "height"});
    TW_SPAWN(world, TW_WITH(Block, {{1, -2}, {3, 4, 5}, 6}));
    fixture_tick(&f);
    cr_assert_eq(tw_spatial_radius(grid, (tw_vec3){-2, 5, 6}, 0, NULL, 0), 1);
}

Test(spatial, names_what_is_wrong_with_a_description) {
    const char *paths[] = {"x", "", "tile", "tile[2]", "tile[", "tile[-1]", "center", "center.w", "height.x", "solid"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        cr_assert_null(tw_spatial_add(world, &(tw_spatial_desc){&Block_type, paths[i], "height"}), "%s", paths[i]);
        cr_assert(strstr(tw_world_last_error(world).message, paths[i]));
    }
    cr_assert_null(tw_spatial_add(world, NULL));
    cr_assert_null(tw_spatial_create(world, &(tw_spatial_desc){&Position_type, .cell_size = -1}));
    cr_assert_null(tw_spatial_create(world, &(tw_spatial_desc){&Floor_type, "number", "number"}));
    cr_assert_eq(tw_world_last_error(world).error, TW_ERROR_WRONG_KIND);
    cr_assert_eq(tw_spatial_update(tw_spatial_add(world, &plain)), TW_ERROR_INVALID);
}

Test(spatial, a_search_that_makes_no_sense_finds_nothing) {
    tw_spatial *grid = tw_spatial_add(world, &plain);
    tw_spatial_hit hit;
    cr_assert_eq(tw_spatial_nearest(grid, (tw_vec3){0}, INFINITY, NULL, NULL, &hit, 1), 0);
    TW_SPAWN(world, TW_ZERO(Position));
    fixture_tick(&f);
    cr_assert_eq(tw_spatial_radius(grid, (tw_vec3){NAN}, 5, &hit, 1), 0);
    cr_assert_eq(tw_spatial_radius(grid, (tw_vec3){0}, -1, &hit, 1), 0);
    cr_assert_eq(tw_spatial_nearest(grid, (tw_vec3){0}, NAN, NULL, NULL, &hit, 1), 0);
    cr_assert_eq(tw_spatial_box(grid, (tw_vec3){1, 1}, (tw_vec3){-1, -1}, &hit, 1), 0);
}

Test(spatial, a_grid_with_no_system_sees_two_writes_that_share_a_version) {
    tw_spatial *grid = tw_spatial_create(world, &plain);
    cr_assert_eq(tw_edit_begin(world, (tw_author){TW_AUTHOR_HOST}), TW_OK);
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Position));
    cr_assert_eq(tw_spatial_update(grid), TW_OK);
    TW_SET(world, entity, Position, {100, 0});
    tw_edit_end(world);
    cr_assert_eq(tw_spatial_update(grid), TW_OK);
    cr_assert_eq(tw_spatial_radius(grid, (tw_vec3){100, 0}, 1, NULL, 0), 1);
    tw_spatial_destroy(grid);
}
