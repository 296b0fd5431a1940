/* From a value tree to the bytes of one value. Former names and layouts are taken, as the world's migrations declare
 * them, so that older scenes, journals and scripts go on working. */
#pragma once

#include "values/path.h"

typedef struct tw_decoder {
    tw_problem *problem;
    const tw_world *world;
    const tw_world *new_types; /* Optional: has the types that `world` is about to get. */
    /* Reads an entity field, or records a problem. Default: tw_lookup_reference. */
    bool (*read_entity)(void *context, const tw_value *reference, tw_entity *entity);
    void *context;
    bool some_elements;   /* Take a buffer as a map, such as {"2": {"x": 1}}, to merge into one that is there. */
    bool any_enum_number; /* Take a number that is none of an enum's values, as C code may have stored. */
    bool creates;         /* No value is there yet, so a former layout may leave fields out too. */
    tw_entity target;     /* Optional: such a number is taken anyway where this entity has it already. */
} tw_decoder;

typedef struct tw_decoding {
    const tw_decoder *decoder;
    uint8_t *bytes;
    uint8_t *given;                       /* Optional: gets a one for each bit that is written. */
    char path[TW_MAX_PATH + TW_MAX_NAME]; /* Of the value in hand; after a failure, of the one at fault. */
    size_t buffer_bytes;
    const uint8_t *held; /* Optional: the value that the target has now. */
} tw_decoding;

bool tw_decode_place(tw_decoding *state, const tw_field_place *place, const tw_value *value);

/* Decodes a member, or with a NULL name an item, and keeps its name in the path if that fails. */
bool tw_decode_inner(tw_decoding *state, const char *name, size_t index, const tw_field_place *place,
                     const tw_value *value);

/* Reads a map's key as an index below `count`. */
bool tw_decode_index(tw_decoding *state, const char *key, uint32_t count, size_t *index);

/* Records that the value is not what was expected, and returns false. */
bool tw_decode_refuse(tw_decoding *state, const char *expected, const tw_value *value);

/* Writes the low bits of a number to a leaf, and keeps the bits around a bit-field. */
void tw_leaf_store(const tw_field_place *leaf, uint8_t *bytes, uint64_t number);
