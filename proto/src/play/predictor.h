/* Runs a state ahead of the server, by replaying the inputs that no frame has accounted for. It has no clock. */
#pragma once

#include <tickwire/codec.h>
#include <tickwire/play_client.h>

/* Start from zeros, with `desc`. Times are in seconds. */
typedef struct tw_predictor {
    tw_prediction_desc desc;
    tw_bytes unanswered; /* Rows of the input, oldest first. */
    uint32_t unanswered_count;
    bool has_state;
    double state[TW_MAX_PREDICTED];
    double previous[TW_MAX_PREDICTED]; /* A tick before. */
    double error[TW_MAX_PREDICTED];    /* Added to the state, so that the last correction made no jump. */
    double sent_at, corrected_at;
} tw_predictor;

/* Steps by an input that is about to be sent. False, and no step, if two seconds of them are unanswered. */
bool tw_predictor_advance(tw_predictor *predictor, const tw_play_status *status, const void *row, double now);

/* Keeps only the newest `unanswered` inputs, and replays them on the state of the latest frame. */
void tw_predictor_reconcile(tw_predictor *predictor, const tw_play_status *status, uint64_t unanswered, double now);

/* For a predictor that has a state. */
void tw_predictor_view(const tw_predictor *predictor, const tw_play_status *status, double now, double *view);
