/* Brings a replay to a tick, and makes sure that what it shows there is what happened. */
#pragma once

#include "history/child_job.h"

/* Goes to the end of `tick`, and unless `version` is TW_NO_VERSION, on from there until the world has that version or
 * the record ends. Fails the job's call, and returns false, if the replay diverges. `verified` says whether a recorded
 * hash bore the tick out; there is none when a host program's write came first. */
bool tw_replay_seek(tw_replay *replay, uint64_t tick, uint64_t version, tw_child_job *job, bool *verified);
