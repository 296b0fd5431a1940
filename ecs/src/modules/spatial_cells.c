/* Keeps the table of occupied cells: open addressing, with no tombstones. A cell's array is kept for the next cell that
 * needs one, so entities can wander for ever without an allocation. */
#include "spatial_cells.h"

#include "entity_list.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOTS = 64, FIRST_ENTRIES = 4, SLOTS_PER_CELL = 4 };

static tw_cell_entry *take_entries(tw_cells *cells, uint32_t capacity) {
    void **spare = &cells->spare[__builtin_ctz(capacity)];
    void *entries = *spare;
    if (!entries) return tw_world_allocate(cells->world, capacity * sizeof(tw_cell_entry));
    memcpy(spare, entries, sizeof *spare);
    return entries;
}

static void return_entries(tw_cells *cells, const tw_cell *cell) {
    void **spare = &cells->spare[__builtin_ctz(cell->capacity)];
    memcpy(cell->entries, spare, sizeof *spare);
    *spare = cell->entries;
}

static bool resize_cell(tw_cells *cells, tw_cell *cell, uint32_t capacity) {
    tw_cell_entry *entries = take_entries(cells, capacity);
    if (!entries) return false;
    if (cell->entries) {
        memcpy(entries, cell->entries, cell->count * sizeof *entries);
        return_entries(cells, cell);
    }
    cell->entries = entries;
    cell->capacity = capacity;
    return true;
}

static bool grow_table(tw_cells *cells) {
    uint32_t old_count = cells->slot_count;
    uint32_t new_count = old_count ? old_count * 2 : FIRST_SLOTS;
    tw_cell *old = cells->slots;
    tw_cell *slots =
        tw_world_allocate(cells->world, new_count * sizeof *slots + new_count / SLOTS_PER_CELL * sizeof(uint64_t));
    if (!slots) return false;
    uint64_t *disturbed = (uint64_t *)(slots + new_count);
    if (old) memcpy(disturbed, cells->disturbed, cells->disturbed_count * sizeof *disturbed);
    cells->disturbed = disturbed;
    cells->slots = slots;
    cells->slot_count = new_count;
    for (uint32_t i = 0; i < old_count; i++) {
        if (old[i].entries) *tw_cells_slot(cells, old[i].key) = old[i];
    }
    tw_world_free(cells->world, old);
    return true;
}

static void widen_bounds(tw_cells *cells, uint64_t key) {
    for (int axis = 0; axis < 3; axis++) {
        int32_t coordinate = (int32_t)(key >> (axis * TW_CELL_BITS)) & TW_CELL_LAST;
        if (!cells->count || coordinate < cells->low[axis]) cells->low[axis] = coordinate;
        if (!cells->count || coordinate > cells->high[axis]) cells->high[axis] = coordinate;
    }
}

uint32_t tw_cell_find(const tw_cell *cell, tw_entity entity) {
    uint32_t low = 0;
    for (uint32_t length = cell->settled; length > 1; length -= length / 2) {
        low += cell->entries[low + length / 2].entity.id <= entity.id ? length / 2 : 0;
    }
    return low;
}

static void disturb(tw_cells *cells, tw_cell *cell) {
    if (!cell->disturbed) cells->disturbed[cells->disturbed_count++] = cell->key;
    cell->disturbed = true;
}

bool tw_cells_insert(tw_cells *cells, uint64_t key, tw_entity entity, tw_vec3 position) {
    if (cells->count == cells->slot_count / SLOTS_PER_CELL && !grow_table(cells)) return false;
    tw_cell *cell = tw_cells_slot(cells, key);
    if (!cell->entries) {
        if (!resize_cell(cells, cell, FIRST_ENTRIES)) return false;
        cell->key = key;
        widen_bounds(cells, key);
        cells->count++;
    }
    /* Merging the arrivals with settled entries takes room for a second copy of them. */
    uint32_t room = cell->count + 1 + (cell->settled ? cell->count + 1 - cell->settled : 0);
    if (room > cell->capacity && !resize_cell(cells, cell, cell->capacity * 2)) return false;
    cell->entries[cell->count++] = (tw_cell_entry){entity, position, false};
    disturb(cells, cell);
    return true;
}

void tw_cells_remove(tw_cells *cells, uint64_t key, tw_entity entity) {
    tw_cell *cell = tw_cells_slot(cells, key);
    cell->entries[tw_cell_find(cell, entity)].departed = true;
    disturb(cells, cell);
}

/* Frees a slot, and pulls back the cells after it that had probed past it. */
static void vacate(tw_cells *cells, uint32_t hole) {
    uint32_t mask = cells->slot_count - 1;
    for (uint32_t next = (hole + 1) & mask; cells->slots[next].entries; next = (next + 1) & mask) {
        uint32_t home = tw_cells_home(cells, cells->slots[next].key);
        if (((next - home) & mask) < ((next - hole) & mask)) continue;
        cells->slots[hole] = cells->slots[next];
        hole = next;
    }
    cells->slots[hole] = (tw_cell){0};
    cells->count--;
}

static int compare_entries(const void *a, const void *b) {
    return tw_entity_compare(&((const tw_cell_entry *)a)->entity, &((const tw_cell_entry *)b)->entity);
}

static void settle_cell(tw_cell *cell) {
    tw_cell_entry *entries = cell->entries;
    uint32_t arrived = cell->count - cell->settled, kept = 0;
    if (arrived > 1) qsort(entries + cell->settled, arrived, sizeof *entries, compare_entries);
    if (cell->settled) {
        const tw_cell_entry *arrivals =
            memcpy(entries + cell->count, entries + cell->settled, arrived * sizeof *entries);
        for (uint32_t i = 0; i < cell->settled; i++) {
            entries[kept] = entries[i];
            kept += !entries[i].departed;
        }
        cell->count = kept + arrived;
        for (uint32_t end = cell->count; arrived;) {
            bool resident = kept && entries[kept - 1].entity.id > arrivals[arrived - 1].entity.id;
            entries[--end] = resident ? entries[--kept] : arrivals[--arrived];
        }
    }
    cell->settled = cell->count;
    cell->disturbed = false;
}

void tw_cells_settle(tw_cells *cells) {
    while (cells->disturbed_count) {
        tw_cell *cell = tw_cells_slot(cells, cells->disturbed[--cells->disturbed_count]);
        settle_cell(cell);
        if (cell->count) continue;
        return_entries(cells, cell);
        vacate(cells, (uint32_t)(cell - cells->slots));
    }
}

void tw_cells_clear(tw_cells *cells) {
    for (uint32_t i = 0; i < cells->slot_count; i++) tw_world_free(cells->world, cells->slots[i].entries);
    tw_world_free(cells->world, cells->slots);
    for (uint32_t size = 0; size < 32; size++) {
        while (cells->spare[size]) tw_world_free(cells->world, take_entries(cells, 1u << size));
    }
    *cells = (tw_cells){.world = cells->world, .scale = cells->scale};
}
