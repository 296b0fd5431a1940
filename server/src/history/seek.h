/* Brings a replay to a tick, and makes sure that what it shows there is what happened. */
#pragma once

#include "history/replay.h"
#include "history/tasks.h"

/* Fails the call, and returns false, if the replay diverges or the call is given up. `verified` says whether a recorded
 * hash bore it out; there is none when a host program's write came first. */
bool tw_replay_seek(tw_replay *replay, uint64_t tick, tw_tasks *tasks, tw_call *call, bool *verified);

/* Fails the call with a replay's divergence, and reports that to the live stage's `events`. */
void tw_replay_report_divergence(const tw_replay *replay, tw_call *call, tw_events *events);
