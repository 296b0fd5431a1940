/* Keeps a spatial grid's cells in step with the world's chunks. */
#include "spatial_grid.h"

#include <math.h>
#include <string.h>
#include <tickwire/inspect.h>
#include <tickwire/job.h>
#include <tickwire/transform.h>
#include <tickwire/world.h>

enum { MANY_CELLS = 1024 };

static void unplace(tw_spatial *grid, tw_mirror_row *row) {
    if (row->key != TW_NO_CELL) tw_cells_remove(&grid->cells, row->key, row->entity);
    row->key = TW_NO_CELL;
}

static void truncate_mirror(tw_spatial *grid, tw_mirror *mirror, uint32_t count) {
    while (mirror->count > count) unplace(grid, &mirror->rows[--mirror->count]);
}

/* The chunk's mirror, with as many rows as the chunk; null when memory runs out. */
static tw_mirror *fit_mirror(tw_spatial *grid, const tw_chunk *chunk) {
    uint32_t count = (uint32_t)chunk->count;
    tw_mirror *mirrors =
        tw_world_reserve(chunk->world, grid->mirrors, &grid->mirror_count, chunk->id + 1, sizeof *mirrors);
    if (!mirrors) return NULL;
    grid->mirrors = mirrors;

    tw_mirror *mirror = &mirrors[chunk->id];
    tw_mirror_row *rows = tw_world_reserve(chunk->world, mirror->rows, &mirror->capacity, count, sizeof *rows);
    if (!rows) return NULL;
    mirror->rows = rows;
    if (!mirror->count) {
        mirror->next = grid->first_mirror;
        grid->first_mirror = chunk->id;
    }
    truncate_mirror(grid, mirror, count);
    while (mirror->count < count) rows[mirror->count++] = (tw_mirror_row){.key = TW_NO_CELL};
    return mirror;
}

static void move_within_cell(tw_spatial *grid, tw_mirror_row *row, tw_vec3 position) {
    tw_cell *cell = tw_cells_slot(&grid->cells, row->key);
    if (row->guess >= cell->settled || cell->entries[row->guess].entity.id != row->entity.id) {
        row->guess = tw_cell_find(cell, row->entity);
    }
    cell->entries[row->guess].position = position;
}

/* Rows are in no spatial order, so in a large grid each one misses the cache twice: for its cell and for its entry.
 * Asking for all of a chunk's ahead of time lets those misses overlap. Inlined, or gcc drops a call that only
 * prefetches. */
static inline __attribute__((always_inline)) void prefetch_entries(const tw_spatial *grid, const tw_mirror *mirror) {
    const tw_cells *cells = &grid->cells;
    if (cells->count < MANY_CELLS) return;
    const tw_cell *homes[TW_MAX_ROWS];
    for (uint32_t i = 0; i < mirror->count; i++) {
        homes[i] = &cells->slots[tw_cells_home(cells, mirror->rows[i].key)];
        __builtin_prefetch(homes[i]);
    }
    for (uint32_t i = 0; i < mirror->count; i++) {
        if (mirror->rows[i].guess < homes[i]->count) __builtin_prefetch(&homes[i]->entries[mirror->rows[i].guess], 1);
    }
}

/* False if memory ran out, and some rows were left out. */
static bool place_rows(tw_spatial *grid, tw_mirror *mirror, const tw_chunk *chunk) {
    bool complete = true;
    float coordinates[3][TW_MAX_ROWS];
    prefetch_entries(grid, mirror);
    for (int axis = 0; axis < 3; axis++) {
        tw_axis_read(grid->axes[axis], chunk->columns[0], grid->type->size, chunk->count, coordinates[axis]);
    }
    for (int i = 0; i < chunk->count; i++) {
        tw_mirror_row *row = &mirror->rows[i];
        tw_vec3 position = {coordinates[0][i], coordinates[1][i], coordinates[2][i]};
        bool belongs = (mirror->mask[i / 64] >> (i % 64) & 1) && isfinite(position.x) && isfinite(position.y) &&
                       isfinite(position.z);
        uint64_t key = belongs ? tw_cells_key_at(&grid->cells, position) : TW_NO_CELL;
        if (key == row->key && row->entity.id == chunk->entities[i].id) {
            if (belongs) move_within_cell(grid, row, position);
            continue;
        }
        unplace(grid, row);
        row->entity = chunk->entities[i];
        if (!belongs || tw_cells_insert(&grid->cells, key, row->entity, position)) row->key = key;
        else complete = false;
    }
    return complete;
}

