/* Who takes a version, what each operation stamps, and what a change filter therefore sees. */
#include "support/suite.h"

WORLD_TEST(versions, each_outside_write_takes_one_and_reads_take_none) {
    uint64_t start = version_of(world);
    tw_entity entities[200];
    SPAWN_MANY(world, 200, entities, TW_ZERO(Sample));
    EQUAL(version_of(world), start + 1);
    OK(TW_SET(world, entities[0], Sample, {1}));
    EQUAL(entities_visited(QUERY(world, WRITE(Sample))), 200);
    EQUAL(version_of(world), start + 3);
    EQUAL(stamp_of(world, entities[0], &Sample_type).author.kind, TW_AUTHOR_HOST);
    CHECK(TW_GET(world, entities[0], Sample));
    EQUAL(entities_visited(QUERY(world, READ(Sample))), 200);
    EQUAL(entities_visited(QUERY(world, WRITE(Position))), 0);
    EQUAL(version_of(world), start + 3);
}

WORLD_TEST(versions, the_writes_of_one_edit_share_a_version_and_an_author) {
    uint64_t start = version_of(world);
    OK(tw_edit_begin(world, (tw_author){TW_AUTHOR_CLIENT, 7}));
    tw_edit_end(world);
    EQUAL(version_of(world), start);
    OK(tw_edit_begin(world, (tw_author){TW_AUTHOR_PLAYER, 9}));
    tw_entity entity = TW_SPAWN(world, TW_ZERO(A));
    OK(TW_ADD_ZERO(world, entity, B));
    tw_edit_end(world);
    EQUAL(version_of(world), start + 1);
    tw_stamp stamp = stamp_of(world, entity, &A_type);
    CHECK(stamp.version == start + 1 && stamp.author.kind == TW_AUTHOR_PLAYER && stamp.author.id == 9);
    OK(TW_SET(world, entity, A, {1}));
    EQUAL(stamp_of(world, entity, &A_type).author.kind, TW_AUTHOR_HOST);
}

static void record_a_spawn(tw_update *update) { TW_CMD_SPAWN(update->commands, TW_ZERO(Marked)); }

static uint64_t versions_in_a_tick(tw_world *world) {
    uint64_t start = version_of(world);
    run_ticks(world, 1);
    return version_of(world) - start;
}

WORLD_TEST(versions, each_update_takes_one_and_so_does_each_playback_with_commands) {
    EQUAL(versions_in_a_tick(world), 3);
    SYSTEM(world, "Group", TW_SYSTEM_GROUP);
    SYSTEM(world, "Member", .update = ignore_update, .group = "Group");
    SYSTEM(world, "Off", .update = ignore_update, .disabled = true);
    SYSTEM(world, "Waiting", .update = ignore_update, .require_types = {&Sample_type});
    SYSTEM(world, "Point", TW_SYSTEM_PLAYBACK);
    EQUAL(versions_in_a_tick(world), 5);
    SYSTEM(world, "Spawn", .update = record_a_spawn);
    EQUAL(versions_in_a_tick(world), 7);
}

WORLD_TEST(versions, a_job_stamps_with_the_version_and_the_name_of_its_system) {
    tw_entity entities[3000];
    SPAWN_MANY(world, 3000, entities, TW_ZERO(Sample));
    tw_system *writer =
        SYSTEM(world, "Writer", .query = DESC(WRITE(Sample)), .each_chunk = ignore_chunk, .parallel = true);
    SYSTEM(world, "Later", .update = ignore_update);
    EQUAL(tw_system_inspect(writer).last_version, 0);
    uint64_t start = version_of(world);
    run_ticks(world, 1);
    tw_system_info info = tw_system_inspect(writer);
    EQUAL(info.last_version, start + 3);
    for (int i = 0; i < 3000; i += 128) {
        tw_stamp stamp = stamp_of(world, entities[i], &Sample_type);
        CHECK(stamp.version == start + 3 && stamp.author.kind == TW_AUTHOR_SYSTEM && stamp.author.id == info.id);
    }
}

