/* Websockets: the handshake's checks, whole messages from fragments, and a bounded queue of messages to send. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "net/state.h"

/* A buffer that grew past this for one message is not kept. */
enum { KEPT_BYTES = 64 * 1024 };
#define CLOSE_PATIENCE (2 * TW_SECOND)
#define CLOSE_QUIET (250 * TW_MILLISECOND)

static bool offers_subprotocol(struct lws *wsi, const char *wanted) {
    /* The library hangs up without a word on a longer list. */
    char offered[127], *rest;
    int length = lws_hdr_copy(wsi, offered, sizeof offered, WSI_TOKEN_PROTOCOL);
    if (length <= 0) return length == 0;
    for (char *name = strtok_r(offered, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        if (strcmp(name, wanted) == 0) return true;
    }
    return false;
}

static bool speaks_version_13(struct lws *wsi) {
    char version[8];
    return lws_hdr_copy(wsi, version, sizeof version, WSI_TOKEN_VERSION) > 0 && strcmp(version, "13") == 0;
}

static bool check_handshake(tw_net_socket *socket, tw_problem *refusal) {
    tw_listener *listener = socket->listener;
    tw_head head;
    tw_head_read(socket->wsi, &head);
    if (!tw_guard_check(socket, &head, refusal)) return false;

    const char *rest = head.method == TW_HTTP_GET ? tw_guard_strip_prefix(listener, head.path) : NULL;
    if (!listener->desc.handlers.on_open) return tw_problem_refuse(refusal, 404, "there is no websocket at this path");
    if (!rest || strcmp(rest, "/ws") != 0) return tw_problem_refuse(refusal, 404, "the websocket's path ends in /ws");
    if (!speaks_version_13(socket->wsi)) return tw_problem_refuse(refusal, 426, "only websocket version 13 is served");
    if (!offers_subprotocol(socket->wsi, listener->desc.subprotocol)) {
        return tw_problem_refuse(refusal, 400, "offer the subprotocol %s, or none", listener->desc.subprotocol);
    }
    if (listener->stop_deadline) return tw_problem_refuse(refusal, 503, "the server is stopping");
    return tw_guard_make_room(listener, refusal);
}

bool tw_websocket_confirm(tw_net_socket *socket) {
    tw_problem refusal;
    if (check_handshake(socket, &refusal)) return true;
    tw_http_refuse_handshake(socket, &refusal);
    return false;
}

static void schedule_ping(tw_connection *connection) {
    connection->ping_time = tw_monotonic_ns() + connection->listener->desc.ping_seconds * TW_SECOND;
}

bool tw_websocket_open(tw_net_socket *socket) {
    tw_listener *listener = socket->listener;
    tw_connection *connection = tw_connection_create(socket);
    if (!connection) return false;
    tw_connection_count(connection);
    tw_net_socket_wait(socket, TW_NEVER);
    schedule_ping(connection);
    connection->announced = true;
    listener->websockets++;
    tw_head head;
    tw_head_read(socket->wsi, &head);
    listener->desc.handlers.on_open(listener->desc.context, connection, tw_head_bearer(&head));
    return true;
}

void tw_connection_admit(tw_connection *connection) {
    if (!connection->http && !connection->close_code) tw_net_socket_keep(connection->socket);
}

void tw_connection_close(tw_connection *connection, unsigned code, const char *reason) {
    if (connection->http || connection->close_code) return;
    connection->close_code = code;
    snprintf(connection->close_reason, sizeof connection->close_reason, "%s", reason ? reason : "");
    connection->last_discarded = tw_monotonic_ns();
    connection->socket->deadline = connection->last_discarded + CLOSE_PATIENCE;
    tw_connection_pause(connection, false);
    lws_callback_on_writable(connection->socket->wsi);
}

static void drop(tw_connection *connection, unsigned code, const char *limit, size_t bytes) {
    char reason[sizeof connection->close_reason];
    snprintf(reason, sizeof reason, "over the %s limit of %zu bytes", limit, bytes);
    connection->listener->dropped++;
    tw_logger_write(connection->listener->desc.logger, TW_VERBOSITY_DEBUG, "closed a websocket: %s", reason);
    tw_connection_close(connection, code, reason);
}

void tw_websocket_receive(tw_connection *connection, const void *data, size_t size) {
    tw_listener *listener = connection->listener;
    tw_bytes *incoming = &connection->incoming;
    listener->bytes_received += size;
    bool final = lws_is_final_fragment(connection->socket->wsi);
    connection->mid_message = !final;
    if (connection->close_code) {
        connection->last_discarded = tw_monotonic_ns();
        if (final) lws_callback_on_writable(connection->socket->wsi);
        return;
    }
    size_t limit = listener->desc.max_message_bytes, announced = lws_remaining_packet_payload(connection->socket->wsi);
    if (announced > limit || incoming->size + size + announced > limit) {
        tw_bytes_free(incoming);
        drop(connection, LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE, "message size", limit);
        return;
    }

    if (incoming->size || !final) {
        tw_bytes_append(incoming, data, size);
        if (incoming->failed) tw_connection_close(connection, LWS_CLOSE_STATUS_UNEXPECTED_CONDITION, "out of memory");
        if (incoming->failed || !final) return;
        data = incoming->data;
        size = incoming->size;
    }
    bool binary = lws_frame_is_binary(connection->socket->wsi);
    listener->desc.handlers.on_message(listener->desc.context, connection, data, size, binary);
    incoming->size = 0;
    if (incoming->capacity > KEPT_BYTES) tw_bytes_free(incoming);
}

/* The library keeps what the kernel does not take, and calls tw_websocket_write once that has gone too. */
static bool write_message(tw_connection *connection, uint8_t *payload, size_t size, bool binary) {
    if (lws_write(connection->socket->wsi, payload, size, binary ? LWS_WRITE_BINARY : LWS_WRITE_TEXT) < 0) return false;
    connection->listener->bytes_sent += size;
    connection->in_library = lws_partial_buffered(connection->socket->wsi) ? size : 0;
    if (connection->in_library) lws_callback_on_writable(connection->socket->wsi);
    return true;
}

static bool enqueue(tw_connection *connection, const void *data, size_t size, bool binary) {
    tw_queued_message *message = malloc(sizeof *message + LWS_PRE + size);
    if (!message) return false;
    *message = (tw_queued_message){.size = size, .binary = binary};
    memcpy(message->bytes + LWS_PRE, data, size);
    *(connection->first ? &connection->last->next : &connection->first) = message;
    connection->last = message;
    connection->queued += size;
    lws_callback_on_writable(connection->socket->wsi);
    return true;
}

_Static_assert(LWS_PRE <= TW_CONNECTION_HEADROOM, "the library writes its header before a message");

/* `in_place` is NULL, or `data` itself if that has headroom. */
static bool send_message(tw_connection *connection, const void *data, uint8_t *in_place, size_t size, bool binary) {
    if (connection->http || connection->close_code) return false;
    size_t limit = connection->listener->desc.max_queued_bytes;
    if (tw_connection_queued(connection) + size > limit) {
        drop(connection, LWS_CLOSE_STATUS_POLICY_VIOLATION, "queued bytes", limit);
        return false;
    }

    /* With nothing ahead of it, a message is written at once. Waiting to be told that the socket is writable would
     * cost a turn of the loop and two changes to the epoll set, which is more than the write itself. */
    bool at_once = !connection->first && !lws_partial_buffered(connection->socket->wsi) && size <= KEPT_BYTES;
    uint8_t *payload = !at_once ? NULL : in_place ? in_place : tw_listener_scratch(connection->listener, size);
    if (payload && !in_place) memcpy(payload, data, size);
    bool sent = payload ? write_message(connection, payload, size, binary) : enqueue(connection, data, size, binary);
    if (!sent) tw_connection_close(connection, LWS_CLOSE_STATUS_UNEXPECTED_CONDITION, "a message could not be sent");
    return sent;
}

bool tw_connection_send(tw_connection *connection, const void *data, size_t size, bool binary) {
    return send_message(connection, data, NULL, size, binary);
}

bool tw_connection_send_in_place(tw_connection *connection, uint8_t *data, size_t size) {
    return send_message(connection, data, data, size, true);
}

void tw_websocket_receive_pong(tw_connection *connection) {
    const tw_listener_desc *desc = &connection->listener->desc;
    if (desc->handlers.on_pong) desc->handlers.on_pong(desc->context, connection);
}

bool tw_websocket_write(tw_connection *connection) {
    tw_listener *listener = connection->listener;
    connection->in_library = 0;
    while (connection->first && !connection->in_library) {
        tw_queued_message *message = connection->first;
        connection->first = message->next;
        connection->queued -= message->size;
        bool sent = write_message(connection, message->bytes + LWS_PRE, message->size, message->binary);
        free(message);
        if (!sent) return false;
    }
    if (connection->in_library) return true;
    if (connection->close_code) {
        /* Hanging up on a client that is still sending would reset the socket before it had read the reason. */
        if (connection->mid_message && tw_monotonic_ns() - connection->last_discarded < CLOSE_QUIET) return true;
        lws_close_reason(connection->socket->wsi, (enum lws_close_status)connection->close_code,
                         (unsigned char *)connection->close_reason, strlen(connection->close_reason));
        /* On libuv, closing by the return value would hang up before the close frame had left. This may free the
         * connection. */
        lws_set_timeout(connection->socket->wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
        return true;
    }
    if (listener->desc.handlers.on_drain) listener->desc.handlers.on_drain(listener->desc.context, connection);
    return true;
}

/* Pings keep proxies from closing an idle websocket, and show whether its machine is still there. No pong is expected:
 * a client answers only while it reads, which a program between two calls or one in a debugger does not. */
bool tw_websocket_tend(tw_connection *connection, int64_t now) {
    if (connection->close_code && connection->mid_message) lws_callback_on_writable(connection->socket->wsi);
    if (connection->close_code || now < connection->ping_time) return true;
    schedule_ping(connection);
    if (tw_tcp_is_unreachable(connection->socket->descriptor)) return false;
    if (connection->first || lws_partial_buffered(connection->socket->wsi)) return true;
    uint8_t ping[LWS_PRE + 1] = {0}; /* The library does not report a pong that is empty. */
    return lws_write(connection->socket->wsi, ping + LWS_PRE, 1, LWS_WRITE_PING) >= 0;
}

size_t tw_connection_queued(const tw_connection *connection) { return connection->queued + connection->in_library; }

void tw_connection_pause(tw_connection *connection, bool paused) {
    if (!connection->http && !(paused && connection->close_code)) tw_connection_set_reading(connection, !paused);
}
