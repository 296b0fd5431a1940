/* Runs one replay over a whole recording. */
#include "history/playback.h"

#include "history/migration.h"
#include "history/replay.h"
#include "loop/advance.h"
#include "loop/journal.h"

static bool play(tw_replay *replay, const tw_playback_desc *desc, tw_playback *outcome, tw_problem *problem) {
    uint64_t total = outcome->last_tick - outcome->first_tick;
    while (!replay->diverged && tw_replay_advance(replay)) {
        uint64_t done = tw_stage_moment(replay->stage).tick - outcome->first_tick;
        if (desc->on_progress) desc->on_progress(desc->context, done, total);
    }
    outcome->checks = replay->checks;
    outcome->cuts = replay->cuts;
    outcome->hash = tw_world_hash(tw_stage_world(replay->stage));
    if (replay->diverged) return tw_problem_set(problem, "%s", replay->divergence.message);
    if (tw_stage_moment(replay->stage).tick >= outcome->last_tick) return true;
    return tw_problem_set(problem, "a tick cannot be run: %s",
                          tw_world_last_error(tw_stage_world(replay->stage)).message);
}

/* Does what the recorded process died of. If it still crashes, this does not return. */
static bool run_into_crash(tw_stage *stage, const tw_entry *fatal, tw_problem *problem) {
    if (fatal->data && !tw_stage_apply(stage, fatal, problem))
        return tw_problem_set(problem, "the write that crashed cannot be made again: %s", problem->message);
    return tw_stage_tick(stage) ||
           tw_problem_set(problem, "a tick cannot be run: %s", tw_world_last_error(tw_stage_world(stage)).message);
}

bool tw_playback_run(tw_recording *recording, const tw_playback_desc *desc, tw_playback *outcome, tw_problem *problem) {
    tw_timeline timeline;
    tw_timeline_init(&timeline, SIZE_MAX);
    tw_timeline_adopt(&timeline, recording);
    tw_timeline_info kept = tw_timeline_inspect(&timeline);
    *outcome = (tw_playback){.first_tick = kept.oldest, .last_tick = kept.end.tick};

    tw_migration migration = {0};
    tw_replay_desc replay_desc = {desc->stage, &timeline, kept.first,
                                  .restore = tw_migration_restore_desc(&migration, true)};
    tw_replay *replay = tw_replay_create(&replay_desc, problem);
    tw_migration_log(&migration, desc->stage.config->logger);
    bool matched = replay && play(replay, desc, outcome, problem);
    if (matched && desc->crash) matched = run_into_crash(replay->stage, &desc->crash->entry, problem);
    tw_replay_destroy(replay);
    tw_timeline_free(&timeline);
    return matched;
}
