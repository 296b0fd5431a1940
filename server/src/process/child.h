/* A child process, as the server sees it: two channels, and a way to learn how it ended. */
#pragma once

#include <stdatomic.h>

#include "process/channel.h"
#include "process/spawner.h"

typedef struct tw_child_process {
    tw_channel channel, side_channel;
    int lifeline;
    atomic_bool was_killed;
    uint32_t memory_mb; /* The spawner's limit, for messages. */
} tw_child_process;

/* Asks for a child, and does not wait for it. It gets a duplicate of `file`, unless that is -1. Without a spawner it
 * fails. */
bool tw_child_start(tw_child_process *child, tw_spawner *spawner, tw_spawn_request request, int file,
                    tw_problem *problem);
/* Kills it, and so ends every wait on it. Any thread, until it is closed. */
void tw_child_kill(tw_child_process *child);
/* Kills it too. */
void tw_child_close(tw_child_process *child);

typedef enum tw_child_event {
    TW_CHILD_SILENT,  /* The deadline has passed. */
    TW_CHILD_MESSAGE, /* On its channel. */
    TW_CHILD_SIDE_MESSAGE,
    TW_CHILD_ENDED,
} tw_child_event;

/* Waits for a message, which the caller frees. If the child has ended instead, `problem` says how, in words that can
 * follow "the copy". */
tw_child_event tw_child_await(tw_child_process *child, int64_t deadline, tw_message *message, tw_problem *problem);
