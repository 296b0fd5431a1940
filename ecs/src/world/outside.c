/* Two services for code that serves a world to others: reading it on all the workers, and the log of arrivals. Neither
 * takes a version, or changes anything that a snapshot or the hash holds. */
#include "schedule/runner.h"
#include "storage/arrivals.h"
#include "workers/guard.h"
#include "workers/pool.h"

#include <string.h>
#include <tickwire/inspect.h>

typedef struct parallel_read {
    tw_node node; /* First, so that the two pointers convert. */
    tw_task task;
    tw_read_function *read;
    void *context;
} parallel_read;

static void read_items(tw_node *node, tw_worker *worker) {
    const parallel_read *job = (const parallel_read *)node;
    tw_worker_state outer = tw_worker_save(worker);
    tw_worker_enter(worker, &job->task, NULL);
    for (uint32_t item; (item = TW_FETCH_ADD(&node->next_batch, 1)) < node->batch_count;) {
        job->read(job->context, item, worker->index);
    }
    tw_worker_restore(worker, outer);
}

tw_error tw_world_read_parallel(tw_world *world, uint32_t count, tw_read_function *read, void *context) {
    TW_TRY(tw_guard_idle(world, __func__));
    if (!read) return tw_fail_null(world, "function");
    if (count > INT32_MAX) return tw_fail(world, TW_ERROR_LIMIT, "%s takes at most %d items", __func__, INT32_MAX);
    if (!count) return TW_OK;
    tw_system reader = {.name = "ParallelRead"};
    parallel_read job = {{.run = read_items, .batch_count = count, .waiting_for = 1},
                         {.world = world, .system = &reader, .parallel = true, .permits = &tw_no_permits},
                         read,
                         context};
    tw_lookups *lookups = &job.task.lookups;
    if (!TW_ARRAY_RESERVE(&world->heap, lookups, world->types.records.count)) return tw_fail_memory(world);
    for (; lookups->count < world->types.records.count; lookups->count++) {
        lookups->items[lookups->count] = (tw_lookup){world->types.records.items[lookups->count]};
    }

    /* The trace is that of the last tick, which this is no part of. */
    bool traced = world->trace.on;
    tw_pool_wait(world, NULL);
    world->trace.on = false;
    tw_pool_submit(world, &job.node, false);
    tw_pool_wait(world, &job.node);
    world->trace.on = traced;
    tw_heap_free(&world->heap, lookups->items);
    return TW_OK;
}

tw_error tw_arrivals_track(tw_world *world, const tw_type *type) {
    TW_TRY(tw_guard_idle(world, __func__));
    const tw_type_record *record = type ? tw_component_record(world, type) : NULL;
    if (type && !record) return tw_last_error();
    tw_storage *storage = &world->storage;
    storage->tracked_type = record ? &record->type : NULL;
    storage->arrivals.count = 0;
    for (uint32_t i = 0; i < storage->archetypes.count; i++)
        tw_arrivals_classify(storage, storage->archetypes.items[i]);
    memset((void *)storage->recently_created, 0, sizeof storage->recently_created);
    return TW_OK;
}

const tw_entity *tw_arrivals_take(tw_world *world, uint32_t *count) {
    if (count) *count = 0;
    if (tw_guard_main(world, __func__)) return NULL;
    if (count) *count = world->storage.arrivals.count;
    world->storage.arrivals.count = 0;
    return world->storage.arrivals.items;
}
