/* Starts and stops a server's history, with the world file or the recording that it comes from. */
#include <inttypes.h>
#include <semaphore.h>
#include <stdlib.h>

#include "base/metrics.h"
#include "history/copy.h"
#include "history/recovery.h"
#include "history/state.h"
#include "history/verifier.h"
#include "loop/journal.h"

enum { MAX_SEARCHES = 4, MAX_REHEARSALS = 8 }; /* At a time. */

/* A world from an older release's file was replayed under its own rules. The upgrade is a write that the journal lacks,
 * so the recorder answers it with a checkpoint. A recording that is only being looked at keeps its rules. */
static void upgrade_rules(tw_history *self) {
    tw_world *world = tw_stage_world(self->live);
    tw_world_info info = tw_world_inspect(world);
    if (info.rules == TW_RULES_LATEST || info.place || !self->recorder.writer) return;
    tw_recorder_check(&self->recorder);
    if (tw_world_upgrade(world)) return;
    tw_stage_check_version(self->live);
    tw_logger_write(tw_stage_logger(self->live), TW_VERBOSITY_INFO,
                    "the world moves from rules %d to rules %d at tick %" PRIu64, info.rules, TW_RULES_LATEST,
                    info.tick);
}

static void on_turn(void *context, tw_stage *stage) {
    (void)stage;
    tw_history *self = context;
    upgrade_rules(self);
    tw_pasts_tend(&self->pasts);
    if (self->watches) tw_history_watch_module(self);
}

static void on_delegate(void *context, tw_call *call, tw_message *order) {
    tw_history *self = context;
    if (!order->snapshot) tw_recorder_check(&self->recorder);
    tw_children_delegate(&self->children, tw_stage_game(self->live), call, order);
}

static void write_metrics(void *context, tw_bytes *out) {
    tw_history *self = context;
    tw_timeline_info kept = tw_timeline_inspect(&self->timeline);
    tw_metrics_gauge(out, "history_bytes", "Memory that keyframes and the journal take.", (double)kept.size);
    tw_metrics_gauge(out, "history_ticks", "How far history goes back.", (double)(kept.end.tick - kept.oldest));
    tw_metrics_gauge(out, "copies", "Processes that run a copy of the world.", self->children.running);
    tw_metrics_counter(out, "copy_failures_total", "Those that crashed, hung or took too much memory.",
                       (double)self->children.failures);
    if (!self->recorder.writer) return;
    tw_file_writer_status disk = tw_file_writer_inspect(self->recorder.writer);
    tw_metrics_gauge(out, "data_tick", "The newest tick in the world file.", (double)disk.tick);
    tw_metrics_gauge(out, "data_diverged_tick", "The tick from which the recovered world differs, or 0.",
                     (double)self->divergence.tick);
    tw_metrics_gauge(out, "data_failing", "1 while the world file cannot be written.", disk.failing);
    tw_metrics_counter(out, "data_commits_total", "Transactions on the world file.", (double)disk.commits);
    tw_metrics_counter(out, "data_checkpoints_total", "Checkpoints written.", (double)disk.checkpoints);
    tw_metrics_counter(out, "data_failures_total", "Writes that failed.", (double)disk.failures);
}

typedef struct first_save {
    sem_t done;
    tw_problem *problem;
    bool failed;
} first_save;

static void on_first_save(void *context, const char *failure) {
    first_save *save = context;
    if (failure) tw_problem_set(save->problem, "%s", failure);
    save->failed = failure != NULL;
    sem_post(&save->done);
}

/* A server does not start with a world that it cannot save, so this waits for the disk. */
static bool start_from(tw_history *self, tw_restart restart, tw_problem *problem) {
    first_save save = {.problem = problem};
    sem_init(&save.done, 0, 0);
    if (self->recorder.writer) restart.waiter = (tw_waiter){on_first_save, &save};
    bool started = tw_recorder_restart(&self->recorder, &restart, problem);
    while (started && restart.waiter.done && sem_wait(&save.done) != 0) continue;
    sem_destroy(&save.done);
    return started && !save.failed;
}

/* A recording keeps its history under any build, since every past that is opened is checked against its hashes. */
static bool take_over(tw_history *self, const tw_recovery *recovery, bool is_recording, tw_problem *problem) {
    tw_restart restart = {
        .next = recovery->stage,
        .kept_ticks = is_recording || recovery->matched ? tw_stage_moment(recovery->stage).tick : 0,
        .backs_up = recovery->loses_data,
    };
    if (!recovery->exact && !start_from(self, restart, problem)) {
        tw_stage_destroy(recovery->stage);
        return false;
    }
    tw_recorder_attach(&self->recorder);
    tw_stage_swap(self->live, recovery->stage);
    self->restored = true;
    self->divergence = recovery->divergence;
    return true;
}

/* Takes the file. One that was read to recover from knows where its journal goes on; any other is read here. */
static bool start_writer(tw_history *self, tw_file *file, const char *path, tw_problem *problem) {
    if (!file) {
        tw_recording unused = {0};
        file = tw_file_open(path, TW_FILE_WRITE, problem);
        bool read = file && tw_file_read(file, &unused, problem);
        tw_recording_free(&unused);
        if (!read) {
            tw_file_close(file);
            return false;
        }
    }
    tw_moment end = tw_timeline_inspect(&self->timeline).end;
    self->recorder.writer = tw_file_writer_start(file, end, tw_stage_logger(self->live), problem);
    return self->recorder.writer != NULL;
}

