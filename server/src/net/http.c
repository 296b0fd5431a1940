/* HTTP: gathers a request, and writes its response piece by piece. A connection carries one request, because
 * libwebsockets spins on a pipelined one while an answer is pending. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "net/connection.h"

enum { PIECE_BYTES = 256 * 1024 };
#define UNKNOWN_LENGTH UINT64_MAX
/* How long a client may take over its whole body, and over each piece of the response. */
#define PATIENCE (30 * TW_SECOND)
/* How long an answered client may go on sending. Closing sooner would reset the socket before it read the answer. */
#define LINGER (2 * TW_SECOND)

static const char *status_text(unsigned status) {
    switch (status) {
    case 200: return "OK";
    case 204: return "No Content";
    case 308: return "Permanent Redirect";
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 409: return "Conflict";
    case 411: return "Length Required";
    case 413: return "Content Too Large";
    case 414: return "URI Too Long";
    case 503: return "Service Unavailable";
    default: return "Error";
    }
}

/* Everything but the blank line at the end. */
static void format_head(const tw_http_response *response, uint64_t size, const char *origin, tw_bytes *head) {
    unsigned status = response->status ? response->status : 200;
    tw_bytes_format(head, "HTTP/1.1 %u %s\r\n", status, status_text(status));
    if (status != 204) {
        tw_bytes_format(head, "Content-Type: %s\r\nContent-Length: %" PRIu64 "\r\n",
                        response->content_type ? response->content_type : "text/plain; charset=utf-8", size);
    }
    tw_bytes_format(head, "Connection: close\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n");
    if (status == 401) tw_bytes_format(head, "WWW-Authenticate: Bearer\r\n");
    if (origin[0]) tw_bytes_format(head, "Access-Control-Allow-Origin: %s\r\nVary: Origin\r\n", origin);
    if (response->policy) tw_bytes_format(head, "Content-Security-Policy: %s\r\n", response->policy);
    if (response->download) {
        tw_bytes_format(head, "Content-Disposition: attachment; filename=\"");
        for (const char *at = response->download; *at; at++) {
            tw_bytes_append(head, *at < ' ' || *at > '~' || strchr("\"\\/", *at) ? "_" : at, 1);
        }
        tw_bytes_format(head, "\"\r\n");
    }
}

static bool write_bytes(tw_listener *listener, struct lws *wsi, const void *data, size_t size) {
    uint8_t *scratch = tw_listener_scratch(listener, size);
    if (!scratch) return false;
    listener->bytes_sent += size;
    return lws_write(wsi, memcpy(scratch, data, size), size, LWS_WRITE_HTTP) >= 0;
}

int tw_http_refuse(tw_listener *listener, struct lws *wsi, const tw_problem *refusal) {
    const char *reason = refusal->message;
    listener->refused++;
    tw_logger_write(listener->desc.logger, TW_VERBOSITY_DEBUG, "refused a websocket: %s", reason);
    tw_bytes text = {0};
    format_head(&(tw_http_response){.status = (unsigned)refusal->code}, strlen(reason) + 1, "", &text);
    tw_bytes_format(&text, "\r\n%s\n", reason);
    if (!text.failed) write_bytes(listener, wsi, text.data, text.size);
    tw_bytes_free(&text);
    return -1;
}

/* Writes the next piece, with the head before the first. */
static bool write_piece(tw_connection *connection) {
    tw_http_exchange *http = connection->http;
    size_t head_size = http->head.size;
    size_t size = http->size - http->sent < PIECE_BYTES ? (size_t)(http->size - http->sent) : PIECE_BYTES;
    uint8_t *scratch = tw_listener_scratch(connection->listener, head_size + size);
    if (!scratch || http->head.failed || http->copy.failed) return false;

    memcpy(scratch, http->head.data, head_size);
    if (http->file > 0 && pread(http->file, scratch + head_size, size, (off_t)http->sent) != (ssize_t)size)
        return false;
    if (http->file <= 0 && size) memcpy(scratch + head_size, http->body + http->sent, size);
    http->head.size = 0;
    http->sent += size;
    connection->listener->bytes_sent += head_size + size;
    return lws_write(connection->wsi, scratch, head_size + size, LWS_WRITE_HTTP) >= 0;
}

