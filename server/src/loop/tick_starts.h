/* The versions at which a stage's latest ticks began, so that a stamp's age can be given in ticks. */
#pragma once

#include <stdint.h>

#define TW_TICK_STARTS_KEPT 3600

struct tw_stage;

typedef struct tw_tick_starts {
    uint64_t epoch;                         /* Of the world that ran them. */
    uint64_t count;                         /* In all. */
    uint64_t versions[TW_TICK_STARTS_KEPT]; /* A ring. */
} tw_tick_starts;

/* From now on, notes each tick as it ends. */
void tw_stage_keep_tick_starts(struct tw_stage *stage);

/* The version before the last `*ticks` ticks. If the stage's world has run fewer, it lowers `*ticks`, even to 0. */
uint64_t tw_stage_version_before(const struct tw_stage *stage, uint32_t *ticks);
