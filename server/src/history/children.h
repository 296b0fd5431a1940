/* The server's side of its child processes (child_job.h): it orders their jobs, feeds them the timeline, and turns
 * their answers and their deaths into replies. Every function is safe on any thread. */
#pragma once

#include "history/tasks.h"
#include "history/timeline.h"
#include "loop/stage.h"
#include "process/child.h"

typedef struct tw_children {
    tw_spawner *spawner;
    tw_timeline *timeline;
    const tw_stage_config *config;
    tw_events *events; /* The live stage's. */
    tw_tasks *searches, *rehearsals;
    atomic_uint running;
    _Atomic uint64_t failures; /* Those that crashed, hung or took too much memory. */
} tw_children;

/* How a child came to an end that nobody had asked for. Start from zeros. */
typedef struct tw_child_failure {
    tw_problem problem;
    tw_message message;     /* To free; it holds the next. */
    const tw_value *report; /* Of the shape Crash, or NULL. */
} tw_child_failure;

/* Asks for a process that will run that game, and does not wait. End it with tw_children_close. */
bool tw_children_start(tw_children *children, tw_child_process *child, const tw_game *game, tw_spawn_request request,
                       tw_problem *problem);
void tw_children_close(tw_children *children, tw_child_process *child);

/* Sends a child its order, with the parameters of the call unless that is NULL. It may wait. */
void tw_children_send_order(tw_children *children, tw_child_process *child, const tw_game *game, const tw_call *call,
                            tw_message *order);

/* As tw_child_await, but it answers questions about the timeline meanwhile, and takes a crash for an end. */
tw_child_event tw_children_await(tw_children *children, tw_child_process *child, int64_t deadline, tw_message *message,
                                 tw_child_failure *failure);

/* Fills or fails a held call with its child's answer, unless the call is given up first. True for a result. */
bool tw_children_await_answer(tw_children *children, tw_child_process *child, tw_call *call, tw_tasks *tasks);

/* Has a new child answer a call, and takes the order. One that has no snapshot is a search: it is told which segments
 * are kept, and refused if its `tick` is before those. */
void tw_children_delegate(tw_children *children, tw_game *game, tw_call *call, tw_message *order);

/* Fails the call because the timeline is empty or lacks that tick. */
void tw_timeline_refuse_tick(tw_timeline *timeline, tw_call *call, uint64_t tick);
