/* The listener's handlers, on the network thread, and then its functions for the simulation thread. */
#include "play/listener.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "play/port.h"
#include "play/verifier.h"
#include "play/www.h"

enum {
    SPARE_CLIENTS = 256,    /* Beyond max_players: sockets that have yet to say hello, or to hear a bye. */
    MAX_INBOUND = 96 << 10, /* From one connection. */
    BACKED_UP = 16 << 10,   /* Frames and pongs are skipped while this much waits for the kernel. */
    MAX_QUEUED = 16 << 20,
    MAX_READ = 64 << 10, /* A hello is read up to this size, so that a ticket can be told that it is too large. */
    BURST_SECONDS = 4,
};

#define QUIET_TIME (200 * TW_MILLISECOND)
#define LINGER_TIME TW_SECOND

/* Messages to the simulation thread have the kinds of requests, and those from it SEND, FRAME or DISMISS. CLOSED goes
 * there and back, after which neither thread names the connection again. */
enum { CLOSED = 0, SEND = -1, DISMISS = -2, FRAME = -3 };

static const struct {
    const char *name;
    bool retry;
} byes[] = {
#define BYE(constant, name, retry) {name, retry},
    TW_BYES(BYE)
#undef BYE
};

struct tw_play_listener {
    tw_play_listener_desc desc;
    tw_document *strings;
    tw_listener *net;
    tw_ticket_verifier *verifier;
    tw_queue inbound, outbound;        /* Bounded for each connection: by MAX_INBOUND, and by the window of frames. */
    tw_player_connection *connections; /* Also those that have closed, until the simulation thread releases them. */
    size_t connection_count;
    tw_bytes scratch;
    atomic_uint_least64_t byes[TW_BYE_COUNT], too_large;

    _Atomic double hz;
    _Atomic double tick;         /* While paused. */
    _Atomic double tick_at_zero; /* While running: what the tick was when the steady clock read 0. NaN while paused. */
};

/* Where a FRAME's bytes start in its message. */
enum { FRAME_OFFSET = sizeof(tw_play_message) + TW_CONNECTION_HEADROOM };

static void note_backlog(tw_player_connection *connection) {
    if (tw_connection_queued(connection->socket) > BACKED_UP) connection->backed_up = true;
}

static void send_bytes(tw_player_connection *connection, const void *data, size_t size) {
    if (!connection->socket) return;
    tw_connection_send(connection->socket, data, size, true);
    note_backlog(connection);
}

static void send_frame(tw_player_connection *connection, tw_play_message *message) {
    if (!connection->socket) return;
    tw_connection_send_in_place(connection->socket, (uint8_t *)message + FRAME_OFFSET, message->bytes.size);
    note_backlog(connection);
}

/* Sends an array, and destroys its document. */
static void send_value(tw_play_listener *listener, tw_player_connection *connection, tw_document *document,
                       const tw_value *message) {
    listener->scratch.size = 0;
    if (tw_codec_encode(message, TW_ENCODING_MSGPACK, &listener->scratch))
        send_bytes(connection, listener->scratch.data, listener->scratch.size);
    else tw_bytes_free(&listener->scratch);
    tw_document_destroy(document);
}

static void dismiss(tw_play_listener *listener, tw_player_connection *connection, tw_bye_reason reason,
                    const char *text) {
    if (connection->bye || !connection->socket) return;
    connection->bye = byes[reason].name;
    connection->dismissed_at = tw_monotonic_ns();
    listener->byes[reason]++;
    tw_logger_write(listener->desc.logger, TW_VERBOSITY_DEBUG, "closed a player's socket: %s: %s", byes[reason].name,
                    text);
    tw_document *document = tw_document_create(0);
    tw_value *message = tw_value_array(document);
    tw_value_push_uint(message, TW_PLAY_BYE);
    tw_value_push_string(message, byes[reason].name);
    tw_value_push_string(message, text);
    tw_value_push(message, tw_value_bool(document, byes[reason].retry));
    send_value(listener, connection, document, message);
}

/* Closing a socket that has unread bytes resets it, and the client may then never read its bye. So the socket stays
 * open, and what comes is thrown away, until the client has closed it or gone quiet. */
static void linger(tw_player_connection *connection, int64_t now) {
    bool over = now - connection->heard_at > QUIET_TIME || now - connection->dismissed_at > LINGER_TIME;
    if (over && connection->socket) tw_connection_close(connection->socket, 1000, connection->bye);
}

