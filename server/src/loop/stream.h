/* A stage's open streams. This decides when each one sends; its topic decides what. A stream is asked for an update
 * only when something has changed, its period is over and its client is ready, so a slow client skips states. */
#pragma once

#include "loop/stage.h"
#include "rpc/outlet.h"

typedef enum tw_stream_update {
    TW_STREAM_SAME, /* Nothing to send. A first message, and the last of several, are sent all the same. */
    TW_STREAM_DONE,
    TW_STREAM_MORE, /* One part of a large update: ask again soon. */
} tw_stream_update;

/* The functions get a call with the stream's parameters, on its stage. Failing it refuses or ends the stream. */
typedef struct tw_stream_source {
    size_t state_size; /* Zeroed before `start`. */
    /* Optional: checks the parameters. It runs again, on fresh state, in each new epoch. */
    void (*start)(void *state, tw_call *call);
    /* Optional: the part of an update that can be long, which reads the world into the state. If it cannot end by the
     * call's deadline, it fails before it changes the state, and runs again in a fork, which sends the state back. */
    void (*capture)(void *state, tw_call *call);
    /* For that, the state must own no memory but that of this many tw_bytes at its start. */
    size_t buffer_count;
    /* Puts what the client lacks into `call->result`; at the call's deadline, only a part of it. */
    tw_stream_update (*update)(void *state, tw_call *call);
    /* Optional: frees what the state points to, besides those buffers. */
    void (*stop)(void *state);
    /* Optional: the bytes of that, which count against the limits on clients' memory. */
    size_t (*weigh)(const void *state);
} tw_stream_source;

/* Serves a topic's `open`. */
void tw_stream_open(tw_call *call, tw_outlet *outlet, const tw_stream_source *source);

/* Updates the streams that are due, in turn, until the deadline, but at least one if the readers have time left.
 * Returns when to call again. */
int64_t tw_streams_pump(tw_stage *stage, int64_t deadline);

/* Starts each again, for a new world. */
void tw_streams_restart(tw_stage *stage);

void tw_streams_end(tw_stage *stage, const char *reason);
