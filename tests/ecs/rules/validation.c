/* The validator finds stray writes, and a thread can say what it is doing. */
#include "support/suite.h"

/* With these bytes in the place of what is at `victim`, the world is damaged. */
static void check_damage(tw_world *world, const void *victim, const void *bytes, size_t size, const char *mention) {
    unsigned char kept[8];
    memcpy(kept, victim, size);
    memcpy((void *)victim, bytes, size);
    FAILS(world, TW_ERROR_CORRUPT, tw_world_validate(world));
    MENTIONS(LAST_MESSAGE(world), mention);
    memcpy((void *)victim, kept, size);
    OK(tw_world_validate(world));
}

WORLD_TEST(validation, names_what_a_stray_write_broke) {
    tw_entity ids[3];
    SPAWN_MANY(world, 3, ids, TW_ZERO(Heat), TW_ZERO(Waypoint), TW_WITH(Cell, {1}));
    uint32_t chunk = chunk_of(world, ids[0]);
    check_damage(world, tw_chunk_inspect(world, chunk).entities, &ids[1], sizeof *ids, "record->place");
    check_damage(world, TW_GET(world, ids[0], Cell), &(Cell){2}, sizeof(Cell), "tw_values_equal");
    check_damage(world, (const char *)TW_GET(world, ids[2], Waypoint) + offsetof(tw_buffer, count), &(uint32_t){3},
                 sizeof(uint32_t), "buffer->count");
    check_damage(world, tw_column_inspect(world, chunk, &Heat_type).row_versions, &(uint64_t){99}, sizeof(uint64_t),
                 "versions->rows");
}

static void expect_activity(const char *system, const tw_chunk *chunk, bool in_job) {
    tw_activity activity = tw_thread_activity();
    SAME_TEXT(activity.system ? activity.system : "", system);
    CHECK(activity.chunk == chunk);
    EQUAL(activity.in_job, in_job);
}

static void in_parallel(tw_chunk *chunk) {
    expect_activity(tw_chunk_type(chunk, 0)->name, chunk, true);
    count_rows(chunk);
}

static void on_main_thread(tw_chunk *chunk) {
    expect_activity("Main", chunk, false);
    count_rows(chunk);
}

static void in_batch(tw_batch *batch) {
    (void)batch;
    expect_activity("Long", NULL, true);
}

static void in_update(tw_update *update) {
    OK(tw_job_schedule(update, &(tw_job_desc){.run = in_batch}, NULL));
    OK(tw_jobs_complete(update->world));
    expect_activity("Long", NULL, false);
}

WORLD_TEST(activity, is_the_system_and_chunk_of_the_calling_thread) {
    tally seen = {0};
    SPAWN_MANY(world, 1000, NULL, TW_ZERO(A), TW_ZERO(B));
    SYSTEM(world, "A", .query = DESC(WRITE(A)), .each_chunk = in_parallel, .parallel = true, .context = &seen);
    SYSTEM(world, "B", .query = DESC(WRITE(B)), .each_chunk = in_parallel, .parallel = true, .context = &seen);
    SYSTEM(world, "Main", .query = DESC(READ(A)), .each_chunk = on_main_thread, .context = &seen);
    SYSTEM(world, "Long", .update = in_update);
    run_ticks(world, 2);
    EQUAL(take_count(&seen), 6000);
    expect_activity("", NULL, false);
}
