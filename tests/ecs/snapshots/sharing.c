/* What a snapshot shares, how long it lasts, and when one can be taken. */
#include "stored.h"
#include "support/suite.h"

static tw_snapshot *take_after(tw_world *world, const tw_snapshot *previous) {
    tw_snapshot *snapshot = tw_snapshot_create(world, &(tw_snapshot_desc){.previous = previous});
    CHECK(snapshot);
    return snapshot;
}

WORLD_TEST(snapshots, share_the_columns_that_did_not_change) {
    enum { COUNT = 50000, COLUMN = COUNT * sizeof(A) };
    SPAWN_MANY(world, COUNT, NULL, TW_ZERO(A), TW_ZERO(B), TW_ZERO(Position), TW_ZERO(Health));
    uint64_t state = state_digest(world);
    tw_snapshot *first = take_after(world, NULL), *same = take_after(world, first);
    EQUAL(state_digest(world), state);
    CHECK(tw_snapshot_inspect(same).unshared_size < COLUMN / 2);
    EQUAL(entities_visited(QUERY(world, WRITE(A))), COUNT);
    tw_snapshot *changed = take_after(world, same);
    tw_snapshot_info info = tw_snapshot_inspect(changed);
    CHECK(info.unshared_size >= COLUMN && info.unshared_size < 2 * COLUMN && info.version == version_of(world));
    tw_snapshot_destroy(first);
    tw_snapshot_destroy(same);
    EQUAL(tw_snapshot_inspect(changed).unshared_size, info.size);
    tw_snapshot_destroy(changed);
}

static void check_restores(const tw_snapshot *snapshot, tw_world *original) {
    tw_world *copy = open_world((tw_world_desc){0});
    OK(tw_snapshot_restore(copy, snapshot, NULL));
    EQUAL(state_digest(copy), state_digest(original));
    close_world(copy);
}

WORLD_TEST(snapshots, share_nothing_with_another_world_or_another_timeline_of_the_same_versions) {
    tw_world *other = open_world((tw_world_desc){0});
    TW_SPAWN(other, TW_WITH(A, {1}));
    tw_snapshot *foreign = take_after(other, NULL);
    close_world(other);
    tw_entity entity = TW_SPAWN(world, TW_WITH(A, {2}));
    tw_snapshot *fork = take_after(world, foreign);
    check_restores(fork, world);

    OK(TW_SET(world, entity, A, {3}));
    tw_snapshot *abandoned = take_after(world, fork);
    OK(tw_snapshot_restore(world, fork, NULL));
    OK(TW_SET(world, entity, A, {4}));
    tw_snapshot *pursued = take_after(world, abandoned);
    check_restores(pursued, world);
    tw_snapshot *made[] = {foreign, fork, abandoned, pursued};
    for (uint32_t i = 0; i < LENGTH(made); i++) tw_snapshot_destroy(made[i]);
}

WORLD_TEST(snapshots, one_taken_within_an_edit_hides_none_of_its_later_writes) {
    OK(tw_edit_begin(world, (tw_author){TW_AUTHOR_CLIENT, 1}));
    tw_entity entity = TW_SPAWN(world, TW_WITH(A, {1}));
    tw_snapshot *within = tw_snapshot_create(world, NULL);
    if (!within) LOGGED(world, TW_ERROR_BUSY);
    OK(TW_SET(world, entity, A, {2}));
    tw_edit_end(world);
    tw_snapshot *after = take_after(world, within);
    check_restores(after, world);
    tw_snapshot_destroy(within);
    tw_snapshot_destroy(after);
}

WORLD_TEST(snapshots, are_taken_and_restored_only_between_ticks_with_no_command_waiting) {
    SYSTEM(world, "Idle", .update = ignore_update);
    tw_snapshot *snapshot = take_after(world, NULL);
    TW_CMD_SPAWN(tw_world_commands(world), TW_ZERO(A));
    REFUSED(world, TW_ERROR_BUSY, tw_snapshot_create(world, NULL));
    OK(tw_world_begin_tick(world));
    REFUSED(world, TW_ERROR_BUSY, tw_snapshot_create(world, NULL));
    REFUSED(world, TW_ERROR_BUSY, tw_snapshot_restore(world, snapshot, NULL));
    run_ticks(world, 1);
    REFUSED(world, TW_ERROR_INVALID, tw_snapshot_restore(world, NULL, NULL));
    CHECK(!tw_snapshot_part_at(snapshot, UINT32_MAX).data);
    tw_snapshot_destroy(snapshot);
}

static void count_on_restore(tw_update *update) {
    *(uint32_t *)update->context = tw_world_inspect(update->world).entities;
}

WORLD_TEST(snapshots, queries_carry_on_after_a_restore_and_hooks_see_the_restored_world) {
    uint32_t seen = 0;
    SYSTEM(world, "Cache", .update = ignore_update, .on_restore = count_on_restore, .context = &seen);
    SPAWN_MANY(world, 3, NULL, TW_ZERO(A), TW_WITH(Cell, {1}));
    tw_snapshot *snapshot = take_after(world, NULL);
    tw_query *query = QUERY(world, READ(A), WHERE(Cell, 1));
    SPAWN_MANY(world, 4, NULL, TW_ZERO(A), TW_ZERO(B), TW_WITH(Cell, {1}));
    EQUAL(tw_query_count(query), 7);
    OK(tw_snapshot_restore(world, snapshot, NULL));
    CHECK(seen == 3 && tw_query_count(query) == 3 && tw_type_count_entities(world, &B_type) == 0);
    TW_SPAWN(world, TW_ZERO(A), TW_ZERO(C), TW_WITH(Cell, {1}));
    EQUAL(entities_visited(query), 4);
    tw_snapshot_destroy(snapshot);
}

static void spawn_on_start(tw_update *update) { TW_SPAWN(update->world, TW_ZERO(Marked)); }

WORLD_TEST(snapshots, a_system_that_had_started_does_not_start_again_and_a_new_one_sees_everything) {
    SYSTEM(world, "Old", .update = ignore_update, .on_start = spawn_on_start);
    SYSTEM(world, "Dropped", .update = ignore_update);
    run_ticks(world, 2);
    stored bytes = store_world(world);
    tw_world *copy = open_world((tw_world_desc){0});
    tally seen = {0};
    SYSTEM(copy, "New", .query = DESC(CHANGED(Marked)), .each_chunk = count_rows, .context = &seen);
    SYSTEM(copy, "Old", .update = ignore_update, .on_start = spawn_on_start, .disabled = true);
    run_ticks(copy, 5);
    OK(restore_stored(copy, &bytes, NULL));
    CHECK(tw_system_inspect(tw_system_find(copy, "Old")).enabled);
    run_ticks(copy, 2);
    CHECK(seen.entities == 1 && tw_world_inspect(copy).entities == 1);
    close_world(copy);
    free_stored(&bytes);
}
