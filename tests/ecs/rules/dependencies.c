/* Which jobs wait for which, and what the main thread waits for. */
#include "support/suite.h"

#include <sched.h>
#include <time.h>

static tw_world *open_threaded_world(void) {
    tw_world *world = open_world((tw_world_desc){.workers = 4, .disabled_optimizations = TW_OPTIMIZE_INLINE_JOBS});
    tw_world_observe(world, &(tw_observer){.trace = true});
    return world;
}

/* The deadline only turns a deadlock into a failure. */
static void await(atomic_int *counter, int value) {
    time_t deadline = time(NULL) + 60;
    while (*counter < value) {
        if (time(NULL) > deadline) FAIL("a job or the main thread waited for something that it does not need");
        sched_yield();
    }
}

static void schedule_each_query(tw_update *update) {
    static const char *const names[] = {"first", "second"};
    tw_system_info info = tw_system_inspect(update->system);
    for (uint32_t i = 0; i < info.query_count; i++) {
        tw_job_desc job = {names[i], .query = tw_query_inspect(info.queries[i]), .each_chunk = ignore_chunk};
        OK(tw_job_schedule(update, &job, NULL));
    }
}

/* The name of the type for which a job over `second` waits for one over `first`, or "nothing". */
static void check_wait(const tw_query_desc *first, const tw_query_desc *second, const char *expected) {
    tw_world *world = open_threaded_world();
    TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B), TW_ZERO(Shield), TW_ZERO(W), TW_ZERO(Marked));
    TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B), TW_ZERO(Shield), TW_ZERO(W));
    OK(tw_write_group_add(world, &W_type, &Shield_type));
    SYSTEM(world, "Pair", .update = schedule_each_query, .queries = {first, second});
    run_ticks(world, 1);
    tw_tick_info tick = tw_tick_inspect(world);
    const char *reason = "nothing";
    for (uint32_t i = 0; i < tick.edge_count; i++) {
        const tw_trace_edge *edge = &tick.edges[i];
        if (!strcmp(tick.jobs[edge->before].name, "first") && !strcmp(tick.jobs[edge->after].name, "second")) {
            reason = edge->type->name;
        }
    }
    SAME_TEXT(reason, expected);
    close_world(world);
}

Test(dependencies, a_reader_waits_for_the_writer_and_a_writer_for_both) {
    check_wait(DESC(WRITE(A)), DESC(READ(A)), "A");
    check_wait(DESC(READ(A)), DESC(WRITE(A)), "A");
    check_wait(DESC(WRITE(A)), DESC(WRITE(A), READ(B)), "A");
    check_wait(DESC(WRITE(A)), DESC(READ(B), TERM(TW_OPTIONAL, A, 0)), "A");
}

Test(dependencies, readers_and_jobs_on_other_types_do_not_wait) {
    check_wait(DESC(READ(A)), DESC(READ(A), READ(B)), "nothing");
    check_wait(DESC(WRITE(A)), DESC(WRITE(B)), "nothing");
}

Test(dependencies, jobs_that_share_no_archetype_wait_only_for_a_lookup) {
    check_wait(DESC(WRITE(A), READ(Marked)), DESC(WRITE(A), NONE(Marked)), "nothing");
    check_wait(DESC(WRITE(A), READ(Marked)), DESC(NONE(Marked), TERM(TW_LOOKUP, A, 0)), "A");
    check_wait(DESC(READ(Marked), TERM(TW_LOOKUP, A, TW_WRITE)), DESC(READ(A), NONE(Marked)), "A");
}

Test(dependencies, testing_a_bit_or_a_version_is_a_read) {
    check_wait(DESC(WRITE(Shield)), DESC(READ(A), NONE(Shield)), "Shield");
    check_wait(DESC(WRITE(Shield)), DESC_WITH(TW_FILTER_WRITE_GROUPS, WRITE(W)), "Shield");
    check_wait(DESC(WRITE(B)), DESC(READ(A), TERM(TW_OPTIONAL, B, TW_CHANGED)), "B");
}

typedef struct meeting {
    atomic_int arrived;
    atomic_int left;
} meeting;

static void meet_the_other(tw_chunk *chunk) {
    meeting *place = chunk->context;
    place->arrived++;
    await(&place->arrived, 2);
    place->left++;
}

static void come_after_both(tw_chunk *chunk) { EQUAL(((meeting *)chunk->context)->left++, 2); }

TW_QUERY(AToB, (read, A), (write, B));
TW_QUERY(AToC, (read, A), (write, C));
TW_QUERY(BToC, (read, B), (write, C));

static void schedule_three(tw_update *update) {
    OK(tw_job_schedule(update, &(tw_job_desc){.query = &AToB_query, .each_chunk = meet_the_other}, NULL));
    OK(tw_job_schedule(update, &(tw_job_desc){.query = &AToC_query, .each_chunk = meet_the_other}, NULL));
    OK(tw_job_schedule(update, &(tw_job_desc){.query = &BToC_query, .each_chunk = come_after_both}, NULL));
}

Test(dependencies, two_jobs_of_one_system_run_together_and_a_third_waits_for_both) {
    tw_world *world = open_threaded_world();
    TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B), TW_ZERO(C));
    meeting place = {0};
    SYSTEM(world, "Three", .update = schedule_three, .queries = {&AToB_query, &AToC_query, &BToC_query},
           .context = &place);
    run_ticks(world, 1);
    EQUAL(place.left, 3);
    close_world(world);
}

