/* A server's past, and all that rests on it: past worlds, searches, recordings, the world file, --verify and reloading.
 * For the simulation thread, but for tw_history_rescue. */
#pragma once

#include <tickwire/history.h>

#include "loop/stage.h"
#include "process/spawner.h"
#include "store/waiters.h"

typedef struct tw_history tw_history;

extern const tw_method_slice tw_history_methods;

/* What is left of the history of a world that crashed. */
typedef struct tw_rescued_history {
    int recording;      /* A file without a name, or -1; */
    tw_problem problem; /* and then why, if one was wanted. */
    bool file_is_whole; /* The world file has everything up to the crash. */
    bool is_recording;  /* As tw_history_is_recording. */
    uint64_t last_past; /* A client may still hold a past world's id, which must not come to mean another. */
} tw_rescued_history;

/* How the world that was recovered from a file differs from the one that wrote it. All zeros if it does not. */
typedef struct tw_divergence {
    uint64_t tick; /* The first that is not known to be the same. */
    char message[TW_MAX_MESSAGE];
} tw_divergence;

/* Before tw_rpc_start. It opens the world file or the recording, and if that has a world, swaps it into `live`.
 * `rescued` is NULL but in a server that comes back from a crash. Its desc may name both: it then starts from the
 * recording, and goes on writing to the world file. */
tw_history *tw_history_create(const tw_history_desc *desc, const tw_rescued_history *rescued, tw_stage *live,
                              tw_rpc *rpc, tw_spawner *spawner, tw_problem *problem);

/* Whether the live world came from a file. If not, populate it and then call tw_history_begin. */
bool tw_history_is_restored(const tw_history *history);
bool tw_history_begin(tw_history *history, tw_problem *problem);
/* Whether its world is that of a recording that is only being looked at. A comeback does not change that. */
bool tw_history_is_recording(const tw_history *history);
/* It lasts as long as the history. */
const tw_divergence *tw_history_divergence(const tw_history *history);

/* With a world file, and between ticks: has all so far written to it, and tells the waiter. */
void tw_history_flush(tw_history *history, tw_waiter waiter);

/* After tw_rpc_stop, and just before the live stage goes. It ends every thread, and writes a last checkpoint. False
 * if the world file lacks something. */
bool tw_history_destroy(tw_history *history);

/* For the rescuer's thread: ends the world file with the crash, and makes a recording that ends likewise. */
tw_rescued_history tw_history_rescue(tw_history *history, const tw_value *report, bool wants_recording);
