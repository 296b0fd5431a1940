/* Hidden entities, copies and linked groups. */
#include "support/suite.h"

WORLD_TEST(prefabs, prefabs_and_disabled_entities_are_hidden_unless_named_or_included) {
    SPAWN_MANY(world, 1, NULL, TW_ZERO(Sample));
    SPAWN_MANY(world, 2, NULL, TW_ZERO(Sample), TW_ZERO(tw_prefab));
    SPAWN_MANY(world, 4, NULL, TW_ZERO(Sample), TW_ZERO(tw_disabled));
    SPAWN_MANY(world, 8, NULL, TW_ZERO(Sample), TW_ZERO(tw_prefab), TW_ZERO(tw_disabled));
    EQUAL(COUNT(world, READ(Sample)), 1);
    EQUAL(COUNT(world, READ(tw_prefab)), 2);
    EQUAL(COUNT(world, READ(Sample), TERM(TW_OPTIONAL, tw_disabled, 0)), 5);
    EQUAL(COUNT(world, ANY(tw_prefab), ANY(tw_disabled)), 14);
    EQUAL(tw_query_count(QUERY_WITH(world, TW_INCLUDE_PREFABS, READ(Sample))), 3);
    EQUAL(tw_query_count(QUERY_WITH(world, TW_INCLUDE_DISABLED, READ(Sample))), 5);
    EQUAL(tw_query_count(QUERY_WITH(world, TW_INCLUDE_PREFABS | TW_INCLUDE_DISABLED, READ(Sample))), 15);
}

WORLD_TEST(prefabs, copies_have_the_values_and_buffers_of_their_own_but_no_name_or_prefab_tag) {
    Waypoint route[3] = {{1, {0}}, {2, {0}}, {3, {0}}};
    tw_entity prefab =
        TW_SPAWN(world, TW_ZERO(tw_prefab), TW_WITH(Sample, {7}), TW_WITH(Cell, {8}), TW_ITEMS(Waypoint, route, 3));
    OK(tw_entity_set_name(world, prefab, "Scout"));
    tw_entity copies[300];
    OK(tw_entities_instantiate(world, prefab, 300, copies));
    EQUAL(COUNT(world, READ(Sample), WHERE(Cell, 8)), 300);
    TW_BUFFER_ITEMS(&TW_MODIFY(world, copies[0], Waypoint)->buffer, Waypoint)[2].step = 99;
    OK(tw_entity_destroy(world, prefab));
    for (int i = 1; i < 300; i++) {
        EQUAL(TW_GET(world, copies[i], Sample)->value, 7);
        EQUAL(TW_BUFFER_ITEMS(&TW_GET(world, copies[i], Waypoint)->buffer, Waypoint)[2].step, 3);
        CHECK(!tw_entity_name(world, copies[i]));
    }
}

static void link_to(tw_world *world, tw_entity owner, tw_entity member) {
    OK(TW_ADD_ZERO(world, owner, tw_linked));
    OK(TW_BUFFER_PUSH(world, &TW_MODIFY(world, owner, tw_linked)->buffer, tw_linked, {member}));
}

static tw_entity member_of(tw_world *world, tw_entity owner, uint32_t index) {
    const tw_buffer *members = &TW_GET(world, owner, tw_linked)->buffer;
    CHECK(index < members->count);
    return TW_BUFFER_ITEMS(members, tw_linked)[index].entity;
}

WORLD_TEST(linked_groups, references_within_the_group_point_within_each_copy) {
    tw_entity outsider = TW_SPAWN(world, TW_ZERO(Marked)), ship = TW_SPAWN(world, TW_ZERO(tw_prefab));
    Waypoint route[3] = {{0, outsider}, {1, {0}}, {2, ship}};
    tw_entity turret = TW_SPAWN(world, TW_ZERO(tw_prefab), TW_WITH(Health, {1, ship}), TW_ITEMS(Waypoint, route, 3));
    OK(TW_ADD(world, ship, Health, {2, turret}));
    link_to(world, ship, turret);

    tw_entity ships[200];
    OK(tw_entities_instantiate(world, ship, 200, ships));
    EQUAL(COUNT(world, READ(Health)), 400);
    for (int i = 0; i < 200; i++) {
        tw_entity own = member_of(world, ships[i], 0);
        EQUAL(TW_GET(world, ships[i], Health)->attacker.id, own.id);
        EQUAL(TW_GET(world, own, Health)->attacker.id, ships[i].id);
        const Waypoint *copied = TW_BUFFER_ITEMS(&TW_GET(world, own, Waypoint)->buffer, Waypoint);
        CHECK(copied[0].target.id == outsider.id && !copied[1].target.id && copied[2].target.id == ships[i].id);
    }
    EQUAL(TW_GET(world, turret, Health)->attacker.id, ship.id);
}

