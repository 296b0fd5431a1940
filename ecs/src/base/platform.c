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

/* The guard is wide, so that a function with a large frame does not step over it into another thread's stack. */
enum { SIGNAL_STACK_SIZE = 128 << 10, STACK_GUARD_SIZE = 1 << 20 };

static void *run_with_signal_stack(void *argument) {
    const tw_thread *thread = argument;
    char memory[SIGNAL_STACK_SIZE];
    stack_t previous;
    sigaltstack(NULL, &previous);
    bool lacks_one = previous.ss_flags & SS_DISABLE; /* A sanitizer brings its own. */
    if (lacks_one) sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
    thread->run(thread->argument);
    if (lacks_one) sigaltstack(&previous, NULL);
    return NULL;
}

bool tw_thread_start(tw_thread *thread, void (*run)(void *argument), void *argument) {
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++) sigdelset(&blocked, crashes[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    *thread = (tw_thread){.run = run, .argument = argument};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setguardsize(&attributes, STACK_GUARD_SIZE);
    bool started = pthread_create(&thread->handle, &attributes, run_with_signal_stack, thread) == 0;
    pthread_attr_destroy(&attributes);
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
