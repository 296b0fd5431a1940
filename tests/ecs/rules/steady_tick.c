/* A tick like the one before it allocates nothing, whatever it does. */
#include "support/suite.h"

TW_QUERY(Guns, (write, Heat, heat), (read, Health, health), (lookup, Position));
TW_QUERY(Bullets, (write, Sample, ages), (write, Waypoint, trails));
TW_QUERY(Heated, (changed, Heat), (write, Stunned));

static void fire(tw_chunk *chunk) {
    Guns guns = Guns_view(chunk);
    TW_EACH(chunk, row) {
        if ((chunk->entities[row].id + chunk->tick) % 10) continue;
        guns.heat[row].value++;
        tw_entity bullet = tw_cmd_instantiate(chunk->commands, guns.health[row].attacker);
        OK(TW_CMD_ADD(chunk->commands, bullet, Cell, {(int32_t)(chunk->tick % 2)}));
    }
}

static void age(tw_chunk *chunk) {
    Bullets bullets = Bullets_view(chunk);
    TW_EACH(chunk, row) {
        OK(tw_buffer_resize(chunk->world, &Waypoint_type, &bullets.trails[row].buffer, 2));
        if (++bullets.ages[row].value == 5) OK(tw_cmd_destroy(chunk->commands, chunk->entities[row]));
    }
}

static void stun(tw_chunk *chunk) {
    TW_EACH(chunk, row) ((tw_entity *)chunk->context)[tw_chunk_index(chunk, row)] = chunk->entities[row];
}

static void list_the_heated(tw_update *update) {
    tw_query *heated = tw_system_query(update->system, &Heated_query);
    tw_job_desc job = {.query = &Heated_query, .each_chunk = stun, .parallel = true, .indexed = true};
    job.context = tw_scratch_allocate(update, tw_query_count(heated) * sizeof(tw_entity));
    OK(tw_job_schedule(update, &job, NULL));
    if (update->tick % 2) OK(tw_query_change_all(heated, ADDING(TW_ZERO(Marked))));
    else OK(tw_query_change_all(heated, REMOVING(Marked)));
}

WORLD_TEST(steady_tick, allocates_nothing) {
    tw_entity prefab = TW_SPAWN(world, TW_ZERO(tw_prefab), TW_ZERO(Sample), TW_ZERO(Waypoint), TW_ZERO(Position));
    SPAWN_MANY(world, 300, NULL, TW_ZERO(Heat), TW_WITH(Health, {1, prefab}), TW_ZERO(Stunned));
    SYSTEM(world, "Fire", .query = &Guns_query, .each_chunk = fire, .parallel = true);
    SYSTEM(world, "Age", .query = &Bullets_query, .each_chunk = age, .parallel = true);
    SYSTEM(world, "List", .update = list_the_heated, .queries = {&Heated_query});
    /* With several workers, how many spans a trace has is up to chance. */
    tw_world_observe(world, &(tw_observer){.trace = tw_world_inspect(world).workers == 1, .audit = 16});
    run_ticks(world, 100);
    long allocations = rig_of(world)->memory.allocations;
    run_ticks(world, SANITIZED ? 20 : 700); /* Long enough for unused memory to be given back. */
    EQUAL(rig_of(world)->memory.allocations, allocations);
    EQUAL(COUNT(world, READ(Sample)), 150);
}
