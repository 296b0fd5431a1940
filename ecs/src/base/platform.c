/* The POSIX side of platform.h. */
#include "base/platform.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void tw_abort(const char *condition, const char *file, int line) {
    fprintf(stderr, "tickwire: internal error at %s:%d: %s\n", file, line, condition);
    abort();
}

bool tw_thread_start(tw_thread *thread, void *(*run)(void *argument), void *argument) {
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++) sigdelset(&blocked, crashes[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

uint64_t tw_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

bool tw_cpu_has_avx2(void) {
#if TW_X86
    return __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

void tw_stopwatch_init(tw_stopwatch *stopwatch) {
    uint64_t ns = tw_nanoseconds();
    *stopwatch = (tw_stopwatch){.first_cycles = tw_cycles(), .first_ns = ns, .ns_per_cycle = 1};
}

void tw_stopwatch_calibrate(tw_stopwatch *stopwatch) {
    uint64_t ns = tw_nanoseconds() - stopwatch->first_ns;
    int64_t cycles = (int64_t)(tw_cycles() - stopwatch->first_cycles);
    if (cycles > 0 && ns > 0) stopwatch->ns_per_cycle = (double)ns / (double)cycles;
}
