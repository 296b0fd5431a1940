/* The public API of server.h. This is where the server's parts are put together, and taken apart in reverse. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tickwire/inspect.h>
#include <tickwire/server.h>

#include "agones/lifecycle.h"
#include "app/gauges.h"
#include "app/settings.h"
#include "app/supervised.h"
#include "base/metrics.h"
#include "loop/hooks.h"
#include "loop/pace.h"
#include "play/port.h"
#include "scene/scene.h"
#include "services/dispatcher.h"
#include "services/endpoint.h"

struct tw_server {
    tw_settings settings;
    tw_supervision supervision; /* All zeros for none. */
    tw_logger crash_logger;
    atomic_bool is_serving; /* It has started, and is not being destroyed. */
    tw_spawner *spawner;
    tw_stage *stage;
    tw_heartbeat *heartbeat;
    tw_rpc *rpc;
    tw_history *history;
    tw_play *play;
    tw_dispatcher *services;
    tw_lifecycle *agones;
    tw_room_link *room_link;
    tw_gauges gauges;
    uint32_t shutdown_tags; /* Before the tick under way. */
};

static void take_log_line(void *events, tw_verbosity level, const char *message) {
    tw_events_add(events, (tw_event){.kind = "log", .level = level}, message);
}

static uint64_t count_crashes(const tw_server *server) {
    return server->supervision.previous ? server->supervision.previous->crashes : 0;
}

static void write_metrics(void *server, tw_bytes *out) {
    tw_metrics_counter(out, "crashes_total", "Crashes that this process has come back from.",
                       (double)count_crashes(server));
}

/* On the rescuer's thread. */
static void on_crash(void *context, tw_value *report) {
    tw_server *server = context;
    const tw_supervision *supervision = &server->supervision;
    if (!server->is_serving) {
        if (supervision->room) tw_room_link_report_crash(report, -1);
        return;
    }
    const tw_game *game = tw_stage_game(server->stage);
    tw_remains remains = {.history = tw_history_rescue(server->history, report, supervision->wants_recording),
                          .module_copy = game->copy,
                          .epoch = tw_stage_inspect(server->stage).epoch,
                          .crashes = count_crashes(server) + 1,
                          .spawner_process = tw_spawner_process(server->spawner),
                          .was_paused = tw_stage_is_paused(server->stage)};
    memcpy(remains.module_path, game->path, sizeof game->path);
    if (supervision->room) tw_room_link_report_crash(report, remains.history.recording);
    if (supervision->on_crash) supervision->on_crash(supervision->context, server, report, &remains);
}

/* The server before also leaves the forks of its long reads. One that is still dying is left for the next comeback. */
static void reap_children(const tw_remains *previous) {
    tw_spawner_await(previous->spawner_process);
    while (waitpid(-1, NULL, WNOHANG) > 0) continue;
}

/* A program that may not fork still gets a server, though one without copies. */
static void start_spawner(tw_server *server, const tw_server_desc *desc) {
    if (server->supervision.previous) reap_children(server->supervision.previous);
    tw_problem problem;
    server->spawner = tw_settings_start_spawner(&server->settings, desc, &problem);
    if (!server->spawner) tw_logger_write(&server->settings.logger, TW_VERBOSITY_WARN, "%s", problem.message);
}

static bool start_rescuer(tw_server *server, tw_problem *problem) {
    /* Without the tap, which takes a lock and frees memory of the thread that crashed. */
    server->crash_logger = server->settings.logger;
    tw_rescuer_desc desc = {.catches_signals = server->supervision.on_crash != NULL,
                            .max_seconds = server->supervision.max_tick_seconds,
                            .logger = &server->crash_logger,
                            .on_crash = on_crash,
                            .context = server};
    server->settings.config.rescuer = tw_rescuer_start(&desc, problem);
    return server->settings.config.rescuer != NULL;
}

static void announce_comeback(tw_stage *stage) {
    const char *crash = tw_value_get_text(tw_stage_crash(stage), "message", NULL);
    if (crash) tw_stage_report(stage, (tw_event){.kind = "log", .level = TW_VERBOSITY_ERROR}, "%s", crash);
    bool paused = tw_stage_is_paused(stage);
    tw_logger_write(tw_stage_logger(stage), TW_VERBOSITY_WARN, "came back at the end of tick %" PRIu64 ", %s",
                    tw_world_inspect(tw_stage_world(stage)).tick,
                    paused ? "paused: mend the code or the world, and resume" : "and goes on");
}

static tw_game *load_game(const tw_server *server, const tw_server_desc *desc, tw_problem *problem) {
    const tw_remains *previous = server->supervision.previous;
    const tw_room_desc *room = server->supervision.room;
    if (previous && *previous->module_path) return tw_game_adopt(previous->module_path, previous->module_copy, problem);
    if (room && room->module_path) return tw_game_adopt(room->module_path, room->module_copy, problem);
    return tw_settings_load_game(desc, problem);
}

