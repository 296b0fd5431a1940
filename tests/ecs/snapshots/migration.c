/* Restoring into a world whose types have changed. */
#include "stored.h"
#include "support/suite.h"

#include <math.h>

#define FIELDS(...) .fields = (tw_field[]){__VA_ARGS__}, .field_count = LENGTH((tw_field[]){__VA_ARGS__})
#define CONSTANTS(...) .constants = (tw_constant[]){__VA_ARGS__}, .constant_count = LENGTH((tw_constant[]){__VA_ARGS__})
#define THING(...) (&(tw_type){"Thing", __VA_ARGS__})
#define ONE(...) THING(FIELDS({"x", __VA_ARGS__}))

enum { KEEPS = false, LOSES = true, ENTITIES = 200 };

/* A world that was restored from another's snapshot. */
typedef struct heir {
    tw_world *world;
    tw_entity entities[ENTITIES];
    char differences[1024];
} heir;

static const tw_type *declared;

static void declare(tw_world *world) {
    if (declared) tw_type_register(world, declared);
    tw_type_register(world, &Sample_type);
}

static tw_world *open_declaring(const tw_type *type) {
    static const tw_module module = {TW_ABI, "game", declare};
    tw_world *world = open_world((tw_world_desc){0});
    declared = type;
    OK(tw_module_setup(world, &module));
    return world;
}

static void note_difference(void *context, const char *difference, bool loses_data) {
    char *text = context;
    sprintf(text + strlen(text), "%s%s; ", difference, loses_data ? " (loses data)" : "");
}

/* Restores `old_world`, which it closes, into one that declares `new_type`. A loss needs leave, and nothing else does.
 */
static void inherit(heir *result, tw_world *old_world, const tw_type *new_type, bool loses) {
    stored bytes = store_world(old_world);
    close_world(old_world);
    tw_world *world = result->world = open_declaring(new_type);
    if (loses) {
        REFUSED(world, TW_ERROR_DATA_LOSS, restore_stored(world, &bytes, NULL));
        MENTIONS(LAST_MESSAGE(world), "Thing");
    }
    result->differences[0] = 0;
    tw_error error = restore_stored(world, &bytes, &(tw_restore_desc){loses, note_difference, result->differences});
    if (error) FAIL("%s", LAST_MESSAGE(world));
    EQUAL(strstr(result->differences, "(loses data)") != NULL, loses);
    free_stored(&bytes);
}

static void migrate(heir *result, tw_component old, const tw_type *new_type, bool loses) {
    tw_world *world = open_declaring(old.type);
    SPAWN_MANY(world, ENTITIES, result->entities, old, TW_WITH(Sample, {7}));
    inherit(result, world, new_type, loses);
    for (int i = 0; i < ENTITIES; i++) EQUAL(TW_GET(result->world, result->entities[i], Sample)->value, 7);
}

static void finish(heir *result) {
    exercise(result->world);
    close_world(result->world);
}

/* The new value's first `size` bytes are those expected. */
static void check_value(const tw_type *old_type, const void *old, const tw_type *new_type, const void *expected,
                        size_t size, bool loses) {
    heir result;
    migrate(&result, (tw_component){.type = old_type, .value = old}, new_type, loses);
    for (int i = 0; i < ENTITIES; i++) {
        const void *value = tw_entity_get(result.world, result.entities[i], new_type);
        if (memcmp(value, expected, size) != 0) FAIL("a wrong value after: %s", result.differences);
    }
    finish(&result);
}

#define CHECK_VALUE(old_type, old, new_type, expected, loses) \
    (set_circumstances("line %d", __LINE__),                  \
     check_value(old_type, &(old), new_type, &(expected), sizeof(expected), loses))

#define INTS(...) ((int32_t[]){__VA_ARGS__})
#define INT(name) \
    { name, TW_FIELD_I32 }

Test(migration, fields_are_matched_by_name_and_new_ones_are_zero) {
    const tw_type *old = THING(FIELDS(INT("x"), INT("y")));
    CHECK_VALUE(old, INTS(1, 2), THING(FIELDS(INT("y"), INT("x"))), INTS(2, 1), KEEPS);
    CHECK_VALUE(old, INTS(1, 2), THING(FIELDS(INT("x"), INT("added"), INT("y"))), INTS(1, 0, 2), KEEPS);
    CHECK_VALUE(old, INTS(1, 2), THING(FIELDS(INT("y"))), INTS(2), LOSES);
    CHECK_VALUE(old, INTS(1, 2), THING(FIELDS(INT("x"), INT("renamed"))), INTS(1, 0), LOSES);
}

