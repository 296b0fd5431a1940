/* Runs the requests that wait for one world. */
#include <stdlib.h>

#include "base/clock.h"
#include "rpc/state.h"

/* A client stops being read long before it could fill this; only those that have gone leave requests behind. */
enum { CAPACITY = 8192 };
/* No tick can come within a batch, so one that has worked this long gets no more reads. Its writes still run, since a
 * script that is left with half of them is worse off than one that waits. */
enum { BATCH_READING_MS = 500 };

tw_inbox *tw_inbox_create(void *target, void (*dispatch)(tw_call *call)) {
    tw_inbox *inbox = malloc(sizeof *inbox);
    if (!inbox) return NULL;
    *inbox = (tw_inbox){.target = target, .dispatch = dispatch};
    tw_queue_init(&inbox->queue, CAPACITY);
    return inbox;
}

void tw_inbox_destroy(tw_inbox *inbox) {
    if (!inbox) return;
    tw_inbox_refuse(inbox, TW_FAULT_NOT_FOUND, "the world has been closed", NULL);
    tw_queue_destroy(&inbox->queue);
    free(inbox);
}

static tw_request *take(tw_inbox *inbox) {
    tw_request *request = (tw_request *)tw_queue_pop(&inbox->queue);
    if (request) request->session->waiting--;
    return request;
}

void tw_inbox_refuse(tw_inbox *inbox, tw_fault fault, const char *message, const char *system) {
    for (tw_request *request; (request = take(inbox));) {
        for (size_t i = 0; i < request->count; i++) {
            if (!request->calls[i].needs_world) continue;
            tw_value *data = tw_call_fail(&request->calls[i].call, fault, "%s", message);
            if (system) tw_value_put_string(data, "system", system);
        }
        tw_request_release(request);
    }
}

static bool only_reads(const tw_call *call) { return !(call->method->flags & (TW_METHOD_EDITS | TW_METHOD_CONTROLS)); }

static void run_request(tw_inbox *inbox, tw_request *request) {
    size_t result_bytes = 0, budget = TW_RPC_TREE_BYTES_PER_BYTE * request->session->rpc->limits.queued_bytes;
    int64_t reads_end = request->batch ? tw_thread_time_ns() + BATCH_READING_MS * TW_MILLISECOND : 0;
    for (size_t i = 0; i < request->count; i++) {
        tw_call *call = &request->calls[i].call;
        if (!request->calls[i].needs_world) continue;
        if (request->calls[i].cancelled) {
            tw_call_fail(call, TW_FAULT_CANCELLED, "the request was cancelled before it ran");
        } else if (result_bytes > budget) {
            tw_call_fail(call, TW_FAULT_LIMIT, "the batch's results so far are over the limit of queued bytes");
        } else if (request->batch && only_reads(call) && tw_thread_time_ns() > reads_end) {
            tw_call_fail(call, TW_FAULT_LIMIT, "the batch is over its time limit of %d ms: ask for the rest in another",
                         BATCH_READING_MS);
        } else {
            call->target = inbox->target;
            if (inbox->dispatch) inbox->dispatch(call);
            else call->method->handle(call);
            /* A held call's document may be in another thread's hands. */
            if (!request->calls[i].was_held) result_bytes += tw_document_size(call->document);
        }
    }
    tw_request_release(request);
}

size_t tw_inbox_run(tw_inbox *inbox, int64_t deadline) {
    size_t count = 0;
    for (tw_request *request; (request = take(inbox));) {
        run_request(inbox, request);
        count++;
        if (tw_monotonic_ns() >= deadline) break;
    }
    return count;
}

bool tw_inbox_wait(tw_inbox *inbox, int64_t deadline) { return tw_queue_wait(&inbox->queue, deadline); }

void tw_inbox_wake(tw_inbox *inbox) { tw_queue_wake(&inbox->queue); }
