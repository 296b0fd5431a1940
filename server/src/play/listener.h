/* The player port's network side. Its thread checks tickets, decodes and limits messages, answers pings and times out
 * silent sockets. It knows nothing of the world: all that is left is queued for the simulation thread.
 *
 * The functions here are for the simulation thread, unless they say otherwise. */
#pragma once

#include <stdatomic.h>
#include <tickwire/play_port.h>

#include "base/queue.h"
#include "net/listener.h"
#include "play/ticket.h"

typedef struct tw_play_listener tw_play_listener;

/* What passes between the threads, about one connection. */
typedef struct tw_play_message {
    tw_queue_link link;
    struct tw_player_connection *connection;
    int kind; /* A tw_play_kind, or one of listener.c's own. */
    uint64_t number;
    const char *text;
    tw_play_span bytes;
    double seen;
    size_t size; /* Allocated, with the text and the bytes, which follow it. */
} tw_play_message;

/* One socket. The simulation thread may use it from its hello until it has received its closing. */
typedef struct tw_player_connection {
    /* From its hello. With no name, `refusal` is for when the token fails too; a guest has none. */
    char name[TW_MAX_PLAYER_NAME + 1];
    bool has_token;
    tw_token_hash token;
    tw_problem refusal;
    const tw_value *claims; /* Its ticket's, in a document of their own; or NULL. */

    struct tw_player_slot *slot; /* The simulation thread's own. */

    atomic_uint_least64_t frames_received, round_trip_us;
    atomic_uint inputs_lost; /* Because too much of its was queued. */
    atomic_bool backed_up;   /* The kernel is not taking its bytes. */
    atomic_bool wants_ping;  /* Set it to have the next ping passed on. */

    /* The listener's own. */
    atomic_size_t queued; /* Bytes that the simulation thread has yet to read. */
    tw_connection *socket;
    tw_play_message closing; /* Goes to the simulation thread and back, so that closing needs no memory. */
    struct tw_player_connection *previous, *next;
    bool greeted;
    const char *bye; /* The reason, once it has been dismissed. */
    int64_t dismissed_at;
    int64_t heard_at, allowance_at;
    double allowance; /* Of messages. */
} tw_player_connection;

typedef struct tw_play_listener_desc {
    tw_play_port_desc port; /* With its defaults filled in. */
    const tw_logger *logger;
    void (*wake)(void *context); /* A message that should not wait for a tick has come. Runs on the network thread. */
    void *context;
    tw_room_terms room;
} tw_play_listener_desc;

tw_play_listener *tw_play_listener_create(const tw_play_listener_desc *desc, tw_problem *problem);
bool tw_play_listener_start(tw_play_listener *listener, tw_problem *problem);
/* Sends what was flushed, closes every socket and ends the thread. */
void tw_play_listener_destroy(tw_play_listener *listener);
const char *tw_play_listener_files(const tw_play_listener *listener);
const char *tw_play_listener_url(const tw_play_listener *listener);

/* Passes on what players sent, in order. A NULL request is the last word of a connection, which has closed. The
 * reader returns false to leave the rest for later. */
typedef bool tw_play_listener_reader(void *context, tw_player_connection *connection, const tw_play_request *request);
void tw_play_listener_receive(tw_play_listener *listener, tw_play_listener_reader *read, void *context);

/* These may wait until tw_play_listener_flush. Dismissing sends a bye and closes the socket. */
void tw_play_listener_send(tw_play_listener *listener, tw_player_connection *connection, const tw_bytes *bytes);
void tw_play_listener_dismiss(tw_play_listener *listener, tw_player_connection *connection, tw_bye_reason reason,
                              const char *text);
/* Any thread. Encodes a frame where the network thread will send it from. Returns its bytes, or 0 when out of memory.
 */
size_t tw_play_listener_send_frame(tw_play_listener *listener, tw_player_connection *connection,
                                   const tw_play_frame *frame);
/* Any thread. */
void tw_play_listener_flush(tw_play_listener *listener);

/* The world's clock, for pongs and for the rate limit. */
void tw_play_listener_set_clock(tw_play_listener *listener, uint64_t tick, double hz, bool paused);

/* Appends the listener's metrics. Any thread. */
void tw_play_listener_write_metrics(tw_play_listener *listener, tw_bytes *out);
