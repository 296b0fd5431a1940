/* The signals of a crash, which give the server a moment to save its journal before they take their course. */
#include <signal.h>
#include <stddef.h>

#include "cli/crash.h"

static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
enum { FATAL_COUNT = sizeof fatal / sizeof *fatal };

/* Signals belong to the process, and so does this. */
static struct {
    tw_server *server;
    struct sigaction before[FATAL_COUNT];
    char stack[1 << 16]; /* For a system that has overflowed the simulation thread's. */
} watch;

/* A fault happens again on return, and then meets the earlier handler; a signal that was sent has to be sent again. */
static void on_crash(int number, siginfo_t *info, void *context) {
    (void)context;
    tw_server_rescue(watch.server);
    tw_crash_unwatch();
    if (info->si_code <= 0 || number == SIGTRAP) raise(number);
}

void tw_crash_watch(tw_server *server) {
    watch.server = server;
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE) {
        sigaltstack(&(stack_t){.ss_sp = watch.stack, .ss_size = sizeof watch.stack}, NULL);
    }
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < FATAL_COUNT; i++) sigaction(fatal[i], &action, &watch.before[i]);
}

void tw_crash_unwatch(void) {
    for (size_t i = 0; i < FATAL_COUNT; i++) sigaction(fatal[i], &watch.before[i], NULL);
}
