/* The messages of failed assertions. */
#include "check.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char circumstances[200];

void set_circumstances(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(circumstances, sizeof circumstances, format, arguments);
    va_end(arguments);
}

void fail_at(const char *file, int line, const char *format, ...) {
    char cause[1000], message[1300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(message, sizeof message, "%s [%s]", cause, circumstances);
    report_failure(file, line, message);
}

void check_equal(const char *file, int line, const char *text, int64_t actual, int64_t expected) {
    if (actual != expected) fail_at(file, line, "%s is %" PRId64 ", not %" PRId64, text, actual, expected);
}

void check_text(const char *file, int line, const char *actual, const char *expected) {
    if (!actual || strcmp(actual, expected) != 0) {
        fail_at(file, line, "\"%s\" is not \"%s\"", actual ? actual : "(null)", expected);
    }
}

void check_mention(const char *file, int line, const char *text, const char *part, bool expected) {
    if (!text || (strstr(text, part) != NULL) != expected) {
        fail_at(file, line, "\"%s\" %s \"%s\"", text ? text : "(null)", expected ? "omits" : "mentions", part);
    }
}

uint32_t seed_count(uint32_t usual) {
    const char *effort = getenv("TICKWIRE_TEST_EFFORT");
    return effort ? usual * (uint32_t)strtoul(effort, NULL, 10) : SANITIZED ? (usual + 2) / 3 : usual;
}
