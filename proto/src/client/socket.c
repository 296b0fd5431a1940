/* A client's websocket on libwebsockets' own poll() loop. */
#include "client/socket.h"

#include <errno.h>
#include <libwebsockets.h>
#include <openssl/x509v3.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/fragment.h"

enum { READ_SIZE = 1 << 16, READY_AT_ONCE = 1024 };

typedef struct outgoing {
    struct outgoing *next;
    size_t size;
    bool binary;
    uint8_t bytes[]; /* LWS_PRE spare bytes, then the message. */
} outgoing;

struct tw_socket_loop {
    lws_sorted_usec_list_t alarm; /* First, so that its callback can find the loop. */
    struct lws_protocols protocols[2];
    struct lws_context *context;
    int epoll; /* Of the direct sockets, or -1. */
    size_t direct_count;
};

struct tw_socket {
    tw_socket_desc desc;
    tw_socket_loop *loop;
    struct lws *wsi; /* NULL once the library has let go of it. */
    bool open;
    unsigned status;
    char failure[256];
    outgoing *outgoing;
    tw_bytes incoming;

    /* While it is read directly. */
    bool is_direct, binary;
    int descriptor;
    tw_bytes unparsed; /* The start of a frame. */
};

void tw_socket_fail(tw_socket *socket, const char *format, ...) {
    if (socket->failure[0]) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(socket->failure, sizeof socket->failure, format, arguments);
    va_end(arguments);
}

static void fail_to_connect(tw_socket *socket, unsigned status, const char *detail) {
    if (status == 403) tw_socket_fail(socket, "the server refuses that host name (HTTP 403)");
    else if (status == 404) tw_socket_fail(socket, "nothing is served at that path (HTTP 404)");
    else if (status == 503) tw_socket_fail(socket, "the server is at its limit of clients, or is stopping (HTTP 503)");
    else if (status) tw_socket_fail(socket, "the server answered HTTP %u", status);
    else if (detail && (strcasestr(detail, "cert") || strcasestr(detail, "tls") || strcasestr(detail, "ssl"))) {
        tw_socket_fail(socket, "TLS failed; is the certificate trusted, and for this host? (%s)", detail);
    } else tw_socket_fail(socket, "no server answered (%s)", detail ? detail : "closed");
}

static bool collect(tw_socket *socket, const void *data, size_t size) {
    tw_bytes_append(&socket->incoming, data, size);
    if (!socket->incoming.failed && socket->incoming.size <= socket->desc.max_message_bytes) return true;
    tw_socket_fail(socket, "a message from the server is too large");
    return false;
}

static int receive(tw_socket *socket, struct lws *wsi, const void *data, size_t size) {
    tw_bytes *incoming = &socket->incoming;
    if (!collect(socket, data, size)) return -1;
    if (!lws_is_final_fragment(wsi)) return 0;
    socket->desc.on_message(socket->desc.context, incoming->data, incoming->size, lws_frame_is_binary(wsi));
    incoming->size = 0;
    return 0;
}

static void note_close(tw_socket *socket, const void *payload, size_t size) {
    /* Two bytes of status come before the reason. */
    const char *text = payload;
    if (size > 2) tw_socket_fail(socket, "the server closed the connection: %.*s", (int)size - 2, text + 2);
    else tw_socket_fail(socket, "the connection was lost");
}

static void receive_fragment(tw_socket *socket, tw_fragment fragment, const uint8_t *payload) {
    uint8_t pong[LWS_PRE + TW_MAX_CONTROL_SIZE];
    if (fragment.opcode == TW_OPCODE_CLOSE) note_close(socket, payload, fragment.size);
    if (fragment.opcode == TW_OPCODE_PING && !lws_partial_buffered(socket->wsi)) {
        lws_write(socket->wsi, memcpy(pong + LWS_PRE, payload, fragment.size), fragment.size, LWS_WRITE_PONG);
    }
    if (fragment.opcode >= TW_OPCODE_CLOSE) return;
    if (fragment.opcode) socket->binary = fragment.opcode == TW_OPCODE_BINARY;
    if (fragment.final && !socket->incoming.size) {
        socket->desc.on_message(socket->desc.context, payload, fragment.size, socket->binary);
    } else if (collect(socket, payload, fragment.size) && fragment.final) {
        socket->desc.on_message(socket->desc.context, socket->incoming.data, socket->incoming.size, socket->binary);
        socket->incoming.size = 0;
    }
}

/* Returns the bytes of the whole frames at the start. */
static size_t receive_fragments(tw_socket *socket, const uint8_t *bytes, size_t size) {
    size_t at = 0;
    while (tw_socket_is_open(socket)) {
        tw_fragment fragment = tw_fragment_read(bytes + at, size - at);
        if (fragment.malformed || fragment.size > socket->desc.max_message_bytes) {
            tw_socket_fail(socket, "a websocket frame from the server is malformed or too large");
            break;
        }
        if (!fragment.header_size || fragment.size > size - at - fragment.header_size) break;
        receive_fragment(socket, fragment, bytes + at + fragment.header_size);
        at += fragment.header_size + fragment.size;
    }
    return at;
}

