/* Creates, swaps and describes stages, and carries each world's log to its stage. */
#include "loop/stage.h"

#include <assert.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/inspect.h>

#include "base/clock.h"
#include "loop/journal.h"
#include "loop/state.h"
#include "loop/stream.h"
#include "stepping/breakpoints.h"

#define PROTOCOL_VERSION 1
/* A system that logs for every entity must not make the tick wait for a terminal. */
#define MAX_LINES_A_SECOND 200
#define SHORTAGE_SECONDS 5

/* A world's log context. It follows the world from one stage to another. */
typedef struct tw_world_log {
    tw_stage *stage;
    bool muted, replaying;
    int64_t second;
    uint32_t lines;
    int64_t shortage_second; /* Before this, no command that is skipped for memory gets a line. */
} tw_world_log;

/* For what is an event already, which the tap would add again. */
static tw_logger untapped_logger(const tw_stage *stage) {
    tw_logger logger = *stage->config->logger;
    logger.tap = NULL;
    return logger;
}

static void print_line(tw_world_log *log, tw_verbosity level, const tw_log_entry *entry) {
    tw_logger logger = untapped_logger(log->stage);
    if (log->replaying || level < logger.level) return;
    int64_t second = tw_monotonic_ns() / TW_SECOND;
    if (second != log->second) log->lines = 0;
    log->second = second;
    if (++log->lines <= MAX_LINES_A_SECOND)
        tw_logger_write(&logger, level, "%s%s%s", entry->system ? entry->system : "", entry->system ? ": " : "",
                        entry->message);
    else if (log->lines == MAX_LINES_A_SECOND + 1)
        tw_logger_write(&logger, TW_VERBOSITY_WARN, "over %d lines a second from the world: the rest are left out here",
                        MAX_LINES_A_SECOND);
}

/* Two systems that destroy one entity are routine in a game. A world without memory is not, but skips millions. */
static void note_skipped_command(tw_world_log *log, const tw_log_entry *entry) {
    tw_skipped_commands *skipped = &log->stage->skipped;
    if (entry->error != TW_ERROR_LIMIT && entry->error != TW_ERROR_NO_MEMORY) {
        skipped->others++;
        print_line(log, TW_VERBOSITY_DEBUG, entry);
        return;
    }
    skipped->for_memory++;
    int64_t second = tw_monotonic_ns() / TW_SECOND;
    if (log->replaying || second < log->shortage_second) return;
    log->shortage_second = second + SHORTAGE_SECONDS;
    tw_logger logger = untapped_logger(log->stage);
    tw_logger_write(&logger, TW_VERBOSITY_ERROR, "%s (%" PRIu64 " skipped for memory so far)", entry->message,
                    skipped->for_memory);
}

static void take_log_entry(void *context, const tw_log_entry *entry) {
    tw_world_log *log = context;
    if (log->muted && entry->error) return;
    tw_verbosity level = entry->level == TW_LOG_ERROR     ? TW_VERBOSITY_ERROR
                         : entry->level == TW_LOG_WARNING ? TW_VERBOSITY_WARN
                                                          : TW_VERBOSITY_INFO;
    tw_event event = {
        .kind = entry->skipped_command ? "command_failed" : "log", .level = level, .system = entry->system};
    tw_events_add(log->stage->events, event, entry->message);
    if (entry->skipped_command) note_skipped_command(log, entry);
    else print_line(log, level, entry);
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
    tw_crash_enter_hook("setup", NULL);
    tw_error error = tw_module_setup(stage->world, stage->game->module);
    tw_crash_leave_hook();
    tw_stage_mute(stage, false);
    if (error)
        return tw_problem_set(problem, "the module's setup failed: %s", tw_world_last_error(stage->world).message);
    stage->breakpoints = tw_breakpoints_create(stage->world);
    return stage->breakpoints || tw_problem_set(problem, "out of memory");
}

