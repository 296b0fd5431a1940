/* Describing types: by macro and at run time, rightly and wrongly. */
#include "support/suite.h"

typedef enum Mode { IDLE, CHASE = 5 } Mode;
TW_ENUM(Mode, IDLE, CHASE);

typedef struct Point {
    int8_t layer;
    double height;
} Point;
TW_STRUCT(Point, (layer), (height));

typedef struct Everything {
    bool flag;
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    tw_entity entity;
    char text[5];
    Mode mode;
    int16_t array[3];
    Point points[2];
    bool last;
} Everything;
TW_COMPONENT(Everything, (flag), (i8), (i16), (i32), (i64), (u8), (u16), (u32), (u64), (f32), (f64), (entity), (text),
             (mode, Mode), (array), (points, Point), (last));

static const tw_field loose_fields[] = {
    {"flag", TW_FIELD_BOOL},
    {"i8", TW_FIELD_I8},
    {"i16", TW_FIELD_I16},
    {"i32", TW_FIELD_I32},
    {"i64", TW_FIELD_I64},
    {"u8", TW_FIELD_U8},
    {"u16", TW_FIELD_U16},
    {"u32", TW_FIELD_U32},
    {"u64", TW_FIELD_U64},
    {"f32", TW_FIELD_F32},
    {"f64", TW_FIELD_F64},
    {"entity", TW_FIELD_ENTITY},
    {"text", TW_FIELD_STRING, .count = 5},
    {"mode", TW_FIELD_NESTED, &Mode_type},
    {"array", TW_FIELD_I16, .count = 3},
    {"points", TW_FIELD_NESTED, &Point_type, .count = 2},
    {"last", TW_FIELD_BOOL},
};

WORLD_TEST(types, one_defined_at_run_time_is_laid_out_as_c_would) {
    const tw_type *from_c = tw_type_register(world, &Everything_type);
    const tw_type *loose = tw_type_register(
        world, &(tw_type){.name = "Loose", .fields = loose_fields, .field_count = LENGTH(loose_fields)});
    EQUAL(loose->size, sizeof(Everything));
    EQUAL(tw_type_inspect(world, loose).alignment, _Alignof(Everything));
    EQUAL(loose->field_count, from_c->field_count);
    for (uint32_t i = 0; i < loose->field_count; i++) {
        const tw_field *ours = &loose->fields[i], *theirs = &from_c->fields[i];
        SAME_TEXT(ours->name, theirs->name);
        CHECK(ours->kind == theirs->kind && ours->type == theirs->type && ours->count == theirs->count);
        CHECK(ours->offset == theirs->offset && ours->size == theirs->size);
    }
    SAME_TEXT(tw_type_find(world, "Mode")->constants[1].name, "CHASE");
    EQUAL(tw_type_find(world, "Mode")->constants[1].value, 5);
    EQUAL(rig_of(world)->warnings, 0);
}

WORLD_TEST(types, any_description_of_a_type_is_a_handle_for_it) {
    char name[] = "Sample";
    tw_field field = {"value", TW_FIELD_I32};
    tw_type described = {.name = name, .fields = &field, .field_count = 1};
    const tw_type *copy = tw_type_register(world, &described);
    tw_entity entity = TW_SPAWN(world, TW_WITH(Sample, {7}));
    CHECK(tw_type_register(world, &Sample_type) == copy && tw_type_find(world, "Sample") == copy);
    CHECK(tw_entity_get(world, entity, &described) == tw_entity_get(world, entity, copy));
    CHECK(tw_type_at(world, tw_type_inspect(world, copy).id) == copy && !tw_type_at(world, tw_type_count(world)));
    EQUAL(tw_type_count_entities(world, copy), 1);

    name[0] = 'X';
    CHECK(!tw_entity_has(world, entity, &described));
    SAME_TEXT(copy->name, "Sample");
}

WORLD_TEST(types, the_copy_of_one_world_serves_in_another) {
    tw_world *other = open_world((tw_world_desc){0});
    TW_SPAWN(other, TW_ZERO(A), TW_ZERO(B));
    const tw_type *foreign = tw_type_register(other, &Sample_type);
    tw_entity entity = tw_entity_create(world, &(tw_component){.type = foreign, .value = &(Sample){7}}, 1);
    close_world(other);
    EQUAL(TW_GET(world, entity, Sample)->value, 7);
}

WORLD_TEST(types, one_name_cannot_have_two_layouts) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Sample));
    tw_type variants[] = {Sample_type, Sample_type, Sample_type, Sample_type};
    variants[0].fields = &(tw_field){"value", TW_FIELD_F32, .size = 4};
    variants[1].fields = &(tw_field){"amount", TW_FIELD_I32, .size = 4};
    variants[2].flags |= TW_ENABLEABLE;
    variants[3].kind = TW_KIND_SHARED;
    for (uint32_t i = 0; i < LENGTH(variants); i++) {
        variants[i].flags &= ~(uint32_t)TW_STATIC;
        REFUSED(world, TW_ERROR_CONFLICT, tw_type_register(world, &variants[i]));
        MENTIONS(LAST_MESSAGE(world), "Sample");
        REFUSED(world, TW_ERROR_CONFLICT, tw_entity_set(world, entity, &variants[i], &(Sample){1}));
    }
}

