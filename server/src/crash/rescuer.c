/* The signal handler, the rescuer's thread, and the atomics between them. */
#include "crash/rescuer.h"

#include <dirent.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/observe.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

/* How long a thread that has crashed waits for the report, and then for the rest of the rescue. */
#define REPORT_PATIENCE (10 * TW_SECOND)
#define RESCUE_PATIENCE (60 * TW_SECOND)
#define WAIT_STEP (5 * TW_MILLISECOND)
#define HANG_ANSWER_TIME (250 * TW_MILLISECOND)

/* Workers block every signal but those of a crash, so it is one of these that asks a thread where it hangs. */
#define HANG_SIGNAL SIGABRT

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
enum { POLLS_IN_LIMIT = 10 };
enum { FATAL_COUNT = sizeof fatal_signals / sizeof *fatal_signals, SIGNAL_STACK_SIZE = 128 << 10 };

/* Whom the rescuer is asking to own up to a hang. */
typedef enum suspects { SUSPECT_NOBODY, SUSPECT_JOBS, SUSPECT_GAME_THREAD } suspects;

struct tw_rescuer {
    tw_rescuer_desc desc;
    pthread_t thread;
    sem_t woken;
    atomic_bool stopping;

    /* Written by the thread that runs the game. */
    uint32_t depth;
    _Atomic uint64_t visit; /* Counts entries and exits, so it is odd within game code. */
    _Atomic uint64_t tick;
    _Atomic(pthread_t) game_thread;

    _Atomic suspects suspected;
    _Atomic pid_t crashed_thread; /* The first, which alone writes `crash`; 0 for none. */
    tw_crash crash;
    sigjmp_buf capture_fault;
    atomic_bool captured, reported, finished;

    struct sigaction earlier_actions[FATAL_COUNT];
    void *signal_stack; /* NULL if the thread had one already. */
};

/* Signals belong to the process, and so does this. */
static _Atomic(tw_rescuer *) catcher;

/* ---- The thread that crashed ---- */

static void wait_for(const tw_rescuer *self, const atomic_bool *done, int64_t patience) {
    for (int64_t waited = 0; waited < patience && !*done && !self->finished; waited += WAIT_STEP) {
        nanosleep(&(struct timespec){.tv_nsec = WAIT_STEP}, NULL);
    }
}

/* `signal` is 0 for a hang. */
static void call_rescuer(tw_rescuer *self, int signal, ucontext_t *context) {
    pid_t first = 0;
    if (!atomic_compare_exchange_strong(&self->crashed_thread, &first, gettid())) {
        if (first == gettid() && !self->captured) siglongjmp(self->capture_fault, 1);
        if (pthread_equal(pthread_self(), self->thread)) self->finished = true;
        /* The first thread ends the process, once it has made sure of a report. */
        sleep((REPORT_PATIENCE + RESCUE_PATIENCE) / TW_SECOND + 1);
        return;
    }
    self->crash = (tw_crash){.signal = signal, .hang_seconds = self->desc.max_seconds, .tick = self->tick};
    if (sigsetjmp(self->capture_fault, true) == 0) tw_crash_capture(&self->crash, context);
    self->captured = true;
    sem_post(&self->woken);

    wait_for(self, &self->reported, REPORT_PATIENCE);
    if (atomic_exchange(&self->reported, true)) wait_for(self, &self->finished, RESCUE_PATIENCE);
    else tw_crash_write_bare(&self->crash);
}

static bool is_suspect(const tw_rescuer *self) {
    if (self->suspected == SUSPECT_GAME_THREAD && pthread_equal(pthread_self(), self->game_thread)) return true;
    return tw_thread_activity().in_job;
}

/* A fault happens again on return, which gives a core dump the true place. A signal that was sent is sent again. */
static void on_signal(int number, siginfo_t *info, void *context) {
    tw_rescuer *self = catcher;
    bool was_sent = info->si_code <= 0;
    bool asks_about_hang = number == HANG_SIGNAL && was_sent && self->suspected != SUSPECT_NOBODY;
    if (asks_about_hang && !is_suspect(self)) return;
    call_rescuer(self, asks_about_hang ? 0 : number, context);
    signal(number, SIG_DFL);
    if (was_sent || number == SIGTRAP) raise(number);
}

/* A signal is blocked while its handler runs, unless the program has asked otherwise. */
static int find_signal_in_hand(void) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    int found = -1, count = 0;
    for (size_t i = 0; i < FATAL_COUNT; i++) {
        if (!sigismember(&blocked, fatal_signals[i])) continue;
        found = fatal_signals[i];
        count++;
    }
    return count == 1 ? found : -1;
}

void tw_rescuer_call(tw_rescuer *rescuer) {
    if (rescuer) call_rescuer(rescuer, find_signal_in_hand(), NULL);
}

/* ---- The rescuer ---- */

