/* How one of a game's types maps to its row on the wire. */
#pragma once

#include <tickwire/play.h>
#include <tickwire/play_wire.h>

#include "values/path.h"

/* The longest row of a buffer. */
#define TW_LAYOUT_MAX_STRIDE 65536

/* Start from zeros. */
typedef struct tw_layout {
    const tw_type *type; /* The world's own. */
    tw_row_type row;
    uint32_t *sources;      /* For each of the row's fields, its offset in the type's struct. */
    tw_field_place *places; /* And its whole place there. */
    uint32_t stride;        /* The bytes of the longest row. */
    uint64_t signature;     /* Two layouts with the same one read a row alike. World files hold it. */
    tw_row_motion *motions; /* The row's. */
    bool has_entities;
    tw_document *texts;
} tw_layout;

/* Registers the type. Errors go to the world. Free the layout whatever the outcome. */
tw_error tw_layout_build(tw_layout *layout, tw_world *world, const tw_play_type *declared);
void tw_layout_free(tw_layout *layout);

/* Packs `count` structs, `value_stride` bytes apart, into rows `row_stride` apart. For a buffer these are elements.
 * Returns the first quantised field in which it met a NaN, which travels as `low`; or NULL. */
const tw_row_field *tw_layout_pack(const tw_layout *layout, const void *values, size_t value_stride, uint8_t *rows,
                                   size_t row_stride, size_t count);
/* Fills the whole struct from a row that has been checked. */
void tw_layout_unpack(const tw_layout *layout, const uint8_t *row, void *value);

/* The bytes of this row, which vary only for a buffer. */
size_t tw_layout_row_size(const tw_layout *layout, const uint8_t *row);

/* Sets each entity field of a row to null unless `keep` says otherwise. False if any was changed. */
bool tw_layout_mask(const tw_layout *layout, uint8_t *row, bool (*keep)(void *context, tw_entity entity),
                    void *context);
