/* Ids, names, and adding, removing and setting on single entities. */
#include "support/suite.h"

#include <tickwire/snapshot.h>

WORLD_TEST(entities, ids_are_never_null_and_fit_a_double) {
    CHECK(!tw_entity_exists(world, TW_NULL_ENTITY));
    tw_entity first = tw_entity_create(world, NULL, 0);
    CHECK(first.id != 0 && first.id < 1ull << 53);
    CHECK(tw_entity_exists(world, first));
    EQUAL(archetype_of(world, first).type_count, 0);
}

WORLD_TEST(entities, a_stale_id_never_names_the_entity_that_took_its_slot) {
    tw_entity old = TW_SPAWN(world, TW_WITH(Sample, {1}));
    OK(tw_entity_destroy(world, old));
    tw_entity heir = TW_SPAWN(world, TW_WITH(Sample, {2}));
    EQUAL((uint32_t)heir.id, (uint32_t)old.id);
    EQUAL(heir.id >> 32, (old.id >> 32) + 1);
    CHECK(!tw_entity_exists(world, old) && !TW_HAS(world, old, Sample) && !TW_TRY_GET(world, old, Sample));
    REFUSED(world, TW_ERROR_DEAD_ENTITY, tw_entity_destroy(world, old));
    EQUAL(TW_GET(world, heir, Sample)->value, 2);
}

WORLD_TEST(entities, an_id_that_was_not_given_out_names_nothing) {
    TW_SPAWN(world, TW_ZERO(Sample));
    tw_entity gone = TW_SPAWN(world, TW_ZERO(Sample));
    OK(tw_entity_destroy(world, gone));
    const uint64_t ids[] = {gone.id + (1ull << 32), gone.id + 1, gone.id + 100000, UINT32_MAX, 1, UINT64_MAX};
    for (uint32_t i = 0; i < LENGTH(ids); i++) {
        CHECK(!tw_entity_exists(world, (tw_entity){ids[i]}));
        REFUSED(world, TW_ERROR_DEAD_ENTITY, TW_SET(world, (tw_entity){ids[i]}, Sample, {1}));
    }
}

/* Its two million rounds take too long under a sanitizer. */
Test(entities, a_slot_whose_generations_are_used_up_is_retired, .disabled = SANITIZED) {
    tw_world *world = open_world((tw_world_desc){0});
    tw_entity keeper = tw_entity_create(world, NULL, 0), first = tw_entity_create(world, NULL, 0), entity = first;
    uint64_t last = 0;
    while ((uint32_t)entity.id == (uint32_t)first.id) {
        CHECK(entity.id > last && entity.id < 1ull << 53);
        last = entity.id;
        tw_entity_destroy(world, entity);
        entity = tw_entity_create(world, NULL, 0);
    }
    CHECK(last >> 32 >= (1u << 21) - 2);
    CHECK(tw_entity_exists(world, entity) && tw_entity_exists(world, keeper));
    CHECK(!tw_entity_exists(world, first) && !tw_entity_exists(world, (tw_entity){last}));

    tw_snapshot *snapshot = tw_snapshot_create(world, NULL);
    tw_entity next = tw_entity_create(world, NULL, 0);
    OK(tw_snapshot_restore(world, snapshot, NULL));
    EQUAL(tw_entity_create(world, NULL, 0).id, next.id);
    tw_snapshot_destroy(snapshot);
    close_world(world);
}

WORLD_TEST(entities, names_are_unique_and_go_with_their_entity) {
    tw_entity ship = TW_SPAWN(world, TW_ZERO(Sample)), other = TW_SPAWN(world, TW_ZERO(Sample));
    CHECK(!tw_entity_name(world, ship) && !tw_entity_find(world, "Ship").id);
    char name[] = "Ship";
    OK(tw_entity_set_name(world, ship, name));
    name[0] = '?';
    OK(tw_entity_set_name(world, ship, "Ship"));
    REFUSED(world, TW_ERROR_CONFLICT, tw_entity_set_name(world, other, "Ship"));
    OK(TW_ADD_ZERO(world, ship, Marked));
    SAME_TEXT(tw_entity_name(world, ship), "Ship");
    EQUAL(tw_entity_find(world, "Ship").id, ship.id);

    OK(tw_entity_set_name(world, ship, "Wreck"));
    OK(tw_entity_set_name(world, other, "Ship"));
    OK(tw_entity_destroy(world, ship));
    CHECK(!tw_entity_find(world, "Wreck").id);
    CHECK(!tw_entity_name(world, TW_SPAWN(world, TW_ZERO(Sample))));
    OK(tw_entity_set_name(world, other, NULL));
    CHECK(!tw_entity_name(world, other) && !tw_entity_find(world, "Ship").id);
}

