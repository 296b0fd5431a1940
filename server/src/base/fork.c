/* The child writes the parts' sizes and then their bytes to a pipe. A thread of the parent takes them in, so that
 * whoever started the fork neither copies them nor waits for the child's memory to be freed. */
#include "base/fork.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

/* A child that is stuck uses no processor time, so the clock ends it. */
#define PATIENCE (6 * TW_SECOND * TW_FORK_SECONDS)
enum { POLL_MS = 20, NICENESS = 5 };

struct tw_fork {
    pid_t child;
    int pipe;
    pthread_t receiver;
    tw_queue *waiter;
    atomic_bool cancelled, ended;

    /* The receiver's, until `ended`. */
    int64_t give_up_at;
    tw_bytes parts[TW_FORK_PARTS];
    bool whole;
    int status;
};

bool tw_fork_subordinate(pid_t parent, const char *name, bool lowers_priority) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) return false;
    prctl(PR_SET_NAME, name);
    if (lowers_priority) setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score >= 0) {
        dprintf(score, "1000");
        close(score);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    return true;
}

/* Leaves the child with nothing of the server's but its memory: no lock on the world file, no client's socket, and no
 * handler that would report a crash of the live world. The pipe becomes its standard output. */
static bool detach(int pipe, pid_t parent) {
    for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
    if (dup2(pipe, STDOUT_FILENO) < 0) return false;
    closefrom(STDERR_FILENO + 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_CPU, &(struct rlimit){TW_FORK_SECONDS, TW_FORK_SECONDS + 1});
    return tw_fork_subordinate(parent, "tickwire-read", true);
}

static bool send_bytes(const void *data, size_t size) {
    for (size_t sent = 0; sent < size;) {
        ssize_t count = write(STDOUT_FILENO, (const char *)data + sent, size - sent);
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) sent += (size_t)count;
    }
    return true;
}

static bool work_and_send(tw_fork_function *work, void *context) {
    tw_bytes parts[TW_FORK_PARTS] = {0};
    work(context, parts);
    for (size_t i = 0; i < TW_FORK_PARTS; i++) {
        if (parts[i].failed || !send_bytes(&parts[i].size, sizeof parts[i].size)) return false;
        if (!send_bytes(parts[i].data, parts[i].size)) return false;
    }
    return true;
}

static bool receive_bytes(tw_fork *self, void *data, size_t size) {
    for (size_t received = 0; received < size;) {
        if (self->cancelled || tw_monotonic_ns() > self->give_up_at) return false;
        if (poll(&(struct pollfd){.fd = self->pipe, .events = POLLIN}, 1, POLL_MS) <= 0) continue;
        ssize_t count = read(self->pipe, (char *)data + received, size - received);
        if (count <= 0) return false;
        received += (size_t)count;
    }
    return true;
}

static bool receive_part(tw_fork *self, tw_bytes *part) {
    size_t size;
    if (!receive_bytes(self, &size, sizeof size)) return false;
    if (!size) return true;
    *part = (tw_bytes){.data = calloc(size + 1, 1), .size = size, .capacity = size + 1};
    return part->data && receive_bytes(self, part->data, size);
}

/* The child is killed only here, before it is reaped, so its id cannot have passed to another process. */
static void reap(tw_fork *self) {
    if (!self->whole) kill(self->child, SIGKILL);
    while (waitpid(self->child, &self->status, 0) < 0 && errno == EINTR) continue;
    close(self->pipe);
}

static void *receive(void *context) {
    tw_fork *self = context;
    self->whole = true;
    for (size_t i = 0; i < TW_FORK_PARTS && self->whole; i++) self->whole = receive_part(self, &self->parts[i]);
    reap(self);
    self->ended = true;
    tw_queue_wake(self->waiter);
    return NULL;
}

/* Returns 0 or an errno. */
static int start(tw_fork *self, tw_fork_function *work, void *context) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return errno;
    pid_t parent = getpid();
    self->child = fork();
    if (self->child == 0) _exit(detach(ends[1], parent) && work_and_send(work, context) ? EXIT_SUCCESS : EXIT_FAILURE);
    int error = self->child < 0 ? errno : 0;
    close(ends[1]);
    self->pipe = ends[0];
    if (error) close(self->pipe);
    else if ((error = pthread_create(&self->receiver, NULL, receive, self))) reap(self);
    return error;
}

tw_fork *tw_fork_start(tw_fork_function *work, void *context, tw_queue *waiter, tw_problem *problem) {
    tw_fork *self = malloc(sizeof *self);
    if (self) *self = (tw_fork){.waiter = waiter, .give_up_at = tw_monotonic_ns() + PATIENCE};
    int error = self ? start(self, work, context) : ENOMEM;
    if (!error) return self;
    free(self);
    tw_problem_fail(problem, TW_FAULT_LIMIT, "the read is too long for a running world, and no process can take it: %s",
                    strerror(error));
    return NULL;
}

bool tw_fork_has_ended(const tw_fork *fork) { return fork->ended; }

void tw_fork_cancel(tw_fork *fork) { fork->cancelled = true; }

static void explain_failure(const tw_fork *self, tw_problem *problem) {
    int number = WIFSIGNALED(self->status) ? WTERMSIG(self->status) : 0;
    if (self->cancelled) tw_problem_fail(problem, TW_FAULT_CANCELLED, "the read was cancelled");
    else if (number == SIGXCPU || tw_monotonic_ns() > self->give_up_at)
        tw_problem_fail(problem, TW_FAULT_LIMIT, "the read is over the time limit of %d s", TW_FORK_SECONDS);
    else if (number && number != SIGKILL)
        tw_problem_fail(problem, TW_FAULT_INTERNAL, "the read's process ended with SIG%s", sigabbrev_np(number));
    else tw_problem_fail(problem, TW_FAULT_LIMIT, "the read's process was killed, or ran out of memory");
}

bool tw_fork_finish(tw_fork *fork, tw_bytes parts[TW_FORK_PARTS], tw_problem *problem) {
    pthread_join(fork->receiver, NULL);
    bool whole = fork->whole;
    if (!whole) explain_failure(fork, problem);
    for (size_t i = 0; i < TW_FORK_PARTS; i++) {
        if (!whole) tw_bytes_free(&fork->parts[i]);
        parts[i] = fork->parts[i];
    }
    free(fork);
    return whole;
}
