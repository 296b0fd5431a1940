/* Change detection by entity within jobs. Each pattern gives one world with any number of workers. */
#include "support/suite.h"

enum { ENTITIES = 3000, TICKS = 6 };

typedef struct Stamped {
    uint64_t version;
} Stamped;
TW_COMPONENT(Stamped, (version));

typedef Sample Orbit;

/* Builds and runs a world on 1, 2 and 8 workers, and has `check` look at each. */
static void on_any_workers(void (*build)(tw_world *world, tw_entity *ids),
                           void (*check)(tw_world *world, const tw_entity *ids)) {
    static const uint32_t workers[] = {1, 2, 8};
    static tw_entity ids[ENTITIES];
    uint64_t expected = 0;
    for (uint32_t i = 0; i < LENGTH(workers); i++) {
        set_circumstances("%u workers", workers[i]);
        tw_world *world =
            open_world((tw_world_desc){.workers = workers[i], .disabled_optimizations = TW_OPTIMIZE_INLINE_JOBS});
        build(world, ids);
        run_ticks(world, TICKS);
        check(world, ids);
        if (i == 0) expected = state_digest(world);
        EQUAL(state_digest(world), expected);
        close_world(world);
    }
}

/* In tick n, every nth entity gets the version. */
static void stamp_some(tw_chunk *chunk) {
    Stamped *stamped = chunk->columns[0];
    TW_EACH(chunk, i)
        if ((uint32_t)chunk->entities[i].id % chunk->tick == 0) stamped[i].version = chunk->version;
    tw_world_info info = tw_world_inspect(chunk->world);
    CHECK(info.version == chunk->version && info.place == 1 && info.memory == 0);
    SAME_TEXT(tw_world_running(chunk->world), "Stamp");
}

static void count_stamps(tw_chunk *chunk) {
    const Stamped *stamped = chunk->columns[0];
    Sample *seen = chunk->columns[1];
    TW_EACH(chunk, i) seen[i].value += stamped[i].version > chunk->last_version;
}

static void build_stamps(tw_world *world, tw_entity *ids) {
    SPAWN_MANY(world, ENTITIES, ids, TW_ZERO(Stamped), TW_ZERO(Sample));
    SYSTEM(world, "Stamp", .query = DESC(WRITE(Stamped)), .each_chunk = stamp_some, .parallel = true);
    SYSTEM(world, "Count", .query = DESC(CHANGED(Stamped), WRITE(Sample)), .each_chunk = count_stamps,
           .parallel = true);
}

static void check_stamps(tw_world *world, const tw_entity *ids) {
    for (int i = 0; i < ENTITIES; i++) {
        int divisors = 0;
        for (int tick = 1; tick <= TICKS; tick++) divisors += i % tick == 0;
        EQUAL(TW_GET(world, ids[i], Sample)->value, divisors);
    }
    EQUAL(TW_GET(world, ids[0], Stamped)->version, CHANGE_OF(world, ids[0], Stamped));
}

Test(change_by_entity, a_version_kept_in_a_field_is_seen_once) { on_any_workers(build_stamps, check_stamps); }

static void heat_one(tw_chunk *chunk) {
    const Health *health = chunk->columns[0];
    TW_EACH(chunk, i)
        if (tw_chunk_index(chunk, i) == chunk->tick * 300) TW_MODIFY(chunk->world, health[i].attacker, Heat)->value++;
    CHECK(tw_thread_activity().in_job);
}

static void watch_targets(tw_chunk *chunk) {
    Health *health = chunk->columns[0];
    TW_EACH(chunk, i) health[i].points += TW_DID_CHANGE(chunk->world, health[i].attacker, Heat);
}

static void build_watchers(tw_world *world, tw_entity *ids) {
    for (int i = 0; i < ENTITIES; i++) ids[i] = TW_SPAWN(world, TW_WITH(Health, {0, TW_SPAWN(world, TW_ZERO(Heat))}));
    SYSTEM(world, "Heat", .query = DESC(READ(Health), TERM(TW_LOOKUP, Heat, TW_WRITE)), .each_chunk = heat_one,
           .on_worker = true);
    SYSTEM(world, "Watch", .query = DESC(WRITE(Health), TERM(TW_LOOKUP, Heat, 0)), .each_chunk = watch_targets,
           .parallel = true);
}

/* The first update sees everything, and each later one a single entity. */
static void check_watchers(tw_world *world, const tw_entity *ids) {
    for (int i = 0; i < ENTITIES; i++)
        EQUAL(TW_GET(world, ids[i], Health)->points, 1 + (i % 300 == 0 && i >= 600 && i <= TICKS * 300));
}

Test(change_by_entity, a_job_asks_whether_a_looked_up_entity_changed) {
    on_any_workers(build_watchers, check_watchers);
}

static void write_in_even_ticks(tw_chunk *chunk) { chunk->unchanged = chunk->tick % 2; }

static void count_updates(tw_chunk *chunk) {
    Sample *updates = chunk->columns[1];
    TW_EACH(chunk, i) updates[i].value++;
}

static void count_hook(tw_update *update) { ++*(int *)update->context; }

