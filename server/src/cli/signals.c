/* SIGINT and SIGTERM. They are handled without a thread, since a server forks before it starts any. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/command.h"

/* A system that hangs never lets the loop see that it should stop. */
enum { STOP_PATIENCE_SECONDS = 20 };
/* One Ctrl-C can arrive twice, from the terminal and from a parent that passes it on. */
#define ECHO_TIME (500 * TW_MILLISECOND)

typedef void stop_function(void *context);

/* Signals belong to the process, and so does this. */
static struct {
    _Atomic(stop_function *) stop;
    _Atomic(void *) context;
    _Atomic int64_t first_time; /* 0 until one has come. */
    atomic_int handlers_running;
    int patience_seconds;
    timer_t patience; /* Sends SIGTERM again. */
} process;

static void ask_to_stop(void) {
    process.handlers_running++;
    stop_function *stop = process.stop;
    if (stop) stop(process.context);
    process.handlers_running--;
}

static void on_signal(int number) {
    (void)number;
    int earlier_error = errno;
    int64_t now = tw_monotonic_ns(), first = 0;
    if (atomic_compare_exchange_strong(&process.first_time, &first, now)) {
        timer_settime(process.patience, 0, &(struct itimerspec){.it_value.tv_sec = process.patience_seconds}, NULL);
        ask_to_stop();
    } else if (now - first > ECHO_TIME) {
        static const char message[] = "tickwire: ended without a clean stop\n";
        ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
        (void)written;
        _exit(TW_EXIT_FAILURE);
    }
    errno = earlier_error;
}

static void mask_signals(int how) {
    sigset_t both;
    sigemptyset(&both);
    sigaddset(&both, SIGINT);
    sigaddset(&both, SIGTERM);
    pthread_sigmask(how, &both, NULL);
}

void tw_signals_catch(void) { tw_signals_catch_for(STOP_PATIENCE_SECONDS); }

void tw_signals_catch_for(int patience_seconds) {
    process.patience_seconds = patience_seconds;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGTERM},
                 &process.patience);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    mask_signals(SIG_UNBLOCK);
}

void tw_signals_watch(void (*stop)(void *context), void *context) {
    process.context = context;
    process.stop = stop;
    if (process.first_time) ask_to_stop();
}

void tw_signals_unwatch(void) {
    process.stop = (stop_function *)NULL;
    while (process.handlers_running) sched_yield();
}

bool tw_signals_hold(void) {
    mask_signals(SIG_BLOCK);
    return !process.first_time;
}
