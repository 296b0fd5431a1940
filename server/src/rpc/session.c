/* One client: its role, what it has waiting in each direction, and the back-pressure that bounds both. */
#include <stdlib.h>

#include "base/clock.h"
#include "rpc/state.h"

enum {
    MAX_WAITING = 16, /* A client with this many requests in an inbox is not read, so that it cannot crowd others. */
    MAX_UNANSWERED = 256,    /* Nor with this many that are held. */
    READ_MARK = 4 << 20,     /* Nor with this many bytes of replies that it has not taken. */
    STREAM_MARK = 512 << 10, /* With this many its streams wait, and then send the latest state. */
    KEPT_BYTES = 1 << 20,    /* The encoding buffer is not kept past this size. */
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

void tw_session_close(tw_session *session) {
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

bool tw_session_lasts(const tw_session *session) { return session && session->websocket; }

bool tw_session_send(tw_session *session, const tw_value *message, tw_encoding encoding) {
    tw_bytes *encoded = &session->rpc->encoded;
    encoded->size = 0;
    tw_codec_encode(message, encoding, encoded);
    if (!session->websocket) tw_bytes_append(encoded, "\n", 1);
    bool fits = !encoded->failed && encoded->size <= session->rpc->limits.queued_bytes;

    if (fits && session->connection && session->websocket) {
        tw_connection_send(session->connection, encoded->data, encoded->size, encoding == TW_ENCODING_MSGPACK);
        session->queued = tw_connection_queued(session->connection);
    } else if (fits && session->connection) {
        tw_connection_respond(
            session->connection,
            &(tw_http_response){.content_type = "application/json", .body = encoded->data, .body_size = encoded->size});
    }
    if (encoded->failed || encoded->capacity > KEPT_BYTES) tw_bytes_free(encoded);
    return fits;
}

bool tw_session_notify(tw_session *session, const char *method, tw_value *params, tw_encoding encoding) {
    if (session->closed) return true;
    tw_document *document = tw_document_create(0);
    tw_value *message = tw_value_map(document);
    tw_value_put_string(message, "jsonrpc", "2.0");
    tw_value_put_string(message, "method", method);
    tw_value_put(message, "params", params);
    bool sent = !tw_document_failed(document) && tw_session_send(session, message, encoding);
    tw_document_destroy(document);
    return sent;
}

/* A mark never lies so near a small limit that an orderly client would be dropped. */
static size_t lowered(const tw_session *session, size_t mark, size_t share) {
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

    session->queued = tw_connection_queued(session->connection);
    bool busy = session->waiting >= MAX_WAITING || session->request_count >= MAX_UNANSWERED ||
                session->request_bytes > session->rpc->limits.message_bytes + READ_MARK;
    tw_connection_pause(session->connection, busy || session->queued > lowered(session, READ_MARK, 4));

    if (!tw_session_has_room(session)) return;
    for (tw_outlet *outlet = session->outlets; outlet; outlet = outlet->next) {
        if (outlet->announced && atomic_exchange(&outlet->wants_wake, false)) tw_outlet_wake_owner(outlet);
    }
}
