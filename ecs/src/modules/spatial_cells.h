/* The cells of a spatial grid: a hash table of those that are occupied, each with its entries in the order of their
 * ids. It knows nothing of chunks. The cells lie in the table itself, so that a search misses the cache once less for
 * each than it would in the library's table of pointers.
 *
 * Arrivals and departures are only noted, and tw_cells_settle then puts each cell in order in one pass. So a crowd that
 * leaves one cell costs by its size, and not by the square of it. */
#pragma once

#include <tickwire/geometry.h>

/* A cell's key is its three coordinates, z in the highest bits, so keys sort as a search goes. Positions beyond the
 * last cell of an axis fall into that cell. */
enum { TW_CELL_BITS = 21, TW_CELL_LAST = (1 << TW_CELL_BITS) - 1, TW_CELL_ORIGIN = 1 << (TW_CELL_BITS - 1) };
#define TW_NO_CELL UINT64_MAX

typedef struct tw_cell_entry {
    tw_entity entity;
    tw_vec3 position;
    bool departed;
} tw_cell_entry;

typedef struct tw_cell {
    uint64_t key;
    tw_cell_entry *entries; /* Null in a free slot of the table. */
    uint32_t count;
    uint32_t capacity; /* A power of two. */
    uint32_t settled;  /* The entries from here on have just arrived. */
    bool disturbed;
} tw_cell;

typedef struct tw_cells {
    tw_world *world;
    double scale; /* Cells in a unit of length. */
    tw_cell *slots;
    uint32_t slot_count; /* A power of two, or 0. */
    uint32_t count;
    uint64_t *disturbed; /* Their keys. It has room for every cell, after the slots. */
    uint32_t disturbed_count;
    /* Encloses every cell that was ever occupied, so that a search need not look beyond. */
    int32_t low[3], high[3];
    void *spare[32]; /* Lists of unused entry arrays, by the logarithm of their capacity. */
} tw_cells;

/* `value` is not NaN. */
static inline int32_t tw_cells_coordinate(const tw_cells *cells, double value) {
    double cell = value * cells->scale + TW_CELL_ORIGIN;
    cell = cell > 0 ? cell : 0;
    return (int32_t)(cell < TW_CELL_LAST ? cell : TW_CELL_LAST);
}

static inline uint64_t tw_cell_key(int32_t x, int32_t y, int32_t z) {
    return (uint64_t)z << (2 * TW_CELL_BITS) | (uint64_t)y << TW_CELL_BITS | (uint64_t)x;
}

static inline uint64_t tw_cells_key_at(const tw_cells *cells, tw_vec3 position) {
    return tw_cell_key(tw_cells_coordinate(cells, position.x), tw_cells_coordinate(cells, position.y),
                       tw_cells_coordinate(cells, position.z));
}

static inline uint32_t tw_cells_home(const tw_cells *cells, uint64_t key) {
    return (uint32_t)((key * 0x9e3779b97f4a7c15u) >> 32) * (uint64_t)cells->slot_count >> 32;
}

/* The cell, or the free slot where it would go. The table has slots. */
static inline tw_cell *tw_cells_slot(const tw_cells *cells, uint64_t key) {
    uint32_t index = tw_cells_home(cells, key);
    while (cells->slots[index].key != key && cells->slots[index].entries) index = (index + 1) & (cells->slot_count - 1);
    return &cells->slots[index];
}

/* The index of the entity's entry, which is among the cell's settled ones. */
uint32_t tw_cell_find(const tw_cell *cell, tw_entity entity);

/* False, with an error and nothing changed, when memory runs out. */
bool tw_cells_insert(tw_cells *cells, uint64_t key, tw_entity entity, tw_vec3 position);

/* The entity is among the settled entries of that cell. */
void tw_cells_remove(tw_cells *cells, uint64_t key, tw_entity entity);

/* Makes the cells fit to search again. It cannot fail. */
void tw_cells_settle(tw_cells *cells);

/* Empties the cells and frees their memory. They can be used again. */
void tw_cells_clear(tw_cells *cells);
