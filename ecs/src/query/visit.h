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
    const tw_span *span;
    tw_stamp stamp;
    uint32_t entity_count;
    uint32_t chunk_count;
    bool selective; /* It may have passed chunks over. */
    tw_commands commands;
} tw_visit;

/* `columns` has room for the query's terms; visits that take turns may share it. */
TW_INLINE void tw_visit_init(tw_visit *visit, const tw_pass *pass, tw_worker *worker, void **columns) {
    tw_world *world = pass->task.world;
    /* Field by field: zeroing the struct first would cost a near-empty system a fifth of its time. */
    tw_chunk *chunk = &visit->chunk;
    chunk->count = 0;
    chunk->masked = chunk->unchanged = chunk->stop = visit->selective = false;
    chunk->columns = columns;
    chunk->first_index = 0;
    chunk->dt = pass->dt;
    chunk->tick = world->tick + 1;
    chunk->world = world;
    chunk->commands = pass->no_commands ? NULL : &visit->commands;
    chunk->context = pass->context;
    chunk->version = pass->task.stamp.version ? pass->task.stamp.version : tw_writer_version(world);
    chunk->last_version = pass->task.last_version;
    visit->pass = pass;
    visit->stamp = pass->task.stamp;
    visit->entity_count = visit->chunk_count = 0;
    visit->commands = (tw_commands){world, &worker->commands, pass->task.system, {.order = pass->task.order}};
    if (!pass->no_commands) tw_commands_rekey(&visit->commands);
}

/* A tw_span_function, with a tw_visit for its context. */
bool tw_visit_span(void *context, const tw_span *span);

/* Runs a whole pass on the main thread, which has waited for what is in its way, and credits its system. */
void tw_pass_run_here(const tw_pass *pass);

/* tw_query_each, for a caller that is known to be on the main thread, in a system or an edit. */
tw_error tw_query_run(tw_query *query, tw_chunk_function *function, void *context);

/* Readies a column to take the visit's stamp, and returns that. A visit outside any system takes a version only when it
 * has something to stamp. */
TW_INLINE tw_stamp tw_visit_stamp(tw_visit *visit, tw_column *column) {
    if (TW_UNLIKELY(!visit->stamp.version)) visit->stamp = tw_world_stamp(visit->chunk.world);
    tw_column_raise_contended(column, visit->stamp.version);
    return visit->stamp;
}
