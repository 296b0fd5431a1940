/* A host: many rooms behind one pair of ports, each a server in a process of its own. It runs no game code itself. */
#pragma once

#include <tickwire/server.h>

#include "base/problem.h"
#include "rpc/method.h"

/* Zero has no special meaning but where it says so. */
typedef struct tw_host_limits {
    uint32_t rooms;
    uint32_t room_players;
    uint32_t room_memory_mb;
    uint32_t rooms_per_player, rooms_per_address;
    double seat_seconds;
    double empty_seconds; /* 0 for no limit. */
    double crashed_seconds;
    double drain_seconds;
} tw_host_limits;

/* All that it points to must outlive the host. */
typedef struct tw_host_desc {
    const char *const *modules; /* Ends with NULL. */
    /* Gives the ports, the tickets and the log. `history.data` is a folder. */
    const tw_server_desc *server;
    const tw_value *flags;  /* From tw_flags_save, for each room. */
    const char *public_url; /* The play link as players reach it; or NULL. */
    uint32_t crashes_mb;    /* What the recordings of the crashed rooms that are listed may take. */
    tw_host_limits limits;
} tw_host_desc;

typedef struct tw_host tw_host;

/* Tries each module in a room, opens the ports, and starts the rooms of the data folder. */
tw_host *tw_host_create(const tw_host_desc *desc, tw_problem *problem);
/* Returns once the host has been stopped and its last room has ended. On the thread that created it. */
void tw_host_run(tw_host *host);
void tw_host_destroy(tw_host *host);

/* Takes no more matches, and gives the running ones `drain_seconds`. Safe in a signal handler. */
void tw_host_stop(tw_host *host);

const char *tw_host_url(const tw_host *host);
const char *tw_host_play_url(const tw_host *host);
