/* A listener's sockets, and who loses theirs when there are too many: whoever has kept the server waiting longest. So
 * a newcomer always gets in, unless every place is in real use. */
#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "net/state.h"

enum {
    SPARE_SOCKETS = 256,   /* Beyond max_clients: for files, probes, handshakes and refusals. */
    ACCEPTS_PER_TURN = 16, /* Few enough that a newcomer is read before later ones can have it shed. */
    MOST_LEFT_OVER = 1024,
    TUNNEL_DESCRIPTORS = 2,
    OWN_DESCRIPTORS = 64, /* For the server itself: its loops, its module, its world file and its children. */
};
#define PROTECTION TW_SECOND

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* Besides the server's own, a port leaves a quarter of the descriptors to the other port and to files. That is enough
 * for both, since on the private port only those who are let in can take more than an eighth. */
void tw_sockets_set_budget(tw_listener *listener) {
    tw_listener_desc *desc = &listener->desc;
    struct rlimit files;
    size_t descriptors = getrlimit(RLIMIT_NOFILE, &files) == 0 ? smaller(files.rlim_cur, INT32_MAX) : INT32_MAX;
    size_t available =
        descriptors - smaller(descriptors / 4, MOST_LEFT_OVER) - smaller(descriptors / 4, OWN_DESCRIPTORS);
    /* A public port has tunnels only for the sockets that it passes on, and its max_clients allows for those. */
    size_t each = listener->tunnel_context && !desc->is_public ? 1 + TUNNEL_DESCRIPTORS : 1;
    size_t places = available / each, spare = smaller(SPARE_SOCKETS, descriptors / 8 / each);
    if (desc->max_clients > places - spare / 2) {
        desc->max_clients = places - spare / 2;
        tw_logger_write(desc->logger, TW_VERBOSITY_WARN,
                        "%s has room for only %zu clients, as the process may have %zu descriptors (ulimit -n)",
                        listener->url, desc->max_clients, descriptors);
    }
    listener->max_descriptors = each * smaller(desc->max_clients + spare, places);
    listener->max_waiting = desc->is_public ? listener->max_descriptors : spare;
}

/* ---- Shedding ---- */

void tw_net_socket_keep(tw_net_socket *socket) {
    lws_dll2_remove(&socket->in_waiting);
    socket->deadline = TW_NEVER;
}

void tw_net_socket_wait(tw_net_socket *socket, int64_t patience) {
    lws_dll2_remove(&socket->in_waiting);
    lws_dll2_add_tail(&socket->in_waiting, &socket->listener->waiting);
    socket->deadline = patience == TW_NEVER ? TW_NEVER : tw_monotonic_ns() + patience;
    socket->protected_until = 0;
}

void tw_net_socket_wait_for_more(tw_net_socket *socket, int64_t patience) {
    tw_net_socket_wait(socket, patience);
    socket->protected_until = tw_monotonic_ns() + PROTECTION;
}

/* Which of the waiting sockets would make the room that is needed. */
typedef struct shortage {
    bool of_clients;
    const tw_net_socket *rival; /* If set, only the other sockets of its client. */
} shortage;

static bool is_rival(const tw_net_socket *socket, const tw_net_socket *other) {
    return other != socket && tw_ip_is_same_client(&socket->client, &other->client);
}

static tw_net_socket *find_oldest(tw_listener *listener, shortage need) {
    int64_t now = tw_monotonic_ns();
    for (lws_dll2_t *link = listener->waiting.head; link; link = link->next) {
        tw_net_socket *socket = lws_container_of(link, tw_net_socket, in_waiting);
        if (now < socket->protected_until) continue;
        if (need.of_clients && !(socket->connection && socket->connection->counted)) continue;
        if (!need.rival || is_rival(need.rival, socket)) return socket;
    }
    return NULL;
}

static bool shed_oldest(tw_listener *listener, shortage need) {
    tw_net_socket *oldest = find_oldest(listener, need);
    if (!oldest) return false;
    listener->shed++;
    tw_logger_write(listener->desc.logger, TW_VERBOSITY_DEBUG, "shed a silent socket, to make room for another");
    tw_net_socket_close(oldest);
    return true;
}

bool tw_sockets_shed_client(tw_listener *listener) { return shed_oldest(listener, (shortage){.of_clients = true}); }

/* Whether the socket's client stays within its limit, perhaps by losing another. A proxy's own sockets do not count. */
static bool fit_client(tw_net_socket *socket) {
    tw_listener *listener = socket->listener;
    if (!listener->desc.max_per_address || tw_proxies_has(&listener->proxies, &socket->client)) return true;
    size_t others = 0;
    for (lws_dll2_t *link = listener->sockets.head; link; link = link->next) {
        others += is_rival(socket, lws_container_of(link, tw_net_socket, in_sockets));
    }
    while (others >= listener->desc.max_per_address && shed_oldest(listener, (shortage){.rival = socket})) others--;
    return others < listener->desc.max_per_address;
}

