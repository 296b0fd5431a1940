/* The inside of a dispatcher, for the files of this folder only. It belongs to the live world's thread, but for its
 * atomics. */
#pragma once

#include <stdatomic.h>

#include "services/dispatcher.h"
#include "services/transport.h"

enum {
    TW_MAX_OPEN_CALLS =
        512,             /* Durable ones, beyond which they wait in the world; and others, beyond which they fail. */
    TW_KEPT_CALLS = 200, /* Of those that have ended, for the list. */
};

typedef enum tw_dispatch_state {
    TW_DISPATCH_UNSAVED,  /* Durable, and in no flush yet. */
    TW_DISPATCH_SAVING,   /* In the flush under way. */
    TW_DISPATCH_SENT,     /* With the transport. */
    TW_DISPATCH_RETURNED, /* Its answer is still to be entered. */
    TW_DISPATCH_ANSWERED, /* Only in the list, as is the next. */
    TW_DISPATCH_CANCELLED,
} tw_dispatch_state;

/* What the list says of a call, besides its request and its answer. */
typedef struct tw_dispatch_record {
    uint64_t number; /* Counts the calls. */
    tw_entity entity;
    tw_dispatch_state state;
    uint64_t tick; /* At whose end it was found. */
    int64_t began_unix_ms, began_ns, ended_ns;
} tw_dispatch_record;

typedef struct tw_open_call {
    tw_transfer transfer; /* First, so that the transport's pointer leads back here. */
    tw_dispatch_record record;
    struct tw_open_call *next;
    bool is_void; /* Its entity has gone, or is another call now. */
    bool warned;
} tw_open_call;

typedef struct tw_ended_call {
    tw_dispatch_record record;
    tw_service_call call;
    tw_service_answer answer;
} tw_ended_call;

typedef struct tw_service_counts {
    atomic_uint_least64_t calls, failures, nanoseconds; /* Of those that have ended. */
    atomic_uint open, outbox;
} tw_service_counts;

typedef enum tw_flush_state { TW_FLUSH_NONE, TW_FLUSH_UNDER_WAY, TW_FLUSH_DONE, TW_FLUSH_FAILED } tw_flush_state;

struct tw_dispatcher {
    tw_stage *stage;
    void (*flush)(void *context, tw_waiter waiter);
    void *context;
    tw_endpoints endpoints;
    tw_transport *transport;                   /* NULL without endpoints. */
    tw_service_counts counts[TW_MAX_SERVICES]; /* By endpoint. */

    tw_open_call *open, **open_end; /* Oldest first. */
    size_t open_counts[2];          /* By whether they are durable. */
    tw_open_call **by_index;        /* By the entity's index. */
    size_t index_capacity;
    tw_ended_call *ended; /* A ring of TW_KEPT_CALLS, once there is one. */
    uint64_t last_number, ended_count;

    _Atomic tw_flush_state flush_state;
    int64_t next_flush, next_warning;
    uint64_t searched_revision; /* The stage's, when it last had no call that was not known. */
    int64_t match_ended;        /* When, or 0. */
    bool is_last_start;
};

/* methods.c */
void tw_dispatcher_write_metrics(void *dispatcher, tw_bytes *out);
