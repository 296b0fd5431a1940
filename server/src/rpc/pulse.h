/* The live world's signs of life. The simulation thread writes them; the network thread makes the `frames` stream,
 * /healthz and the tick's metrics from them, and so keeps answering while a system hangs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <tickwire/codec.h>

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
/* Says how to learn which system is running: `running` returns its name or NULL, and is called on other threads. Once
 * this returns, the function and context given before are no longer in use. */
void tw_pulse_watch(tw_pulse *pulse, const char *(*running)(void *context), void *context);

typedef struct tw_pulse_health {
    tw_pulse_state state;
    bool hung;
    int64_t silent_ns; /* Since the last beat. */
    char system[128];  /* While hung: the one running, or empty. */
} tw_pulse_health;

/* Any thread. */
tw_pulse_health tw_pulse_read_health(tw_pulse *pulse);

/* The rest is for this folder. */

/* Copies up to `capacity` frames from number `*cursor` on, or the newest if there are more, and moves the cursor past
 * them. Returns how many it copied, and adds those that it passed over to `*dropped`. */
size_t tw_pulse_read_frames(tw_pulse *pulse, uint64_t *cursor, tw_pulse_frame *frames, size_t capacity,
                            uint64_t *dropped);
void tw_pulse_write_metrics(tw_pulse *pulse, tw_bytes *out);
