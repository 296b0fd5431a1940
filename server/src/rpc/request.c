/* The way in, on the network thread: decodes a message, checks each call's envelope, role and parameters, runs those
 * that need no world, and puts the rest in the inbox of theirs. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/state.h"

/* Before it has shown a token, a client is not worth much decoding. */
enum { STRANGER_ELEMENTS = 4096 };

static tw_request *create(tw_session *session, tw_document *document, size_t count, tw_encoding encoding) {
    tw_request *request = calloc(1, sizeof *request + count * sizeof *request->calls);
    if (!request) {
        tw_document_destroy(document);
        if (session->websocket && session->connection) tw_connection_close(session->connection, 1011, "out of memory");
        else if (session->connection) tw_connection_respond_text(session->connection, 503, "out of memory");
        return NULL;
    }
    tw_session_retain(session);
    request->delivery.deliver = tw_request_reply;
    request->session = session;
    request->encoding = encoding;
    request->document = document;
    request->size = tw_document_size(document) + count * sizeof *request->calls;
    request->holds = 1;
    request->count = count;
    for (size_t i = 0; i < count; i++) {
        tw_call *call = &request->calls[i].call;
        *call = tw_call_local(NULL, NULL, tw_document_create(tw_rpc_tree_limit(session->rpc)), NULL);
        request->size += tw_document_size(call->document);
        call->session = session;
        call->request = request;
    }
    request->next = session->requests;
    session->requests = request;
    session->request_count++;
    session->request_bytes += request->size;
    return request;
}

/* Marks a failed call as one that is answered even without an id, as it cannot be known to be a notification. */
static void reject_envelope(tw_request_call *call, int code) {
    call->call.problem.code = code;
    if (!call->id) call->id = tw_value_null(call->call.document);
}

static bool check_envelope_keys(tw_call *call, const tw_value *message) {
    static const char *const keys[] = {"jsonrpc", "id", "method", "params"};
    for (size_t i = 0; i < tw_value_count(message); i++) {
        tw_nearest nearest = {.wanted = tw_value_key_at(message, i)};
        size_t known = 0;
        while (known < 4 && strcmp(keys[known], nearest.wanted) != 0) known++;
        if (known < 4) continue;
        for (size_t k = 0; k < 4; k++) tw_nearest_offer(&nearest, keys[k]);
        tw_call_fail(call, TW_FAULT_INVALID, "a request has no member '%.64s'%s", nearest.wanted,
                     tw_nearest_hint(&nearest));
        return false;
    }
    return true;
}

/* Returns the method's name, or NULL. */
static const char *read_envelope(tw_request_call *whole, const tw_value *message) {
    tw_call *call = &whole->call;
    const tw_value *id = tw_value_get(message, "id");
    const char *name = tw_value_get_text(message, "method", NULL);
    bool sound_id = tw_value_kind_of(id) != TW_VALUE_BOOL && tw_value_kind_of(id) <= TW_VALUE_STRING;
    if (sound_id) whole->id = id;

    if (tw_value_kind_of(message) != TW_VALUE_MAP) {
        tw_call_fail(call, TW_FAULT_INVALID, "a request must be a map, not %s",
                     tw_value_kind_name(tw_value_kind_of(message)));
    } else if (!sound_id) {
        tw_call_fail(call, TW_FAULT_INVALID, "a request's 'id' must be a number or a string");
    } else if (check_envelope_keys(call, message) && strcmp(tw_value_get_text(message, "jsonrpc", ""), "2.0") != 0) {
        tw_call_fail(call, TW_FAULT_INVALID, "a request must have \"jsonrpc\": \"2.0\"");
    } else if (!name) {
        tw_call_fail(call, TW_FAULT_INVALID, "a request must have a 'method' that is a string");
    }
    if (call->problem.fault) reject_envelope(whole, TW_CODE_INVALID_REQUEST);
    return call->problem.fault ? NULL : name;
}

