/* The gate's handlers, on the network thread, and then its functions for the simulation thread. */
#include "play/gate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "play/mailbox.h"
#include "play/www.h"

enum {
    SPARE_CLIENTS = 256,   /* Beyond max_players: sockets that have yet to say hello, or to hear a bye. */
    MAX_MAILED = 64 << 10, /* From one line. */
    BACKED_UP = 16 << 10,  /* Frames and pongs are skipped while this much waits for the kernel. */
    MAX_QUEUED = 16 << 20,
    BURST_SECONDS = 4,
};

#define QUIET_TIME (200 * TW_MILLISECOND)
#define LINGER_TIME TW_SECOND

/* Letters to the simulation thread have the kinds of requests, or CLOSED. Those from it have the others. */
enum { CLOSED = 0, SEND = -1, DISMISS = -2, RELEASE = -3 };

static const struct {
    const char *name;
    bool retry;
} byes[] = {
#define BYE(constant, name, retry) {name, retry},
    TW_BYES(BYE)
#undef BYE
};

struct tw_gate {
    tw_gate_desc desc;
    tw_document *strings;
    tw_listener *listener;
    tw_mailbox inbound, outbound;
    tw_line *lines; /* Also those that have closed, until the simulation thread releases them. */
    size_t line_count;
    tw_bytes scratch;
    atomic_uint_least64_t byes[TW_BYE_COUNT];

    _Atomic double hz;
    _Atomic double tick;         /* While paused. */
    _Atomic double tick_at_zero; /* While running: what the tick was when the steady clock read 0. NaN while paused. */
};

static void send_bytes(tw_line *line, const void *data, size_t size) {
    if (!line->connection) return;
    tw_connection_send(line->connection, data, size, true);
    if (tw_connection_queued(line->connection) > BACKED_UP) line->backed_up = true;
}

/* Sends an array, and destroys its document. */
static void send_value(tw_gate *gate, tw_line *line, tw_document *document, const tw_value *message) {
    gate->scratch.size = 0;
    if (tw_codec_encode(message, TW_ENCODING_MSGPACK, &gate->scratch))
        send_bytes(line, gate->scratch.data, gate->scratch.size);
    else tw_bytes_free(&gate->scratch);
    tw_document_destroy(document);
}

static void dismiss(tw_gate *gate, tw_line *line, tw_bye_reason reason, const char *text) {
    if (line->bye || !line->connection) return;
    line->bye = byes[reason].name;
    line->dismissed_at = tw_monotonic_ns();
    gate->byes[reason]++;
    tw_logger_write(gate->desc.logger, TW_VERBOSITY_DEBUG, "closed a player's socket: %s: %s", byes[reason].name, text);
    tw_document *document = tw_document_create(0);
    tw_value *message = tw_value_array(document);
    tw_value_push_uint(message, TW_PLAY_BYE);
    tw_value_push_string(message, byes[reason].name);
    tw_value_push_string(message, text);
    tw_value_push(message, tw_value_bool(document, byes[reason].retry));
    send_value(gate, line, document, message);
}

/* Closing a socket that has unread bytes resets it, and the client may then never read its bye. So the socket stays
 * open, and what comes is thrown away, until the client has closed it or gone quiet. */
static void linger(tw_line *line, int64_t now) {
    bool over = now - line->heard_at > QUIET_TIME || now - line->dismissed_at > LINGER_TIME;
    if (over && line->connection) tw_connection_close(line->connection, 1000, line->bye);
}

static bool mail(tw_gate *gate, tw_line *line, const tw_play_request *request) {
    tw_letter letter = {.line = line, .kind = CLOSED};
    if (request) letter = (tw_letter){line, (int)request->kind, request->number, request->name, request->row};
    size_t size = tw_letter_size(&letter);
    if ((request && line->mailed + size > MAX_MAILED) || !tw_mailbox_write(&gate->inbound, &letter)) return false;
    line->mailed += size;
    tw_mailbox_post(&gate->inbound);
    if (letter.kind != TW_PLAY_INPUT && letter.kind != TW_PLAY_COMMAND) gate->desc.wake(gate->desc.context);
    return true;
}