/* A copy that holds its own text and bytes; NULL when out of memory. */
static tw_play_message *copy_message(tw_play_message message) {
    const char *text = message.text ? message.text : "";
    size_t text_size = strlen(text) + 1;
    message.size = sizeof message + text_size + message.bytes.size;
    tw_play_message *copy = malloc(message.size);
    if (!copy) return NULL;
    *copy = message;
    copy->text = memcpy(copy + 1, text, text_size);
    copy->bytes.data = (const uint8_t *)copy->text + text_size;
    if (message.bytes.size) memcpy((char *)(copy + 1) + text_size, message.bytes.data, message.bytes.size);
    return copy;
}

static tw_play_message *pop(tw_queue *queue) { return (tw_play_message *)tw_queue_pop(queue); }

/* Queues a request for the simulation thread. False if too much from this connection waits already. */
static bool forward(tw_play_listener *listener, tw_player_connection *connection, const tw_play_request *request) {
    tw_play_message *message = copy_message((tw_play_message){
        {0}, connection, (int)request->kind, request->number, request->name, request->row, request->seen});
    if (!message || connection->queued + message->size > MAX_INBOUND) {
        free(message);
        return false;
    }
    connection->queued += message->size;
    tw_queue_push(&listener->inbound, &message->link);
    if (request->kind != TW_PLAY_INPUT && request->kind != TW_PLAY_COMMAND) listener->desc.wake(listener->desc.context);
    return true;
}

static void check_ticket(tw_play_listener *listener, tw_player_connection *connection, const char *ticket) {
    tw_document *document = tw_document_create(0);
    tw_ticket_holder holder;
    if (tw_ticket_verify(listener->verifier, ticket, listener->desc.port.world, &listener->desc.room, document, &holder,
                         &connection->refusal)) {
        memcpy(connection->name, holder.name, sizeof holder.name);
        connection->claims = holder.claims;
    } else {
        tw_document_destroy(document);
    }
}

static void greet(tw_play_listener *listener, tw_player_connection *connection, const tw_play_request *hello) {
    const tw_play_port_desc *port = &listener->desc.port;
    const tw_room_terms *room = &listener->desc.room;
    if (hello->ticket) {
        check_ticket(listener, connection, hello->ticket);
    } else if (hello->resume) {
        tw_problem_refuse(&connection->refusal, TW_BYE_BAD_RESUME,
                          "the resume token is unknown, or its player has left");
    } else if (!port->anonymous || room->is_exclusive) {
        tw_problem_refuse(&connection->refusal, TW_BYE_BAD_TICKET, "this server needs a ticket");
    }
    connection->has_token = hello->resume != NULL;
    if (connection->has_token) connection->token = tw_token_digest(hello->resume);

    if (connection->refusal.fault && !connection->has_token) {
        dismiss(listener, connection, (tw_bye_reason)connection->refusal.code, connection->refusal.message);
        return;
    }
    connection->greeted = forward(listener, connection, hello);
    if (connection->greeted) tw_connection_admit(connection->socket);
    else dismiss(listener, connection, TW_BYE_FULL, "out of memory");
}

static void answer_ping(tw_play_listener *listener, tw_player_connection *connection, const tw_play_request *ping,
                        int64_t now) {
    connection->frames_received = ping->number;
    connection->round_trip_us = ping->round_trip_us;
    if (atomic_exchange(&connection->wants_ping, false)) forward(listener, connection, ping);
    if (connection->backed_up) return;
    double tick = listener->tick_at_zero + (double)now / TW_SECOND * listener->hz;
    tw_document *document = tw_document_create(0);
    tw_value *message = tw_value_array(document);
    tw_value_push_uint(message, TW_PLAY_PONG);
    tw_value_push(message, tw_value_f64(document, ping->time));
    tw_value_push(message, tw_value_f64(document, isnan(tick) ? listener->tick : fmin(tick, listener->tick + 1)));
    send_value(listener, connection, document, message);
}

/* A token bucket. */
static bool is_flooding(const tw_play_listener *listener, tw_player_connection *connection, int64_t now) {
    double rate = 2 * listener->hz + 60, elapsed = (double)(now - connection->allowance_at) / TW_SECOND;
    connection->allowance = fmin(connection->allowance + rate * elapsed, rate * BURST_SECONDS) - 1;
    connection->allowance_at = now;
    return connection->allowance < 0;
}

static void handle(tw_play_listener *listener, tw_player_connection *connection, const tw_play_request *request,
                   int64_t now) {
    if (connection->greeted == (request->kind == TW_PLAY_HELLO)) {
        dismiss(listener, connection, TW_BYE_MALFORMED, "hello comes first, and only once");
    } else if (request->kind == TW_PLAY_HELLO) {
        greet(listener, connection, request);
    } else if (request->kind == TW_PLAY_PING) {
        answer_ping(listener, connection, request, now);
    } else if (!forward(listener, connection, request)) {
        if (request->kind == TW_PLAY_INPUT) connection->inputs_lost++;
        else dismiss(listener, connection, TW_BYE_FLOOD, "too many messages wait for the world");
    }
}

