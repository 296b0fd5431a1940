/* The way out, on the network thread: answers a request whose calls have all finished, and frees it. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "rpc/state.h"

void tw_request_release(tw_request *request) {
    if (--request->holds) return;
    request->session->rpc->unsent_bytes += request->unsent_bytes;
    tw_rpc_post(request->session->rpc, &request->delivery);
}

static void put_error(tw_value *response, const tw_problem *problem, const tw_value *details) {
    tw_value *error = tw_value_put_map(response, "error");
    tw_value_put_int(error, "code", problem->code ? problem->code : tw_fault_code(problem->fault));
    tw_value_put_string(error, "message", problem->message);
    tw_value *data = tw_value_put_map(error, "data");
    tw_value_put_string(data, "kind", tw_fault_name(problem->fault));
    if (*problem->path) tw_value_put_string(data, "path", problem->path);
    if (problem->column) tw_value_put_uint(data, "column", problem->column);
    for (size_t i = 0; i < tw_value_count(details); i++) {
        tw_value_put(data, tw_value_key_at(details, i),
                     tw_value_copy(tw_value_document(data), tw_value_at(details, i)));
    }
}

/* NULL if there is nothing to say, because every call was a notification. */
static tw_value *compose(const tw_request *request, tw_document *document) {
    tw_value *responses = tw_value_array(document), *response = NULL;
    for (size_t i = 0; i < request->count; i++) {
        const tw_call *call = &request->calls[i].call;
        if (!request->calls[i].id) continue;
        response = tw_value_push_map(responses);
        tw_value_put_string(response, "jsonrpc", "2.0");
        tw_value_put(response, "id", tw_value_copy_verbatim(document, request->calls[i].id));
        if (call->problem.fault) put_error(response, &call->problem, call->error_data);
        else tw_value_put(response, "result", call->result);
    }
    return response && request->batch ? responses : response;
}

static void fail_as_too_large(tw_call *call) {
    tw_problem_fail(&call->problem, TW_FAULT_LIMIT,
                    "the request ran, but its reply is over the queued bytes limit of %" PRIu64
                    "; ask for less at a time",
                    call->session->rpc->limits.queued_bytes);
}

static bool encode_responses(const tw_request *request, tw_bytes *out) {
    tw_document *document = tw_document_create(0);
    tw_value *message = compose(request, document);
    bool fits = !tw_document_failed(document) && tw_session_encode(request->session, message, request->encoding, out);
    tw_document_destroy(document);
    return fits;
}

void tw_request_encode(tw_request *request, tw_bytes *out) {
    for (size_t i = 0; i < request->count; i++) {
        if (tw_document_failed(request->calls[i].call.document)) fail_as_too_large(&request->calls[i].call);
    }
    if (encode_responses(request, out)) return;
    for (size_t i = 0; i < request->count; i++) fail_as_too_large(&request->calls[i].call);
    if (!encode_responses(request, out)) out->failed = true;
}

static void answer(tw_request *request) {
    tw_session *session = request->session;
    tw_bytes *reply = request->is_encoded ? &request->reply : &session->rpc->encoded;
    if (request->is_encoded) session->rpc->long_read_count++;
    else tw_request_encode(request, reply);
    /* A read can be asked for again. What an edit has to say cannot. */
    if (!reply->failed && !request->edits && !tw_memory_allows(session, reply->size)) {
        for (size_t i = 0; i < request->count; i++) {
            request->calls[i].call.problem = (tw_problem){0};
            tw_memory_fail(session, &request->calls[i].call.problem);
        }
        tw_request_encode(request, reply);
    }
    if (!reply->failed) tw_session_write(session, reply, request->encoding);
    else if (session->connection && session->websocket)
        tw_connection_close(session->connection, 1008, "a reply is over the queued bytes limit");
    else if (session->connection)
        tw_connection_respond_text(session->connection, 503, "the reply is over the queued bytes limit");
}

static void answer_download(tw_request *request) {
    const tw_call *call = &request->calls->call;
    tw_connection *connection = request->session->connection;
    if (call->problem.fault || !request->file) {
        unsigned status = call->problem.fault == TW_FAULT_NOT_FOUND  ? 404
                          : call->problem.fault == TW_FAULT_CONFLICT ? 409
                                                                     : 503;
        tw_connection_respond_text(connection, status, "%s",
                                   call->problem.fault ? call->problem.message : "there is nothing to download");
        return;
    }
    tw_connection_respond(connection, &(tw_http_response){.content_type = "application/octet-stream",
                                                          .download = request->file_name,
                                                          .file = request->file});
    request->file = 0;
}

/* A stream's messages may follow its reply; one whose opening failed never was. */
static void finish_call(tw_request_call *whole) {
    tw_rpc *rpc = whole->call.session->rpc;
    rpc->call_count++;
    rpc->error_count += whole->call.problem.fault != TW_FAULT_NONE;
    if (whole->outlet) {
        if (whole->call.problem.fault) tw_outlet_close(whole->outlet);
        else if (!rpc->relay_end) tw_outlet_announce(whole->outlet);
        tw_outlet_release(whole->outlet);
        if (whole->topic->flags & TW_METHOD_ANY_THREAD) tw_frames_send(rpc);
    }
    tw_document_destroy(whole->call.document);
}

void tw_request_reply(tw_delivery *delivery) {
    tw_request *request = (tw_request *)delivery;
    tw_session *session = request->session;
    for (size_t i = 0; i < request->count; i++) tw_memory_count(session->rpc, request->calls[i].kept, 0);
    tw_memory_count(session->rpc, request->size, 0);
    if (!session->closed) (request->download ? answer_download : answer)(request);

    for (size_t i = 0; i < request->count; i++) finish_call(&request->calls[i]);
    tw_request **link = &session->requests;
    while (*link != request) link = &(*link)->next;
    *link = request->next;
    session->request_count--;
    session->request_bytes -= request->size;
    if (request->file) close(request->file);
    tw_document_destroy(request->document);
    tw_bytes_free(&request->reply);
    session->rpc->unsent_bytes -= request->unsent_bytes;
    free(request);

    tw_session_settle(session);
    tw_session_release(session);
}
