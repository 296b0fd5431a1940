/* What a handler may do with its call. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "rpc/state.h"

static const struct {
    const char *name;
    int code;
} faults[] = {
    [TW_FAULT_INVALID] = {"invalid", -32602},
    [TW_FAULT_NOT_FOUND] = {"not_found", -32001},
    [TW_FAULT_CONFLICT] = {"conflict", -32002},
    [TW_FAULT_DENIED] = {"denied", -32003},
    [TW_FAULT_LIMIT] = {"limit", -32004},
    [TW_FAULT_CANCELLED] = {"cancelled", -32005},
    [TW_FAULT_UNAVAILABLE] = {"unavailable", -32006},
    [TW_FAULT_INTERNAL] = {"internal", -32603},
};

const char *tw_fault_name(tw_fault fault) { return faults[fault].name; }

int tw_fault_code(tw_fault fault) { return faults[fault].code; }

tw_value *tw_call_fail(tw_call *call, tw_fault fault, const char *format, ...) {
    if (call->problem.fault) return NULL;
    char message[sizeof call->problem.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    tw_problem_fail(&call->problem, fault, "%s", message);
    call->error_data = tw_value_map(call->document);
    return call->error_data;
}

/* The error has a kind and a message of its own. */
void tw_call_fail_with(tw_call *call, const tw_problem *problem, const tw_value *data) {
    tw_value *own = tw_call_fail(call, problem->fault, "%s", problem->message);
    for (size_t i = 0; i < tw_value_count(data); i++) {
        const char *key = tw_value_key_at(data, i);
        if (key && strcmp(key, "kind") != 0 && strcmp(key, "message") != 0)
            tw_value_put(own, key, tw_value_copy(call->document, tw_value_at(data, i)));
    }
}

tw_call tw_call_local(const tw_method *method, const tw_value *params, tw_document *document, void *target) {
    return (tw_call){
        .method = method, .params = params, .document = document, .result = tw_value_map(document), .target = target};
}

void tw_call_hold(tw_call *call) {
    if (!call->request) return;
    ((tw_request_call *)call)->was_held = true;
    call->request->holds++;
}

void tw_call_release(tw_call *call) {
    if (call->request) tw_request_release(call->request);
}

bool tw_call_cancelled(const tw_call *call) {
    return call->request && (((const tw_request_call *)call)->cancelled || call->session->closed);
}

bool tw_call_keep(tw_call *call) {
    if (!call->request) return true;
    return tw_memory_keep(call->session, &((tw_request_call *)call)->kept, tw_document_size(call->document),
                          &call->problem);
}

void tw_call_attach_file(tw_call *call, int file, const char *name) {
    if (!call->request || !call->request->download || call->request->file) {
        close(file);
        return;
    }
    call->request->file = file;
    call->request->file_name = tw_value_text(tw_value_string(call->document, name));
}

/* The call is held, so its reply is behind this delivery in the outbox, and the call outlives it. */
typedef struct progress_delivery {
    tw_delivery delivery;
    tw_request_call *call;
    uint64_t done, total;
} progress_delivery;

static void deliver_progress(tw_delivery *delivery) {
    progress_delivery *progress = (progress_delivery *)delivery;
    tw_request *request = progress->call->call.request;
    tw_document *document = tw_document_create(0);
    tw_value *params = tw_value_map(document);
    tw_value_put(params, "id", tw_value_copy_verbatim(document, progress->call->id));
    tw_value_put_uint(params, "done", progress->done);
    tw_value_put_uint(params, "total", progress->total);
    if (!tw_document_failed(document)) tw_session_notify(request->session, "rpc.progress", params, request->encoding);
    tw_document_destroy(document);
    free(progress);
}

void tw_call_progress(tw_call *call, uint64_t done, uint64_t total) {
    if (!call->request || !call->session->websocket || !tw_session_has_room(call->session)) return;
    tw_request_call *whole = (tw_request_call *)call;
    int64_t now = tw_monotonic_ns();
    if (!whole->id || now < whole->next_progress) return;
    whole->next_progress = now + 100 * TW_MILLISECOND;

    progress_delivery *progress = malloc(sizeof *progress);
    if (!progress) return;
    *progress = (progress_delivery){{.deliver = deliver_progress}, whole, done, total};
    tw_rpc_post(call->session->rpc, &progress->delivery);
}
