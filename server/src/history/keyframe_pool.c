/* Spare blocks in size classes, and the thread that stocks them. */
#include "history/keyframe_pool.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    PAGE = 4096,
    SMALLEST_BITS = 14, /* Smaller blocks are left to malloc, which reuses them well enough. */
    STEP_BITS = 5,      /* Sizes are rounded up by at most a part in 32. */
    CLASSES = (64 - SMALLEST_BITS) << STEP_BITS,
};

typedef struct block {
    struct block *next;
} block;

typedef struct size_class {
    block *spares;
    uint32_t count, wanted;
    uint32_t taken; /* Since the last restocking. */
} size_class;

struct tw_keyframe_pool {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t thread;
    bool started, stopping, stale;
    size_class classes[CLASSES];
};

static bool is_pooled(size_t size) { return size > (size_t)1 << SMALLEST_BITS; }

static size_t class_for(size_t size) {
    int bits = 63 - __builtin_clzll(size - 1);
    size_t step = ((size - 1) >> (bits - STEP_BITS)) - (1 << STEP_BITS);
    return ((size_t)(bits - SMALLEST_BITS) << STEP_BITS) + step;
}

static size_t class_size(size_t index) {
    size_t steps = (1 << STEP_BITS) + index % (1 << STEP_BITS) + 1;
    return steps << ((index >> STEP_BITS) + SMALLEST_BITS - STEP_BITS);
}

static void put(size_class *on, block *spare) {
    spare->next = on->spares;
    on->spares = spare;
    on->count++;
}

static block *take(size_class *from) {
    block *spare = from->spares;
    if (!spare) return NULL;
    from->spares = spare->next;
    from->count--;
    return spare;
}

static void *allocate(void *context, size_t size) {
    if (!is_pooled(size)) return malloc(size);
    tw_keyframe_pool *pool = context;
    size_t index = class_for(size);
    pthread_mutex_lock(&pool->mutex);
    pool->classes[index].taken++;
    block *spare = take(&pool->classes[index]);
    pthread_mutex_unlock(&pool->mutex);
    return spare ? spare : malloc(class_size(index));
}

static void release(void *context, void *memory, size_t size) {
    if (!memory || !is_pooled(size)) {
        free(memory);
        return;
    }
    tw_keyframe_pool *pool = context;
    pthread_mutex_lock(&pool->mutex);
    put(&pool->classes[class_for(size)], memory);
    pthread_mutex_unlock(&pool->mutex);
}

static block *make_touched(size_t size) {
    block *made = malloc(size);
    for (size_t offset = 0; made && offset < size; offset += PAGE) ((volatile char *)made)[offset] = 0;
    return made;
}

/* Called with the mutex, which it lets go of for the slow parts. */
static void stock(tw_keyframe_pool *pool, size_t index) {
    size_class *stocked = &pool->classes[index];
    while (stocked->count != stocked->wanted && !pool->stopping) {
        block *surplus = stocked->count > stocked->wanted ? take(stocked) : NULL;
        pthread_mutex_unlock(&pool->mutex);
        block *made = surplus ? NULL : make_touched(class_size(index));
        bool failed = !surplus && !made;
        free(surplus);
        pthread_mutex_lock(&pool->mutex);
        if (failed) return;
        if (made) put(stocked, made);
    }
}

static void *run(void *context) {
    tw_keyframe_pool *pool = context;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->stopping) {
        if (!pool->stale) {
            pthread_cond_wait(&pool->changed, &pool->mutex);
            continue;
        }
        pool->stale = false;
        for (size_t index = 0; index < CLASSES; index++) stock(pool, index);
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

tw_keyframe_pool *tw_keyframe_pool_create(void) {
    tw_keyframe_pool *pool = calloc(1, sizeof *pool);
    if (!pool) return NULL;
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->changed, NULL);
    return pool;
}

void tw_keyframe_pool_destroy(tw_keyframe_pool *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pthread_cond_signal(&pool->changed);
    pthread_mutex_unlock(&pool->mutex);
    if (pool->started) pthread_join(pool->thread, NULL);
    for (size_t index = 0; index < CLASSES; index++) {
        while (pool->classes[index].spares) free(take(&pool->classes[index]));
    }
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}

tw_allocator tw_keyframe_pool_allocator(tw_keyframe_pool *pool) { return (tw_allocator){allocate, release, pool}; }

void tw_keyframe_pool_restock(tw_keyframe_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    for (size_class *each = pool->classes; each < pool->classes + CLASSES; each++) {
        each->wanted = each->taken;
        each->taken = 0;
        pool->stale |= each->count != each->wanted;
    }
    if (pool->stale && !pool->started) pool->started = pthread_create(&pool->thread, NULL, run, pool) == 0;
    if (pool->stale) pthread_cond_signal(&pool->changed);
    pthread_mutex_unlock(&pool->mutex);
}
