/* The client of Agones' SDK sidecar: reports ready, health and the player count, and watches for an allocation.
 * It has a thread of its own, so a slow or missing sidecar never touches the tick. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tickwire/agones.h>

#include "base/logger.h"
#include "base/problem.h"

typedef struct tw_sidecar tw_sidecar;

typedef struct tw_allocation {
    size_t count;
    tw_annotation annotations[TW_MAX_ANNOTATIONS];
} tw_allocation;

/* The functions are called on the client's thread. */
typedef struct tw_sidecar_desc {
    uint16_t port;
    const tw_logger *logger;
    void *context;
    bool (*is_alive)(void *context);
    uint32_t (*count_players)(void *context);
    /* The server was allocated, or its annotations have changed since. The callee frees `allocation`. */
    void (*allocated)(void *context, tw_allocation *allocation);
    /* The server has come back from a crash. To say ready again would offer a running match for allocation. */
    bool was_ready;
} tw_sidecar_desc;

/* Call it once the server listens: the first thing that it reports is ready. */
tw_sidecar *tw_sidecar_start(const tw_sidecar_desc *desc, tw_problem *problem);

/* Reports the shutdown, trying for a few seconds at most, and frees the client. Takes NULL. */
void tw_sidecar_stop(tw_sidecar *sidecar);
