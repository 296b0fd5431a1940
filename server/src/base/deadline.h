/* How long a read may still take. It counts the thread's processor time, so a busy machine fails no read. */
#pragma once

#include "base/problem.h"

/* All zeros is no deadline. */
typedef struct tw_deadline {
    int64_t length_ns;
    int64_t processor_ns; /* On tw_thread_time_ns. */
    int64_t earliest_ns;  /* On tw_monotonic_ns, which is the cheaper to ask. */
} tw_deadline;

/* For the calling thread. A length of 0 gives none. */
tw_deadline tw_deadline_after(int64_t length_ns);

/* Whether work that is expected to take this long would end in time. */
bool tw_deadline_allows(const tw_deadline *deadline, uint64_t expected_ns);
/* Records a problem that is `out_of_time`, and returns false. */
bool tw_deadline_fail(const tw_deadline *deadline, tw_problem *problem);
/* The two together. */
bool tw_deadline_check(const tw_deadline *deadline, tw_problem *problem, uint64_t expected_ns);
