/* Archetypes, chunks and their memory. */
#include "support/suite.h"

WORLD_TEST(storage, an_archetype_is_a_set_of_types_however_it_was_reached) {
    tw_entity direct = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B)), reversed = TW_SPAWN(world, TW_ZERO(B), TW_ZERO(A));
    tw_entity roundabout = TW_SPAWN(world, TW_ZERO(C), TW_ZERO(B));
    OK(TW_ADD_ZERO(world, roundabout, A));
    OK(TW_REMOVE(world, roundabout, C));
    EQUAL(chunk_of(world, reversed), chunk_of(world, direct));
    EQUAL(chunk_of(world, roundabout), chunk_of(world, direct));
    EQUAL(archetype_of(world, direct).type_count, 2);
}

WORLD_TEST(storage, a_chunk_holds_each_type_as_an_array) {
    tw_entity entities[15];
    spawn_samples(world, 15, entities);
    tw_column_info column = tw_column_inspect(world, chunk_of(world, entities[0]), &Sample_type);
    EQUAL(column.row_size, sizeof(Sample));
    for (int i = 0; i < 15; i++) CHECK(TW_GET(world, entities[i], Sample) == (const Sample *)column.values + i);
}

static const tw_type *bytes_type(tw_world *world, uint32_t size) {
    char name[32];
    snprintf(name, sizeof name, "Bytes%u", size);
    tw_field field = {.name = "bytes", .kind = TW_FIELD_U8, .count = size};
    return tw_type_register(world, &(tw_type){.name = name, .fields = &field, .field_count = 1});
}

static uint32_t columns_size(uint32_t rows, uint32_t size) {
    return (rows * 8 + 63) / 64 * 64 + (rows * size + 63) / 64 * 64;
}

WORLD_TEST(storage, capacity_is_the_most_rows_whose_padded_columns_fit) {
    const uint32_t sizes[] = {1, 119, 120, 121, 500, 1000, 8128, 8129, 16256, 16257, TW_MAX_TYPE_SIZE};
    for (uint32_t i = 0; i < LENGTH(sizes); i++) {
        uint32_t expected = TW_MAX_ROWS;
        while (expected > 1 && columns_size(expected, sizes[i]) > TW_CHUNK_BYTES) expected--;
        tw_entity entities[3];
        OK(tw_entities_create(world, &(tw_component){.type = bytes_type(world, sizes[i])}, 1, 3, entities));
        EQUAL(archetype_of(world, entities[0]).capacity, expected);
        EQUAL(archetype_of(world, entities[0]).chunk_size, columns_size(expected, sizes[i]));
    }
}

WORLD_TEST(storage, tags_and_shared_and_chunk_types_take_no_room_in_a_row) {
    tw_entity plain = TW_SPAWN(world, TW_ZERO(Fat));
    tw_entity dressed = TW_SPAWN(world, TW_ZERO(Fat), TW_ZERO(Stunned), TW_ZERO(Cell), TW_ZERO(Bounds));
    EQUAL(tw_type_inspect(world, &Fat_type).row_size, 16 + 256 * 4);
    EQUAL(archetype_of(world, dressed).chunk_size, archetype_of(world, plain).chunk_size);
}

WORLD_TEST(storage, the_last_row_fills_a_hole) {
    tw_entity entities[30];
    spawn_samples(world, 30, entities);
    OK(tw_entity_destroy(world, entities[3]));
    EQUAL(tw_entity_inspect(world, entities[14]).row, 3);
    OK(TW_ADD_ZERO(world, entities[0], Marked));
    EQUAL(tw_entity_inspect(world, entities[13]).row, 0);
    EQUAL(TW_GET(world, entities[13], Sample)->value, 13);
    EQUAL(tw_entity_inspect(world, entities[29]).row, 14);
}

WORLD_TEST(storage, an_arrival_takes_a_free_row_before_a_new_chunk) {
    tw_entity entities[45], late[4];
    spawn_samples(world, 45, entities);
    for (int i = 0; i < 45; i += 15) OK(tw_entity_destroy(world, entities[i]));
    spawn_samples(world, 3, late);
    EQUAL(tw_world_inspect(world).chunks, 3);
    spawn_samples(world, 1, late + 3);
    EQUAL(tw_world_inspect(world).chunks, 4);
}

