/* One queue of ready nodes under one mutex. A node stays at its head until its batches are all taken, and workers take
 * batches without the mutex, so that is held once for each worker and job rather than for each chunk. */
#include "workers/pool.h"

#include "workers/trace.h"

/* A parked thread takes 10 to 20 microseconds to wake, so it pays to spin for a little longer than that. */
enum { SPIN_CYCLES = 80000, LOCK_TRIES = 200 };

static void lock(tw_worker_pool *pool) {
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (tw_mutex_try_lock(&pool->mutex)) return;
        tw_cpu_relax();
    }
    tw_mutex_lock(&pool->mutex);
}

static void unlock(tw_worker_pool *pool) { tw_mutex_unlock(&pool->mutex); }

/* From here to `work`, the functions are called with the mutex held. */

static void announce(tw_worker_pool *pool) {
    TW_STORE(&pool->changes, TW_LOAD(&pool->changes) + 1);
    if (pool->sleeper_count) tw_condition_wake_all(&pool->changed);
}

static void await_change(tw_worker_pool *pool) {
    uint32_t seen = TW_LOAD(&pool->changes);
    unlock(pool);
    for (uint64_t start = tw_cycles(); TW_LOAD(&pool->changes) == seen && tw_cycles() - start < SPIN_CYCLES;)
        tw_cpu_relax();
    lock(pool);
    pool->sleeper_count++;
    while (TW_LOAD(&pool->changes) == seen) tw_condition_wait(&pool->changed, &pool->mutex);
    pool->sleeper_count--;
}

static void enqueue(tw_worker_pool *pool, tw_node *node) {
    TW_ASSERT(!node->waiting_for && !node->queued && !node->done);
    node->queued = true;
    node->next_ready = NULL;
    *(pool->first_ready ? &pool->last_ready->next_ready : &pool->first_ready) = node;
    pool->last_ready = node;
}

static void dequeue_first(tw_worker_pool *pool) {
    pool->first_ready->queued = false;
    pool->first_ready = pool->first_ready->next_ready;
}

static void finish(tw_worker_pool *pool, tw_node *node) {
    TW_ASSERT(!node->done && !node->queued);
    node->done = true;
    for (tw_dependent *dependent = node->dependents; dependent; dependent = dependent->next)
        if (!--dependent->node->waiting_for) enqueue(pool, dependent->node);
    atomic_fetch_sub_explicit(&pool->unfinished, 1, memory_order_release);
    announce(pool);
}

/* Takes part in the first ready node. */
static void work(tw_worker_pool *pool, tw_worker *worker) {
    tw_node *node = pool->first_ready;
    bool preparing = node->prepare != NULL;
    if (preparing || ++node->worker_count >= node->batch_count) dequeue_first(pool);
    unlock(pool);
    uint64_t begin = tw_cycles();
    if (preparing) node->prepare(node);
    else if (node->run) node->run(node, worker);
    lock(pool);
    tw_trace_add_span(worker->world, node, worker->index, begin);
    if (preparing) {
        node->prepare = NULL;
        enqueue(pool, node);
        announce(pool);
        return;
    }
    TW_ASSERT(!node->queued || node == pool->first_ready);
    if (node->queued) dequeue_first(pool);
    if (!--node->worker_count) finish(pool, node);
}

static void serve(void *argument) {
    tw_worker *worker = argument;
    tw_worker_pool *pool = &worker->world->pool;
    lock(pool);
    while (!pool->stopping) {
        if (pool->first_ready) work(pool, worker);
        else await_change(pool);
    }
    unlock(pool);
}

tw_error tw_pool_start(tw_world *world, uint32_t worker_count) {
    tw_worker_pool *pool = &world->pool;
    pool->workers = tw_heap_allocate_aligned(&world->heap, worker_count * sizeof *pool->workers);
    if (!pool->workers) return tw_fail_memory(world);
    pool->worker_count = worker_count;
    for (uint32_t i = 0; i < worker_count; i++)
        pool->workers[i] = (tw_worker){.commands.index = i, .world = world, .index = i};
    for (tw_worker *worker = pool->workers + 1; worker < pool->workers + worker_count; worker++) {
        if (!tw_thread_start(&worker->thread, serve, worker))
            return tw_fail(world, TW_ERROR_LIMIT, "the system refused to start worker thread %u", worker->index);
        pool->started_count++;
    }
    return TW_OK;
}

void tw_pool_stop(tw_world *world) {
    tw_worker_pool *pool = &world->pool;
    lock(pool);
    TW_ASSERT(!pool->first_ready);
    pool->stopping = true;
    announce(pool);
    unlock(pool);
    for (; pool->started_count; pool->started_count--) tw_thread_join(&pool->workers[pool->started_count].thread);
}

bool tw_pool_add_edge(tw_world *world, tw_node *before, tw_node *node) {
    tw_dependent *dependent = tw_arena_allocate(&world->jobs.arena, sizeof *dependent);
    if (!dependent) return false;
    lock(&world->pool);
    TW_ASSERT(node->waiting_for && node != before);
    if (!before->done) {
        *dependent = (tw_dependent){node, before->dependents};
        before->dependents = dependent;
        node->waiting_for++;
    }
    unlock(&world->pool);
    return true;
}

void tw_pool_run_here(tw_world *world, tw_node *node) {
    uint64_t begin = tw_trace_leave_main(world);
    if (node->prepare) node->prepare(node);
    if (node->run) node->run(node, &world->pool.workers[0]);
    if (world->trace.on) {
        lock(&world->pool);
        tw_trace_add_span(world, node, 0, begin);
        unlock(&world->pool);
    }
    tw_trace_return_to_main(world, begin);
}

void tw_pool_submit(tw_world *world, tw_node *node, bool here) {
    tw_worker_pool *pool = &world->pool;
    lock(pool);
    bool ready = !--node->waiting_for;
    if (ready && here) {
        node->done = true; /* Nothing can come to depend on it before it is. */
        unlock(pool);
        tw_pool_run_here(world, node);
        return;
    }
    TW_FETCH_ADD(&pool->unfinished, 1);
    if (ready) {
        enqueue(pool, node);
        announce(pool);
    }
    unlock(pool);
    world->jobs.pending = world->jobs.guarded = true;
}

void tw_pool_wait(tw_world *world, const tw_node *node) {
    tw_worker_pool *pool = &world->pool;
    if (!tw_pool_is_busy(world)) return;
    uint64_t begin = tw_trace_leave_main(world);
    lock(pool);
    while (node ? !node->done : TW_LOAD(&pool->unfinished) != 0) {
        if (pool->first_ready) work(pool, &pool->workers[0]);
        else await_change(pool);
    }
    unlock(pool);
    tw_trace_return_to_main(world, begin);
    tw_pool_is_busy(world);
}