Test(migration, each_difference_is_told) {
    heir result;
    migrate(&result, (tw_component){.type = THING(FIELDS(INT("x"), INT("y"))), .value = INTS(1, 2)},
            THING(FIELDS(INT("x"), INT("armor"))), LOSES);
    MENTIONS(result.differences, "Thing.armor: added;");
    MENTIONS(result.differences, "Thing.y");
    OMITS(result.differences, "Thing.x");
    finish(&result);
}

Test(migration, a_wider_number_keeps_its_value) {
    CHECK_VALUE(ONE(TW_FIELD_I8), (int8_t){-5}, ONE(TW_FIELD_I64), (int64_t){-5}, KEEPS);
    CHECK_VALUE(ONE(TW_FIELD_U32), (uint32_t){UINT32_MAX}, ONE(TW_FIELD_I64), (int64_t){UINT32_MAX}, KEEPS);
    CHECK_VALUE(ONE(TW_FIELD_F32), (float){0.1f}, ONE(TW_FIELD_F64), (double){0.1f}, KEEPS);
    CHECK_VALUE(ONE(TW_FIELD_I16), (int16_t){-300}, ONE(TW_FIELD_F32), (float){-300}, KEEPS);
    CHECK_VALUE(ONE(TW_FIELD_BOOL), (bool){true}, ONE(TW_FIELD_I32), (int32_t){1}, KEEPS);
}

Test(migration, a_narrower_number_is_clamped) {
    CHECK_VALUE(ONE(TW_FIELD_I32), (int32_t){300}, ONE(TW_FIELD_I8), (int8_t){127}, LOSES);
    CHECK_VALUE(ONE(TW_FIELD_I64), (int64_t){INT64_MIN}, ONE(TW_FIELD_I16), (int16_t){INT16_MIN}, LOSES);
    CHECK_VALUE(ONE(TW_FIELD_I8), (int8_t){-1}, ONE(TW_FIELD_U64), (uint64_t){0}, LOSES);
    CHECK_VALUE(ONE(TW_FIELD_U64), (uint64_t){UINT64_MAX}, ONE(TW_FIELD_I64), (int64_t){INT64_MAX}, LOSES);
    CHECK_VALUE(ONE(TW_FIELD_F64), (double){1e30}, ONE(TW_FIELD_I64), (int64_t){INT64_MAX}, LOSES);
    CHECK_VALUE(ONE(TW_FIELD_F32), (float){NAN}, ONE(TW_FIELD_I32), (int32_t){0}, LOSES);
    CHECK_VALUE(ONE(TW_FIELD_F64), (double){0.1}, ONE(TW_FIELD_F32), (float){0.1f}, LOSES);
    CHECK_VALUE(ONE(TW_FIELD_I32), (int32_t){(1 << 24) + 1}, ONE(TW_FIELD_F32), (float){1 << 24}, LOSES);
}

Test(migration, a_field_of_an_unrelated_kind_starts_at_zero) {
    CHECK_VALUE(ONE(TW_FIELD_U64), (uint64_t){1}, ONE(TW_FIELD_ENTITY), (uint64_t){0}, LOSES);
    CHECK_VALUE(ONE(TW_FIELD_STRING, .count = 4), "abc", ONE(TW_FIELD_I32), (int32_t){0}, LOSES);
    CHECK_VALUE(ONE(TW_FIELD_I32), (int32_t){1}, ONE(TW_FIELD_NESTED, &A_type), (int32_t){0}, LOSES);
}

Test(migration, arrays_and_strings_grow_with_zeros_and_shrink_from_the_end) {
    CHECK_VALUE(ONE(TW_FIELD_I32, .count = 2), INTS(1, 2), ONE(TW_FIELD_I32, .count = 3), INTS(1, 2, 0), KEEPS);
    CHECK_VALUE(ONE(TW_FIELD_I32, .count = 3), INTS(1, 2, 3), ONE(TW_FIELD_I32, .count = 2), INTS(1, 2), LOSES);
    CHECK_VALUE(ONE(TW_FIELD_STRING, .count = 4), "abc", ONE(TW_FIELD_STRING, .count = 6), "abc\0\0", KEEPS);
    CHECK_VALUE(ONE(TW_FIELD_STRING, .count = 6), "abcde", ONE(TW_FIELD_STRING, .count = 4), "abc", LOSES);
    CHECK_VALUE(ONE(TW_FIELD_STRING, .count = 6), "ab\xc3\xa9!", ONE(TW_FIELD_STRING, .count = 4), "ab", LOSES);
}

