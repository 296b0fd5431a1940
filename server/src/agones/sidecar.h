/* The client of Agones' SDK sidecar: reports ready, health and counters, and watches for an allocation.
 * It has a thread of its own, so a slow or missing sidecar never touches the tick. */
#pragma once

#include "agones/game_server.h"
#include "base/problem.h"

typedef struct tw_sidecar tw_sidecar;

typedef struct tw_occupancy {
    uint32_t players, rooms;
    uint64_t rooms_created; /* Since the start. */
} tw_occupancy;

/* The functions are called on the client's thread. */
typedef struct tw_sidecar_desc {
    const tw_logger *logger;
    void *context;
    bool (*is_alive)(void *context);
    tw_occupancy (*read_occupancy)(void *context);
    /* Optional: the server was allocated, or its annotations have changed since. The callee frees `allocation`. */
    void (*allocated)(void *context, tw_allocation *allocation);
    /* The server has come back from a crash. To say ready again would offer a running match for allocation. */
    bool was_ready;
    /* It has the counter `rooms` too, and is Allocated for just as long as that is above 0. */
    bool is_host;
    int64_t reservation_ns; /* How long an allocation counts as a room, if none is created. */
} tw_sidecar_desc;

/* Call it once the server listens: the first thing that it reports is ready. Without AGONES_SDK_HTTP_PORT it succeeds,
 * and leaves `*started` NULL. */
bool tw_sidecar_start(tw_sidecar **started, const tw_sidecar_desc *desc, tw_problem *problem);

/* Reports the shutdown, trying for a few seconds at most, and frees the client. Takes NULL. */
void tw_sidecar_stop(tw_sidecar *sidecar);
