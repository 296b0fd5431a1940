/* Connects a child, waits for its messages, and puts its end into words. */
#include "process/child.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define STALL_PATIENCE (30 * TW_SECOND) /* Within a message. */
enum { FATE_PATIENCE_MS = 2000, SOCKET_COUNT = TW_SPAWN_FILE };

bool tw_child_start(tw_child_process *child, tw_spawner *spawner, tw_spawn_request request, int file,
                    tw_problem *problem) {
    if (!spawner)
        return tw_problem_fail(problem, TW_FAULT_UNAVAILABLE, "there can be no copies: this server could not fork");
    int ours[SOCKET_COUNT], theirs[TW_SPAWN_FILE_COUNT] = {[TW_SPAWN_FILE] = file}, made = 0;
    for (int ends[2]; made < SOCKET_COUNT && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0; made++) {
        ours[made] = ends[0];
        theirs[made] = ends[1];
    }
    if (made < SOCKET_COUNT)
        tw_problem_fail(problem, TW_FAULT_LIMIT, "cannot start a process for a copy: %s", strerror(errno));
    bool started = made == SOCKET_COUNT && tw_spawner_request(spawner, request, theirs, problem);
    for (int i = 0; i < made; i++) {
        close(theirs[i]);
        if (!started) close(ours[i]);
    }
    if (!started) return false;

    child->lifeline = ours[TW_SPAWN_LIFELINE];
    child->was_killed = false;
    child->memory_mb = spawner->memory_mb;
    tw_channel_open(&child->channel, ours[TW_SPAWN_CHANNEL]);
    tw_channel_open(&child->side_channel, ours[TW_SPAWN_SIDE_CHANNEL]);
    tw_channel_set_patience(&child->channel, STALL_PATIENCE);
    tw_channel_set_patience(&child->side_channel, STALL_PATIENCE);
    return true;
}

void tw_child_kill(tw_child_process *child) {
    child->was_killed = true;
    shutdown(child->lifeline, SHUT_RDWR);
    shutdown(child->channel.socket, SHUT_RDWR);
    shutdown(child->side_channel.socket, SHUT_RDWR);
}

void tw_child_close(tw_child_process *child) {
    tw_child_kill(child);
    close(child->lifeline);
    tw_channel_close(&child->channel);
    tw_channel_close(&child->side_channel);
}

static void explain_end(const tw_child_process *child, tw_problem *problem) {
    tw_child_fate fate;
    poll(&(struct pollfd){child->lifeline, POLLIN}, 1, FATE_PATIENCE_MS);
    if (recv(child->lifeline, &fate, sizeof fate, MSG_DONTWAIT) != sizeof fate) {
        tw_problem_fail(problem, TW_FAULT_UNAVAILABLE, "lost its process");
    } else if (fate.over_memory) {
        tw_problem_fail(problem, TW_FAULT_LIMIT,
                        "was ended, since copies and searches took more than %u MiB together (--copies-mb)",
                        child->memory_mb);
    } else if (fate.fork_error) {
        tw_problem_fail(problem, TW_FAULT_LIMIT, "could not get a process: %s", strerror(fate.fork_error));
    } else if (WIFSIGNALED(fate.status)) {
        tw_problem_fail(problem, TW_FAULT_UNAVAILABLE, "was ended by signal %d (%s)", WTERMSIG(fate.status),
                        strsignal(WTERMSIG(fate.status)));
    } else {
        tw_problem_fail(problem, TW_FAULT_UNAVAILABLE, "exited with status %d", WEXITSTATUS(fate.status));
    }
}

static int milliseconds_until(int64_t deadline) {
    if (deadline == TW_NEVER) return -1;
    int64_t left = deadline - tw_monotonic_ns();
    return left > 0 ? (int)((left + TW_MILLISECOND - 1) / TW_MILLISECOND) : 0;
}

/* What a child sent before it ended is read first. */
tw_child_event tw_child_await(tw_child_process *child, int64_t deadline, tw_message *message, tw_problem *problem) {
    enum { CHANNEL, SIDE_CHANNEL, LIFELINE, COUNT };
    struct pollfd files[COUNT] = {
        {child->channel.socket, POLLIN}, {child->side_channel.socket, POLLIN}, {child->lifeline, POLLIN}};
    int ready;
    do ready = poll(files, COUNT, milliseconds_until(deadline));
    while (ready < 0 && errno == EINTR);
    if (!ready) return TW_CHILD_SILENT;

    if (!files[CHANNEL].revents && files[SIDE_CHANNEL].revents && tw_channel_receive(&child->side_channel, message))
        return TW_CHILD_SIDE_MESSAGE;
    bool has_more = poll(&files[CHANNEL], 1, 0) > 0;
    if (has_more && tw_channel_receive(&child->channel, message)) return TW_CHILD_MESSAGE;
    explain_end(child, problem);
    return TW_CHILD_ENDED;
}