typedef struct Pair {
    int8_t kind;
    tw_entity ends[2];
} Pair;
TW_STRUCT(Pair, (kind), (ends));

typedef struct Wiring {
    Pair pairs[2];
    uint64_t number;
} Wiring;
TW_COMPONENT(Wiring, (pairs, Pair), (number));

WORLD_TEST(linked_groups, references_are_found_in_nested_arrays_and_numbers_are_left_alone) {
    tw_entity owner = TW_SPAWN(world, TW_ZERO(Wiring)), member = TW_SPAWN(world, TW_ZERO(Marked));
    link_to(world, owner, member);
    OK(TW_SET(world, owner, Wiring, {.pairs[1].ends = {owner, member}, .number = member.id}));
    tw_entity copy = tw_entity_instantiate(world, owner);
    const Wiring *wiring = TW_GET(world, copy, Wiring);
    EQUAL(wiring->pairs[1].ends[0].id, copy.id);
    EQUAL(wiring->pairs[1].ends[1].id, member_of(world, copy, 0).id);
    EQUAL(wiring->number, member.id);
}

typedef struct Squad {
    tw_entity leader;
} Squad;
TW_SHARED(Squad, (leader));

Test(linked_groups, under_rules_1_a_shared_value_stays_shared_with_the_original) {
    tw_world *world = open_world((tw_world_desc){.rules = TW_RULES_1});
    tw_entity leader = TW_SPAWN(world, TW_ZERO(Marked));
    link_to(world, leader, TW_SPAWN(world, TW_WITH(Squad, {leader})));
    tw_entity copies[3];
    OK(tw_entities_instantiate(world, leader, 3, copies));
    for (int i = 0; i < 3; i++) EQUAL(TW_GET(world, member_of(world, copies[i], 0), Squad)->leader.id, leader.id);
    close_world(world);
}

WORLD_TEST(linked_groups, members_are_disabled_and_destroyed_with_their_owner) {
    tw_entity entities[4];
    SPAWN_MANY(world, 4, entities, TW_ZERO(Sample));
    link_to(world, entities[0], entities[1]);
    link_to(world, entities[0], entities[2]);
    OK(tw_entity_activate(world, entities[0], false));
    EQUAL(COUNT(world, READ(Sample)), 1);
    OK(tw_entity_activate(world, entities[0], true));
    EQUAL(COUNT(world, READ(Sample)), 4);
    OK(TW_ADD_ZERO(world, entities[2], Known));
    OK(tw_query_destroy_all(QUERY(world, READ(tw_linked))));
    EQUAL(COUNT(world, READ(Sample)), 1);
    CHECK(!tw_entity_exists(world, entities[1]) && archetype_of(world, entities[2]).remnant);
}

WORLD_TEST(linked_groups, the_owner_itself_repeats_rings_and_dead_members_do_no_harm) {
    tw_entity entities[3];
    SPAWN_MANY(world, 3, entities, TW_ZERO(Sample));
    const int members[] = {0, 1, 1, 2};
    for (uint32_t i = 0; i < LENGTH(members); i++) link_to(world, entities[0], entities[members[i]]);
    link_to(world, entities[1], entities[0]);
    OK(tw_entity_destroy(world, entities[2]));
    tw_entity copy = tw_entity_instantiate(world, entities[0]);
    EQUAL(tw_world_inspect(world).entities, 4);
    OK(tw_entity_activate(world, copy, false));
    OK(tw_entity_destroy(world, entities[0]));
    EQUAL(COUNT(world, READ(tw_disabled)), 2);
    EQUAL(tw_world_inspect(world).entities, 2);
}

WORLD_TEST(prefabs, a_copy_can_be_given_components_as_it_is_created) {
    Waypoint route[3] = {{1}, {2}, {3}};
    tw_entity prefab = TW_SPAWN(world, TW_ZERO(tw_prefab), TW_WITH(A, {1}), TW_WITH(B, {2}), TW_WITH(Team, {3}),
                                TW_WITH(Shield, {4}), TW_ITEMS(Waypoint, route, 3));
    OK(tw_entity_enable(world, prefab, &Shield_type, false));
#define OWN                                                                                     \
    TW_WITH(A, {10}), TW_ZERO(B), TW_WITH(Team, {30}), TW_WITH(Shield, {40}), TW_WITH(C, {50}), \
        TW_ITEMS(Waypoint, route, 0)
    tw_entity direct = TW_INSTANTIATE(world, prefab, OWN);
    tw_commands *commands = tw_world_commands(world);
    OK(tw_cmd_set_name(commands, TW_CMD_INSTANTIATE(commands, prefab, OWN), "deferred"));
    OK(tw_world_playback(world));
    tw_entity copies[] = {direct, tw_entity_find(world, "deferred")};
    for (tw_entity *copy = copies; copy < copies + 2; copy++) {
        EQUAL(TW_GET(world, *copy, A)->value, 10);
        EQUAL(TW_GET(world, *copy, B)->value, 2);
        EQUAL(TW_GET(world, *copy, Team)->value, 30);
        EQUAL(TW_GET(world, *copy, Shield)->value, 40);
        EQUAL(TW_GET(world, *copy, C)->value, 50);
        EQUAL(TW_GET(world, *copy, Waypoint)->buffer.count, 0);
        CHECK(!tw_entity_is_enabled(world, *copy, &Shield_type));
    }
    EQUAL(TW_GET(world, prefab, A)->value, 1);
    REFUSED(world, TW_ERROR_INVALID, TW_INSTANTIATE(world, prefab, TW_ZERO(A), TW_ZERO(A)));
}

