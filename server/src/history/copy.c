/* Takes and restores the snapshots of stages. */
#include "history/copy.h"

tw_moment tw_stage_moment(const tw_stage *stage) {
    tw_world_info info = tw_world_inspect(tw_stage_world(stage));
    return (tw_moment){info.tick, info.place};
}

tw_snapshot *tw_stage_snapshot(tw_stage *stage, const tw_snapshot_desc *desc, tw_problem *problem) {
    tw_stage_mute(stage, true);
    tw_snapshot *snapshot = tw_snapshot_create(tw_stage_world(stage), desc);
    tw_stage_mute(stage, false);
    if (!snapshot) tw_problem_set(problem, "%s", tw_world_last_error(tw_stage_world(stage)).message);
    return snapshot;
}

bool tw_stage_restore(tw_stage *stage, const tw_snapshot *snapshot, const tw_restore_desc *desc, tw_problem *problem) {
    tw_stage_mute(stage, true);
    tw_error error = tw_snapshot_restore(tw_stage_world(stage), snapshot, desc);
    tw_stage_mute(stage, false);
    tw_stage_settle(stage);
    if (!error) return true;
    tw_problem_set(problem, "%s", tw_world_last_error(tw_stage_world(stage)).message);
    problem->code = (int)error;
    return false;
}

tw_stage *tw_stage_from_snapshot(const tw_stage_desc *desc, const tw_snapshot *snapshot, const tw_restore_desc *restore,
                                 tw_problem *problem) {
    tw_stage *stage = tw_stage_create(desc, problem);
    if (!stage || tw_stage_restore(stage, snapshot, restore, problem)) return stage;
    tw_stage_destroy(stage);
    return NULL;
}

tw_stage *tw_stage_copy(tw_stage *stage, const tw_stage_desc *desc, const tw_restore_desc *restore,
                        tw_problem *problem) {
    tw_snapshot *snapshot = tw_stage_snapshot(stage, NULL, problem);
    tw_stage *copy = snapshot ? tw_stage_from_snapshot(desc, snapshot, restore, problem) : NULL;
    tw_snapshot_destroy(snapshot);
    return copy;
}