Test(migration, nested_structs_are_matched_field_by_field) {
    const tw_type old = {"Inner", TW_KIND_STRUCT, FIELDS(INT("a"), INT("b"))};
    const tw_type grown = {"Inner", TW_KIND_STRUCT, FIELDS(INT("c"), INT("b"), INT("a"))};
    const tw_type shrunk = {"Inner", TW_KIND_STRUCT, FIELDS(INT("b"))};
    const tw_type *pair = ONE(TW_FIELD_NESTED, &old, .count = 2);
    CHECK_VALUE(pair, INTS(1, 2, 3, 4), ONE(TW_FIELD_NESTED, &grown, .count = 2), INTS(0, 2, 1, 0, 4, 3), KEEPS);
    CHECK_VALUE(pair, INTS(1, 2, 3, 4), ONE(TW_FIELD_NESTED, &shrunk, .count = 2), INTS(2, 4), LOSES);
}

Test(migration, enum_constants_are_matched_by_name) {
    const tw_type old = {"Mode", TW_KIND_ENUM, CONSTANTS({"IDLE", 0}, {"CHASE", 1}, {"FLEE", 2})};
    const tw_type moved = {"Mode", TW_KIND_ENUM, CONSTANTS({"IDLE", 0}, {"SLEEP", 1}, {"FLEE", 5}, {"CHASE", 2})};
    const tw_type fewer = {"Mode", TW_KIND_ENUM, CONSTANTS({"IDLE", 0}, {"FLEE", 1})};
    const tw_type *modes = ONE(TW_FIELD_NESTED, &old, .count = 3);
    CHECK_VALUE(modes, INTS(0, 1, 2), ONE(TW_FIELD_NESTED, &moved, .count = 3), INTS(0, 2, 5), KEEPS);
    CHECK_VALUE(modes, INTS(0, 1, 2), ONE(TW_FIELD_NESTED, &fewer, .count = 3), INTS(0, 0, 1), LOSES);
    CHECK_VALUE(modes, INTS(77, -1, 1), ONE(TW_FIELD_NESTED, &moved, .count = 3), INTS(77, -1, 2), KEEPS);
}

Test(migration, a_type_that_grows_past_its_chunks_is_spread_over_more) {
    CHECK_VALUE(ONE(TW_FIELD_I32), INTS(5), ONE(TW_FIELD_I32, .count = 1000), INTS(5, 0), KEEPS);
    CHECK_VALUE(THING(FIELDS(INT("x"), {"y", TW_FIELD_I8, .count = 1000})), (int32_t[251]){5}, ONE(TW_FIELD_I32),
                INTS(5), LOSES);
}

Test(migration, flags_can_come_and_go) {
    const tw_type *plain = ONE(TW_FIELD_I32);
    const tw_type *flagged = THING(.flags = TW_ENABLEABLE | TW_TRACK_ROWS | TW_CLEANUP, FIELDS(INT("x")));
    heir result;
    migrate(&result, (tw_component){.type = plain, .value = INTS(5)}, flagged, KEEPS);
    EQUAL(COUNT(result.world, {flagged, TW_ALL, TW_CHANGED}), ENTITIES);
    finish(&result);
    CHECK_VALUE(THING(.flags = TW_TRACK_ROWS, FIELDS(INT("x"))), INTS(5), plain, INTS(5), KEEPS);
    CHECK_VALUE(flagged, INTS(5), plain, INTS(5), LOSES);
}

Test(migration, a_buffers_elements_are_converted_whatever_is_inline) {
    const tw_type *old = THING(TW_KIND_BUFFER, .inline_capacity = 2, FIELDS(INT("x")));
    for (uint32_t capacity = 1; capacity <= 4; capacity += 3) {
        const tw_type *wider = THING(TW_KIND_BUFFER, .inline_capacity = capacity, FIELDS(INT("y"), INT("x")));
        heir result;
        migrate(&result, (tw_component){old, INTS(1, 2, 3), 3}, wider, KEEPS);
        const tw_buffer *buffer = tw_entity_get(result.world, result.entities[ENTITIES - 1], wider);
        CHECK(buffer->count == 3 && memcmp(tw_buffer_items(buffer), INTS(0, 1, 0, 2, 0, 3), 24) == 0);
        finish(&result);
    }
}

Test(migration, shared_and_chunk_values_are_converted) {
    for (tw_kind kind = TW_KIND_SHARED; kind <= TW_KIND_CHUNK; kind++) {
        CHECK_VALUE(THING(kind, FIELDS(INT("x"))), INTS(5),
                    THING(kind, FIELDS({"y", TW_FIELD_I32, .count = 2}, INT("x"))), INTS(0, 0, 5), KEEPS);
    }
}

