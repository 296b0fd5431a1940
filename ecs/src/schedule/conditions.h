/* Whether a system runs in this tick, and the words for why not. */
#pragma once

#include "state/system.h"

tw_skip tw_system_test_conditions(tw_system *system);

/* Its group aside. It changes nothing but `tested_index`, so it can be asked again. */
TW_INLINE tw_skip tw_system_test(tw_system *system) {
    if (TW_UNLIKELY(!system->enabled)) return TW_SKIP_DISABLED;
    if (TW_UNLIKELY(system->period > 1) && system->world->tick % system->period) return TW_SKIP_PERIOD;
    return system->conditional ? tw_system_test_conditions(system) : TW_SKIP_NONE;
}

/* Why it was last skipped, or null. */
const char *tw_system_skip_text(tw_system *system);