bool tw_net_socket_assign(tw_net_socket *socket, const char *forwarded_for) {
    socket->client = tw_proxies_find_client(&socket->listener->proxies, socket->peer, forwarded_for);
    return fit_client(socket);
}

/* ---- A socket's life ---- */

static bool lacks_descriptors(const tw_listener *listener) {
    return listener->sockets.count + TUNNEL_DESCRIPTORS * (size_t)listener->tunnels.count >= listener->max_descriptors;
}

static bool is_full(const tw_listener *listener) {
    return lacks_descriptors(listener) || listener->waiting.count >= listener->max_waiting;
}

bool tw_sockets_make_room(tw_listener *listener) {
    while (lacks_descriptors(listener) && tw_tunnels_shed(listener)) continue;
    return !is_full(listener) || find_oldest(listener, (shortage){0});
}

tw_net_socket *tw_net_socket_open(tw_listener *listener, int descriptor, tw_ip peer) {
    if (is_full(listener)) shed_oldest(listener, (shortage){0});
    tw_net_socket *socket = calloc(1, sizeof *socket);
    if (!socket) {
        close(descriptor);
        return NULL;
    }
    socket->listener = listener;
    socket->descriptor = descriptor;
    socket->peer = socket->client = peer;
    lws_dll2_add_tail(&socket->in_sockets, &listener->sockets);
    tw_net_socket_wait(socket, TW_HEAD_PATIENCE);
    fit_client(socket); /* One too many may stay, so that its request can be told why it is refused. */
    tw_listener_start_timer(listener);
    return socket;
}

static void take_client(tw_listener *listener, int descriptor, const tw_address *peer) {
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (listener->tunnel_context) descriptor = tw_tunnel_open(listener, descriptor);
    tw_net_socket *socket = descriptor >= 0 ? tw_net_socket_open(listener, descriptor, tw_ip_of(peer)) : NULL;
    if (!socket) return;
    if (listener->desc.tls_cert) tw_net_socket_hand_over(socket);
    else tw_plain_start(socket);
}

bool tw_sockets_accept(tw_listener *listener, int listening) {
    for (int accepted = 0; accepted < ACCEPTS_PER_TURN; accepted++) {
        if (!tw_sockets_make_room(listener)) return false;
        tw_address peer = {0};
        socklen_t size = sizeof peer.v6;
        int descriptor = accept4(listening, &peer.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (descriptor < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED)) return true;
        /* The process is out of descriptors or memory. Only the first try is known to be for someone who is queued. */
        if (descriptor < 0) return accepted > 0 || shed_oldest(listener, (shortage){0});
        take_client(listener, descriptor, &peer);
    }
    return true;
}

static tw_net_socket *bind_adopted(tw_listener *listener, struct lws *wsi) {
    tw_net_socket *socket = listener->adopting;
    listener->adopting = NULL;
    socket->wsi = wsi;
    lws_set_opaque_user_data(wsi, socket);
    return socket;
}

/* The library may report on a request before it has returned the socket's wsi. */
tw_net_socket *tw_net_socket_of(struct lws *wsi, bool is_request) {
    tw_net_socket *socket = lws_get_opaque_user_data(wsi);
    if (socket || !is_request) return socket;
    tw_listener *listener = lws_context_user(lws_get_context(wsi));
    return listener->adopting ? bind_adopted(listener, wsi) : NULL;
}

void tw_net_socket_hand_over(tw_net_socket *socket) {
    tw_listener *listener = socket->listener;
    tw_bytes input = socket->input;
    socket->input = (tw_bytes){0};
    tw_plain_stop(socket);
    listener->adopting = socket;
    struct lws *wsi =
        lws_adopt_socket_vhost_readbuf(listener->vhost, socket->descriptor, (char *)input.data, input.size);
    if (listener->adopting && wsi) bind_adopted(listener, wsi);
    else if (listener->adopting) tw_net_socket_free(socket); /* The library has closed it. */
    listener->adopting = NULL;
    tw_bytes_free(&input);
    tw_listener_nudge(listener);
}

void tw_net_socket_free(tw_net_socket *socket) {
    if (socket->connection) tw_connection_destroy(socket->connection);
    if (socket->wsi) lws_set_opaque_user_data(socket->wsi, NULL);
    tw_plain_stop(socket);
    lws_dll2_remove(&socket->in_sockets);
    lws_dll2_remove(&socket->in_waiting);
    free(socket);
}

void tw_net_socket_close(tw_net_socket *socket) {
    struct lws *wsi = socket->wsi;
    int descriptor = wsi ? lws_get_socket_fd(wsi) : socket->descriptor;
    tw_net_socket_free(socket);
    shutdown(descriptor, SHUT_RDWR); /* Closing would not do while a child process has it too. */
    if (wsi) lws_set_timeout(wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
    else close(descriptor);
}

bool tw_tcp_is_unreachable(int descriptor) {
    struct tcp_info info;
    socklen_t size = sizeof info;
    if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return false;
    return info.tcpi_retransmits && info.tcpi_last_ack_recv > TW_UNREACHABLE_MS;
}