static void greet(tw_gate *gate, tw_line *line, const tw_play_request *hello) {
    const tw_play_port_desc *port = &gate->desc.port;
    if (hello->ticket) {
        tw_ticket_verify(hello->ticket, port->ticket_secret, port->world, tw_unix_ms() / 1000, line->name,
                         &line->refusal);
    } else if (hello->resume) {
        line->refusal = (tw_bye){TW_BYE_BAD_RESUME, "the resume token is unknown, or its player has left"};
    } else if (!port->anonymous) {
        line->refusal = (tw_bye){TW_BYE_BAD_TICKET, "this server needs a ticket"};
    }
    line->has_token = hello->resume != NULL;
    if (line->has_token) line->token = tw_token_digest(hello->resume);

    if (*line->refusal.message && !line->has_token) dismiss(gate, line, line->refusal.reason, line->refusal.message);
    else if (!(line->greeted = mail(gate, line, hello))) dismiss(gate, line, TW_BYE_FULL, "out of memory");
}

static void answer_ping(tw_gate *gate, tw_line *line, const tw_play_request *ping, int64_t now) {
    line->frames_received = ping->number;
    line->round_trip_us = ping->round_trip_us;
    if (atomic_exchange(&line->wants_ping, false)) mail(gate, line, ping);
    if (line->backed_up) return;
    double tick = gate->tick_at_zero + (double)now / TW_SECOND * gate->hz;
    tw_document *document = tw_document_create(0);
    tw_value *message = tw_value_array(document);
    tw_value_push_uint(message, TW_PLAY_PONG);
    tw_value_push(message, tw_value_f64(document, ping->time));
    tw_value_push(message, tw_value_f64(document, isnan(tick) ? gate->tick : fmin(tick, gate->tick + 1)));
    send_value(gate, line, document, message);
}

/* A token bucket. */
static bool is_flooding(const tw_gate *gate, tw_line *line, int64_t now) {
    double rate = 2 * gate->hz + 60, elapsed = (double)(now - line->allowance_at) / TW_SECOND;
    line->allowance = fmin(line->allowance + rate * elapsed, rate * BURST_SECONDS) - 1;
    line->allowance_at = now;
    return line->allowance < 0;
}

static void handle(tw_gate *gate, tw_line *line, const tw_play_request *request, int64_t now) {
    if (line->greeted == (request->kind == TW_PLAY_HELLO)) {
        dismiss(gate, line, TW_BYE_MALFORMED, "hello comes first, and only once");
    } else if (request->kind == TW_PLAY_HELLO) {
        greet(gate, line, request);
    } else if (request->kind == TW_PLAY_PING) {
        answer_ping(gate, line, request, now);
    } else if (!mail(gate, line, request)) {
        if (request->kind == TW_PLAY_INPUT) line->inputs_lost++;
        else dismiss(gate, line, TW_BYE_FLOOD, "too many messages wait for the world");
    }
}

static void on_message(void *context, tw_connection *connection, const uint8_t *data, size_t size, bool binary) {
    tw_gate *gate = context;
    tw_line *line = tw_connection_data(connection);
    int64_t now = line->heard_at = tw_monotonic_ns();
    if (line->bye) return;
    if (is_flooding(gate, line, now)) {
        dismiss(gate, line, TW_BYE_FLOOD, "too many messages a second");
        return;
    }
    tw_play_request request;
    tw_codec_error error = {.message = "a message must be a binary frame"};
    tw_document *document = tw_document_create(0);
    if (binary && tw_play_request_decode(document, data, size, &request, &error)) handle(gate, line, &request, now);
    else dismiss(gate, line, TW_BYE_MALFORMED, error.message);
    tw_document_destroy(document);
}