tw_stage *tw_stage_create(const tw_stage_desc *desc, tw_problem *problem) {
    tw_stage *stage = malloc(sizeof *stage);
    if (!stage) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    *stage = (tw_stage){.config = desc->config,
                        .id = desc->id,
                        .epoch = desc->epoch,
                        .game = tw_game_retain(desc->game),
                        .inbox = tw_inbox_create(stage, tw_stage_dispatch),
                        .events = tw_events_create(),
                        .commands = calloc(1, sizeof(tw_command_log)),
                        .log = malloc(sizeof(tw_world_log)),
                        .heartbeat = desc->heartbeat,
                        .paused = !desc->running,
                        .pace.speed = 1};
    bool allocated = stage->inbox && stage->events && stage->commands && stage->log;
    if (!allocated) tw_problem_set(problem, "out of memory");
    if (!allocated || !create_world(stage, desc, problem)) {
        tw_stage_destroy(stage);
        return NULL;
    }
    for (const tw_method_slice *const *slice = desc->config->slices; slice && *slice; slice++)
        tw_method_table_add(&stage->table, *slice, problem);
    tw_stage_keep_tick_starts(stage);
    tw_stage_settle(stage);
    return stage;
}

static void end_tasks(tw_stage *stage, const char *failure) {
    tw_tick_tasks_end(&stage->pace.steps, stage->world, failure);
    tw_tick_tasks_end(&stage->tasks, stage->world, failure);
}

void tw_stage_destroy(tw_stage *stage) {
    if (!stage) return;
    end_tasks(stage, "the world was closed");
    tw_streams_end(stage, "the world was closed");
    if (stage->inbox) tw_inbox_destroy(stage->inbox);
    tw_breakpoints_destroy(stage->breakpoints);
    if (stage->heartbeat) tw_heartbeat_set_source(stage->heartbeat, NULL, NULL);
    if (stage->world) tw_world_destroy(stage->world);
    tw_game_release(stage->game);
    tw_stage_forget_crash(stage);
    tw_events_destroy(stage->events);
    tw_bytes_free(&stage->transcript.bytes);
    if (stage->commands) tw_bytes_free(&stage->commands->kept);
    free(stage->commands);
    free(stage->log);
    free(stage);
}

static const char *name_running_system(void *world) { return tw_world_running(world); }

void tw_stage_settle(tw_stage *stage) {
    tw_world_info info = tw_world_inspect(stage->world);
    tw_stage_note_version(stage);
    tw_stage_give_transcript(stage, NULL);
    stage->tick_start_version = info.version;
    tw_events_set_tick(stage->events, info.tick);
    if (stage->heartbeat) tw_heartbeat_set_source(stage->heartbeat, name_running_system, stage->world);
}

static void tell_module(tw_stage *stage, bool live) {
    if (!stage->is_live) return;
    tw_crash_enter_hook("on_live", NULL);
    tw_module_set_live(stage->world, live);
    tw_crash_leave_hook();
}

void tw_stage_go_live(tw_stage *stage) {
    stage->is_live = true;
    tell_module(stage, true);
}

static bool has_type(const tw_archetype_info *archetype, const char *name) {
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        if (strcmp(archetype->types[i]->name, name) == 0) return true;
    }
    return false;
}

bool tw_stage_has_tag(const tw_stage *stage, const tw_type *declared) {
    const tw_type *tag = tw_type_find(stage->world, declared->name);
    if (!tag || !tw_type_count_entities(stage->world, tag)) return false;
    for (uint32_t id = 0; id < tw_archetype_count(stage->world); id++) {
        tw_archetype_info archetype = tw_archetype_inspect(stage->world, id);
        if (archetype.entities && has_type(&archetype, tag->name) && !has_type(&archetype, tw_prefab_type.name))
            return true;
    }
    return false;
}

void tw_stage_mute(tw_stage *stage, bool muted) { stage->log->muted = muted; }

void tw_stage_attach(tw_stage *stage, tw_hooks_slot slot, const tw_stage_hooks *hooks) {
    assert(hooks->context && !stage->hooks[slot].context);
    stage->hooks[slot] = *hooks;
}

void tw_stage_detach(tw_stage *stage, tw_hooks_slot slot) { stage->hooks[slot] = (tw_stage_hooks){0}; }

void *tw_stage_context(const tw_stage *stage, tw_hooks_slot slot) { return stage->hooks[slot].context; }

bool tw_stage_can_delegate(const tw_stage *stage) { return stage->hooks[TW_HOOKS_HISTORY].on_delegate != NULL; }

