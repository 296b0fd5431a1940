/* Worlds stay dense by themselves, and nothing but the rows' places tells. */
#include "support/suite.h"

#include <tickwire/snapshot.h>

enum { CHUNKS = 300, ROWS = CHUNKS * TW_MAX_ROWS, KEPT_ONE_IN = 8 };

static tw_entity ids[ROWS];

/* Each entity's Sample is its index in `ids`. */
static void thin_out(tw_world *world, int rows) {
    for (int i = 0; i < rows; i++)
        OK(i % KEPT_ONE_IN ? tw_entity_destroy(world, ids[i]) : TW_SET(world, ids[i], Sample, {i}));
}

static int count_moved(tw_world *world, uint32_t *chunks) {
    int moved = 0;
    for (int i = 0; i < ROWS; i += KEPT_ONE_IN) {
        moved += chunks[i] != chunk_of(world, ids[i]);
        chunks[i] = chunk_of(world, ids[i]);
    }
    return moved;
}

WORLD_TEST(density, sparse_chunks_merge_a_few_at_a_time_and_memory_comes_back) {
    static uint32_t chunks[ROWS];
    SPAWN_MANY(world, ROWS, ids, TW_ZERO(Sample), TW_ZERO(Health), TW_ZERO(Waypoint));
    size_t full = tw_world_inspect(world).memory;
    thin_out(world, ROWS);
    count_moved(world, chunks);
    for (int tick = 0; tick < 40; tick++) {
        run_ticks(world, 1);
        CHECK(count_moved(world, chunks) <= 1024 + TW_MAX_ROWS);
    }
    CHECK(tw_world_inspect(world).chunks <= CHUNKS / KEPT_ONE_IN * 9 / 8);
    for (int i = 0; i < ROWS; i += KEPT_ONE_IN) EQUAL(TW_GET(world, ids[i], Sample)->value, i);
    run_ticks(world, 600);
    CHECK(tw_world_inspect(world).memory < full / 3);
    uint64_t order = archetype_of(world, ids[0]).order_version;
    run_ticks(world, 20);
    EQUAL(archetype_of(world, ids[0]).order_version, order);
}

WORLD_TEST(density, no_change_is_missed_or_invented) {
    enum { FEW = 7 * TW_MAX_ROWS };
    tally often = {0}, seldom = {0};
    SPAWN_MANY(world, FEW, ids, TW_ZERO(Sample));
    SYSTEM(world, "Often", .query = DESC(CHANGED(Sample)), .each_chunk = count_rows, .context = &often);
    SYSTEM(world, "Seldom", .query = DESC(CHANGED(Sample)), .each_chunk = count_rows, .context = &seldom, .every = 5);
    run_ticks(world, 1);
    EQUAL(take_count(&often) + take_count(&seldom), 2 * FEW);
    for (int i = 0; i < FEW; i++)
        if (i % KEPT_ONE_IN) OK(tw_entity_destroy(world, ids[i]));
    OK(TW_SET(world, ids[0], Sample, {1}));
    run_ticks(world, 4);
    EQUAL(tw_world_inspect(world).chunks, 2);
    run_ticks(world, 10);
    EQUAL(take_count(&often), TW_MAX_ROWS / KEPT_ONE_IN);
    EQUAL(take_count(&seldom), TW_MAX_ROWS / KEPT_ONE_IN);
    EQUAL(tw_world_inspect(world).chunks, 1);
}

WORLD_TEST(density, shared_values_and_chunk_components_stay_with_their_entities) {
    enum { FEW = 16 * TW_MAX_ROWS };
    for (int i = 0; i < FEW; i++) {
        int chunk = i / TW_MAX_ROWS;
        ids[i] = TW_SPAWN(world, TW_ZERO(Sample), TW_WITH(Cell, {chunk % 2}), TW_WITH(Bounds, {chunk / 8}));
    }
    thin_out(world, FEW);
    run_ticks(world, 20);
    EQUAL(tw_world_inspect(world).chunks, 4);
    for (int i = 0; i < FEW; i += KEPT_ONE_IN) {
        EQUAL(TW_GET(world, ids[i], Cell)->value, i / TW_MAX_ROWS % 2);
        EQUAL(TW_GET(world, ids[i], Bounds)->value, i / TW_MAX_ROWS / 8);
    }
}

WORLD_TEST(density, a_world_that_is_restored_midway_goes_on_alike) {
    SPAWN_MANY(world, ROWS, ids, TW_ZERO(Sample), TW_ZERO(Heat));
    thin_out(world, ROWS);
    tw_world *copy = open_world((tw_world_desc){0});
    for (int round = 0; round < 8; round++) {
        tw_snapshot *snapshot = tw_snapshot_create(world, NULL);
        OK(tw_snapshot_restore(copy, snapshot, NULL));
        tw_snapshot_destroy(snapshot);
        run_ticks(world, 3);
        run_ticks(copy, 3);
        EQUAL(state_digest(copy), state_digest(world));
    }
    close_world(copy);
}

Test(density, is_not_kept_under_rules_1) {
    tw_world *world = open_world((tw_world_desc){.rules = TW_RULES_1});
    SPAWN_MANY(world, 4 * TW_MAX_ROWS, ids, TW_ZERO(Sample));
    thin_out(world, 4 * TW_MAX_ROWS);
    run_ticks(world, 10);
    EQUAL(tw_world_inspect(world).chunks, 4);
    close_world(world);
}
