/* The live world's signs of life. The simulation thread writes them; the network thread makes the `frames` stream,
 * /healthz and the tick's metrics from them, and so keeps answering while a system hangs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct tw_pulse tw_pulse;

/* One finished tick. */
typedef struct tw_pulse_frame {
    uint64_t tick;
    int64_t duration_ns;
    uint32_t sync_points, structural_changes, commands, edits;
} tw_pulse_frame;

typedef struct tw_pulse_state {
    uint64_t tick, epoch;
    uint64_t overruns, ticks_dropped; /* Since the start. */
    bool paused;
} tw_pulse_state;

/* NULL when out of memory. */
tw_pulse *tw_pulse_create(void);
void tw_pulse_destroy(tw_pulse *pulse);

/* Says that the loop is alive. Call it at every turn of the loop, and at least every 250 ms, paused or not: after a
 * second without, the world counts as hung. A new epoch empties the frames. */
void tw_pulse_beat(tw_pulse *pulse, const tw_pulse_state *state);
void tw_pulse_record(tw_pulse *pulse, const tw_pulse_frame *frame);
/* Names the system that runs from now on, or none with NULL. The name must last until the next call. */
void tw_pulse_enter(tw_pulse *pulse, const char *system);

typedef struct tw_pulse_health {
    tw_pulse_state state;
    bool hung;
    int64_t silent_ns; /* Since the last beat. */
    char system[96];   /* The one running, or empty. */
} tw_pulse_health;

/* Any thread. */
tw_pulse_health tw_pulse_read_health(tw_pulse *pulse);
