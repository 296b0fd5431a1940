/* SIGINT and SIGTERM, taken by a thread that waits for them, so that what they trigger may be any code. */
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/command.h"

/* A system that hangs never lets the loop see that it should stop. */
enum { STOP_PATIENCE_SECONDS = 20 };

/* Signals belong to the process, and so does this. */
static struct {
    pthread_mutex_t mutex;
    void (*stop)(void *context);
    void *context;
    bool asked;
    sigset_t signals;
} watch = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void *wait_for_signals(void *unused) {
    int number = 0;
    sigwait(&watch.signals, &number);
    int64_t first = tw_monotonic_ns();
    pthread_mutex_lock(&watch.mutex);
    watch.asked = true;
    if (watch.stop) watch.stop(watch.context);
    pthread_mutex_unlock(&watch.mutex);

    /* One Ctrl-C can arrive twice, from the terminal and from a parent that passes it on. */
    for (bool repeated = false; !repeated && tw_monotonic_ns() - first < STOP_PATIENCE_SECONDS * TW_SECOND;) {
        number = sigtimedwait(&watch.signals, NULL, &(struct timespec){.tv_sec = 1});
        repeated = number > 0 && tw_monotonic_ns() - first > 500 * TW_MILLISECOND;
    }
    tw_subcommand_fail(TW_EXIT_FAILURE, "ended without a clean stop");
    _exit(TW_EXIT_FAILURE);
    return unused;
}

void tw_signals_block(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&watch.signals);
    sigaddset(&watch.signals, SIGINT);
    sigaddset(&watch.signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &watch.signals, NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, wait_for_signals, NULL) == 0) pthread_detach(thread);
    else pthread_sigmask(SIG_UNBLOCK, &watch.signals, NULL);
}

void tw_signals_watch(void (*stop)(void *context), void *context) {
    pthread_mutex_lock(&watch.mutex);
    watch.stop = stop;
    watch.context = context;
    if (stop && watch.asked) stop(context);
    pthread_mutex_unlock(&watch.mutex);
}

void tw_signals_unwatch(void) { tw_signals_watch(NULL, NULL); }
