/* What `tickwire serve` shares with `tickwire replay --serve`. */
#pragma once

#include <tickwire/server.h>

#include "base/flags.h"
#include "cli/supervisor.h"

typedef struct tw_serve_settings {
    tw_server_desc desc;
    tw_crash_settings crash;
    int log_format; /* 0 for text, 1 for JSON. */
} tw_serve_settings;

/* These fill a tw_serve_settings. */
extern const tw_flag tw_serve_access_flags[], tw_serve_limit_flags[], tw_serve_log_flags[];

/* Checks the settings, and runs a server until a signal. Returns the exit status. */
int tw_serve(tw_serve_settings *settings);