static void on_message(void *context, tw_connection *socket, const uint8_t *data, size_t size, bool binary) {
    tw_play_listener *listener = context;
    tw_player_connection *connection = tw_connection_data(socket);
    int64_t now = connection->heard_at = tw_monotonic_ns();
    if (connection->bye) return;
    if (is_flooding(listener, connection, now)) {
        dismiss(listener, connection, TW_BYE_FLOOD, "too many messages a second");
        return;
    }
    tw_play_request request;
    tw_codec_error error = {.message = "a message must be a binary frame"};
    tw_document *document = tw_document_create(0);
    bool is_request = binary && tw_play_request_decode(document, data, size, &request, &error);
    if (size > TW_PLAY_MAX_MESSAGE && !(is_request && request.kind == TW_PLAY_HELLO && request.ticket)) {
        listener->too_large++;
        tw_connection_close(socket, 1009, "over the message size limit");
    } else if (is_request) {
        handle(listener, connection, &request, now);
    } else {
        dismiss(listener, connection, TW_BYE_MALFORMED, error.message);
    }
    tw_document_destroy(document);
}

static void on_open(void *context, tw_connection *socket, const char *bearer) {
    (void)bearer;
    tw_play_listener *listener = context;
    tw_player_connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        tw_connection_close(socket, 1011, "out of memory");
        return;
    }
    connection->socket = socket;
    connection->heard_at = connection->allowance_at = tw_monotonic_ns();
    connection->allowance = INFINITY;
    connection->next = listener->connections;
    if (connection->next) connection->next->previous = connection;
    listener->connections = connection;
    tw_connection_set_data(socket, connection);
    /* Closed connections pile up while the world is hung, or paused within a tick. */
    if (++listener->connection_count > 2 * ((size_t)listener->desc.port.max_players + SPARE_CLIENTS)) {
        dismiss(listener, connection, TW_BYE_FULL, "too many players wait for the world");
    }
}

static void free_connection(tw_play_listener *listener, tw_player_connection *connection) {
    *(connection->previous ? &connection->previous->next : &listener->connections) = connection->next;
    if (connection->next) connection->next->previous = connection->previous;
    listener->connection_count--;
    tw_document_destroy(tw_value_document(connection->claims));
    free(connection);
}

static void on_close(void *context, tw_connection *socket) {
    tw_play_listener *listener = context;
    tw_player_connection *connection = tw_connection_data(socket);
    if (!connection) return;
    connection->socket = NULL;
    if (!connection->greeted) {
        free_connection(listener, connection);
        return;
    }
    connection->closing = (tw_play_message){.connection = connection, .kind = CLOSED};
    tw_queue_push(&listener->inbound, &connection->closing.link);
    listener->desc.wake(listener->desc.context);
}

static void on_drain(void *context, tw_connection *socket) {
    (void)context;
    tw_player_connection *connection = tw_connection_data(socket);
    if (connection) connection->backed_up = false;
}

/* A browser answers pings even for a hidden tab, whose own timers may run only once a minute. */
static void on_pong(void *context, tw_connection *socket) {
    (void)context;
    tw_player_connection *connection = tw_connection_data(socket);
    if (connection && connection->greeted && !connection->bye) connection->heard_at = tw_monotonic_ns();
}

static void on_wake(void *context) {
    tw_play_listener *listener = context;
    for (size_t left = tw_queue_count(&listener->outbound); left; left--) {
        tw_play_message *message = pop(&listener->outbound);
        tw_player_connection *connection = message->connection;
        if (message->kind == CLOSED) {
            assert(!connection->socket && !connection->slot);
            free_connection(listener, connection);
            continue;
        }
        if (message->kind == DISMISS) dismiss(listener, connection, (tw_bye_reason)message->number, message->text);
        else if (message->kind == FRAME && !connection->bye) send_frame(connection, message);
        else if (!connection->bye) send_bytes(connection, message->bytes.data, message->bytes.size);
        free(message);
    }
}

static void on_timer(void *context) {
    tw_play_listener *listener = context;
    int64_t now = tw_monotonic_ns();
    for (tw_player_connection *connection = listener->connections; connection; connection = connection->next) {
        int64_t patience =
            (connection->greeted ? listener->desc.port.idle_ms : listener->desc.port.hello_ms) * TW_MILLISECOND;
        if (connection->bye) linger(connection, now);
        if (now - connection->heard_at < patience) continue;
        dismiss(listener, connection, TW_BYE_SILENT,
                connection->greeted ? "nothing has come for too long" : "no hello came in time");
    }
}

