/* Calling a chunk function on the chunks of a selection, and stamping what it may have written. */
#pragma once

#include "query/select.h"
#include "storage/versions.h"

/* One run of a function over a query: a job, one system of a fused job, or an iteration on the main thread. */
typedef struct tw_pass {
    tw_task task;
    tw_selection selection;
    tw_chunk_function *function;
    void *context;
    float dt;
    bool no_commands;
    bool has_index; /* tw_chunk.first_index is right. */
} tw_pass;

/* One thread's part in a pass. */
typedef struct tw_visit {
    tw_chunk chunk; /* First, so that the functions of chunk.h can find the rest. */
    const tw_pass *pass;
    tw_chunk_function *function;
    const tw_block *block;
    void **columns;
    size_t width;
    tw_stamp stamp;
    uint32_t entity_offset; /* What the entities that it has visited are more than chunk.first_index. */
    uint32_t chunk_count;
    tw_manner
        plain;      /* TW_VISIT_PLAINLY, or what no binding has if a filter or an observer stands in the way of that. */
    bool alone;     /* Its version is taken, and no other thread raises its columns' versions. */
    bool selective; /* It may have passed chunks over. */
    tw_commands commands;
} tw_visit;

/* `columns` has room for any query's terms, and is aligned to 16; visits that take turns may share it. */
TW_INLINE void tw_visit_init(tw_visit *visit, const tw_pass *pass, tw_worker *worker, void **columns, bool alone) {
    tw_world *world = pass->task.world;
    /* Field by field: zeroing the struct first would cost a near-empty system a fifth of its time. */
    tw_chunk *chunk = &visit->chunk;
    visit->stamp = pass->task.stamp;
    visit->alone = alone;
    if (TW_UNLIKELY(!visit->stamp.version)) {
        visit->stamp.version = tw_writer_version(world);
        visit->alone = false;
    }
    chunk->count = 0;
    chunk->masked = chunk->unchanged = chunk->stop = visit->selective = false;
    chunk->first_index = 0;
    chunk->dt = pass->dt;
    chunk->tick = world->tick + 1;
    chunk->world = world;
    chunk->commands = pass->no_commands ? NULL : &visit->commands;
    chunk->context = pass->context;
    chunk->version = visit->stamp.version;
    chunk->last_version = pass->task.last_version;
    visit->pass = pass;
    visit->function = pass->function;
    visit->columns = columns;
    visit->width = pass->selection.query->width;
    visit->entity_offset = visit->chunk_count = 0;
    bool hindered = pass->selection.filter_count || world->observer.audit || world->observer.on_lookup;
    visit->plain = hindered ? TW_VISIT_NEVER : TW_VISIT_PLAINLY;
    visit->commands = (tw_commands){world, &worker->commands, pass->task.system, {.order = pass->task.order}};
    if (!pass->no_commands) tw_commands_rekey(&visit->commands);
}

static inline uint32_t tw_visit_entity_count(const tw_visit *visit) {
    return visit->entity_offset + visit->chunk.first_index;
}

static inline void tw_visit_set_index(tw_visit *visit, uint32_t index) {
    visit->entity_offset = tw_visit_entity_count(visit) - index;
    visit->chunk.first_index = index;
}

/* Readies a column to take the visit's stamp, and returns that. A visit outside any system takes its version only when
 * it has something to stamp. */
tw_stamp tw_visit_stamp(tw_visit *visit, tw_column *column);

TW_INLINE void tw_visit_enter(tw_visit *visit, const tw_binding *binding, size_t slot) {
    const tw_block *block = binding->block;
    tw_chunk *chunk = &visit->chunk;
    chunk->count = block->counts[slot];
    chunk->id = tw_chunk_id(block, (uint32_t)slot);
    if (slot == 0) {
        chunk->entities = block->entities;
        chunk->columns = &binding->words->data;
        return;
    }
    void **columns = visit->columns;
    const union tw_bound *data = binding->words, *strides = data + visit->width;
    size_t i = 0;
    do {
        tw_advance_pair(columns + i, data + i, strides + i, (uint32_t)slot);
        tw_advance_pair(columns + i + 2, data + i + 2, strides + i + 2, (uint32_t)slot);
    } while (TW_UNLIKELY((i += TW_TERM_GROUP) < visit->width));
    chunk->entities = tw_chunk_entities(block, (uint32_t)slot);
    chunk->columns = columns;
}

/* Stamps the written columns of so many slots. */
TW_INLINE void tw_visit_stamp_slots(tw_visit *visit, const tw_binding *binding, size_t slot, size_t count) {
    for (const union tw_bound *written = binding->words + 2 * visit->width; written->column; written++) {
        tw_column *column = written->column;
        if (TW_LOAD(&column->newest) < visit->stamp.version) {
            if (TW_LIKELY(visit->alone)) TW_STORE(&column->newest, visit->stamp.version);
            else tw_visit_stamp(visit, column);
        }
        for (size_t i = 0; i < count; i++) column->stamps[slot + i] = visit->stamp;
    }
}

/* Ends a chunk whose function set `unchanged`, `stop` or a sort key. Returns whether to go on. */
bool tw_visit_leave_unusually(tw_visit *visit, const tw_binding *binding, uint32_t slot);

/* tw_visit_slots for every manner but the plain one. */
bool tw_visit_otherwise(tw_visit *visit, const tw_binding *binding, uint32_t begin, uint32_t end);

/* The innermost loop of the library: calls the function on the chunks in some slots. Returns whether to go on. */
TW_INLINE bool tw_visit_slots(tw_visit *visit, const tw_binding *binding, uint32_t begin, uint32_t end) {
    visit->block = binding->block;
    if (TW_UNLIKELY(binding->manner != visit->plain)) return tw_visit_otherwise(visit, binding, begin, end);
    tw_chunk *chunk = &visit->chunk;
    for (size_t slot = begin; slot < end; slot++) {
        if (!binding->block->counts[slot]) continue;
        tw_visit_enter(visit, binding, slot);
        visit->function(chunk);
        chunk->first_index += (uint32_t)chunk->count;
        visit->chunk_count++;
        if (TW_LIKELY(!(chunk->unchanged | chunk->stop | visit->commands.key.sort_key)))
            tw_visit_stamp_slots(visit, binding, slot, 1);
        else if (!tw_visit_leave_unusually(visit, binding, (uint32_t)slot)) return false;
    }
    return true;
}

/* Runs a whole pass on the main thread, which has waited for what is in its way, and credits its system. */
void tw_pass_run_here(const tw_pass *pass);

/* tw_query_each, for a caller that is known to be on the main thread, in a system or an edit. */
tw_error tw_query_run(tw_query *query, tw_chunk_function *function, void *context);
