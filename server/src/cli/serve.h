/* What `tickwire serve` shares with `tickwire replay --serve`, and with a host and its rooms. */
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

/* All the groups of `serve`, and the one of zeros that ends them. */
#define TW_SERVE_FLAG_GROUPS 9
void tw_serve_list_flags(tw_serve_settings *settings, tw_flag_group groups[TW_SERVE_FLAG_GROUPS]);
/* Fills in what follows from the flags. */
void tw_serve_complete(tw_serve_settings *settings);
/* False for what counts as a wrong flag. */
bool tw_serve_check(const tw_serve_settings *settings, tw_problem *problem);
/* `play_url` may be NULL. */
void tw_serve_print_links(const char *url, const char *play_url);

/* Checks the settings, and runs a server until a signal. Returns the exit status. */
int tw_serve(tw_serve_settings *settings);
