/* The writer's thread: a transaction every period, or at once when someone waits. A large checkpoint is spread over
 * many transactions, so that the journal never waits long behind it. */
#include "store/writer.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"

#define PERIOD (80 * TW_MILLISECOND)
#define CHECKPOINT_SLICE (20 * TW_MILLISECOND)

enum {
    MAX_WAITING_BYTES = 64 << 20, /* Of journal; beyond it the disk counts as failing. */
    KEPT_CHECKPOINTS = 2,         /* The older one gives a reopened world some history. */
    RESCUE_STEP_MS = 10,
    RESCUE_MS = 5000,
};

/* Records, and the waiters that are told when they are on disk. */
typedef struct batch {
    tw_bytes records;
    tw_waiters waiters;
} batch;

/* A checkpoint to write. */
typedef struct order {
    tw_snapshot *keyframe; /* NULL for none. */
    char *description;
    tw_checkpoint_kind kind;
    tw_bytes lead_in; /* The records before it that are yet to be written. */
    tw_waiters waiters;
} order;

struct tw_file_writer {
    const tw_logger *logger;
    pthread_t thread;

    pthread_mutex_t mutex; /* For this group. */
    pthread_cond_t changed;
    batch waiting;
    order ordered;
    tw_moment reached;
    bool urgent, stopping, overflowed;
    tw_file_writer_status status;

    /* Only the writer's thread uses these. */
    tw_file *file;
    order current;
    tw_checkpoint checkpoint; /* Of `current`. */
    tw_moment marked;         /* The last in the file. */
    bool owes_backup;

    _Atomic(const tw_bytes *) crash; /* Its records, from the rescuer. */
    atomic_bool ended, ended_whole;
};

static void move_bytes(tw_bytes *to, tw_bytes *from) {
    if (from->size) tw_bytes_append(to, from->data, from->size);
    to->failed |= from->failed;
    tw_bytes_free(from);
}

static void end_order(order *ended, const char *failure) {
    tw_waiters_tell(&ended->waiters, failure);
    tw_snapshot_destroy(ended->keyframe);
    free(ended->description);
    tw_bytes_free(&ended->lead_in);
    *ended = (order){0};
}

static bool stands_alone(const order *checked) { return checked->keyframe && checked->kind != TW_CHECKPOINT_FOLLOWS; }

/* ---- The writer's thread ---- */

/* What one transaction is to write, besides a slice of the current checkpoint. */
typedef struct work {
    batch batch;
    tw_moment reached;
    bool starts_checkpoint;
    bool overflowed;
} work;

static bool has_work(const tw_file_writer *self) {
    bool advanced = !self->status.failing && tw_moment_compare(self->reached, self->marked) > 0;
    return self->current.keyframe || self->ordered.keyframe || self->waiting.records.size ||
           self->waiting.waiters.count || self->overflowed || advanced;
}

/* Records must wait while the checkpoint before them has no place in the file yet, or is all that they rest on. */
static work take_work(tw_file_writer *self) {
    work taken = {.reached = self->marked, .overflowed = self->overflowed};
    self->overflowed = false;
    if (!self->current.keyframe && self->ordered.keyframe) {
        self->current = self->ordered;
        self->ordered = (order){0};
        taken.starts_checkpoint = true;
    }
    if (!self->ordered.keyframe && !stands_alone(&self->current)) {
        taken.batch = self->waiting;
        taken.reached = self->reached;
        self->waiting = (batch){0};
        self->urgent = false;
    }
    return taken;
}

static bool back_up(tw_file_writer *self, tw_problem *problem) {
    if (!tw_file_commit(self->file, problem) || !tw_file_back_up(self->file, self->logger, problem)) return false;
    self->owes_backup = false;
    tw_file_begin(self->file);
    return true;
}

