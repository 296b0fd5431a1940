/* Past worlds: each is a replay with a thread of its own, and is served like the live world. */
#pragma once

#include "history/recorder.h"
#include "history/tasks.h"

#define TW_MAX_PASTS 8

typedef struct tw_pasts {
    /* Set these before tw_pasts_init. */
    tw_recorder *recorder;
    tw_rpc *rpc;

    tw_tasks threads;
    pthread_mutex_t mutex; /* For the list, and for what past.c says. */
    struct tw_past *list;  /* Newest first. */
    uint64_t last_id;
    int64_t poll_time;
    struct tw_resumption *_Atomic resumption; /* On its way from a past world's thread to the live one's. */
} tw_pasts;

void tw_pasts_init(tw_pasts *pasts);
/* Closes them all, and waits for their threads. */
void tw_pasts_stop(tw_pasts *pasts);

/* For each turn of the live stage: closes those that were abandoned, and completes a history.resume. */
void tw_pasts_tend(tw_pasts *pasts);
void tw_pasts_close_all(tw_pasts *pasts);

/* Appends the id of each open one. Any thread. */
void tw_pasts_list(tw_pasts *pasts, tw_value *array);

/* These serve the methods. Opening and closing are for the live stage's thread, resuming for the past's own. */
void tw_pasts_open(tw_pasts *pasts, tw_call *call, uint64_t tick, uint64_t segment);
void tw_pasts_close(tw_pasts *pasts, tw_call *call);
void tw_pasts_resume(tw_pasts *pasts, tw_call *call);
