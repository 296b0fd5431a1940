/* Creates, swaps and describes stages, and carries each world's log to its stage. */
#include "loop/stage.h"

#include <assert.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickwire/inspect.h>

#include "base/clock.h"
#include "loop/journal.h"
#include "loop/stream.h"
#include "watch/breakpoints.h"

#define PROTOCOL_VERSION 1
/* A system that logs for every entity must not make the tick wait for a terminal. */
#define MAX_LINES_A_SECOND 200

/* A world's log context. It follows the world from one stage to another. */
typedef struct tw_world_log {
    tw_stage *stage;
    bool muted, replaying;
    int64_t second;
    uint32_t lines;
} tw_world_log;

/* For what is an event already, which the tap would add again. */
static tw_logger untapped_logger(const tw_stage *stage) {
    tw_logger logger = *stage->config->logger;
    logger.tap = NULL;
    return logger;
}

static void print_line(tw_world_log *log, tw_logger_level level, const tw_log_entry *entry) {
    tw_logger logger = untapped_logger(log->stage);
    if (log->replaying || level < logger.level) return;
    int64_t second = tw_monotonic_ns() / TW_SECOND;
    if (second != log->second) log->lines = 0;
    log->second = second;
    if (++log->lines <= MAX_LINES_A_SECOND)
        tw_logger_write(&logger, level, "%s%s%s", entry->system ? entry->system : "", entry->system ? ": " : "",
                        entry->message);
    else if (log->lines == MAX_LINES_A_SECOND + 1)
        tw_logger_write(&logger, TW_LOGGER_WARN, "over %d lines a second from the world: the rest are left out here",
                        MAX_LINES_A_SECOND);
}

static void take_log_entry(void *context, const tw_log_entry *entry) {
    tw_world_log *log = context;
    if (log->muted && entry->error) return;
    tw_logger_level level = entry->level == TW_LOG_ERROR     ? TW_LOGGER_ERROR
                            : entry->level == TW_LOG_WARNING ? TW_LOGGER_WARN
                                                             : TW_LOGGER_INFO;
    tw_event event = {
        .kind = entry->skipped_command ? "command_failed" : "log", .level = level, .system = entry->system};
    tw_events_add(log->stage->events, event, entry->message);
    /* Two systems that destroy one entity are routine in a game. */
    print_line(log, entry->skipped_command ? TW_LOGGER_DEBUG : level, entry);
}

static bool create_world(tw_stage *stage, const tw_stage_desc *desc, tw_problem *problem) {
    tw_world_desc world = desc->config->world;
    world.log = take_log_entry;
    world.log_context = stage->log;
    if (desc->workers) world.workers = desc->workers;
    *stage->log = (tw_world_log){.stage = stage, .replaying = desc->replaying};
    if (!(stage->world = tw_world_create(&world))) return tw_problem_set(problem, "the world could not be created");
    tw_world_set_replaying(stage->world, desc->replaying);

    tw_stage_mute(stage, true);
    tw_error error = tw_module_setup(stage->world, stage->game->module);
    tw_stage_mute(stage, false);
    if (error)
        return tw_problem_set(problem, "the module's setup failed: %s", tw_world_last_error(stage->world).message);
    return (stage->breakpoints = tw_breakpoints_create(stage->world)) || tw_problem_set(problem, "out of memory");
}

tw_stage *tw_stage_create(const tw_stage_desc *desc, tw_problem *problem) {
    tw_problem_set(problem, "out of memory");
    tw_stage *stage = malloc(sizeof *stage);
    if (!stage) return NULL;
    *stage = (tw_stage){.config = desc->config,
                        .id = desc->id,
                        .epoch = desc->epoch,
                        .game = tw_game_retain(desc->game),
                        .inbox = tw_inbox_create(stage, tw_stage_dispatch),
                        .events = tw_events_create(),
                        .commands = calloc(1, sizeof(tw_command_log)),
                        .log = malloc(sizeof(tw_world_log)),
                        .paused = true,
                        .pace.speed = 1};
    if (!stage->inbox || !stage->events || !stage->commands || !stage->log || !create_world(stage, desc, problem)) {
        tw_stage_destroy(stage);
        return NULL;
    }
    for (const tw_method_slice *const *slice = desc->config->slices; slice && *slice; slice++)
        tw_table_add(&stage->table, *slice, problem);
    tw_stage_settle(stage);
    return stage;
}

static void end_errands(tw_stage *stage, const char *failure) {
    tw_errands_end(&stage->pace.steps, stage->world, failure);
    tw_errands_end(&stage->watchers, stage->world, failure);
}

void tw_stage_destroy(tw_stage *stage) {
    if (!stage) return;
    end_errands(stage, "the world was closed");
    tw_streams_end(stage, "the world was closed");
    if (stage->inbox) tw_inbox_destroy(stage->inbox);
    tw_breakpoints_destroy(stage->breakpoints);
    if (stage->pulse) tw_pulse_watch(stage->pulse, NULL, NULL);
    if (stage->world) tw_world_destroy(stage->world);
    tw_game_release(stage->game);
    tw_events_destroy(stage->events);
    if (stage->commands) tw_bytes_free(&stage->commands->kept);
    free(stage->commands);
    free(stage->log);
    free(stage);
}

