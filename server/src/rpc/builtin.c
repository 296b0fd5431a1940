/* The methods that concern the connection and not a world: session.*, stream.* and rpc.*. */
#include <inttypes.h>
#include <string.h>

#include "rpc/state.h"

static void authenticate(tw_call *call) {
    tw_session *session = call->session;
    tw_role role = tw_access_role(&session->rpc->access, tw_value_get_text(call->params, "token", NULL));
    if (role == TW_ROLE_NONE || session->wrong_tokens >= TW_RPC_MAX_WRONG_TOKENS) {
        session->wrong_tokens++;
        tw_call_fail(call, TW_FAULT_DENIED, "the token is wrong");
        return;
    }
    session->role = role;
    if (session->connection) tw_connection_admit(session->connection);
    tw_value_put_string(call->result, "role", role == TW_ROLE_CONTROL ? "control" : "observe");
}

static void open_stream(tw_call *call) {
    tw_request_call *whole = (tw_request_call *)call;
    tw_value_put_uint(call->result, "stream", whole->outlet->id);
    tw_outlet_hand_over(whole->outlet, whole->topic, call);
}

bool tw_builtin_opens_stream(const tw_method *method) { return method->handle == open_stream; }

const tw_topic *tw_builtin_find_topic(const tw_method_table *table, tw_call *call) {
    tw_nearest nearest = {.wanted = tw_value_get_text(call->params, "topic", NULL)};
    const tw_topic *topic = nearest.wanted ? tw_method_table_find_topic(table, nearest.wanted, &nearest) : NULL;
    if (!call->session->websocket) {
        tw_call_fail(call, TW_FAULT_INVALID, "a stream needs a websocket: connect to /ws");
    } else if (nearest.wanted && !topic) {
        tw_call_fail(call, TW_FAULT_NOT_FOUND, "unknown topic '%.64s'%s", nearest.wanted, tw_nearest_hint(&nearest));
    }
    return topic;
}

static void close_stream(tw_call *call) {
    uint64_t id = tw_value_get_uint(call->params, "stream", 0);
    tw_outlet *outlet = call->session->outlets;
    while (outlet && outlet->id != id) outlet = outlet->next;
    if (outlet) tw_outlet_close(outlet);
    else tw_call_fail(call, TW_FAULT_NOT_FOUND, "this client has no stream %" PRIu64, id);
    tw_value_put_uint(call->result, "stream", id);
}

static void discover(tw_call *call) { call->result = call->session->rpc->description; }

static bool is_same_id(const tw_value *a, const tw_value *b) {
    const char *a_text = tw_value_text(a), *b_text = tw_value_text(b);
    if (a_text || b_text) return a_text && b_text && strcmp(a_text, b_text) == 0;
    uint64_t a_unsigned, b_unsigned;
    if (tw_value_to_uint(a, &a_unsigned) && tw_value_to_uint(b, &b_unsigned)) return a_unsigned == b_unsigned;
    int64_t a_signed, b_signed;
    if (tw_value_to_int(a, &a_signed) && tw_value_to_int(b, &b_signed)) return a_signed == b_signed;
    double a_number, b_number;
    return tw_value_to_f64(a, &a_number) && tw_value_to_f64(b, &b_number) && a_number == b_number;
}

static void cancel(tw_call *call) {
    const tw_value *id = tw_value_get(call->params, "id");
    bool found = false;
    for (tw_request *request = call->session->requests; request; request = request->next) {
        for (size_t i = 0; request != call->request && i < request->count; i++) {
            if (!is_same_id(request->calls[i].id, id)) continue;
            request->calls[i].cancelled = true;
            found = true;
        }
    }
    tw_value_put_bool(call->result, "cancelled", found);
}

