/* The clocks, on POSIX. */
#include "base/clock.h"

#include <errno.h>
#include <time.h>

static int64_t read_ns(clockid_t source) {
    struct timespec now;
    clock_gettime(source, &now);
    return now.tv_sec * TW_SECOND + now.tv_nsec;
}

int64_t tw_monotonic_ns(void) { return read_ns(CLOCK_MONOTONIC); }

int64_t tw_unix_ms(void) { return read_ns(CLOCK_REALTIME) / TW_MILLISECOND; }

int64_t tw_thread_time_ns(void) { return read_ns(CLOCK_THREAD_CPUTIME_ID); }

void tw_monotonic_condition_init(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool tw_monotonic_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline) {
    if (deadline == TW_NEVER) return pthread_cond_wait(condition, mutex) == 0;
    if (deadline <= tw_monotonic_ns()) return false;
    struct timespec until = {.tv_sec = deadline / TW_SECOND, .tv_nsec = deadline % TW_SECOND};
    return pthread_cond_timedwait(condition, mutex, &until) != ETIMEDOUT;
}