static tw_system *add_reader(tw_world *world, const char *name, tally *seen) {
    return SYSTEM(world, name, .query = DESC(CHANGED(Sample)), .each_chunk = count_rows, .context = seen);
}

WORLD_TEST(versions, a_disabled_system_misses_nothing) {
    tw_entity entities[30];
    spawn_samples(world, 30, entities);
    tally seen = {0};
    tw_system *reader = add_reader(world, "Reader", &seen);
    run_ticks(world, 1);
    uint64_t last = tw_system_inspect(reader).last_version;
    tw_system_enable(reader, false);
    OK(TW_SET(world, entities[0], Sample, {1}));
    run_ticks(world, 3);
    EQUAL(tw_system_inspect(reader).last_version, last);
    EQUAL(take_count(&seen), 30);
    tw_system_enable(reader, true);
    run_ticks(world, 2);
    EQUAL(take_count(&seen), 15);
}

WORLD_TEST(versions, a_system_does_not_see_its_own_writes) {
    spawn_samples(world, 30, NULL);
    tally seen = {0};
    SYSTEM(world, "Both", .query = DESC(TERM(TW_ALL, Sample, TW_WRITE | TW_CHANGED)), .each_chunk = count_rows,
           .context = &seen, .parallel = true);
    run_ticks(world, 3);
    EQUAL(take_count(&seen), 30);
}

WORLD_TEST(versions, an_earlier_system_sees_a_write_in_the_next_tick_and_a_later_one_in_this) {
    spawn_samples(world, 30, NULL);
    tally earlier = {0}, later = {0};
    add_reader(world, "Earlier", &earlier);
    tw_system *writer =
        SYSTEM(world, "Writer", .query = DESC(WRITE(Sample)), .each_chunk = ignore_chunk, .disabled = true);
    add_reader(world, "Later", &later);
    run_ticks(world, 1);
    EQUAL(take_count(&earlier) + take_count(&later), 60);
    tw_system_enable(writer, true);
    run_ticks(world, 1);
    CHECK(take_count(&earlier) == 0 && take_count(&later) == 30);
    tw_system_enable(writer, false);
    run_ticks(world, 1);
    CHECK(take_count(&earlier) == 30 && take_count(&later) == 0);
}

static void compare_versions(tw_chunk *chunk) {
    tw_world *world = chunk->world;
    const tw_type *types[] = {&Sample_type, &Fat_type, &Cell_type, tw_type_find(world, "Late")};
    for (uint32_t i = 0; i < LENGTH(types); i++) {
        EQUAL(tw_chunk_version(chunk, types[i]), stamp_of(world, chunk->entities[0], types[i]).version);
        EQUAL(tw_chunk_did_change(chunk, types[i]), i == 3);
    }
    EQUAL(tw_chunk_version(chunk, &Position_type), 0);
    CHECK(!tw_chunk_did_change(chunk, &Position_type) && !tw_chunk_has(chunk, &Position_type));
    EQUAL(tw_chunk_order_version(chunk), order_of(world, chunk->entities[0]));
    CHECK(tw_chunk_did_reorder(chunk) && tw_chunk_has(chunk, &Fat_type));
    count_rows(chunk);
}

WORLD_TEST(versions, a_chunk_function_can_ask_about_any_type) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(Fat), TW_ZERO(Cell));
    tw_query *query = QUERY(world, READ(Sample));
    tw_query_set_since(query, version_of(world));
    tw_type late = {.name = "Late", .fields = &(tw_field){"x", TW_FIELD_F64}, .field_count = 1};
    OK(tw_entity_add(world, entity, &late, NULL));
    tally seen = {0};
    OK(tw_query_each(query, compare_versions, &seen));
    EQUAL(seen.chunks, 1);
}

