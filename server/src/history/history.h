/* A server's past, and all that rests on it: past worlds, blame, recordings, the world file, --verify and reloading.
 * For the simulation thread, but for tw_history_rescue. */
#pragma once

#include <tickwire/history.h>

#include "loop/stage.h"

typedef struct tw_history tw_history;

extern const tw_method_slice tw_history_methods;

/* Before tw_rpc_start. It opens the world file or the recording, and if that has a world, swaps it into `live`. */
tw_history *tw_history_create(const tw_history_desc *desc, tw_stage *live, tw_rpc *rpc, tw_problem *problem);

/* Whether the live world came from a file. If not, populate it and then call tw_history_begin. */
bool tw_history_is_restored(const tw_history *history);
bool tw_history_begin(tw_history *history, tw_problem *problem);

/* After tw_rpc_stop, and just before the live stage goes. It ends every thread, and writes a last checkpoint. */
void tw_history_destroy(tw_history *history);

/* See tw_server_rescue. */
void tw_history_rescue(tw_history *history);
