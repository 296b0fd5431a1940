/* A room's side of its link to the host: it holds seats, and reports how it stands. The rest of this folder runs in the
 * host's process. */
#pragma once

#include "play/port.h"
#include "services/dispatcher.h"

typedef enum tw_room_role {
    TW_ROOM_FOR_MATCH,  /* Or to show its crash. */
    TW_ROOM_FOR_TRIAL,  /* It only starts, and does nothing outside itself. */
    TW_ROOM_FOR_OUTBOX, /* It opens the file of a room that has ended, paused, and stops once the outbox is empty. */
} tw_room_role;

/* It must outlive the server. */
typedef struct tw_room_desc {
    tw_room_role role;
    tw_room_terms terms;
    const char *module_path;    /* Of the code that the host has given it; NULL to load the desc's as usual. */
    int module_copy;            /* As for tw_game_adopt. */
    const tw_value *properties; /* For a new world to start with. */
} tw_room_desc;

typedef struct tw_room_link tw_room_link;

typedef struct tw_room_parts {
    tw_stage *stage;
    tw_play *play; /* NULL in a room that takes no players. */
    tw_rpc *rpc;
    tw_dispatcher *services; /* NULL in one that calls nobody. */
} tw_room_parts;

/* `is_new` says that the world did not come from a file. */
tw_room_link *tw_room_link_start(const tw_room_desc *desc, const tw_room_parts *parts, bool is_new,
                                 tw_problem *problem);
/* Sends a last status. Takes NULL. */
void tw_room_link_stop(tw_room_link *link);

/* For the rescuer's thread. `recording` may be -1. */
void tw_room_link_report_crash(const tw_value *report, int recording);