static void build_conditions(tw_world *world, tw_entity *ids) {
    SPAWN_MANY(world, ENTITIES, ids, TW_ZERO(A), TW_ZERO(Sample));
    SYSTEM(world, "Write", .query = DESC(WRITE(A)), .each_chunk = write_in_even_ticks, .parallel = true);
    SYSTEM(world, "React", .query = DESC(CHANGED(A), WRITE(Sample)), .each_chunk = count_updates, .parallel = true,
           .require_changed = true, .on_start = count_hook, .context_size = sizeof(int));
}

static void check_conditions(tw_world *world, const tw_entity *ids) {
    tw_system *react = tw_system_find(world, "React");
    EQUAL(TW_GET(world, ids[ENTITIES - 1], Sample)->value, 1 + TICKS / 2);
    uint64_t last_version = tw_system_inspect(react).last_version;
    run_ticks(world, 1);
    SAME_TEXT(tw_system_inspect(react).skipped, "nothing changed");
    EQUAL(tw_system_inspect(react).last_version, last_version);
    EQUAL(*(int *)tw_system_context(react), 1);
}

Test(change_by_entity, a_system_can_require_a_change) { on_any_workers(build_conditions, check_conditions); }

TW_COMPONENT_IN_GROUPS(Orbit, 0, (Sample), (value));

static void build_write_groups(tw_world *world, tw_entity *ids) {
    SYSTEM(world, "Count", .query = DESC_WITH(TW_FILTER_WRITE_GROUPS, READ(A), WRITE(Sample)),
           .each_chunk = count_updates, .parallel = true);
    SPAWN_MANY(world, ENTITIES, ids, TW_ZERO(A), TW_ZERO(Sample));
    for (int i = 0; i < ENTITIES; i += 3) OK(TW_CMD_ADD_ZERO(tw_world_commands(world), ids[i], Orbit));
}

static void check_write_groups(tw_world *world, const tw_entity *ids) {
    for (int i = 0; i < ENTITIES; i++) EQUAL(TW_GET(world, ids[i], Sample)->value, i % 3 ? TICKS : 0);
}

Test(change_by_entity, a_write_group_that_its_type_declares_holds_from_its_first_use) {
    on_any_workers(build_write_groups, check_write_groups);
}

static void expect_versions(tw_batch *batch) {
    const tw_update *update = batch->context;
    CHECK(batch->version == update->version && batch->last_version == update->last_version);
}

static void write_and_compare(tw_update *update) {
    tw_entity entity = tw_singleton_entity(update->world, &Sample_type);
    EQUAL(TW_DID_CHANGE(update->world, entity, Sample), update->tick == 1);
    OK(TW_SET(update->world, entity, Sample, {1}));
    EQUAL(tw_entity_version(update->world, entity, &Sample_type), update->version);
    OK(tw_job_schedule(
        update, &(tw_job_desc){.run = expect_versions, .context = update, .context_size = sizeof *update}, NULL));
}

static void keep_version(tw_chunk *chunk) { ((Stamped *)chunk->columns[0])->version = chunk->version; }

WORLD_TEST(change_by_entity, updates_batches_and_the_host_know_their_versions) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(Stamped));
    SYSTEM(world, "Write", .update = write_and_compare);
    run_ticks(world, 3);
    OK(tw_query_each(QUERY(world, WRITE(Stamped)), keep_version, NULL));
    EQUAL(TW_GET(world, entity, Stamped)->version, CHANGE_OF(world, entity, Stamped));
    EQUAL(tw_entity_version(world, entity, &Position_type), 0);
    FAILS(world, TW_ERROR_INVALID, (bool)TW_DID_CHANGE(world, entity, Sample));
    FAILS(world, TW_ERROR_INVALID,
          tw_system_add(world, &(tw_system_desc){"Never", .update = ignore_update, .require_changed = true}));
    FAILS(world, TW_ERROR_INVALID,
          tw_system_add(world, &(tw_system_desc){"Both", .query = DESC(READ(A)), .each_chunk = ignore_chunk,
                                                 .parallel = true, .on_worker = true}));
}

static void ask_about_timing(tw_chunk *chunk) {
    tw_world *world = chunk->world;
    EQUAL(tw_world_last_error(world).error, TW_OK);
    CHECK(!tw_system_inspect(tw_system_find(world, "Ask")).name);
    CHECK(!tw_tick_inspect(world).tick && !tw_world_next_step(world));
    EQUAL(tw_world_last_error(world).error, TW_ERROR_BUSY);
    CHECK(!tw_entity_version(world, chunk->entities[0], &A_type));
    EQUAL(tw_world_last_error(world).error, TW_ERROR_UNDECLARED);
}

WORLD_TEST(change_by_entity, a_job_that_asks_what_depends_on_timing_gets_an_error) {
    SPAWN_MANY(world, 10 * TW_MAX_ROWS, NULL, TW_ZERO(A));
    SYSTEM(world, "Ask", .query = DESC(READ(A)), .each_chunk = ask_about_timing, .parallel = true);
    run_ticks(world, 2);
    EQUAL(take_errors(world), 2 * 10 * 4);
}
