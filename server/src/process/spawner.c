/* The server's side of the spawner, and what the spawner sheds of the server as it starts. */
#include "process/spawner.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/packet.h"

/* A host program's files and sockets must not stay open here, nor be written by a copy of its game. Their numbers stay
 * taken, so that code which remembers one cannot write into a channel. */
static void shed_files(int kept) {
    int nothing = open("/dev/null", O_RDWR);
    DIR *files = opendir("/proc/self/fd");
    for (struct dirent *entry; files && (entry = readdir(files));) {
        if (*entry->d_name == '.') continue;
        int file = (int)strtol(entry->d_name, NULL, 10);
        if (file != STDOUT_FILENO && file != STDERR_FILENO && file != kept && file != dirfd(files)) dup2(nothing, file);
    }
    if (files) closedir(files);
}

/* A host program's handlers are for its own process. Ctrl-C reaches this one too, but it is for the server to end it.
 */
static void shed_signals(void) {
    for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ, SIGTTOU};
    for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++) signal(ignored[i], SIG_IGN);
}

tw_spawner *tw_spawner_start(const tw_spawner_desc *desc, tw_problem *problem) {
    tw_spawner *self = malloc(sizeof *self);
    int ends[2] = {-1, -1};
    bool connected = self && tw_packet_pair_open(ends);
    fflush(NULL); /* Or a child could write again what is buffered. */
    pid_t process = connected ? fork() : -1;
    if (process == 0) {
        shed_signals();
        shed_files(ends[1]);
        tw_spawner_serve(desc, ends[1]);
    }
    if (process < 0) tw_problem_set(problem, "cannot fork the process that starts copies: %s", strerror(errno));
    if (connected) close(ends[1]);
    if (process > 0) {
        *self = (tw_spawner){.socket = ends[0], .process = process, .memory_mb = desc->memory_mb};
        return self;
    }
    if (connected) close(ends[0]);
    free(self);
    return NULL;
}

int tw_spawner_process(const tw_spawner *spawner) { return spawner ? spawner->process : 0; }

void tw_spawner_await(int process) {
    while (process && waitpid(process, NULL, 0) < 0 && errno == EINTR) continue;
}

void tw_spawner_stop(tw_spawner *spawner) {
    if (!spawner) return;
    shutdown(spawner->socket, SHUT_RDWR);
    tw_spawner_await(spawner->process);
    close(spawner->socket);
    free(spawner);
}

bool tw_spawner_request(tw_spawner *spawner, tw_spawn_request request, const int files[TW_SPAWN_FILE_COUNT],
                        tw_problem *problem) {
    request.has_file = files[TW_SPAWN_FILE] >= 0;
    size_t count = request.has_file ? TW_SPAWN_FILE_COUNT : TW_SPAWN_FILE;
    if (tw_packet_send_many(spawner->socket, &request, sizeof request, files, count)) return true;
    const char *cause = errno == EPIPE || errno == ECONNRESET
                            ? "the process that starts them was killed; restart the server"
                            : strerror(errno);
    return tw_problem_fail(problem, TW_FAULT_UNAVAILABLE, "cannot start a process for a copy: %s", cause);
}
