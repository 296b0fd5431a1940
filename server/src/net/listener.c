/* A listener's life and its thread. libwebsockets runs on a libuv loop of ours: its own loop is poll(), which costs by
 * the number of sockets at every turn, and a libuv loop of its making would take over the process's signals. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "net/state.h"
#include "net/tls.h"

enum {
    TIMER_MS = 50,
    PUBLIC_TIMER_MS = 250,      /* At 50, waking for it would take a small room a tenth of its time. */
    DEFAULT_PING_SECONDS = 25,  /* Proxies commonly close a socket after 30 or 60 quiet ones. */
    LARGEST_FD_TABLE = 1 << 17, /* See create_context. */
};
#define STOP_PATIENCE (500 * TW_MILLISECOND)

static bool on_connection_event(tw_connection *connection, enum lws_callback_reasons reason, void *in, size_t size) {
    switch (reason) {
    case LWS_CALLBACK_HTTP_BODY: return tw_http_receive(connection, in, size);
    case LWS_CALLBACK_HTTP_BODY_COMPLETION: return tw_http_end_body(connection);
    case LWS_CALLBACK_HTTP_WRITEABLE: return tw_http_write(connection);
    case LWS_CALLBACK_RECEIVE: tw_websocket_receive(connection, in, size); return true;
    case LWS_CALLBACK_SERVER_WRITEABLE: return tw_websocket_write(connection);
    case LWS_CALLBACK_RECEIVE_PONG: tw_websocket_receive_pong(connection); return true;
    default: tw_connection_destroy(connection); return true;
    }
}

/* `upgrade` is the library's own copy of the Upgrade field, if it asks about that. It goes by that copy afterwards, so
 * emptying it has the library pass over an offer of HTTP/2. */
static bool on_request(tw_net_socket *socket, char *upgrade) {
    if (socket->connection && !tw_http_end(socket)) return false;
    if (upgrade && strcasecmp(upgrade, "websocket") == 0) return tw_websocket_confirm(socket);
    if (upgrade) {
        upgrade[0] = '\0';
        return true;
    }
    tw_head head;
    tw_head_read(socket->wsi, &head);
    lws_set_timeout(socket->wsi, NO_PENDING_TIMEOUT, 0);
    return tw_http_begin(socket, &head, NULL);
}

/* Returning -1 closes the socket. */
static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in, size_t size) {
    (void)user;
    tw_net_socket *socket;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        socket = tw_net_socket_of(wsi, true);
        return socket && on_request(socket, reason == LWS_CALLBACK_HTTP ? NULL : in) ? 0 : -1;
    case LWS_CALLBACK_ESTABLISHED:
        socket = tw_net_socket_of(wsi, false);
        return socket && tw_websocket_open(socket) ? 0 : -1;
    case LWS_CALLBACK_HTTP_BODY:
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
    case LWS_CALLBACK_HTTP_WRITEABLE:
    case LWS_CALLBACK_RECEIVE:
    case LWS_CALLBACK_RECEIVE_PONG:
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLOSED_HTTP:
        socket = tw_net_socket_of(wsi, false);
        return !socket || !socket->connection || on_connection_event(socket->connection, reason, in, size) ? 0 : -1;
    case LWS_CALLBACK_WSI_DESTROY:
        socket = tw_net_socket_of(wsi, false);
        if (socket) tw_net_socket_free(socket);
        return 0;
    default: return 0; /* Some other events come with a stand-in for `wsi`. */
    }
}

static void on_acceptable(uv_poll_t *acceptor, int status, int events) {
    (void)status, (void)events;
    tw_listener *listener = acceptor->data;
    int source = listener->binding.sockets[acceptor - listener->acceptors];
    if (listener->binding.is_inlet ? tw_sockets_receive(listener, source) : tw_sockets_accept(listener, source)) return;
    /* Without room, newcomers wait in the kernel's queue until the timer tries again. */
    uv_poll_stop(acceptor);
    tw_listener_start_timer(listener);
}

