/* HTTP: gathers a request, and writes its response piece by piece, on a plain socket or one that libwebsockets has. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "net/state.h"

enum { PIECE_BYTES = 256 * 1024 };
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
    case 410: return "Gone";
    case 411: return "Length Required";
    case 413: return "Content Too Large";
    case 414: return "URI Too Long";
    case 426: return "Upgrade Required";
    case 429: return "Too Many Requests";
    case 431: return "Request Header Fields Too Large";
    case 503: return "Service Unavailable";
    default: return "Error";
    }
}

/* The lines that depend on the response alone. */
static void format_head(const tw_http_response *response, uint64_t size, tw_bytes *head) {
    unsigned status = response->status ? response->status : 200;
    tw_bytes_format(head, "HTTP/1.1 %u %s\r\n", status, status_text(status));
    if (status != 204) {
        tw_bytes_format(head, "Content-Type: %s\r\nContent-Length: %" PRIu64 "\r\n",
                        response->content_type ? response->content_type : "text/plain; charset=utf-8", size);
    }
    tw_bytes_format(head, "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n");
    if (status == 401) tw_bytes_format(head, "WWW-Authenticate: Bearer\r\n");
    if (status == 426) tw_bytes_format(head, "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n");
    if (response->policy) tw_bytes_format(head, "Content-Security-Policy: %s\r\n", response->policy);
    if (response->download) {
        tw_bytes_format(head, "Content-Disposition: attachment; filename=\"");
        for (const char *at = response->download; *at; at++) {
            tw_bytes_append(head, *at < ' ' || *at > '~' || strchr("\"\\/", *at) ? "_" : at, 1);
        }
        tw_bytes_format(head, "\"\r\n");
    }
}

/* Returns the bytes that were taken, or -1. libwebsockets takes all, and keeps what the kernel does not. */
static ssize_t write_scratch(tw_net_socket *socket, uint8_t *scratch, size_t size) {
    ssize_t written = (ssize_t)size;
    if (!socket->wsi) written = tw_plain_write(socket, scratch, size);
    else if (lws_write(socket->wsi, scratch, size, LWS_WRITE_HTTP) < 0) written = -1;
    if (written > 0) socket->listener->bytes_sent += (uint64_t)written;
    return written;
}

static bool write_text(tw_net_socket *socket, const void *text, size_t size) {
    uint8_t *scratch = tw_listener_scratch(socket->listener, size);
    return scratch && write_scratch(socket, memcpy(scratch, text, size), size) == (ssize_t)size;
}

void tw_http_refuse_handshake(tw_net_socket *socket, const tw_problem *refusal) {
    socket->listener->refused++;
    tw_logger_write(socket->listener->desc.logger, TW_VERBOSITY_DEBUG, "refused a websocket: %s", refusal->message);
    tw_bytes text = {0};
    format_head(&(tw_http_response){.status = (unsigned)refusal->code}, strlen(refusal->message) + 1, &text);
    tw_bytes_format(&text, "Connection: close\r\n\r\n%s\n", refusal->message);
    if (!text.failed) write_text(socket, text.data, text.size);
    tw_bytes_free(&text);
}

/* ---- The response ---- */

static bool is_written(const tw_http_exchange *http) {
    return http->answered && http->head.size && http->sent == http->head.size + http->size;
}

/* Writes the next piece of the body, after what is left of the head. */
static bool write_piece(tw_connection *connection) {
    tw_http_exchange *http = connection->http;
    size_t head_size = http->sent < http->head.size ? http->head.size - (size_t)http->sent : 0;
    uint64_t offset = http->sent + head_size - http->head.size;
    size_t size = http->size - offset < PIECE_BYTES ? (size_t)(http->size - offset) : PIECE_BYTES;
    uint8_t *scratch = tw_listener_scratch(connection->listener, head_size + size);
    if (!scratch || http->head.failed || http->copy.failed) return false;

    if (head_size) memcpy(scratch, http->head.data + http->sent, head_size);
    if (http->file > 0 && pread(http->file, scratch + head_size, size, (off_t)offset) != (ssize_t)size) return false;
    if (http->file <= 0 && size) memcpy(scratch + head_size, http->body + offset, size);
    ssize_t written = write_scratch(connection->socket, scratch, head_size + size);
    if (written > 0) http->sent += (uint64_t)written;
    return written >= 0;
}

static bool await_room(tw_net_socket *socket) {
    return socket->wsi ? lws_callback_on_writable(socket->wsi) >= 0 : tw_plain_await_room(socket);
}

static bool is_finished(const tw_net_socket *socket) { return socket->in_finished.owner != NULL; }

