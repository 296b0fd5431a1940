/* The player port, as the rest of the server sees it. It takes part in the live stage's life through its hooks. */
#pragma once

#include <tickwire/play_port.h>

#include "loop/stage.h"
#include "play/ticket.h"

typedef struct tw_play tw_play;

/* The method and the topic about players. They work on any stage, with or without a port. */
extern const tw_method_slice tw_play_slice;

/* Opens the port, and adds its hooks and metrics. Once the world is populated or restored, and before tw_rpc_start. */
tw_play *tw_play_create(const tw_play_port_desc *desc, tw_room_terms room, tw_stage *stage, tw_rpc *rpc,
                        tw_problem *problem);
/* Tells the players, and closes the port. After tw_rpc_stop, while the stage is still there. */
void tw_play_destroy(tw_play *play);

/* These two take NULL, and are safe on any thread. */
const char *tw_play_url(const tw_play *play);
uint32_t tw_play_count_players(tw_play *play);

/* ---- For a host and its rooms ---- */

/* A listener for that port, but for its handlers. */
tw_listener_desc tw_play_describe_port(const tw_play_port_desc *port, const tw_logger *logger);
/* Whether the port has any way to let a player in. */
bool tw_play_admits_anyone(const tw_play_port_desc *port);
/* The folder that it serves, or NULL. Takes NULL. */
const char *tw_play_files(const tw_play *play);

typedef struct tw_play_occupancy {
    uint32_t connected;
    uint32_t slots; /* Those, and the players who are waited for. */
    uint32_t seats; /* That are held. */
} tw_play_occupancy;

tw_play_occupancy tw_play_read_occupancy(tw_play *play);
/* Holds a seat for so many nanoseconds for each of an array of names that has no slot; or else for none of them. */
bool tw_play_hold_seats(tw_play *play, const tw_value *players, int64_t duration, tw_problem *refusal);
/* While it is locked, a newcomer needs a seat, and none is given out. */
void tw_play_lock(tw_play *play, bool locked);