static bool create_stage(tw_server *server, const tw_server_desc *desc, tw_problem *problem) {
    server->heartbeat = tw_heartbeat_create();
    if (!server->heartbeat) return tw_problem_set(problem, "out of memory");
    const tw_remains *previous = server->supervision.previous;
    tw_game *game = load_game(server, desc, problem);
    if (!game) return false;
    tw_stage_desc stage = {.config = &server->settings.config,
                           .game = game,
                           .epoch = previous ? previous->epoch : 1,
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
                        .logger = &server->settings.logger,
                        .world_bytes = server->settings.config.world.memory_limit};
    return (server->rpc = tw_rpc_create(&port, problem)) != NULL;
}

static bool call_populate(tw_world *world, tw_problem *problem) {
    tw_crash_enter_hook("populate", NULL);
    tw_error error = tw_module_populate(world);
    tw_crash_leave_hook();
    return !error || tw_problem_set(problem, "the module could not start: %s", tw_world_last_error(world).message);
}

/* A scene adds to what the module creates, unless it is a whole world itself. */
static bool populate(tw_stage *stage, const char *scene_path, tw_problem *problem) {
    tw_scene_text scene = {0};
    tw_stage_mute(stage, true);
    bool good = !scene_path || tw_scene_text_read(&scene, scene_path, problem);
    if (good && !tw_value_get_bool(scene.scene, "complete", false))
        good = call_populate(tw_stage_world(stage), problem);
    good = good &&
           (!scene_path || tw_scene_text_import(&scene, tw_stage_world(stage), tw_stage_entity_limit(stage), problem));
    tw_stage_mute(stage, false);
    tw_scene_text_free(&scene);
    return good;
}

