/* Why something could not be done, as one line for the user. */
#pragma once

#include <stdbool.h>

typedef struct tw_problem {
    char message[512];
} tw_problem;

/* Sets the message, and returns false so that a caller can return it. */
bool tw_problem_set(tw_problem *problem, const char *format, ...) __attribute__((format(printf, 2, 3)));
