/* Long work on threads of its own, away from the tick: past worlds, searches and recordings. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "rpc/call.h"

#define TW_MAX_TASKS 4 /* Searches and recordings at a time. */

typedef struct tw_tasks {
    pthread_mutex_t mutex;
    pthread_cond_t ended;
    unsigned running, limit;
    const char *what; /* For the refusal: "searches and downloads". */
    atomic_bool stopping;
} tw_tasks;

void tw_tasks_init(tw_tasks *tasks, unsigned limit, const char *what);
/* Sets `stopping`, waits until none runs, and frees what init made. */
void tw_tasks_stop(tw_tasks *tasks);

/* Holds the call, which `run` must release, and starts `run`. Or fails the call, and returns false. Any thread. */
bool tw_tasks_start(tw_tasks *tasks, tw_call *call, void (*run)(void *context), void *context);

/* Fails the call, and returns true, if it was cancelled or the server is stopping. */
bool tw_tasks_give_up(tw_tasks *tasks, tw_call *call);