static bool open_file(tw_history *self, const tw_history_desc *desc, const tw_rescued_history *rescued,
                      tw_problem *problem) {
    const char *path = desc->recording ? desc->recording : desc->data;
    tw_file_mode writing = desc->allow_data_loss ? TW_FILE_SALVAGE : TW_FILE_WRITE;
    tw_file *file = tw_file_open(path, desc->recording ? TW_FILE_READ : writing, problem);
    if (!file) return false;
    tw_recovery_desc recovery_desc = {
        .live = self->live,
        .build = &self->recorder.build,
        .timeline = &self->timeline,
        .allow_data_loss = desc->allow_data_loss || desc->recording,
        .refuses_divergence = desc->refuse_divergence,
        .is_recording = self->is_recording,
        .comes_back = rescued != NULL,
        .needs_checkpoint = desc->recording && desc->data && !rescued->file_is_whole,
    };
    tw_recovery recovery;
    bool opened = tw_recovery_run(file, &recovery_desc, &recovery, problem);
    if (desc->recording || !opened) {
        tw_file_close(file);
        file = NULL;
    }
    if (self->is_recording) self->timeline.budget += tw_timeline_inspect(&self->timeline).size;
    if (desc->recording && opened && !recovery.stage) opened = tw_problem_set(problem, "%s holds no world", path);
    if (desc->data && opened) opened = start_writer(self, file, desc->data, problem);
    if (!opened && recovery.stage) tw_stage_destroy(recovery.stage);
    return opened && (!recovery.stage || take_over(self, &recovery, desc->recording != NULL, problem));
}

static bool check_desc(const tw_history_desc *desc, bool comes_back, const tw_stage *live, tw_problem *problem) {
    if (desc->data && desc->recording && !comes_back)
        return tw_problem_set(problem, "give a world file or a recording, not both");
    if (desc->watch && !*tw_stage_game(live)->path) return tw_problem_set(problem, "--watch needs a module to watch");
    return true;
}

static bool start(tw_history *self, const tw_history_desc *desc, const tw_rescued_history *rescued, tw_rpc *rpc,
                  tw_problem *problem) {
    self->recorder = (tw_recorder){
        .stage = self->live,
        .timeline = &self->timeline,
        .pool = tw_keyframe_pool_create(),
        .build = tw_origin_build(tw_stage_game(self->live), &tw_stage_inspect(self->live).config->world),
        .hashes_every_tick = desc->verify,
    };
    if (desc->verify) self->verifier = tw_verifier_create(self->live, &self->children);
    if (!self->recorder.pool || (desc->verify && !self->verifier)) return tw_problem_set(problem, "out of memory");
    tw_history_note_module(self);
    tw_stage_attach(self->live, TW_HOOKS_HISTORY,
                    &(tw_stage_hooks){.context = self, .on_turn = on_turn, .on_delegate = on_delegate});
    tw_rpc_add_download(rpc, "/recording", tw_history_download);
    tw_rpc_add_metrics(rpc, write_metrics, self);
    return !(desc->data || desc->recording) || open_file(self, desc, rescued, problem);
}

tw_history *tw_history_create(const tw_history_desc *desc, const tw_rescued_history *rescued, tw_stage *live,
                              tw_rpc *rpc, tw_spawner *spawner, tw_problem *problem) {
    if (!check_desc(desc, rescued != NULL, live, problem)) return NULL;
    tw_history *self = malloc(sizeof *self);
    if (!self) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    *self = (tw_history){
        .live = live,
        .allow_data_loss = desc->allow_data_loss,
        .watches = desc->watch,
        .is_recording = rescued ? rescued->is_recording : desc->recording != NULL,
        .pasts = {.recorder = &self->recorder,
                  .children = &self->children,
                  .rpc = rpc,
                  .last_id = rescued ? rescued->last_past : 0},
        .children = {.spawner = spawner,
                     .timeline = &self->timeline,
                     .config = tw_stage_inspect(live).config,
                     .events = tw_stage_events(live),
                     .searches = &self->tasks,
                     .rehearsals = &self->rehearsals},
    };
    size_t memory_mb = desc->memory_mb ? desc->memory_mb : TW_DEFAULT_HISTORY_MB;
    tw_timeline_init(&self->timeline, desc->disabled ? 0 : memory_mb << 20);
    tw_pasts_init(&self->pasts);
    tw_tasks_init(&self->tasks, MAX_SEARCHES, "searches and downloads");
    tw_tasks_init(&self->rehearsals, MAX_REHEARSALS, "ticks that are tried in copies");
    if (start(self, desc, rescued, rpc, problem)) return self;
    tw_history_destroy(self);
    return NULL;
}

bool tw_history_is_restored(const tw_history *history) { return history->restored; }

bool tw_history_is_recording(const tw_history *history) { return history->is_recording; }

const tw_divergence *tw_history_divergence(const tw_history *history) { return &history->divergence; }

bool tw_history_begin(tw_history *history, tw_problem *problem) {
    if (!start_from(history, (tw_restart){.next = history->live}, problem)) return false;
    tw_recorder_attach(&history->recorder);
    return true;
}

void tw_history_flush(tw_history *history, tw_waiter waiter) {
    tw_stage_check_version(history->live);
    if (history->recorder.interrupted) waiter.done(waiter.context, "the journal lacks a write of this tick");
    else tw_file_writer_flush(history->recorder.writer, waiter);
}

bool tw_history_destroy(tw_history *history) {
    if (!history) return true;
    tw_pasts_stop(&history->pasts);
    tw_tasks_stop(&history->tasks);
    tw_tasks_stop(&history->rehearsals);
    tw_recorder_finish(&history->recorder);
    bool saved = tw_file_writer_stop(history->recorder.writer);
    tw_verifier_destroy(history->verifier);
    tw_timeline_free(&history->timeline);
    tw_keyframe_pool_destroy(history->recorder.pool);
    free(history);
    return saved;
}
