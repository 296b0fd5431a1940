/* The past worlds that are open. Each is in a child process (past_job.c), and has a thread here that listens to it. */
#pragma once

#include "history/children.h"
#include "history/resume.h"

#define TW_MAX_PASTS 8

typedef struct tw_pasts {
    /* Set these before tw_pasts_init. */
    tw_recorder *recorder;
    tw_children *children;
    tw_rpc *rpc;

    tw_tasks threads;
    pthread_mutex_t mutex; /* For the list, and for what pasts.c says. */
    pthread_cond_t closed;
    struct tw_past *list; /* Newest first. */
    uint64_t last_id;
    int64_t poll_time;
    tw_resumption *_Atomic resumption; /* On its way from a past world's thread to the live one's. */
} tw_pasts;

void tw_pasts_init(tw_pasts *pasts);
/* Closes them all, and waits for their threads. */
void tw_pasts_stop(tw_pasts *pasts);

/* For each turn of the live stage: closes those that were abandoned, and completes a history.resume. */
void tw_pasts_tend(tw_pasts *pasts);
void tw_pasts_close_all(tw_pasts *pasts);

/* Appends the id of each that is open and has not crashed. Any thread. */
void tw_pasts_list(tw_pasts *pasts, tw_value *array);

/* These serve history.open and history.close, on the live stage's thread. */
void tw_pasts_open(tw_pasts *pasts, tw_call *call, uint64_t segment);
void tw_pasts_close(tw_pasts *pasts, tw_call *call);