/* The world comes from a file, or is new. */
static bool create_world(tw_server *server, const tw_server_desc *desc, tw_problem *problem) {
    const tw_remains *previous = server->supervision.previous;
    tw_history *history = tw_history_create(&desc->history, previous ? &previous->history : NULL, server->stage,
                                            server->rpc, server->spawner, problem);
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

static void end_match(tw_server *server) {
    if (!tw_dispatcher_delays_end(server->services)) tw_server_stop(server);
}

static void check_shutdown_tags(void *context, tw_stage *stage) {
    tw_server *server = context;
    if (count_shutdown_tags(tw_stage_world(stage)) <= server->shutdown_tags) return;
    tw_logger_write(&server->settings.logger, TW_VERBOSITY_INFO, "the game has asked to shut down");
    end_match(server);
}

static void judge_restored_world(tw_server *server) {
    tw_stage *stage = server->stage;
    const tw_divergence *divergence = tw_history_divergence(server->history);
    if (divergence->tick) tw_stage_set_divergence(stage, divergence->tick, divergence->message);
    if (!tw_stage_has_tag(stage, &tw_shutdown_type)) return;
    tw_stage_pause(stage, 0);
    if (server->supervision.room) return;
    tw_logger_write(tw_stage_logger(stage), TW_VERBOSITY_WARN,
                    "the match has ended, as an entity has the tag Shutdown, so it opens paused; a new match needs a "
                    "new world file");
}

static bool open_to_players(tw_server *server, const tw_play_port_desc *desc, tw_problem *problem) {
    if (!desc->listen) return true;
    const tw_room_desc *room = server->supervision.room;
    server->play = tw_play_create(desc, room ? room->terms : (tw_room_terms){0}, server->stage, server->rpc, problem);
    server->settings.config.play_url = tw_play_url(server->play);
    return server->play != NULL;
}

/* A room answers to its host, and any other server to Agones, if that is there. */
static bool join_cluster(tw_server *server, tw_problem *problem) {
    const tw_room_desc *room = server->supervision.room;
    if (!room) return tw_lifecycle_start(&server->agones, server->stage, server->supervision.previous != NULL, problem);
    tw_room_parts parts = {server->stage, server->play, server->rpc, server->services};
    server->room_link = tw_room_link_start(room, &parts, !tw_history_is_restored(server->history), problem);
    return server->room_link != NULL;
}

static void flush_history(void *history, tw_waiter waiter) { tw_history_flush(history, waiter); }

static bool is_room_for(const tw_server *server, tw_room_role role) {
    return server->supervision.room && server->supervision.room->role == role;
}

static bool check_services(const tw_services_desc *desc, tw_problem *problem) {
    tw_endpoints endpoints = {0};
    bool good = tw_endpoints_read(&endpoints, desc, problem);
    tw_endpoints_free(&endpoints);
    return good;
}

/* A recording that is only being looked at is a past world, and calls nobody. Nor does a host's trial. */
static bool open_to_services(tw_server *server, const tw_server_desc *desc, tw_problem *problem) {
    if (tw_history_is_recording(server->history)) return true;
    if (is_room_for(server, TW_ROOM_FOR_TRIAL)) return check_services(&desc->services, problem);
    tw_dispatcher_desc services = {.services = desc->services,
                                   .stage = server->stage,
                                   .rpc = server->rpc,
                                   .flush = desc->history.data ? flush_history : NULL,
                                   .context = server->history,
                                   .is_last_start = is_room_for(server, TW_ROOM_FOR_OUTBOX)};
    server->services = tw_dispatcher_create(&services, problem);
    return server->services != NULL;
}

/* Whether a room has been started from its file with nothing left to do but to empty its outbox. */
static bool is_room_over(const tw_server *server, const tw_server_desc *desc) {
    bool is_from_file = tw_history_is_restored(server->history) && !desc->history.recording;
    return is_room_for(server, TW_ROOM_FOR_OUTBOX) || (is_room_for(server, TW_ROOM_FOR_MATCH) && is_from_file &&
                                                       tw_stage_has_tag(server->stage, &tw_shutdown_type));
}

static bool start(tw_server *server, const tw_server_desc *desc, tw_problem *problem) {
    if (!tw_settings_read(&server->settings, desc, problem)) return false;
    if (server->supervision.room) server->settings.logger.room = server->supervision.room->terms.name;
    start_spawner(server, desc);
    if (!start_rescuer(server, problem) || !create_stage(server, desc, problem) || !create_port(server, desc, problem))
        return false;
    tw_stage *stage = server->stage;
    if (!create_world(server, desc, problem)) return false;
    if (tw_history_is_restored(server->history)) judge_restored_world(server);

    tw_stage_attach(stage, TW_HOOKS_SHUTDOWN,
                    &(tw_stage_hooks){.context = server,
                                      .before_tick = note_shutdown_tags,
                                      .after_tick = check_shutdown_tags,
                                      .on_swap = note_shutdown_tags});
    if (!open_to_players(server, &desc->play, problem)) return false;
    if (!open_to_services(server, desc, problem)) return false;
    tw_gauges_attach(&server->gauges, stage, server->rpc);
    tw_rpc_add_metrics(server->rpc, write_metrics, server);
    tw_stage_beat(stage);
    if (server->supervision.previous) announce_comeback(stage);
    if (is_room_over(server, desc)) end_match(server);
    else if (!is_room_for(server, TW_ROOM_FOR_TRIAL) && !tw_history_is_recording(server->history))
        tw_stage_go_live(stage);
    server->is_serving = tw_rpc_start(server->rpc, problem) && join_cluster(server, problem);
    return server->is_serving;
}

tw_server *tw_server_create(const tw_server_desc *desc, tw_failure *failure) {
    return tw_server_create_supervised(desc, NULL, failure);
}

tw_server *tw_server_create_supervised(const tw_server_desc *desc, const tw_supervision *supervision,
                                       tw_failure *failure) {
    tw_problem problem = {.message = "out of memory"};
    tw_server *server = calloc(1, sizeof *server);
    if (server) tw_gauges_init(&server->gauges);
    if (server && supervision) server->supervision = *supervision;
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

bool tw_server_finish(tw_server *server) {
    if (!server) return true;
    server->is_serving = false;
    tw_room_link_stop(server->room_link);
    if (server->rpc) tw_rpc_stop(server->rpc);
    tw_play_destroy(server->play);
    bool delivered = tw_dispatcher_stop(server->services);
    bool saved = tw_history_destroy(server->history);
    tw_dispatcher_destroy(server->services);
    tw_spawner_stop(server->spawner);
    tw_lifecycle_stop(server->agones); /* Agones may end the pod at once, so all that must last is done by now. */
    server->settings.logger.tap = NULL;
    tw_stage_destroy(server->stage);
    if (server->rpc) tw_rpc_destroy(server->rpc);
    if (server->heartbeat) tw_heartbeat_destroy(server->heartbeat);
    tw_gauges_free(&server->gauges);
    tw_rescuer_stop(server->settings.config.rescuer);
    tw_settings_free(&server->settings);
    free(server);
    return saved && delivered;
}

void tw_server_destroy(tw_server *server) { tw_server_finish(server); }

void tw_server_run(tw_server *server) { tw_stage_run(server->stage); }

bool tw_server_tick(tw_server *server) { return tw_stage_turn(server->stage); }

void tw_server_stop(tw_server *server) { tw_stage_quit(server->stage); }

void tw_server_rescue(tw_server *server) { tw_rescuer_call(server->settings.config.rescuer); }

const tw_logger *tw_server_crash_logger(const tw_server *server) { return &server->crash_logger; }

tw_world *tw_server_world(const tw_server *server) { return tw_stage_world(server->stage); }

const char *tw_server_url(const tw_server *server) { return tw_rpc_url(server->rpc); }

const char *tw_server_play_url(const tw_server *server) { return tw_play_url(server->play); }
