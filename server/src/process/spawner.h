/* The spawner: a process that is forked before the server has a thread, a module or a socket, and forks children on
 * request. So a child inherits no lock that a thread held and nothing of the live world, and forking costs the live
 * process nothing. The spawner also holds the children to their memory limit, and ends them when the server has gone.
 */
#pragma once

#include <stddef.h>

#include "base/problem.h"

typedef struct tw_spawner tw_spawner;

/* The descriptors that a child starts with. */
typedef struct tw_child_files {
    int channel;
    int side_channel; /* A second one, so that another thread can ask and wait. */
    int file;         /* Whatever the server gave, or -1. */
} tw_child_files;

typedef struct tw_spawner_desc {
    /* A child's whole life. It sees the memory of the server as that was in tw_spawner_start. */
    void (*run)(void *context, tw_child_files files);
    void *context;
    uint32_t memory_mb; /* For all children together. */
} tw_spawner_desc;

tw_spawner *tw_spawner_start(const tw_spawner_desc *desc, tw_problem *problem);
/* Ends every child, and waits for that. The spawner may be NULL. */
void tw_spawner_stop(tw_spawner *spawner);

/* Its process's id, or 0 for NULL; and a wait for the end of such a process, which does nothing for 0. */
int tw_spawner_process(const tw_spawner *spawner);
void tw_spawner_await(int process);

/* ---- For this folder ---- */

struct tw_spawner {
    int socket, process;
    uint32_t memory_mb;
};

typedef struct tw_spawn_request {
    bool is_observers; /* Such children may take half of the memory against the others. */
    bool is_urgent;    /* It keeps the server's priority, since the server waits for it. */
    bool has_file;     /* Set by tw_spawner_request. */
} tw_spawn_request;

/* The descriptors that come with a request. The lifeline stays with the spawner, which kills the child when the server
 * shuts it, and writes a tw_child_fate to it when the child has ended. */
enum { TW_SPAWN_LIFELINE, TW_SPAWN_CHANNEL, TW_SPAWN_SIDE_CHANNEL, TW_SPAWN_FILE, TW_SPAWN_FILE_COUNT };

typedef struct tw_child_fate {
    int status;     /* As from waitpid. */
    int fork_error; /* An errno, if it never started. */
    bool over_memory;
} tw_child_fate;

/* Any thread; it does not wait. The caller keeps the descriptors, of which the last may be -1. */
bool tw_spawner_request(tw_spawner *spawner, tw_spawn_request request, const int files[TW_SPAWN_FILE_COUNT],
                        tw_problem *problem);

/* The spawner's own life. */
_Noreturn void tw_spawner_serve(const tw_spawner_desc *desc, int socket);
