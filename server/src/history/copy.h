/* Moves worlds into stages by way of snapshots. */
#pragma once

#include <tickwire/snapshot.h>

#include "loop/hooks.h"
#include "store/journal.h"

/* Where a stage's world stands. */
tw_moment tw_stage_moment(const tw_stage *stage);

/* As tw_snapshot_create and tw_snapshot_restore, but the error goes to `problem`, and not to the log. A restore's
 * tw_error is the problem's `code`. */
tw_snapshot *tw_stage_snapshot(tw_stage *stage, const tw_snapshot_desc *desc, tw_problem *problem);
bool tw_stage_restore(tw_stage *stage, const tw_snapshot *snapshot, const tw_restore_desc *desc, tw_problem *problem);

/* A new stage with the world of a snapshot, or of a stage that is between ticks; or NULL. `restore` may be NULL. */
tw_stage *tw_stage_from_snapshot(const tw_stage_desc *desc, const tw_snapshot *snapshot, const tw_restore_desc *restore,
                                 tw_problem *problem);
tw_stage *tw_stage_copy(tw_stage *stage, const tw_stage_desc *desc, const tw_restore_desc *restore,
                        tw_problem *problem);
