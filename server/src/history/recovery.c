/* Replays the tail of a world file, under the code that wrote it or under newer. */
#include "history/recovery.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "history/crash_records.h"
#include "history/migration.h"
#include "history/replay.h"
#include "loop/advance.h"

typedef struct attempt {
    const tw_recovery_desc *desc;
    const tw_logger *logger;
    const char *path;
    bool same_build;
    tw_file_ending ending;
    uint64_t first_tick; /* That of the checkpoint. */
    tw_recorded_crash crash;
    tw_migration migration;
} attempt;

static bool check_origin(attempt *self, const tw_recording *recording, tw_problem *problem) {
    tw_origin origin;
    bool fits = tw_origin_read(&origin, recording->description, self->path, problem) &&
                tw_origin_check_game(&origin, tw_stage_game(self->desc->live), self->path, problem);
    self->same_build = fits && strcmp(origin.build, self->desc->build->text) == 0;
    tw_origin_free(&origin);
    return fits;
}

static bool refuse_loss(const attempt *self, const tw_problem *cause, tw_problem *problem) {
    return tw_problem_set(problem, "opening %s needs --allow-data-loss, which keeps a backup: %s", self->path,
                          cause->message);
}

static tw_replay *open_last_checkpoint(attempt *self, tw_problem *problem) {
    const tw_recovery_desc *desc = self->desc;
    tw_timeline_info kept = tw_timeline_inspect(desc->timeline);
    tw_replay_desc replay_desc = {
        .stage = {.config = tw_stage_inspect(desc->live).config, .game = tw_stage_game(desc->live)},
        .timeline = desc->timeline,
        .segment = kept.first + kept.segments - 1,
        .restore = tw_migration_restore_desc(&self->migration, desc->allow_data_loss),
    };
    tw_problem cause = {0};
    tw_replay *replay = tw_replay_create(&replay_desc, &cause);
    if (replay) return replay;
    if (cause.code == TW_ERROR_DATA_LOSS) refuse_loss(self, &cause, problem);
    else
        tw_problem_set(problem, cause.code == TW_ERROR_CORRUPT ? "%s is corrupt: %s" : "cannot open %s: %s", self->path,
                       cause.message);
    return NULL;
}

static void report_crash(const attempt *self, uint64_t tick) {
    const char *system = tw_value_get_text(self->crash.report, "system", NULL);
    const char *hook = tw_value_get_text(self->crash.report, "hook", NULL);
    const char *place = system ? "in the system " : hook ? "in the hook " : "outside any system or hook";
    const char *advice = tw_stage_is_paused(self->desc->live) ? "" : "; --paused opens the world just before that";
    tw_logger_write(self->logger, TW_VERBOSITY_WARN, "the last run crashed %s%s, in tick %" PRIu64 "%s", place,
                    system ? system
                    : hook ? hook
                           : "",
                    tick, advice);
}

static void report_ending(const attempt *self, uint64_t tick) {
    if (self->ending != TW_FILE_UNCLEAN && self->ending != TW_FILE_TORN) return;
    const char *torn = "; the last write in its log is bad, and is dropped: it was cut off, or has been damaged since";
    tw_logger_write(self->logger, TW_VERBOSITY_WARN,
                    "%s was not closed cleanly, so whatever came after tick %" PRIu64 " is lost%s", self->path, tick,
                    self->ending == TW_FILE_TORN ? torn : "");
}

static void report(const attempt *self, const tw_replay *replay, const tw_divergence *divergence) {
    tw_world_info info = tw_world_inspect(tw_stage_world(replay->stage));
    tw_migration_log(&self->migration, self->logger);
    tw_logger untapped = *self->logger; /* It is among the problems, which an event would repeat. */
    untapped.tap = NULL;
    if (divergence->tick) tw_logger_write(&untapped, TW_VERBOSITY_ERROR, "%s", divergence->message);
    if (replay->failed_entries) {
        tw_logger_write(self->logger, TW_VERBOSITY_WARN, "%" PRIu64 " recorded writes were dropped; the first: %s",
                        replay->failed_entries, replay->entry_failure.message);
    }
    if (self->migration.count && info.tick > self->first_tick) {
        tw_logger_write(self->logger, TW_VERBOSITY_WARN,
                        "ticks %" PRIu64 " to %" PRIu64
                        " were run again with changed types, so no hash can show whether they came out the same",
                        self->first_tick + 1, info.tick);
    }
    if (self->desc->comes_back) return;
    tw_logger_write(self->logger, TW_VERBOSITY_INFO, "opened %s at tick %" PRIu64 "%s", self->path, info.tick,
                    self->same_build ? "" : ", which another build or other parameters wrote");
    double hz = tw_stage_inspect(self->desc->live).config->world.hz;
    if (hz != info.hz) tw_logger_write(self->logger, TW_VERBOSITY_INFO, "the world keeps its rate of %g Hz", info.hz);
    if (self->crash.report) report_crash(self, info.tick + 1);
    else report_ending(self, info.tick);
}

