/* Reads a world file into a recording, and trusts no byte of it on the way. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "store/database.h"

typedef struct reader {
    tw_file *file;
    tw_recording *recording;
    tw_problem *problem;
    sqlite3_stmt *checkpoints, *parts, *batches;
    bool has_batch; /* `batches` stands on a row. */
} reader;

static bool corrupt(reader *self, const char *what, int64_t id, const char *cause) {
    return tw_problem_set(self->problem, "%s is corrupt: %s %" PRId64 " %s", self->file->path, what, id, cause);
}

static bool unreadable(reader *self) {
    int code = sqlite3_errcode(self->file->database);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
        return tw_problem_set(self->problem, "%s is truncated or corrupt: %s", self->file->path,
                              tw_file_cause(self->file));
    }
    return tw_problem_set(self->problem, "cannot read %s: %s", self->file->path, tw_file_cause(self->file));
}

static bool out_of_memory(reader *self) {
    return tw_problem_set(self->problem, "cannot read %s: out of memory", self->file->path);
}

static bool prepare(reader *self, const char *sql, sqlite3_stmt **statement) {
    return sqlite3_prepare_v2(self->file->database, sql, -1, statement, NULL) == SQLITE_OK || unreadable(self);
}

static bool step(reader *self, sqlite3_stmt *statement, bool *has_row) {
    int code = sqlite3_step(statement);
    *has_row = code == SQLITE_ROW;
    return *has_row || code == SQLITE_DONE || unreadable(self);
}

/* The checksums cover the rows; this covers the pages that lead to them. */
static bool check_structure(reader *self) {
    sqlite3_stmt *check = NULL;
    bool has_row = false;
    bool sound = prepare(self, "PRAGMA integrity_check(1)", &check) && step(self, check, &has_row);
    const char *verdict = has_row ? (const char *)sqlite3_column_text(check, 0) : NULL;
    if (sound && (!verdict || strcmp(verdict, "ok") != 0)) {
        const char *last_line = verdict ? strrchr(verdict, '\n') : "\nits pages cannot be checked";
        sound =
            tw_problem_set(self->problem, "%s is corrupt: %s", self->file->path, last_line ? last_line + 1 : verdict);
    }
    sqlite3_finalize(check);
    return sound;
}

/* A checkpoint's parts, laid end to end. */
typedef struct part_list {
    tw_bytes data, parts, hashes;
} part_list;

static bool read_part(reader *self, int64_t checkpoint, part_list *list) {
    size_t start = list->data.size;
    uint32_t stride = (uint32_t)sqlite3_column_int64(self->parts, 1);
    const void *packed = sqlite3_column_blob(self->parts, 2);
    size_t packed_size = (size_t)sqlite3_column_bytes(self->parts, 2);
    if (!tw_packer_unpack(&self->file->packer, packed, packed_size, stride, &list->data)) {
        if (list->data.failed) return out_of_memory(self);
        return corrupt(self, "a part of checkpoint", checkpoint, "is missing or cannot be unpacked");
    }
    tw_snapshot_part part = {list->data.data + start, list->data.size - start, stride};
    tw_part_hash hash = tw_part_hash_of(&part);
    const void *stored = sqlite3_column_blob(self->parts, 0);
    if (sqlite3_column_bytes(self->parts, 0) != sizeof hash || memcmp(stored, &hash, sizeof hash) != 0) {
        return corrupt(self, "a part of checkpoint", checkpoint, "fails its checksum");
    }
    tw_bytes_append(&list->parts, &part, sizeof part);
    tw_bytes_append(&list->hashes, &hash, sizeof hash);
    return !(list->parts.failed || list->hashes.failed) || out_of_memory(self);
}

static bool read_parts(reader *self, int64_t checkpoint, part_list *list) {
    sqlite3_reset(self->parts);
    sqlite3_bind_int64(self->parts, 1, checkpoint);
    for (bool has_row; step(self, self->parts, &has_row);) {
        if (!has_row) return true;
        if (!read_part(self, checkpoint, list)) return false;
    }
    return false;
}

