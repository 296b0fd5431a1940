/* The log: a line of text or of JSON per message on standard error, from any thread. */
#pragma once

#include <stdbool.h>
#include <tickwire/server.h>

/* Plain data, fixed before threads share it. All zeros logs text from the level info up. */
typedef struct tw_logger {
    tw_verbosity level; /* Messages below it are dropped. */
    bool json;
    bool quiet;       /* Write nothing to standard error; the tap still gets everything. */
    const char *room; /* Goes on each line; or NULL. */
    /* Also gets each message, on the thread that logs it. */
    void (*tap)(void *context, tw_verbosity level, const char *message);
    void *context;
} tw_logger;

/* The logger for a server's desc. */
tw_logger tw_logger_create(tw_verbosity verbosity, bool json);

/* Logs one message, with control characters escaped. A NULL logger drops it. */
void tw_logger_write(const tw_logger *logger, tw_verbosity level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* "debug", "info", "warn" or "error". */
const char *tw_logger_level_name(tw_verbosity level);
