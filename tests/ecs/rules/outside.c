/* Reading a world on all its workers, and the log of arrivals. */
#include <criterion/criterion.h>
#include <stdatomic.h>
#include <tickwire/inspect.h>
#include <tickwire/tickwire.h>

typedef struct {
    uint32_t number;
} Serial;
TW_COMPONENT(Serial, (number));
TW_TAG(Odd);

enum { COUNT = 500, WORKERS = 3 };

typedef struct reading {
    tw_world *world;
    tw_entity entities[COUNT];
    uint32_t sums[WORKERS];
    atomic_uint writes;
} reading;

static void ignore(void *context, const tw_log_entry *entry) { (void)context, (void)entry; }

static void read_serial(void *context, uint32_t item, uint32_t worker) {
    reading *state = context;
    state->sums[worker] += TW_GET(state->world, state->entities[item], Serial)->number;
    state->writes += TW_MODIFY(state->world, state->entities[item], Serial) != NULL;
    state->writes += tw_entity_destroy(state->world, state->entities[item]) == TW_OK;
}

Test(outside, a_parallel_read_visits_each_item_once_and_cannot_write) {
    reading state = {tw_world_create(&(tw_world_desc){.workers = WORKERS, .log = ignore})};
    for (uint32_t i = 0; i < COUNT; i++) state.entities[i] = TW_SPAWN(state.world, TW_WITH(Serial, {i + 1}));
    uint64_t version = tw_world_inspect(state.world).version;
    cr_assert_eq(tw_world_read_parallel(state.world, COUNT, read_serial, &state), TW_OK);
    cr_expect_eq(state.sums[0] + state.sums[1] + state.sums[2], COUNT * (COUNT + 1) / 2);
    cr_expect(!state.writes && tw_world_inspect(state.world).version == version);
    cr_expect_eq(tw_world_read_parallel(state.world, 1, NULL, NULL), TW_ERROR_INVALID);
    cr_expect_eq(tw_world_tick(state.world), TW_OK);
    tw_world_destroy(state.world);
}

Test(outside, arrivals_come_in_order_across_archetypes) {
    tw_world *world = tw_world_create(NULL);
    tw_entity prefab = TW_SPAWN(world, TW_ZERO(Serial), TW_ZERO(tw_prefab)), bare = TW_SPAWN(world, TW_ZERO(Odd));
    TW_SPAWN(world, TW_ZERO(Serial));
    cr_assert_eq(tw_arrivals_track(world, &Serial_type), TW_OK);
    tw_entity expected[5];
    expected[0] = TW_SPAWN(world, TW_ZERO(Serial));
    expected[1] = TW_SPAWN(world, TW_ZERO(Serial), TW_ZERO(Odd));
    expected[2] = tw_entity_instantiate(world, prefab);
    expected[3] = bare;
    TW_ADD(world, bare, Serial, {0});
    tw_entity_add(world, expected[0], &Odd_type, NULL);
    expected[4] = TW_SPAWN(world, TW_ZERO(Serial));

    uint32_t count;
    const tw_entity *arrivals = tw_arrivals_take(world, &count);
    cr_assert_eq(count, 5);
    cr_expect_arr_eq(arrivals, expected, sizeof expected);
    tw_arrivals_track(world, NULL);
    TW_SPAWN(world, TW_ZERO(Serial));
    tw_arrivals_take(world, &count);
    cr_expect_eq(count, 0);
    cr_expect_eq(tw_world_validate(world), TW_OK);
    tw_world_destroy(world);
}