bool tw_http_end(tw_net_socket *socket) {
    if (!is_finished(socket)) return false;
    bool keeps_alive = socket->connection->http->request.keeps_alive;
    tw_connection_destroy(socket->connection);
    socket->client = socket->peer;
    if (socket->wsi && lws_partial_buffered(socket->wsi)) tw_net_socket_wait_for_more(socket, TW_KEEP_ALIVE);
    else tw_net_socket_wait(socket, TW_KEEP_ALIVE);
    return keeps_alive;
}

static void end_finished(uv_idle_t *finisher) {
    tw_listener *listener = finisher->data;
    /* Only those that are there now: a client's next request may be answered at once, and join them. */
    for (uint32_t count = listener->finished.count; count && listener->finished.head; count--) {
        tw_net_socket *socket = lws_container_of(listener->finished.head, tw_net_socket, in_finished);
        if (!tw_http_end(socket) || listener->stop_deadline) tw_net_socket_close(socket);
        else if (!socket->wsi) tw_plain_serve(socket);
    }
    if (!listener->finished.head) uv_idle_stop(finisher);
}

/* The response is written, and the request read. The owner may be on the stack, so it hears of that later. */
static bool finish(tw_connection *connection) {
    tw_net_socket *socket = connection->socket;
    /* The library asks for more once it has passed everything on, and that is when to close. */
    if (socket->wsi && !connection->http->request.keeps_alive) return await_room(socket);
    if (socket->wsi && lws_http_transaction_completed(socket->wsi)) return false;
    lws_dll2_add_tail(&socket->in_finished, &socket->listener->finished);
    uv_idle_start(&socket->listener->finisher, end_finished);
    return true;
}

bool tw_http_write(tw_connection *connection) {
    tw_http_exchange *http = connection->http;
    tw_net_socket *socket = connection->socket;
    if (!http->answered || is_finished(socket)) return true;
    if (is_written(http)) return http->body_unread;
    if (!write_piece(connection)) return false;
    tw_net_socket_wait_for_more(socket, PATIENCE);
    if (!is_written(http)) return await_room(socket);
    if (!http->body_unread) return finish(connection);
    tw_net_socket_wait(socket, LINGER);
    return true;
}

static void take_body(tw_http_exchange *http, const tw_http_response *response) {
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
}

