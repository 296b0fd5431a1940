/* Prediction, as the TypeScript and C# clients do it. */
#include "play/predictor.h"

#include <math.h>
#include <string.h>

#include "play/blend.h"

enum { LONGEST_WAIT = 2, MAX_UNANSWERED = 1024 };
#define HALF_LIFE 0.07 /* The seconds in which half of a correction is blended in. */

static double remaining_error(const tw_predictor *predictor, double now) {
    return exp2((predictor->corrected_at - now) / HALF_LIFE);
}

bool tw_predictor_advance(tw_predictor *predictor, const tw_play_status *status, const void *row, double now) {
    if (predictor->unanswered_count >= fmin(LONGEST_WAIT * status->hz, MAX_UNANSWERED)) return false;
    tw_bytes_append(&predictor->unanswered, row, status->input_type->size);
    if (predictor->unanswered.failed) return false;
    predictor->unanswered_count++;
    predictor->sent_at = now;
    if (!predictor->has_state) return true;
    memcpy(predictor->previous, predictor->state, sizeof predictor->state);
    predictor->desc.step(predictor->desc.context, predictor->state, row, 1 / status->hz);
    return true;
}

/* False if the correction is one to show at once. */
static bool blend_in(tw_predictor *predictor, const double *expected, double now) {
    const tw_prediction_desc *desc = &predictor->desc;
    double remaining = remaining_error(predictor, now);
    for (uint32_t i = 0; i < desc->count; i++) {
        double miss = tw_shortest_way(expected[i] - predictor->state[i], desc->turns[i]);
        if (!(fabs(miss) <= (desc->snap > 0 ? desc->snap : INFINITY))) return false;
        predictor->previous[i] -= miss;
        predictor->error[i] = miss + predictor->error[i] * remaining;
    }
    predictor->corrected_at = now;
    return true;
}

void tw_predictor_reconcile(tw_predictor *predictor, const tw_play_status *status, uint64_t unanswered, double now) {
    const tw_prediction_desc *desc = &predictor->desc;
    tw_bytes *rows = &predictor->unanswered;
    size_t row_size = status->input_type ? status->input_type->size : 0;
    if (unanswered < predictor->unanswered_count) predictor->unanswered_count = (uint32_t)unanswered;
    size_t kept = predictor->unanswered_count * row_size;
    if (kept) memmove(rows->data, rows->data + rows->size - kept, kept);
    rows->size = kept;

    double expected[TW_MAX_PREDICTED];
    memcpy(expected, predictor->state, sizeof expected);
    bool had_state = predictor->has_state;
    predictor->has_state = desc->read(desc->context, predictor->state);
    if (!predictor->has_state) return;
    for (uint32_t i = 0; i < predictor->unanswered_count; i++) {
        desc->step(desc->context, predictor->state, rows->data + i * row_size, 1 / status->hz);
    }
    if (had_state && blend_in(predictor, expected, now)) return;
    memcpy(predictor->previous, predictor->state, sizeof predictor->state);
    memset(predictor->error, 0, sizeof predictor->error);
    predictor->corrected_at = now;
}

void tw_predictor_view(const tw_predictor *predictor, const tw_play_status *status, double now, double *view) {
    double behind = 1 - fmin((now - predictor->sent_at) * status->hz, 1), remaining = remaining_error(predictor, now);
    for (uint32_t i = 0; i < predictor->desc.count; i++) {
        double step = tw_shortest_way(predictor->state[i] - predictor->previous[i], predictor->desc.turns[i]);
        view[i] = predictor->state[i] - step * behind + predictor->error[i] * remaining;
    }
}
