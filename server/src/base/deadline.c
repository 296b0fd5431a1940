/* Compares a deadline with the clocks. */
#include "base/deadline.h"

#include <inttypes.h>

#include "base/clock.h"

tw_deadline tw_deadline_after(int64_t length_ns) {
    if (!length_ns) return (tw_deadline){0};
    return (tw_deadline){length_ns, tw_thread_time_ns() + length_ns, tw_monotonic_ns() + length_ns};
}

bool tw_deadline_allows(const tw_deadline *deadline, uint64_t expected_ns) {
    return !deadline->length_ns || tw_monotonic_ns() + (int64_t)expected_ns < deadline->earliest_ns ||
           tw_thread_time_ns() + (int64_t)expected_ns < deadline->processor_ns;
}

bool tw_deadline_fail(const tw_deadline *deadline, tw_problem *problem) {
    if (problem->fault) return false;
    tw_problem_fail(problem, TW_FAULT_LIMIT,
                    "the batch is over its time limit of %" PRId64 " ms: ask for the rest in another",
                    deadline->length_ns / TW_MILLISECOND);
    problem->out_of_time = true;
    return false;
}

bool tw_deadline_check(const tw_deadline *deadline, tw_problem *problem, uint64_t expected_ns) {
    return tw_deadline_allows(deadline, expected_ns) || tw_deadline_fail(deadline, problem);
}
