/* Those who wait for the disk. */
#pragma once

#include <stddef.h>

/* `done` runs once, on any thread, with NULL or with why the write failed. */
typedef struct tw_waiter {
    void (*done)(void *context, const char *failure);
    void *context;
} tw_waiter;

/* Start from all zeros. */
typedef struct tw_waiters {
    tw_waiter *items;
    size_t count, capacity;
} tw_waiters;

/* A waiter for which there is no memory is told so at once. */
void tw_waiters_add(tw_waiters *waiters, tw_waiter waiter);
/* These two leave their last list empty. */
void tw_waiters_move(tw_waiters *to, tw_waiters *from);
void tw_waiters_tell(tw_waiters *waiters, const char *failure);
