/* Messages between two processes, over a stream socket: a value, and perhaps a snapshot. Calls block. Any threads may
 * send, and one may receive. The other end may have run wild, so what comes in is held to a size. */
#pragma once

#include <pthread.h>
#include <tickwire/snapshot.h>
#include <tickwire/value.h>

typedef struct tw_channel {
    int socket;
    pthread_mutex_t sending;
} tw_channel;

/* A map whose member `type` says what it is. */
typedef struct tw_message {
    tw_document *document;
    const char *type;
    tw_value *value;
    tw_snapshot *snapshot; /* May be NULL. */
} tw_message;

/* A message with only its type, to put more into. */
tw_message tw_message_create(const char *type);
bool tw_message_is(const tw_message *message, const char *type);
/* Leaves all zeros. */
void tw_message_free(tw_message *message);

/* Takes the socket. */
void tw_channel_open(tw_channel *channel, int socket);
void tw_channel_close(tw_channel *channel);

/* Makes sending or receiving fail when the other end has stalled for that many nanoseconds. */
void tw_channel_set_patience(tw_channel *channel, int64_t patience);

/* Both are false if the other end has gone, or memory ran out. The channel is then shut, so that the other end never
 * waits for a message that was lost. Sending frees the message either way. */
bool tw_channel_send(tw_channel *channel, tw_message *message);
bool tw_channel_receive(tw_channel *channel, tw_message *message);

/* Reads a message from bytes as they lie on the socket. False if they are not exactly one. */
bool tw_message_decode(const void *bytes, size_t size, tw_message *message);
