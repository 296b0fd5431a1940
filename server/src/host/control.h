/* What passes between a host and the process of one of its rooms.
 *
 * The process starts as `tickwire room`, with the descriptors below. Messages are maps with a `type`:
 *     to the room    book      id, players, seconds: hold seats for all of them, or for none
 *     to the host    started   kind, path, files; with a descriptor of the module's code, if it was copied
 *                    status    players, taken, seats, debuggers, locked, finished, outbox, paused, tick, tick_ms,
 *                              slowest_tick_ms, ticks_dropped; and properties and crash if it has them
 *                    booked    id, and `refusal` if the seats are not held
 *                    crashed   crash; with a descriptor of its recording
 *                    failed    message: why it could not start */
#pragma once

#include <tickwire/value.h>

enum {
    TW_ROOM_CONTROL = 3,
    TW_ROOM_PLAY_INLET,
    TW_ROOM_DEBUG_INLET,
    TW_ROOM_SETTINGS,  /* A file: the map that room_process.c writes. */
    TW_ROOM_MODULE,    /* Its code, if the settings say `has_module`. */
    TW_ROOM_RECORDING, /* If they say `is_viewer`: the crash to show. */
    TW_ROOM_DESCRIPTORS_END,
};

/* A map in a document of its own. */
tw_value *tw_control_create(const char *type);
/* Destroys the message's document. It never waits. `descriptor` is -1 for none. */
bool tw_control_send(int socket, tw_value *message, int descriptor);

typedef struct tw_control_message {
    tw_document *document;
    const tw_value *value;
    int descriptor; /* Or -1. */
} tw_control_message;

typedef enum tw_control_outcome { TW_CONTROL_RECEIVED, TW_CONTROL_NONE_WAITS, TW_CONTROL_CLOSED } tw_control_outcome;

/* It never waits. Game code shares a room's process, so a message may hold anything. */
tw_control_outcome tw_control_receive(int socket, tw_control_message *message);
bool tw_control_is(const tw_control_message *message, const char *type);
/* Destroys the document, and closes the descriptor. */
void tw_control_free(tw_control_message *message);
