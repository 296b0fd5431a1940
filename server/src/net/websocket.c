/* Websockets: the handshake's checks, whole messages from fragments, and a bounded queue of messages to send. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "net/connection.h"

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

static bool check_handshake(const tw_listener *listener, struct lws *wsi, const char *upgrade, tw_problem *refusal) {
    char origin[TW_NET_HEADER_SIZE], path[TW_NET_PATH_SIZE];
    if (!tw_guard_check(listener, wsi, origin, refusal)) return false;
    if (strcasecmp(upgrade, "websocket") != 0) return tw_problem_refuse(refusal, 400, "only HTTP/1.1 is served");

    bool has_path = lws_hdr_copy(wsi, path, sizeof path, WSI_TOKEN_GET_URI) > 0;
    const char *rest = has_path ? tw_guard_strip_prefix(listener, path) : NULL;
    if (!rest || strcmp(rest, "/ws") != 0) return tw_problem_refuse(refusal, 404, "the websocket's path ends in /ws");
    if (!offers_subprotocol(wsi, listener->desc.subprotocol)) {
        return tw_problem_refuse(refusal, 400, "offer the subprotocol %s, or none", listener->desc.subprotocol);
    }
    if (listener->stop_deadline) return tw_problem_refuse(refusal, 503, "the server is stopping");
    return tw_guard_check_room(listener, refusal);
}

int tw_websocket_confirm(tw_listener *listener, struct lws *wsi, const char *upgrade) {
    tw_problem refusal;
    return check_handshake(listener, wsi, upgrade, &refusal) ? 0 : tw_http_refuse(listener, wsi, &refusal);
}

int tw_websocket_open(tw_listener *listener, struct lws *wsi) {
    tw_connection *connection = tw_connection_create(listener, wsi, true);
    if (!connection) return -1;
    connection->announced = true;
    listener->websockets++;
    char authorization[TW_NET_BEARER_SIZE];
    listener->desc.handlers.on_open(listener->desc.context, connection, tw_guard_read_bearer(wsi, authorization));
    return 0;
}

void tw_connection_close(tw_connection *connection, unsigned code, const char *reason) {
    if (connection->http || connection->close_code) return;
    connection->close_code = code;
    snprintf(connection->close_reason, sizeof connection->close_reason, "%s", reason ? reason : "");
    connection->last_discarded = tw_monotonic_ns();
    connection->deadline = connection->last_discarded + CLOSE_PATIENCE;
    tw_connection_pause(connection, false);
    lws_callback_on_writable(connection->wsi);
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
    bool final = lws_is_final_fragment(connection->wsi);
    connection->mid_message = !final;
    if (connection->close_code) {
        connection->last_discarded = tw_monotonic_ns();
        if (final) lws_callback_on_writable(connection->wsi);
        return;
    }
    size_t limit = listener->desc.max_message_bytes, announced = lws_remaining_packet_payload(connection->wsi);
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
    bool binary = lws_frame_is_binary(connection->wsi);
    listener->desc.handlers.on_message(listener->desc.context, connection, data, size, binary);
    incoming->size = 0;
    if (incoming->capacity > KEPT_BYTES) tw_bytes_free(incoming);
}

/* The library keeps what the kernel does not take, and calls tw_websocket_write once that has gone too. */
static bool write_message(tw_connection *connection, uint8_t *payload, size_t size, bool binary) {
    if (lws_write(connection->wsi, payload, size, binary ? LWS_WRITE_BINARY : LWS_WRITE_TEXT) < 0) return false;
    connection->listener->bytes_sent += size;
    connection->in_library = lws_partial_buffered(connection->wsi) ? size : 0;
    if (connection->in_library) lws_callback_on_writable(connection->wsi);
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
    lws_callback_on_writable(connection->wsi);
    return true;
}

bool tw_connection_send(tw_connection *connection, const void *data, size_t size, bool binary) {
    if (connection->http || connection->close_code) return false;
    size_t limit = connection->listener->desc.max_queued_bytes;
    if (tw_connection_queued(connection) + size > limit) {
        drop(connection, LWS_CLOSE_STATUS_POLICY_VIOLATION, "queued bytes", limit);
        return false;
    }

    /* With nothing ahead of it, a message is written at once. Waiting to be told that the socket is writable would
     * cost a turn of the loop and two changes to the epoll set, which is more than the write itself. */
    bool at_once = !connection->first && !lws_partial_buffered(connection->wsi) && size <= KEPT_BYTES;
    uint8_t *scratch = at_once ? tw_listener_scratch(connection->listener, size) : NULL;
    bool sent = scratch ? write_message(connection, memcpy(scratch, data, size), size, binary)
                        : enqueue(connection, data, size, binary);
    if (!sent) tw_connection_close(connection, LWS_CLOSE_STATUS_UNEXPECTED_CONDITION, "a message could not be sent");
    return sent;
}

int tw_websocket_write(tw_connection *connection) {
    tw_listener *listener = connection->listener;
    connection->in_library = 0;
    while (connection->first && !connection->in_library) {
        tw_queued_message *message = connection->first;
        connection->first = message->next;
        connection->queued -= message->size;
        bool sent = write_message(connection, message->bytes + LWS_PRE, message->size, message->binary);
        free(message);
        if (!sent) return -1;
    }
    if (connection->in_library) return 0;
    if (connection->close_code) {
        /* Hanging up on a client that is still sending would reset the socket before it had read the reason. */
        if (connection->mid_message && tw_monotonic_ns() - connection->last_discarded < CLOSE_QUIET) return 0;
        lws_close_reason(connection->wsi, (enum lws_close_status)connection->close_code,
                         (unsigned char *)connection->close_reason, strlen(connection->close_reason));
        /* On libuv, returning -1 would hang up before the close frame had left. This may free the connection. */
        lws_set_timeout(connection->wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
        return 0;
    }
    if (listener->desc.handlers.on_drain) listener->desc.handlers.on_drain(listener->desc.context, connection);
    return 0;
}

size_t tw_connection_queued(const tw_connection *connection) { return connection->queued + connection->in_library; }

void tw_connection_pause(tw_connection *connection, bool paused) {
    if (!connection->http && !(paused && connection->close_code)) tw_connection_set_reading(connection, !paused);
}
