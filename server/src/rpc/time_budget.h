/* The time that a running world gives to all its readers together. The loop pays in a share of what its ticks leave
 * over; each read is charged what it took; and reads wait while their account is in debt.
 *
 * One read may hold the world for a *slice*. One that needs longer is done again in a fork, beside the ticks.
 * All of this belongs to the thread that owns the world. */
#pragma once

#include "base/deadline.h"
#include "base/fork.h"

/* Each kind has an account, so that a flood of one cannot starve the others. */
typedef enum tw_reader_kind {
    TW_READER_REQUESTS,
    TW_READER_STREAMS,
    TW_READER_PROBES, /* Traces and audits of ticks. */
    TW_READER_KIND_COUNT,
} tw_reader_kind;

typedef struct tw_long_read {
    tw_fork_function *work;
    /* Runs later, on the world's thread. It may take the parts, leaving zeros. `problem` is NULL if all went well. */
    void (*finish)(void *context, tw_bytes parts[TW_FORK_PARTS], const tw_problem *problem);
    bool (*is_unwanted)(void *context); /* Optional: whether to cancel it. */
    void *context;
} tw_long_read;

typedef struct tw_time_account {
    int64_t credit_ns;
    tw_fork *fork; /* One at a time. */
    tw_long_read read;
} tw_time_account;

/* Start from zeros, which sets no limit, and a `waiter` to wake when a fork ends. */
typedef struct tw_time_budget {
    tw_queue *waiter;
    double share;
    int64_t slice_ns; /* 0 while the world stands still, and there is no tick to keep on time. */
    int64_t paid_until;
    tw_time_account accounts[TW_READER_KIND_COUNT];
} tw_time_budget;

/* Pays in for the time since the last call, and sets the terms from now on: readers get this share of all time. */
void tw_time_budget_pay(tw_time_budget *budget, double share, int64_t slice_ns);
/* Finishes the long reads whose forks have ended. */
void tw_time_budget_collect(tw_time_budget *budget);
/* Cancels and finishes every long read. */
void tw_time_budget_close(tw_time_budget *budget);

/* Whether a reader of that kind may start now; and if not, when at the soonest. */
bool tw_time_budget_allows(const tw_time_budget *budget, tw_reader_kind kind);
int64_t tw_time_budget_next_turn(const tw_time_budget *budget, tw_reader_kind kind);
/* `spent_ns` is processor time. */
void tw_time_budget_charge(tw_time_budget *budget, tw_reader_kind kind, int64_t spent_ns);

static inline bool tw_time_budget_can_fork(const tw_time_budget *budget, tw_reader_kind kind) {
    return !budget->accounts[kind].fork;
}
/* After a false, `finish` does not run. */
bool tw_time_budget_fork(tw_time_budget *budget, tw_reader_kind kind, const tw_long_read *read, tw_problem *problem);
/* Cancels the long read of that kind, whose `finish` then does not run. */
void tw_time_budget_abandon(tw_time_budget *budget, tw_reader_kind kind);