Test(migration, shared_values_that_become_equal_become_one) {
    const tw_type *old = THING(TW_KIND_SHARED, FIELDS(INT("x"), INT("y"))),
                  *narrow = THING(TW_KIND_SHARED, FIELDS(INT("x")));
    tw_world *world = open_declaring(old);
    for (int32_t i = 0; i < 6; i++) TW_SPAWN(world, {old, INTS(i % 2, i)});
    heir result;
    inherit(&result, world, narrow, LOSES);
    EQUAL(tw_shared_values(result.world, narrow, NULL, 0), 2);
    EQUAL(COUNT(result.world, {narrow, TW_ALL, 0, INTS(1)}), 3);
    finish(&result);
}

Test(migration, a_type_that_setup_no_longer_declares_is_dropped_and_archetypes_merge) {
    const tw_type *old = THING(.flags = TW_CLEANUP, FIELDS(INT("x")));
    tw_world *world = open_declaring(old);
    tw_entity with = TW_SPAWN(world, TW_WITH(Sample, {1}), {old}), without = TW_SPAWN(world, TW_WITH(Sample, {2}));
    tw_entity remnant = tw_entity_create(world, &(tw_component){.type = old}, 1);
    OK(tw_entity_destroy(world, remnant));
    heir result;
    inherit(&result, world, NULL, LOSES);
    world = result.world;
    CHECK(!tw_type_find(world, "Thing") && !tw_entity_exists(world, remnant));
    EQUAL(tw_entity_inspect(world, with).archetype, tw_entity_inspect(world, without).archetype);
    CHECK(TW_GET(world, with, Sample)->value == 1 && TW_GET(world, without, Sample)->value == 2);
    finish(&result);
}

Test(migration, a_change_to_a_type_that_no_entity_has_loses_nothing) {
    const tw_type *changes[] = {NULL, ONE(TW_FIELD_I8), THING(TW_KIND_TAG)};
    for (uint32_t i = 0; i < LENGTH(changes); i++) {
        tw_world *world = open_declaring(ONE(TW_FIELD_I32));
        OK(tw_entity_destroy(world, TW_SPAWN(world, TW_ZERO(Sample), {tw_type_find(world, "Thing")})));
        heir result;
        inherit(&result, world, changes[i], KEEPS);
        finish(&result);
    }
}

Test(migration, a_type_from_run_time_comes_with_the_snapshot_and_its_write_groups) {
    tw_world *world = open_declaring(NULL);
    tw_entity entity = TW_SPAWN(world, {ONE(TW_FIELD_NESTED, &Position_type), &(Position){1, 2}});
    OK(tw_write_group_add(world, &Sample_type, tw_type_find(world, "Thing")));
    heir result;
    inherit(&result, world, NULL, KEEPS);
    const tw_type *thing = tw_type_find(result.world, "Thing");
    CHECK(thing && !tw_type_inspect(result.world, thing).from_setup);
    EQUAL(tw_type_inspect(result.world, thing).write_group_count, 1);
    EQUAL(((const Position *)tw_entity_get(result.world, entity, thing))->y, 2);
    finish(&result);
}

Test(migration, a_type_of_another_kind_leaves_a_sound_world) {
    const tw_type *kinds[] = {ONE(TW_FIELD_I32),
                              THING(TW_KIND_TAG),
                              THING(TW_KIND_BUFFER, FIELDS(INT("x"))),
                              THING(TW_KIND_SHARED, FIELDS(INT("x"))),
                              THING(TW_KIND_CHUNK, FIELDS(INT("x"))),
                              THING(TW_KIND_STRUCT, FIELDS(INT("x")))};
    for (uint32_t from = 0; from + 1 < LENGTH(kinds); from++) {
        for (uint32_t to = 0; to < LENGTH(kinds); to++) {
            set_circumstances("kind %u to kind %u", from, to);
            bool is_tag = kinds[from]->kind == TW_KIND_TAG, is_buffer = kinds[from]->kind == TW_KIND_BUFFER;
            bool loses = from != to && (!is_tag || kinds[to]->kind == TW_KIND_STRUCT);
            heir result;
            migrate(&result, (tw_component){kinds[from], is_tag ? NULL : INTS(5), is_buffer}, kinds[to], loses);
            finish(&result);
        }
    }
}

Test(migration, chunks_that_are_cut_anew_keep_their_own_chunk_components) {
    heir result;
    const tw_type *small = ONE(TW_FIELD_I32), *large = ONE(TW_FIELD_I32, .count = 40);
    tw_world *world = open_declaring(small);
    SPAWN_MANY(world, ENTITIES, result.entities, {small}, TW_WITH(Bounds, {1}));
    OK(TW_SET(world, result.entities[ENTITIES - 1], Bounds, {2}));
    inherit(&result, world, large, KEEPS);
    for (int i = 0; i < ENTITIES; i++) EQUAL(TW_GET(result.world, result.entities[i], Bounds)->value, i < 128 ? 1 : 2);
    finish(&result);
}
