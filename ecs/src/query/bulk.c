/* Changing, destroying and toggling all that a query yields. */
#include "entities/change.h"
#include "entities/linked.h"
#include "query/select.h"
#include "workers/guard.h"

/* It is walked twice: to count, and then, with its lists in place, to fill them. */
typedef struct collection {
    tw_selection selection;
    bool destroying;
    tw_place *chunks;
    tw_entity *entities;
    uint32_t chunk_count;
    uint32_t entity_count;
} collection;

static bool collect(void *context, const tw_span *span) {
    collection *all = context;
    bool by_entity = all->destroying && tw_archetype_has_links(span->block->archetype);
    for (tw_mask slots = tw_selection_slots(&all->selection, span); !tw_mask_is_empty(slots);) {
        uint32_t slot = tw_mask_pop(&slots);
        tw_mask rows = tw_selection_rows(&all->selection, span, slot);
        if (!by_entity && tw_mask_count(rows) == span->block->counts[slot]) {
            if (all->chunks) all->chunks[all->chunk_count] = (tw_place){span->block, slot, 0};
            all->chunk_count++;
        } else if (!all->entities) {
            all->entity_count += tw_mask_count(rows);
        } else {
            while (!tw_mask_is_empty(rows))
                all->entities[all->entity_count++] = tw_chunk_entities(span->block, slot)[tw_mask_pop(&rows)];
        }
    }
    return true;
}

static tw_error change_or_destroy(tw_query *query, const tw_change *change, bool destroying, const char *call) {
    if (!query) return tw_fail_null(NULL, "query");
    tw_world *world = query->world;
    collection all = {.destroying = destroying};
    TW_TRY(tw_guard_structure(world, call));
    TW_TRY(tw_selection_init(&all.selection, query));
    tw_selection_walk(&all.selection, collect, &all);
    tw_arena_mark mark = world->scratch.top;
    all.chunks = tw_arena_allocate(&world->scratch, all.chunk_count * sizeof *all.chunks);
    all.entities = tw_arena_allocate(&world->scratch, all.entity_count * sizeof *all.entities);
    tw_error error = all.chunks && all.entities ? TW_OK : tw_fail_memory(world);
    if (!error) {
        all.chunk_count = all.entity_count = 0;
        tw_selection_walk(&all.selection, collect, &all);
        tw_targets targets = {all.chunks, all.chunk_count, all.entities, all.entity_count, .keep_chunk_values = true};
        error = destroying ? tw_targets_destroy(world, &targets) : tw_targets_change(world, &targets, change);
    }
    world->scratch.top = mark;
    return error;
}

tw_error tw_query_change_all(tw_query *query, const tw_change *change) {
    return change_or_destroy(query, change, false, __func__);
}

tw_error tw_query_destroy_all(tw_query *query) { return change_or_destroy(query, NULL, true, __func__); }

typedef struct toggle {
    tw_selection selection;
    const tw_type_record *type;
    bool enabled;
    tw_stamp stamp;
    tw_entity lacking; /* One that the query yields, and that does not have the type. */
} toggle;

static bool find_lacking(void *context, const tw_span *span) {
    toggle *all = context;
    if (tw_block_column(span->block, all->type->id)) return true;
    for (tw_mask slots = tw_selection_slots(&all->selection, span); !tw_mask_is_empty(slots);) {
        uint32_t slot = tw_mask_pop(&slots);
        tw_mask rows = tw_selection_rows(&all->selection, span, slot);
        if (!tw_mask_is_empty(rows)) all->lacking = tw_chunk_entities(span->block, slot)[tw_mask_pop(&rows)];
    }
    return !all->lacking.id;
}

static bool toggle_span(void *context, const tw_span *span) {
    toggle *all = context;
    tw_column *column = tw_block_column(span->block, all->type->id);
    for (tw_mask slots = tw_selection_slots(&all->selection, span); !tw_mask_is_empty(slots);) {
        uint32_t slot = tw_mask_pop(&slots);
        tw_mask rows = tw_selection_rows(&all->selection, span, slot);
        if (tw_mask_is_empty(rows)) continue;
        tw_mask *bits = &column->enabled[slot];
        *bits = all->enabled ? tw_mask_or(*bits, rows) : tw_mask_without(*bits, rows);
        if (!all->stamp.version) all->stamp = tw_world_stamp(all->selection.query->world);
        tw_column_stamp_mask(column, slot, rows, all->stamp);
    }
    return true;
}

tw_error tw_query_enable_all(tw_query *query, const tw_type *type, bool enabled) {
    toggle all = {.enabled = enabled};
    TW_TRY(tw_selection_begin(&all.selection, query, TW_CLAIM_FILTERS, __func__));
    tw_world *world = query->world;
    tw_type_record *known = tw_component_record(world, type);
    if (!known) return tw_last_error();
    if (!(known->type.flags & TW_ENABLEABLE)) return tw_fail_kind(world, type, "enableable");
    TW_TRY(tw_guard_access(world, known, true));
    all.type = known;
    tw_selection_walk(&all.selection, find_lacking, &all);
    if (all.lacking.id) return tw_fail_missing(world, all.lacking, type);
    tw_selection_walk(&all.selection, toggle_span, &all);
    return TW_OK;
}
