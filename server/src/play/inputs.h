/* One player's inputs, between their arrival and their tick. */
#pragma once

#include "play/reason.h"
#include "play/rules.h"

#define TW_MAX_WAITING_INPUTS 32

typedef struct tw_input_counts {
    uint64_t applied;
    uint64_t clamped; /* Those of them that claimed more lag than is made up for. */
    uint64_t dropped[TW_DROP_COUNT];
} tw_input_counts;

/* Start from zeros. */
typedef struct tw_inputs {
    tw_input_counts counts;
    char last_fault[sizeof((tw_codec_error *)0)->message]; /* Why the last invalid one was. */
    uint64_t received;                                     /* The highest sequence. */
    uint64_t settled; /* The highest that, with all before it, has been applied or dropped. */
    uint32_t count;   /* That wait. */

    uint32_t first;
    uint64_t sequences[TW_MAX_WAITING_INPUTS];
    double seen[TW_MAX_WAITING_INPUTS]; /* The tick on the screen at each, or 0. */
    float lag;                          /* That the world holds. */
    uint8_t *rows;                      /* Theirs, and then the one that the world holds. */
    bool holding;                       /* The world holds that row, rather than zeros. */
    uint32_t credit;
    uint32_t backlog_ticks, least_backlog;
} tw_inputs;

/* Checks an input and queues it. An entity in it that `sees` does not know becomes null. */
void tw_inputs_push(tw_inputs *inputs, const tw_rules *rules, const tw_play_request *input,
                    bool (*sees)(void *context, tw_entity entity), void *context);

/* Takes the share of the tick after the world's, and appends the actions that it calls for to a TW_ACTION_INPUTS: none
 * if the input is as it was. They go to `actions`, the player's own; but a change of lag alone goes to `lags`. */
void tw_inputs_take(tw_inputs *inputs, const tw_rules *rules, const tw_world_info *world, tw_entity player,
                    tw_bytes *actions, tw_bytes *lags);

/* Drops those that wait, and frees the memory. The counts stay. */
void tw_inputs_reset(tw_inputs *inputs);
