/* Writes journal batches and checkpoints to the world file, and prunes it. */
#include "base/clock.h"
#include "store/database.h"

static void fail(tw_file *file, const char *cause) {
    if (!file->failed) tw_problem_set(&file->problem, "cannot write to %s: %s", file->path, cause);
    file->failed = true;
}

static void execute(tw_file *file, const char *sql) {
    if (file->failed) return;
    if (sqlite3_exec(file->database, sql, NULL, NULL, NULL) != SQLITE_OK) fail(file, tw_file_cause(file));
}

/* NULL once the transaction has failed. SQLite's functions for binding and finalising accept that. */
static sqlite3_stmt *prepare(tw_file *file, const char *sql) {
    sqlite3_stmt *statement = NULL;
    if (!file->failed && sqlite3_prepare_v2(file->database, sql, -1, &statement, NULL) != SQLITE_OK) {
        fail(file, tw_file_cause(file));
    }
    return statement;
}

/* Runs a statement, and readies it to run again. True if it gave a row. */
static bool run(tw_file *file, sqlite3_stmt *statement) {
    if (file->failed) return false;
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE) fail(file, tw_file_cause(file));
    sqlite3_reset(statement);
    return code == SQLITE_ROW;
}

static void check_place(tw_file *file) {
    const char *displacement = tw_file_find_displacement(file);
    if (displacement) fail(file, displacement);
}

void tw_file_begin(tw_file *file) {
    file->failed = false;
    if (!file->is_export && !tw_file_claim(file)) fail(file, tw_file_cause(file));
    check_place(file);
    execute(file, "BEGIN IMMEDIATE");
}

bool tw_file_commit(tw_file *file, tw_problem *problem) {
    execute(file, "COMMIT");
    if (!file->failed) file->committed_next_batch = file->next_batch;
    check_place(file);
    if (!file->failed) return true;
    if (!sqlite3_get_autocommit(file->database)) sqlite3_exec(file->database, "ROLLBACK", NULL, NULL, NULL);
    file->next_batch = file->committed_next_batch;
    *problem = file->problem;
    return false;
}

void tw_file_write_journal(tw_file *file, const tw_bytes *journal) {
    if (file->failed || !journal->size) return;
    size_t size;
    const void *packed = tw_packer_pack(&file->packer, journal->data, journal->size, 1, &size);
    if (!packed) {
        fail(file, "out of memory");
        return;
    }
    int64_t id = file->next_batch++;
    sqlite3_stmt *insert = prepare(file, "INSERT INTO journal (id, checksum, data) VALUES (?, ?, ?)");
    sqlite3_bind_int64(insert, 1, id);
    sqlite3_bind_int64(insert, 2, tw_batch_checksum(id, packed, size));
    sqlite3_bind_blob64(insert, 3, packed, size, SQLITE_STATIC);
    run(file, insert);
    sqlite3_finalize(insert);
}

tw_checkpoint tw_file_start_checkpoint(const tw_file *file, const tw_snapshot *keyframe, const char *description) {
    return (tw_checkpoint){.keyframe = keyframe, .description = description, .first_batch = file->next_batch};
}

static void write_part(tw_file *file, sqlite3_stmt *insert, const tw_snapshot_part *part, const tw_part_hash *hash) {
    size_t size;
    const void *packed = tw_packer_pack(&file->packer, part->data, part->size, part->element_size, &size);
    if (!packed) {
        fail(file, "out of memory");
        return;
    }
    sqlite3_bind_blob(insert, 1, hash, sizeof *hash, SQLITE_TRANSIENT);
    sqlite3_bind_int64(insert, 2, part->element_size);
    sqlite3_bind_blob64(insert, 3, packed, size, SQLITE_STATIC);
    run(file, insert);
}

/* True when all are there. */
static bool write_parts(tw_file *file, tw_checkpoint *checkpoint, uint32_t count, int64_t deadline) {
    sqlite3_stmt *find = prepare(file, "SELECT 1 FROM parts WHERE hash = ?");
    sqlite3_stmt *insert = prepare(file, "INSERT INTO parts (hash, stride, data) VALUES (?, ?, ?)");
    uint32_t index = (uint32_t)(checkpoint->hashes.size / sizeof(tw_part_hash));
    while (index < count && !file->failed) {
        tw_snapshot_part part = tw_snapshot_part_at(checkpoint->keyframe, index++);
        tw_part_hash hash = tw_part_hash_of(&part);
        sqlite3_bind_blob(find, 1, &hash, sizeof hash, SQLITE_TRANSIENT);
        if (!run(file, find)) write_part(file, insert, &part, &hash);
        tw_bytes_append(&checkpoint->hashes, &hash, sizeof hash);
        if (checkpoint->hashes.failed) fail(file, "out of memory");
        if (tw_monotonic_ns() >= deadline) break;
    }
    sqlite3_finalize(find);
    sqlite3_finalize(insert);
    return index == count && !file->failed;
}

bool tw_file_write_checkpoint(tw_file *file, tw_checkpoint *checkpoint, int64_t deadline) {
    tw_snapshot_info info = tw_snapshot_inspect(checkpoint->keyframe);
    if (!write_parts(file, checkpoint, info.part_count, deadline)) return false;

    sqlite3_stmt *insert =
        prepare(file, "INSERT INTO checkpoints (tick, first_batch, description, checksum) VALUES (?, ?, ?, ?)");
    sqlite3_bind_int64(insert, 1, (int64_t)info.tick);
    sqlite3_bind_int64(insert, 2, checkpoint->first_batch);
    sqlite3_bind_text(insert, 3, checkpoint->description, -1, SQLITE_STATIC);
    sqlite3_bind_int64(
        insert, 4,
        tw_checkpoint_checksum(info.tick, checkpoint->first_batch, checkpoint->description, &checkpoint->hashes));
    run(file, insert);
    sqlite3_finalize(insert);

    insert = prepare(file, "INSERT INTO checkpoint_parts (checkpoint, position, hash) VALUES (?, ?, ?)");
    sqlite3_bind_int64(insert, 1, sqlite3_last_insert_rowid(file->database));
    const tw_part_hash *hashes = (const tw_part_hash *)checkpoint->hashes.data;
    for (uint32_t i = 0; i < info.part_count; i++) {
        sqlite3_bind_int64(insert, 2, i);
        sqlite3_bind_blob(insert, 3, &hashes[i], sizeof hashes[i], SQLITE_STATIC);
        run(file, insert);
    }
    sqlite3_finalize(insert);
    return !file->failed;
}

void tw_file_prune(tw_file *file, int kept) {
    sqlite3_stmt *drop =
        prepare(file, "DELETE FROM checkpoints WHERE id NOT IN (SELECT id FROM checkpoints ORDER BY id DESC LIMIT ?)");
    sqlite3_bind_int(drop, 1, kept);
    run(file, drop);
    sqlite3_finalize(drop);
    execute(file, "DELETE FROM checkpoint_parts WHERE checkpoint < (SELECT min(id) FROM checkpoints);"
                  "DELETE FROM parts WHERE hash NOT IN (SELECT hash FROM checkpoint_parts);"
                  "DELETE FROM journal WHERE id < (SELECT min(first_batch) FROM checkpoints)");
}
