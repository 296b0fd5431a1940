/* Tags, buffers, and chunk, shared, enableable, cleanup and singleton components. */
#include "support/suite.h"

typedef Sample Item;
TW_BUFFER(Item, 0, (value));

static void check_items(const tw_buffer *buffer, const char *digits) {
    EQUAL(buffer->count, strlen(digits));
    for (uint32_t i = 0; i < buffer->count; i++) EQUAL(TW_BUFFER_ITEMS(buffer, Item)[i].value, digits[i] - '0');
}

WORLD_TEST(buffers, one_is_inline_up_to_128_bytes_and_grows_without_moving_its_entity) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Item)), neighbour = TW_SPAWN(world, TW_ZERO(Item));
    uint64_t order = order_of(world, entity);
    tw_buffer *buffer = &TW_MODIFY(world, entity, Item)->buffer;
    for (int i = 0; i < 1000; i++) {
        OK(TW_BUFFER_PUSH(world, buffer, Item, {i}));
        EQUAL(buffer->heap != NULL, i >= 32);
    }
    for (int i = 0; i < 1000; i++) EQUAL(TW_BUFFER_ITEMS(buffer, Item)[i].value, i);
    EQUAL(TW_GET(world, neighbour, Item)->buffer.count, 0);
    EQUAL(order_of(world, entity), order);
}

WORLD_TEST(buffers, a_splice_inserts_erases_and_replaces) {
    tw_buffer *buffer = &TW_MODIFY(world, TW_SPAWN(world, TW_ITEMS(Item, ((Item[]){{1}, {2}, {3}}), 3)), Item)->buffer;
    OK(tw_buffer_splice(world, &Item_type, buffer, 1, 0, (Item[]){{8}, {9}}, 2));
    check_items(buffer, "18923");
    OK(tw_buffer_splice(world, &Item_type, buffer, 0, 2, NULL, 0));
    check_items(buffer, "923");
    OK(tw_buffer_splice(world, &Item_type, buffer, 1, 1, NULL, 40));
    OK(tw_buffer_splice(world, &Item_type, buffer, 2, 38, NULL, 0));
    check_items(buffer, "9003");
    OK(tw_buffer_resize(world, &Item_type, buffer, 1));
    OK(tw_buffer_resize(world, &Item_type, buffer, 4));
    check_items(buffer, "9000");

    REFUSED(world, TW_ERROR_INVALID, tw_buffer_splice(world, &Item_type, buffer, 5, 0, NULL, 1));
    REFUSED(world, TW_ERROR_INVALID, tw_buffer_splice(world, &Item_type, buffer, 2, UINT32_MAX, NULL, 0));
    REFUSED(world, TW_ERROR_LIMIT, tw_buffer_resize(world, &Item_type, buffer, TW_MAX_BUFFER_SIZE / 4 + 1));
    REFUSED(world, TW_ERROR_LIMIT, tw_buffer_append(world, &Item_type, buffer, NULL, UINT32_MAX));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_buffer_resize(world, &Sample_type, buffer, 1));
    REFUSED(world, TW_ERROR_INVALID, tw_buffer_resize(world, &Item_type, NULL, 1));
}

WORLD_TEST(buffers, elements_follow_their_entity_inline_or_not) {
    Item items[40] = {{7}, [39] = {8}};
    tw_entity small = TW_SPAWN(world, TW_ITEMS(Item, items, 2)), large = TW_SPAWN(world, TW_ITEMS(Item, items, 40));
    OK(TW_ADD_ZERO(world, small, Marked));
    OK(TW_ADD_ZERO(world, large, Marked));
    check_items(&TW_GET(world, small, Item)->buffer, "70");
    EQUAL(TW_BUFFER_ITEMS(&TW_GET(world, large, Item)->buffer, Item)[39].value, 8);
}

WORLD_TEST(chunk_components, the_value_belongs_to_the_chunk_and_stays_behind) {
    tw_entity entities[16];
    SPAWN_MANY(world, 16, entities, TW_ZERO(Fat), TW_ZERO(Bounds));
    OK(TW_SET(world, entities[0], Bounds, {7}));
    EQUAL(TW_GET(world, entities[14], Bounds)->value, 7);
    EQUAL(TW_GET(world, entities[15], Bounds)->value, 0);
    OK(TW_ADD_ZERO(world, entities[0], Marked));
    EQUAL(TW_GET(world, entities[0], Bounds)->value, 0);
    EQUAL(TW_GET(world, entities[1], Bounds)->value, 7);
    OK(tw_chunk_set(world, chunk_of(world, entities[15]), &Bounds_type, &(Bounds){9}));
    EQUAL(TW_GET(world, entities[15], Bounds)->value, 9);
}

