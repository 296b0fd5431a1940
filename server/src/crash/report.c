/* Takes note of a crash within its signal handler, and puts it into words outside. */
#include "crash/report.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <tickwire/observe.h>
#include <unistd.h>

#include "crash/symbols.h"

enum { MESSAGE_SIZE = 512 };

static const struct {
    int number;
    const char *name, *meaning;
} signals[] = {
    {SIGSEGV, "SIGSEGV", "a bad address, or a stack overflow"},
    {SIGBUS, "SIGBUS", "an address with nothing behind it"},
    {SIGFPE, "SIGFPE", "an integer division by zero, or one that overflows"},
    {SIGILL, "SIGILL", "an illegal instruction, or a trap"},
    {SIGABRT, "SIGABRT", "a failed assert, or a call of abort"},
    {SIGTRAP, "SIGTRAP", "a trap"},
    {-1, "unknown", "the program did not say which signal"},
};

/* With this model, reading it in a signal handler allocates nothing. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    const char *name, *subject;
    const char *last_name;
} current_hook;

void tw_crash_enter_hook(const char *hook, const char *subject) {
    current_hook.subject = subject;
    current_hook.name = hook;
}

void tw_crash_leave_hook(void) {
    current_hook.last_name = current_hook.name;
    current_hook.name = NULL;
}

void tw_crash_take_last_hook(char *name, size_t size) {
    const char *subject = current_hook.last_name && size ? current_hook.subject : NULL;
    snprintf(name, size, "%s%s%s", current_hook.last_name ? current_hook.last_name : "", subject ? " " : "",
             subject ? subject : "");
    current_hook.last_name = NULL;
}

static void append(char *text, size_t size, const char *more) {
    size_t used = strlen(text);
    memcpy(text + used, more, strnlen(more, size - used - 1));
}

/* In the order of how likely each read is to fault again. */
void tw_crash_capture(tw_crash *crash, ucontext_t *context) {
    tw_activity activity = tw_thread_activity();
    if (current_hook.name) append(crash->hook, sizeof crash->hook, current_hook.name);
    if (current_hook.name && current_hook.subject) {
        append(crash->hook, sizeof crash->hook, " ");
        append(crash->hook, sizeof crash->hook, current_hook.subject);
    }
    if (activity.system) append(crash->system, sizeof crash->system, activity.system);
    if (activity.chunk && activity.chunk->count > 0 && activity.chunk->count <= TW_MAX_ROWS) {
        memcpy(crash->entities, activity.chunk->entities, (size_t)activity.chunk->count * sizeof(tw_entity));
        crash->entity_count = (uint32_t)activity.chunk->count;
    }
    tw_backtrace_capture(&crash->backtrace, context);
}

static size_t find_signal(int number) {
    size_t index = 0;
    while (signals[index].number != number && signals[index].number != -1) index++;
    return index;
}

static void summarize(const tw_crash *crash, char message[MESSAGE_SIZE]) {
    const char *kind = *crash->system ? "the system " : *crash->hook ? "the hook " : "code outside any system or hook";
    const char *name = *crash->system ? crash->system : crash->hook;
    if (!crash->signal) {
        snprintf(message, MESSAGE_SIZE, "%s%s hung in tick %" PRIu64 ": it ran for more than %g s", kind, name,
                 crash->tick, crash->hang_seconds);
        return;
    }
    size_t index = find_signal(crash->signal);
    snprintf(message, MESSAGE_SIZE, "%s%s crashed in tick %" PRIu64 " with %s (%s)", kind, name, crash->tick,
             signals[index].name, signals[index].meaning);
}

static void write_line(const char *indent, const char *text) {
    char line[MESSAGE_SIZE + 16] = "";
    append(line, sizeof line - 1, indent);
    append(line, sizeof line - 1, text);
    for (char *at = line; *at; at++) {
        if ((unsigned char)*at < ' ') *at = '?';
    }
    append(line, sizeof line, "\n");
    ssize_t written = write(STDERR_FILENO, line, strlen(line));
    (void)written; /* There is nobody else to tell. */
}

void tw_crash_write_bare(const tw_crash *crash) {
    char text[MESSAGE_SIZE];
    summarize(crash, text);
    write_line("error ", text);
    for (size_t i = 0; i < crash->backtrace.count; i++) {
        const tw_call_site *site = &crash->backtrace.sites[i];
        snprintf(text, sizeof text, "%s+0x%" PRIxPTR, site->object ? site->object : "", site->address);
        write_line("error   ", text);
    }
}

tw_value *tw_crash_describe(const tw_crash *crash, tw_document *document) {
    char message[MESSAGE_SIZE];
    summarize(crash, message);
    tw_value *report = tw_value_map(document);
    tw_value_put_string(report, "message", message);
    tw_value_put_string(report, "system", *crash->system ? crash->system : NULL);
    tw_value_put_string(report, "hook", *crash->hook ? crash->hook : NULL);
    tw_value_put_uint(report, "tick", crash->tick);
    tw_value_put_string(report, "signal", crash->signal ? signals[find_signal(crash->signal)].name : "hang");
    if (!crash->signal) tw_value_put_f64(report, "seconds", crash->hang_seconds);
    tw_backtrace_describe(&crash->backtrace, tw_value_put_array(report, "backtrace"));
    tw_value *entities = tw_value_put_array(report, "entities");
    for (uint32_t i = 0; i < crash->entity_count; i++) tw_value_push_uint(entities, crash->entities[i].id);
    return report;
}

static void copy_text(tw_value *report, const tw_value *stored, const char *key, const char *fallback) {
    tw_value_put_string(report, key, tw_value_get_text(stored, key, fallback));
}

const tw_value *tw_crash_report_copy(tw_document *document, const tw_value *stored, uint64_t tick,
                                     const char *message) {
    tw_value *report = tw_value_map(document);
    copy_text(report, message ? NULL : stored, "message", message ? message : "the world crashed");
    copy_text(report, stored, "system", NULL);
    copy_text(report, stored, "hook", NULL);
    tw_value_put_uint(report, "tick", tick);
    copy_text(report, stored, "signal", "unknown");
    double seconds;
    if (tw_value_to_f64(tw_value_get(stored, "seconds"), &seconds) && seconds > 0)
        tw_value_put_f64(report, "seconds", seconds);

    const tw_value *stored_lines = tw_value_get(stored, "backtrace");
    tw_value *lines = tw_value_put_array(report, "backtrace");
    for (size_t i = 0; i < tw_value_count(stored_lines); i++) {
        const char *line = tw_value_text(tw_value_at(stored_lines, i));
        if (line) tw_value_push_string(lines, line);
    }
    const tw_value *stored_entities = tw_value_get(stored, "entities");
    tw_value *entities = tw_value_put_array(report, "entities");
    for (size_t i = 0; i < tw_value_count(stored_entities); i++) {
        uint64_t id;
        if (tw_value_to_uint(tw_value_at(stored_entities, i), &id)) tw_value_push_uint(entities, id);
    }
    return tw_document_failed(document) ? NULL : report;
}

void tw_crash_log(const tw_value *report, const tw_logger *logger) {
    tw_logger_write(logger, TW_VERBOSITY_ERROR, "%s", tw_value_get_text(report, "message", "a crash, and no memory"));
    const tw_value *lines = tw_value_get(report, "backtrace");
    for (size_t i = 0; i < tw_value_count(lines); i++) {
        const char *line = tw_value_text(tw_value_at(lines, i));
        if (line) tw_logger_write(logger, TW_VERBOSITY_ERROR, "  %s", line);
    }
}
