/* The innermost loop of the library. */
#include "query/visit.h"

#include "base/hash.h"
#include "state/system.h"
#include "storage/versions.h"
#include "workers/guard.h"

#include <string.h>

TW_INLINE void enter(tw_chunk *chunk, const tw_block *block, uint32_t slot) {
    chunk->count = block->counts[slot];
    chunk->entities = tw_chunk_entities(block, slot);
    chunk->id = tw_chunk_id(block, slot);
    chunk->unchanged = false;
}

TW_INLINE void bind(tw_visit *visit, const tw_span *span, uint32_t slot, uint32_t term_count) {
    const tw_block *block = span->block;
    const tw_column *columns = block->columns;
    const int16_t *indices = span->match->columns;
    void **bound = (void **)visit->chunk.columns;
    for (uint32_t i = 0; i < term_count; i++)
        bound[i] = indices[i] < 0 ? NULL : tw_column_at(&columns[indices[i]], slot, 0);
    enter(&visit->chunk, block, slot);
}

/* The column of the query's nth write; null if the archetype lacks it. */
TW_INLINE tw_column *written_column(const tw_query *query, const tw_span *span, uint32_t write) {
    int index = span->match->columns[query->writes[write]];
    return index < 0 ? NULL : &span->block->columns[index];
}

TW_INLINE void call(tw_visit *visit, const tw_query *query, const tw_span *span, uint32_t slot) {
    visit->pass->function(&visit->chunk);
    for (uint32_t i = 0; i < query->write_count && !visit->chunk.unchanged; i++) {
        tw_column *column = written_column(query, span, i);
        if (column) tw_column_stamp(column, slot, tw_visit_stamp(visit, column));
    }
}

/* What a written column held before the call: a copy of its rows, or else a hash of them. */
typedef struct before {
    const void *rows;
    uint64_t hash;
} before;

static void stamp_differences(tw_visit *visit, tw_column *column, uint32_t slot, before was) {
    uint32_t count = (uint32_t)visit->chunk.count;
    bool avx2 = visit->chunk.world->optimizations & TW_OPTIMIZE_SIMD;
    tw_mask rows = was.rows ? tw_rows_differing(column->type, was.rows, tw_column_at(column, slot, 0), count, avx2)
                            : tw_mask_below(tw_column_hash(column, slot, count, 0) != was.hash ? count : 0);
    if (!tw_mask_is_empty(rows)) tw_column_stamp_mask(column, slot, rows, tw_visit_stamp(visit, column));
}

/* Like `call`, for types that track rows, and for chunks that are audited. */
static TW_NOINLINE void call_and_compare(tw_visit *visit, tw_query *query, const tw_span *span, uint32_t slot,
                                         bool audit) {
    _Alignas(TW_CACHE_LINE) unsigned char copies[TW_CHUNK_BYTES]; /* Only a chunk of one row can need more. */
    before was[TW_MAX_TERMS];
    uint32_t count = (uint32_t)visit->chunk.count;
    for (uint32_t i = 0, used = 0; i < query->write_count; i++) {
        const tw_column *column = written_column(query, span, i);
        was[i] = (before){0};
        if (column && column->versions && used + column->stride <= sizeof copies) {
            was[i].rows = memcpy(copies + used, tw_column_at(column, slot, 0), TW_ROUND_UP(count * column->size, 32));
            used += column->stride;
        } else if (column && (column->versions || audit)) {
            was[i].hash = tw_column_hash(column, slot, count, 0);
        }
    }
    visit->pass->function(&visit->chunk);
    for (uint32_t i = 0; i < query->write_count && !visit->chunk.unchanged; i++) {
        tw_column *column = written_column(query, span, i);
        if (!column) continue;
        if (column->versions) {
            stamp_differences(visit, column, slot, was[i]);
            continue;
        }
        tw_column_stamp(column, slot, tw_visit_stamp(visit, column));
        if (!audit) continue;
        tw_query_term *term = &query->terms.items[query->writes[i]];
        TW_FETCH_ADD(&term->audited, 1);
        TW_FETCH_ADD(&term->unchanged, tw_column_hash(column, slot, count, 0) == was[i].hash);
    }
}

/* Ends a chunk that had so many matching rows. Returns whether to go on. */
TW_INLINE bool leave(tw_visit *visit, uint32_t rows) {
    visit->chunk.first_index += rows;
    visit->entity_count += rows;
    visit->chunk_count++;
    if (TW_UNLIKELY(visit->commands.key.sort_key)) {
        visit->commands.key.sort_key = 0;
        tw_commands_rekey(&visit->commands);
    }
    return TW_LIKELY(!visit->chunk.stop) || visit->pass->task.parallel;
}

static TW_NOINLINE bool visit_selectively(tw_visit *visit, const tw_span *span, uint32_t audit_period) {
    const tw_selection *selection = &visit->pass->selection;
    tw_query *query = selection->query;
    visit->selective = true;
    for (tw_mask slots = tw_selection_slots(selection, span); !tw_mask_is_empty(slots);) {
        uint32_t slot = tw_mask_pop(&slots);
        tw_mask rows = tw_selection_rows(selection, span, slot);
        if (tw_mask_is_empty(rows)) continue;
        bind(visit, span, slot, query->desc.term_count);
        uint32_t matching = tw_mask_count(rows);
        visit->chunk.masked = matching != (uint32_t)visit->chunk.count;
        memcpy(visit->chunk.mask, rows.words, sizeof rows.words);
        /* Its commands get a segment of their own, which names the chunk. */
        bool traced = visit->chunk.world->observer.on_lookup;
        if (traced) tw_commands_rekey(&visit->commands);
        bool audit = audit_period && tw_hash_mix(visit->chunk.tick, visit->chunk.id) % audit_period == 0;
        if (audit || query->writes_tracked) call_and_compare(visit, query, span, slot, audit);
        else call(visit, query, span, slot);
        if (traced) tw_commands_rekey(&visit->commands);
        visit->chunk.masked = false;
        if (!leave(visit, matching)) return false;
    }
    return true;
}