static void start_accepting(tw_listener *listener) {
    for (size_t i = 0; i < listener->binding.count; i++) {
        uv_poll_t *acceptor = &listener->acceptors[i];
        if (!uv_is_active((uv_handle_t *)acceptor)) uv_poll_start(acceptor, UV_READABLE, on_acceptable);
    }
}

static bool tend(tw_net_socket *socket, int64_t now) {
    int64_t stop_deadline = socket->listener->stop_deadline;
    if (now >= socket->deadline || (stop_deadline && now >= stop_deadline)) return false;
    return !socket->connection || socket->connection->http || tw_websocket_tend(socket->connection, now);
}

static void on_timer(uv_timer_t *timer) {
    tw_listener *listener = timer->data;
    int64_t now = tw_monotonic_ns();
    for (lws_dll2_t *link = listener->sockets.head, *next; link; link = next) {
        next = link->next;
        tw_net_socket *socket = lws_container_of(link, tw_net_socket, in_sockets);
        if (!tend(socket, now)) tw_net_socket_close(socket);
    }
    tw_tunnels_tend(listener, now);
    if (listener->stop_deadline) {
        if (!listener->connections) uv_stop(&listener->loop);
        return;
    }
    start_accepting(listener);
    if (listener->desc.handlers.on_timer) listener->desc.handlers.on_timer(listener->desc.context);
    if (!listener->sockets.count && listener->binding.is_inlet) uv_timer_stop(timer);
}

void tw_listener_start_timer(tw_listener *listener) {
    uint64_t period = listener->desc.is_public ? PUBLIC_TIMER_MS : TIMER_MS;
    if (!uv_is_active((uv_handle_t *)&listener->timer)) uv_timer_start(&listener->timer, on_timer, period, period);
}

static void begin_stopping(tw_listener *listener) {
    listener->stop_deadline = tw_monotonic_ns() + STOP_PATIENCE;
    for (size_t i = 0; i < listener->binding.count; i++) uv_poll_stop(&listener->acceptors[i]);
    for (lws_dll2_t *link = listener->sockets.head; link; link = link->next) {
        tw_connection *connection = lws_container_of(link, tw_net_socket, in_sockets)->connection;
        if (!connection) continue;
        if (connection->http) tw_connection_respond_text(connection, 503, "the server is stopping");
        else tw_connection_close(connection, LWS_CLOSE_STATUS_GOINGAWAY, "the server is stopping");
    }
    uv_timer_start(&listener->timer, on_timer, 0, 2);
}

static void on_wake(uv_async_t *waker) {
    tw_listener *listener = waker->data;
    bool stop = listener->stop_asked && !listener->stop_deadline;
    if (listener->desc.handlers.on_wake) listener->desc.handlers.on_wake(listener->desc.context);
    if (stop) begin_stopping(listener);
}

static void *run(void *argument) {
    tw_listener *listener = argument;
    pthread_setname_np(pthread_self(), "tickwire-net");
    start_accepting(listener);
    tw_listener_start_timer(listener);
    uv_run(&listener->loop, UV_RUN_DEFAULT);
    while (listener->sockets.head)
        tw_net_socket_close(lws_container_of(listener->sockets.head, tw_net_socket, in_sockets));
    tw_tunnels_close(listener);
    return NULL;
}