static bool is_written(const tw_http_exchange *http) {
    return http->answered && !http->head.size && !http->head.failed && http->sent == http->size;
}

int tw_http_write(tw_connection *connection) {
    tw_http_exchange *http = connection->http;
    if (!http->answered) return 0;
    if (is_written(http)) return http->body_unread ? 0 : -1;
    if (!write_piece(connection)) return -1;
    connection->deadline =
        tw_monotonic_ns() + (is_written(http) && !lws_partial_buffered(connection->wsi) ? LINGER : PATIENCE);
    /* The next call comes once the library has passed all of this on, so the last one may close. */
    lws_callback_on_writable(connection->wsi);
    return 0;
}

static void respond(tw_connection *connection, const tw_http_response *response, const char *more_headers) {
    tw_http_exchange *http = connection->http;
    if (!http || http->answered) {
        if (response->file > 0) close(response->file);
        return;
    }
    http->answered = true;
    http->body = response->body;
    http->size = response->body_size;
    if (response->file > 0) {
        struct stat status;
        http->file = response->file;
        http->size = fstat(http->file, &status) == 0 ? (uint64_t)status.st_size : 0;
    } else if (!response->body_lasts) {
        tw_bytes_append(&http->copy, response->body, response->body_size);
        http->body = http->copy.data;
    }
    format_head(response, http->size, http->origin, &http->head);
    tw_bytes_format(&http->head, "%s\r\n", more_headers);
    if (http->head_only) http->size = 0;
    tw_connection_set_reading(connection, true);
    /* The first piece, which is usually all, does not wait to be told that the socket is writable. */
    if (tw_http_write(connection) < 0) connection->deadline = 0;
}

void tw_connection_respond(tw_connection *connection, const tw_http_response *response) {
    respond(connection, response, "");
}

void tw_connection_respond_text(tw_connection *connection, unsigned status, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text - 1, format, arguments);
    va_end(arguments);
    size_t size = strlen(text);
    text[size++] = '\n';
    tw_connection_respond(connection, &(tw_http_response){.status = status, .body = text, .body_size = size});
}

static void deliver(tw_connection *connection, const char *method) {
    tw_listener *listener = connection->listener;
    tw_http_request request = {
        .method = method,
        .path = connection->http->path,
        .bearer = connection->http->bearer,
        .body = connection->incoming.data,
        .body_size = connection->incoming.size,
    };
    connection->announced = true;
    connection->deadline = TW_NEVER;
    listener->desc.handlers.on_request(listener->desc.context, connection, &request);
    tw_bytes_free(&connection->incoming);
}

/* The library spins on bytes that follow a request. It writes nothing while it does not read, so answering resumes. */
static void stop_reading(tw_connection *connection) {
    if (!connection->http->answered) tw_connection_set_reading(connection, false);
}

static void refuse(tw_connection *connection, unsigned status, const char *reason) {
    connection->listener->refused++;
    tw_logger_write(connection->listener->desc.logger, TW_VERBOSITY_DEBUG, "refused a request: %s", reason);
    tw_connection_respond_text(connection, status, "%s", reason);
}

static uint64_t read_content_length(struct lws *wsi) {
    char length[19];
    bool known = lws_hdr_copy(wsi, length, sizeof length, WSI_TOKEN_HTTP_CONTENT_LENGTH) > 0 &&
                 strspn(length, "0123456789") == strlen(length) &&
                 !lws_hdr_total_length(wsi, WSI_TOKEN_HTTP_TRANSFER_ENCODING);
    return known ? strtoull(length, NULL, 10) : UNKNOWN_LENGTH;
}