static const char *name_running_system(void *world) { return tw_world_running(world); }

void tw_stage_settle(tw_stage *stage) {
    tw_world_info info = tw_world_inspect(stage->world);
    stage->known_version = stage->tick_start_version = info.version;
    stage->revision++;
    tw_events_set_tick(stage->events, info.tick);
    if (stage->pulse) tw_pulse_watch(stage->pulse, name_running_system, stage->world);
}

void tw_stage_mute(tw_stage *stage, bool muted) { stage->log->muted = muted; }

void tw_stage_add_hooks(tw_stage *stage, const tw_stage_hooks *hooks) {
    assert(stage->hook_count < TW_MAX_STAGE_HOOKS);
    stage->hooks[stage->hook_count++] = *hooks;
}

void tw_stage_swap(tw_stage *stage, tw_stage *other) {
    end_errands(stage, "the world was replaced");
    end_errands(other, "the world was made the live one");
    tw_streams_end(other, "the world was made the live one");
    tw_breakpoints_destroy(other->breakpoints);
    other->breakpoints = NULL;

    tw_game *game = stage->game;
    tw_world *world = stage->world;
    tw_world_log *log = stage->log;
    stage->game = other->game;
    stage->world = other->world;
    stage->log = other->log;
    other->game = game;
    other->world = world;
    other->log = log;
    *stage->log = (tw_world_log){.stage = stage};
    *other->log = (tw_world_log){.stage = other, .replaying = true};
    tw_world_set_replaying(stage->world, false);

    stage->epoch++;
    stage->last_step = other->last_step;
    stage->observed = other->observed;
    stage->stepwise = false;
    stage->probes = 0;
    stage->pace.deadline = tw_monotonic_ns();
    tw_command_log_clear(stage->commands);
    tw_stage_settle(stage);
    uint32_t dropped = tw_breakpoints_move(stage->breakpoints, stage->world);
    if (dropped)
        tw_stage_report(stage, (tw_event){.kind = "log", .level = TW_LOGGER_WARN},
                        "removed %u breakpoints that name what the new world lacks", dropped);
    tw_streams_restart(stage);
    TW_STAGE_NOTIFY(stage, on_swap, stage);
    tw_stage_destroy(other);
#ifdef __GLIBC__
    /* Worlds are built on many threads, and glibc would keep the most that each has ever held. */
    malloc_trim(0);
#endif
}

void tw_stage_report(tw_stage *stage, tw_event event, const char *format, ...) {
    char message[TW_MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tw_events_add(stage->events, event, message);
}

void tw_stage_announce(tw_stage *stage, tw_event event, const char *message) {
    tw_logger logger = untapped_logger(stage);
    tw_events_add(stage->events, event, message);
    tw_logger_write(&logger, event.level, "%s", message);
}

static const char *name_system(const tw_system *system) { return system ? tw_system_inspect(system).name : NULL; }

void tw_stage_describe(tw_stage *stage, tw_value *map) {
    tw_world *world = stage->world;
    tw_world_info info = tw_world_inspect(world);
    tw_value_put_string(map, "name", tw_game_name(stage->game));
    tw_value_put_uint(map, "protocol", PROTOCOL_VERSION);
    tw_value_put_uint(map, "epoch", stage->epoch);
    tw_value_put_uint(map, "world", stage->id);
    tw_value_put_string(map, "standing", stage->standing ? stage->standing : "live");
    tw_value_put_uint(map, "tick", info.tick);
    tw_value_put_uint(map, "version", info.version);
    tw_value_put_f64(map, "hz", info.hz);
    tw_value_put_f64(map, "speed", stage->pace.speed);
    tw_value_put_bool(map, "paused", stage->paused);
    tw_value_put_string(map, "next_system", name_system(tw_world_next_step(world)));
    tw_value_put_string(map, "last_system", name_system(stage->last_step));
    tw_value_put_uint(map, "entities", info.entities);
    tw_value_put_uint(map, "archetypes", tw_archetype_count(world));
    tw_value_put_uint(map, "chunks", info.chunks);
    tw_value_put_uint(map, "systems", tw_system_count(world));
    tw_value_put_uint(map, "types", tw_type_count(world));
    tw_value_put_uint(map, "memory", info.memory);
    tw_value_put_uint(map, "workers", info.workers);
    const tw_value *stop = tw_breakpoints_stop(stage->breakpoints);
    if (stop) tw_value_put(map, "stopped", tw_value_copy(tw_value_document(map), stop));
    else tw_value_put_null(map, "stopped");
}

tw_value *tw_stage_name_author(tw_stage *stage, tw_document *document, tw_author author) {
    if (author.kind == TW_AUTHOR_CLIENT)
        return author.id ? tw_value_format(document, "client %u", author.id) : tw_value_string(document, "server");
    if (author.kind == TW_AUTHOR_PLAYER) {
        const char *name = stage->config->name_player ? stage->config->name_player(stage->world, author.id) : NULL;
        return name ? tw_value_format(document, "player %s", name) : tw_value_string(document, "players");
    }
    const char *name = author.kind == TW_AUTHOR_HOST ? NULL : name_system(tw_system_by_id(stage->world, author.id));
    return tw_value_string(document, name ? name : "host");
}
