/* A player's end of the protocol, without a socket or a clock: messages and the time go in, and messages come out. */
#pragma once

#include "play/predictor.h"
#include "play/replica.h"

enum { TW_PEER_TEXT = 256 };

typedef struct tw_peer_command {
    uint64_t id;
    tw_bytes message;
} tw_peer_command;

/* Times are in seconds, on any steady clock. */
typedef struct tw_peer {
    tw_play_handlers handlers;
    void *context;
    const tw_game_type *const *types;
    tw_replica replica;
    tw_predictor predictor; /* Its `count` is 0 unless the game predicts. */
    tw_play_status status;
    double rewind;        /* If not 0, the server wants to know which tick each input saw. */
    tw_document *welcome; /* Holds the schema and the player's name. */
    char *ticket;
    char resume[TW_PEER_TEXT];

    tw_bytes outgoing; /* Messages for the socket, each after its 32-bit size. */
    tw_peer_command unanswered[TW_PLAY_MAX_UNANSWERED];
    uint32_t unanswered_count;
    uint64_t last_command, last_input;
    bool leaving;

    uint64_t frames; /* On this socket. */
    double pinged_at, heard_at, frame_at;
    double asked_at;      /* When the oldest ping went that no message has followed; NaN if there is none. */
    double frame_offset;  /* The tick of a frame that arrives at time 0, smoothed. */
    double server_offset; /* The server's tick at time 0. */

    char reason[32], message[TW_PEER_TEXT]; /* Why the socket is closing; empty if nobody said. */
    bool retry;
} tw_peer;

void tw_peer_init(tw_peer *peer, const tw_play_handlers *handlers, void *context);
void tw_peer_free(tw_peer *peer);

/* A socket opened. */
void tw_peer_open(tw_peer *peer, double now);
/* Takes bytes from anyone. False if the socket should close. */
bool tw_peer_receive(tw_peer *peer, const void *data, size_t size, double now);
/* Pings when it is time to. False if the server has been silent for too long. */
bool tw_peer_advance(tw_peer *peer, double now);
/* The socket closed, or never opened; `reason` and `message` count unless the server gave its own. True to try again.
 */
bool tw_peer_close(tw_peer *peer, const char *reason, const char *message);

uint64_t tw_peer_send_input(tw_peer *peer, const void *row, double now);
uint64_t tw_peer_send_command(tw_peer *peer, const tw_row_type *command, const void *row);
void tw_peer_leave(tw_peer *peer);
tw_play_status tw_peer_status(const tw_peer *peer, double now);
