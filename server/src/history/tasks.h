/* Threads for calls that take long, away from the tick: they write recordings, and wait for child processes. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "rpc/call.h"

typedef struct tw_tasks {
    pthread_mutex_t mutex;
    pthread_cond_t ended;
    unsigned limit, running;
    unsigned observers; /* Those of the running that the role `observe` asked for. It leaves a quarter of the limit. */
    const char *what;   /* For the refusal: "searches and downloads". */
    atomic_bool stopping;
} tw_tasks;

void tw_tasks_init(tw_tasks *tasks, unsigned limit, const char *what);
/* Sets `stopping`, waits until none runs, and frees what init made. */
void tw_tasks_stop(tw_tasks *tasks);

/* Starts `run`, and holds the call until that returns. Or fails the call, and returns false. Any thread. */
bool tw_tasks_start(tw_tasks *tasks, tw_call *call, void (*run)(void *context), void *context);
/* The same, for a `run` that outlasts its call, and so releases that itself. */
bool tw_tasks_start_lasting(tw_tasks *tasks, tw_call *call, void (*run)(void *context), void *context);

/* Fails the call, and returns true, if it was cancelled or the server is stopping. */
bool tw_tasks_give_up(tw_tasks *tasks, tw_call *call);