void tw_stage_delegate(tw_call *call, tw_message *order) {
    const tw_stage_hooks *hooks = &tw_call_stage(call)->hooks[TW_HOOKS_HISTORY];
    if (hooks->on_delegate) hooks->on_delegate(hooks->context, call, order);
    else tw_call_fail(call, TW_FAULT_UNAVAILABLE, "this world has no history");
}

tw_stage_info tw_stage_inspect(const tw_stage *stage) {
    return (tw_stage_info){.config = stage->config,
                           .id = stage->id,
                           .epoch = stage->epoch,
                           .revision = stage->revision,
                           .tick_versions = stage->tick_versions,
                           .status = stage->status,
                           .is_stepping = stage->pace.steps != NULL,
                           .heartbeat = stage->heartbeat,
                           .skipped = stage->skipped,
                           .diverged_tick = stage->diverged_tick,
                           .divergence = stage->divergence};
}

void tw_stage_set_divergence(tw_stage *stage, uint64_t tick, const char *message) {
    stage->diverged_tick = tick;
    stage->divergence = message;
}

bool tw_stage_is_paused(const tw_stage *stage) { return stage->paused; }
uint32_t tw_stage_entity_limit(const tw_stage *stage) { return stage->config->request_entities; }
tw_world *tw_stage_world(const tw_stage *stage) { return stage->world; }
tw_game *tw_stage_game(const tw_stage *stage) { return stage->game; }
const tw_logger *tw_stage_logger(const tw_stage *stage) { return stage->config->logger; }
tw_inbox *tw_stage_inbox(const tw_stage *stage) { return stage->inbox; }
tw_events *tw_stage_events(const tw_stage *stage) { return stage->events; }
tw_breakpoints *tw_stage_breakpoints(const tw_stage *stage) { return stage->breakpoints; }
tw_command_log *tw_stage_commands(const tw_stage *stage) { return stage->commands; }

void tw_stage_set_status(tw_stage *stage, tw_stage_status status) { stage->status = status; }

const char *tw_stage_status_name(tw_stage_status status) {
    static const char *const names[] = {[TW_STAGE_LIVE] = "live",
                                        [TW_STAGE_RECORDED] = "recorded",
                                        [TW_STAGE_DEPARTED] = "departed",
                                        [TW_STAGE_DIVERGED] = "diverged"};
    return names[status];
}

void tw_stage_wake(tw_stage *stage) { tw_inbox_wake(stage->inbox); }

void tw_stage_swap(tw_stage *stage, tw_stage *other) {
    assert(stage->config == other->config && stage != other);
    end_tasks(stage, "the world was replaced");
    end_tasks(other, "the world was made the live one");
    tw_streams_end(other, "the world was made the live one");
    tw_breakpoints_destroy(other->breakpoints);
    other->breakpoints = NULL;
    tw_stage_carry_crash(stage, other);
    tell_module(stage, false);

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
        tw_stage_report(stage, (tw_event){.kind = "log", .level = TW_VERBOSITY_WARN},
                        "removed %u breakpoints that name what the new world lacks", dropped);
    tw_streams_restart(stage);
    TW_STAGE_NOTIFY(stage, on_swap, stage);
    tw_stage_destroy(other);
    tell_module(stage, true);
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
    tw_value_put_string(map, "standing", tw_stage_status_name(stage->status));
    tw_value_put_uint(map, "tick", info.tick);
    tw_value_put_uint(map, "version", info.version);
    tw_value_put_uint(map, "edits", stage->edits);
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
    tw_stage_describe_crash(stage, map);
}

tw_value *tw_stage_name_author(tw_stage *stage, tw_document *document, tw_author author) {
    for (tw_entry_kind kind = 0; kind < TW_ENTRY_KIND_COUNT; kind++) {
        const tw_entry_handler *handler = &stage->config->entry_handlers[kind];
        if (handler->name_author && handler->author == author.kind)
            return handler->name_author(stage->world, author.id, document);
    }
    const char *name = author.kind == TW_AUTHOR_HOST ? NULL : name_system(tw_system_by_id(stage->world, author.id));
    return tw_value_string(document, name ? name : "host");
}
