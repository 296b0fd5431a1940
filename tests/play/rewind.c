/* Lag compensation's answers, against a plain list of where everything was. */
#include <criterion/criterion.h>
#include <math.h>
#include <tickwire/rewind.h>

typedef struct {
    float x, y;
} Position;
typedef struct {
    int32_t hp, secret;
} Health;
TW_COMPONENT(Position, (x), (y));
TW_COMPONENT(Health, (hp), (secret));
TW_TAG(Ghost);
TW_QUERY(Solid, (none, Ghost));

enum { KEPT = 6, TICKS = 60, MOST = 2 * TICKS };

static tw_world *world;
static tw_rewind *past;
static tw_random chance = {7};
static tw_entity entities[MOST];
static Position places[TICKS + 1][MOST]; /* NaN where the entity was not there. */

static void create(void) {
    world = tw_world_create(NULL);
    tw_play_setup(world, &(tw_play_desc){.input = {&Health_type}, .position = &Position_type, .radius = 500});
    tw_play_replicate(world, &(tw_play_type){&Position_type});
    tw_play_replicate(world, &(tw_play_type){&Health_type, {{"secret", .secret = true}}});
    past = tw_rewind_add(world, &(tw_rewind_desc){{&Position_type, &Health_type}, &Solid_query, KEPT / 60.0, 8});
    cr_assert(past);
}

static void destroy(void) { tw_world_destroy(world); }
TestSuite(rewind, .init = create, .fini = destroy);

static float spread(float reach) { return tw_random_between(&chance, -reach, reach); }

/* Two entities come in each tick, so that the record keeps growing. Some jump, and some go. */
static void play_tick(int tick) {
    for (int i = 0; i < MOST; i++) {
        if (i / 2 == tick - 1) entities[i] = TW_SPAWN(world, TW_WITH(Position, {spread(40), spread(40)}));
        if (TW_HAS(world, entities[i], Position) && !tw_random_below(&chance, 60))
            tw_entity_destroy(world, entities[i]);
        places[tick][i] = (Position){NAN, NAN};
        if (!TW_HAS(world, entities[i], Position)) continue;
        Position *position = TW_MODIFY(world, entities[i], Position);
        float stride = tw_random_below(&chance, 200) ? 2 : 60;
        position->x += spread(stride);
        position->y += spread(stride);
        places[tick][i] = *position;
    }
    cr_assert_eq(tw_world_tick(world), TW_OK);
}

static Position place_at(double tick, int i) {
    Position from = places[(int)tick][i], to = places[(int)ceil(tick)][i];
    double part = tick - floor(tick);
    if (isnan(to.x)) return from;
    return (Position){(float)(from.x + ((double)to.x - from.x) * part),
                      (float)(from.y + ((double)to.y - from.y) * part)};
}

Test(rewind, searches_and_values_match_what_was) {
    uint32_t found = 0;
    for (int now = 1; now <= TICKS; now++) {
        play_tick(now);
        for (int question = 0; question < 30; question++) {
            double asked = now - 4 + (double)spread(5), tick = fmin(fmax(asked, fmax(now - KEPT, 1)), now);
            tw_vec3 center = {spread(40), spread(40), 0};
            float radius = 12 + spread(11);
            tw_spatial_hit hits[MOST], nearest;
            uint32_t count = tw_rewind_nearest(past, asked, center, radius, hits, MOST), expected = 0;
            for (int i = 0; i < MOST; i++) {
                Position was = place_at(tick, i), got;
                cr_assert_eq(tw_rewind_get(past, asked, entities[i], &Position_type, &got), !isnan(was.x));
                if (!isnan(was.x)) cr_assert(fabsf(got.x - was.x) < 1e-4f && fabsf(got.y - was.y) < 1e-4f);
                expected += hypotf(was.x - center.x, was.y - center.y) <= radius;
            }
            cr_assert_eq(count, expected, "at %g of %d", asked, now);
            for (uint32_t i = 1; i < count; i++) cr_assert(hits[i - 1].distance_squared <= hits[i].distance_squared);
            cr_assert_eq(tw_rewind_nearest(past, asked, center, radius, &nearest, 1), count > 0);
            cr_assert(!count || nearest.entity.id == hits[0].entity.id);
            found += count;
        }
    }
    cr_expect_gt(found, 1000);
}

Test(rewind, it_keeps_what_players_get_of_those_that_pass_the_filter) {
    tw_entity solid = TW_SPAWN(world, TW_ZERO(Position), TW_WITH(Health, {5, 77}));
    tw_entity ghost = TW_SPAWN(world, TW_ZERO(Position), TW_ZERO(Ghost));
    Health health;
    cr_expect_not(tw_rewind_get(past, 0, solid, &Health_type, &health), "no tick has run");
    tw_world_tick(world);
    TW_SET(world, solid, Health, {9, 77});
    tw_world_tick(world);
    cr_assert(tw_rewind_get(past, 1.9, solid, &Health_type, &health));
    cr_expect(health.hp == 5 && health.secret == 0);
    cr_expect_not(tw_rewind_get(past, 2, ghost, &Position_type, &(Position){0}));
}

Test(rewind, a_teleport_leaves_no_trail) {
    tw_entity jumper = TW_SPAWN(world, TW_ZERO(Position));
    tw_world_tick(world);
    TW_SET(world, jumper, Position, {5000, 0});
    tw_world_tick(world);
    tw_spatial_hit hit;
    cr_expect_eq(tw_rewind_nearest(past, 1.5, (tw_vec3){2500, 0, 0}, 2000, &hit, 1), 0);
    cr_expect_eq(tw_rewind_nearest(past, 1.5, (tw_vec3){0}, 1, &hit, 1), 1);
}

Test(rewind, a_damaged_record_does_no_harm_and_mends) {
    for (int now = 1; now <= TICKS; now++) {
        play_tick(now);
        tw_buffer *record = tw_singleton_modify(world, &tw_rewind_record_type);
        for (int i = 0; now < TICKS - 2 * KEPT && i < 40; i++) {
            uint8_t *bytes = tw_buffer_items(record);
            bytes[tw_random_below(&chance, record->count * 8)] = (uint8_t)tw_random_below(&chance, 256);
        }
        tw_spatial_hit hits[MOST];
        for (int back = 0; back < KEPT; back++) tw_rewind_nearest(past, now - back - 0.5, (tw_vec3){0}, 9, hits, MOST);
    }
    Position got;
    cr_assert(tw_rewind_get(past, TICKS - 1, entities[MOST - 3], &Position_type, &got));
    cr_expect_eq(got.x, places[TICKS - 1][MOST - 3].x);
}
