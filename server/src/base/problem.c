/* Formats a problem's message. */
#include "base/problem.h"

#include <stdarg.h>
#include <stdio.h>

bool tw_problem_set(tw_problem *problem, const char *format, ...) {
    /* By way of a copy, so that the old message can be an argument. */
    tw_problem formatted;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    if (problem) *problem = formatted;
    return false;
}