/* Adds the segment of the row that `checkpoints` stands on. */
static bool add_segment(reader *self, int64_t id, part_list *list) {
    uint64_t tick = (uint64_t)sqlite3_column_int64(self->checkpoints, 1);
    int64_t first_batch = sqlite3_column_int64(self->checkpoints, 2);
    const char *description = (const char *)sqlite3_column_text(self->checkpoints, 3);
    if (!description || !list->parts.size ||
        sqlite3_column_int64(self->checkpoints, 4) !=
            tw_checkpoint_checksum(tick, first_batch, description, &list->hashes)) {
        return corrupt(self, "checkpoint", id, "fails its checksum");
    }
    tw_recording *recording = self->recording;
    if (recording->count && (first_batch != self->file->next_batch || tick < recording->end.tick)) {
        return corrupt(self, "checkpoint", id, "does not follow the journal before it");
    }
    if (first_batch < 1 || first_batch > INT64_MAX / 2) return corrupt(self, "checkpoint", id, "has no journal");

    tw_snapshot_part *parts = (tw_snapshot_part *)list->parts.data;
    size_t count = list->parts.size / sizeof *parts;
    for (size_t i = 0, offset = 0; i < count; offset += parts[i++].size) parts[i].data = list->data.data + offset;
    tw_snapshot *keyframe = tw_snapshot_from_parts(parts, (uint32_t)count, NULL);
    if (!keyframe) return out_of_memory(self);
    tw_recording_segment *segment = tw_recording_add(recording, keyframe);
    tw_snapshot_destroy(keyframe);
    free(recording->description);
    recording->description = strdup(description);
    if (!segment || !recording->description) return out_of_memory(self);

    recording->end = (tw_moment){tick, 0};
    self->file->next_batch = first_batch;
    return segment->tick == tick || corrupt(self, "checkpoint", id, "is not of the tick that it says");
}

static bool read_checkpoint(reader *self) {
    int64_t id = sqlite3_column_int64(self->checkpoints, 0);
    part_list list = {0};
    bool read = read_parts(self, id, &list) && add_segment(self, id, &list);
    tw_bytes_free(&list.data);
    tw_bytes_free(&list.parts);
    tw_bytes_free(&list.hashes);
    return read;
}

/* Adds the batches below `end` to the newest segment. */
static bool read_journal(reader *self, int64_t end) {
    tw_recording_segment *segment = &self->recording->segments[self->recording->count - 1];
    tw_bytes *journal = &segment->journal;
    while (self->has_batch && sqlite3_column_int64(self->batches, 0) < end) {
        int64_t id = self->file->next_batch++;
        if (sqlite3_column_int64(self->batches, 0) != id) return corrupt(self, "journal batch", id, "is missing");
        const void *packed = sqlite3_column_blob(self->batches, 2);
        size_t size = (size_t)sqlite3_column_bytes(self->batches, 2);
        if (sqlite3_column_int64(self->batches, 1) != tw_batch_checksum(id, packed, size)) {
            return corrupt(self, "journal batch", id, "fails its checksum");
        }
        size_t start = journal->size;
        if (!tw_packer_unpack(&self->file->packer, packed, size, 1, journal)) {
            return journal->failed ? out_of_memory(self) : corrupt(self, "journal batch", id, "cannot be unpacked");
        }
        tw_bytes batch = {.data = journal->data + start, .size = journal->size - start};
        if (!tw_journal_is_sound(&batch, &self->recording->end)) {
            return corrupt(self, "journal batch", id, "has a malformed record");
        }
        if (!step(self, self->batches, &self->has_batch)) return false;
    }
    tw_record record;
    for (size_t offset = 0; tw_journal_read(journal, &offset, &record);) segment->is_cut = record.kind == TW_RECORD_CUT;
    return true;
}

static bool read_segments(reader *self) {
    bool has_checkpoint;
    if (!step(self, self->checkpoints, &has_checkpoint) || !step(self, self->batches, &self->has_batch)) return false;
    if (!has_checkpoint && self->has_batch) {
        return corrupt(self, "journal batch", sqlite3_column_int64(self->batches, 0), "follows no checkpoint");
    }
    while (has_checkpoint) {
        if (!read_checkpoint(self) || !step(self, self->checkpoints, &has_checkpoint)) return false;
        if (!read_journal(self, has_checkpoint ? sqlite3_column_int64(self->checkpoints, 2) : INT64_MAX)) return false;
    }
    return true;
}

bool tw_file_read(tw_file *file, tw_recording *recording, tw_problem *problem) {
    reader self = {.file = file, .recording = recording, .problem = problem};
    bool read = check_structure(&self) &&
                prepare(&self, "SELECT id, tick, first_batch, description, checksum FROM checkpoints ORDER BY id",
                        &self.checkpoints) &&
                prepare(&self,
                        "SELECT listed.hash, stride, data FROM checkpoint_parts AS listed"
                        " LEFT JOIN parts ON parts.hash = listed.hash WHERE checkpoint = ? ORDER BY position",
                        &self.parts) &&
                prepare(&self, "SELECT id, checksum, data FROM journal ORDER BY id", &self.batches) &&
                read_segments(&self);
    sqlite3_finalize(self.checkpoints);
    sqlite3_finalize(self.parts);
    sqlite3_finalize(self.batches);
    file->committed_next_batch = file->next_batch;
    if (!read) tw_recording_free(recording);
    return read;
}
