/* How an assertion fails in a program with its own main. */
#include "check.h"

#include <stdio.h>
#include <stdlib.h>

void report_failure(const char *file, int line, const char *message) {
    fprintf(stderr, "%s:%d: %s\n", file, line, message);
    abort();
}