WORLD_TEST(chunk_components, a_chunk_that_is_used_again_starts_at_zero) {
    tw_entity entity = TW_SPAWN(world, TW_WITH(Bounds, {7}));
    EQUAL(TW_GET(world, entity, Bounds)->value, 7);
    OK(tw_entity_destroy(world, entity));
    EQUAL(TW_GET(world, TW_SPAWN(world, TW_ZERO(Bounds)), Bounds)->value, 0);
}

WORLD_TEST(shared, entities_share_a_chunk_only_when_all_their_values_agree) {
    tw_entity entities[8];
    for (int i = 0; i < 8; i++) entities[i] = TW_SPAWN(world, TW_WITH(Cell, {i % 2}), TW_WITH(Team, {i / 2 % 2}));
    EQUAL(tw_world_inspect(world).chunks, 4);
    for (int i = 0; i < 4; i++) EQUAL(chunk_of(world, entities[i]), chunk_of(world, entities[i + 4]));

    OK(TW_SET(world, entities[0], Cell, {1}));
    EQUAL(chunk_of(world, entities[0]), chunk_of(world, entities[1]));
    OK(TW_ADD_ZERO(world, entities[3], Marked));
    EQUAL(TW_GET(world, entities[3], Team)->value, 1);
}

WORLD_TEST(shared, the_distinct_values_are_those_in_use) {
    tw_entity three = TW_SPAWN(world, TW_WITH(Cell, {3}));
    TW_SPAWN(world, TW_WITH(Cell, {2}));
    TW_SPAWN(world, TW_WITH(Cell, {2}), TW_ZERO(Marked));
    TW_SPAWN(world, TW_WITH(Cell, {1}));
    QUERY(world, WHERE(Cell, 9));
    Cell cells[3] = {{0}, {0}, {-1}};
    EQUAL(tw_shared_values(world, &Cell_type, cells, 2), 3);
    CHECK(cells[0].value == 1 && cells[1].value == 2 && cells[2].value == -1);
    OK(tw_entity_destroy(world, three));
    EQUAL(tw_shared_values(world, &Cell_type, NULL, 0), 2);
}

WORLD_TEST(shared, a_filter_follows_its_value_as_it_comes_and_goes) {
    tw_query *query = QUERY(world, WHERE(Cell, 5));
    EQUAL(tw_query_count(query), 0);
    tw_entity entity = TW_SPAWN(world, TW_WITH(Cell, {5}));
    EQUAL(tw_query_count(query), 1);
    OK(TW_SET(world, entity, Cell, {6}));
    TW_SPAWN(world, TW_WITH(Cell, {7}));
    EQUAL(tw_query_count(query), 0);
    OK(tw_query_set_shared(query, &Cell_type, &(Cell){7}));
    EQUAL(tw_query_count(query), 1);
    OK(tw_query_set_shared(query, &Cell_type, NULL));
    EQUAL(tw_query_count(query), 2);
}

WORLD_TEST(enableable, toggling_keeps_the_value_and_the_place) {
    tw_entity entity = TW_SPAWN(world, TW_WITH(Shield, {7}), TW_ZERO(Stunned), TW_ZERO(Waypoint), TW_ZERO(Sample));
    const Shield *shield = TW_GET(world, entity, Shield);
    uint64_t order = order_of(world, entity);
    const tw_type *types[] = {&Shield_type, &Stunned_type, &Waypoint_type};
    for (int off = 0; off < 3; off++) {
        OK(tw_entity_enable(world, entity, types[off], false));
        for (int i = 0; i < 3; i++) EQUAL(tw_entity_is_enabled(world, entity, types[i]), i > off);
    }
    CHECK(TW_GET(world, entity, Shield) == shield && shield->value == 7 && TW_HAS(world, entity, Stunned));
    CHECK(tw_entity_is_enabled(world, entity, &Sample_type));
    EQUAL(order_of(world, entity), order);
}

