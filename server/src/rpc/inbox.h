/* The requests waiting for one world. The thread that owns the world runs them at its safe points. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "rpc/method.h"
#include "rpc/time_budget.h"

typedef struct tw_inbox tw_inbox;

/* `target` becomes each call's. `dispatch` runs each call, by calling `call->method->handle(call)` with whatever must
 * come before and after; NULL calls it directly. NULL when out of memory. */
tw_inbox *tw_inbox_create(void *target, void (*dispatch)(tw_call *call));
/* Fails what still waits. First remove its route, or stop the server's tw_rpc. */
void tw_inbox_destroy(tw_inbox *inbox);

/* The time that the world's readers have. It sets no limit until its owner pays in. */
tw_time_budget *tw_inbox_time(tw_inbox *inbox);

/* Runs waiting requests, a batch always whole, until the deadline has passed or none is left that may run now: reads
 * wait for their budget. Returns how many ran. With a deadline of 0 it runs one at most, so that the caller can act
 * between two. */
size_t tw_inbox_run(tw_inbox *inbox, int64_t deadline);
/* Sleeps until the deadline (then false), a request that may run, a wake-up, or an outlet that has become ready or
 * closed. */
bool tw_inbox_wait(tw_inbox *inbox, int64_t deadline);
/* Ends the current wait, or else the next. Any thread. */
void tw_inbox_wake(tw_inbox *inbox);