WORLD_TEST(entities, a_name_may_be_given_from_the_text_of_the_present_one) {
    tw_entity ship = TW_SPAWN(world, TW_ZERO(Sample));
    OK(tw_entity_set_name(world, ship, "Old Ship"));
    OK(tw_entity_set_name(world, ship, tw_entity_name(world, ship) + 4));
    SAME_TEXT(tw_entity_name(world, ship), "Ship");
}

WORLD_TEST(entities, new_components_are_zero_empty_and_on_even_in_a_used_row) {
    Waypoint steps[3] = {{1, {0}}, {2, {0}}, {3, {0}}};
    TW_SPAWN(world, TW_ZERO(Shield), TW_ZERO(Waypoint));
    for (int by_adding = 0; by_adding < 2; by_adding++) {
        tw_entity used = TW_SPAWN(world, TW_WITH(Shield, {9}), TW_ITEMS(Waypoint, steps, 3));
        OK(tw_entity_enable(world, used, &Shield_type, false));
        OK(tw_entity_destroy(world, used));

        tw_entity fresh =
            by_adding ? tw_entity_create(world, NULL, 0) : TW_SPAWN(world, TW_ZERO(Shield), TW_ZERO(Waypoint));
        OK(TW_ADD_ZERO(world, fresh, Waypoint));
        OK(TW_ADD_ZERO(world, fresh, Shield));
        EQUAL(TW_GET(world, fresh, Shield)->value, 0);
        EQUAL(TW_GET(world, fresh, Waypoint)->buffer.count, 0);
        CHECK(tw_entity_is_enabled(world, fresh, &Shield_type));
    }
}

WORLD_TEST(entities, adding_a_type_that_is_there_only_sets_a_given_value) {
    tw_entity entity = TW_SPAWN(world, TW_WITH(Shield, {1}));
    OK(tw_entity_enable(world, entity, &Shield_type, false));
    uint64_t state = state_digest(world), order = order_of(world, entity);
    OK(TW_ADD_ZERO(world, entity, Shield));
    EQUAL(state_digest(world), state);
    OK(TW_ADD(world, entity, Shield, {2}));
    EQUAL(TW_GET(world, entity, Shield)->value, 2);
    CHECK(!tw_entity_is_enabled(world, entity, &Shield_type));
    EQUAL(order_of(world, entity), order);
}

WORLD_TEST(entities, removing_a_missing_type_does_nothing) {
    tw_entity entity = TW_SPAWN(world, TW_WITH(Sample, {1}));
    TW_SPAWN(world, TW_ZERO(Marked));
    uint64_t state = state_digest(world);
    OK(TW_REMOVE(world, entity, Marked));
    OK(TW_REMOVE(world, entity, Position));
    EQUAL(state_digest(world), state);
}

WORLD_TEST(entities, values_survive_moves) {
    tw_entity entity = TW_SPAWN(world, TW_WITH(Position, {1, 2}), TW_WITH(Sample, {3}));
    OK(TW_ADD(world, entity, Health, {4, entity}));
    OK(TW_REMOVE(world, entity, Sample));
    CHECK(!TW_HAS(world, entity, Sample));
    EQUAL(TW_GET(world, entity, Position)->y, 2);
    EQUAL(TW_GET(world, entity, Health)->attacker.id, entity.id);
}

WORLD_TEST(entities, a_value_may_come_from_a_row_that_the_call_itself_moves) {
    tw_entity entities[3];
    SPAWN_MANY(world, 3, entities, TW_VALUES(A, ((A[]){{10}, {11}, {12}})));
    OK(tw_entity_add(world, entities[0], &B_type, TW_GET(world, entities[0], A)));
    EQUAL(TW_GET(world, entities[0], B)->value, 10);
    OK(tw_entity_set(world, entities[0], &B_type, TW_GET(world, entities[0], B)));
    tw_component component = {&C_type, TW_GET(world, entities[2], A), 0, false};
    OK(tw_entities_change(world, (tw_entity[]){entities[2], entities[1]}, 2, &(tw_change){&component, 1, NULL, 0}));
    EQUAL(TW_GET(world, entities[1], C)->value, 12);
    EQUAL(TW_GET(world, entities[2], C)->value, 12);
}

WORLD_TEST(entities, ids_may_come_from_the_chunk_that_the_call_empties) {
    tw_entity entities[10];
    SPAWN_MANY(world, 10, entities, TW_ZERO(A));
    tw_chunk_info chunk = tw_chunk_inspect(world, chunk_of(world, entities[0]));
    OK(tw_entities_change(world, chunk.entities, chunk.count, ADDING(TW_ZERO(B))));
    EQUAL(COUNT(world, READ(B)), 10);
    chunk = tw_chunk_inspect(world, chunk_of(world, entities[0]));
    OK(tw_entities_destroy(world, chunk.entities, chunk.count));
    EQUAL(tw_world_inspect(world).entities, 0);
}

