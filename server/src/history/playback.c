/* Runs a replay over a whole recording, and if that diverges, two side by side. */
#include "history/playback.h"

#include <string.h>

#include "history/adapter.h"
#include "history/lockstep.h"
#include "history/migration.h"
#include "loop/advance.h"
#include "loop/journal.h"

/* The config of a stage that takes players' actions which were made for other code. */
typedef struct lenient_config {
    tw_stage_config config; /* First, so that the stage leads to the adapter. */
    tw_entry_handler handlers[TW_ENTRY_KIND_COUNT];
    tw_action_adapter *adapter;
} lenient_config;

typedef struct run {
    const tw_playback_desc *desc;
    tw_timeline timeline;
    tw_migration migration;
    lenient_config lenient;
    tw_action_adapter adapter;
    tw_playback *outcome;
    tw_problem *problem;
} run;

static bool apply_adapted(tw_stage *stage, const tw_entry *entry, tw_problem *problem) {
    tw_entry adapted = *entry;
    tw_action_adapt(((const lenient_config *)tw_stage_inspect(stage).config)->adapter, tw_stage_world(stage), &adapted);
    return tw_action_apply(stage, &adapted, problem);
}

static tw_replay *start(run *self, const tw_stage_config *config, tw_game *game) {
    self->migration = (tw_migration){0};
    tw_replay_desc desc = {self->desc->stage, &self->timeline, tw_timeline_inspect(&self->timeline).first,
                           .restore = tw_migration_restore_desc(&self->migration, true)};
    desc.stage.config = config;
    desc.stage.game = game;
    tw_problem problem = {0};
    tw_replay *replay = tw_replay_create(&desc, &problem);
    if (!replay) *self->problem = problem;
    return replay;
}

/* One at a time. */
static tw_replay *start_leniently(run *self) {
    lenient_config *lenient = &self->lenient;
    *lenient = (lenient_config){.config = *self->desc->stage.config, .adapter = &self->adapter};
    memcpy(lenient->handlers, lenient->config.entry_handlers, sizeof lenient->handlers);
    lenient->handlers[TW_ENTRY_PLAYER].apply = apply_adapted;
    lenient->config.entry_handlers = lenient->handlers;
    tw_action_adapter_free(&self->adapter);
    self->adapter = (tw_action_adapter){.schema = self->desc->origin->play};
    return start(self, &lenient->config, self->desc->stage.game);
}

/* Does what the recorded process died of. If it still crashes, this does not return. */
static bool run_into_crash(tw_stage *stage, const tw_entry *fatal, tw_problem *problem) {
    if (fatal->data && !tw_stage_apply(stage, fatal, problem))
        return tw_problem_set(problem, "the write that crashed cannot be made again: %s", problem->message);
    return tw_stage_tick(stage) ||
           tw_problem_set(problem, "a tick cannot be run: %s", tw_world_last_error(tw_stage_world(stage)).message);
}

/* For a replay that has been run as far as it goes. */
static bool finish(run *self, tw_replay *replay) {
    const tw_playback_desc *desc = self->desc;
    tw_playback *outcome = self->outcome;
    tw_world *world = tw_stage_world(replay->stage);
    outcome->checks = replay->checks;
    outcome->cuts = replay->cuts;
    outcome->hash = tw_world_hash(world);
    outcome->failed_entries = replay->failed_entries;
    outcome->entry_failure = replay->entry_failure;
    if (tw_stage_moment(replay->stage).tick < outcome->last_tick)
        return tw_problem_set(self->problem, "a tick cannot be run: %s", tw_world_last_error(world).message);
    if (desc->crash && !run_into_crash(replay->stage, &desc->crash->entry, self->problem)) return false;
    return !desc->judge || desc->judge(desc->context, world, self->problem);
}

static bool start_lockstep(run *self, tw_game *original, tw_lockstep *lockstep) {
    lockstep->earlier = start(self, self->desc->stage.config, original);
    lockstep->later = lockstep->earlier ? start_leniently(self) : NULL;
    if (!lockstep->later) return false;
    lockstep->later->diverged = true; /* That is known, so it compares no hash. It still jumps at cuts. */
    return true;
}

static void end_lockstep(tw_lockstep *lockstep) {
    tw_replay_destroy(lockstep->earlier);
    tw_replay_destroy(lockstep->later);
}

static bool compare_builds(run *self, tw_game *original) {
    tw_lockstep lockstep = {0};
    bool matched = start_lockstep(self, original, &lockstep);
    if (matched) tw_lockstep_run(&lockstep, self->problem);
    if (matched && lockstep.earlier->diverged) {
        matched = tw_problem_set(self->problem, "under the old module too, %s", lockstep.earlier->divergence.message);
    }
    self->outcome->by_fields = true;
    matched = matched && !lockstep.differs && finish(self, lockstep.later);
    end_lockstep(&lockstep);
    if (!lockstep.differs) return matched;
    if (start_lockstep(self, original, &lockstep)) tw_lockstep_explain(&lockstep, self->problem);
    end_lockstep(&lockstep);
    return false;
}

static bool play(run *self) {
    const tw_playback_desc *desc = self->desc;
    tw_replay *replay = desc->inputs_only ? start_leniently(self) : start(self, desc->stage.config, desc->stage.game);
    tw_migration_log(&self->migration, desc->stage.config->logger);
    if (!replay) return false;
    replay->departed = desc->inputs_only;
    uint64_t first = self->outcome->first_tick, total = self->outcome->last_tick - first;
    while (!replay->diverged && tw_replay_advance(replay)) {
        if (desc->on_progress) desc->on_progress(desc->context, tw_stage_moment(replay->stage).tick - first, total);
    }
    bool diverged = replay->diverged;
    bool matched = diverged ? tw_problem_set(self->problem, "%s", replay->divergence.message) : finish(self, replay);
    tw_replay_destroy(replay);
    tw_game *original = diverged && desc->load_original ? desc->load_original(desc->context) : NULL;
    if (original) matched = compare_builds(self, original);
    tw_game_release(original);
    return matched;
}

bool tw_playback_run(tw_recording *recording, const tw_playback_desc *desc, tw_playback *outcome, tw_problem *problem) {
    run self = {.desc = desc, .outcome = outcome, .problem = problem};
    tw_timeline_init(&self.timeline, SIZE_MAX);
    tw_timeline_adopt(&self.timeline, recording);
    tw_timeline_info kept = tw_timeline_inspect(&self.timeline);
    *outcome = (tw_playback){.first_tick = kept.oldest, .last_tick = kept.end.tick};
    bool matched = play(&self);
    tw_action_adapter_free(&self.adapter);
    tw_timeline_free(&self.timeline);
    return matched;
}
