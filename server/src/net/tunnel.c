/* TLS outside libwebsockets. A TLS session can move neither to another process nor from plain.c to the library, so it
 * ends here: a tunnel joins it to one of a pair of local sockets, and the other is served, or passed on, as a plain
 * client's would be.
 *
 * A tunnel keeps no bytes. Each direction peeks at one side, and takes only as much as the other side has accepted. */
#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <unistd.h>

#include "net/state.h"

enum { RECORD_BYTES = 16384, RECORDS_PER_TURN = 16 };

typedef struct side {
    uv_poll_t poll;
    int descriptor, events;
} side;

typedef struct tunnel {
    tw_listener *listener;
    lws_dll2_t in_tunnels, in_abandoned;
    SSL *session;
    side client, server;
    int open_polls;
} tunnel;

/* What a direction waits for. */
typedef enum flow { AWAITS_INPUT, AWAITS_ROOM, AWAITS_TLS_ROOM, REFUSED, ENDED } flow;

static void on_poll_closed(uv_handle_t *poll) {
    tunnel *self = poll->data;
    if (!--self->open_polls) free(self);
}

static void close_side(side *closed) {
    if (closed->poll.data) uv_close((uv_handle_t *)&closed->poll, on_poll_closed);
    close(closed->descriptor);
}

static void close_tunnel(tunnel *self) {
    lws_dll2_remove(&self->in_tunnels);
    lws_dll2_remove(&self->in_abandoned);
    if (self->session && SSL_is_init_finished(self->session)) SSL_shutdown(self->session);
    SSL_free(self->session);
    ERR_clear_error();
    close_side(&self->client);
    close_side(&self->server);
    if (!self->open_polls) free(self);
}

static flow carry_inward(tunnel *self, uint8_t *record) {
    for (int records = 0; records < RECORDS_PER_TURN || SSL_has_pending(self->session); records++) {
        int size = SSL_peek(self->session, record, RECORD_BYTES);
        if (size <= 0) {
            int error = SSL_get_error(self->session, size);
            return error == SSL_ERROR_WANT_READ    ? AWAITS_INPUT
                   : error == SSL_ERROR_WANT_WRITE ? AWAITS_TLS_ROOM
                                                   : ENDED;
        }
        ssize_t sent = send(self->server.descriptor, record, (size_t)size, MSG_NOSIGNAL);
        if (sent < 0) return errno == EAGAIN ? AWAITS_ROOM : REFUSED;
        SSL_read(self->session, record, (int)sent);
    }
    return AWAITS_INPUT;
}

static flow carry_outward(tunnel *self, uint8_t *record) {
    for (int records = 0; records < RECORDS_PER_TURN; records++) {
        ssize_t size = recv(self->server.descriptor, record, RECORD_BYTES, MSG_PEEK);
        if (size <= 0) return size < 0 && errno == EAGAIN ? AWAITS_INPUT : ENDED;
        int sent = SSL_write(self->session, record, (int)size);
        if (sent <= 0) return SSL_get_error(self->session, sent) == SSL_ERROR_WANT_WRITE ? AWAITS_ROOM : ENDED;
        recv(self->server.descriptor, record, (size_t)sent, 0);
        if (sent < RECORD_BYTES) break;
    }
    return AWAITS_INPUT;
}

static void on_ready(uv_poll_t *poll, int status, int events);

static bool watch(side *watched, bool for_input, bool for_room, bool for_end) {
    int events = (for_input ? UV_READABLE : 0) | (for_room ? UV_WRITABLE : 0) | (for_end ? UV_DISCONNECT : 0);
    if (events == watched->events) return true;
    watched->events = events;
    return uv_poll_start(&watched->poll, events, on_ready) == 0;
}

/* The server has closed its end before the client took all that it wrote. Nobody else will now cut that client off. */
static void abandon(tunnel *self) {
    lws_dll2_add_tail(&self->in_abandoned, &self->listener->abandoned_tunnels);
    setsockopt(self->client.descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){TW_UNREACHABLE_MS}, sizeof(int));
}

/* A server that takes no more input may still have an answer to give, so only the outward flow ends with it. */
static void on_ready(uv_poll_t *poll, int status, int events) {
    tunnel *self = poll->data;
    if (events & UV_DISCONNECT) abandon(self);
    uint8_t record[RECORD_BYTES];
    flow inward = carry_inward(self, record);
    flow outward = inward == ENDED ? ENDED : carry_outward(self, record);
    bool is_stalled = outward == AWAITS_ROOM;
    bool goes_on = status == 0 && outward != ENDED &&
                   watch(&self->client, inward == AWAITS_INPUT, inward == AWAITS_TLS_ROOM || is_stalled, false) &&
                   watch(&self->server, !is_stalled, inward == AWAITS_ROOM, is_stalled && !self->in_abandoned.owner);
    if (!goes_on) close_tunnel(self);
}

static bool start_side(tw_listener *listener, tunnel *self, side *started) {
    if (uv_poll_init_socket(&listener->loop, &started->poll, started->descriptor) != 0) return false;
    started->poll.data = self;
    self->open_polls++;
    return watch(started, true, false, false);
}

int tw_tunnel_open(tw_listener *listener, int descriptor) {
    int pair[2];
    tunnel *self = calloc(1, sizeof *self);
    if (!self || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) != 0) {
        free(self);
        close(descriptor);
        return -1;
    }
    self->listener = listener;
    self->client.descriptor = descriptor;
    self->server.descriptor = pair[0];
    self->session = SSL_new(listener->tunnel_context);
    lws_dll2_add_tail(&self->in_tunnels, &listener->tunnels);
    if (self->session && SSL_set_fd(self->session, descriptor) && start_side(listener, self, &self->client) &&
        start_side(listener, self, &self->server)) {
        SSL_set_accept_state(self->session);
        SSL_set_mode(self->session,
                     SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
        return pair[1];
    }
    close_tunnel(self);
    close(pair[1]);
    return -1;
}

bool tw_tunnels_shed(tw_listener *listener) {
    lws_dll2_t *oldest = listener->abandoned_tunnels.head;
    if (oldest) close_tunnel(lws_container_of(oldest, tunnel, in_abandoned));
    return oldest != NULL;
}

/* Whoever serves the other end cannot see that the client's machine has gone. */
void tw_tunnels_tend(tw_listener *listener, int64_t now) {
    if (now < listener->tunnel_check_time) return;
    listener->tunnel_check_time = now + listener->desc.ping_seconds * TW_SECOND;
    for (lws_dll2_t *link = listener->tunnels.head, *next; link; link = next) {
        next = link->next;
        tunnel *self = lws_container_of(link, tunnel, in_tunnels);
        if (tw_tcp_is_unreachable(self->client.descriptor)) close_tunnel(self);
    }
}

void tw_tunnels_close(tw_listener *listener) {
    uint8_t record[RECORD_BYTES];
    while (listener->tunnels.head) {
        tunnel *self = lws_container_of(listener->tunnels.head, tunnel, in_tunnels);
        carry_outward(self, record); /* The word that the server is stopping. */
        close_tunnel(self);
    }
}
