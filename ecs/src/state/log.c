/* The log, and the errors that go through it. */
#include "base/text.h"
#include "state/system.h"

#include <stdio.h>

const tw_permits tw_no_permits;

TW_THREAD_LOCAL const tw_task *tw_current_task;
TW_THREAD_LOCAL const tw_system *tw_current_system;
TW_THREAD_LOCAL const tw_chunk *tw_current_chunk;

const char *tw_error_name(tw_error error) {
#define NAME(constant, name) [constant] = (name),
    static const char *const names[] = {TW_ERRORS(NAME)};
    return (size_t)error < sizeof names / sizeof *names ? names[error] : "unknown";
}

void tw_log_to_standard_error(void *context, const tw_log_entry *entry) {
    static const char *const levels[] = {"info", "warning", "error"};
    (void)context;
    fprintf(stderr, "tickwire: %s: %s%s%s\n", levels[entry->level], entry->system ? entry->system : "",
            entry->system ? ": " : "", entry->message);
}

static tw_worker *this_worker(tw_world *world) {
    for (uint32_t i = 1; i <= world->pool.started_count; i++)
        if (tw_thread_is_current(&world->pool.workers[i].thread)) return &world->pool.workers[i];
    return &world->pool.workers[0];
}

static uint32_t this_chunk(void) { return tw_current_chunk ? tw_current_chunk->id : 0; }

static void write_entry(tw_world *world, tw_log_level level, tw_error error, const char *format, va_list arguments) {
    tw_failure failure = {error, ""};
    tw_log_entry entry = {.level = TW_MIN(level, TW_LOG_ERROR), .error = error, .message = failure.message};
    if (!world && tw_current_task) world = tw_current_task->world;
    const tw_task *task = tw_task_of(world);
    entry.skipped_command = error && world && !task && world->commands.applying;
    const tw_system *system = task                    ? task->system
                              : entry.skipped_command ? world->commands.recorder
                              : world                 ? world->schedule.current
                                                      : NULL;
    entry.system = system ? system->name : NULL;
    if (entry.skipped_command)
        tw_text_append(failure.message, sizeof failure.message,
                       "a command of %s was skipped: ", system ? system->name : "the host");
    tw_text_append_list(failure.message, sizeof failure.message, format, arguments);
    if (!world) {
        tw_log_to_standard_error(NULL, &entry);
        return;
    }
    if (error && task) {
        tw_worker *worker = this_worker(world);
        worker->failure = failure;
        worker->failed_order = task->order;
        worker->failed_chunk = this_chunk();
    }
    tw_log_state *log = &world->log;
    tw_mutex_lock(&log->mutex);
    if (error) {
        log->last = failure;
        if (!log->first.error) log->first = failure;
        log->error_count++;
    }
    log->write(log->context, &entry);
    tw_mutex_unlock(&log->mutex);
}

void tw_log(tw_world *world, tw_log_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_entry(world, level, TW_OK, format, arguments);
    va_end(arguments);
}

/* Several threads may fail at once, so each keeps the code of its own last error. */
static TW_THREAD_LOCAL tw_error last_error;

tw_error tw_fail(tw_world *world, tw_error error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_entry(world, TW_LOG_ERROR, error, format, arguments);
    va_end(arguments);
    last_error = error;
    return error;
}

tw_error tw_last_error(void) { return last_error; }

tw_failure tw_world_last_error(tw_world *world) {
    if (!world) return (tw_failure){TW_ERROR_INVALID, "the world is null"};
    const tw_task *task = tw_task_of(world);
    if (task) {
        const tw_worker *worker = this_worker(world);
        return worker->failed_order == task->order && worker->failed_chunk == this_chunk() ? worker->failure
                                                                                           : (tw_failure){TW_OK};
    }
    tw_mutex_lock(&world->log.mutex);
    tw_failure failure = world->log.last;
    tw_mutex_unlock(&world->log.mutex);
    return failure;
}

tw_error tw_fail_memory(tw_world *world) {
    if (!TW_LOAD(&world->heap.at_limit)) return tw_fail(world, TW_ERROR_NO_MEMORY, "out of memory");
    return tw_fail(world, TW_ERROR_LIMIT, "the world would pass its memory limit of %zu bytes", world->heap.limit);
}

tw_error tw_fail_null(tw_world *world, const char *what) {
    return tw_fail(world, TW_ERROR_INVALID, "the %s is null", what);
}

tw_error tw_fail_kind(tw_world *world, const tw_type *type, const char *wanted) {
    if (!type || !type->name) return tw_fail_null(world, "type");
    return tw_fail(world, TW_ERROR_WRONG_KIND, "%s is not %s", type->name, wanted);
}

tw_error tw_fail_given_twice(tw_world *world, const tw_type *type) {
    return tw_fail(world, TW_ERROR_INVALID, "%s is given twice", type->name);
}

tw_error tw_fail_too_many_components(tw_world *world) {
    return tw_fail(world, TW_ERROR_LIMIT, "an entity has at most %d components", TW_MAX_COMPONENTS);
}