static void respond(tw_connection *connection, const tw_http_response *response, const char *more_headers) {
    tw_http_exchange *http = connection->http;
    if (!http || http->answered) {
        if (response->file > 0) close(response->file);
        return;
    }
    tw_head *request = &http->request;
    http->answered = true;
    if (http->body_unread || connection->listener->stop_deadline) request->keeps_alive = false;
    take_body(http, response);
    format_head(response, http->size, &http->head);
    if (http->allows_origin) {
        tw_bytes_format(&http->head, "Access-Control-Allow-Origin: %s\r\nVary: Origin\r\n", request->origin);
    }
    tw_bytes_format(&http->head, "%s%s\r\n", request->keeps_alive ? "" : "Connection: close\r\n", more_headers);
    if (request->method == TW_HTTP_HEAD) http->size = 0;
    tw_connection_set_reading(connection, true);
    /* The first piece, which is usually all, does not wait to be told that the socket is writable. */
    if (!tw_http_write(connection)) connection->socket->deadline = 0;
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

/* ---- The request ---- */

static void deliver(tw_connection *connection, const char *method) {
    tw_listener *listener = connection->listener;
    tw_http_request request = {
        .method = method,
        .path = connection->http->path,
        .bearer = tw_head_bearer(&connection->http->request),
        .host = connection->http->request.host,
        .client = connection->socket->client,
        .body = connection->incoming.data,
        .body_size = connection->incoming.size,
    };
    connection->announced = true;
    tw_net_socket_keep(connection->socket);
    listener->desc.handlers.on_request(listener->desc.context, connection, &request);
    tw_bytes_free(&connection->incoming);
}

/* The library spins on bytes that follow a request. It writes nothing while it does not read, so answering resumes. */
static void stop_reading(tw_connection *connection) {
    if (!connection->http->answered) tw_connection_set_reading(connection, false);
}

static bool begin_post(tw_connection *connection, tw_problem *refusal) {
    static const char proceed[] = "HTTP/1.1 100 Continue\r\n\r\n";
    tw_listener *listener = connection->listener;
    const tw_head *request = &connection->http->request;
    if (connection->http->body_left == TW_UNKNOWN_LENGTH) {
        return tw_problem_refuse(refusal, 411, "a POST needs a Content-Length, and cannot be chunked");
    }
    if (request->body_size > listener->desc.max_message_bytes) {
        return tw_problem_refuse(refusal, 413, "the body is over the message size limit of %zu bytes",
                                 listener->desc.max_message_bytes);
    }
    if (!tw_guard_make_room(listener, refusal)) return false;
    tw_connection_count(connection);
    tw_net_socket_wait(connection->socket, PATIENCE);
    if (request->expects_continue && !write_text(connection->socket, proceed, sizeof proceed - 1)) {
        connection->socket->deadline = 0;
    }
    return true;
}

/* The page's links are relative to a folder. So is this one, in case a proxy has changed the path. */
static bool redirect_to_folder(tw_connection *connection, tw_problem *refusal) {
    tw_bytes location = {0};
    tw_bytes_format(&location, "Location: ./");
    tw_escape_append(&location, strrchr(connection->listener->desc.path_prefix, '/') + 1);
    tw_bytes_format(&location, "/\r\n");
    bool is_whole = !location.failed;
    if (is_whole) respond(connection, &(tw_http_response){.status = 308}, (const char *)location.data);
    tw_bytes_free(&location);
    return is_whole || tw_problem_refuse(refusal, 503, "out of memory");
}

static bool route(tw_connection *connection, tw_problem *refusal) {
    tw_http_exchange *http = connection->http;
    tw_http_method method = http->request.method;
    if (!tw_guard_check(connection->socket, &http->request, refusal)) return false;
    http->allows_origin = http->request.has_origin;
    if (method == TW_HTTP_OTHER) return tw_problem_refuse(refusal, 405, "only GET and POST are served");
    if (!http->request.path[0]) return tw_problem_refuse(refusal, 414, "the path is too long");
    http->path = tw_guard_strip_prefix(connection->listener, http->request.path);
    if (!http->path) return tw_problem_refuse(refusal, 404, "nothing is served at this path");

    if (!*http->path) return redirect_to_folder(connection, refusal);
    if (method == TW_HTTP_OPTIONS) {
        respond(connection, &(tw_http_response){.status = 204},
                "Access-Control-Allow-Methods: GET, POST\r\n"
                "Access-Control-Allow-Headers: Authorization, Content-Type\r\n");
    } else if (method == TW_HTTP_POST) {
        return begin_post(connection, refusal);
    } else {
        deliver(connection, "GET");
        stop_reading(connection);
    }
    return true;
}

bool tw_http_begin(tw_net_socket *socket, const tw_head *head, const tw_problem *refusal) {
    tw_connection *connection = tw_connection_create(socket);
    tw_http_exchange *http = connection ? calloc(1, sizeof *http) : NULL;
    if (!http) return false;
    connection->http = http;
    http->request = *head;
    bool is_post = head->method == TW_HTTP_POST;
    http->body_left = refusal || (is_post && !head->has_length) ? TW_UNKNOWN_LENGTH : head->body_size;
    http->body_unread = is_post || http->body_left;

    tw_problem problem;
    if (!refusal && route(connection, &problem)) return true;
    if (!refusal) refusal = &problem;
    socket->listener->refused++;
    tw_logger_write(socket->listener->desc.logger, TW_VERBOSITY_DEBUG, "refused a request: %s", refusal->message);
    tw_connection_respond_text(connection, (unsigned)refusal->code, "%s", refusal->message);
    return true;
}

/* The body's end is found here, because libwebsockets 4.3 hands over whatever follows it as well. */
bool tw_http_receive(tw_connection *connection, const void *data, size_t size) {
    tw_http_exchange *http = connection->http;
    connection->listener->bytes_received += size;
    if (!http->body_unread) return true;
    if (size > http->body_left) {
        size = (size_t)http->body_left;
        http->request.keeps_alive = false;
    }
    http->body_left -= size;
    bool is_wanted = !http->answered && !connection->announced;
    if (is_wanted) tw_bytes_append(&connection->incoming, data, size);
    if (connection->incoming.failed) return false;
    if (is_wanted && size)
        tw_net_socket_wait_for_more(connection->socket, connection->socket->deadline - tw_monotonic_ns());
    if (http->body_left) return true;

    http->body_unread = false;
    if (is_written(http)) return finish(connection);
    if (is_wanted) deliver(connection, "POST");
    return true;
}

bool tw_http_end_body(tw_connection *connection) {
    if (!connection->http->body_ended || is_finished(connection->socket)) {
        connection->http->body_ended = true;
        return true;
    }
    /* The library reports the end again and again while bytes follow the body, and never takes them. */
    connection->http->request.keeps_alive = false;
    stop_reading(connection);
    return lws_partial_buffered(connection->socket->wsi) || tw_http_write(connection);
}