static void begin_post(tw_connection *connection) {
    tw_listener *listener = connection->listener;
    struct lws *wsi = connection->wsi;
    char reason[128];
    tw_problem refusal;
    if (connection->http->body_left == UNKNOWN_LENGTH) {
        refuse(connection, 411, "a POST needs a Content-Length, and cannot be chunked");
    } else if (connection->http->body_left > listener->desc.max_message_bytes) {
        snprintf(reason, sizeof reason, "the body is over the message size limit of %zu bytes",
                 listener->desc.max_message_bytes);
        refuse(connection, 413, reason);
    } else if (!tw_guard_check_room(listener, &refusal)) {
        refuse(connection, (unsigned)refusal.code, refusal.message);
    } else {
        static const char proceed[] = "HTTP/1.1 100 Continue\r\n\r\n";
        connection->counted = true;
        listener->clients++;
        connection->deadline = tw_monotonic_ns() + PATIENCE;
        if (lws_hdr_total_length(wsi, WSI_TOKEN_HTTP_EXPECT)) write_bytes(listener, wsi, proceed, sizeof proceed - 1);
    }
}

static void route(tw_connection *connection, const char *path) {
    tw_http_exchange *http = connection->http;
    struct lws *wsi = connection->wsi;
    if (!*path) {
        /* The page's links are relative to a folder. So is this one, in case a proxy has changed the path. */
        char location[TW_NET_PATH_SIZE];
        snprintf(location, sizeof location, "Location: .%s/\r\n", strrchr(connection->listener->desc.path_prefix, '/'));
        respond(connection, &(tw_http_response){.status = 308}, location);
    } else if (lws_hdr_total_length(wsi, WSI_TOKEN_OPTIONS_URI)) {
        respond(connection, &(tw_http_response){.status = 204},
                "Access-Control-Allow-Methods: GET, POST\r\n"
                "Access-Control-Allow-Headers: Authorization, Content-Type\r\n");
    } else if (lws_hdr_total_length(wsi, WSI_TOKEN_POST_URI)) {
        begin_post(connection);
    } else if (http->head_only || lws_hdr_total_length(wsi, WSI_TOKEN_GET_URI)) {
        deliver(connection, "GET");
        stop_reading(connection);
    } else {
        refuse(connection, 405, "only GET and POST are served");
    }
}

int tw_http_begin(tw_listener *listener, struct lws *wsi, const char *path) {
    tw_connection *connection = tw_connection_create(listener, wsi, false);
    if (!connection || !(connection->http = calloc(1, sizeof *connection->http))) return -1;
    tw_http_exchange *http = connection->http;
    http->head_only = lws_hdr_total_length(wsi, WSI_TOKEN_HEAD_URI) > 0;
    http->body_unread = lws_hdr_total_length(wsi, WSI_TOKEN_POST_URI) > 0;
    http->body_left = read_content_length(wsi);
    http->bearer = tw_guard_read_bearer(wsi, http->authorization);
    lws_set_timeout(wsi, NO_PENDING_TIMEOUT, 0);

    tw_problem refusal;
    const char *rest = path && *path == '/' ? tw_guard_strip_prefix(listener, path) : NULL;
    if (!tw_guard_check(listener, wsi, http->origin, &refusal))
        refuse(connection, (unsigned)refusal.code, refusal.message);
    else if (!rest) refuse(connection, 404, "nothing is served at this path");
    else if (snprintf(http->path, sizeof http->path, "%s", rest) >= (int)sizeof http->path)
        refuse(connection, 414, "the path is too long");
    else route(connection, rest);
    return 0;
}

/* The body's end is found here, because libwebsockets 4.3 hands over whatever follows it as well. */
int tw_http_receive(tw_connection *connection, const void *data, size_t size) {
    tw_http_exchange *http = connection->http;
    connection->listener->bytes_received += size;
    if (!http->body_unread) return 0;
    if (size > http->body_left) size = (size_t)http->body_left;
    http->body_left -= size;
    if (!http->answered) tw_bytes_append(&connection->incoming, data, size);
    if (connection->incoming.failed) return -1;
    if (http->body_left) return 0;

    http->body_unread = false;
    if (http->answered) lws_callback_on_writable(connection->wsi);
    else deliver(connection, "POST");
    return 0;
}

int tw_http_finish_body(tw_connection *connection) {
    if (!connection->http->body_ended) {
        connection->http->body_ended = true;
        return 0;
    }
    /* The library reports the end again and again while bytes follow the body, and never takes them. */
    stop_reading(connection);
    return lws_partial_buffered(connection->wsi) ? 0 : tw_http_write(connection);
}
