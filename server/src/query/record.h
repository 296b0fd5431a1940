/* Rows as the protocol shows them, made in two steps. *Capturing* copies a row's bytes into a record, which is quick;
 * *writing* turns a record into a Row, which is slow but can be done later, and still shows the one moment. */
#pragma once

#include "query/selector.h"

/* The components that rows show. */
typedef struct tw_projection {
    const tw_type *types[TW_MAX_COMPONENTS];
    uint32_t count;
    bool everything;
} tw_projection;

/* From the list `select`, in which "*" is every component. Without one: those that the selector requires or marks as
 * optional, or with no selector either, every one. */
bool tw_projection_read(tw_projection *projection, tw_problem *problem, const tw_world *world, const tw_value *select,
                        const tw_selector *selector);

/* The projected columns of one chunk. Start from a zero `id`. */
typedef struct tw_projected_chunk {
    uint32_t id;
    tw_chunk_info info;
    uint32_t count;
    uint64_t version; /* The newest of these columns' and the order's. */
    const tw_type *types[TW_MAX_COMPONENTS];
    tw_column_info columns[TW_MAX_COMPONENTS];
} tw_projected_chunk;

/* Does nothing if `chunk` is of that id already. */
void tw_projection_open(const tw_projection *projection, tw_world *world, uint32_t id, tw_projected_chunk *chunk);

/* The bytes of the components in the record of a row. */
uint64_t tw_record_weigh(const tw_projected_chunk *chunk, uint32_t row);

/* Appends a record, which stays good for as long as the world. Equal rows give equal bytes, but for padding. */
void tw_record_capture(tw_bytes *records, const tw_world *world, const tw_projected_chunk *chunk, uint32_t row);

/* Fills a map with the members of the shape Row, and returns the record's size. */
size_t tw_record_write(const uint8_t *record, tw_value *map);
