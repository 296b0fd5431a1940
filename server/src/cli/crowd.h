/* A crowd of simulated players: the C client many times over, sending random inputs and measuring what comes back. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/problem.h"

typedef struct tw_crowd_desc {
    const char *url, *ca_file;
    const char *secret, *world; /* To sign tickets with; without a secret the bots are anonymous. */
    const char *match;          /* If set, each bot first asks the host for a room of this kind. */
    const char *prefix;         /* Of their names. */
    uint32_t count;
    uint32_t checking; /* So many keep a replica, which checks every frame. The rest only count and acknowledge. */
    double seconds;
    double stay_seconds; /* If not 0: after about so long a bot leaves or drops, and another takes its place. */
    uint64_t seed;
    bool no_input;
    bool reconnect; /* At the end, all drop their sockets at once and come back. */
    const atomic_bool *stop;
} tw_crowd_desc;

typedef struct tw_percentiles {
    double median, p99, most; /* In milliseconds. */
} tw_percentiles;

/* Measuring starts once all have joined or failed to, and a second more has passed. */
typedef struct tw_crowd_report {
    double seconds;
    uint32_t playing; /* At the end. */
    uint64_t joins, disconnects;
    char last_close[320]; /* The reason and the message of the last close that was not asked for. */
    double frame_hz;      /* What the server means to send. */
    uint64_t frames, frames_missed, bytes, entities, inputs, inputs_unacknowledged;
    tw_percentiles round_trip, input_delay, frame_gap;
    double busy; /* The share of the time in which the bots' thread ran, or waited for a core. */
    uint32_t reconnected;
    double reconnect_seconds; /* Until the last of those had a frame again. */
} tw_crowd_report;

/* False if no bot could join. */
bool tw_crowd_run(const tw_crowd_desc *desc, tw_crowd_report *report, tw_problem *problem);