WORLD_TEST(storage, part_filled_chunks_that_are_left_alone_merge_in_a_compaction) {
    OK(tw_world_keep_dense(world, false));
    tw_entity entities[90];
    spawn_samples(world, 90, entities);
    for (int i = 0; i < 90; i++) {
        if (i % 3) OK(tw_entity_destroy(world, entities[i]));
    }
    run_ticks(world, 3);
    EQUAL(tw_world_inspect(world).chunks, 6);
    OK(tw_world_compact(world));
    EQUAL(tw_world_inspect(world).chunks, 2);
    for (int i = 0; i < 90; i += 3) EQUAL(TW_GET(world, entities[i], Sample)->value, i);
    uint64_t state = state_digest(world);
    OK(tw_world_compact(world));
    EQUAL(state_digest(world), state);
}

WORLD_TEST(storage, compaction_keeps_shared_values_apart) {
    tw_entity entities[60];
    for (int i = 0; i < 60; i++) entities[i] = TW_SPAWN(world, TW_ZERO(Fat), TW_WITH(Cell, {i % 2}));
    OK(tw_entities_destroy(world, entities + 4, 52));
    OK(tw_world_compact(world));
    EQUAL(tw_world_inspect(world).chunks, 2);
    EQUAL(COUNT(world, WHERE(Cell, 1)), 4);
}

WORLD_TEST(storage, empty_blocks_give_their_memory_back) {
    tw_query *everything = QUERY(world, READ(Sample));
    size_t idle = tw_world_inspect(world).memory;
    for (int by_waiting = 0; by_waiting < 2; by_waiting++) {
        SPAWN_MANY(world, 3000, NULL, TW_ZERO(Sample), TW_ZERO(Fat));
        CHECK(tw_world_inspect(world).memory > idle + 3000000);
        OK(tw_query_destroy_all(everything));
        if (by_waiting) run_ticks(world, 1000);
        else OK(tw_world_compact(world));
        CHECK(tw_world_inspect(world).memory < idle + 300000);
    }
}

WORLD_TEST(storage, the_world_reports_the_memory_that_it_took) {
    spawn_samples(world, 100, NULL);
    char *own = tw_world_allocate(world, 1000);
    EQUAL(own[0] | own[999], 0);
    EQUAL(tw_world_inspect(world).memory, rig_of(world)->memory.bytes);
    tw_world_free(world, own);
    tw_world_free(world, NULL);
}

WORLD_TEST(storage, inspection_changes_nothing) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Sample));
    uint64_t state = state_digest(world);
    uint32_t types = tw_type_count(world), archetypes = tw_archetype_count(world);
    CHECK(!tw_column_inspect(world, chunk_of(world, entity), &Position_type).values);
    CHECK(!TW_HAS(world, entity, Position) && !TW_TRY_GET(world, entity, Position));
    EQUAL(tw_type_hash(world, &Position_type), 0);
    EQUAL(tw_type_inspect(world, &Position_type).row_size, 0);
    EQUAL(tw_chunk_inspect(world, 0).count + tw_chunk_inspect(world, UINT32_MAX).count, 0);
    CHECK(!tw_column_inspect(world, 77, &Sample_type).values);
    EQUAL(tw_archetype_inspect(world, archetypes).capacity, 0);
    EQUAL(tw_archetype_next_chunk(world, archetypes, 0) + tw_archetype_next_chunk(world, 0, 77), 0);
    EQUAL(tw_archetype_version(world, archetypes), 0);
    EQUAL(tw_entity_inspect(world, TW_NULL_ENTITY).chunk, 0);
    EQUAL(state_digest(world), state);
    EQUAL(tw_type_count(world), types);
    EQUAL(tw_archetype_count(world), archetypes);
}

WORLD_TEST(storage, compaction_frees_the_last_block_and_keeps_each_row_under_its_chunk_component) {
    enum { COUNT = 130 * 15, LAST = COUNT - 1 }; /* More chunks than one block holds. */
    tw_entity entities[COUNT];
    SPAWN_MANY(world, COUNT, entities, TW_ZERO(Fat), TW_ZERO(Bounds));
    OK(TW_SET(world, entities[LAST], Bounds, {7}));
    OK(tw_entities_destroy(world, entities + 16, LAST - 16));
    uint32_t reserved = archetype_of(world, entities[0]).reserved_chunks;
    OK(tw_world_compact(world));
    CHECK(archetype_of(world, entities[0]).reserved_chunks < reserved);
    CHECK(TW_GET(world, entities[15], Bounds)->value == 0 && TW_GET(world, entities[LAST], Bounds)->value == 7);
}
