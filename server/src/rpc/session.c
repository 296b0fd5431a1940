/* One client: its role, what it has waiting in each direction, and the back-pressure that bounds both. */
#include <stdlib.h>

#include "base/clock.h"
#include "rpc/state.h"

enum {
    MAX_WAITING = 16, /* A client with this many requests in an inbox is not read, so that it cannot crowd others. */
    MAX_UNANSWERED = 256,    /* Nor with this many that are held. */
    READ_MARK = 4 << 20,     /* Nor with this many bytes of replies that it has not taken. */
    STREAM_MARK = 512 << 10, /* With this many its streams wait, and then send the latest state. */
};

tw_session *tw_session_open(tw_rpc *rpc, tw_connection *connection, bool websocket, const char *token) {
    tw_session *session = calloc(1, sizeof *session);
    if (!session) return NULL;
    session->rpc = rpc;
    session->connection = connection;
    session->id = ++rpc->last_session ? rpc->last_session : ++rpc->last_session;
    session->websocket = websocket;
    session->role = tw_access_role(&rpc->access, token);
    session->opened = tw_monotonic_ns();
    session->references = 1;
    session->next = rpc->sessions;
    rpc->sessions = session;
    if (connection) tw_connection_set_data(connection, session);
    if (connection && session->role != TW_ROLE_NONE) tw_connection_admit(connection);
    return session;
}

static void count_queued(tw_session *session, size_t queued) {
    if (queued < session->queued || !session->queued) session->last_read = tw_monotonic_ns();
    tw_memory_count(session->rpc, session->queued, queued);
    session->queued = queued;
}

void tw_session_close(tw_session *session) {
    count_queued(session, 0);
    session->closed = true;
    session->connection = NULL;
    while (session->outlets) tw_outlet_close(session->outlets);
    tw_session **link = &session->rpc->sessions;
    while (*link != session) link = &(*link)->next;
    *link = session->next;
    tw_session_release(session);
}

void tw_session_retain(tw_session *session) {
    if (session) session->references++;
}

void tw_session_release(tw_session *session) {
    if (session && --session->references == 0) free(session);
}

uint32_t tw_session_id(const tw_session *session) { return session ? session->id : 0; }

bool tw_session_closed(const tw_session *session) { return session && session->closed; }

bool tw_session_controls(const tw_session *session) { return !session || session->role == TW_ROLE_CONTROL; }

bool tw_session_lasts(const tw_session *session) { return session && session->websocket; }

bool tw_session_encode(const tw_session *session, const tw_value *message, tw_encoding encoding, tw_bytes *out) {
    if (out->failed) tw_bytes_free(out);
    out->size = 0;
    if (!message) return true;
    tw_codec_encode(message, encoding, out);
    if (!session->websocket) tw_bytes_append(out, "\n", 1);
    return !out->failed && out->size <= session->rpc->limits.queued_bytes;
}

void tw_session_write(tw_session *session, const tw_bytes *message, tw_encoding encoding) {
    if (session->rpc->relay_end) tw_relay_end_write(session->rpc->relay_end, session, message);
    if (!session->connection) return;
    if (!session->websocket) {
        /* The connection keeps a copy until the session closes. */
        count_queued(session, message->size);
        tw_http_response response = {
            .content_type = "application/json", .body = message->data, .body_size = message->size};
        tw_connection_respond(session->connection, message->size ? &response : &(tw_http_response){.status = 204});
    } else if (message->size) {
        tw_connection_send(session->connection, message->data, message->size, encoding == TW_ENCODING_MSGPACK);
        count_queued(session, tw_connection_queued(session->connection));
    }
}

const char *tw_session_notify(tw_session *session, const char *method, tw_value *params, tw_encoding encoding) {
    if (session->closed) return NULL;
    tw_document *document = tw_document_create(0);
    tw_value *message = tw_value_map(document);
    tw_value_put_string(message, "jsonrpc", "2.0");
    tw_value_put_string(message, "method", method);
    tw_value_put(message, "params", params);
    tw_bytes *encoded = &session->rpc->encoded;
    const char *failure = NULL;
    if (tw_document_failed(document) || !tw_session_encode(session, message, encoding, encoded))
        failure = "a message is over the queued bytes limit";
    else if (!tw_memory_allows(session, encoded->size))
        failure = "the clients together are over the total memory limit";
    else tw_session_write(session, encoded, encoding);
    tw_document_destroy(document);
    return failure;
}

/* A mark never lies so near a small limit that an orderly client would be dropped. While the memory for all clients
 * is full, each gets little. */
static size_t lowered(const tw_session *session, size_t mark, size_t share) {
    if (tw_memory_is_full(session)) mark = TW_RPC_SMALL_BYTES;
    size_t part = session->rpc->limits.queued_bytes / share;
    return part < mark ? part : mark;
}

bool tw_session_has_room(const tw_session *session) {
    return session->posted + session->queued <= lowered(session, STREAM_MARK, 8);
}

bool tw_session_is_reading(const tw_session *session) { return session->queued <= lowered(session, STREAM_MARK, 8); }

void tw_session_settle(tw_session *session) {
    if (!session->websocket || !session->connection) return;
    if (session->wrong_tokens >= TW_RPC_MAX_WRONG_TOKENS)
        tw_connection_close(session->connection, 1008, "too many wrong tokens");

    count_queued(session, tw_connection_queued(session->connection));
    bool busy = session->waiting >= MAX_WAITING || session->request_count >= MAX_UNANSWERED ||
                session->request_bytes > session->rpc->limits.message_bytes + READ_MARK;
    tw_connection_pause(session->connection, busy || session->queued > lowered(session, READ_MARK, 4));

    if (!tw_session_has_room(session)) return;
    for (tw_outlet *outlet = session->outlets; outlet; outlet = outlet->next) {
        if (outlet->announced && atomic_exchange(&outlet->wants_wake, false)) tw_outlet_wake_owner(outlet);
    }
}
