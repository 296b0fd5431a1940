/* Reads and writes the sockets that have neither TLS nor a websocket. libwebsockets cannot have them: before any
 * callback it answers 403 to an absolute target or to an Upgrade that it does not know, and it spins on a request that
 * comes before the last was answered. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "net/state.h"

static void on_ready(uv_poll_t *poll, int status, int events);

/* Input that waits its turn is bounded. Up to there reading goes on, which is how a hang-up is noticed. */
static bool watch(tw_net_socket *socket, bool for_room) {
    int events = (socket->input.size <= TW_HEAD_MAX_BYTES ? UV_READABLE : 0) | (for_room ? UV_WRITABLE : 0);
    if (events == socket->events) return true;
    socket->events = events;
    return uv_poll_start(socket->poll, events, on_ready) == 0;
}

static bool awaits_room(const tw_net_socket *socket) { return socket->events & UV_WRITABLE; }

bool tw_plain_await_room(tw_net_socket *socket) { return watch(socket, true); }

ssize_t tw_plain_write(tw_net_socket *socket, const void *data, size_t size) {
    ssize_t sent = send(socket->descriptor, data, size, MSG_NOSIGNAL);
    return sent < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : sent;
}

static void consume(tw_bytes *input, size_t size) {
    input->size -= size;
    if (input->size) memmove(input->data, input->data + size, input->size);
    else tw_bytes_free(input);
}

/* Some clients send a line's end after a body, which RFC 9112 has a server pass over. */
static void skip_empty_lines(tw_bytes *input) {
    size_t size = 0;
    while (size < input->size && (input->data[size] == '\r' || input->data[size] == '\n')) size++;
    if (size) consume(input, size);
}

static bool pass_body(tw_net_socket *socket) {
    tw_connection *connection = socket->connection;
    if (!connection || !connection->http->body_unread) return true;
    size_t size = connection->http->body_left < socket->input.size ? connection->http->body_left : socket->input.size;
    bool taken = tw_http_receive(connection, socket->input.data, size);
    consume(&socket->input, size);
    return taken;
}

void tw_plain_serve(tw_net_socket *socket) {
    tw_bytes *input = &socket->input;
    if (!socket->connection) skip_empty_lines(input);
    size_t head_size = socket->connection ? 0 : tw_head_measure(input->data, input->size);
    bool sound = true;
    if (head_size) {
        tw_head head;
        tw_problem refusal;
        bool parsed = tw_head_parse(input->data, head_size, &head, &refusal);
        tw_routing routing = parsed ? tw_net_socket_route(socket, &head, &refusal) : TW_ROUTING_REFUSE;
        if (routing == TW_ROUTING_PASSED) return;
        /* The client's next request may be for another process. */
        if (socket->listener->binding.is_inlet) head.keeps_alive = false;
        if (routing == TW_ROUTING_KEEP && head.wants_websocket && head.method == TW_HTTP_GET && !head.body_size) {
            tw_net_socket_hand_over(socket);
            return;
        }
        consume(input, head_size);
        sound = tw_http_begin(socket, &head, routing == TW_ROUTING_KEEP ? NULL : &refusal);
    }
    if (!sound || !pass_body(socket) || !watch(socket, awaits_room(socket))) tw_net_socket_close(socket);
}

static bool receive(tw_net_socket *socket) {
    uint8_t *scratch = tw_listener_scratch(socket->listener, TW_PLAIN_READ_BYTES);
    if (!scratch) return false;
    ssize_t size = recv(socket->descriptor, scratch, TW_PLAIN_READ_BYTES, 0);
    if (size < 0) return errno == EAGAIN || errno == EINTR;
    tw_bytes_append(&socket->input, scratch, (size_t)size);
    return size > 0 && !socket->input.failed;
}

static bool use_room(tw_net_socket *socket) {
    return watch(socket, false) && (!socket->connection || tw_http_write(socket->connection));
}

static void on_ready(uv_poll_t *poll, int status, int events) {
    tw_net_socket *socket = poll->data;
    bool sound = status == 0;
    if (sound && (events & UV_WRITABLE)) sound = use_room(socket);
    if (sound && (events & UV_READABLE)) sound = receive(socket);
    if (sound) tw_plain_serve(socket);
    else tw_net_socket_close(socket);
}

bool tw_plain_start(tw_net_socket *socket) {
    uv_poll_t *poll = malloc(sizeof *poll);
    if (poll && uv_poll_init_socket(&socket->listener->loop, poll, socket->descriptor) == 0) {
        poll->data = socket;
        socket->poll = poll;
    } else {
        free(poll);
    }
    if (socket->poll && watch(socket, false)) return true;
    tw_net_socket_close(socket);
    return false;
}

static void free_handle(uv_handle_t *handle) { free(handle); }

void tw_plain_stop(tw_net_socket *socket) {
    if (socket->poll) uv_close((uv_handle_t *)socket->poll, free_handle);
    socket->poll = NULL;
    tw_bytes_free(&socket->input);
}
