/* Fills a client's error. */
#pragma once

#include <tickwire/client.h>

/* Sets an error with a code of 0. `error` may be NULL. */
void tw_client_fail(tw_client_error *error, const char *kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
