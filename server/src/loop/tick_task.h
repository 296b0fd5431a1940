/* A held call that waits for a number of a stage's ticks, in a list of such. */
#pragma once

#include <tickwire/base.h>

#include "rpc/call.h"

#define TW_MAX_TICK_TASKS 64 /* In one list. */

/* What a tick can be asked to record, at some cost. */
typedef enum tw_probe {
    TW_PROBE_TRACE = 1 << 0,
    TW_PROBE_AUDIT = 1 << 1,
    TW_PROBE_UNFUSED = 1 << 2,
    TW_PROBE_LOOKUPS = 1 << 3, /* For the hook `on_lookup`, and so that commands name their chunks. */
} tw_probe;

typedef struct tw_tick_task tw_tick_task;
struct tw_tick_task {
    tw_tick_task *next;
    tw_call *call;
    uint64_t done, total;                                 /* Ticks. */
    unsigned probes;                                      /* Of tw_probe. */
    void (*on_tick)(tw_tick_task *task, tw_world *world); /* Optional. */
    void (*on_end)(tw_tick_task *task, tw_world *world); /* Fills the result: the ticks have passed, or no more will. */
    tw_value *gathered;                                  /* These are for those two to use. */
    uint64_t elapsed_ns;
};

/* Holds the task's call, and appends a copy of the task; or fails the call if there is no room. */
void tw_tick_tasks_add(tw_tick_task **list, const tw_tick_task *task);

/* Counts a tick for the task that `link` points to, and ends it if that was its last, or failed it.
 * Returns whether it did. */
bool tw_tick_task_count_tick(tw_tick_task **link, tw_world *world);

/* Fails those that were cancelled. */
void tw_tick_tasks_prune(tw_tick_task **list);

/* Ends them all: early but well, or with a `failure`, as conflicts. */
void tw_tick_tasks_end(tw_tick_task **list, tw_world *world, const char *failure);