static void read_directly(tw_socket *socket) {
    uint8_t fresh[READ_SIZE];
    tw_bytes *unparsed = &socket->unparsed;
    ssize_t size = recv(socket->descriptor, fresh, sizeof fresh, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) tw_socket_fail(socket, "the connection was lost");
    if (size <= 0) return;
    if (unparsed->size) {
        tw_bytes_append(unparsed, fresh, (size_t)size);
        size_t used = receive_fragments(socket, unparsed->data, unparsed->size);
        unparsed->size -= used;
        memmove(unparsed->data, unparsed->data + used, unparsed->size);
    } else {
        size_t used = receive_fragments(socket, fresh, (size_t)size);
        if (used < (size_t)size) tw_bytes_append(unparsed, fresh + used, (size_t)size - used);
    }
    if (unparsed->failed) tw_socket_fail(socket, "out of memory");
}

/* If the kernel refuses, the library goes on reading it. */
static void begin_direct(tw_socket *socket, struct lws *wsi) {
    tw_socket_loop *loop = socket->loop;
    if (loop->epoll < 0) loop->epoll = epoll_create1(EPOLL_CLOEXEC);
    socket->descriptor = lws_get_socket_fd(wsi);
    struct epoll_event event = {EPOLLIN, {.ptr = socket}};
    if (epoll_ctl(loop->epoll, EPOLL_CTL_ADD, socket->descriptor, &event) != 0) return;
    lws_rx_flow_control(wsi, LWS_RXFLOW_REASON_APPLIES_DISABLE | LWS_RXFLOW_REASON_USER_BOOL |
                                 LWS_RXFLOW_REASON_FLAG_PROCESS_NOW);
    socket->is_direct = true;
    loop->direct_count++;
}

static void end_direct(tw_socket *socket) {
    if (!socket->is_direct) return;
    epoll_ctl(socket->loop->epoll, EPOLL_CTL_DEL, socket->descriptor, NULL);
    socket->is_direct = false;
    socket->loop->direct_count--;
}

static int write_next(tw_socket *socket, struct lws *wsi) {
    outgoing *message = socket->outgoing;
    if (!message) return 0;
    socket->outgoing = message->next;
    int written =
        lws_write(wsi, message->bytes + LWS_PRE, message->size, message->binary ? LWS_WRITE_BINARY : LWS_WRITE_TEXT);
    free(message);
    if (socket->outgoing) lws_callback_on_writable(wsi);
    return written < 0 ? -1 : 0;
}

/* The library takes a host to end at its first colon, so for an IPv6 address the certificate's name is checked here. */
static bool is_ipv6(const tw_link *link) { return strchr(link->host, ':') != NULL; }

static int check_certificate(tw_socket *socket, X509_STORE_CTX *chain) {
    if (!socket || !is_ipv6(socket->desc.link)) return 0;
    if (X509_check_ip_asc(X509_STORE_CTX_get0_cert(chain), socket->desc.link->host, 0) == 1) return 0;
    fail_to_connect(socket, 0, "the certificate is for another address");
    return 1;
}

static int announce_body(const tw_socket *socket, struct lws *wsi, unsigned char **at, unsigned char *end) {
    static const unsigned char type[] = "application/json";
    if (lws_add_http_header_by_token(wsi, WSI_TOKEN_HTTP_CONTENT_TYPE, type, sizeof type - 1, at, end)) return -1;
    if (lws_add_http_header_content_length(wsi, socket->desc.post->size, at, end)) return -1;
    lws_client_http_body_pending(wsi, 1);
    lws_callback_on_writable(wsi);
    return 0;
}

static int write_body(const tw_socket *socket, struct lws *wsi) {
    const tw_bytes *body = socket->desc.post;
    uint8_t *padded = malloc(LWS_PRE + body->size);
    if (!padded) return -1;
    memcpy(padded + LWS_PRE, body->data, body->size);
    lws_client_http_body_pending(wsi, 0);
    int written = lws_write(wsi, padded + LWS_PRE, body->size, LWS_WRITE_HTTP_FINAL);
    free(padded);
    return written < 0 ? -1 : 0;
}

/* The library passes on what it reads here through LWS_CALLBACK_RECEIVE_CLIENT_HTTP_READ. */
static int read_answer(struct lws *wsi) {
    char buffer[LWS_PRE + 4096], *start = buffer + LWS_PRE;
    int size = sizeof buffer - LWS_PRE;
    return lws_http_client_read(wsi, &start, &size) < 0 ? -1 : 0;
}

