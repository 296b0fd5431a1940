/* Types that keep a version for each row. */
#include "support/suite.h"

static tw_query *watch(tw_world *world, const tw_query_desc *desc) {
    tw_query *query = make_query(world, desc);
    tw_query_set_since(query, version_of(world));
    return query;
}

WORLD_TEST(row_tracking, a_filter_yields_the_rows_that_were_written_or_toggled_by_entity) {
    tw_entity entities[300], found[4];
    SPAWN_MANY(world, 300, entities, TW_ZERO(Heat));
    tw_query *query = watch(world, DESC(TERM(TW_PRESENT, Heat, TW_CHANGED)));
    OK(TW_SET(world, entities[3], Heat, {0}));
    CHECK(TW_MODIFY(world, entities[127], Heat));
    OK(tw_entity_enable(world, entities[299], &Heat_type, false));
    EQUAL(tw_query_entities(query, found, 4), 3);
    CHECK(found[0].id == entities[3].id && found[1].id == entities[127].id && found[2].id == entities[299].id);
    EQUAL(chunks_entered(query), 2);
    EQUAL(tw_query_explain(query, entities[4]).exclusion, TW_EXCLUDED_UNCHANGED);
}

static void warm_rows_of_sevens(tw_chunk *chunk) {
    Heat *heat = chunk->columns[0];
    const Sample *samples = chunk->columns[1];
    TW_EACH(chunk, row) heat[row].value += samples[row].value == 7;
}

WORLD_TEST(row_tracking, a_chunk_function_stamps_only_the_rows_that_it_made_differ) {
    tw_entity entities[300];
    SPAWN_MANY(world, 300, entities, TW_ZERO(Heat), TW_ZERO(Sample));
    uint64_t created = version_of(world);
    OK(TW_SET(world, entities[0], Sample, {7}));
    OK(TW_SET(world, entities[299], Sample, {7}));
    tw_query *query = watch(world, DESC(CHANGED(Heat)));
    SYSTEM(world, "Warm", .query = DESC(WRITE(Heat), READ(Sample)), .each_chunk = warm_rows_of_sevens,
           .parallel = true);
    run_ticks(world, 1);
    EQUAL(tw_query_count(query), 2);
    EQUAL(CHANGE_OF(world, entities[128], Heat), created);
}

static void cool_the_second_row(tw_chunk *chunk) { OK(tw_chunk_enable(chunk, 1, &Heat_type, false)); }

WORLD_TEST(row_tracking, a_toggle_in_a_chunk_function_stamps_its_row) {
    SPAWN_MANY(world, 5, NULL, TW_ZERO(Heat));
    tw_query *query = watch(world, DESC(TERM(TW_PRESENT, Heat, TW_CHANGED)));
    OK(tw_query_each(QUERY(world, WRITE(Heat)), cool_the_second_row, NULL));
    EQUAL(tw_query_count(query), 1);
}

typedef Health Wound;
TW_COMPONENT_WITH(Wound, TW_TRACK_ROWS, (points), (attacker));

static void scribble_on_padding(tw_chunk *chunk) {
    Wound *wounds = chunk->columns[0];
    TW_EACH(chunk, row) ((char *)&wounds[row])[sizeof(int32_t)] ^= 1;
    wounds[9].attacker.id++;
}

WORLD_TEST(row_tracking, padding_is_no_difference) {
    SPAWN_MANY(world, 10, NULL, TW_ZERO(Wound));
    tw_query *query = watch(world, DESC(CHANGED(Wound)));
    OK(tw_query_each(QUERY(world, WRITE(Wound)), scribble_on_padding, NULL));
    EQUAL(tw_query_count(query), 1);
}

static void flip_every_third_row(tw_chunk *chunk) {
    uint32_t size = tw_chunk_type(chunk, 0)->size;
    for (int row = 0; row < chunk->count; row += 3)
        ((char *)chunk->columns[0])[row * size + (row * 7 + size - 1) % size]++;
}

WORLD_TEST(row_tracking, one_byte_is_noticed_in_a_type_of_any_size) {
    const uint32_t sizes[] = {1, 2, 3, 4, 5, 8, 12, 16, 24, 31, 32, 33, 64, 100, 5000, TW_MAX_TYPE_SIZE};
    for (uint32_t i = 0; i < LENGTH(sizes); i++) {
        char name[32];
        snprintf(name, sizeof name, "Tracked%u", sizes[i]);
        tw_field field = {.name = "bytes", .kind = TW_FIELD_U8, .count = sizes[i]};
        tw_type type = {.name = name, .flags = TW_TRACK_ROWS, .fields = &field, .field_count = 1};
        tw_entity first = tw_entity_create(world, &(tw_component){.type = &type}, 1);
        uint32_t capacity = archetype_of(world, first).capacity;
        OK(tw_entities_instantiate(world, first, capacity - 1, NULL));
        tw_query *query = watch(world, DESC({&type, TW_ALL, TW_CHANGED}));
        OK(tw_query_each(QUERY(world, {&type, TW_ALL, TW_WRITE}), flip_every_third_row, NULL));
        EQUAL(tw_query_count(query), (capacity + 2) / 3);
    }
}

WORLD_TEST(row_tracking, all_rows_are_yielded_when_another_filter_fires) {
    tw_entity entities[10];
    SPAWN_MANY(world, 10, entities, TW_ZERO(Heat), TW_ZERO(Wound), TW_ZERO(Sample));
    tw_query *query = watch(world, DESC(CHANGED(Heat), CHANGED(Wound), CHANGED(Sample)));
    OK(TW_SET(world, entities[0], Heat, {1}));
    OK(TW_SET(world, entities[1], Wound, {1}));
    EQUAL(tw_query_count(query), 2);
    OK(TW_SET(world, entities[2], Sample, {1}));
    EQUAL(tw_query_count(query), 10);
}

WORLD_TEST(row_tracking, versions_travel_with_their_rows) {
    tw_entity entities[10], found;
    SPAWN_MANY(world, 10, entities, TW_ZERO(Heat));
    tw_query *query = watch(world, DESC(CHANGED(Heat)));
    OK(TW_SET(world, entities[9], Heat, {1}));
    OK(TW_ADD_ZERO(world, entities[0], Marked));
    OK(TW_ADD_ZERO(world, entities[9], Marked));
    OK(tw_query_change_all(QUERY(world, READ(Heat)), ADDING(TW_ZERO(Fat))));
    EQUAL(tw_query_entities(query, &found, 1), 1);
    EQUAL(found.id, entities[9].id);
}

WORLD_TEST(row_tracking, a_new_row_is_a_change_and_its_neighbours_are_not) {
    tw_entity old = TW_SPAWN(world, TW_ZERO(Heat)), bare = tw_entity_create(world, NULL, 0);
    tw_query *query = watch(world, DESC(CHANGED(Heat)));
    TW_SPAWN(world, TW_ZERO(Heat));
    tw_entity_instantiate(world, old);
    OK(TW_ADD_ZERO(world, bare, Heat));
    EQUAL(tw_query_count(query), 3);
}
