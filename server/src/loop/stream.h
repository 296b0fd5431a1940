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

/* Both functions get a call with the stream's parameters, on its stage. Failing it refuses or ends the stream. */
typedef struct tw_stream_source {
    size_t state_size; /* Zeroed before `start`. */
    /* Optional: checks the parameters. It runs again, on fresh state, in each new epoch. */
    void (*start)(void *state, tw_call *call);
    /* Puts what the client lacks into `call->result`. */
    tw_stream_update (*update)(void *state, tw_call *call);
    /* Optional: frees what the state points to. */
    void (*stop)(void *state);
    /* Optional, where that grows with the entities: its bytes, which count against the client's limit. */
    size_t (*weigh)(const void *state);
} tw_stream_source;

/* Serves a topic's `open`. */
void tw_stream_open(tw_call *call, tw_outlet *outlet, const tw_stream_source *source);

/* Updates the streams that are due, in turn, until the deadline, but at least one. Returns when to call again. */
int64_t tw_streams_pump(tw_stage *stage, int64_t deadline);

/* Starts each again, for a new world. */
void tw_streams_restart(tw_stage *stage);

void tw_streams_end(tw_stage *stage, const char *reason);