static bool create_context(tw_listener *listener, tw_problem *problem) {
    const tw_listener_desc *desc = &listener->desc;
    listener->protocols[0] = (struct lws_protocols){
        .name = desc->subprotocol,
        .callback = on_event,
        .rx_buffer_size = desc->max_message_bytes > 65536 ? 16384 : 2048, /* Allocated for each client. */
        .tx_packet_size = 1 << 20,                                        /* Otherwise it sends 4 KB at a time. */
    };
    static const lws_retry_bo_t no_pings; /* See tw_websocket_tend. */

    /* The library sizes a table by the process's limit on descriptors, which in a container can be a billion. Given a
     * limit of its own it searches a short list instead, at every event, so that is only the last resort. */
    struct rlimit files;
    bool vast = getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur > LARGEST_FD_TABLE;
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   (desc->tls_cert ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0),
        .foreign_loops = (void *[]){&listener->loop},
        .pcontext = &listener->lws,
        .user = listener,
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = listener->protocols,
        .fd_limit_per_thread = vast ? (unsigned)listener->max_descriptors + 64 : 0,
        .pt_serv_buf_size = 16384,
        .max_http_header_data = TW_HEAD_MAX_BYTES,
        .timeout_secs = TW_HEAD_PATIENCE / TW_SECOND,
        .keepalive_timeout = TW_KEEP_ALIVE / TW_SECOND,
        .retry_and_idle_policy = &no_pings,
        .ssl_cert_filepath = desc->tls_cert,
        .ssl_private_key_filepath = desc->tls_key,
        .alpn = "http/1.1",
        .gid = -1,
        .uid = -1,
    };

    /* The library changes how SIGPIPE is handled, which is for the host program to say. Our thread blocks it. */
    struct sigaction broken_pipe;
    sigaction(SIGPIPE, NULL, &broken_pipe);
    lws_set_log_level(0, NULL);
    listener->lws = lws_create_context(&info);
    sigaction(SIGPIPE, &broken_pipe, NULL);
    if (!listener->lws) {
        return tw_problem_set(problem, "cannot start libwebsockets on libuv; is libwebsockets-evlib-uv installed?");
    }
    listener->vhost = lws_create_vhost(listener->lws, &info);
    return listener->vhost || tw_problem_set(problem, "libwebsockets cannot serve %s", desc->address);
}

static const char *keep(tw_listener *listener, const char *text) {
    return tw_value_text(tw_value_string(listener->strings, text));
}

/* Any of "a/b", "/a/b" and "/a/b/" becomes "/a/b". */
static const char *keep_prefix(tw_listener *listener, const char *given) {
    const char *prefix = given + strspn(given, "/");
    size_t length = strlen(prefix);
    while (length && prefix[length - 1] == '/') length--;
    return tw_value_text(tw_value_format(listener->strings, "%s%.*s", length ? "/" : "", (int)length, prefix));
}

/* The listener's own desc keeps the files only if TLS is libwebsockets' job. It is where many players stay in this
 * process, for whom a tunnel would cost more than the library's stricter reading of HTTP does. */
static bool load_tls(tw_listener *listener, const tw_listener_desc *desc, tw_problem *problem) {
    listener->desc.tls_cert = listener->desc.tls_key = NULL;
    if (!desc->tls_cert && !desc->tls_key) return true;
    SSL_CTX *context = tw_tls_load(desc->tls_cert, desc->tls_key, problem);
    if (!context) return false;
    if (desc->handlers.route || !desc->is_public) {
        listener->tunnel_context = context;
        return true;
    }
    SSL_CTX_free(context);
    listener->desc.tls_cert = keep(listener, desc->tls_cert);
    listener->desc.tls_key = keep(listener, desc->tls_key);
    return true;
}

static bool open_port(tw_listener *listener, const tw_listener_desc *desc, tw_problem *problem) {
    /* An inlet's prefix may be any text, since its link is given and not made from that. */
    if (!tw_address_is_inlet(desc->address) && !tw_guard_check_prefix(desc->path_prefix, problem)) return false;
    if (!tw_guard_check_origins(desc->allow_origins, problem) ||
        !tw_proxies_parse(desc->trusted_proxies, &listener->proxies, problem) || !load_tls(listener, desc, problem)) {
        return false;
    }
    listener->desc.address = keep(listener, desc->address);
    listener->desc.subprotocol = keep(listener, desc->subprotocol);
    listener->desc.path_prefix = keep_prefix(listener, desc->path_prefix ? desc->path_prefix : "");
    listener->desc.allow_origins = keep(listener, desc->allow_origins);
    if (tw_document_failed(listener->strings)) return tw_problem_set(problem, "out of memory");

    if (!tw_port_binding_open(&listener->binding, desc->address, problem)) return false;
    listener->url = tw_value_text(tw_value_format(listener->strings, "%s://%s%s/", desc->tls_cert ? "https" : "http",
                                                  listener->binding.name, listener->desc.path_prefix));
    if (listener->binding.is_inlet) listener->url = keep(listener, strchr(desc->address, ' ') + 1);
    if (!listener->url) return tw_problem_set(problem, "out of memory");
    tw_sockets_set_budget(listener);
    return true;
}

