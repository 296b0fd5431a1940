/* Words problems. */
#include "base/problem.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* By way of a copy, so that the old message can be an argument. */
__attribute__((format(printf, 4, 0))) static void replace(tw_problem *problem, tw_fault fault, int code,
                                                          const char *format, va_list arguments) {
    tw_problem worded = {.fault = fault, .code = code};
    vsnprintf(worded.message, sizeof worded.message, format, arguments);
    if (problem) *problem = worded;
}

bool tw_problem_fail(tw_problem *problem, tw_fault fault, const char *format, ...) {
    assert(fault != TW_FAULT_NONE);
    if (problem->fault) return false;
    va_list arguments;
    va_start(arguments, format);
    replace(problem, fault, 0, format, arguments);
    va_end(arguments);
    return false;
}

bool tw_problem_set(tw_problem *problem, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    replace(problem, TW_FAULT_INTERNAL, 0, format, arguments);
    va_end(arguments);
    return false;
}

bool tw_problem_refuse(tw_problem *problem, int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    replace(problem, TW_FAULT_DENIED, code, format, arguments);
    va_end(arguments);
    return false;
}

/* What no longer fits falls off the end. */
static void prepend(char *text, size_t size, const char *prefix) {
    size_t added = strnlen(prefix, size - 1);
    size_t kept = strnlen(text, size - 1 - added);
    memmove(text + added, text, kept);
    memcpy(text, prefix, added);
    text[added + kept] = '\0';
}

bool tw_problem_locate(tw_problem *problem, const char *prefix, const char *path) {
    assert(problem->fault != TW_FAULT_NONE);
    prepend(problem->message, sizeof problem->message, prefix);
    if (*path && *problem->path) prepend(problem->path, sizeof problem->path, ".");
    prepend(problem->path, sizeof problem->path, path);
    return false;
}
