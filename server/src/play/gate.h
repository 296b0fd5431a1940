/* The player port's network side. Its thread checks tickets, decodes and limits messages, answers pings and times out
 * silent sockets. It knows nothing of the world: all that is left goes by mail to the simulation thread, and back.
 *
 * But for the counters, the functions here are for the simulation thread. */
#pragma once

#include <stdatomic.h>
#include <tickwire/play_port.h>

#include "net/listener.h"
#include "play/ticket.h"

typedef struct tw_gate tw_gate;

/* One socket. The simulation thread may use it from its hello until the mail says that it closed. */
typedef struct tw_line {
    /* From its hello. With no name, `refusal` is for when the token fails too; its message is empty for a guest. */
    char name[TW_MAX_PLAYER_NAME + 1];
    bool has_token;
    tw_token_hash token;
    tw_bye refusal;

    struct tw_seat *seat; /* The simulation thread's own. */

    atomic_uint_least64_t frames_received, round_trip_us;
    atomic_uint inputs_lost; /* For want of room in the mail. */
    atomic_bool backed_up;   /* The kernel is not taking its bytes. */
    atomic_bool wants_ping;  /* Set it to get the next ping by mail. */

    /* The gate's own. */
    atomic_size_t mailed; /* Bytes that the simulation thread has yet to read. */
    tw_connection *connection;
    struct tw_line *previous, *next;
    bool greeted;
    const char *bye; /* The reason, once it has been dismissed. */
    int64_t dismissed_at;
    int64_t heard_at, allowance_at;
    double allowance; /* Of messages. */
} tw_line;

typedef struct tw_gate_desc {
    tw_play_port_desc port; /* With its defaults filled in. */
    const tw_logger *logger;
    void (*wake)(void *context); /* Mail that should not wait for a tick has come. Runs on the network thread. */
    void *context;
} tw_gate_desc;

tw_gate *tw_gate_create(const tw_gate_desc *desc, tw_problem *problem);
bool tw_gate_start(tw_gate *gate, tw_problem *problem);
/* Sends what was flushed, closes every socket and ends the thread. */
void tw_gate_destroy(tw_gate *gate);
const char *tw_gate_url(const tw_gate *gate);

/* Passes on what players sent, in order. A NULL request is the last word of a line, which has closed. */
typedef void tw_gate_reader(void *context, tw_line *line, const tw_play_request *request);
void tw_gate_receive(tw_gate *gate, tw_gate_reader *read, void *context);

/* These wait for tw_gate_flush. Dismissing sends a bye and closes the socket. */
void tw_gate_send(tw_gate *gate, tw_line *line, const tw_bytes *message);
void tw_gate_dismiss(tw_gate *gate, tw_line *line, tw_bye_reason reason, const char *message);
void tw_gate_flush(tw_gate *gate);

/* The world's clock, for pongs and for the rate limit. */
void tw_gate_set_clock(tw_gate *gate, uint64_t tick, double hz, bool paused);

/* Appends the gate's metrics. Any thread. */
void tw_gate_write_metrics(tw_gate *gate, tw_bytes *out);