static void on_knock(void *context) {
    tw_play_listener *listener = context;
    listener->desc.wake(listener->desc.context);
}

/* A server answers a host's request with itself, so that one client serves for both. */
static void answer_match(const tw_play_listener *listener, tw_connection *socket) {
    char body[1024]; /* A link has a bounded prefix, and nothing to escape. */
    int size =
        snprintf(body, sizeof body, "{\"room\":null,\"url\":\"%s\",\"ticket\":null}", tw_listener_url(listener->net));
    tw_connection_respond(
        socket, &(tw_http_response){.content_type = "application/json", .body = body, .body_size = (size_t)size});
}

static void on_request(void *context, tw_connection *socket, const tw_http_request *request) {
    const tw_play_listener *listener = context;
    if (strcmp(request->path, "/match") == 0 && strcmp(request->method, "POST") == 0) answer_match(listener, socket);
    else tw_www_serve(listener->desc.port.files, socket, request);
}

tw_listener_desc tw_play_describe_port(const tw_play_port_desc *port, const tw_logger *logger) {
    return (tw_listener_desc){
        .address = port->listen,
        .subprotocol = TW_PLAY_SUBPROTOCOL,
        .tls_cert = port->tls_cert,
        .tls_key = port->tls_key,
        .path_prefix = port->path_prefix,
        .allow_origins = port->allow_origins,
        .max_clients = (size_t)port->max_players + SPARE_CLIENTS,
        .max_message_bytes = MAX_READ,
        .max_queued_bytes = MAX_QUEUED,
        .ping_seconds = (unsigned)fmin(fmax(port->idle_ms / 3000.0, 1), 25),
        .max_per_address = port->max_per_address,
        .trusted_proxies = port->trusted_proxies,
        .is_public = true,
        .logger = logger,
    };
}

tw_play_listener *tw_play_listener_create(const tw_play_listener_desc *desc, tw_problem *problem) {
    tw_play_listener *listener = calloc(1, sizeof *listener);
    if (!listener) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    listener->desc = *desc;
    tw_queue_init(&listener->inbound, SIZE_MAX);
    tw_queue_init(&listener->outbound, SIZE_MAX);
    tw_play_port_desc *port = &listener->desc.port;
    listener->strings = tw_document_create(0);
    const char **kept[] = {&port->world, &port->files};
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        *kept[i] = tw_value_text(tw_value_string(listener->strings, *kept[i]));

    tw_listener_desc net = tw_play_describe_port(port, desc->logger);
    net.handlers = (tw_listener_handlers){
        on_request,          on_open, on_message, on_drain, on_close, on_wake, on_timer, .on_pong = on_pong,
        .on_knock = on_knock};
    net.context = listener;
    if (tw_document_failed(listener->strings)) tw_problem_set(problem, "out of memory");
    else listener->verifier = tw_ticket_verifier_create(port, desc->logger, problem);
    if (listener->verifier) listener->net = tw_listener_create(&net, problem);
    if (listener->net) return listener;
    tw_play_listener_destroy(listener);
    return NULL;
}

bool tw_play_listener_start(tw_play_listener *listener, tw_problem *problem) {
    return tw_listener_start(listener->net, problem);
}

static void destroy_queue(tw_queue *queue) {
    for (tw_play_message *message; (message = pop(queue));) {
        if (message->kind != CLOSED) free(message);
    }
    tw_queue_destroy(queue);
}

void tw_play_listener_destroy(tw_play_listener *listener) {
    if (!listener) return;
    /* Clients get a moment to read their byes and close. */
    int64_t deadline = tw_monotonic_ns() + QUIET_TIME;
    while (listener->net && tw_listener_read_stats(listener->net).clients && tw_monotonic_ns() < deadline) {
        nanosleep(&(struct timespec){.tv_nsec = 2 * TW_MILLISECOND}, NULL);
    }
    tw_listener_destroy(listener->net);
    destroy_queue(&listener->inbound);
    destroy_queue(&listener->outbound);
    while (listener->connections) free_connection(listener, listener->connections);
    tw_bytes_free(&listener->scratch);
    tw_ticket_verifier_destroy(listener->verifier);
    tw_document_destroy(listener->strings);
    free(listener);
}

const char *tw_play_listener_files(const tw_play_listener *listener) { return listener->desc.port.files; }

const char *tw_play_listener_url(const tw_play_listener *listener) { return tw_listener_url(listener->net); }