static void mirror_chunk(tw_chunk *chunk) {
    tw_spatial *grid = chunk->context;
    tw_mirror *mirror = fit_mirror(grid, chunk);
    if (!mirror) {
        grid->incomplete = true;
        return;
    }
    mirror->doubtful = false;

    /* Under a change filter, a mask only says which rows of a row-tracked position changed. */
    bool masked = chunk->masked && !grid->filtered;
    uint64_t mask[2] = {masked ? chunk->mask[0] : UINT64_MAX, masked ? chunk->mask[1] : UINT64_MAX};
    uint64_t version = tw_chunk_version(chunk, grid->type);
    uint64_t order_version = tw_chunk_order_version(chunk);
    bool reordered = order_version != mirror->order_version;
    if (!reordered && version == mirror->version && mask[0] == mirror->mask[0] && mask[1] == mirror->mask[1]) return;

    mirror->mask[0] = mask[0];
    mirror->mask[1] = mask[1];
    mirror->order_version = order_version;
    bool placed = place_rows(grid, mirror, chunk);
    mirror->version = placed && version != grid->open_version && order_version != grid->open_version ? version : 0;
    grid->incomplete |= !placed;
}

/* No query yields a chunk that is gone, so each mirror that might be of one is marked, on the main thread. */
static void begin_update(tw_spatial *grid) {
    if (grid->incomplete) tw_query_set_since(grid->query, 0);
    grid->incomplete = false;
    for (uint32_t id = grid->first_mirror; id; id = grid->mirrors[id].next) {
        tw_mirror *mirror = &grid->mirrors[id];
        tw_chunk_info chunk = tw_chunk_inspect(grid->cells.world, id);
        mirror->doubtful = !grid->filtered || !chunk.count || chunk.order.version != mirror->order_version;
    }
}

static void end_update(tw_spatial *grid) {
    for (uint32_t *link = &grid->first_mirror; *link;) {
        tw_mirror *mirror = &grid->mirrors[*link];
        if (!mirror->doubtful) {
            link = &mirror->next;
            continue;
        }
        *link = mirror->next;
        truncate_mirror(grid, mirror, 0);
        *mirror = (tw_mirror){.rows = mirror->rows, .capacity = mirror->capacity};
    }
    tw_cells_settle(&grid->cells);
}

static void clear(tw_spatial *grid) {
    tw_world *world = grid->cells.world;
    for (uint32_t id = 0; id < grid->mirror_count; id++) tw_world_free(world, grid->mirrors[id].rows);
    tw_world_free(world, grid->mirrors);
    grid->mirrors = NULL;
    grid->mirror_count = grid->first_mirror = 0;
    tw_cells_clear(&grid->cells);
}

/* Checks the description, and fills in all of the grid but its query. */
static tw_error prepare(tw_world *world, const tw_spatial_desc *desc, tw_spatial *grid) {
    if (!desc || !desc->type) return tw_fail(world, TW_ERROR_INVALID, "a spatial grid needs the type of its positions");
    if (!isfinite(desc->cell_size) || desc->cell_size < 0) {
        return tw_fail(world, TW_ERROR_INVALID, "a spatial grid's cell_size must be above 0, not %g", desc->cell_size);
    }
    if (desc->filter && desc->filter->term_count >= TW_MAX_TERMS) {
        return tw_fail(world, TW_ERROR_LIMIT, "a spatial grid's filter has room for %d terms", TW_MAX_TERMS - 1);
    }
    const tw_type *type = tw_type_register(world, desc->type);
    if (!type) return tw_world_last_error(world).error;
    if (type->kind != TW_KIND_DATA) {
        return tw_fail(world, TW_ERROR_WRONG_KIND, "a spatial grid needs a data component, which %s is not",
                       type->name);
    }

    *grid = (tw_spatial){.cells = {world, 1.0 / (desc->cell_size ? desc->cell_size : 16)}, .type = type};
    tw_error error = tw_axis_resolve(world, type, desc->x ? desc->x : "x", &grid->axes[0]);
    if (!error) error = tw_axis_resolve(world, type, desc->y ? desc->y : "y", &grid->axes[1]);
    if (!error && desc->z) error = tw_axis_resolve(world, type, desc->z, &grid->axes[2]);
    return error;
}

/* The position, then the filter's terms. */
static tw_query_desc describe_query(const tw_spatial_desc *desc, tw_term terms[TW_MAX_TERMS]) {
    tw_query_desc query = {.name = "Positions", .terms = terms};
    terms[query.term_count++] = (tw_term){.type = desc->type};
    if (!desc->filter) return query;
    for (uint32_t i = 0; i < desc->filter->term_count; i++) {
        tw_term term = desc->filter->terms[i];
        term.flags = 0;
        terms[query.term_count++] = term;
    }
    query.options = desc->filter->options & (TW_INCLUDE_PREFABS | TW_INCLUDE_DISABLED | TW_IGNORE_ENABLED);
    return query;
}

