/* A client's websocket on libwebsockets' own poll() loop. */
#include "client/socket.h"

#include <libwebsockets.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct outgoing {
    struct outgoing *next;
    size_t size;
    bool binary;
    uint8_t bytes[]; /* LWS_PRE spare bytes, then the message. */
} outgoing;

struct tw_socket {
    lws_sorted_usec_list_t alarm; /* First, so that its callback can find the socket. */
    tw_socket_desc desc;
    struct lws_protocols protocols[2];
    struct lws_context *context;
    struct lws *wsi;
    bool open;
    char failure[256];
    outgoing *outgoing;
    tw_bytes incoming;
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

static int receive(tw_socket *socket, struct lws *wsi, const void *data, size_t size) {
    tw_bytes *incoming = &socket->incoming;
    tw_bytes_append(incoming, data, size);
    if (incoming->failed || incoming->size > socket->desc.max_message_bytes) {
        tw_socket_fail(socket, "a message from the server is too large");
        return -1;
    }
    if (!lws_is_final_fragment(wsi)) return 0;
    socket->desc.on_message(socket->desc.context, incoming->data, incoming->size, lws_frame_is_binary(wsi));
    incoming->size = 0;
    return 0;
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

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in, size_t size) {
    tw_socket *socket = user;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_ESTABLISHED: socket->open = true; return 0;
    case LWS_CALLBACK_CLIENT_RECEIVE: return receive(socket, wsi, in, size);
    case LWS_CALLBACK_CLIENT_WRITEABLE: return write_next(socket, wsi);
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR: fail_to_connect(socket, lws_http_client_http_response(wsi), in); break;
    case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE:
        /* Two bytes of status come before the reason. */
        if (size > 2) tw_socket_fail(socket, "the server closed the connection: %.*s", (int)size - 2, (char *)in + 2);
        break;
    case LWS_CALLBACK_CLIENT_CLOSED: tw_socket_fail(socket, "the connection was lost"); break;
    default: return 0;
    }
    /* The library may go on to sleep, in the same turn of its loop. */
    if (socket->context) lws_cancel_service(socket->context);
    return 0;
}

static struct lws_context *create_context(tw_socket *socket) {
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = socket->protocols,
        .options = socket->desc.link->secure ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0,
        .client_ssl_ca_filepath = socket->desc.ca_file,
        .http_proxy_address = "", /* Otherwise $http_proxy would get even loopback's traffic. */
        .fd_limit_per_thread = 8,
        .pt_serv_buf_size = 65536,
        .gid = -1,
        .uid = -1,
    };
    /* The library changes how SIGPIPE is handled. That is left standing only for TLS, whose writes can raise it. */
    struct sigaction broken_pipe;
    sigaction(SIGPIPE, NULL, &broken_pipe);
    lws_set_log_level(0, NULL);
    struct lws_context *context = lws_create_context(&info);
    if (!socket->desc.link->secure || broken_pipe.sa_handler != SIG_DFL) sigaction(SIGPIPE, &broken_pipe, NULL);
    return context;
}

tw_socket *tw_socket_open(const tw_socket_desc *desc) {
    tw_socket *socket = calloc(1, sizeof *socket);
    if (!socket) return NULL;
    socket->desc = *desc;
    socket->protocols[0] = (struct lws_protocols){
        .name = desc->subprotocol, .callback = on_event, .rx_buffer_size = 65536, .tx_packet_size = 1 << 20};
    socket->context = create_context(socket);
    struct lws_client_connect_info info = {
        .context = socket->context,
        .address = desc->link->host,
        .port = desc->link->port,
        .ssl_connection = desc->link->secure ? LCCSCF_USE_SSL : 0,
        .path = desc->link->path,
        .host = desc->link->authority,
        .protocol = desc->subprotocol,
        .alpn = "http/1.1",
        .userdata = socket,
        .pwsi = &socket->wsi,
    };
    if (!socket->context) tw_socket_fail(socket, "libwebsockets did not start");
    else if (!lws_client_connect_via_info(&info)) fail_to_connect(socket, 0, NULL);
    return socket;
}

void tw_socket_close(tw_socket *socket) {
    if (!socket) return;
    struct lws_context *context = socket->context;
    socket->context = NULL;
    if (context) lws_context_destroy(context);
    while (socket->outgoing) {
        outgoing *next = socket->outgoing->next;
        free(socket->outgoing);
        socket->outgoing = next;
    }
    tw_bytes_free(&socket->incoming);
    free(socket);
}

bool tw_socket_is_open(const tw_socket *socket) { return socket->open && !socket->failure[0]; }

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
    lws_callback_on_writable(socket->wsi);
}

int64_t tw_socket_deadline(int timeout_ms) {
    return timeout_ms < 0 ? INT64_MAX : lws_now_usecs() + timeout_ms * LWS_US_PER_MS;
}

static void on_alarm(lws_sorted_usec_list_t *alarm) { lws_cancel_service(((tw_socket *)alarm)->context); }

bool tw_socket_wait(tw_socket *socket, int64_t deadline) {
    if (socket->failure[0]) return false;
    /* lws_service ignores a timeout, so a timer ends the wait. */
    int64_t left = deadline - lws_now_usecs();
    if (deadline != INT64_MAX) lws_sul_schedule(socket->context, 0, &socket->alarm, on_alarm, left > 0 ? left : 1);
    if (lws_service(socket->context, left > 0 ? 0 : -1) < 0) tw_socket_fail(socket, "the connection was lost");
    lws_sul_cancel(&socket->alarm);
    return left > 0 && !socket->failure[0];
}
