/* Keeps the ring of a stage's tick starts, which begins afresh with each new world. */
#include "loop/tick_starts.h"

#include <assert.h>

#include "loop/state.h"

static void note_tick(void *context, tw_stage *stage) {
    tw_tick_starts *starts = context;
    if (starts->epoch != stage->epoch) starts->count = 0;
    starts->epoch = stage->epoch;
    starts->versions[starts->count++ % TW_TICK_STARTS_KEPT] = stage->tick_start_version;
}

void tw_stage_keep_tick_starts(tw_stage *stage) {
    tw_stage_attach(stage, TW_HOOKS_TICK_STARTS,
                    &(tw_stage_hooks){.context = &stage->tick_starts, .after_tick = note_tick});
}

uint64_t tw_stage_version_before(const tw_stage *stage, uint32_t *ticks) {
    assert(*ticks <= TW_TICK_STARTS_KEPT);
    const tw_tick_starts *starts = &stage->tick_starts;
    uint64_t count = starts->epoch == stage->epoch ? starts->count : 0;
    if (*ticks > count) *ticks = (uint32_t)count;
    return starts->versions[(count - *ticks) % TW_TICK_STARTS_KEPT];
}
