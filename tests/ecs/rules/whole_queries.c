/* What changes to a whole query keep, and commands on a whole query. */
#include "support/suite.h"

#include <tickwire/snapshot.h>

enum { CHUNKS = 6, ROWS = CHUNKS * TW_MAX_ROWS };

/* Chunk n has Bounds n + 1, as do its entities' Samples, and is left with `kept` rows, of which every other is Stunned.
 */
static void spawn_bounded(tw_world *world, tw_entity *ids, int kept) {
    SPAWN_MANY(world, ROWS, ids, TW_ZERO(Sample), TW_ZERO(Bounds), TW_ZERO(Stunned));
    for (int i = 0; i < ROWS; i++) {
        OK(TW_SET(world, ids[i], Sample, {i / TW_MAX_ROWS + 1}));
        OK(TW_SET(world, ids[i], Bounds, {i / TW_MAX_ROWS + 1}));
        OK(tw_entity_enable(world, ids[i], &Stunned_type, i % 2));
        if (i % TW_MAX_ROWS >= kept) OK(tw_entity_destroy(world, ids[i]));
    }
}

static int count_lost_bounds(tw_world *world, const tw_entity *ids) {
    int lost = 0;
    for (int i = 0; i < ROWS; i++)
        if (tw_entity_exists(world, ids[i]))
            lost += TW_GET(world, ids[i], Bounds)->value != TW_GET(world, ids[i], Sample)->value;
    return lost;
}

WORLD_TEST(whole_queries, keep_chunk_components_however_full_the_chunks_are) {
    const tw_change *changes[] = {ADDING(TW_ZERO(Marked)), ADDING(TW_ZERO(Fat)), ADDING(TW_WITH(Cell, {4})),
                                  REMOVING(Stunned)};
    tw_query *all = QUERY(world, READ(Sample)), *some = QUERY(world, READ(Stunned));
    tw_entity ids[ROWS];
    for (int kept = 3; kept <= TW_MAX_ROWS; kept += 25)
        for (uint32_t i = 0; i < LENGTH(changes); i++) {
            spawn_bounded(world, ids, kept);
            if (kept % 2) OK(tw_query_change_all(some, changes[i]));
            OK(tw_query_change_all(all, changes[i]));
            EQUAL(count_lost_bounds(world, ids), 0);
            EQUAL(tw_query_count(all), CHUNKS * kept);
            check_storage(world);
            OK(tw_query_destroy_all(all));
        }
}

Test(whole_queries, follow_the_rules_that_a_snapshot_holds_until_an_upgrade) {
    tw_world *old = open_world((tw_world_desc){.rules = TW_RULES_1}), *world = open_world((tw_world_desc){0});
    tw_entity ids[ROWS];
    spawn_bounded(old, ids, 2);
    tw_snapshot *snapshot = tw_snapshot_create(old, NULL);
    for (int upgraded = 0; upgraded < 2; upgraded++) {
        OK(tw_snapshot_restore(world, snapshot, NULL));
        if (upgraded) OK(tw_world_upgrade(world));
        EQUAL(tw_world_inspect(world).rules, upgraded ? TW_RULES_LATEST : TW_RULES_1);
        EQUAL(version_of(world), version_of(old) + upgraded);
        OK(tw_query_change_all(QUERY(world, READ(Sample)), ADDING(TW_ZERO(Marked))));
        EQUAL(count_lost_bounds(world, ids), upgraded ? 0 : 2 * CHUNKS);
    }
    tw_snapshot_destroy(snapshot);
    close_world(old);
    close_world(world);
}

WORLD_TEST(whole_queries, commands_act_on_what_the_query_yields_at_the_playback) {
    tw_commands *commands = tw_world_commands(world);
    SPAWN_MANY(world, 200, NULL, TW_ZERO(Shield), TW_WITH(Cell, {1}));
    SPAWN_MANY(world, 50, NULL, TW_ZERO(Shield), TW_WITH(Cell, {2}));
    tw_entity late = TW_CMD_SPAWN(commands, TW_ZERO(Shield), TW_WITH(Cell, {1}));
    tw_query *query = QUERY(world, READ(Shield), WHERE(Cell, 1));
    OK(tw_cmd_add_all(commands, query, &Health_type, &(Health){7, late}));
    OK(tw_cmd_add_all(commands, query, &Marked_type, NULL));
    OK(tw_cmd_remove_all(commands, query, &Marked_type));
    OK(tw_cmd_enable_all(commands, query, &Shield_type, false));
    OK(tw_query_set_shared(query, &Cell_type, &(Cell){2}));
    OK(tw_cmd_destroy_all(commands, query));
    tw_query_destroy(query);
    OK(tw_world_playback(world));

    tw_entity ids[201];
    EQUAL(tw_query_entities(QUERY(world, READ(Health), TERM(TW_DISABLED, Shield, 0), NONE(Marked)), ids, 201), 201);
    EQUAL(tw_world_inspect(world).entities, 201);
    EQUAL(TW_GET(world, ids[0], Health)->points, 7);
    EQUAL(TW_GET(world, ids[0], Health)->attacker.id, ids[200].id);
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_cmd_enable_all(commands, QUERY(world, READ(A)), &A_type, true));
    REFUSED(world, TW_ERROR_INVALID, tw_cmd_destroy_all(commands, NULL));
}

TW_QUERY(Touched, (changed, Sample));

static void destroy_touched(tw_update *update) {
    if (update->tick > 1) OK(tw_cmd_destroy_all(update->commands, tw_system_query(update->system, &Touched_query)));
}

static void record_in_job(tw_chunk *chunk) {
    EQUAL(tw_cmd_destroy_all(chunk->commands, chunk->context), TW_ERROR_BUSY);
}

WORLD_TEST(whole_queries, a_command_keeps_the_baseline_that_it_was_recorded_with) {
    tw_entity ids[300];
    SPAWN_MANY(world, 300, ids, TW_ZERO(Sample));
    SYSTEM(world, "Destroy", .update = destroy_touched, .queries = {&Touched_query});
    run_ticks(world, 1);
    OK(TW_SET(world, ids[299], Sample, {1}));
    run_ticks(world, 1);
    EQUAL(tw_world_inspect(world).entities, 256);
    SYSTEM(world, "Job", .query = DESC(READ(Sample)), .each_chunk = record_in_job, .on_worker = true,
           .context = QUERY(world, READ(A)));
    run_ticks(world, 1);
    EQUAL(take_errors(world), 2);
}
