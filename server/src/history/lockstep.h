/* Replays a recording under two builds side by side, to say where they first differ. */
#pragma once

#include "history/replay.h"

typedef struct tw_lockstep {
    tw_replay *earlier; /* Of the build that made the recording, and held to its hashes. */
    tw_replay *later;
    bool differs;
    uint64_t tick; /* The first with a difference. */
} tw_lockstep;

/* Runs both to the end of the recording, or until they differ, or `earlier` diverges. With a difference, the problem
 * names its tick, entity and field, and both values. */
void tw_lockstep_run(tw_lockstep *lockstep, tw_problem *problem);

/* For two new replays, and the `tick` that a run found: takes that tick step by step, and names the system too. The
 * problem stays if the difference does not come again. */
void tw_lockstep_explain(tw_lockstep *lockstep, tw_problem *problem);
