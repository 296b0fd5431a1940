/* What a thread was doing when it crashed, or was found to hang; and that as a report for people and programs. */
#pragma once

#include <tickwire/chunk.h>
#include <tickwire/value.h>

#include "base/logger.h"
#include "crash/backtrace.h"

/* Plain data that points into nothing of the world's. */
typedef struct tw_crash {
    int signal;          /* 0 for a hang. */
    double hang_seconds; /* The limit that a hang went past. */
    uint64_t tick;       /* The one under way, or else the next. */
    char system[TW_MAX_NAME + 1];
    char hook[TW_MAX_NAME + 32]; /* Game code that is no system: "on_join", "command Fire". Both may be empty. */
    uint32_t entity_count;       /* Of the chunk that was being run. */
    tw_entity entities[TW_MAX_ROWS];
    tw_backtrace backtrace;
} tw_crash;

/* Names the game code that this thread is about to call, for a report to blame. `subject` may be NULL. Both strings
 * must last until tw_crash_leave_hook. Hooks do not nest. */
void tw_crash_enter_hook(const char *hook, const char *subject);
void tw_crash_leave_hook(void);

/* Writes the name of the hook that this thread has left last, or "", and forgets it. Ask while its world is there. */
void tw_crash_take_last_hook(char *name, size_t size);

/* For a signal handler: notes this thread's system, hook, chunk and stack. It can fault as tw_backtrace_capture can. */
void tw_crash_capture(tw_crash *crash, ucontext_t *context);

/* For a signal handler too: writes the report to standard error, with addresses in place of names and lines. */
void tw_crash_write_bare(const tw_crash *crash);

/* The report: a map of the protocol's shape Crash. */
tw_value *tw_crash_describe(const tw_crash *crash, tw_document *document);

/* A report that is sure to have that shape, from one that came out of a file or another process, or from NULL.
 * `message` replaces its own, unless that is NULL. NULL when out of memory. */
const tw_value *tw_crash_report_copy(tw_document *document, const tw_value *stored, uint64_t tick, const char *message);

/* Logs such a report as an error: its message, and then a line for each call. */
void tw_crash_log(const tw_value *report, const tw_logger *logger);
