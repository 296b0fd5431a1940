/* A server that has its process to itself: it catches crashes and hangs, and can take up where a crashed one left off.
 * This is for the command. A program that embeds a server has tw_server_rescue. */
#pragma once

#include <limits.h>
#include <tickwire/server.h>

#include "history/history.h"
#include "host/room_link.h"

/* What a crashed server leaves. It has no pointers, so it can outlive the program's image. */
typedef struct tw_remains {
    tw_rescued_history history;
    char module_path[PATH_MAX];
    int module_copy;     /* A descriptor of the very code that was running, or -1. */
    int spawner_process; /* It ends with the image, and is then to be waited for. */
    uint64_t epoch;
    uint64_t crashes; /* Of this process, this one included. */
    bool was_paused;
} tw_remains;

typedef struct tw_supervision {
    double max_tick_seconds; /* 0 for no limit. */
    bool wants_recording;
    /* Runs on the rescuer's thread, once the crash is logged and the world file written, and need not return. It does
     * not run for a crash while the server starts or is destroyed. */
    void (*on_crash)(void *context, const tw_server *server, const tw_value *report, const tw_remains *remains);
    void *context;
    /* Those of the server before, or NULL. The desc's `history.recording` may then stand beside `history.data`. */
    const tw_remains *previous;
    const tw_room_desc *room; /* NULL unless the server is a room of a host. */
} tw_supervision;

/* tw_server_create, with supervision unless that is NULL. */
tw_server *tw_server_create_supervised(const tw_server_desc *desc, const tw_supervision *supervision,
                                       tw_failure *failure);

/* tw_server_destroy. False, which is logged, if the world file lacks something, or a durable call is lost. */
bool tw_server_finish(tw_server *server);

/* The log, for `on_crash` to write to. */
const tw_logger *tw_server_crash_logger(const tw_server *server);
