/* Small worlds whose numbers can be worked out by hand. The manual tells of several. */
#include "support/suite.h"

static void check_reader_visits(tw_world *world, int later) {
    tally seen = {0};
    SYSTEM(world, "Reader", .query = DESC(CHANGED(Sample)), .each_chunk = count_rows, .context = &seen);
    for (int tick = 1; tick <= 4; tick++) {
        run_ticks(world, 1);
        EQUAL(take_count(&seen), tick == 1 ? 90 : later);
    }
}

WORLD_TEST(examples, ninety_samples_fill_six_chunks_and_are_seen_once) {
    tw_entity entities[90];
    spawn_samples(world, 90, entities);
    EQUAL(archetype_of(world, entities[0]).capacity, 15);
    EQUAL(tw_world_inspect(world).chunks, 6);
    check_reader_visits(world, 0);
}

WORLD_TEST(examples, a_loop_with_write_access_that_assigns_nothing_changes_everything) {
    spawn_samples(world, 90, NULL);
    SYSTEM(world, "Writer", .query = DESC(WRITE(Sample)), .each_chunk = ignore_chunk);
    check_reader_visits(world, 90);
}

WORLD_TEST(examples, a_loop_with_read_access_or_one_that_is_not_run_changes_nothing) {
    spawn_samples(world, 90, NULL);
    SYSTEM(world, "Looker", .query = DESC(READ(Sample)), .each_chunk = ignore_chunk);
    SYSTEM(world, "Idler", .update = ignore_update, .queries = {DESC(WRITE(Sample))});
    check_reader_visits(world, 0);
}

WORLD_TEST(examples, a_writer_of_sixteen_marked_samples_shows_the_reader_those_sixteen) {
    spawn_samples(world, 74, NULL);
    SPAWN_MANY(world, 16, NULL, TW_ZERO(Sample), TW_ZERO(Fat), TW_ZERO(Marked));
    EQUAL(chunks_entered(QUERY(world, READ(Marked))), 2);
    SYSTEM(world, "Writer", .query = DESC(WRITE(Sample), READ(Marked)), .each_chunk = ignore_chunk);
    check_reader_visits(world, 16);
}

WORLD_TEST(examples, a_chunk_whose_rows_are_all_off_is_not_entered) {
    tw_entity entities[90];
    SPAWN_MANY(world, 90, entities, TW_ZERO(Shield), TW_ZERO(Fat));
    for (int i = 74; i < 90; i++) OK(tw_entity_enable(world, entities[i], &Shield_type, false));
    uint64_t before = version_of(world);
    tw_system *writer = SYSTEM(world, "Writer", .query = DESC(WRITE(Shield)), .each_chunk = ignore_chunk);
    run_ticks(world, 1);
    tw_system_info info = tw_system_inspect(writer);
    CHECK(info.entities == 74 && info.chunks == 5 && info.filtered_chunks == 1);
    for (int i = 0; i < 6; i++) EQUAL(CHANGE_OF(world, entities[15 * i], Shield) > before, i < 5);
}

/* Lists the entities by their types, such as "WB WAB". */
static void check_matches(tw_world *world, tw_query *query, const char *expected) {
    tw_entity entities[8];
    char text[64] = "", *end = text;
    uint32_t count = tw_query_entities(query, entities, 8);
    for (uint32_t i = 0; i < count; i++) end += sprintf(end, i ? " %s" : "%s", tw_entity_name(world, entities[i]));
    SAME_TEXT(text, expected);
}

WORLD_TEST(examples, write_groups_leave_each_writer_its_own_combinations) {
    const tw_type *types[] = {&A_type, &B_type, &C_type};
    const char *names[] = {"W", "WA", "WB", "WAB", "WC", "WAC", "WBC", "WABC"};
    for (int set = 0; set < 8; set++) {
        tw_entity entity = TW_SPAWN(world, TW_ZERO(W));
        for (int t = 0; t < 3; t++) {
            if (set >> t & 1) OK(tw_entity_add(world, entity, types[t], NULL));
        }
        OK(tw_entity_set_name(world, entity, names[set]));
    }
    OK(tw_write_group_add(world, &W_type, &A_type));
    OK(tw_write_group_add(world, &W_type, &B_type));
    tw_query *from_b = QUERY_WITH(world, TW_FILTER_WRITE_GROUPS, WRITE(W), READ(B));
    check_matches(world, from_b, "WB WBC");
    OK(tw_write_group_add(world, &W_type, &C_type));
    check_matches(world, from_b, "WB");
    check_matches(world, QUERY_WITH(world, TW_FILTER_WRITE_GROUPS, WRITE(W), READ(C)), "WC");
    check_matches(world, QUERY_WITH(world, TW_FILTER_WRITE_GROUPS, WRITE(W), READ(C), ANY(A), ANY(B)), "WAC WBC WABC");
}

WORLD_TEST(examples, twenty_cells_take_twenty_chunks_and_a_filter_enters_one) {
    tw_entity entities[20];
    SPAWN_MANY(world, 20, entities, TW_ZERO(Position), TW_ZERO(Cell));
    EQUAL(tw_world_inspect(world).chunks, 1);
    for (int i = 0; i < 20; i++) OK(TW_SET(world, entities[i], Cell, {i}));
    EQUAL(tw_world_inspect(world).chunks, 20);
    EQUAL(chunks_entered(QUERY(world, READ(Position), WHERE(Cell, 7))), 1);
}
