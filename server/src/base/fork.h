/* Runs a function in a fork of the process, and brings back the bytes that it made. The function sees all memory as it
 * was at that moment, for as long as it likes, while the kernel copies only the pages that the parent goes on to write.
 *
 * The fork has one thread and no descriptors. So the function may read and allocate, but must not take a lock that
 * another thread could hold, log, or run the game's code. */
#pragma once

#include <sys/types.h>
#include <tickwire/codec.h>

#include "base/problem.h"
#include "base/queue.h"

enum { TW_FORK_PARTS = 4, TW_FORK_SECONDS = 10 /* Of processor time, after which it is ended. */ };

typedef struct tw_fork tw_fork;

/* Fills any of the parts, which start empty. */
typedef void tw_fork_function(void *context, tw_bytes parts[TW_FORK_PARTS]);

/* `waiter` is woken when the fork has ended. NULL if the system cannot start one. */
tw_fork *tw_fork_start(tw_fork_function *work, void *context, tw_queue *waiter, tw_problem *problem);
bool tw_fork_has_ended(const tw_fork *fork);
/* Makes it end soon, without waiting. */
void tw_fork_cancel(tw_fork *fork);
/* Waits for its end, and frees it. The parts are the caller's to free, and empty after a failure. */
bool tw_fork_finish(tw_fork *fork, tw_bytes parts[TW_FORK_PARTS], tw_problem *problem);

/* For any process that was just forked: it takes signals again, dies with its parent, and is the first that the kernel
 * ends when memory runs out. False if the parent has gone already. */
bool tw_fork_subordinate(pid_t parent, const char *name, bool lowers_priority);
