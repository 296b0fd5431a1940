/* Turns a server's desc into a stage's config, and lists the method table's slices. */
#include "app/settings.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "history/history.h"
#include "loop/journal.h"
#include "methods/methods.h"
#include "play/action.h"
#include "play/port.h"
#include "released.h"
#include "search/methods.h"
#include "services/dispatcher.h"
#include "services/entry.h"
#include "streams/topics.h"

#define DEFAULT_HZ 60
#define MOST_DEFAULT_WORKERS 8
#define DEFAULT_MEMORY_MB 4096
#define DEFAULT_REQUEST_ENTITIES 1000000
#define DEFAULT_COPIES_MB 4096
#define DEFAULT_COPY_STEP_SECONDS 10

const tw_method_slice *const tw_server_slices[] = {
    &tw_world_methods,    &tw_type_methods,     &tw_storage_methods, &tw_system_methods,  &tw_explain_methods,
    &tw_schedule_methods, &tw_query_methods,    &tw_entity_methods,  &tw_control_methods, &tw_crash_shapes,
    &tw_status_topics,    &tw_archetype_topics, &tw_chunk_topics,    &tw_system_topics,   &tw_query_topics,
    &tw_play_slice,       &tw_history_methods,  &tw_search_methods,  &tw_service_methods, NULL,
};

static const tw_entry_handler entry_handlers[TW_ENTRY_KIND_COUNT] = {
    [TW_ENTRY_METHOD] = {tw_method_entry_apply, tw_method_entry_name_author, TW_AUTHOR_CLIENT},
    [TW_ENTRY_PLAYER] = {tw_action_apply, tw_action_name_author, TW_AUTHOR_PLAYER},
    [TW_ENTRY_WRITES] = {tw_writes_entry_apply},
    [TW_ENTRY_SERVICE] = {tw_service_entry_apply, tw_service_entry_name_author, TW_AUTHOR_SERVICE},
};

static const tw_child_job_kind child_jobs[] = {
    {"past", tw_past_job},
    {"twin", tw_twin_job},
    {"rehearsal", tw_rehearsal_job},
    {"blame", tw_blame_job},
    {"cause", tw_cause_job},
    {"find", tw_find_job},
    {0},
};

static uint32_t default_workers(void) {
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return count < MOST_DEFAULT_WORKERS ? (uint32_t)count : MOST_DEFAULT_WORKERS;
}

static const char *find_used_reserve(const tw_server_desc *desc) {
    if (!TW_RESERVED_IS_ZERO(desc)) return "reserved";
    if (!TW_RESERVED_IS_ZERO(&desc->access)) return "access.reserved";
    if (!TW_RESERVED_IS_ZERO(&desc->access.limits)) return "access.limits.reserved";
    if (!TW_RESERVED_IS_ZERO(&desc->play)) return "play.reserved";
    if (!TW_RESERVED_IS_ZERO(&desc->history)) return "history.reserved";
    return NULL;
}

static bool check_desc(const tw_server_desc *desc, tw_problem *problem) {
    const char *misused = find_used_reserve(desc);
    if (misused) return tw_problem_set(problem, "the server's desc has a `%s` that is not zero", misused);
    if (desc->module && desc->module_path) return tw_problem_set(problem, "give `module` or `module_path`, not both");
    if (desc->hz != 0 && !(desc->hz >= 0.01 && desc->hz <= 10000))
        return tw_problem_set(problem, "`hz` must be from 0.01 to 10000, not %g", desc->hz);
    if (!(desc->history.copy_step_seconds >= 0))
        return tw_problem_set(problem, "`history.copy_step_seconds` must not be %g", desc->history.copy_step_seconds);
    if (desc->workers > TW_MAX_WORKERS)
        return tw_problem_set(problem, "`workers` may be %d at most, not %u", TW_MAX_WORKERS, desc->workers);
    return true;
}

static bool read_parameters(tw_settings *settings, const char *const *pairs, tw_problem *problem) {
    size_t count = 0;
    while (pairs && pairs[count]) count++;
    tw_world_desc *world = &settings->config.world;
    world->parameters = settings->parameters = calloc(count + 1, sizeof *settings->parameters);
    for (size_t i = 0; settings->parameters && i < count; i++) {
        size_t length = strcspn(pairs[i], "=");
        if (!length || !pairs[i][length])
            return tw_problem_set(problem, "a parameter is KEY=VALUE, not '%s'", pairs[i]);
        char *key = strdup(pairs[i]);
        if (!key) break;
        key[length] = '\0';
        settings->parameters[world->parameter_count++] = (tw_parameter){key, key + length + 1};
    }
    return (settings->parameters && world->parameter_count == count) || tw_problem_set(problem, "out of memory");
}

bool tw_settings_read(tw_settings *settings, const tw_server_desc *desc, tw_problem *problem) {
    *settings = (tw_settings){
        .logger = tw_logger_create(desc->verbosity, desc->log_json),
        .config = {.world = {.hz = desc->hz != 0 ? desc->hz : DEFAULT_HZ,
                             .workers = desc->workers ? desc->workers : default_workers(),
                             .seed = desc->seed,
                             .memory_limit = (size_t)(desc->memory_mb ? desc->memory_mb : DEFAULT_MEMORY_MB) << 20},
                   .request_entities = desc->request_entities ? desc->request_entities : DEFAULT_REQUEST_ENTITIES,
                   .logger = &settings->logger,
                   .slices = tw_server_slices,
                   .entry_handlers = entry_handlers}};
    return check_desc(desc, problem) && read_parameters(settings, desc->parameters, problem);
}

void tw_settings_free(tw_settings *settings) {
    for (uint32_t i = 0; i < settings->config.world.parameter_count; i++) free((char *)settings->parameters[i].key);
    free(settings->parameters);
}

tw_game *tw_settings_load_game(const tw_server_desc *desc, tw_problem *problem) {
    return desc->module_path ? tw_game_load(desc->module_path, problem) : tw_game_wrap(desc->module, problem);
}

tw_spawner *tw_settings_start_spawner(const tw_settings *settings, const tw_server_desc *desc, tw_problem *problem) {
    const tw_history_desc *history = &desc->history;
    tw_child_setup setup = {
        .config = &settings->config,
        .port = {.access.limits = desc->access.limits,
                 .slices = tw_server_slices,
                 .world_bytes = settings->config.world.memory_limit},
        .linked_module = desc->module,
        .step_seconds = history->copy_step_seconds > 0 ? history->copy_step_seconds : DEFAULT_COPY_STEP_SECONDS,
        .kinds = child_jobs,
    };
    tw_spawner_desc spawner = {tw_child_job_run, &setup, history->copies_mb ? history->copies_mb : DEFAULT_COPIES_MB};
    return tw_spawner_start(&spawner, problem);
}