static void on_open(void *context, tw_connection *connection, const char *bearer) {
    (void)bearer;
    tw_gate *gate = context;
    tw_line *line = calloc(1, sizeof *line);
    if (!line) {
        tw_connection_close(connection, 1011, "out of memory");
        return;
    }
    line->connection = connection;
    line->heard_at = line->allowance_at = tw_monotonic_ns();
    line->allowance = INFINITY;
    line->next = gate->lines;
    if (line->next) line->next->previous = line;
    gate->lines = line;
    tw_connection_set_data(connection, line);
    /* Closed lines pile up while the world is hung, or paused within a tick. */
    if (++gate->line_count > 2 * ((size_t)gate->desc.port.max_players + SPARE_CLIENTS)) {
        dismiss(gate, line, TW_BYE_FULL, "too many players wait for the world");
    }
}

static void free_line(tw_gate *gate, tw_line *line) {
    *(line->previous ? &line->previous->next : &gate->lines) = line->next;
    if (line->next) line->next->previous = line->previous;
    gate->line_count--;
    free(line);
}

static void on_close(void *context, tw_connection *connection) {
    tw_line *line = tw_connection_data(connection);
    if (!line) return;
    line->connection = NULL;
    if (line->greeted) mail(context, line, NULL);
    else free_line(context, line);
}

static void on_drain(void *context, tw_connection *connection) {
    (void)context;
    tw_line *line = tw_connection_data(connection);
    if (line) line->backed_up = false;
}

static void on_wake(void *context) {
    tw_gate *gate = context;
    tw_mailbox_take(&gate->outbound);
    for (tw_letter letter; tw_mailbox_read(&gate->outbound, &letter);) {
        if (letter.kind == SEND && !letter.line->bye) send_bytes(letter.line, letter.bytes.data, letter.bytes.size);
        else if (letter.kind == DISMISS) dismiss(gate, letter.line, (tw_bye_reason)letter.number, letter.text);
        else if (letter.kind == RELEASE) free_line(gate, letter.line);
    }
}

static void on_timer(void *context) {
    tw_gate *gate = context;
    int64_t now = tw_monotonic_ns();
    for (tw_line *line = gate->lines; line; line = line->next) {
        int64_t patience = (line->greeted ? gate->desc.port.idle_ms : gate->desc.port.hello_ms) * TW_MILLISECOND;
        if (line->bye) linger(line, now);
        if (now - line->heard_at < patience) continue;
        dismiss(gate, line, TW_BYE_SILENT, line->greeted ? "nothing has come for too long" : "no hello came in time");
    }
}

static void on_request(void *context, tw_connection *connection, const tw_http_request *request) {
    tw_www_serve(((const tw_gate *)context)->desc.port.files, connection, request);
}

tw_gate *tw_gate_create(const tw_gate_desc *desc, tw_problem *problem) {
    tw_gate *gate = calloc(1, sizeof *gate);
    if (!gate) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    gate->desc = *desc;
    tw_mailbox_init(&gate->inbound);
    tw_mailbox_init(&gate->outbound);
    tw_play_port_desc *port = &gate->desc.port;
    gate->strings = tw_document_create(0);
    const char **kept[] = {&port->ticket_secret, &port->world, &port->files};
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        *kept[i] = tw_value_text(tw_value_string(gate->strings, *kept[i]));

    tw_listener_desc listener = {
        .address = port->listen,
        .subprotocol = TW_PLAY_SUBPROTOCOL,
        .tls_cert = port->tls_cert,
        .tls_key = port->tls_key,
        .path_prefix = port->path_prefix,
        .allow_origins = port->allow_origins,
        .max_clients = (size_t)port->max_players + SPARE_CLIENTS,
        .max_message_bytes = TW_PLAY_MAX_MESSAGE,
        .max_queued_bytes = MAX_QUEUED,
        .logger = desc->logger,
        .handlers = {on_request, on_open, on_message, on_drain, on_close, on_wake, on_timer},
        .context = gate,
    };
    if (tw_document_failed(gate->strings)) tw_problem_set(problem, "out of memory");
    else gate->listener = tw_listener_create(&listener, problem);
    if (gate->listener) return gate;
    tw_gate_destroy(gate);
    return NULL;
}

