/* The spawner's process: one thread that forks children, weighs them, kills them and says how they ended. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fork.h"
#include "base/packet.h"
#include "process/spawner.h"

enum {
    MAX_CHILDREN = 64, /* Well above what the server asks for, since some may still be dying. */
    WEIGHING_PERIOD_MS = 20,
    IDLE_PERIOD_MS = 1000,
};

typedef struct child {
    pid_t process;
    int lifeline;
    bool is_observers, killed, over_memory;
    size_t memory;
} child;

typedef struct spawner {
    const tw_spawner_desc *desc;
    int socket, exits;
    child children[MAX_CHILDREN];
    size_t count;
    int64_t weighing_time;
} spawner;

/* ---- Starting ---- */

static _Noreturn void become_child(const spawner *self, pid_t parent, tw_spawn_request request, const int *files) {
    if (!tw_fork_subordinate(parent, "tickwire-copy", !request.is_urgent)) _exit(EXIT_FAILURE);
    setpgid(0, 0); /* So that whatever it starts is killed with it. */
    close(self->socket);
    close(self->exits);
    close(files[TW_SPAWN_LIFELINE]);
    for (size_t i = 0; i < self->count; i++) close(self->children[i].lifeline);
    self->desc->run(self->desc->context,
                    (tw_child_files){files[TW_SPAWN_CHANNEL], files[TW_SPAWN_SIDE_CHANNEL], files[TW_SPAWN_FILE]});
    _exit(EXIT_SUCCESS);
}

static void tell_fate(int lifeline, tw_child_fate fate) {
    send(lifeline, &fate, sizeof fate, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(lifeline);
}

static void spawn(spawner *self, tw_spawn_request request, const int *files) {
    pid_t parent = getpid();
    errno = EAGAIN;
    pid_t process = self->count < MAX_CHILDREN ? fork() : -1;
    if (process == 0) become_child(self, parent, request, files);
    if (process < 0) tell_fate(files[TW_SPAWN_LIFELINE], (tw_child_fate){.fork_error = errno});
    else self->children[self->count++] = (child){process, files[TW_SPAWN_LIFELINE], request.is_observers};
}

/* False once the server has gone. */
static bool take_request(spawner *self) {
    tw_spawn_request request;
    int files[TW_SPAWN_FILE_COUNT];
    ssize_t size = tw_packet_receive_many(self->socket, &request, sizeof request, files, TW_SPAWN_FILE_COUNT);
    if (size <= 0) return size < 0;
    int last = request.has_file ? TW_SPAWN_FILE : TW_SPAWN_SIDE_CHANNEL;
    if (files[last] < 0) tell_fate(files[TW_SPAWN_LIFELINE], (tw_child_fate){.fork_error = EMFILE});
    else spawn(self, request, files);
    for (int i = TW_SPAWN_CHANNEL; i < TW_SPAWN_FILE_COUNT; i++) {
        if (files[i] >= 0) close(files[i]);
    }
    return true;
}

/* ---- Ending ---- */

static void kill_child(child *doomed) {
    doomed->killed = true;
    kill(doomed->process, SIGKILL);
    kill(-doomed->process, SIGKILL);
}

/* A child's group is killed before the child is reaped, while its number cannot be another's. */
static void reap(spawner *self) {
    struct signalfd_siginfo notice;
    while (read(self->exits, &notice, sizeof notice) > 0) continue;
    for (size_t i = self->count; i-- > 0;) {
        child *each = &self->children[i];
        siginfo_t end = {0};
        if (waitid(P_PID, (id_t)each->process, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || !end.si_pid) continue;
        kill_child(each);
        tw_child_fate fate = {.over_memory = each->over_memory};
        waitpid(each->process, &fate.status, 0);
        tell_fate(each->lifeline, fate);
        *each = self->children[--self->count];
    }
}

/* ---- Memory ---- */

/* The resident bytes that are not pages of files. */
static size_t weigh(const char *path) {
    char text[128] = "", *next = text;
    int file = open(path, O_RDONLY);
    if (file < 0) return 0;
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    enum { TOTAL, RESIDENT, OF_FILES, FIELDS };
    size_t pages[FIELDS] = {0};
    for (int field = 0; size > 0 && field < FIELDS; field++) pages[field] = strtoul(next, &next, 10);
    return (pages[RESIDENT] - pages[OF_FILES]) * (size_t)getpagesize();
}

static child *find_heaviest(spawner *self, bool only_observers) {
    child *heaviest = NULL;
    for (child *each = self->children; each < self->children + self->count; each++) {
        if (each->killed || (only_observers && !each->is_observers)) continue;
        if (!heaviest || each->memory > heaviest->memory) heaviest = each;
    }
    return heaviest;
}

/* What a child has inherited from this process is not its own. */
static void keep_to_memory_limit(spawner *self) {
    size_t inherited = weigh("/proc/self/statm"), limit = (size_t)self->desc->memory_mb << 20, total = 0, observers = 0;
    for (child *each = self->children; each < self->children + self->count; each++) {
        char path[32];
        snprintf(path, sizeof path, "/proc/%d/statm", each->process);
        size_t memory = each->killed ? 0 : weigh(path);
        each->memory = memory > inherited ? memory - inherited : 0;
        total += each->memory;
        if (each->is_observers) observers += each->memory;
    }
    while (total > limit) {
        child *heaviest = find_heaviest(self, observers > limit / 2);
        total -= heaviest->memory;
        if (heaviest->is_observers) observers -= heaviest->memory;
        heaviest->over_memory = true;
        kill_child(heaviest);
    }
}

/* ---- The loop ---- */

/* False once the server has gone. */
static bool take_turn(spawner *self) {
    enum { REQUESTS, EXITS, LIFELINES };
    struct pollfd files[LIFELINES + MAX_CHILDREN] = {{self->socket, POLLIN}, {self->exits, POLLIN}};
    for (size_t i = 0; i < self->count; i++) {
        files[LIFELINES + i] = (struct pollfd){self->children[i].killed ? -1 : self->children[i].lifeline, POLLIN};
    }
    poll(files, LIFELINES + self->count, self->count ? WEIGHING_PERIOD_MS : IDLE_PERIOD_MS);
    for (size_t i = 0; i < self->count; i++) {
        if (files[LIFELINES + i].revents) kill_child(&self->children[i]);
    }
    if (files[EXITS].revents) reap(self);
    if (self->count && tw_monotonic_ns() >= self->weighing_time) {
        keep_to_memory_limit(self);
        self->weighing_time = tw_monotonic_ns() + WEIGHING_PERIOD_MS * TW_MILLISECOND;
    }
    return !files[REQUESTS].revents || take_request(self);
}

_Noreturn void tw_spawner_serve(const tw_spawner_desc *desc, int socket) {
    prctl(PR_SET_NAME, "tickwire-spawn");
    sigset_t exits;
    sigemptyset(&exits);
    sigaddset(&exits, SIGCHLD);
    sigprocmask(SIG_SETMASK, &exits, NULL);
    spawner self = {.desc = desc, .socket = socket, .exits = signalfd(-1, &exits, SFD_NONBLOCK)};

    /* The socket does not tell of the server's end if a host program has forked, and so passed it on. */
    pid_t server = getppid();
    while (self.exits >= 0 && take_turn(&self) && getppid() == server) continue;

    for (size_t i = 0; i < self.count; i++) kill_child(&self.children[i]);
    while (wait(NULL) > 0) continue;
    _exit(EXIT_SUCCESS);
}
