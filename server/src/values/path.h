/* Places within a component. A *leaf* is a place with one value: a number, a bool, an entity, an enum or a string. */
#pragma once

#include <tickwire/type.h>
#include <tickwire/value.h>

#include "base/problem.h"

#define TW_MAX_PATH 256

/* A field, an item of one, or a whole value. Its offset counts from the start of the component or buffer's element. */
typedef struct tw_field_place {
    const char *name;
    tw_field_kind kind;
    const tw_type *type;
    uint32_t offset;
    uint32_t size;
    uint32_t lengths[TW_MAX_DIMENSIONS]; /* Of an array, outermost first, then zeros. A string is one item. */
    uint8_t first_bit, bit_count;        /* Of a bit-field, within its bytes. */
} tw_field_place;

typedef struct tw_path {
    const tw_type *component;
    tw_field_place place;
    char field[TW_MAX_PATH]; /* As written: "position.x" or "slots[2]". Empty for the whole component. */
} tw_path;

/* The place that is all of a type. */
tw_field_place tw_place_of_type(const tw_type *type);
tw_field_place tw_place_of_member(const tw_field_place *place, const tw_field *member);
tw_field_place tw_place_of_item(const tw_field_place *place, uint32_t index);

/* Whether `inner` is `place`, or lies within it. */
bool tw_place_contains(const tw_field_place *place, const tw_field_place *inner);

static inline bool tw_place_is_array(const tw_field_place *place) { return place->lengths[0] != 0; }
static inline uint32_t tw_place_bits(const tw_field_place *place) {
    return place->bit_count ? place->bit_count : place->size * 8;
}
/* As many ones as a leaf that is a number has bits. */
static inline uint64_t tw_leaf_mask(const tw_field_place *leaf) { return UINT64_MAX >> (64 - tw_place_bits(leaf)); }
static inline bool tw_place_is_enum(const tw_field_place *place) {
    return place->kind == TW_FIELD_NESTED && place->type->kind == TW_KIND_ENUM;
}
static inline bool tw_place_is_leaf(const tw_field_place *place) {
    return !tw_place_is_array(place) && (place->kind != TW_FIELD_NESTED || tw_place_is_enum(place));
}
static inline bool tw_place_is_float(const tw_field_place *place) {
    return place->kind == TW_FIELD_F32 || place->kind == TW_FIELD_F64;
}

/* Calls `visit` for each leaf within the place, until one call returns true. Returns whether one did. */
typedef bool tw_leaf_function(void *context, const tw_field_place *leaf);
bool tw_place_find_leaf(const tw_field_place *place, tw_leaf_function *visit, void *context);

/* Whether there is a float anywhere within the place. */
bool tw_place_has_float(const tw_field_place *place);

/* Writes the name of a leaf, such as "position.x". `element` is the index in a buffer, or -1. */
void tw_leaf_name(const tw_type *component, int64_t element, const tw_field_place *leaf, char *name, size_t size);

/* Resolves a field's name within a component; NULL or "" is the whole of it. */
bool tw_path_resolve(tw_problem *problem, const tw_type *component, const char *field, tw_path *path);

/* Resolves "Health.hp", or just "Health". */
bool tw_path_parse(tw_problem *problem, const tw_world *world, const char *text, tw_path *path);

/* The same, for a leaf outside any buffer. */
bool tw_path_parse_leaf(tw_problem *problem, const tw_world *world, const char *text, tw_path *path);