bool tw_gate_start(tw_gate *gate, tw_problem *problem) { return tw_listener_start(gate->listener, problem); }

void tw_gate_destroy(tw_gate *gate) {
    if (!gate) return;
    /* Clients get a moment to read their byes and close. */
    int64_t deadline = tw_monotonic_ns() + QUIET_TIME;
    while (gate->listener && tw_listener_read_stats(gate->listener).clients && tw_monotonic_ns() < deadline) {
        nanosleep(&(struct timespec){.tv_nsec = 2 * TW_MILLISECOND}, NULL);
    }
    tw_listener_destroy(gate->listener);
    while (gate->lines) free_line(gate, gate->lines);
    tw_mailbox_destroy(&gate->inbound);
    tw_mailbox_destroy(&gate->outbound);
    tw_bytes_free(&gate->scratch);
    tw_document_destroy(gate->strings);
    free(gate);
}

const char *tw_gate_url(const tw_gate *gate) { return tw_listener_url(gate->listener); }

void tw_gate_receive(tw_gate *gate, tw_gate_reader *read, void *context) {
    tw_mailbox_take(&gate->inbound);
    for (tw_letter letter; tw_mailbox_read(&gate->inbound, &letter);) {
        tw_play_request request = {(tw_play_kind)letter.kind, .number = letter.number, .name = letter.text,
                                   .row = letter.bytes};
        letter.line->mailed -= tw_letter_size(&letter);
        read(context, letter.line, letter.kind == CLOSED ? NULL : &request);
        if (letter.kind == CLOSED)
            tw_mailbox_write(&gate->outbound, &(tw_letter){.line = letter.line, .kind = RELEASE});
    }
}

void tw_gate_send(tw_gate *gate, tw_line *line, const tw_bytes *message) {
    tw_letter letter = {.line = line, .kind = SEND, .bytes = {message->data, message->size}};
    if (message->failed || !tw_mailbox_write(&gate->outbound, &letter)) {
        tw_gate_dismiss(gate, line, TW_BYE_FULL, "out of memory");
    }
}

void tw_gate_dismiss(tw_gate *gate, tw_line *line, tw_bye_reason reason, const char *message) {
    tw_mailbox_write(&gate->outbound, &(tw_letter){.line = line, .kind = DISMISS, .number = reason, .text = message});
}

void tw_gate_flush(tw_gate *gate) {
    if (tw_mailbox_post(&gate->outbound)) tw_listener_wake(gate->listener);
}

void tw_gate_set_clock(tw_gate *gate, uint64_t tick, double hz, bool paused) {
    gate->hz = hz;
    gate->tick = (double)tick;
    gate->tick_at_zero = paused ? NAN : (double)tick - (double)tw_monotonic_ns() / TW_SECOND * hz;
}

void tw_gate_write_metrics(tw_gate *gate, tw_bytes *out) {
    tw_listener_stats stats = tw_listener_read_stats(gate->listener);
    tw_metrics_gauge(out, "play_sockets", "Open websockets on the player port.", (double)stats.clients);
    tw_metrics_counter(out, "play_received_bytes_total", "Bytes from players.", (double)stats.bytes_received);
    tw_metrics_counter(out, "play_sent_bytes_total", "Bytes to players, files included.", (double)stats.bytes_sent);
    tw_metrics_counter(out, "play_refused_total", "Handshakes and requests turned away.", (double)stats.refused);
    tw_metrics_begin(out, "play_closed_total", "counter", "Players' sockets that the server closed.");
    for (int i = 0; i < TW_BYE_COUNT; i++) {
        tw_metrics_sample(out, "play_closed_total", "reason", byes[i].name, (double)gate->byes[i]);
    }
    tw_metrics_sample(out, "play_closed_total", "reason", "too_large", (double)stats.dropped);
}