static bool open_loop(tw_listener *listener, tw_problem *problem) {
    listener->finisher.data = listener->waker.data = listener->timer.data = listener;
    int status = uv_loop_init(&listener->loop);
    listener->has_loop = status == 0;
    if (!status) status = uv_timer_init(&listener->loop, &listener->timer);
    if (!status) status = uv_async_init(&listener->loop, &listener->waker, on_wake);
    if (!status) status = uv_idle_init(&listener->loop, &listener->finisher);
    for (size_t i = 0; !status && i < listener->binding.count; i++) {
        listener->acceptors[i].data = listener;
        status = uv_poll_init_socket(&listener->loop, &listener->acceptors[i], listener->binding.sockets[i]);
    }
    return !status || tw_problem_set(problem, "cannot start the event loop: %s", uv_strerror(status));
}

tw_listener *tw_listener_create(const tw_listener_desc *desc, tw_problem *problem) {
    tw_listener *listener = calloc(1, sizeof *listener);
    if (!listener) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    listener->desc = *desc;
    if (!desc->ping_seconds) listener->desc.ping_seconds = DEFAULT_PING_SECONDS;
    listener->strings = tw_document_create(0);
    if (open_port(listener, desc, problem) && open_loop(listener, problem) && create_context(listener, problem)) {
        return listener;
    }
    tw_listener_destroy(listener);
    return NULL;
}

bool tw_listener_start(tw_listener *listener, tw_problem *problem) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&listener->thread, NULL, run, listener);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    listener->running = !error;
    return !error || tw_problem_set(problem, "cannot start the network thread: %s", strerror(error));
}

void tw_listener_stop(tw_listener *listener) {
    if (!listener || !listener->running) return;
    listener->stop_asked = true;
    uv_async_send(&listener->waker);
    pthread_join(listener->thread, NULL);
    listener->running = false;
}

static void close_handle(void *handle) {
    if (((uv_handle_t *)handle)->loop) uv_close(handle, NULL);
}

static void close_loop(tw_listener *listener) {
    for (size_t i = 0; i < listener->binding.count; i++) close_handle(&listener->acceptors[i]);
    close_handle(&listener->finisher);
    close_handle(&listener->waker);
    close_handle(&listener->timer);
    /* The library frees itself in stages, between which the loop must run, and clears the pointer after the last. */
    for (int stage = 0; stage < 3; stage++) {
        if (listener->lws) lws_context_destroy(listener->lws);
        uv_run(&listener->loop, UV_RUN_DEFAULT);
    }
    uv_loop_close(&listener->loop);
}

void tw_listener_destroy(tw_listener *listener) {
    if (!listener) return;
    tw_listener_stop(listener);
    if (listener->has_loop) close_loop(listener);
    tw_port_binding_close(&listener->binding);
    SSL_CTX_free(listener->tunnel_context);
    tw_document_destroy(listener->strings);
    free(listener->scratch);
    free(listener);
}

void tw_listener_wake(tw_listener *listener) { uv_async_send(&listener->waker); }

tw_listener_stats tw_listener_read_stats(const tw_listener *listener) {
    return (tw_listener_stats){listener->websockets, listener->bytes_received, listener->bytes_sent,
                               listener->refused,    listener->dropped,        listener->shed};
}

const char *tw_listener_url(const tw_listener *listener) { return listener->url; }
