/* A server's desc, checked and with its defaults filled in: all that a stage needs, with or without a server. */
#pragma once

#include <tickwire/server.h>

#include "loop/stage.h"
#include "process/spawner.h"

/* Every slice of the method table but those of the rpc folder. Ends with NULL. */
extern const tw_method_slice *const tw_server_slices[];

/* It points into itself, so it must stay where it is. */
typedef struct tw_settings {
    tw_stage_config config;
    tw_logger logger;
    tw_parameter *parameters;
} tw_settings;

/* Free the settings whatever the outcome. */
bool tw_settings_read(tw_settings *settings, const tw_server_desc *desc, tw_problem *problem);
void tw_settings_free(tw_settings *settings);

/* The game that a desc names. */
tw_game *tw_settings_load_game(const tw_server_desc *desc, tw_problem *problem);

/* Forks the process from which copies of the world are started. Call it before the server has a thread or a module. */
tw_spawner *tw_settings_start_spawner(const tw_settings *settings, const tw_server_desc *desc, tw_problem *problem);