/* A job that reads A and writes Shield, and stays in its chunk until it is let go. */
typedef struct standoff {
    tw_entity entity;
    atomic_int started, released, finished;
    bool records;
    void (*meanwhile)(tw_update *update, struct standoff *held);
} standoff;

TW_QUERY(Held, (read, A), (write, Shield, shields));

static void stay_until_released(tw_chunk *chunk) {
    standoff *held = chunk->context;
    held->started++;
    await(&held->released, 1);
    for (int i = 0; i < 50; i++) sched_yield(); /* Gives a main thread that fails to wait the time to show it. */
    Held_view(chunk).shields[0].value = 7;
    OK(tw_chunk_enable(chunk, 0, &Shield_type, false));
    if (held->records) OK(TW_CMD_SET(chunk->commands, held->entity, B, {8}));
    held->finished++;
}

static void start_standoff(tw_update *update) {
    standoff *held = update->context;
    tw_job_desc job = {.query = &Held_query, .each_chunk = stay_until_released, .no_commands = !held->records};
    OK(tw_job_schedule(update, &job, NULL));
    await(&held->started, 1);
}

static void act_meanwhile(tw_update *update) {
    standoff *held = update->context;
    held->meanwhile(update, held);
    held->released++;
}

/* Returns the tick's sync points. */
static uint32_t run_standoff(void (*meanwhile)(tw_update *, standoff *), bool records, const char *cause) {
    tw_world *world = open_threaded_world();
    standoff held = {.entity = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B), TW_ZERO(Shield)), .records = records};
    held.meanwhile = meanwhile;
    SYSTEM(world, "Hold", .update = start_standoff, .queries = {&Held_query}, .context = &held);
    tw_system *actor = SYSTEM(world, "Act", .update = act_meanwhile, .context = &held);
    run_ticks(world, 1);
    tw_tick_info tick = tw_tick_inspect(world);
    if (cause) {
        CHECK(tick.sync_point_count && tick.sync_points[0].system == actor);
        MENTIONS(tick.sync_points[0].cause, cause);
    }
    close_world(world);
    return tick.sync_point_count;
}

static void touch_what_is_free(tw_update *update, standoff *held) {
    tw_world *world = update->world;
    CHECK(TW_GET(world, held->entity, A));
    OK(TW_SET(world, held->entity, B, {1}));
    EQUAL(entities_visited(QUERY(world, READ(A), WRITE(B))), 1);
    EQUAL(tw_query_count_unfiltered(QUERY(world, READ(Shield))), 1);
    OK(tw_world_playback(world));
    OK(TW_CMD_SET(update->commands, held->entity, B, {2}));
    OK(tw_world_playback(world));
    EQUAL(TW_GET(world, held->entity, B)->value, 2);
    EQUAL(held->finished, 0);
}

Test(main_thread, waits_for_no_job_that_it_does_not_conflict_with) {
    EQUAL(run_standoff(touch_what_is_free, false, NULL), 0);
}

static void read_the_written(tw_update *update, standoff *held) {
    held->released++;
    EQUAL(TW_GET(update->world, held->entity, Shield)->value, 7);
}

static void write_the_read(tw_update *update, standoff *held) {
    held->released++;
    OK(TW_SET(update->world, held->entity, A, {1}));
    EQUAL(held->finished, 1);
}

static void count_the_toggled(tw_update *update, standoff *held) {
    held->released++;
    EQUAL(COUNT(update->world, READ(B), NONE(Shield)), 1);
}

static void play_a_value_of_the_read(tw_update *update, standoff *held) {
    held->released++;
    OK(TW_CMD_SET(update->commands, held->entity, A, {1}));
    OK(tw_world_playback(update->world));
    EQUAL(held->finished, 1);
}

Test(main_thread, waits_for_the_jobs_that_use_a_type_without_a_sync_point) {
    EQUAL(run_standoff(read_the_written, false, NULL), 0);
    EQUAL(run_standoff(write_the_read, false, NULL), 0);
    EQUAL(run_standoff(count_the_toggled, false, NULL), 0);
    EQUAL(run_standoff(play_a_value_of_the_read, false, NULL), 0);
}

static void play_the_jobs_command(tw_update *update, standoff *held) {
    held->released++;
    OK(tw_world_playback(update->world));
    EQUAL(TW_GET(update->world, held->entity, B)->value, 8);
}

Test(main_thread, a_playback_waits_for_the_jobs_that_can_record) { run_standoff(play_the_jobs_command, true, NULL); }

static void create_directly(tw_update *update, standoff *held) {
    held->released++;
    TW_SPAWN(update->world, TW_ZERO(Marked));
    EQUAL(held->finished, 1);
}

static void create_by_playback(tw_update *update, standoff *held) {
    held->released++;
    TW_CMD_SPAWN(update->commands, TW_ZERO(Marked));
    OK(tw_world_playback(update->world));
    EQUAL(held->finished, 1);
}

Test(main_thread, a_structural_change_waits_for_all_jobs_and_is_recorded_with_its_cause) {
    EQUAL(run_standoff(create_directly, false, "create"), 1);
    EQUAL(run_standoff(create_by_playback, false, "playback"), 1);
}
