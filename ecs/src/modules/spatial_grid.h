/* A spatial grid's state. spatial.c writes it; spatial_search.c reads only its cells. */
#pragma once

#include "spatial_cells.h"
#include "spatial_fields.h"

#include <tickwire/spatial.h>

/* Where the grid put the entity of one row. */
typedef struct tw_mirror_row {
    tw_entity entity;
    uint64_t key;   /* TW_NO_CELL if the row is not in the grid. */
    uint32_t guess; /* Its index in the cell when it was last looked for. */
} tw_mirror_row;

/* A chunk as the grid last saw it. Comparing the two tells who came, went and crossed into another cell. */
typedef struct tw_mirror {
    tw_mirror_row *rows;
    uint32_t count;
    uint32_t capacity;
    uint64_t version; /* Of the position. 0 if the next update must not rely on it. */
    uint64_t order_version;
    uint64_t mask[2];
    uint32_t next; /* The id of another mirror that has rows, or 0. */
    bool doubtful; /* The chunk may have left the query: it has, unless this update enters it. */
} tw_mirror;

struct tw_spatial {
    tw_cells cells;
    tw_mirror *mirrors; /* By chunk id. */
    uint32_t mirror_count;
    uint32_t first_mirror; /* Of those that have rows. Chunk ids are sparse, so an update follows this list. */
    const tw_type *type;
    const tw_type *marker; /* Null for a grid with no system. */
    tw_axis axes[3];
    tw_query *query;
    uint64_t open_version; /* Of the system or edit that may be updating it, and may write again under that version. */
    bool has_system;
    /* The query filters on changes. It cannot if a chunk can leave it with no change of order: through enable bits, or
     * through a shared value. The grid then enters every chunk, and compares versions itself. */
    bool filtered;
    bool incomplete; /* Memory ran out, so the next update looks at every chunk. */
};
