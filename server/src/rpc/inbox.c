/* Decides which of the requests that wait for one world runs next. Clients take turns, a request each, and a client's
 * own keep their order. One whose next request is a read that must wait lets the others pass. */
#include <stdlib.h>

#include "base/clock.h"
#include "rpc/state.h"

/* A client stops being read long before it could fill this; only those that have gone leave requests behind. */
enum { CAPACITY = 8192 };
/* How soon to look again whether the network thread has caught up. */
#define BACKLOG_POLL (2 * TW_MILLISECOND)

tw_inbox *tw_inbox_create(void *target, void (*dispatch)(tw_call *call)) {
    tw_inbox *inbox = malloc(sizeof *inbox);
    if (!inbox) return NULL;
    *inbox = (tw_inbox){.target = target, .dispatch = dispatch, .time.waiter = &inbox->queue};
    tw_queue_init(&inbox->queue, CAPACITY);
    pthread_mutex_init(&inbox->mutex, NULL);
    return inbox;
}

void tw_inbox_destroy(tw_inbox *inbox) {
    if (!inbox) return;
    tw_time_budget_close(&inbox->time);
    tw_inbox_refuse(inbox, TW_FAULT_NOT_FOUND, "the world has been closed", NULL);
    pthread_mutex_destroy(&inbox->mutex);
    tw_queue_destroy(&inbox->queue);
    free(inbox);
}

tw_time_budget *tw_inbox_time(tw_inbox *inbox) { return &inbox->time; }

/* The link to that client's first request; or if it has none, the end of the line. */
static tw_request **find_client(tw_inbox *inbox, const tw_session *session) {
    tw_request **link = &inbox->line;
    while (*link && (*link)->session != session) link = &(*link)->next_client;
    return link;
}

static void line_up(tw_inbox *inbox) {
    for (tw_request *request; inbox->lined_up < CAPACITY && (request = (tw_request *)tw_queue_pop(&inbox->queue));) {
        tw_request **link = find_client(inbox, request->session);
        while (*link) link = &(*link)->follower;
        *link = request;
        inbox->lined_up++;
    }
}

/* Takes the first request in line that may run, or with `any`, the first. Its client goes to the end of the line. */
static tw_request *take(tw_inbox *inbox, bool any) {
    pthread_mutex_lock(&inbox->mutex);
    line_up(inbox);
    tw_request **link = &inbox->line;
    while (*link && !any && !tw_request_may_run(*link)) link = &(*link)->next_client;
    tw_request *request = *link;
    if (request) {
        *link = request->next_client;
        if (request->follower) *find_client(inbox, request->session) = request->follower;
        request->next_client = request->follower = NULL;
        inbox->lined_up--;
    }
    pthread_mutex_unlock(&inbox->mutex);
    return request;
}

/* Puts a request before its client's others again. */
static void put_back(tw_inbox *inbox, tw_request *request) {
    pthread_mutex_lock(&inbox->mutex);
    tw_request **link = find_client(inbox, request->session);
    request->follower = *link;
    if (*link) {
        request->next_client = (*link)->next_client;
        (*link)->next_client = NULL;
    }
    *link = request;
    inbox->lined_up++;
    pthread_mutex_unlock(&inbox->mutex);
}

static void let_go(tw_request *request) {
    request->session->waiting--;
    tw_request_release(request);
}

void tw_inbox_refuse(tw_inbox *inbox, tw_fault fault, const char *message, const char *system) {
    for (tw_request *request; (request = take(inbox, true));) {
        for (size_t i = 0; i < request->count; i++) {
            if (!request->calls[i].needs_world) continue;
            tw_value *data = tw_call_fail(&request->calls[i].call, fault, "%s", message);
            if (system) tw_value_put_string(data, "system", system);
        }
        let_go(request);
    }
}

size_t tw_inbox_run(tw_inbox *inbox, int64_t deadline) {
    tw_time_budget_collect(&inbox->time);
    size_t count = 0;
    for (tw_request *request; (request = take(inbox, false));) {
        if (tw_request_run(request)) let_go(request);
        else put_back(inbox, request);
        count++;
        if (tw_monotonic_ns() >= deadline) break;
    }
    return count;
}

/* When a request in line can next run. The end of a fork wakes the inbox by itself. */
static int64_t next_turn(tw_inbox *inbox) {
    int64_t turn = TW_NEVER;
    pthread_mutex_lock(&inbox->mutex);
    for (const tw_request *request = inbox->line; request && turn; request = request->next_client) {
        if (tw_request_may_run(request)) turn = 0;
        else if (!tw_time_budget_allows(&inbox->time, TW_READER_REQUESTS))
            turn = tw_time_budget_next_turn(&inbox->time, TW_READER_REQUESTS);
        else if (tw_rpc_is_backlogged(request->session->rpc) || !request->is_long)
            turn = tw_monotonic_ns() + BACKLOG_POLL;
    }
    pthread_mutex_unlock(&inbox->mutex);
    return turn;
}

bool tw_inbox_wait(tw_inbox *inbox, int64_t deadline) {
    int64_t turn = next_turn(inbox);
    return tw_queue_wait(&inbox->queue, turn < deadline ? turn : deadline) || turn < deadline;
}

void tw_inbox_wake(tw_inbox *inbox) { tw_queue_wake(&inbox->queue); }
