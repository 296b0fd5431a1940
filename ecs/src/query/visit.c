/* The visits that are not plain, and whole passes on the main thread. */
#include "query/visit.h"

#include "base/hash.h"
#include "state/system.h"
#include "storage/versions.h"
#include "workers/guard.h"

#include <string.h>

tw_stamp tw_visit_stamp(tw_visit *visit, tw_column *column) {
    if (!visit->pass->task.stamp.version) tw_world_stamp(visit->chunk.world);
    tw_column_raise_contended(column, visit->stamp.version);
    return visit->stamp;
}

static bool takes_runs(const tw_visit *visit) { return visit->pass->selection.query->desc.options & TW_LONG_RUNS; }

/* Clears what the function may have set. Returns whether to go on. */
static bool leave(tw_visit *visit) {
    if (visit->commands.key.sort_key) {
        visit->commands.key.sort_key = 0;
        tw_commands_rekey(&visit->commands);
    }
    visit->chunk.unchanged = false;
    if (visit->chunk.stop && (visit->pass->task.parallel || takes_runs(visit))) visit->chunk.stop = false;
    return !visit->chunk.stop;
}

static bool may_have_written(const tw_visit *visit) { return !visit->chunk.unchanged || takes_runs(visit); }

bool tw_visit_leave_unusually(tw_visit *visit, const tw_binding *binding, uint32_t slot) {
    if (may_have_written(visit)) tw_visit_stamp_slots(visit, binding, slot, 1);
    return leave(visit);
}

/* The column of the query's nth write; null if the archetype lacks it. */
TW_INLINE tw_column *written_column(const tw_query *query, const tw_span *span, uint32_t write) {
    int index = span->match->columns[query->writes[write]];
    return index < 0 ? NULL : &span->block->columns[index];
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

/* Calls the function and stamps, for types that track rows, and for chunks that are audited. */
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
    for (uint32_t i = 0; i < query->write_count && may_have_written(visit); i++) {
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

static bool visit_selectively(tw_visit *visit, const tw_span *span) {
    const tw_selection *selection = &visit->pass->selection;
    const tw_observer *observer = &visit->chunk.world->observer;
    tw_query *query = selection->query;
    uint32_t audit_period = query->write_count && query->system ? observer->audit : 0;
    visit->selective = true;
    for (tw_mask slots = tw_selection_slots(selection, span); !tw_mask_is_empty(slots);) {
        uint32_t slot = tw_mask_pop(&slots);
        tw_mask rows = tw_selection_rows(selection, span, slot);
        if (tw_mask_is_empty(rows)) continue;
        tw_visit_enter(visit, span->binding, slot);
        uint32_t matching = tw_mask_count(rows);
        visit->chunk.masked = matching != (uint32_t)visit->chunk.count;
        memcpy(visit->chunk.mask, rows.words, sizeof rows.words);
        /* Its commands get a segment of their own, which names the chunk. */
        if (observer->on_lookup) tw_commands_rekey(&visit->commands);
        bool audit = audit_period && tw_hash_mix(visit->chunk.tick, visit->chunk.id) % audit_period == 0;
        if (audit || query->writes_tracked) {
            call_and_compare(visit, query, span, slot, audit);
        } else {
            visit->function(&visit->chunk);
            if (may_have_written(visit)) tw_visit_stamp_slots(visit, span->binding, slot, 1);
        }
        if (observer->on_lookup) tw_commands_rekey(&visit->commands);
        visit->chunk.masked = false;
        visit->chunk.first_index += matching;
        visit->chunk_count++;
        if (!leave(visit)) return false;
    }
    return true;
}

/* A run is any number of full chunks, and the one that follows them. */
static void visit_in_runs(tw_visit *visit, const tw_binding *binding, uint32_t begin, uint32_t end) {
    const uint8_t *counts = binding->block->counts;
    uint32_t capacity = binding->block->archetype->capacity;
    for (uint32_t first = begin, last; first < end; first = last + 1) {
        last = first;
        if (!counts[first]) continue;
        while (last + 1 < end && counts[last] == capacity && counts[last + 1]) last++;
        uint32_t rows = (last - first) * capacity + counts[last];
        tw_visit_enter(visit, binding, first);
        visit->chunk.count = (int)rows;
        visit->function(&visit->chunk);
        tw_visit_stamp_slots(visit, binding, first, last - first + 1);
        visit->chunk.first_index += rows;
        visit->chunk_count += last - first + 1;
        leave(visit);
    }
}

bool tw_visit_otherwise(tw_visit *visit, const tw_binding *binding, uint32_t begin, uint32_t end) {
    if (binding->manner != TW_VISIT_IN_RUNS || visit->plain == TW_VISIT_NEVER)
        return visit_selectively(visit, &(tw_span){binding->match, binding->block, begin, end, binding});
    visit_in_runs(visit, binding, begin, end);
    return true;
}

static inline bool visit_span(void *visit, const tw_span *span) {
    return tw_visit_slots(visit, span->binding, span->begin, TW_MIN(span->end, span->block->end));
}

TW_INLINE void run_here(const tw_pass *pass) {
    tw_world *world = pass->task.world;
    tw_query *query = pass->selection.query;
    _Alignas(16) void *columns[TW_MAX_TERMS];
    tw_visit visit;
    tw_visit_init(&visit, pass, &world->pool.workers[0], columns, true);
    const tw_chunk *outer = tw_current_chunk;
    tw_current_chunk = &visit.chunk;
    world->iterating++;
    query->iterations++;
    tw_selection_walk(&pass->selection, visit_span, &visit);
    query->iterations--;
    world->iterating--;
    tw_current_chunk = outer;
    tw_system *system = pass->task.system;
    if (!system) return;
    system->work.entities += tw_visit_entity_count(&visit);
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
                          .order = world->commands.main.key.order,
                          .lookups = {NULL, 0, 0},
                          .parallel = false,
                          .permits = &tw_no_permits};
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