WORLD_TEST(entities, many_are_created_at_once_with_one_value_or_one_each) {
    Sample samples[300];
    tw_entity entities[300];
    for (int i = 0; i < 300; i++) samples[i].value = i;
    SPAWN_MANY(world, 300, entities, TW_VALUES(Sample, samples), TW_WITH(Position, {5, 6}));
    for (int i = 0; i < 300; i++) {
        EQUAL(TW_GET(world, entities[i], Sample)->value, i);
        EQUAL(TW_GET(world, entities[i], Position)->y, 6);
    }
    uint64_t state = state_digest(world);
    SPAWN_MANY(world, 0, NULL, TW_ZERO(Sample));
    OK(tw_entities_destroy(world, NULL, 0));
    OK(tw_entities_change(world, NULL, 0, ADDING(TW_ZERO(Sample))));
    OK(tw_entities_instantiate(world, entities[0], 0, NULL));
    EQUAL(state_digest(world), state);
}

WORLD_TEST(entities, several_additions_and_removals_are_one_move) {
    tw_entity entity = TW_SPAWN(world, TW_WITH(A, {1}), TW_ZERO(Marked));
    uint32_t archetypes = tw_archetype_count(world);
    uint64_t version = version_of(world);
    tw_change change = {TW_COMPONENTS(TW_WITH(B, {2}), TW_WITH(Cell, {3})), (const tw_type *[]){&Marked_type}, 1};
    OK(tw_entities_change(world, &entity, 1, &change));
    EQUAL(tw_archetype_count(world), archetypes + 1);
    EQUAL(version_of(world), version + 1);
    EQUAL(COUNT(world, READ(A), READ(B), WHERE(Cell, 3), NONE(Marked)), 1);
}

WORLD_TEST(entities, an_entity_that_is_listed_twice_is_changed_or_destroyed_once) {
    tw_entity first = TW_SPAWN(world, TW_ZERO(A)), second = TW_SPAWN(world, TW_ZERO(A));
    TW_SPAWN(world, TW_ZERO(A));
    OK(tw_entities_change(world, (tw_entity[]){first, second, first}, 3, ADDING(TW_ZERO(B))));
    EQUAL(COUNT(world, READ(B)), 2);
    OK(tw_entities_destroy(world, (tw_entity[]){second, first, second}, 3));
    EQUAL(tw_world_inspect(world).entities, 1);
}

WORLD_TEST(entities, a_name_is_valid_utf8) {
    tw_entity ship = TW_SPAWN(world, TW_ZERO(Sample));
    OK(tw_entity_set_name(world, ship, "\xc3\xa9 \xe8\x88\xb9 \xf0\x9f\x9a\x80"));
    const char *broken[] = {"\x80", "\xc3", "\xc3(", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff"};
    for (uint32_t i = 0; i < LENGTH(broken); i++)
        REFUSED(world, TW_ERROR_INVALID, tw_entity_set_name(world, ship, broken[i]));
}

WORLD_TEST(entities, a_value_may_come_from_the_block_that_the_call_makes_grow) {
    tw_entity first = TW_SPAWN(world, TW_WITH(A, {7}), TW_WITH(B, {8})), copies[300];
    for (int i = 0; i < 300; i++) {
        tw_entity entity = TW_SPAWN(world, TW_ZERO(A));
        OK(tw_entity_add(world, entity, &B_type, TW_GET(world, first, B)));
        EQUAL(TW_GET(world, entity, B)->value, 8);
    }
    SPAWN_MANY(world, 300, copies, {&A_type, TW_GET(world, first, A)}, {&B_type, TW_GET(world, first, B)});
    EQUAL(TW_GET(world, copies[299], A)->value * TW_GET(world, copies[299], B)->value, 7 * 8);
}

WORLD_TEST(entities, a_change_may_swap_the_values_of_one_entity) {
    tw_entity entity = TW_SPAWN(world, TW_WITH(A, {1}), TW_WITH(B, {2}));
    tw_component swapped[] = {{&A_type, TW_GET(world, entity, B)}, {&B_type, TW_GET(world, entity, A)}};
    OK(tw_entities_change(world, &entity, 1, &(tw_change){swapped, 2}));
    EQUAL(TW_GET(world, entity, A)->value, 2);
    EQUAL(TW_GET(world, entity, B)->value, 1);
}
