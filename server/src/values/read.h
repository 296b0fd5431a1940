/* From a component's bytes to a value tree, exactly. Nothing here stamps. */
#pragma once

#include <tickwire/inspect.h>
#include <tickwire/value.h>

#include "values/path.h"

/* One entity's share of a column. */
typedef struct tw_component_data {
    const uint8_t *bytes; /* `count` values of the type. */
    uint32_t count;       /* 1, but for a buffer. */
    bool present;
    bool enabled;
} tw_component_data;

/* Whether the chunk that a column came from has the type. */
static inline bool tw_column_exists(const tw_column_info *column) { return column->values != NULL; }
static inline bool tw_mask_has(const uint64_t mask[2], uint32_t row) { return mask[row / 64] >> (row % 64) & 1; }

tw_component_data tw_component_data_of_row(const tw_type *type, const tw_column_info *column, uint32_t row);
tw_component_data tw_component_data_of_entity(tw_world *world, tw_entity entity, const tw_type *type);

/* A leaf's number. `bytes` is the start of the component. An enum reads as signed, a bool and an entity as unsigned. */
bool tw_leaf_is_signed(const tw_field_place *leaf);
int64_t tw_leaf_signed(const tw_field_place *leaf, const uint8_t *bytes);
uint64_t tw_leaf_unsigned(const tw_field_place *leaf, const uint8_t *bytes);
double tw_leaf_number(const tw_field_place *leaf, const uint8_t *bytes);
/* The length of a string leaf's text, which C code may have left without a NUL. */
size_t tw_leaf_length(const tw_field_place *leaf, const uint8_t *bytes);
/* Compares bits, so a NaN equals itself and 0 differs from -0; but nothing after a string's end. */
bool tw_leaf_equal(const tw_field_place *leaf, const uint8_t *left, const uint8_t *right);

/* About how long it takes to turn that many bytes of components into values. */
static inline uint64_t tw_read_expect_ns(uint64_t bytes) { return bytes * 20; }

/* How to write values. */
typedef struct tw_encoder {
    tw_document *document;
    tw_value *(*write_entity)(void *context, tw_entity entity); /* Default: its id. */
    void *context;
} tw_encoder;

tw_value *tw_read_place(const tw_encoder *encoder, const tw_field_place *place, const uint8_t *bytes);

/* That place of a cell: for a buffer an array, with the place of each element; null if the cell is not present. */
tw_value *tw_read_data(const tw_encoder *encoder, const tw_type *type, const tw_field_place *place,
                       tw_component_data data);

/* The whole of a cell, with entities as ids. */
tw_value *tw_read_component(tw_document *document, const tw_type *type, tw_component_data data);
