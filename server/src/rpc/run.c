/* Runs one request on its world's thread, within the readers' time. A request that only reads the world, and outlasts
 * its slice, starts over in a fork, which also encodes the reply. All its calls then see the moment of the fork. */
#include <assert.h>

#include "base/clock.h"
#include "rpc/state.h"

/* No tick can come within a batch, and one with edits cannot move to a fork. So after this long it gets no more reads.
 * Its writes still run, since a script that is left with half of them is worse off than one that waits. The shorter
 * limit is for a running world, and is well within what its loop catches up on. */
#define BATCH_READING (500 * TW_MILLISECOND)
#define RUNNING_READING (50 * TW_MILLISECOND)

static bool only_reads(const tw_call *call) { return !(call->method->flags & (TW_METHOD_EDITS | TW_METHOD_CONTROLS)); }

static bool can_fork(const tw_request *request) {
    for (size_t i = 0; i < request->count; i++)
        if (request->calls[i].needs_world && !(request->calls[i].call.method->flags & TW_METHOD_FORKS)) return false;
    return true;
}

static bool admit(tw_request_call *whole, const tw_deadline *deadline, size_t result_bytes) {
    tw_call *call = &whole->call;
    if (whole->cancelled)
        return tw_problem_fail(&call->problem, TW_FAULT_CANCELLED, "the request was cancelled before it ran");
    if (result_bytes > tw_rpc_tree_limit(call->session->rpc))
        return tw_problem_fail(&call->problem, TW_FAULT_LIMIT,
                               "the batch's results so far are over the limit of queued bytes");
    if (!only_reads(call)) return true;
    call->deadline = *deadline;
    return tw_deadline_check(deadline, &call->problem, 0);
}

/* Returns whether every read ended in time. */
static bool run_calls(tw_request *request, int64_t reading_ns) {
    tw_inbox *inbox = request->inbox;
    tw_deadline deadline = tw_deadline_after(reading_ns);
    size_t result_bytes = 0;
    bool in_time = true;
    for (tw_request_call *whole = request->calls; whole < request->calls + request->count; whole++) {
        tw_call *call = &whole->call;
        if (!whole->needs_world) continue;
        call->target = inbox->target;
        if (admit(whole, &deadline, result_bytes)) (inbox->dispatch ? inbox->dispatch : call->method->handle)(call);
        /* A held call may be in another thread's hands. */
        if (whole->was_held) continue;
        result_bytes += tw_document_size(call->document);
        in_time &= !call->problem.out_of_time;
    }
    request->unsent_bytes = result_bytes;
    return in_time;
}

static void start_over(tw_request *request) {
    for (size_t i = 0; i < request->count; i++) {
        tw_call *call = &request->calls[i].call;
        if (!request->calls[i].needs_world) continue;
        tw_document_destroy(call->document);
        call->document = tw_document_create(tw_rpc_tree_limit(request->session->rpc));
        call->result = tw_value_map(call->document);
        call->error_data = NULL;
        call->problem = (tw_problem){0};
    }
    request->unsent_bytes = 0;
}

/* ---- In a fork ---- */

enum { PART_REPLY, PART_FAULTS };

static void write_reply(tw_request *request, tw_bytes parts[TW_FORK_PARTS]) {
    tw_request_encode(request, &parts[PART_REPLY]);
    for (size_t i = 0; i < request->count; i++)
        tw_bytes_append(&parts[PART_FAULTS], &request->calls[i].call.problem.fault, sizeof(tw_fault));
}

static void run_in_fork(void *request, tw_bytes parts[TW_FORK_PARTS]) {
    run_calls(request, 0);
    write_reply(request, parts);
}

static void read_in_fork(void *context, tw_bytes parts[TW_FORK_PARTS]) {
    tw_request *request = context;
    request->rest.read(&request->calls->call, request->rest.context);
    write_reply(request, parts);
}

/* ---- Back on the world's thread ---- */

static void fail_calls(tw_request *request, const tw_problem *problem) {
    for (size_t i = 0; i < request->count; i++)
        if (request->calls[i].needs_world) request->calls[i].call.problem = *problem;
}

static void take_reply(void *context, tw_bytes parts[TW_FORK_PARTS], const tw_problem *problem) {
    tw_request *request = context;
    if (problem) {
        fail_calls(request, problem);
    } else {
        const tw_fault *faults = (const tw_fault *)parts[PART_FAULTS].data;
        for (size_t i = 0; i < request->count; i++) request->calls[i].call.problem.fault = faults[i];
        request->is_encoded = true;
        request->reply = parts[PART_REPLY];
        parts[PART_REPLY] = (tw_bytes){0};
        request->unsent_bytes = request->reply.size;
    }
    tw_request_release(request);
}

static bool is_unwanted(void *context) {
    const tw_request *request = context;
    for (size_t i = 0; i < request->count; i++)
        if (request->calls[i].needs_world && !tw_call_cancelled(&request->calls[i].call)) return false;
    return true;
}

static void move_to_fork(tw_request *request, tw_reader_kind kind, tw_fork_function *work) {
    tw_problem problem = {0};
    tw_long_read read = {work, take_reply, is_unwanted, request};
    if (tw_time_budget_fork(&request->inbox->time, kind, &read, &problem)) request->holds++;
    else fail_calls(request, &problem);
}

/* False if it has to wait for another's fork to end. */
static bool run_or_fork(tw_request *request) {
    tw_time_budget *time = &request->inbox->time;
    if (!request->is_long && run_calls(request, time->slice_ns)) return true;
    request->is_long = true;
    start_over(request);
    if (!tw_time_budget_can_fork(time, TW_READER_REQUESTS)) return false;
    move_to_fork(request, TW_READER_REQUESTS, run_in_fork);
    return true;
}

bool tw_request_may_run(const tw_request *request) {
    const tw_time_budget *time = &request->inbox->time;
    if (request->writes) return true;
    if (request->is_long && time->slice_ns && !tw_time_budget_can_fork(time, TW_READER_REQUESTS))
        return is_unwanted((void *)request);
    return tw_time_budget_allows(time, TW_READER_REQUESTS) && !tw_rpc_is_backlogged(request->session->rpc);
}

bool tw_request_run(tw_request *request) {
    tw_time_budget *time = &request->inbox->time;
    if (!request->writes && is_unwanted(request)) {
        fail_calls(request, &(tw_problem){TW_FAULT_CANCELLED, .message = "the request was cancelled before it ran"});
        return true;
    }
    if (!time->slice_ns) {
        run_calls(request, request->batch ? BATCH_READING : 0);
        return true;
    }
    int64_t start = tw_thread_time_ns();
    bool done = true;
    if (can_fork(request)) done = run_or_fork(request);
    else run_calls(request, RUNNING_READING);
    if (!request->writes) tw_time_budget_charge(time, TW_READER_REQUESTS, tw_thread_time_ns() - start);
    return done;
}

void tw_call_read(tw_call *call, uint64_t expected_ns, void (*read)(tw_call *call, void *context), void *context) {
    tw_request *request = call->request;
    tw_time_budget *time = request && request->inbox ? &request->inbox->time : NULL;
    call->deadline = (tw_deadline){0};
    if (!time || !time->slice_ns || expected_ns < (uint64_t)time->slice_ns ||
        !tw_time_budget_can_fork(time, TW_READER_PROBES)) {
        read(call, context);
        return;
    }
    assert(!request->batch);
    request->rest.read = read;
    request->rest.context = context;
    move_to_fork(request, TW_READER_PROBES, read_in_fork);
}