static void admit(tw_call *call, const char *name) {
    const tw_session *session = call->session;
    if (session->role == TW_ROLE_NONE && strcmp(name, "session.auth") != 0) {
        tw_call_fail(call, TW_FAULT_DENIED, "this server needs a token: call session.auth first");
        return;
    }
    tw_nearest nearest = {.wanted = name};
    call->method = tw_method_table_find_method(&session->rpc->table, name, &nearest);
    if (!call->method) {
        tw_call_fail(call, TW_FAULT_NOT_FOUND, "unknown method '%.64s'%s", name, tw_nearest_hint(&nearest));
        call->problem.code = TW_CODE_METHOD_NOT_FOUND;
    } else if (session->role != TW_ROLE_CONTROL && call->method->flags & (TW_METHOD_CONTROLS | TW_METHOD_EDITS)) {
        tw_call_fail(call, TW_FAULT_DENIED, "the role observe cannot call %s", name);
    } else if (call->request->batch && call->method->flags & TW_METHOD_STEPS) {
        tw_call_fail(call, TW_FAULT_INVALID,
                     "%s cannot be in a batch, which runs at one point with no tick or step inside", name);
    }
}

static void read_parameters(tw_request_call *whole, const tw_value *params) {
    tw_call *call = &whole->call;
    const tw_method_table *table = &call->session->rpc->table;
    tw_value_kind kind = tw_value_kind_of(params);
    /* Many libraries send null or [] for no parameters. */
    bool none = kind == TW_VALUE_NULL || (kind == TW_VALUE_ARRAY && !tw_value_count(params));
    if (!none && kind != TW_VALUE_MAP) {
        tw_call_fail(call, TW_FAULT_INVALID, "'params' must be a map of named parameters, not %s",
                     tw_value_kind_name(kind));
        return;
    }
    call->params = none ? tw_value_map(call->request->document) : params;
    if (tw_builtin_opens_stream(call->method)) whole->topic = tw_builtin_find_topic(table, call);
    tw_member_list parameters = tw_method_table_parameters(table, call->method, whole->topic);
    if (!call->problem.fault) tw_method_table_check(table, &parameters, call);
    if (!call->problem.fault && whole->topic) whole->outlet = tw_outlet_open(call);
}

static void prepare(tw_request_call *whole, const tw_value *message) {
    tw_call *call = &whole->call;
    const char *name = read_envelope(whole, message);
    if (name) admit(call, name);
    if (!call->problem.fault) read_parameters(whole, tw_value_get(message, "params"));
    if (tw_document_failed(call->document)) tw_call_fail(call, TW_FAULT_LIMIT, "out of memory");
    if (call->problem.fault) return;
    whole->needs_world = !((whole->topic ? whole->topic->flags : call->method->flags) & TW_METHOD_ANY_THREAD);
    if (!whole->needs_world) call->method->handle(call);
}

static uint64_t world_of(const tw_call *call) {
    return call->method->flags & TW_METHOD_LIVE ? 0 : tw_value_get_uint(call->params, "world", 0);
}

static tw_inbox *find_inbox(tw_rpc *rpc, uint64_t world) {
    for (const tw_route *route = rpc->routes; route; route = route->next) {
        if (route->world == world) return route->inbox;
    }
    return world ? NULL : rpc->inbox;
}

/* The first call that names a real world decides where the request goes. */
static void choose_inbox(tw_request *request) {
    for (size_t i = 0; i < request->count; i++) {
        tw_call *call = &request->calls[i].call;
        if (!request->calls[i].needs_world) continue;
        tw_inbox *inbox = find_inbox(request->session->rpc, world_of(call));
        if (!inbox) tw_call_fail(call, TW_FAULT_NOT_FOUND, "no world %" PRIu64 " is open", world_of(call));
        else if (!request->inbox) request->inbox = inbox;
        else if (request->inbox != inbox)
            tw_call_fail(call, TW_FAULT_INVALID, "a batch runs on one world, and this request is for another");
        request->calls[i].needs_world = !call->problem.fault;
    }
}