WORLD_TEST(versions, entering_a_chunk_stamps_its_write_terms_alone) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B), TW_ZERO(C), TW_ZERO(W));
    uint64_t created = version_of(world);
    tw_query *query = QUERY(world, WRITE(A), READ(B), TERM(TW_OPTIONAL, C, TW_WRITE), TERM(TW_LOOKUP, W, TW_WRITE));
    CHECK(tw_query_count(query) && !tw_query_is_empty(query) && tw_query_entities(query, NULL, 0));
    EQUAL(tw_query_explain(query, entity).exclusion, TW_INCLUDED);
    EQUAL(version_of(world), created);
    EQUAL(chunks_entered(query), 1);
    CHECK(CHANGE_OF(world, entity, A) == created + 1 && CHANGE_OF(world, entity, C) == created + 1);
    CHECK(CHANGE_OF(world, entity, B) == created && CHANGE_OF(world, entity, W) == created);
    EQUAL(order_of(world, entity), created);
}

WORLD_TEST(versions, a_chunk_that_a_filter_rejects_is_not_stamped) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B), TW_WITH(Cell, {1}));
    uint64_t state = state_digest(world);
    tw_query *unchanged = QUERY(world, WRITE(A), CHANGED(B));
    tw_query_set_since(unchanged, CHANGE_OF(world, entity, B));
    EQUAL(chunks_entered(unchanged) + chunks_entered(QUERY(world, WRITE(A), WHERE(Cell, 2))), 0);
    EQUAL(state_digest(world), state);
}

static void write_only_the_first_chunk(tw_chunk *chunk) {
    CHECK(!chunk->unchanged && !tw_chunk_did_change(chunk, &Sample_type));
    chunk->unchanged = chunk->first_index != 15;
}

WORLD_TEST(versions, the_stamp_comes_after_the_function_unless_it_says_that_it_wrote_nothing) {
    tw_entity entities[45];
    spawn_samples(world, 45, entities);
    uint64_t created = version_of(world);
    tw_query *query = QUERY(world, WRITE(Sample));
    tw_query_set_since(query, created);
    OK(tw_query_each(query, write_only_the_first_chunk, NULL));
    for (int i = 0; i < 3; i++) EQUAL(CHANGE_OF(world, entities[15 * i], Sample) > created, i == 1);
}

WORLD_TEST(versions, creating_and_instantiating_stamp_every_type_and_the_order) {
    tw_entity first = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(Marked), TW_ZERO(Cell), TW_ZERO(Bounds), TW_ZERO(Waypoint));
    for (int copying = 0; copying < 2; copying++) {
        if (copying) tw_entity_instantiate(world, first);
        else TW_SPAWN(world, TW_ZERO(A), TW_ZERO(Marked), TW_ZERO(Cell), TW_ZERO(Bounds), TW_ZERO(Waypoint));
        tw_archetype_info archetype = archetype_of(world, first);
        for (uint32_t t = 0; t < 5; t++) EQUAL(stamp_of(world, first, archetype.types[t]).version, version_of(world));
        EQUAL(order_of(world, first), version_of(world));
    }
}

WORLD_TEST(versions, destroying_stamps_only_the_order) {
    tw_entity entities[2];
    SPAWN_MANY(world, 2, entities, TW_ZERO(A));
    uint64_t created = version_of(world);
    OK(tw_entity_destroy(world, entities[0]));
    EQUAL(CHANGE_OF(world, entities[1], A), created);
    EQUAL(order_of(world, entities[1]), created + 1);
    OK(tw_entity_destroy(world, entities[1]));
    EQUAL(tw_archetype_inspect(world, tw_archetype_count(world) - 1).order_version, created + 2);
}

WORLD_TEST(versions, a_move_stamps_the_new_type_and_keeps_the_newer_version_of_the_others) {
    tw_entity entities[3];
    SPAWN_MANY(world, 3, entities, TW_ZERO(A), TW_ZERO(B));
    uint64_t created = version_of(world);
    OK(TW_ADD_ZERO(world, entities[0], C));
    CHECK(CHANGE_OF(world, entities[0], A) == created && CHANGE_OF(world, entities[0], C) == created + 1);
    CHECK(order_of(world, entities[0]) == created + 1 && order_of(world, entities[1]) == created + 1);

    OK(TW_SET(world, entities[0], A, {1}));
    OK(tw_edit_begin(world, (tw_author){TW_AUTHOR_CLIENT, 7}));
    OK(TW_SET(world, entities[1], B, {1}));
    tw_edit_end(world);
    OK(TW_ADD_ZERO(world, entities[1], C));
    EQUAL(CHANGE_OF(world, entities[1], A), created + 2);
    EQUAL(CHANGE_OF(world, entities[1], B), created + 3);
    EQUAL(stamp_of(world, entities[1], &B_type).author.id, 7);
    EQUAL(CHANGE_OF(world, entities[1], C), created + 4);
    EQUAL(CHANGE_OF(world, entities[2], A), created);
}

