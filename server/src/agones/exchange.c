/* Drives tw_exchange with libwebsockets' HTTP client. */
#include "agones/exchange.h"

#include <libwebsockets.h>
#include <stdio.h>
#include <string.h>

enum {
    TIMEOUT_SECONDS = 2,
    MAX_TEXT = 1 << 20, /* Kubernetes allows an object 256 KiB of annotations. */
};

static void finish(tw_exchange *exchange, unsigned status) {
    if (!exchange->active) return;
    tw_bytes *text = &exchange->text;
    if (exchange->connection) lws_set_opaque_user_data(exchange->connection, NULL);
    if (status == HTTP_STATUS_OK && text->size) exchange->receive(exchange, (char *)text->data, text->size);
    tw_bytes_free(text);
    exchange->connection = NULL;
    exchange->active = false;
    exchange->finish(exchange, status);
}

static bool gather(tw_exchange *exchange, const char *bytes, size_t count) {
    if (!exchange->receive || exchange->status != HTTP_STATUS_OK || count == 0) return true;
    tw_bytes *text = &exchange->text;
    tw_bytes_append(text, bytes, count);
    if (text->failed || text->size > MAX_TEXT) return false;

    for (uint8_t *end; exchange->endless && (end = memchr(text->data, '\n', text->size));) {
        exchange->receive(exchange, (char *)text->data, (size_t)(end - text->data));
        text->size -= (size_t)(end + 1 - text->data);
        memmove(text->data, end + 1, text->size);
    }
    return true;
}

static bool add_headers(struct lws *connection, const tw_exchange *exchange, unsigned char **cursor, size_t room) {
    static const unsigned char json[] = "application/json";
    unsigned char *end = *cursor + room;
    if (!exchange->body[0]) return true;
    if (lws_add_http_header_by_token(connection, WSI_TOKEN_HTTP_CONTENT_TYPE, json, sizeof json - 1, cursor, end) ||
        lws_add_http_header_content_length(connection, strlen(exchange->body), cursor, end)) {
        return false;
    }
    lws_client_http_body_pending(connection, 1);
    lws_callback_on_writable(connection);
    return true;
}

static bool write_body(struct lws *connection, const tw_exchange *exchange) {
    unsigned char buffer[LWS_PRE + sizeof exchange->body];
    size_t length = strlen(exchange->body);
    memcpy(buffer + LWS_PRE, exchange->body, length);
    lws_client_http_body_pending(connection, 0);
    return lws_write(connection, buffer + LWS_PRE, length, LWS_WRITE_HTTP_FINAL) >= 0;
}

/* Has libwebsockets read what has arrived, which it hands back as RECEIVE_CLIENT_HTTP_READ. */
static bool read_body(struct lws *connection) {
    char buffer[LWS_PRE + 4096], *start = buffer + LWS_PRE;
    int room = sizeof buffer - LWS_PRE;
    return lws_http_client_read(connection, &start, &room) >= 0;
}

static int handle_event(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in, size_t length) {
    (void)user;
    tw_exchange *exchange = connection ? lws_get_opaque_user_data(connection) : NULL;
    if (!exchange) return 0;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER: return add_headers(connection, exchange, in, length) ? 0 : -1;
    case LWS_CALLBACK_CLIENT_HTTP_WRITEABLE: return write_body(connection, exchange) ? 0 : -1;
    case LWS_CALLBACK_ESTABLISHED_CLIENT_HTTP:
        exchange->status = lws_http_client_http_response(connection);
        if (exchange->status != HTTP_STATUS_OK || !exchange->receive) {
            finish(exchange, exchange->status);
            return -1;
        }
        return 0;
    case LWS_CALLBACK_RECEIVE_CLIENT_HTTP: return read_body(connection) ? 0 : -1;
    case LWS_CALLBACK_RECEIVE_CLIENT_HTTP_READ:
        if (exchange->endless) lws_set_timeout(connection, NO_PENDING_TIMEOUT, 0);
        return gather(exchange, in, length) ? 0 : -1;
    case LWS_CALLBACK_COMPLETED_CLIENT_HTTP: finish(exchange, exchange->status); return -1;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
    case LWS_CALLBACK_CLOSED_CLIENT_HTTP:
    case LWS_CALLBACK_WSI_DESTROY: finish(exchange, 0); return 0;
    default: return 0;
    }
}

struct lws_context *tw_exchange_create_loop(void) {
    static const struct lws_protocols protocols[] = {{.name = "agones", .callback = handle_event}, {0}};
    return lws_create_context(&(struct lws_context_creation_info){
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_DISABLE_IPV6,
        .http_proxy_address = "", /* Otherwise $http_proxy would be used, even for localhost. */
        .timeout_secs = TIMEOUT_SECONDS,
        .fd_limit_per_thread = 16,
        .gid = -1,
        .uid = -1,
    });
}

void tw_exchange_start(tw_exchange *exchange, struct lws_context *loop, uint16_t port) {
    char host[24];
    snprintf(host, sizeof host, "localhost:%u", port);
    exchange->active = true;
    exchange->status = 0;
    struct lws_client_connect_info info = {
        .context = loop,
        .address = "127.0.0.1",
        .port = port,
        .host = host,
        .method = exchange->method,
        .path = exchange->path,
        .protocol = "agones",
        .ssl_connection = LCCSCF_HTTP_NO_FOLLOW_REDIRECT,
        .opaque_user_data = exchange,
        .pwsi = &exchange->connection,
    };
    if (!lws_client_connect_via_info(&info)) {
        exchange->connection = NULL;
        finish(exchange, 0);
    }
}
