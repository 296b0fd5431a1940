/* What the world's hash covers, and what it leaves out. */
#include "support/suite.h"

#define HASH_MOVES(world, ...)                       \
    do {                                             \
        uint64_t hash_before = tw_world_hash(world); \
        OK(__VA_ARGS__);                             \
        CHECK(tw_world_hash(world) != hash_before);  \
    } while (0)

WORLD_TEST(hash, covers_values_bits_names_and_types) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Shield), TW_ZERO(Waypoint), TW_ZERO(Cell), TW_ZERO(Bounds));
    HASH_MOVES(world, TW_SET(world, entity, Shield, {1}));
    HASH_MOVES(world, TW_SET(world, entity, Cell, {1}));
    HASH_MOVES(world, TW_SET(world, entity, Bounds, {1}));
    HASH_MOVES(world, tw_entity_enable(world, entity, &Shield_type, false));
    HASH_MOVES(world, tw_entity_set_name(world, entity, "Ship"));
    HASH_MOVES(world, TW_ADD_ZERO(world, entity, Marked));
    for (int i = 0; i < 4; i++) {
        HASH_MOVES(world, TW_BUFFER_PUSH(world, &TW_MODIFY(world, entity, Waypoint)->buffer, Waypoint, {0}));
    }
}

static uint64_t hash_with_filling(int filling) {
    tw_world *world = open_world((tw_world_desc){.first_version = (uint64_t)filling});
    if (filling) CHECK(tw_type_register(world, &Position_type) && tw_type_register(world, &Waypoint_type));
    Health health;
    memset(&health, filling, sizeof health);
    health.points = 1;
    health.attacker = TW_NULL_ENTITY;
    tw_entity entity = TW_SPAWN(world, {&Health_type, &health, 0, false}, TW_ZERO(Waypoint));
    tw_buffer *buffer = &TW_MODIFY(world, entity, Waypoint)->buffer;
    if (filling) OK(tw_buffer_resize(world, &Waypoint_type, buffer, 50));
    OK(tw_buffer_resize(world, &Waypoint_type, buffer, 1));
    if (filling) {
        OK(TW_ADD_ZERO(world, entity, Marked));
        OK(TW_REMOVE(world, entity, Marked));
        run_ticks(world, 2);
    }
    uint64_t hash = tw_world_hash(world);
    close_world(world);
    return hash;
}

Test(hash, leaves_out_padding_versions_spare_room_and_unused_types) {
    EQUAL(hash_with_filling(0x5a), hash_with_filling(0));
}

WORLD_TEST(hash, a_types_share_tells_which_type_differs) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B));
    uint64_t of_a = tw_type_hash(world, &A_type), of_b = tw_type_hash(world, &B_type);
    OK(TW_SET(world, entity, B, {1}));
    EQUAL(tw_type_hash(world, &A_type), of_a);
    CHECK(tw_type_hash(world, &B_type) != of_b);
}

typedef struct Label {
    char text[12];
    int8_t rank;
    int32_t size;
} Label;
TW_SHARED(Label, (text), (rank), (size));

WORLD_TEST(hash, shared_values_that_differ_only_in_padding_are_one_value) {
    tw_entity entities[2];
    for (int i = 0; i < 2; i++) {
        Label label;
        memset(&label, i * 0x55, sizeof label);
        strncpy(label.text, "north", sizeof label.text);
        label.rank = 1;
        label.size = 2;
        entities[i] = tw_entity_create(world, &(tw_component){.type = &Label_type, .value = &label}, 1);
    }
    EQUAL(chunk_of(world, entities[1]), chunk_of(world, entities[0]));
}