WORLD_TEST(prefabs, an_original_may_lie_in_a_block_that_grows_for_its_copies) {
    tw_entity original = TW_SPAWN(world, TW_WITH(A, {7}), TW_ITEMS(Waypoint, &(Waypoint){8}, 1)), copies[1000];
    OK(tw_entities_instantiate(world, original, 1000, copies));
    EQUAL(TW_GET(world, copies[999], A)->value, 7);
    EQUAL(TW_BUFFER_ITEMS(&TW_GET(world, copies[999], Waypoint)->buffer, Waypoint)->step, 8);
}

WORLD_TEST(prefabs, a_value_given_to_a_copy_is_not_redirected) {
    tw_entity original = TW_SPAWN(world, TW_ZERO(tw_linked), TW_ZERO(Waypoint));
    OK(TW_PUSH(world, original, Waypoint, {1, original}));
    tw_entity copy = TW_INSTANTIATE(world, original, TW_WITH(Health, {1, original}), TW_ZERO(Waypoint));
    EQUAL(TW_GET(world, copy, Health)->attacker.id, original.id);
    EQUAL(TW_BUFFER_ITEMS(&TW_GET(world, copy, Waypoint)->buffer, Waypoint)->target.id, copy.id);
}

WORLD_TEST(prefabs, a_copy_does_not_list_dead_members) {
    tw_entity dead = TW_SPAWN(world, TW_ZERO(A)), remnant = TW_SPAWN(world, TW_ZERO(Known)),
              alive = TW_SPAWN(world, TW_ZERO(B));
    tw_linked members[] = {{dead}, {remnant}, {alive}};
    tw_entity owner = TW_SPAWN(world, TW_ITEMS(tw_linked, members, 3));
    OK(tw_entities_destroy(world, (tw_entity[]){dead, remnant}, 2));
    const tw_buffer *links = &TW_GET(world, tw_entity_instantiate(world, owner), tw_linked)->buffer;
    EQUAL(links->count, 1);
    tw_entity copy = TW_BUFFER_ITEMS(links, tw_linked)->entity;
    CHECK(copy.id != alive.id && TW_HAS(world, copy, B));
}

typedef struct Band {
    tw_entity leader, rival;
} Band;
TW_SHARED(Band, (leader), (rival));

WORLD_TEST(prefabs, entity_fields_in_shared_values_point_within_each_copy) {
    tw_entity spare[7], copies[5], rival = TW_SPAWN(world, TW_ZERO(A)), leader = TW_SPAWN(world, TW_ZERO(tw_linked));
    OK(TW_ADD(world, leader, Band, {leader, rival}));
    for (int i = 0; i < 2; i++)
        OK(TW_PUSH(world, leader, tw_linked, {TW_SPAWN(world, TW_WITH(Band, {leader, rival}))}));
    SPAWN_MANY(world, 7, spare, TW_ZERO(A));
    OK(tw_entities_destroy(world, spare, 7)); /* So some copies get used ids, and some new ones. */
    OK(tw_entities_instantiate(world, leader, 5, copies));
    for (int i = 0; i < 5; i++) {
        const tw_linked *members = TW_BUFFER_ITEMS(&TW_GET(world, copies[i], tw_linked)->buffer, tw_linked);
        EQUAL(TW_GET(world, copies[i], Band)->leader.id, copies[i].id);
        EQUAL(TW_GET(world, members[1].entity, Band)->leader.id, copies[i].id);
        EQUAL(TW_GET(world, members[1].entity, Band)->rival.id, rival.id);
        EQUAL(chunk_of(world, members[0].entity), chunk_of(world, members[1].entity));
    }
    EQUAL(tw_shared_values(world, &Band_type, NULL, 0), 6);
    EQUAL(TW_GET(world, TW_INSTANTIATE(world, leader, TW_WITH(Band, {leader, rival})), Band)->leader.id, leader.id);
}
