/* A bounded queue between threads. Items carry their own link, so that pushing never allocates. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Make this the first member of an item, and cast what tw_queue_pop returns. */
typedef struct tw_queue_link {
    struct tw_queue_link *next;
} tw_queue_link;

typedef struct tw_queue {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    tw_queue_link *first, *last;
    size_t count, capacity;
    bool woken;
} tw_queue;

void tw_queue_init(tw_queue *queue, size_t capacity);
/* Items still queued stay the caller's. */
void tw_queue_destroy(tw_queue *queue);
/* Appends an item without waiting. False if the queue is full. */
bool tw_queue_push(tw_queue *queue, tw_queue_link *item);
/* The oldest item, or NULL, without waiting. */
tw_queue_link *tw_queue_pop(tw_queue *queue);
size_t tw_queue_count(tw_queue *queue);
/* Sleeps until there is an item, a wake-up or the deadline. False for the deadline. For one consumer. */
bool tw_queue_wait(tw_queue *queue, int64_t deadline);
/* Ends the current wait, or else the next. */
void tw_queue_wake(tw_queue *queue);