static const tw_method methods[] = {
    {.name = "stream.open",
     .summary = "Opens a stream on a websocket. It also takes the topic's own parameters. Messages follow the reply as "
                "`stream.data` notifications, in the encoding of this request.",
     .params = TW_MEMBERS({"topic", "string", "One of the topics."},
                          {"hz?", "number", "At most this many updates a second; 10 by default.", 0.01, 1000},
                          {"dated?", "bool",
                           "Say which moment each message is of, and send one for a new moment even if nothing else is "
                           "new. Not for `frames`."}),
     .result = TW_MEMBERS({"stream", "uint", "Its number on this connection."}),
     .example = "{\"topic\": \"frames\", \"hz\": 4}",
     .handle = open_stream},
    {.name = "stream.close",
     .summary = "Closes a stream. None of its messages follows the reply.",
     .flags = TW_METHOD_ANY_THREAD,
     .params = TW_MEMBERS({"stream", "uint", "From stream.open."}),
     .result = TW_MEMBERS({"stream", "uint"}),
     .example = "{\"stream\": 1}",
     .handle = close_stream},
    {.name = "session.auth",
     .summary =
         "Shows a token, and gives this connection its role. On a server that needs no token, any gives `control`.",
     .flags = TW_METHOD_ANY_THREAD,
     .params = TW_MEMBERS({"token", "string", "The server's token, or its observe token."}),
     .result = TW_MEMBERS({"role", "'control'|'observe'"}),
     .example = "{\"token\": \"s3cret\"}",
     .handle = authenticate},
    {.name = "rpc.discover",
     .summary = "Describes every method, topic and type as an OpenRPC document.",
     .flags = TW_METHOD_ANY_THREAD,
     .result = TW_MEMBERS({"openrpc", "string"}, {"info", "any"}, {"methods", "any[]"}, {"x-topics", "any[]"},
                          {"components", "any"}),
     .handle = discover},
    {.name = "rpc.cancel",
     .summary =
         "Asks that an unanswered request of this connection stop. If it does, it fails with the kind `cancelled`.",
     .flags = TW_METHOD_ANY_THREAD,
     .params = TW_MEMBERS({"id", "number|string", "The request's id."}),
     .result = TW_MEMBERS({"cancelled", "bool", "Whether such a request was still unanswered."}),
     .example = "{\"id\": 7}",
     .handle = cancel},
    {0},
};

static const tw_shape shapes[] = {
    {"ErrorData", "The `data` of an error.",
     TW_MEMBERS({"kind", "string",
                 "`invalid`, `not_found`, `conflict`, `denied`, `limit`, `cancelled`, `unavailable` or `internal`. "
                 "More may be added."},
                {"path?", "string", "The parameter or field at fault, such as `Health.hp`."},
                {"line?", "uint", "In JSON text, from 1."}, {"column?", "uint", "In JSON or query text, from 1."},
                {"system?", "string", "The system that hangs."})},
    {"StreamData", "The parameters of the notification `stream.data`.",
     TW_MEMBERS({"stream", "uint"}, {"seq", "uint", "Counts this stream's messages from 0."},
                {"tick", "uint", "Ticks completed when it was made."},
                {"reset", "bool", "Forget the state so far: this message starts a whole one."},
                {"more", "bool", "The update goes on in the next message."},
                {"epoch?", "uint", "This and the next three come with `dated`, and are as in WorldInfo."},
                {"version?", "uint"}, {"edits?", "uint"},
                {"same?", "bool", "The state so far still holds, and `data` is null."},
                {"data", "any", "As the topic says."})},
    {"StreamEnd", "The parameters of the notification `stream.end`: the server has closed a stream.",
     TW_MEMBERS({"stream", "uint"}, {"reason", "string"})},
    {"RpcProgress", "The parameters of the notification `rpc.progress`: how far a long request has come.",
     TW_MEMBERS({"id", "number|string", "The request's."}, {"done", "uint"}, {"total", "uint"})},
    {0},
};

const tw_method_slice tw_builtin_slice = {.methods = methods, .shapes = shapes};