/* Counts the request against the memory budget, in which only one with edits always finds room. */
static void take_room(tw_request *request) {
    for (size_t i = 0; i < request->count; i++) {
        unsigned flags = request->calls[i].needs_world ? request->calls[i].call.method->flags : 0;
        if (flags & TW_METHOD_EDITS) request->edits = true;
        if (flags & (TW_METHOD_EDITS | TW_METHOD_CONTROLS)) request->writes = true;
    }
    bool fits = request->edits || tw_memory_allows(request->session, request->size);
    tw_memory_count(request->session->rpc, 0, request->size);
    for (size_t i = 0; !fits && i < request->count; i++) {
        if (request->calls[i].needs_world) tw_memory_fail(request->session, &request->calls[i].call.problem);
        request->calls[i].needs_world = false;
    }
}

static void submit(tw_request *request) {
    tw_session *session = request->session;
    take_room(request);
    pthread_mutex_lock(&session->rpc->mutex);
    choose_inbox(request);
    session->waiting++;
    bool queued = request->inbox && tw_queue_push(&request->inbox->queue, &request->delivery.link);
    pthread_mutex_unlock(&session->rpc->mutex);
    if (queued) {
        tw_session_settle(session);
        return;
    }
    session->waiting--;
    for (size_t i = 0; i < request->count; i++) {
        if (request->calls[i].needs_world)
            tw_call_fail(&request->calls[i].call, TW_FAULT_LIMIT, "too many requests are waiting for this world");
    }
    tw_request_reply(&request->delivery);
}

static void reject_undecodable(tw_request_call *whole, tw_encoding encoding, const tw_codec_error *error) {
    tw_fault fault = error->limit ? TW_FAULT_LIMIT : TW_FAULT_INVALID;
    if (encoding == TW_ENCODING_MSGPACK) {
        tw_call_fail(&whole->call, fault, "bad MessagePack: %s", error->message);
    } else {
        tw_value *data = tw_call_fail(&whole->call, fault, "bad JSON at line %d, column %d: %s", error->line,
                                      error->column, error->message);
        tw_value_put_int(data, "line", error->line);
        tw_value_put_int(data, "column", error->column);
    }
    reject_envelope(whole, TW_CODE_PARSE_ERROR);
}

static void reject_batch(tw_request_call *whole, size_t count, uint64_t limit) {
    if (!count) tw_call_fail(&whole->call, TW_FAULT_INVALID, "the batch is empty");
    else
        tw_call_fail(&whole->call, TW_FAULT_LIMIT, "a batch of %zu is over the batch limit of %" PRIu64 " requests",
                     count, limit);
    reject_envelope(whole, TW_CODE_INVALID_REQUEST);
}

void tw_request_receive(tw_session *session, const void *data, size_t size, tw_encoding encoding) {
    const tw_limits *limits = &session->rpc->limits;
    size_t max_elements = session->role == TW_ROLE_NONE ? STRANGER_ELEMENTS : limits->elements;
    tw_codec_error error;
    tw_document *document = tw_document_create(0);
    const tw_value *message = tw_codec_decode(document, encoding, data, size, max_elements, &error);

    bool array = tw_value_kind_of(message) == TW_VALUE_ARRAY;
    bool batch = array && tw_value_count(message) >= 1 && tw_value_count(message) <= limits->batch;
    tw_request *request = create(session, document, batch ? tw_value_count(message) : 1, encoding);
    if (!request) return;
    request->batch = batch;
    if (!message) reject_undecodable(request->calls, encoding, &error);
    else if (array && !batch) reject_batch(request->calls, tw_value_count(message), limits->batch);
    else if (!batch) prepare(request->calls, message);
    for (size_t i = 0; batch && i < request->count; i++) prepare(&request->calls[i], tw_value_at(message, i));
    submit(request);
}

void tw_request_download(tw_session *session, const tw_method *download) {
    tw_request *request = create(session, NULL, 1, TW_ENCODING_JSON);
    if (!request) return;
    request->download = true;
    request->calls->needs_world = true;
    request->calls->call.method = download;
    request->calls->call.params = tw_value_map(request->calls->call.document);
    submit(request);
}
