/* How a server comes back from a crash. Its process runs the same command again by exec, which gives it clean memory
 * under the same process id, and passes this on in a file in memory. */
#pragma once

#include "app/supervised.h"

#define TW_RECENT_CRASHES 10

/* Both ends are the same binary, so it is written as it lies in memory. */
typedef struct tw_handover {
    tw_remains remains;
    char recording[PATH_MAX];           /* A temporary file, for the next server to delete; or empty. */
    char listen[128], play_listen[128]; /* With the ports that were bound. */
    char token[128];                    /* One that the server made up; or empty. */
    char name[16];                      /* The process's, which exec changes. */
    uint64_t crashed_tick;
    int64_t crash_times[TW_RECENT_CRASHES]; /* A ring, on the monotonic clock. */
} tw_handover;

/* Call it first of all, with the arguments of `main`. */
void tw_handover_prepare(char **arguments);

/* True if this process has come back, and then fills `handover`. */
bool tw_handover_receive(tw_handover *handover);

/* Any thread. Descriptors below `first_closed` stay open. It returns only if it fails. */
void tw_handover_send(tw_handover *handover, int first_closed, tw_problem *problem);
