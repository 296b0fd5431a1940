/* What a chunk function can ask about its chunk. */
#include "query/visit.h"
#include "state/system.h"
#include "storage/records.h"
#include "storage/versions.h"
#include "workers/guard.h"

static const tw_visit *visit_of(const tw_chunk *chunk) { return (const tw_visit *)chunk; }

static uint32_t slot_of(const tw_chunk *chunk) { return chunk->id % TW_MAX_SLOTS; }

static tw_error check_row(const tw_chunk *chunk, int row) {
    if (row >= 0 && row < chunk->count) return TW_OK;
    return tw_fail(chunk->world, TW_ERROR_INVALID, "there is no row %d in a chunk of %d", row, chunk->count);
}

static bool has_term(const tw_chunk *chunk, const tw_type_record *type, uint32_t flags) {
    const tw_query *query = visit_of(chunk)->pass->selection.query;
    for (const tw_query_term *term = query->terms.items; term < query->terms.items + query->terms.count; term++)
        if (term->type == type && term->clause != TW_LOOKUP && (term->flags & flags) == flags) return true;
    return false;
}

/* A run has no one version, and no one mask of enable bits. */
static tw_error check_one_chunk(const tw_chunk *chunk) {
    if (!(visit_of(chunk)->pass->selection.query->desc.options & TW_LONG_RUNS)) return TW_OK;
    return tw_fail(chunk->world, TW_ERROR_INVALID,
                   "a query with TW_LONG_RUNS cannot reach a chunk's versions or enable bits");
}

/* Null if the chunk lacks the type, or, with an error, if it may not be read. */
static const tw_column *readable_column(const tw_chunk *chunk, const tw_type *type) {
    tw_type_record *known = tw_registry_resolve(&chunk->world->types, type);
    if (check_one_chunk(chunk) || !known || (!has_term(chunk, known, 0) && tw_guard_access(chunk->world, known, false)))
        return NULL;
    return tw_block_column(visit_of(chunk)->block, known->id);
}

uint32_t tw_chunk_index(const tw_chunk *chunk, int row) {
    if (check_row(chunk, row)) return 0;
    const tw_pass *pass = visit_of(chunk)->pass;
    if (!pass->has_index) {
        tw_fail(chunk->world, TW_ERROR_UNDECLARED, "a parallel job of %s asks for an index, but is not `indexed`",
                pass->task.system->name);
        return 0;
    }
    tw_mask before = tw_mask_below((uint32_t)row), matching = {{chunk->mask[0], chunk->mask[1]}};
    return chunk->first_index + (chunk->masked ? tw_mask_count(tw_mask_and(before, matching)) : (uint32_t)row);
}

const tw_type *tw_chunk_type(const tw_chunk *chunk, uint32_t term) {
    const tw_query_desc *desc = &visit_of(chunk)->pass->selection.query->desc;
    if (term < desc->term_count) return desc->terms[term].type;
    tw_fail(chunk->world, TW_ERROR_INVALID, "there is no term %u in a query of %u", term, desc->term_count);
    return NULL;
}

bool tw_chunk_has(const tw_chunk *chunk, const tw_type *type) {
    const tw_type_record *known = tw_registry_resolve(&chunk->world->types, type);
    return known && tw_block_column(visit_of(chunk)->block, known->id);
}

uint64_t tw_chunk_version(const tw_chunk *chunk, const tw_type *type) {
    const tw_column *column = readable_column(chunk, type);
    return column ? column->stamps[slot_of(chunk)].version : 0;
}

uint64_t tw_chunk_order_version(const tw_chunk *chunk) {
    if (check_one_chunk(chunk)) return 0;
    return visit_of(chunk)->block->heads[slot_of(chunk)].order.version;
}

bool tw_chunk_did_change(const tw_chunk *chunk, const tw_type *type) {
    return tw_chunk_version(chunk, type) > visit_of(chunk)->pass->selection.since;
}

bool tw_chunk_did_reorder(const tw_chunk *chunk) {
    return tw_chunk_order_version(chunk) > visit_of(chunk)->pass->selection.since;
}

bool tw_chunk_is_enabled(const tw_chunk *chunk, int row, const tw_type *type) {
    const tw_column *column = check_row(chunk, row) ? NULL : readable_column(chunk, type);
    return column && (!column->enabled || tw_mask_has(&column->enabled[slot_of(chunk)], (uint32_t)row));
}

tw_error tw_chunk_enable(tw_chunk *chunk, int row, const tw_type *type, bool enabled) {
    tw_visit *visit = (tw_visit *)chunk;
    tw_world *world = chunk->world;
    TW_TRY(check_row(chunk, row));
    TW_TRY(check_one_chunk(chunk));
    if (!type || !(type->flags & TW_ENABLEABLE)) return tw_fail_kind(world, type, "enableable");
    const tw_type_record *known = tw_registry_resolve(&world->types, type);
    if (!has_term(chunk, known, TW_WRITE))
        return tw_fail(world, TW_ERROR_UNDECLARED, "%s turns %s on or off, but its query does not write it",
                       visit->pass->task.system ? visit->pass->task.system->name : "an iteration", type->name);
    tw_column *column = tw_block_column(visit->block, known->id);
    if (!column) return tw_fail_missing(world, chunk->entities[row], type);
    tw_mask_put(&column->enabled[slot_of(chunk)], (uint32_t)row, enabled);
    tw_column_stamp_rows(column, slot_of(chunk), (uint32_t)row, 1, tw_visit_stamp(visit, column));
    return TW_OK;
}
