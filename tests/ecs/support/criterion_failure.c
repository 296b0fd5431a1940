/* How an assertion fails under Criterion. */
#include "check.h"

#include <criterion/criterion.h>

void report_failure(const char *file, int line, const char *message) {
    cr_assert_fail("%s:%d: %s", file, line, message);
}
