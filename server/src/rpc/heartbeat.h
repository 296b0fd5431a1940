/* The live world's signs of life. The simulation thread writes them; the network thread makes the `frames` stream,
 * /healthz and the tick's metrics from them, and so keeps answering while a system hangs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <tickwire/codec.h>

typedef struct tw_heartbeat tw_heartbeat;

/* One finished tick. */
typedef struct tw_heartbeat_frame {
    uint64_t tick;
    int64_t duration_ns;
    int64_t cpu_ns; /* The thread's, since the tick before; 0 if not known. tw_heartbeat_record fills it in. */
    uint32_t sync_points, structural_changes, commands, edits;
} tw_heartbeat_frame;

typedef struct tw_heartbeat_state {
    uint64_t tick, epoch;
    uint64_t overruns, ticks_dropped; /* Since the start. */
    bool paused;
} tw_heartbeat_state;

/* NULL when out of memory. */
tw_heartbeat *tw_heartbeat_create(void);
void tw_heartbeat_destroy(tw_heartbeat *heartbeat);

/* Says that the loop is alive. Call it at every turn of the loop, and at least every 250 ms, paused or not: after a
 * second without, the world counts as hung. A new epoch empties the frames. */
void tw_heartbeat_beat(tw_heartbeat *heartbeat, const tw_heartbeat_state *state);
void tw_heartbeat_record(tw_heartbeat *heartbeat, const tw_heartbeat_frame *frame);
/* Says how to learn which system is running: `running` returns its name or NULL, and is called on other threads. Once
 * this returns, the function and context given before are no longer in use. */
void tw_heartbeat_set_source(tw_heartbeat *heartbeat, const char *(*running)(void *context), void *context);

typedef struct tw_heartbeat_health {
    tw_heartbeat_state state;
    bool hung;
    int64_t silent_ns; /* Since the last beat. */
    char system[128];  /* While hung: the one running, or empty. */
} tw_heartbeat_health;

/* Any thread. */
tw_heartbeat_health tw_heartbeat_read_health(tw_heartbeat *heartbeat);

/* The rest is for this folder. */

/* Copies up to `capacity` frames from number `*cursor` on, or the newest if there are more, and moves the cursor past
 * them. Returns how many it copied, and adds those that it passed over to `*dropped`. */
size_t tw_heartbeat_read_frames(tw_heartbeat *heartbeat, uint64_t *cursor, tw_heartbeat_frame *frames, size_t capacity,
                                uint64_t *dropped);
void tw_heartbeat_write_metrics(tw_heartbeat *heartbeat, tw_bytes *out);
