/* What the command does about a crash: --on-crash, --crash-dir and --max-tick-seconds. */
#pragma once

#include "cli/handover.h"

#define TW_DEFAULT_CRASH_DIR_MB 1024

typedef enum tw_on_crash { TW_ON_CRASH_EXIT, TW_ON_CRASH_PAUSE, TW_ON_CRASH_RESTART } tw_on_crash;

typedef struct tw_crash_settings {
    tw_on_crash on_crash;
    double max_tick_seconds;
    const char *folder;
    uint32_t folder_mb;
} tw_crash_settings;

/* Start from all zeros but for `room`. It must outlive its server. */
typedef struct tw_supervisor {
    const tw_room_desc *room; /* NULL unless a host has started this process. */
    tw_crash_settings settings;
    const char *listen, *play_listen, *data; /* As the flags give them. */
    bool came_back;
    tw_handover handover; /* From the crash before, if it came back. */
} tw_supervisor;

/* Whether the settings can work with that desc. */
bool tw_crash_settings_check(const tw_crash_settings *settings, const tw_server_desc *desc, tw_problem *problem);

/* Creates the desc's server; or if this process has crashed before, the one that goes on from there. */
tw_server *tw_supervisor_start(tw_supervisor *supervisor, const tw_crash_settings *settings, tw_server_desc desc,
                               tw_failure *failure);
