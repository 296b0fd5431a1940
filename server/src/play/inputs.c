/* The input queue. It gives each tick one input, and never more inputs in all than there were ticks. */
#include "play/inputs.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "play/action.h"
#include "play/rewind.h"

/* So many may stay waiting, to cover the next delay. */
enum { RESERVE = 2 };
#define CREDIT_SECONDS 0.25
#define BACKLOG_SECONDS 2
/* While an input stays the same, its lag may drift by so many ticks before that is worth a place in the journal. */
#define LAG_TOLERANCE 0.25f

static uint8_t *row_at(const tw_inputs *inputs, const tw_rules *rules, uint32_t place) {
    return inputs->rows + (size_t)((inputs->first + place) % TW_MAX_WAITING_INPUTS) * rules->input.stride;
}

/* The oldest row, which lasts until the next push. */
static const uint8_t *pop(tw_inputs *inputs, const tw_rules *rules, uint64_t *counter) {
    assert(inputs->count);
    const uint8_t *row = row_at(inputs, rules, 0);
    inputs->first = (inputs->first + 1) % TW_MAX_WAITING_INPUTS;
    inputs->count--;
    (*counter)++;
    return row;
}

static bool is_acceptable(tw_inputs *inputs, const tw_rules *rules, tw_play_span row) {
    tw_codec_error error = {.message = "this game takes no input"};
    if (rules->input.type && tw_row_check(&rules->input.row, row, &error)) return true;
    memcpy(inputs->last_fault, error.message, sizeof error.message);
    return false;
}

void tw_inputs_push(tw_inputs *inputs, const tw_rules *rules, const tw_play_request *input,
                    bool (*sees)(void *context, tw_entity entity), void *context) {
    uint64_t *dropped = inputs->counts.dropped;
    if (input->number <= inputs->received) {
        dropped[TW_DROP_STALE]++;
        return;
    }
    inputs->received = input->number;
    if (!is_acceptable(inputs, rules, input->row)) {
        dropped[TW_DROP_INVALID]++;
        return;
    }
    if (!inputs->rows && !(inputs->rows = malloc((TW_MAX_WAITING_INPUTS + 1) * input->row.size + 1))) {
        dropped[TW_DROP_OVERFLOW]++;
        return;
    }
    if (inputs->count == TW_MAX_WAITING_INPUTS) pop(inputs, rules, &dropped[TW_DROP_OVERFLOW]);
    uint8_t *row = memcpy(row_at(inputs, rules, inputs->count), input->row.data, input->row.size);
    tw_layout_mask(&rules->input, row, sees, context);
    uint32_t place = (inputs->first + inputs->count++) % TW_MAX_WAITING_INPUTS;
    inputs->sequences[place] = input->number;
    inputs->seen[place] = input->seen;
}

/* A backlog that never drains is only delay: the client's clock is fast, or it stalled for longer than its credit. */
static void trim_backlog(tw_inputs *inputs, const tw_rules *rules, double hz) {
    uint32_t excess = inputs->count > RESERVE + 1 ? inputs->count - RESERVE - 1 : 0;
    if (!inputs->backlog_ticks || excess < inputs->least_backlog) inputs->least_backlog = excess;
    inputs->backlog_ticks = excess ? inputs->backlog_ticks + 1 : 0;
    if (inputs->backlog_ticks < BACKLOG_SECONDS * hz) return;
    for (uint32_t i = 0; i < inputs->least_backlog; i++) pop(inputs, rules, &inputs->counts.dropped[TW_DROP_LATE]);
    inputs->backlog_ticks = 0;
}

static void append_action(tw_bytes *actions, tw_action_kind kind, tw_entity player, const uint8_t *row, size_t size) {
    tw_action_begin(actions, kind, player);
    tw_bytes_append(actions, row, size);
}

/* Spends the credit of one tick that went without. */
static void catch_up(tw_inputs *inputs, const tw_rules *rules, tw_entity player, tw_bytes *actions) {
    size_t size = rules->input.stride;
    if (!inputs->credit || inputs->count <= RESERVE + 1) return;
    if (rules->desc.catch_up) {
        append_action(actions, TW_ACTION_CATCH_UP, player, pop(inputs, rules, &inputs->counts.applied), size);
    } else if (memcmp(row_at(inputs, rules, 0), row_at(inputs, rules, 1), size) == 0) {
        pop(inputs, rules, &inputs->counts.dropped[TW_DROP_LATE]);
    } else {
        return;
    }
    inputs->credit--;
}

/* For the input that is next. Nobody can have seen the tick that it is for, so a lag is at least 1. */
static float measure_lag(tw_inputs *inputs, const tw_rules *rules, uint64_t completed) {
    double seen = inputs->seen[inputs->first], lag = (double)completed + 1 - seen;
    if (!rules->rewind || seen == 0) return 0;
    inputs->counts.clamped += lag > rules->rewind->ticks;
    return (float)fmin(fmax(lag, 1), rules->rewind->ticks);
}

void tw_inputs_take(tw_inputs *inputs, const tw_rules *rules, const tw_world_info *world, tw_entity player,
                    tw_bytes *actions, tw_bytes *lags) {
    size_t size = rules->input.stride;
    double hz = world->hz;
    trim_backlog(inputs, rules, hz);
    catch_up(inputs, rules, player, actions);
    if (inputs->count) {
        float lag = measure_lag(inputs, rules, world->tick);
        const uint8_t *row = pop(inputs, rules, &inputs->counts.applied);
        uint8_t *held = inputs->rows + TW_MAX_WAITING_INPUTS * size;
        bool differs = !inputs->holding || memcmp(held, row, size) != 0;
        if (differs) append_action(actions, TW_ACTION_INPUT, player, row, size);
        if (fabsf(lag - inputs->lag) > (differs ? 0 : LAG_TOLERANCE)) {
            append_action(differs ? actions : lags, TW_ACTION_LAG, player, (const uint8_t *)&lag, sizeof lag);
            inputs->lag = lag;
        }
        memcpy(held, row, size);
        inputs->holding = true;
    } else {
        if (inputs->holding) append_action(actions, TW_ACTION_NEUTRAL, player, NULL, 0);
        inputs->holding = false;
        inputs->credit += inputs->credit < CREDIT_SECONDS * hz;
    }
    inputs->settled = inputs->count ? inputs->sequences[inputs->first] - 1 : inputs->received;
}

void tw_inputs_reset(tw_inputs *inputs) {
    inputs->counts.dropped[TW_DROP_CLOSED] += inputs->count;
    free(inputs->rows);
    inputs->rows = NULL;
    inputs->received = inputs->settled = 0;
    inputs->count = inputs->credit = inputs->backlog_ticks = 0;
    inputs->holding = false;
    inputs->lag = 0;
}