static int on_post_event(tw_socket *socket, struct lws *wsi, enum lws_callback_reasons reason, void *in, size_t size) {
    switch (reason) {
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
        return announce_body(socket, wsi, in, *(unsigned char **)in + size);
    case LWS_CALLBACK_CLIENT_HTTP_WRITEABLE: return write_body(socket, wsi);
    case LWS_CALLBACK_ESTABLISHED_CLIENT_HTTP: socket->status = lws_http_client_http_response(wsi); return 0;
    case LWS_CALLBACK_RECEIVE_CLIENT_HTTP: return read_answer(wsi);
    case LWS_CALLBACK_RECEIVE_CLIENT_HTTP_READ: return collect(socket, in, size) ? 0 : -1;
    case LWS_CALLBACK_COMPLETED_CLIENT_HTTP:
        socket->desc.on_message(socket->desc.context, socket->incoming.data, socket->incoming.size, false);
        lws_cancel_service(socket->loop->context);
        return 0;
    default: return 0;
    }
}

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in, size_t size) {
    if (reason == LWS_CALLBACK_OPENSSL_PERFORM_SERVER_CERT_VERIFICATION)
        return check_certificate(lws_wsi_user(wsi), user);
    tw_socket *socket = user;
    if (!socket) return 0;
    /* WSI_DESTROY is the one event that always comes before the library frees a connection. */
    if (reason == LWS_CALLBACK_CLIENT_CONNECTION_ERROR || reason == LWS_CALLBACK_CLIENT_CLOSED ||
        reason == LWS_CALLBACK_WSI_DESTROY) {
        socket->wsi = NULL;
        end_direct(socket);
    }
    switch (reason) {
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        socket->open = true;
        if (socket->desc.direct && !socket->desc.link->secure) begin_direct(socket, wsi);
        return 0;
    case LWS_CALLBACK_CLIENT_RECEIVE: return receive(socket, wsi, in, size);
    case LWS_CALLBACK_CLIENT_WRITEABLE: return write_next(socket, wsi);
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR: fail_to_connect(socket, lws_http_client_http_response(wsi), in); break;
    case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE: note_close(socket, in, size); break;
    case LWS_CALLBACK_CLIENT_CLOSED:
    case LWS_CALLBACK_WSI_DESTROY: tw_socket_fail(socket, "the connection was lost"); break;
    default: return socket->desc.post ? on_post_event(socket, wsi, reason, in, size) : 0;
    }
    /* The library may go on to sleep, in the same turn of its loop. */
    lws_cancel_service(socket->loop->context);
    return 0;
}

/* The library sizes a table by the process's limit on descriptors, which can be vast. Given a limit of its own it
 * searches a list instead, at every event. */
static unsigned choose_fd_limit(bool many) {
    struct rlimit files;
    if (!many) return 8;
    return getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur <= 1 << 16 ? 0 : 4096;
}

tw_socket_loop *tw_socket_loop_create(const tw_socket_desc *desc, bool many) {
    tw_socket_loop *loop = calloc(1, sizeof *loop);
    if (!loop) return NULL;
    loop->epoll = -1;
    loop->protocols[0] = (struct lws_protocols){
        .name = desc->subprotocol, .callback = on_event, .rx_buffer_size = 65536, .tx_packet_size = 1 << 20};
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = loop->protocols,
        .options = desc->link->secure ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0,
        .client_ssl_ca_filepath = desc->ca_file,
        .http_proxy_address = "", /* Otherwise $http_proxy would get even loopback's traffic. */
        .fd_limit_per_thread = choose_fd_limit(many),
        .pt_serv_buf_size = 65536,
        .ka_time = 60, /* TCP's probes find a server that is gone. */
        .ka_interval = 10,
        .ka_probes = 6,
        .gid = -1,
        .uid = -1,
    };
    /* The library changes how SIGPIPE is handled. That is left standing only for TLS, whose writes can raise it. */
    struct sigaction broken_pipe;
    sigaction(SIGPIPE, NULL, &broken_pipe);
    lws_set_log_level(0, NULL);
    loop->context = lws_create_context(&info);
    if (!desc->link->secure || broken_pipe.sa_handler != SIG_DFL) sigaction(SIGPIPE, &broken_pipe, NULL);
    if (loop->context) return loop;
    free(loop);
    return NULL;
}

void tw_socket_loop_destroy(tw_socket_loop *loop) {
    if (!loop) return;
    lws_context_destroy(loop->context);
    if (loop->epoll >= 0) close(loop->epoll);
    free(loop);
}

static void on_alarm(lws_sorted_usec_list_t *alarm) { lws_cancel_service(((tw_socket_loop *)alarm)->context); }

