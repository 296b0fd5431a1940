/* Why something could not be done. This is the one carrier of errors inside the server: the command prints its
 * message, and each port turns it into its own kind of refusal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The kind of a problem, which clients see as an error's `data.kind`. */
typedef enum tw_fault {
    TW_FAULT_NONE,
    TW_FAULT_INVALID,
    TW_FAULT_NOT_FOUND,
    TW_FAULT_CONFLICT,
    TW_FAULT_DENIED,
    TW_FAULT_LIMIT,
    TW_FAULT_CANCELLED,
    TW_FAULT_UNAVAILABLE, /* A hung system, a full disk, a server that is stopping. */
    TW_FAULT_INTERNAL,
} tw_fault;

/* All zeros is no problem. */
typedef struct tw_problem {
    tw_fault fault;
    char message[1024]; /* One line for the user. */
    char path[512];     /* Of the value at fault, such as "entities[2].Health.hp"; or empty. */
    uint32_t column;    /* In the text at fault, from 1; or 0. */
    int code;           /* A port's own number for it: a JSON-RPC code, an HTTP status, a bye's reason; or 0. */
    bool out_of_time;   /* The work only met its deadline, and would succeed given longer. */
} tw_problem;

/* Each of these returns false, so that a caller can return it. */

/* Records a problem of that kind, unless there is one already: the first stands. So start from zeros. */
bool tw_problem_fail(tw_problem *problem, tw_fault fault, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The same, for lack of memory. Inline, so that the analyser sees the false. */
static inline bool tw_problem_fail_memory(tw_problem *problem) {
    tw_problem_fail(problem, TW_FAULT_LIMIT, "the server is out of memory");
    return false;
}

/* Replaces all that the problem held, which may be nothing yet, or an argument. For where no client reads the kind,
 * which is `internal`. `problem` may be NULL. */
bool tw_problem_set(tw_problem *problem, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The same, for a port that turns a client away: the kind is `denied`, with that code. */
bool tw_problem_refuse(tw_problem *problem, int code, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Puts `prefix` before the message, and `path` before the path, as a problem passes out of a nested value. */
bool tw_problem_locate(tw_problem *problem, const char *prefix, const char *path);
