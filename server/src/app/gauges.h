/* The live world's share of /metrics: the simulation thread copies its figures, and the network thread writes them. */
#pragma once

#include <pthread.h>

#include "loop/stage.h"

typedef struct tw_gauges {
    pthread_mutex_t mutex;
    tw_world_info world;
    uint32_t archetypes;
    tw_skipped_commands skipped;
    tw_bytes systems; /* For each: its time in nanoseconds, and its name with a NUL. */
    uint64_t revision;
    int64_t due;
} tw_gauges;

void tw_gauges_init(tw_gauges *gauges);
void tw_gauges_free(tw_gauges *gauges);

/* Starts to follow the stage, and adds to the port's metrics. */
void tw_gauges_attach(tw_gauges *gauges, tw_stage *stage, tw_rpc *rpc);
