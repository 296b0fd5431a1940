/* What a server keeps of its world's past, in memory and on disk, and whether it follows its module's rebuilds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_DEFAULT_HISTORY_MB 256

/* A member of tw_server_desc. Zero means default in every field. */
typedef struct tw_history_desc {
    const char *data;      /* The world file. The world is resumed from it, or it is created. Default: none. */
    const char *recording; /* Or a recording, to start at the end of and with its history. It is only read. */
    uint32_t memory_mb;    /* What history may take, in MiB: TW_DEFAULT_HISTORY_MB. */
    bool disabled;         /* Keep no history in memory. A world file works all the same. */
    bool allow_data_loss;  /* Accept a module that drops stored data, or a lost log, after backing the file up. */
    bool verify;           /* Run every step twice, and report the systems that are not deterministic. */
    bool watch;            /* Reload the module whenever its file changes. */
    void *reserved[4];     /* Must be zero. */
    /* Past worlds, searches and the twin of `verify` run in child processes. */
    uint32_t copies_mb;       /* What they may take together, in MiB: 4,096. */
    double copy_step_seconds; /* How long one of their ticks or steps may run before it counts as hung: 10. */
    bool refuse_divergence;   /* Do not start if the world file replays differently than it was written. */
} tw_history_desc;

#ifdef __cplusplus
}
#endif
