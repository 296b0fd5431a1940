/* Long runs, lookups of many, and systems that are too quick to time one by one. */
#include "support/suite.h"

static void add_index(tw_chunk *chunk) {
    Sample *samples = chunk->columns[0];
    const A *a = chunk->columns[1];
    TW_EACH(chunk, i) samples[i].value += a[i].value + (int32_t)tw_chunk_index(chunk, i);
    chunk->unchanged = chunk->stop = true;
    count_rows(chunk);
}

Test(long_runs, give_one_world_with_any_workers_in_fewer_calls) {
    enum { ROWS = 5000 };
    static tw_entity ids[ROWS];
    const tw_world_desc descs[] = {{.disabled_optimizations = NO_OPTIMIZATIONS}, {0}, {.workers = 2}, {.workers = 8}};
    uint64_t expected = 0;
    for (uint32_t i = 0; i < LENGTH(descs); i++) {
        tw_world *world = open_world(descs[i]);
        tally calls = {0};
        SPAWN_MANY(world, ROWS, ids, TW_ZERO(Sample), TW_WITH(A, {1}));
        OK(tw_entities_destroy(world, ids + 1000, 200));
        for (int n = 0; n < 100; n++) OK(TW_ADD_ZERO(world, ids[n], Fat));
        SYSTEM(world, "Add", .query = DESC_WITH(TW_LONG_RUNS, WRITE(Sample), READ(A)), .each_chunk = add_index,
               .parallel = true, .indexed = true, .context = &calls);
        run_ticks(world, 1);
        EQUAL(calls.entities, ROWS - 200);
        if (i == 0) expected = state_digest(world);
        if (i == 1) CHECK(calls.chunks < 15);
        EQUAL(state_digest(world), expected);
        close_world(world);
    }
}

static void ask_for_a_version(tw_chunk *chunk) { EQUAL(tw_chunk_version(chunk, &Sample_type), 0); }

WORLD_TEST(long_runs, have_no_one_version) {
    TW_SPAWN(world, TW_ZERO(Sample));
    OK(tw_query_each(QUERY_WITH(world, TW_LONG_RUNS, READ(Sample)), ask_for_a_version, NULL));
    LOGGED(world, TW_ERROR_INVALID);
}

enum { LISTED = 100 };

static void get_all(tw_batch *batch) {
    const tw_entity *ids = batch->context;
    const void *values[LISTED];
    OK(tw_entities_get(batch->world, ids, LISTED, &Sample_type, values));
    for (int i = 0; i < LISTED; i++) {
        CHECK(values[i] == TW_TRY_GET(batch->world, ids[i], Sample));
        EQUAL(values[i] ? ((const Sample *)values[i])->value : -1, i % 10 < 2 ? -1 : i);
    }
    EQUAL(tw_entities_get(batch->world, ids, LISTED, &Fat_type, values), TW_ERROR_UNDECLARED);
    CHECK(!values[5] && !TW_GET(batch->world, ids[5], Fat) && !TW_MODIFY(batch->world, ids[5], Sample));
}

static void schedule_get_all(tw_update *update) { OK(tw_job_schedule(update, &(tw_job_desc){.run = get_all}, NULL)); }

WORLD_TEST(lookups, of_many_give_null_for_what_is_missing_and_need_declaring) {
    tw_entity ids[LISTED];
    spawn_samples(world, LISTED, ids);
    for (int i = 0; i < LISTED; i += 10) {
        OK(tw_entity_destroy(world, ids[i]));
        OK(TW_REMOVE(world, ids[i + 1], Sample));
    }
    ids[0].id = UINT64_MAX;
    SYSTEM(world, "Get", .update = schedule_get_all, .lookups = {{&Sample_type}}, .context = ids);
    run_ticks(world, 1);
    EQUAL(take_errors(world), 3);
}

/* Each system does its own thing with all that it is given. */
static void use_everything(tw_chunk *chunk) {
    uint32_t number = *(const uint32_t *)chunk->context;
    Sample *samples = chunk->columns[0];
    chunk->unchanged = number % 5 == 0;
    chunk->stop = number % 7 == 0;
    if (!chunk->unchanged)
        samples->value = (int32_t)(chunk->version * 3 + chunk->last_version + chunk->first_index + number);
    if (number % 11) return;
    tw_cmd_sort_key(chunk->commands, (uint32_t)chunk->tick % 2);
    OK(TW_CMD_SET(chunk->commands, chunk->entities[0], A, {(int32_t)number}));
}

static tw_world *open_quick_systems(uint32_t disabled_optimizations) {
    tw_world *world = open_world((tw_world_desc){.disabled_optimizations = disabled_optimizations});
    TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(A));
    TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(A), TW_ZERO(B));
    for (uint32_t i = 0; i < 80; i++) {
        char name[16];
        snprintf(name, sizeof name, "System%u", i);
        SYSTEM(world, name, .query = i % 3 ? DESC(WRITE(Sample)) : DESC(WRITE(Sample), READ(B)),
               .each_chunk = use_everything, .parallel = i >= 60, .every = i == 20 ? 2 : 1, .context = &i,
               .context_size = sizeof i);
    }
    return world;
}

Test(quick_systems, give_the_same_world_and_counts_as_when_each_is_timed) {
    tw_world *worlds[] = {open_quick_systems(0), open_quick_systems(TW_OPTIMIZE_SAMPLING)};
    for (int tick = 0; tick < 40; tick++) {
        for (int w = 0; w < 2; w++) {
            if (tick == 5 || tick == 21) SPAWN_MANY(worlds[w], tick == 5 ? 1 : 500, NULL, TW_ZERO(Sample), TW_ZERO(A));
            tw_system_enable(tw_system_find(worlds[w], "System9"), tick % 4);
            run_ticks(worlds[w], 1);
        }
        EQUAL(state_digest(worlds[0]), state_digest(worlds[1]));
        for (uint32_t i = 0; i < tw_system_count(worlds[0]); i++) {
            tw_system_info quick = tw_system_inspect(tw_system_at(worlds[0], i)),
                           timed = tw_system_inspect(tw_system_at(worlds[1], i));
            CHECK(quick.entities == timed.entities && quick.chunks == timed.chunks && quick.commands == timed.commands);
            CHECK(quick.last_version == timed.last_version && !quick.skipped == !timed.skipped);
        }
    }
    close_world(worlds[0]);
    close_world(worlds[1]);
}

static void schedule_own_query(tw_update *update) {
    const tw_query_desc *own = tw_query_inspect(tw_system_inspect(update->system).queries[0]);
    OK(tw_job_schedule(update, &(tw_job_desc){.query = own, .each_chunk = count_rows}, NULL));
}

Test(plans, a_job_from_on_start_keeps_its_chunks_when_its_system_is_then_fused) {
    tw_world *world = open_world((tw_world_desc){.workers = 2, .disabled_optimizations = TW_OPTIMIZE_INLINE_JOBS});
    tally first = {0}, second = {0};
    for (int i = 0; i < 3; i++) TW_SPAWN(world, TW_ZERO(A));
    TW_SPAWN(world, TW_ZERO(Sample));
    SYSTEM(world, "First", .query = DESC(READ(Sample)), .each_chunk = count_rows, .parallel = true, .context = &first,
           .on_start = schedule_own_query);
    SYSTEM(world, "Second", .query = DESC(READ(A)), .each_chunk = count_rows, .parallel = true, .context = &second);
    run_ticks(world, 1);
    CHECK(tw_system_inspect(tw_system_find(world, "First")).fused);
    EQUAL(take_count(&first), 2);
    EQUAL(take_count(&second), 3);
    close_world(world);
}