/* Writes one transaction, and says whether that completed the current checkpoint. */
static bool write_work(tw_file_writer *self, work *taken, bool *completed, tw_problem *problem) {
    order *current = &self->current;
    self->owes_backup |= taken->starts_checkpoint && current->kind == TW_CHECKPOINT_LOSSY;
    if (tw_moment_compare(taken->reached, self->marked) > 0) {
        tw_journal_append(&taken->batch.records, &(tw_record){.moment = taken->reached, .kind = TW_RECORD_MARK});
    }
    if (taken->overflowed) return tw_problem_set(problem, "the disk of %s cannot keep up", tw_file_path(self->file));
    if (taken->batch.records.failed || current->lead_in.failed || (current->keyframe && !current->description)) {
        return tw_problem_set(problem, "cannot write to %s: out of memory", tw_file_path(self->file));
    }

    tw_file_begin(self->file);
    if (taken->starts_checkpoint) {
        tw_file_write_journal(self->file, &current->lead_in);
        if (self->owes_backup && !back_up(self, problem)) return false;
        self->checkpoint = tw_file_start_checkpoint(self->file, current->keyframe, current->description);
    }
    tw_file_write_journal(self->file, &taken->batch.records);
    if (current->keyframe) {
        *completed = tw_file_write_checkpoint(self->file, &self->checkpoint, tw_monotonic_ns() + CHECKPOINT_SLICE);
    }
    if (*completed) tw_file_prune(self->file, stands_alone(current) ? 1 : KEPT_CHECKPOINTS);
    if (!tw_file_commit(self->file, problem)) return false;

    self->marked = taken->reached;
    if (*completed && stands_alone(current)) self->marked = (tw_moment){tw_snapshot_inspect(current->keyframe).tick, 0};
    return true;
}

static void note_success(tw_file_writer *self, bool completed) {
    pthread_mutex_lock(&self->mutex);
    self->status.commits++;
    self->status.checkpoints += completed;
    self->status.tick = self->marked.tick;
    if (completed) self->status.busy = self->ordered.keyframe != NULL;
    if (completed && stands_alone(&self->current)) self->status.failing = false;
    pthread_mutex_unlock(&self->mutex);
    if (completed) end_order(&self->current, NULL);
}

/* The journal now has a hole, so nothing that rests on it is of use. */
static void note_failure(tw_file_writer *self, const tw_problem *problem) {
    order dropped = {0};
    pthread_mutex_lock(&self->mutex);
    self->status.failing = true;
    self->status.failure = *problem;
    self->status.failures++;
    tw_bytes_free(&self->ordered.lead_in);
    if (!stands_alone(&self->ordered)) {
        dropped = self->ordered;
        self->ordered = (order){0};
        tw_waiters_move(&dropped.waiters, &self->waiting.waiters);
        tw_bytes_free(&self->waiting.records);
    }
    self->status.busy = self->ordered.keyframe != NULL;
    pthread_mutex_unlock(&self->mutex);
    end_order(&dropped, problem->message);
    end_order(&self->current, problem->message);
}

static void do_work(tw_file_writer *self, work *taken) {
    tw_problem problem;
    bool completed = false;
    bool written = write_work(self, taken, &completed, &problem);
    if (completed || !written) tw_bytes_free(&self->checkpoint.hashes);
    if (written) note_success(self, completed);
    else note_failure(self, &problem);
    tw_waiters_tell(&taken->batch.waiters, written ? NULL : problem.message);
    tw_bytes_free(&taken->batch.records);
}

static bool takes_records(const tw_file_writer *self) { return !self->status.failing || self->status.busy; }

/* A crash on another thread than the game's leaves that running, and its records would then be out of order. */
static void note_crash(tw_file_writer *self, const tw_bytes *crash) {
    tw_moment moment = self->reached;
    if (takes_records(self) && tw_journal_is_sound(crash, &moment) && tw_moment_compare(moment, self->reached) == 0)
        tw_bytes_append(&self->waiting.records, crash->data, crash->size);
}

static void *run(void *context) {
    tw_file_writer *self = context;
    sigset_t too_large; /* Blocked, it becomes a write that fails. */
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &too_large, NULL);

    pthread_mutex_lock(&self->mutex);
    for (int64_t due = 0;;) {
        while (!self->urgent && !self->stopping && !self->current.keyframe) {
            if (!tw_monotonic_wait(&self->changed, &self->mutex, due)) break;
        }
        due = tw_monotonic_ns() + PERIOD;
        const tw_bytes *crash = atomic_exchange(&self->crash, NULL);
        if (crash) {
            note_crash(self, crash);
            self->stopping = true;
        }
        if (has_work(self)) {
            work taken = take_work(self);
            pthread_mutex_unlock(&self->mutex);
            do_work(self, &taken);
            pthread_mutex_lock(&self->mutex);
        } else if (self->stopping) {
            break;
        } else {
            self->urgent = false;
        }
    }
    self->ended_whole = !self->status.failing;
    pthread_mutex_unlock(&self->mutex);
    self->ended = true;
    return NULL;
}

/* ---- The other threads ---- */

static void destroy(tw_file_writer *self) {
    if (self->ended_whole) tw_file_finish(self->file);
    else tw_file_close(self->file);
    tw_bytes_free(&self->waiting.records);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->mutex);
    free(self);
}