WORLD_TEST(versions, a_move_into_an_emptied_chunk_takes_the_versions_of_the_source) {
    tw_entity old = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(Marked));
    uint64_t created = version_of(world);
    OK(tw_entity_destroy(world, TW_SPAWN(world, TW_ZERO(A))));
    OK(TW_REMOVE(world, old, Marked));
    EQUAL(CHANGE_OF(world, old, A), created);
}

WORLD_TEST(versions, writing_by_entity_stamps_that_type_even_with_the_same_value) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B), TW_ZERO(Waypoint), TW_ZERO(Stunned), TW_ZERO(Bounds));
    uint64_t created = version_of(world);
    OK(TW_SET(world, entity, A, {0}));
    EQUAL(CHANGE_OF(world, entity, A), created + 1);
    CHECK(TW_MODIFY(world, entity, Waypoint));
    EQUAL(CHANGE_OF(world, entity, Waypoint), created + 2);
    OK(tw_entity_enable(world, entity, &Stunned_type, true));
    EQUAL(CHANGE_OF(world, entity, Stunned), created + 3);
    OK(TW_SET(world, entity, Bounds, {0}));
    EQUAL(CHANGE_OF(world, entity, Bounds), created + 4);
    EQUAL(CHANGE_OF(world, entity, B), created);
    EQUAL(order_of(world, entity), created);
}

WORLD_TEST(versions, a_new_shared_value_on_one_entity_is_a_move_that_stamps_no_type) {
    tw_entity entities[2];
    SPAWN_MANY(world, 2, entities, TW_ZERO(A), TW_WITH(Cell, {1}));
    uint64_t created = version_of(world);
    OK(TW_SET(world, entities[0], Cell, {2}));
    for (int i = 0; i < 2; i++) {
        CHECK(CHANGE_OF(world, entities[i], A) == created && CHANGE_OF(world, entities[i], Cell) == created);
        EQUAL(order_of(world, entities[i]), created + 1);
    }
}

WORLD_TEST(versions, a_new_shared_value_on_a_whole_chunk_stamps_that_type_and_moves_no_row) {
    tw_entity entities[20];
    SPAWN_MANY(world, 20, entities, TW_ZERO(Fat), TW_WITH(Cell, {1}));
    uint64_t created = version_of(world);
    uint32_t chunk = chunk_of(world, entities[0]);
    OK(tw_chunk_set(world, chunk, &Cell_type, &(Cell){2}));
    EQUAL(CHANGE_OF(world, entities[0], Cell), created + 1);
    EQUAL(COUNT(world, WHERE(Cell, 2)), 15);
    OK(tw_query_change_all(QUERY(world, READ(Fat)), ADDING(TW_WITH(Cell, {3}))));
    EQUAL(COUNT(world, WHERE(Cell, 3)), 20);
    EQUAL(chunk_of(world, entities[0]), chunk);
    for (int i = 0; i < 20; i += 15) {
        EQUAL(CHANGE_OF(world, entities[i], Cell), created + 2);
        CHECK(CHANGE_OF(world, entities[i], Fat) == created && order_of(world, entities[i]) == created);
    }
    EQUAL(chunk_of(world, TW_SPAWN(world, TW_ZERO(Fat), TW_WITH(Cell, {3}))), chunk_of(world, entities[19]));
}

