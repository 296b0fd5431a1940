/* Keeps a world file and its write-ahead log together. While a server writes, the file itself says that it has a log,
 * so that one which is lost is missed; and after each write, both must still be where a restart will look. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/database.h"

bool tw_file_judge_log(tw_file *file, tw_problem *problem) {
    file->log_verdict = TW_WAL_EMPTY;
    int log = open(file->log_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    file->had_log = log >= 0;
    if (log < 0)
        return errno == ENOENT || tw_problem_set(problem, "cannot read %s: %s", file->log_path, strerror(errno));
    off_t size = lseek(log, 0, SEEK_END);
    void *bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, log, 0) : NULL;
    if (bytes == MAP_FAILED) {
        tw_problem_set(problem, "cannot read %s: %s", file->log_path, strerror(errno));
    } else if (bytes) {
        file->log_verdict = tw_wal_judge(bytes, (size_t)size);
        munmap(bytes, (size_t)size);
    }
    close(log);
    return bytes != MAP_FAILED;
}

/* Format 1 does not say. But a server that ever ran had a checkpoint, which must then be in the log. */
static bool needs_log(tw_file *file) {
    int64_t needs = 0;
    if (file->format > 1) tw_file_ask(file, "SELECT has_log FROM state", &needs);
    else if (file->is_in_wal_mode && !file->had_log) tw_file_ask(file, "SELECT count(*) = 0 FROM checkpoints", &needs);
    return needs;
}

tw_file_ending tw_file_find_ending(tw_file *file) {
    switch (file->log_verdict) {
    case TW_WAL_WHOLE: return TW_FILE_UNCLEAN;
    case TW_WAL_TORN: return TW_FILE_TORN;
    case TW_WAL_DAMAGED: return TW_FILE_LOG_DAMAGED;
    case TW_WAL_EMPTY: break;
    }
    return needs_log(file) ? TW_FILE_LOG_MISSING : TW_FILE_CLEAN;
}

bool tw_file_check_log(const tw_file *file, tw_problem *problem) {
    if (file->ending == TW_FILE_LOG_DAMAGED) {
        return tw_problem_set(problem, "the log %s is corrupt, and the writes from there on are lost", file->log_path);
    }
    return file->ending != TW_FILE_LOG_MISSING ||
           tw_problem_set(problem,
                          "%s was not closed cleanly, and its log %s, which has the latest writes, is missing or empty",
                          file->path, file->log_path);
}

static bool is_at(const char *path, const struct stat *expected) {
    struct stat found;
    return stat(path, &found) == 0 && found.st_dev == expected->st_dev && found.st_ino == expected->st_ino;
}

const char *tw_file_find_displacement(const tw_file *file) {
    if (!is_at(file->real_path, &file->identity)) return "it was deleted, moved or replaced";
    return file->is_claimed && !is_at(file->log_path, &file->log_identity) ? "its log was deleted, moved or replaced"
                                                                           : NULL;
}

static bool execute(tw_file *file, const char *sql) {
    return sqlite3_exec(file->database, sql, NULL, NULL, NULL) == SQLITE_OK;
}

bool tw_file_claim(tw_file *file) {
    if (!is_at(file->real_path, &file->identity)) return true; /* The write will say so. */
    if (file->is_claimed && is_at(file->log_path, &file->log_identity)) return true;
    /* SQLite still has a lost log open. Leaving WAL mode folds that into the file, and coming back makes a new one. */
    if (file->is_claimed && !execute(file, "PRAGMA journal_mode = MEMORY; PRAGMA journal_mode = DELETE")) return false;
    file->is_claimed = false;

    char claim[256];
    snprintf(claim, sizeof claim,
             "BEGIN IMMEDIATE; PRAGMA user_version = %d; " TW_STATE_TABLE
             "; DELETE FROM state; INSERT INTO state VALUES (1); COMMIT",
             TW_FILE_FORMAT);
    file->is_claimed = execute(file, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
                                     "PRAGMA journal_size_limit = 8388608") &&
                       execute(file, claim) && execute(file, "PRAGMA wal_checkpoint(FULL)") &&
                       stat(file->log_path, &file->log_identity) == 0;
    return file->is_claimed;
}

bool tw_file_release(tw_file *file) {
    return file->is_claimed && !tw_file_find_displacement(file) && execute(file, "UPDATE state SET has_log = 0");
}