static void sleep_until_woken(tw_rescuer *self, int64_t duration) {
    int64_t deadline = tw_monotonic_ns() + duration;
    sem_clockwait(&self->woken, CLOCK_MONOTONIC, &(struct timespec){deadline / TW_SECOND, deadline % TW_SECOND});
}

static void ask_all_threads(void) {
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; threads && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread && thread != gettid()) tgkill(getpid(), thread, HANG_SIGNAL);
    }
    if (threads) closedir(threads);
}

/* A thread that is still in a job is the cause, since the game's thread waits for it. */
static void find_hung_thread(tw_rescuer *self) {
    self->suspected = SUSPECT_JOBS;
    ask_all_threads();
    sleep_until_woken(self, HANG_ANSWER_TIME);
    if (self->crashed_thread) return;
    self->suspected = SUSPECT_GAME_THREAD;
    pthread_kill(self->game_thread, HANG_SIGNAL);
}

/* It counts its own polls rather than the time, so a process that a debugger has stopped does not seem to hang. */
static void watch_for_hang(tw_rescuer *self) {
    uint64_t seen = 0;
    int64_t period = (int64_t)(self->desc.max_seconds * TW_SECOND / POLLS_IN_LIMIT);
    for (int stuck = 0; !self->stopping && !self->crashed_thread;) {
        sleep_until_woken(self, period);
        uint64_t visit = self->visit;
        stuck = visit == seen && visit % 2 ? stuck + 1 : 0;
        seen = visit;
        if (stuck < POLLS_IN_LIMIT) continue;
        find_hung_thread(self);
        return;
    }
}

static void *stand_by(void *context) {
    tw_rescuer *self = context;
    /* A thread's first allocation picks its arena, and the crash may leave the game's locked. */
    tw_document *document = tw_document_create(0);
    if (self->desc.max_seconds > 0) watch_for_hang(self);
    while (!self->stopping && !self->captured) sem_wait(&self->woken);

    if (self->captured) {
        tw_value *report = tw_crash_describe(&self->crash, document);
        if (!atomic_exchange(&self->reported, true)) tw_crash_log(report, self->desc.logger);
        if (self->desc.on_crash) self->desc.on_crash(self->desc.context, report);
    }
    tw_document_destroy(document);
    self->finished = true;
    return NULL;
}

/* ---- The thread that runs the game ---- */

static void catch_signals(tw_rescuer *self) {
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE) {
        self->signal_stack = malloc(SIGNAL_STACK_SIZE);
        if (self->signal_stack)
            sigaltstack(&(stack_t){.ss_sp = self->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
    }
    catcher = self;
    /* SA_NODEFER lets a fault within the handler come back to it. */
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    for (size_t i = 0; i < FATAL_COUNT; i++) sigaction(fatal_signals[i], &action, &self->earlier_actions[i]);
}

static void release_signals(tw_rescuer *self) {
    for (size_t i = 0; i < FATAL_COUNT; i++) sigaction(fatal_signals[i], &self->earlier_actions[i], NULL);
    if (self->signal_stack) sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(self->signal_stack);
}

tw_rescuer *tw_rescuer_start(const tw_rescuer_desc *desc, tw_problem *problem) {
    tw_rescuer *self = calloc(1, sizeof *self);
    if (!self) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    self->desc = *desc;
    self->tick = 1;
    sem_init(&self->woken, 0, 0);
    int error = pthread_create(&self->thread, NULL, stand_by, self);
    if (error) {
        tw_problem_set(problem, "cannot start the thread that reports crashes: %s", strerror(error));
        sem_destroy(&self->woken);
        free(self);
        return NULL;
    }
    if (desc->catches_signals) catch_signals(self);
    return self;
}

void tw_rescuer_stop(tw_rescuer *rescuer) {
    if (!rescuer) return;
    rescuer->stopping = true;
    sem_post(&rescuer->woken);
    pthread_join(rescuer->thread, NULL);
    if (rescuer->desc.catches_signals) release_signals(rescuer);
    sem_destroy(&rescuer->woken);
    free(rescuer);
}

void tw_rescuer_enter(tw_rescuer *rescuer) {
    if (!rescuer || rescuer->depth++) return;
    rescuer->game_thread = pthread_self();
    rescuer->visit++;
}

void tw_rescuer_leave(tw_rescuer *rescuer) {
    if (rescuer && !--rescuer->depth) rescuer->visit++;
}

uint32_t tw_rescuer_suspend(tw_rescuer *rescuer) {
    uint32_t depth = rescuer ? rescuer->depth : 0;
    for (uint32_t left = depth; left; left--) tw_rescuer_leave(rescuer);
    return depth;
}

void tw_rescuer_resume(tw_rescuer *rescuer, uint32_t depth) {
    for (; depth; depth--) tw_rescuer_enter(rescuer);
}

void tw_rescuer_set_tick(tw_rescuer *rescuer, uint64_t tick) {
    if (rescuer) rescuer->tick = tick;
}