typedef struct Forgetful {
    int32_t listed, forgotten;
} Forgetful;
TW_COMPONENT(Forgetful, (listed));

WORLD_TEST(types, bytes_that_neither_a_field_nor_padding_explains_get_a_warning) {
    CHECK(tw_type_register(world, &Health_type));
    EQUAL(tw_type_inspect(world, &Health_type).padding, 4);
    EQUAL(rig_of(world)->warnings, 0);
    CHECK(tw_type_register(world, &Forgetful_type));
    EQUAL(rig_of(world)->warnings, 1);
    MENTIONS(LAST_MESSAGE(world), "Forgetful");
}

#define FIELDS(...) .fields = (tw_field[]){__VA_ARGS__}, .field_count = LENGTH((tw_field[]){__VA_ARGS__})
#define ONE_FIELD FIELDS({"x", TW_FIELD_I32})

WORLD_TEST(types, a_description_that_makes_no_sense_is_refused) {
    const tw_type wrong[] = {
        {.name = NULL, ONE_FIELD},
        {.name = "", ONE_FIELD},
        {.name = "two words", ONE_FIELD},
        {.name = "T", .kind = (tw_kind)99, ONE_FIELD},
        {.name = "T", .flags = 1u << 20, ONE_FIELD},
        {.name = "T", .field_count = 1},
        {.name = "T", .kind = TW_KIND_TAG, ONE_FIELD},
        {.name = "T", .kind = TW_KIND_BUFFER},
        {.name = "T", .kind = TW_KIND_SHARED, .flags = TW_ENABLEABLE, ONE_FIELD},
        {.name = "T", .kind = TW_KIND_BUFFER, .flags = TW_TRACK_ROWS, ONE_FIELD},
        {.name = "T", .kind = TW_KIND_ENUM, .size = 3, .constants = &(tw_constant){"ONE", 1}, .constant_count = 1},
        {.name = "T", .kind = TW_KIND_ENUM, .constants = &(tw_constant){NULL, 1}, .constant_count = 1},
        {.name = "T", FIELDS({NULL, TW_FIELD_I32})},
        {.name = "T", FIELDS({"x", (tw_field_kind)99})},
        {.name = "T", FIELDS({"x", TW_FIELD_NESTED})},
        {.name = "T", FIELDS({"x", TW_FIELD_NESTED, &Marked_type})},
        {.name = "T", FIELDS({"x", TW_FIELD_I32}, {"x", TW_FIELD_I32})},
        {.name = "T", FIELDS({"x", TW_FIELD_I32, .size = 6})},
        {.name = "T", .size = 4, FIELDS({"x", TW_FIELD_I32, .offset = 4})},

        {.name = "T", .size = 8, FIELDS({"x", TW_FIELD_I64}, {"y", TW_FIELD_I32, .offset = 4})},
    };
    for (uint32_t i = 0; i < LENGTH(wrong); i++) {
        set_circumstances("description %u", i);
        REFUSED(world, TW_ERROR_INVALID, tw_type_register(world, &wrong[i]));
        CHECK(!tw_type_find(world, "T"));
    }
    REFUSED(world, TW_ERROR_INVALID, tw_type_register(world, NULL));
}

WORLD_TEST(types, one_that_is_too_large_or_too_deep_is_refused) {
    static tw_field many[TW_MAX_FIELDS + 1];
    tw_type endless = {.name = "Endless", .kind = TW_KIND_STRUCT, .field_count = 1};
    endless.fields = &(tw_field){"again", TW_FIELD_NESTED, &endless};
    const tw_type large[] = {
        {.name = "T", FIELDS({"x", TW_FIELD_U8, .count = TW_MAX_TYPE_SIZE + 1})},
        {.name = "T", FIELDS({"x", TW_FIELD_U64, .count = 1u << 29})},
        {.name = "T", .size = 8, FIELDS({"x", TW_FIELD_I32, .offset = UINT32_MAX - 3})},
        {.name = "T", .kind = TW_KIND_BUFFER, .inline_capacity = 1u << 30, ONE_FIELD},
        {.name = "T", .fields = many, .field_count = LENGTH(many)},
        endless,
    };
    for (uint32_t i = 0; i < LENGTH(large); i++) {
        set_circumstances("description %u", i);
        REFUSED(world, TW_ERROR_LIMIT, tw_type_register(world, &large[i]));
    }
}
