/* Keeps the readers' accounts, and the fork that each may have. */
#include "rpc/time_budget.h"

#include <assert.h>

#include "base/clock.h"

/* Time that nobody used is saved up to this much. */
#define MOST_CREDIT (5 * TW_MILLISECOND)
/* After a fork, the next ticks fault on each page that they write. That is charged as a multiple of the fork itself. */
enum { FAULT_FACTOR = 3 };

void tw_time_budget_pay(tw_time_budget *budget, double share, int64_t slice_ns) {
    assert(share > 0 && share <= 1);
    int64_t now = tw_monotonic_ns();
    int64_t earned = (int64_t)((double)(now - budget->paid_until) * budget->share);
    int takers = 0;
    for (int kind = 0; kind < TW_READER_KIND_COUNT; kind++) takers += budget->accounts[kind].credit_ns < MOST_CREDIT;
    for (int kind = 0; kind < TW_READER_KIND_COUNT && takers; kind++) {
        int64_t *credit = &budget->accounts[kind].credit_ns;
        *credit += earned / takers;
        if (*credit > MOST_CREDIT || !budget->slice_ns) *credit = MOST_CREDIT;
    }
    budget->paid_until = now;
    budget->share = share;
    budget->slice_ns = slice_ns;
}

bool tw_time_budget_allows(const tw_time_budget *budget, tw_reader_kind kind) {
    return !budget->slice_ns || budget->accounts[kind].credit_ns >= 0;
}

int64_t tw_time_budget_next_turn(const tw_time_budget *budget, tw_reader_kind kind) {
    if (tw_time_budget_allows(budget, kind)) return 0;
    return budget->paid_until + (int64_t)((double)-budget->accounts[kind].credit_ns / budget->share) +
           TW_MILLISECOND / 10;
}

void tw_time_budget_charge(tw_time_budget *budget, tw_reader_kind kind, int64_t spent_ns) {
    if (budget->slice_ns && spent_ns > 0) budget->accounts[kind].credit_ns -= spent_ns;
}

bool tw_time_budget_fork(tw_time_budget *budget, tw_reader_kind kind, const tw_long_read *read, tw_problem *problem) {
    tw_time_account *account = &budget->accounts[kind];
    assert(!account->fork);
    int64_t start = tw_thread_time_ns();
    account->read = *read;
    account->fork = tw_fork_start(read->work, read->context, budget->waiter, problem);
    tw_time_budget_charge(budget, kind, FAULT_FACTOR * (tw_thread_time_ns() - start));
    return account->fork != NULL;
}

void tw_time_budget_abandon(tw_time_budget *budget, tw_reader_kind kind) {
    tw_time_account *account = &budget->accounts[kind];
    assert(account->fork);
    account->read = (tw_long_read){0};
    tw_fork_cancel(account->fork);
}

static void finish(tw_time_account *account) {
    tw_bytes parts[TW_FORK_PARTS];
    tw_problem problem = {0};
    bool good = tw_fork_finish(account->fork, parts, &problem);
    account->fork = NULL;
    if (account->read.finish) account->read.finish(account->read.context, parts, good ? NULL : &problem);
    for (size_t i = 0; i < TW_FORK_PARTS; i++) tw_bytes_free(&parts[i]);
}

void tw_time_budget_collect(tw_time_budget *budget) {
    for (int kind = 0; kind < TW_READER_KIND_COUNT; kind++) {
        tw_time_account *account = &budget->accounts[kind];
        if (!account->fork) continue;
        if (tw_fork_has_ended(account->fork)) finish(account);
        else if (account->read.is_unwanted && account->read.is_unwanted(account->read.context))
            tw_fork_cancel(account->fork);
    }
}

void tw_time_budget_close(tw_time_budget *budget) {
    for (int kind = 0; kind < TW_READER_KIND_COUNT; kind++) {
        if (!budget->accounts[kind].fork) continue;
        tw_fork_cancel(budget->accounts[kind].fork);
        finish(&budget->accounts[kind]);
    }
}
