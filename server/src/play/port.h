/* The player port, as the rest of the server sees it. It takes part in the live stage's life through its hooks. */
#pragma once

#include <tickwire/play_port.h>

#include "loop/stage.h"

typedef struct tw_play tw_play;

/* The method and the topic about players. They work on any stage, with or without a port. */
extern const tw_method_slice tw_play_slice;

/* Opens the port, and adds its hooks and metrics. Once the world is populated or restored, and before tw_rpc_start. */
tw_play *tw_play_create(const tw_play_port_desc *desc, tw_stage *stage, tw_rpc *rpc, tw_problem *problem);
/* Tells the players, and closes the port. After tw_rpc_stop, while the stage is still there. */
void tw_play_destroy(tw_play *play);

/* These two take NULL, and are safe on any thread. */
const char *tw_play_url(const tw_play *play);
uint32_t tw_play_count_players(tw_play *play);
