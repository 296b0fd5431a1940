/* The public API of server.h. This is where the server's parts are put together, and taken apart in reverse. */
#include <stdio.h>
#include <stdlib.h>
#include <tickwire/server.h>

#include "agones/lifecycle.h"
#include "app/gauges.h"
#include "app/settings.h"
#include "history/history.h"
#include "loop/hooks.h"
#include "loop/pace.h"
#include "play/port.h"
#include "scene/scene.h"

struct tw_server {
    tw_settings settings;
    tw_stage *stage;
    tw_heartbeat *heartbeat;
    tw_rpc *rpc;
    tw_history *history;
    tw_play *play;
    tw_lifecycle *agones;
    tw_gauges gauges;
    uint32_t shutdown_tags; /* Before the tick under way. */
};

static void take_log_line(void *events, tw_verbosity level, const char *message) {
    tw_events_add(events, (tw_event){.kind = "log", .level = level}, message);
}

static bool create_stage(tw_server *server, const tw_server_desc *desc, tw_problem *problem) {
    server->heartbeat = tw_heartbeat_create();
    if (!server->heartbeat) return tw_problem_set(problem, "out of memory");
    tw_game *game = tw_settings_load_game(desc, problem);
    if (!game) return false;
    tw_stage_desc stage = {.config = &server->settings.config,
                           .game = game,
                           .epoch = 1,
                           .heartbeat = server->heartbeat,
                           .running = !desc->paused};
    server->stage = tw_stage_create(&stage, problem);
    tw_game_release(game);
    if (!server->stage) return false;
    server->settings.logger.tap = take_log_line;
    server->settings.logger.context = tw_stage_events(server->stage);
    return true;
}

static bool create_port(tw_server *server, const tw_server_desc *desc, tw_problem *problem) {
    tw_rpc_desc port = {.access = desc->access,
                        .slices = tw_server_slices,
                        .inbox = tw_stage_inbox(server->stage),
                        .heartbeat = server->heartbeat,
                        .logger = &server->settings.logger};
    return (server->rpc = tw_rpc_create(&port, problem)) != NULL;
}

/* A scene adds to what the module creates, unless it is a whole world itself. */
static bool populate(tw_stage *stage, const char *scene_path, tw_problem *problem) {
    tw_scene_text scene = {0};
    tw_stage_mute(stage, true);
    bool good = !scene_path || tw_scene_text_read(&scene, scene_path, problem);
    if (good && !tw_value_get_bool(scene.scene, "complete", false) &&
        tw_module_populate(tw_stage_world(stage)) != TW_OK)
        good = tw_problem_set(problem, "the module could not start: %s",
                              tw_world_last_error(tw_stage_world(stage)).message);
    good = good &&
           (!scene_path || tw_scene_text_import(&scene, tw_stage_world(stage), tw_stage_entity_limit(stage), problem));
    tw_stage_mute(stage, false);
    tw_scene_text_free(&scene);
    return good;
}

/* The world comes from a file, or is new. */
static bool create_world(tw_server *server, const tw_server_desc *desc, tw_problem *problem) {
    tw_history *history = tw_history_create(&desc->history, server->stage, server->rpc, problem);
    server->history = history;
    if (!history || tw_history_is_restored(history)) return history != NULL;
    if (!populate(server->stage, desc->scene, problem)) return false;
    tw_stage_settle(server->stage);
    return tw_history_begin(history, problem);
}

static uint32_t count_shutdown_tags(const tw_world *world) {
    const tw_type *tag = tw_type_find(world, tw_shutdown_type.name);
    return tag ? tw_type_count_entities(world, tag) : 0;
}

static void note_shutdown_tags(void *context, tw_stage *stage) {
    ((tw_server *)context)->shutdown_tags = count_shutdown_tags(tw_stage_world(stage));
}

static void check_shutdown_tags(void *context, tw_stage *stage) {
    tw_server *server = context;
    if (count_shutdown_tags(tw_stage_world(stage)) <= server->shutdown_tags) return;
    tw_logger_write(&server->settings.logger, TW_VERBOSITY_INFO, "the game has asked to shut down");
    tw_server_stop(server);
}

static bool open_to_players(tw_server *server, const tw_play_port_desc *desc, tw_problem *problem) {
    if (!desc->listen) return true;
    server->play = tw_play_create(desc, server->stage, server->rpc, problem);
    server->settings.config.play_url = tw_play_url(server->play);
    return server->play != NULL;
}

static bool start(tw_server *server, const tw_server_desc *desc, tw_problem *problem) {
    if (!tw_settings_read(&server->settings, desc, problem) || !create_stage(server, desc, problem) ||
        !create_port(server, desc, problem))
        return false;
    tw_stage *stage = server->stage;
    if (!create_world(server, desc, problem)) return false;

    tw_stage_attach(stage, TW_HOOKS_SHUTDOWN,
                    &(tw_stage_hooks){.context = server,
                                      .before_tick = note_shutdown_tags,
                                      .after_tick = check_shutdown_tags,
                                      .on_swap = note_shutdown_tags});
    if (!open_to_players(server, &desc->play, problem)) return false;
    tw_gauges_attach(&server->gauges, stage, server->rpc);
    tw_stage_beat(stage);
    return tw_rpc_start(server->rpc, problem) && tw_lifecycle_start(&server->agones, stage, problem);
}

tw_server *tw_server_create(const tw_server_desc *desc, tw_failure *failure) {
    tw_problem problem = {.message = "out of memory"};
    tw_server *server = calloc(1, sizeof *server);
    if (server) tw_gauges_init(&server->gauges);
    if (server && start(server, desc ? desc : &(tw_server_desc){0}, &problem)) return server;
    if (failure) {
        failure->error = server ? TW_ERROR_INVALID : TW_ERROR_NO_MEMORY;
        snprintf(failure->message, sizeof failure->message, "%s", problem.message);
    } else {
        tw_logger_write(server ? &server->settings.logger : &(tw_logger){0}, TW_VERBOSITY_ERROR, "%s", problem.message);
    }
    tw_server_destroy(server);
    return NULL;
}

void tw_server_destroy(tw_server *server) {
    if (!server) return;
    if (server->rpc) tw_rpc_stop(server->rpc);
    tw_play_destroy(server->play);
    tw_history_destroy(server->history);
    tw_lifecycle_stop(server->agones); /* Agones may end the pod at once, so all that must last is done by now. */
    server->settings.logger.tap = NULL;
    tw_stage_destroy(server->stage);
    if (server->rpc) tw_rpc_destroy(server->rpc);
    if (server->heartbeat) tw_heartbeat_destroy(server->heartbeat);
    tw_gauges_free(&server->gauges);
    tw_settings_free(&server->settings);
    free(server);
}

void tw_server_run(tw_server *server) { tw_stage_run(server->stage); }

bool tw_server_tick(tw_server *server) { return tw_stage_turn(server->stage); }

void tw_server_stop(tw_server *server) { tw_stage_quit(server->stage); }

void tw_server_rescue(tw_server *server) { tw_history_rescue(server->history); }

tw_world *tw_server_world(const tw_server *server) { return tw_stage_world(server->stage); }

const char *tw_server_url(const tw_server *server) { return tw_rpc_url(server->rpc); }

const char *tw_server_play_url(const tw_server *server) { return tw_play_url(server->play); }