static bool only_order_changes_matches(const tw_query_desc *query) {
    for (uint32_t i = 0; i < query->term_count; i++) {
        const tw_term *term = &query->terms[i];
        if (term->value || (term->type && term->type->flags & TW_ENABLEABLE)) return false;
    }
    return true;
}

static void settle(tw_batch *batch) { end_update(batch->context); }

static void update_system(tw_update *update) {
    tw_spatial *grid = update->context;
    begin_update(grid);
    tw_job_desc mirroring = {.query = tw_query_inspect(grid->query), .each_chunk = mirror_chunk, .no_commands = true};
    if (tw_job_schedule(update, &mirroring, NULL)) {
        grid->incomplete = true;
        return;
    }
    if (tw_job_schedule(update, &(tw_job_desc){.name = "Settle", .run = settle, .no_commands = true}, NULL)) {
        tw_jobs_complete(update->world);
        end_update(grid);
    }
}

static void restore_system(tw_update *update) {
    tw_spatial *grid = update->context;
    clear(grid);
    tw_query_set_since(grid->query, 0);
    if (tw_query_each(grid->query, mirror_chunk, grid)) grid->incomplete = true;
    end_update(grid);
}

static void destroy_system(tw_update *update) { clear(update->context); }

tw_spatial *tw_spatial_add(tw_world *world, const tw_spatial_desc *desc) {
    tw_spatial prepared;
    if (prepare(world, desc, &prepared)) return NULL;
    tw_term terms[TW_MAX_TERMS];
    tw_query_desc query = describe_query(desc, terms);
    prepared.has_system = true;
    prepared.filtered = only_order_changes_matches(&query);
    if (prepared.filtered) {
        terms[0].flags = TW_CHANGED;
        query.options |= TW_ORDER_CHANGED;
    }

    prepared.marker = tw_type_register(world, desc->marker ? desc->marker : &tw_spatial_grid_type);
    if (!prepared.marker) return NULL;
    tw_system_desc system_desc = {
        .name = desc->name ? desc->name : "Spatial",
        .group = desc->group,
        .update = update_system,
        .queries = {&query},
        .lookups = {{.type = prepared.marker, .flags = TW_WRITE}},
        .context = &prepared,
        .context_size = sizeof prepared,
        .on_restore = restore_system,
        .on_destroy = destroy_system,
    };
    memcpy(system_desc.before, desc->before, sizeof desc->before);
    memcpy(system_desc.after, desc->after, sizeof desc->after);
    tw_system *system = tw_system_add(world, &system_desc);
    if (!system) return NULL;
    tw_spatial *grid = tw_system_context(system);
    grid->query = tw_system_query(system, &query);
    bool follows_transform = strcmp(grid->type->name, tw_local_to_world_type.name) == 0;
    return follows_transform && tw_system_constrain(system, TW_PREFERS_AFTER, "Transform") ? NULL : grid;
}

tw_spatial *tw_spatial_create(tw_world *world, const tw_spatial_desc *desc) {
    tw_spatial prepared;
    if (prepare(world, desc, &prepared)) return NULL;
    tw_term terms[TW_MAX_TERMS];
    tw_query_desc query = describe_query(desc, terms);
    prepared.query = tw_query_create(world, &query);
    if (!prepared.query) return NULL;

    tw_spatial *grid = tw_world_allocate(world, sizeof *grid);
    if (grid) *grid = prepared;
    else tw_query_destroy(prepared.query);
    return grid;
}

tw_error tw_spatial_update(tw_spatial *grid) {
    if (!grid) return TW_ERROR_INVALID;
    tw_world *world = grid->cells.world;
    if (grid->has_system)
        return tw_fail(world, TW_ERROR_INVALID, "a grid from tw_spatial_add is updated by its system");
    grid->open_version = tw_world_inspect(world).version;
    begin_update(grid);
    tw_error error = tw_query_each(grid->query, mirror_chunk, grid);
    if (error) return error;
    end_update(grid);
    return grid->incomplete ? tw_world_last_error(world).error : TW_OK;
}

void tw_spatial_destroy(tw_spatial *grid) {
    if (!grid) return;
    tw_world *world = grid->cells.world;
    if (grid->has_system) {
        tw_fail(world, TW_ERROR_INVALID, "a grid from tw_spatial_add goes with its world");
        return;
    }
    clear(grid);
    tw_query_destroy(grid->query);
    tw_world_free(world, grid);
}