WORLD_TEST(enableable, the_bit_follows_the_entity_through_moves_and_copies) {
    tw_entity entities[128];
    SPAWN_MANY(world, 128, entities, TW_ZERO(Shield));
    OK(tw_entity_enable(world, entities[127], &Shield_type, false));
    OK(tw_entity_destroy(world, entities[0]));
    CHECK(!tw_entity_is_enabled(world, entities[127], &Shield_type));
    OK(TW_ADD_ZERO(world, entities[127], Marked));
    CHECK(!tw_entity_is_enabled(world, entities[127], &Shield_type));
    CHECK(!tw_entity_is_enabled(world, tw_entity_instantiate(world, entities[127]), &Shield_type));
    EQUAL(COUNT(world, READ(Shield)), 126);
}

static void lower_odd_shields(tw_chunk *chunk) {
    TW_EACH(chunk, row) {
        CHECK(tw_chunk_is_enabled(chunk, row, &Shield_type));
        if (row % 2) OK(tw_chunk_enable(chunk, row, &Shield_type, false));
    }
}

WORLD_TEST(enableable, a_parallel_job_can_toggle) {
    SPAWN_MANY(world, 2000, NULL, TW_ZERO(Shield));
    SYSTEM(world, "Lower", .query = DESC(WRITE(Shield)), .each_chunk = lower_odd_shields, .parallel = true);
    run_ticks(world, 2);
    EQUAL(COUNT(world, READ(Shield)), 1000);
}

WORLD_TEST(cleanup, a_destroyed_entity_lasts_until_its_last_cleanup_type_goes) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(Cell), TW_WITH(Handle, {7}), TW_ZERO(Known));
    OK(tw_entity_destroy(world, entity));
    CHECK(tw_entity_exists(world, entity) && archetype_of(world, entity).remnant);
    EQUAL(archetype_of(world, entity).type_count, 2);
    EQUAL(TW_GET(world, entity, Handle)->value, 7);
    OK(tw_entity_destroy(world, entity));
    OK(TW_REMOVE(world, entity, Handle));
    CHECK(tw_entity_exists(world, entity));
    OK(TW_REMOVE(world, entity, Known));
    CHECK(!tw_entity_exists(world, entity));
}

WORLD_TEST(cleanup, a_living_entity_outlasts_its_cleanup_types) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Known));
    OK(TW_REMOVE(world, entity, Known));
    CHECK(tw_entity_exists(world, entity));
}

WORLD_TEST(cleanup, two_queries_find_the_new_and_the_gone) {
    tw_query *arrived = QUERY(world, READ(Sample), NONE(Known)), *gone = QUERY(world, READ(Known), NONE(Sample));
    tw_entity entities[3];
    SPAWN_MANY(world, 3, entities, TW_ZERO(Sample));
    EQUAL(tw_query_count(arrived), 3);
    OK(tw_query_change_all(arrived, ADDING(TW_ZERO(Known))));
    EQUAL(tw_query_count(arrived) + tw_query_count(gone), 0);
    OK(tw_entity_destroy(world, entities[0]));
    OK(TW_REMOVE(world, entities[1], Sample));
    EQUAL(tw_query_count(gone), 2);
    OK(tw_query_change_all(gone, REMOVING(Known)));
    CHECK(!tw_entity_exists(world, entities[0]) && tw_entity_exists(world, entities[1]));
}

WORLD_TEST(cleanup, copies_leave_cleanup_types_out_and_a_remnant_cannot_be_revived) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(Handle));
    CHECK(!TW_HAS(world, tw_entity_instantiate(world, entity), Handle));
    OK(tw_entity_destroy(world, entity));
    REFUSED(world, TW_ERROR_DEAD_ENTITY, tw_entity_instantiate(world, entity));
    REFUSED(world, TW_ERROR_DEAD_ENTITY, TW_ADD_ZERO(world, entity, Sample));
    REFUSED(world, TW_ERROR_DEAD_ENTITY, tw_query_change_all(QUERY(world, READ(Handle)), ADDING(TW_ZERO(Marked))));
}

WORLD_TEST(singletons, there_must_be_exactly_one) {
    REFUSED(world, TW_ERROR_NOT_SINGLETON, TW_SINGLETON(world, Sample));
    MENTIONS(LAST_MESSAGE(world), "Sample");
    TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(tw_prefab));
    tw_entity entity = TW_SPAWN(world, TW_WITH(Sample, {7}));
    EQUAL(tw_singleton_entity(world, &Sample_type).id, entity.id);
    EQUAL(TW_SINGLETON(world, Sample)->value, 7);
    TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(Marked));
    REFUSED(world, TW_ERROR_NOT_SINGLETON, TW_SINGLETON_MODIFY(world, Sample));
    REFUSED(world, TW_ERROR_NOT_SINGLETON, tw_singleton_entity(world, &Sample_type));
}

