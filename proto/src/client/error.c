/* Fills a client's error. */
#include "client/error.h"

#include <stdarg.h>
#include <stdio.h>

void tw_client_fail(tw_client_error *error, const char *kind, const char *format, ...) {
    if (!error) return;
    error->code = 0;
    snprintf(error->kind, sizeof error->kind, "%s", kind);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