/* The two kinds of socket cannot be waited for together, so this waits a millisecond at most. */
static void serve_both(tw_socket_loop *loop, bool may_wait) {
    struct epoll_event ready[READY_AT_ONCE];
    int count = epoll_wait(loop->epoll, ready, READY_AT_ONCE, may_wait);
    for (size_t served = 0; count > 0; count = epoll_wait(loop->epoll, ready, READY_AT_ONCE, 0)) {
        for (int i = 0; i < count; i++) read_directly(ready[i].data.ptr);
        served += (size_t)count;
        if (count < READY_AT_ONCE || served >= loop->direct_count) break;
    }
    lws_service(loop->context, -1);
}

bool tw_socket_loop_wait(tw_socket_loop *loop, int64_t deadline) {
    /* lws_service ignores a timeout, so a timer ends the wait. */
    int64_t left = deadline - lws_now_usecs();
    if (loop->direct_count) {
        serve_both(loop, left > 0);
        return left > 0;
    }
    if (deadline != INT64_MAX && left > 0) lws_sul_schedule(loop->context, 0, &loop->alarm, on_alarm, left);
    lws_service(loop->context, left > 0 ? 0 : -1);
    lws_sul_cancel(&loop->alarm);
    return left > 0;
}

tw_socket *tw_socket_open(const tw_socket_desc *desc) {
    tw_socket *socket = calloc(1, sizeof *socket);
    if (!socket) return NULL;
    socket->desc = *desc;
    socket->loop = desc->loop ? desc->loop : tw_socket_loop_create(desc, false);
    if (!socket->loop) {
        tw_socket_fail(socket, "libwebsockets did not start");
        return socket;
    }
    static const lws_retry_bo_t no_pings; /* They would time out while the owner is away. */
    int tls = LCCSCF_USE_SSL | (is_ipv6(desc->link) ? LCCSCF_SKIP_SERVER_CERT_HOSTNAME_CHECK : 0);
    struct lws_client_connect_info info = {
        .context = socket->loop->context,
        .address = desc->link->host,
        .port = desc->link->port,
        .ssl_connection = (desc->link->secure ? tls : 0) | (desc->post ? LCCSCF_HTTP_NO_FOLLOW_REDIRECT : 0),
        .method = desc->post ? "POST" : NULL,
        .path = desc->link->path,
        .host = desc->link->authority,
        .protocol = desc->subprotocol,
        .alpn = "http/1.1",
        .retry_and_idle_policy = &no_pings,
        .userdata = socket,
        .pwsi = &socket->wsi,
    };
    if (!lws_client_connect_via_info(&info)) fail_to_connect(socket, 0, NULL);
    return socket;
}

void tw_socket_close(tw_socket *socket) {
    if (!socket) return;
    if (socket->wsi) {
        if (socket->is_direct) lws_rx_flow_control(socket->wsi, 1);
        end_direct(socket);
        lws_set_wsi_user(socket->wsi, NULL);
        if (socket->desc.loop) lws_set_timeout(socket->wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
    }
    if (!socket->desc.loop) tw_socket_loop_destroy(socket->loop);
    while (socket->outgoing) {
        outgoing *next = socket->outgoing->next;
        free(socket->outgoing);
        socket->outgoing = next;
    }
    tw_bytes_free(&socket->incoming);
    tw_bytes_free(&socket->unparsed);
    free(socket);
}

bool tw_socket_is_open(const tw_socket *socket) { return socket->open && socket->wsi && !socket->failure[0]; }

unsigned tw_socket_status(const tw_socket *socket) { return socket->status; }

const char *tw_socket_failure(const tw_socket *socket) { return socket->failure[0] ? socket->failure : NULL; }

void tw_socket_send(tw_socket *socket, const void *data, size_t size, bool binary) {
    outgoing *message = tw_socket_is_open(socket) ? malloc(sizeof *message + LWS_PRE + size) : NULL;
    if (!message) {
        tw_socket_fail(socket, "out of memory");
        return;
    }
    *message = (outgoing){.size = size, .binary = binary};
    memcpy(message->bytes + LWS_PRE, data, size);
    outgoing **end = &socket->outgoing;
    while (*end) end = &(*end)->next;
    *end = message;
    /* With nothing ahead of it, it need not wait for a turn of the loop. */
    if (message != socket->outgoing || lws_partial_buffered(socket->wsi)) lws_callback_on_writable(socket->wsi);
    else if (write_next(socket, socket->wsi) < 0) tw_socket_fail(socket, "the connection was lost");
}

int64_t tw_socket_deadline(int timeout_ms) {
    return timeout_ms < 0 ? INT64_MAX : lws_now_usecs() + timeout_ms * LWS_US_PER_MS;
}

bool tw_socket_wait(tw_socket *socket, int64_t deadline) {
    return !socket->failure[0] && tw_socket_loop_wait(socket->loop, deadline) && !socket->failure[0];
}