WORLD_TEST(versions, setting_a_shared_value_to_what_it_is_changes_nothing) {
    tw_entity entity = TW_SPAWN(world, TW_WITH(Cell, {1}));
    uint64_t state = state_digest(world);
    OK(TW_SET(world, entity, Cell, {1}));
    OK(TW_ADD(world, entity, Cell, {1}));
    OK(tw_chunk_set(world, chunk_of(world, entity), &Cell_type, &(Cell){1}));
    OK(tw_query_change_all(QUERY(world, READ(Cell)), ADDING(TW_WITH(Cell, {1}))));
    EQUAL(state_digest(world), state);
}

WORLD_TEST(versions, entering_a_query_by_losing_a_tag_shows_only_in_the_order_version) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(Frozen));
    tw_query *changes = QUERY(world, CHANGED(Sample), NONE(Frozen));
    tw_query *arrivals = QUERY_WITH(world, TW_ORDER_CHANGED, CHANGED(Sample), NONE(Frozen));
    tw_query_set_since(changes, version_of(world));
    tw_query_set_since(arrivals, version_of(world));
    OK(TW_REMOVE(world, entity, Frozen));
    EQUAL(tw_query_count(changes), 0);
    EQUAL(tw_query_count(arrivals), 1);
}

Test(versions, nothing_is_missed_or_invented_by_a_system_that_sleeps_across_32_bits) {
    const uint64_t brink = (1ull << 32) - 12;
    tw_world *world = open_world((tw_world_desc){.first_tick = brink, .first_version = brink});
    tw_entity entities[45];
    SPAWN_MANY(world, 45, entities, TW_ZERO(Sample), TW_ZERO(Heat), TW_ZERO(Fat));
    tally chunks = {0}, rows = {0};
    tw_system *sleeper = SYSTEM(world, "Sleeper", TW_SYSTEM_GROUP);
    SYSTEM(world, "Chunks", .query = DESC(CHANGED(Sample)), .each_chunk = count_rows, .context = &chunks,
           .group = "Sleeper");
    SYSTEM(world, "Rows", .query = DESC(CHANGED(Heat)), .each_chunk = count_rows, .context = &rows, .group = "Sleeper");
    run_ticks(world, 1);
    EQUAL(take_count(&chunks) + take_count(&rows), 90);
    tw_system_enable(sleeper, false);
    for (int i = 0; i < 2; i++) {
        OK(TW_SET(world, entities[15 * i], Sample, {1}));
        OK(TW_SET(world, entities[15 * i], Heat, {1}));
        EQUAL(version_of(world) >> 32, i);
        run_ticks(world, 10);
    }
    tw_system_enable(sleeper, true);
    run_ticks(world, 2);
    CHECK(take_count(&chunks) == 30 && take_count(&rows) == 2);
    EQUAL(tw_world_inspect(world).tick, brink + 23);
    close_world(world);
}

static void forget_the_gone(tw_chunk *chunk) {
    count_rows(chunk);
    TW_EACH(chunk, row) OK(TW_CMD_REMOVE(chunk->commands, chunk->entities[row], Known));
}

WORLD_TEST(versions, a_system_of_every_tenth_tick_sees_each_change_and_removal_once) {
    tw_entity entities[40];
    SPAWN_MANY(world, 40, entities, TW_ZERO(Heat), TW_ZERO(Known));
    tally changed = {0}, gone = {0};
    SYSTEM(world, "Changes", .query = DESC(CHANGED(Heat)), .each_chunk = count_rows, .context = &changed, .every = 10);
    SYSTEM(world, "Removals", .query = DESC(READ(Known), NONE(Heat)), .each_chunk = forget_the_gone, .context = &gone,
           .every = 10);
    run_ticks(world, 1);
    EQUAL(take_count(&changed), 40);
    for (int i = 0; i < 10; i++) {
        EQUAL(changed.entities + gone.entities, 0);
        OK(TW_SET(world, entities[i], Heat, {1}));
        if (i % 2) OK(tw_entity_destroy(world, entities[20 + i]));
        else OK(TW_REMOVE(world, entities[20 + i], Heat));
        run_ticks(world, 1);
    }
    run_ticks(world, 20);
    CHECK(changed.entities == 10 && gone.entities == 10);
}