/* Starts fetching the first lines of a span's columns. The CPU follows a stream by itself, but cannot know where the
 * next one begins. */
TW_INLINE void prefetch(const tw_span *span, uint32_t term_count) {
    for (uint32_t i = 0; i < term_count; i++) {
        if (span->match->columns[i] < 0) continue;
        const tw_column *column = &span->block->columns[span->match->columns[i]];
        const char *data = tw_column_at(column, span->begin, 0);
        for (int line = 0; line < 4; line++) TW_PREFETCH(data + line * TW_CACHE_LINE);
        TW_PREFETCH(&column->stamps[span->begin]);
    }
}

/* Lists the stamps of the columns that the query writes, and returns how many there are. */
TW_INLINE size_t begin_stamping(tw_visit *visit, const tw_query *query, const tw_span *span, tw_stamp **stamps) {
    size_t count = 0;
    for (uint32_t i = 0; i < query->write_count; i++) {
        tw_column *column = written_column(query, span, i);
        if (!column) continue;
        tw_visit_stamp(visit, column);
        stamps[count++] = column->stamps;
    }
    return count;
}

/* Enters every chunk of the span, with all that is the same for each worked out beforehand. */
TW_INLINE bool visit_plainly(tw_visit *visit, const tw_query *query, const tw_span *span) {
    static const tw_column missing;
    const tw_column *columns[TW_MAX_TERMS];
    tw_stamp *stamps[TW_MAX_TERMS];
    const tw_block *block = span->block;
    size_t term_count = query->desc.term_count, stamp_count = SIZE_MAX;
    for (size_t i = 0; i < term_count; i++)
        columns[i] = span->match->columns[i] < 0 ? &missing : &block->columns[span->match->columns[i]];
    tw_chunk *chunk = &visit->chunk;
    for (uint32_t slot = span->begin, end = span->end; slot < end; slot++) {
        uint32_t rows = block->counts[slot];
        if (!rows) continue;
        if (span->next && (slot + 1 == end || !block->counts[slot + 1])) prefetch(span->next, (uint32_t)term_count);
        void **bound = (void **)chunk->columns;
        for (size_t i = 0; i < term_count; i++)
            bound[i] = (void *)((uintptr_t)columns[i]->data + (size_t)slot * columns[i]->stride);
        enter(chunk, block, slot);
        visit->pass->function(chunk);
        if (TW_LIKELY(!chunk->unchanged)) {
            if (TW_UNLIKELY(stamp_count == SIZE_MAX)) stamp_count = begin_stamping(visit, query, span, stamps);
            for (size_t i = 0; i < stamp_count; i++) stamps[i][slot] = visit->stamp;
        }
        if (!leave(visit, rows)) return false;
    }
    return true;
}

bool tw_visit_span(void *context, const tw_span *span) {
    tw_visit *visit = context;
    const tw_query *query = visit->pass->selection.query;
    uint32_t audit_period = visit->chunk.world->observer.audit;
    if (TW_UNLIKELY(audit_period) && !(query->write_count && query->system)) audit_period = 0;
    visit->span = span;
    if (!tw_selection_is_plain(&visit->pass->selection, span->match) || audit_period ||
        visit->chunk.world->observer.on_lookup)
        return visit_selectively(visit, span, audit_period);
    return visit_plainly(visit, query, span);
}

TW_INLINE void run_here(const tw_pass *pass) {
    tw_world *world = pass->task.world;
    tw_query *query = pass->selection.query;
    void *columns[TW_MAX_TERMS];
    tw_visit visit;
    tw_visit_init(&visit, pass, &world->pool.workers[0], columns);
    const tw_chunk *outer = tw_current_chunk;
    tw_current_chunk = &visit.chunk;
    world->iterating++;
    query->iterations++;
    tw_selection_walk(&pass->selection, tw_visit_span, &visit);
    query->iterations--;
    world->iterating--;
    tw_current_chunk = outer;
    tw_system *system = pass->task.system;
    if (!system) return;
    system->work.entities += visit.entity_count;
    system->work.chunks += visit.chunk_count;
    bool filtered = visit.selective || pass->selection.filter_count;
    system->work.candidate_chunks += filtered && !visit.chunk.stop ? tw_query_chunk_count(query) : visit.chunk_count;
}

void tw_pass_run_here(const tw_pass *pass) { run_here(pass); }

tw_error tw_query_run(tw_query *query, tw_chunk_function *function, void *context) {
    tw_world *world = query->world;
    tw_system *system = world->schedule.current;
    tw_pass pass;
    TW_TRY(tw_selection_claim(&pass.selection, query, TW_CLAIM_DECLARED));
    pass.task = (tw_task){.world = world,
                          .system = system,
                          .stamp = world->writer,
                          .last_version = system ? system->last_version : query->since,
                          .order = world->commands.main.key.order};
    pass.function = function;
    pass.context = context;
    pass.dt = system ? system->dt : (float)(1 / world->hz);
    pass.no_commands = false;
    pass.has_index = true;
    run_here(&pass);
    return TW_OK;
}

tw_error tw_query_each(tw_query *query, tw_chunk_function *function, void *context) {
    if (!query || !function) return tw_fail_null(query ? query->world : NULL, query ? "function" : "query");
    tw_world *world = query->world;
    TW_TRY(tw_guard_main(world, __func__));
    tw_writer_hold(world);
    tw_error error = tw_query_run(query, function, context);
    tw_writer_release(world);
    return error;
}