WORLD_TEST(singletons, reading_does_not_stamp_and_modifying_does) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Sample));
    uint64_t created = version_of(world);
    CHECK(TW_SINGLETON(world, Sample));
    EQUAL(CHANGE_OF(world, entity, Sample), created);
    CHECK(TW_SINGLETON_MODIFY(world, Sample));
    EQUAL(CHANGE_OF(world, entity, Sample), created + 1);
}

WORLD_TEST(buffers, elements_are_appended_and_replaced_by_entity) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Waypoint), TW_ZERO(A));
    for (int step = 0; step < 5; step++) OK(TW_PUSH(world, entity, Waypoint, {step}));
    EQUAL(CHANGE_OF(world, entity, Waypoint), version_of(world));
    EQUAL(TW_BUFFER_ITEMS(&TW_GET(world, entity, Waypoint)->buffer, Waypoint)[4].step, 4);
    OK(tw_entity_replace(world, entity, &Waypoint_type, &(Waypoint){9}, 1));
    EQUAL(TW_GET(world, entity, Waypoint)->buffer.count, 1);
    EQUAL(TW_BUFFER_ITEMS(&TW_GET(world, entity, Waypoint)->buffer, Waypoint)->step, 9);
    REFUSED(world, TW_ERROR_WRONG_KIND, TW_PUSH(world, entity, A, {1}));
    REFUSED(world, TW_ERROR_MISSING_TYPE, TW_PUSH(world, entity, Fat, {1}));
}

WORLD_TEST(cleanup, a_remnant_exists_but_is_not_alive) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Handle));
    CHECK(tw_entity_is_alive(world, entity));
    OK(tw_entity_destroy(world, entity));
    CHECK(tw_entity_exists(world, entity) && !tw_entity_is_alive(world, entity));
}

WORLD_TEST(kinds, a_singleton_may_be_absent) {
    CHECK(!TW_TRY_SINGLETON(world, Sample));
    TW_SPAWN(world, TW_WITH(Sample, {3}));
    EQUAL(TW_TRY_SINGLETON(world, Sample)->value, 3);
    EQUAL(take_errors(world), 0);
    TW_SPAWN(world, TW_ZERO(Sample));
    REFUSED(world, TW_ERROR_NOT_SINGLETON, tw_singleton_find(world, &Sample_type));
}

WORLD_TEST(kinds, a_buffer_reserves_trims_and_swaps) {
    tw_buffer *buffer = &TW_MODIFY(world, TW_SPAWN(world, TW_ZERO(Waypoint)), Waypoint)->buffer;
    OK(tw_buffer_reserve(world, &Waypoint_type, buffer, 100));
    const void *reserved = tw_buffer_items(buffer);
    for (int i = 0; i < 100; i++) OK(TW_BUFFER_PUSH(world, buffer, Waypoint, {i}));
    CHECK(tw_buffer_items(buffer) == reserved);
    OK(tw_buffer_swap_remove(world, &Waypoint_type, buffer, 1));
    OK(tw_buffer_swap_remove(world, &Waypoint_type, buffer, 98));
    REFUSED(world, TW_ERROR_INVALID, tw_buffer_swap_remove(world, &Waypoint_type, buffer, 98));
    REFUSED(world, TW_ERROR_LIMIT, tw_buffer_reserve(world, &Waypoint_type, buffer, UINT32_MAX));
    OK(tw_buffer_trim(world, &Waypoint_type, buffer));
    EQUAL(buffer->heap_capacity, 98);
    OK(tw_buffer_resize(world, &Waypoint_type, buffer, 2));
    OK(tw_buffer_trim(world, &Waypoint_type, buffer));
    CHECK(!buffer->heap);
    EQUAL(TW_BUFFER_ITEMS(buffer, Waypoint)[1].step, 99);

    OK(tw_buffer_resize(world, &Waypoint_type, buffer, 1000000));
    OK(tw_buffer_resize(world, &Waypoint_type, buffer, 0));
    OK(tw_world_compact(world));
    CHECK(tw_world_inspect(world).memory < 1000000);
}
