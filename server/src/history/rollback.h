/* Takes back the tick under way, so that a reload need not finish a tick that crashes. */
#pragma once

#include "history/timeline.h"
#include "loop/stage.h"

/* A new stage with the live world as it was when this tick began. `edits` gets the journal's records since then. */
tw_stage *tw_rollback_rebuild(const tw_stage *live, tw_timeline *timeline, tw_bytes *edits, tw_problem *problem);

/* Makes those edits again, and logs each that no longer applies. */
void tw_rollback_redo(tw_stage *live, const tw_bytes *edits);