/* Whether a hash was missed before any write failed. Under changed types the recorded hashes mean nothing. */
static bool missed_hash(const attempt *self, const tw_replay *replay) {
    return replay->diverged && !self->migration.count &&
           strcmp(replay->divergence.message, replay->entry_failure.message) != 0;
}

static void describe_divergence(const attempt *self, const tw_replay *replay, tw_divergence *divergence) {
    divergence->tick = replay->checked + 1;
    snprintf(divergence->message, sizeof divergence->message,
             "from tick %" PRIu64 " on, the recovered world differs from the one that was served, as %s: %.256s",
             divergence->tick,
             self->same_build ? "the game is not deterministic (--verify finds where)"
                              : "the build or its parameters have changed",
             replay->divergence.message);
}

/* Writes that fail because the same build has diverged are part of that, and no reason of their own to refuse. */
static bool accept_outcome(const attempt *self, const tw_replay *replay, const tw_divergence *divergence,
                           tw_problem *problem) {
    if (divergence->tick && self->desc->refuses_divergence) {
        return tw_problem_set(problem, "--refuse-divergence leaves %s as it is: %s", self->path, divergence->message);
    }
    if (!replay->failed_entries || self->desc->allow_data_loss || (divergence->tick && self->same_build)) return true;
    return refuse_loss(self, &replay->entry_failure, problem);
}

static bool replay_tail(attempt *self, tw_recovery *recovery, tw_problem *problem) {
    tw_replay *replay = open_last_checkpoint(self, problem);
    if (!replay) return false;
    self->first_tick = tw_stage_moment(replay->stage).tick;
    while (tw_replay_advance(replay)) continue;
    if (tw_stage_moment(replay->stage).tick < replay->end.tick) {
        tw_problem_set(problem, "cannot open %s: a tick cannot be run: %s", self->path,
                       tw_world_last_error(tw_stage_world(replay->stage)).message);
        tw_replay_destroy(replay);
        return false;
    }
    recovery->matched = !replay->diverged && !self->migration.count;
    recovery->exact = recovery->matched && self->same_build && !self->desc->needs_checkpoint;
    if (missed_hash(self, replay)) describe_divergence(self, replay, &recovery->divergence);
    recovery->loses_data = self->migration.loses_data || replay->failed_entries || recovery->divergence.tick;
    bool accepted = accept_outcome(self, replay, &recovery->divergence, problem);
    if (accepted) {
        tw_stage_set_crash(replay->stage, self->crash.report, &self->crash.entry);
        if (!recovery->exact && tw_stage_moment(replay->stage).place) tw_stage_tick(replay->stage);
        report(self, replay, &recovery->divergence);
        recovery->stage = tw_replay_detach(replay);
    } else {
        tw_replay_destroy(replay);
    }
    return accepted;
}

static bool keep_salvaged(tw_file *file, const tw_logger *logger, tw_problem *problem) {
    tw_problem loss;
    if (tw_file_check_log(file, &loss)) return true;
    tw_logger_write(logger, TW_VERBOSITY_ERROR, "%s; going on with what is left", loss.message);
    return tw_file_back_up(file, logger, problem);
}

bool tw_recovery_run(tw_file *file, const tw_recovery_desc *desc, tw_recovery *recovery, tw_problem *problem) {
    *recovery = (tw_recovery){0};
    tw_recording recording = {0};
    if (!keep_salvaged(file, tw_stage_logger(desc->live), problem) || !tw_file_read(file, &recording, problem))
        return false;
    if (!recording.count) return true;

    attempt self = {.desc = desc,
                    .logger = tw_stage_logger(desc->live),
                    .path = tw_file_path(file),
                    .ending = tw_file_last_ending(file)};
    if (!check_origin(&self, &recording, problem)) {
        tw_recording_free(&recording);
        return false;
    }
    self.crash = tw_crash_records_read(&recording);
    if (desc->is_recording && self.crash.report) {
        tw_value *report = tw_value_copy(self.crash.document, self.crash.report);
        if (tw_value_put_bool(report, "recorded", true)) self.crash.report = report;
    }
    tw_timeline_adopt(desc->timeline, &recording);
    bool recovered = replay_tail(&self, recovery, problem);
    tw_document_destroy(self.crash.document);
    return recovered;
}
