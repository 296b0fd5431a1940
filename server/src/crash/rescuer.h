/* The rescuer: a thread that stands by for a crash, and watches for a hang.
 *
 * A thread that has crashed may hold any lock, and has little stack, so it only notes where it was and then waits. The
 * rescuer, which has its own stack and its own part of the heap, makes the report and saves what can be saved. If it
 * gets stuck or crashes too, the waiting thread writes a bare report itself. Either way there is exactly one. */
#pragma once

#include "base/problem.h"
#include "crash/report.h"

typedef struct tw_rescuer tw_rescuer;

typedef struct tw_rescuer_desc {
    /* Handle the signals of a crash, for the whole process; only one rescuer at a time may. After the rescue the
     * signal takes its course, and a hang ends as SIGABRT. */
    bool catches_signals;
    double max_seconds;      /* That game code may run for at a time; 0 for no limit. It needs `catches_signals`. */
    const tw_logger *logger; /* Gets the report; NULL for none. */
    /* Optional: runs once, on the rescuer's thread, after the report is logged. Other threads may still be running. It
     * need not return. `report` is from tw_crash_describe. */
    void (*on_crash)(void *context, tw_value *report);
    void *context;
} tw_rescuer_desc;

/* Call it on the thread that will run the game, which gets a stack for the signal of a stack overflow. */
tw_rescuer *tw_rescuer_start(const tw_rescuer_desc *desc, tw_problem *problem);
/* On the same thread. The rescuer may be NULL, here and below. */
void tw_rescuer_stop(tw_rescuer *rescuer);

/* These go around game code, on the one thread that runs it, and may nest. The limit is for the outermost pair. */
void tw_rescuer_enter(tw_rescuer *rescuer);
void tw_rescuer_leave(tw_rescuer *rescuer);

/* These go around a wait that is not the game's, however deep in those pairs. The limit then starts afresh. */
uint32_t tw_rescuer_suspend(tw_rescuer *rescuer);
void tw_rescuer_resume(tw_rescuer *rescuer, uint32_t depth);

/* Says which tick a crash would be in: the one under way, or else the next. */
void tw_rescuer_set_tick(tw_rescuer *rescuer, uint64_t tick);

/* For a program's own signal handler: has this thread's crash rescued, and waits for that. */
void tw_rescuer_call(tw_rescuer *rescuer);
