/* A linked queue under one mutex. */
#include "base/queue.h"

#include "base/clock.h"

void tw_queue_init(tw_queue *queue, size_t capacity) {
    *queue = (tw_queue){.capacity = capacity};
    pthread_mutex_init(&queue->mutex, NULL);
    tw_monotonic_condition_init(&queue->changed);
}

void tw_queue_destroy(tw_queue *queue) {
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->mutex);
}

bool tw_queue_push(tw_queue *queue, tw_queue_link *item) {
    pthread_mutex_lock(&queue->mutex);
    bool fits = queue->count < queue->capacity;
    if (fits) {
        item->next = NULL;
        *(queue->count++ ? &queue->last->next : &queue->first) = item;
        queue->last = item;
        pthread_cond_signal(&queue->changed);
    }
    pthread_mutex_unlock(&queue->mutex);
    return fits;
}

tw_queue_link *tw_queue_pop(tw_queue *queue) {
    pthread_mutex_lock(&queue->mutex);
    tw_queue_link *item = queue->first;
    if (item) {
        queue->first = item->next;
        queue->count--;
    }
    pthread_mutex_unlock(&queue->mutex);
    return item;
}

size_t tw_queue_count(tw_queue *queue) {
    pthread_mutex_lock(&queue->mutex);
    size_t count = queue->count;
    pthread_mutex_unlock(&queue->mutex);
    return count;
}

bool tw_queue_wait(tw_queue *queue, int64_t deadline) {
    pthread_mutex_lock(&queue->mutex);
    while (!queue->count && !queue->woken && tw_monotonic_wait(&queue->changed, &queue->mutex, deadline)) continue;
    bool roused = queue->count || queue->woken;
    queue->woken = false;
    pthread_mutex_unlock(&queue->mutex);
    return roused;
}

void tw_queue_wake(tw_queue *queue) {
    pthread_mutex_lock(&queue->mutex);
    queue->woken = true;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->mutex);
}