tw_file_writer *tw_file_writer_start(tw_file *file, tw_moment end, const tw_logger *logger, tw_problem *problem) {
    tw_file_writer *self = calloc(1, sizeof *self);
    if (!self) {
        tw_file_close(file);
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    self->file = file;
    self->logger = logger;
    self->reached = self->marked = end;
    self->status.tick = end.tick;
    pthread_mutex_init(&self->mutex, NULL);
    tw_monotonic_condition_init(&self->changed);
    int error = pthread_create(&self->thread, NULL, run, self);
    if (!error) return self;
    tw_problem_set(problem, "cannot start the writer's thread: %s", strerror(error));
    destroy(self);
    return NULL;
}

bool tw_file_writer_stop(tw_file_writer *writer) {
    if (!writer) return true;
    pthread_mutex_lock(&writer->mutex);
    writer->stopping = true;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->mutex);
    pthread_join(writer->thread, NULL);
    bool whole = writer->ended_whole;
    if (!whole) {
        tw_logger_write(writer->logger, TW_VERBOSITY_ERROR, "the world is not saved: %s; the file has tick %" PRIu64,
                        writer->status.failure.message, writer->status.tick);
    }
    destroy(writer);
    return whole;
}

void tw_file_writer_append(tw_file_writer *writer, const tw_record *record) {
    pthread_mutex_lock(&writer->mutex);
    writer->reached = record->moment;
    if (writer->waiting.records.size > MAX_WAITING_BYTES) writer->overflowed = true;
    else if (takes_records(writer)) tw_journal_append(&writer->waiting.records, record);
    pthread_mutex_unlock(&writer->mutex);
}

static void hurry(tw_file_writer *self) {
    self->urgent = true;
    pthread_cond_signal(&self->changed);
}

void tw_file_writer_flush(tw_file_writer *writer, tw_waiter waiter) {
    pthread_mutex_lock(&writer->mutex);
    if (takes_records(writer)) tw_waiters_add(&writer->waiting.waiters, waiter);
    else waiter.done(waiter.context, writer->status.failure.message);
    hurry(writer);
    pthread_mutex_unlock(&writer->mutex);
}

/* A newer checkpoint that stands alone takes the place, and the waiters, of one that has not been started. Once
 * records have been dropped, the file's journal leads nowhere, and must not be marked as if it did. */
static void place_order(tw_file_writer *self, tw_snapshot *keyframe, const char *description, tw_checkpoint_kind kind) {
    order *ordered = &self->ordered;
    if (kind == TW_CHECKPOINT_ALONE || stands_alone(ordered) || !takes_records(self)) {
        tw_bytes_free(&self->waiting.records);
    } else {
        tw_journal_append(&self->waiting.records, &(tw_record){.moment = self->reached, .kind = TW_RECORD_MARK});
        move_bytes(&ordered->lead_in, &self->waiting.records);
    }
    tw_waiters_move(&ordered->waiters, &self->waiting.waiters);
    tw_snapshot_destroy(ordered->keyframe);
    free(ordered->description);
    ordered->keyframe = tw_snapshot_retain(keyframe);
    ordered->description = description ? strdup(description) : NULL;
    if (kind > ordered->kind) ordered->kind = kind;
    self->reached = (tw_moment){tw_snapshot_inspect(keyframe).tick, 0};
    self->status.busy = true;
}

bool tw_file_writer_checkpoint(tw_file_writer *writer, tw_snapshot *keyframe, const char *description,
                               tw_checkpoint_kind kind, tw_waiters *waiters) {
    pthread_mutex_lock(&writer->mutex);
    bool accepted = kind != TW_CHECKPOINT_FOLLOWS || !(writer->status.busy || writer->status.failing);
    if (accepted) {
        tw_waiters_move(&writer->waiting.waiters, waiters);
        if (writer->waiting.waiters.count) hurry(writer);
        place_order(writer, keyframe, description, kind);
    }
    pthread_mutex_unlock(&writer->mutex);
    return accepted;
}

tw_file_writer_status tw_file_writer_inspect(tw_file_writer *writer) {
    pthread_mutex_lock(&writer->mutex);
    tw_file_writer_status status = writer->status;
    pthread_mutex_unlock(&writer->mutex);
    return status;
}

void tw_file_writer_begin_rescue(tw_file_writer *writer, const tw_bytes *crash) { writer->crash = crash; }

bool tw_file_writer_end_rescue(tw_file_writer *writer) {
    for (int waited = 0; waited < RESCUE_MS && !writer->ended; waited += RESCUE_STEP_MS) {
        nanosleep(&(struct timespec){.tv_nsec = RESCUE_STEP_MS * TW_MILLISECOND}, NULL);
    }
    return writer->ended && writer->ended_whole;
}