void tw_play_listener_receive(tw_play_listener *listener, tw_play_listener_reader *read, void *context) {
    for (size_t left = tw_queue_count(&listener->inbound); left; left--) {
        tw_play_message *message = pop(&listener->inbound);
        if (message->kind == CLOSED) {
            read(context, message->connection, NULL);
            tw_queue_push(&listener->outbound, &message->link);
            continue;
        }
        tw_play_request request = {(tw_play_kind)message->kind, .number = message->number, .name = message->text,
                                   .row = message->bytes, .seen = message->seen};
        message->connection->queued -= message->size;
        bool goes_on = read(context, message->connection, &request);
        free(message);
        if (!goes_on) break;
    }
}

static bool post(tw_play_listener *listener, tw_play_message message) {
    tw_play_message *copy = copy_message(message);
    return copy && tw_queue_push(&listener->outbound, &copy->link);
}

void tw_play_listener_send(tw_play_listener *listener, tw_player_connection *connection, const tw_bytes *bytes) {
    if (bytes->failed ||
        !post(listener,
              (tw_play_message){.connection = connection, .kind = SEND, .bytes = {bytes->data, bytes->size}})) {
        tw_play_listener_dismiss(listener, connection, TW_BYE_FULL, "out of memory");
    }
}

/* Enough, but for long results. */
static size_t estimate_size(const tw_play_frame *frame) {
    enum { HEAD = 64, ITEM = 24 };
    size_t size = HEAD + frame->hidden.size + frame->destroyed.size + frame->entered.size;
    for (uint32_t i = 0; i < frame->removed_count; i++) size += ITEM + frame->removed[i].bytes.size;
    for (uint32_t i = 0; i < frame->update_count; i++) size += ITEM + frame->updates[i].bytes.size;
    for (uint32_t i = 0; i < frame->event_count; i++) size += ITEM + frame->events[i].row.size;
    return size + (size_t)frame->result_count * ITEM;
}

size_t tw_play_listener_send_frame(tw_play_listener *listener, tw_player_connection *connection,
                                   const tw_play_frame *frame) {
    size_t capacity = FRAME_OFFSET + estimate_size(frame);
    tw_bytes bytes = {malloc(capacity), FRAME_OFFSET, capacity};
    if (!bytes.data) return 0;
    tw_play_frame_encode(frame, &bytes);
    if (bytes.failed) {
        tw_bytes_free(&bytes);
        return 0;
    }
    tw_play_message *message = (tw_play_message *)bytes.data;
    *message = (tw_play_message){.connection = connection, .kind = FRAME, .bytes.size = bytes.size - FRAME_OFFSET};
    tw_queue_push(&listener->outbound, &message->link);
    return bytes.size - FRAME_OFFSET;
}

void tw_play_listener_dismiss(tw_play_listener *listener, tw_player_connection *connection, tw_bye_reason reason,
                              const char *text) {
    post(listener, (tw_play_message){.connection = connection, .kind = DISMISS, .number = reason, .text = text});
}

void tw_play_listener_flush(tw_play_listener *listener) {
    if (tw_queue_count(&listener->outbound)) tw_listener_wake(listener->net);
}

void tw_play_listener_set_clock(tw_play_listener *listener, uint64_t tick, double hz, bool paused) {
    listener->hz = hz;
    listener->tick = (double)tick;
    listener->tick_at_zero = paused ? NAN : (double)tick - (double)tw_monotonic_ns() / TW_SECOND * hz;
}

void tw_play_listener_write_metrics(tw_play_listener *listener, tw_bytes *out) {
    tw_listener_stats stats = tw_listener_read_stats(listener->net);
    tw_metrics_gauge(out, "play_sockets", "Open websockets on the player port.", (double)stats.clients);
    tw_metrics_counter(out, "play_received_bytes_total", "Bytes from players.", (double)stats.bytes_received);
    tw_metrics_counter(out, "play_sent_bytes_total", "Bytes to players, files included.", (double)stats.bytes_sent);
    tw_metrics_counter(out, "play_refused_total", "Handshakes and requests turned away.", (double)stats.refused);
    tw_metrics_counter(out, "play_shed_total", "Silent sockets closed to make room.", (double)stats.shed);
    tw_metrics_begin(out, "play_closed_total", "counter", "Players' sockets that the server closed.");
    for (int i = 0; i < TW_BYE_COUNT; i++) {
        tw_metrics_sample(out, "play_closed_total", "reason", byes[i].name, (double)listener->byes[i]);
    }
    tw_metrics_sample(out, "play_closed_total", "reason", "too_large", (double)(stats.dropped + listener->too_large));
}
