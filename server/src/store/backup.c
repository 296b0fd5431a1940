/* Copies a world file to a name beside it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "store/database.h"

enum { MAX_BACKUPS = 1000 };

static int create_like(const tw_file *file, const char *name) {
    return open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->identity.st_mode & 0666);
}

/* These return the cause of a failure, or NULL. This one makes a single file, as a clean stop leaves. */
static const char *copy_database(const tw_file *file, const char *name) {
    sqlite3 *to = NULL;
    int code = sqlite3_open_v2(name, &to, SQLITE_OPEN_READWRITE, NULL);
    if (code == SQLITE_OK) code = sqlite3_exec(to, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    sqlite3_backup *backup = code == SQLITE_OK ? sqlite3_backup_init(to, "main", file->database, "main") : NULL;
    code = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(to);
    sqlite3_backup_finish(backup);
    if (code == SQLITE_DONE) code = sqlite3_exec(to, "UPDATE state SET has_log = 0", NULL, NULL, NULL);
    sqlite3_close(to);
    return code == SQLITE_OK ? NULL : sqlite3_errstr(code);
}

static const char *copy_bytes(int from, int to) {
    ssize_t size = from >= 0 && to >= 0 ? 1 : -1;
    for (off_t offset = 0; size > 0;) size = sendfile(to, from, &offset, 1 << 30);
    return size == 0 && fsync(to) == 0 ? NULL : strerror(errno);
}

/* This one keeps what SQLite would drop, for whoever wants to salvage it. */
static const char *copy_with_log(const tw_file *file, int copy, const char *name) {
    const char *cause = copy_bytes(file->lock, copy);
    if (cause || !file->had_log) return cause;
    char log_name[PATH_MAX + 8];
    snprintf(log_name, sizeof log_name, "%s-wal", name);
    int log = open(file->log_path, O_RDONLY | O_CLOEXEC), log_copy = log >= 0 ? create_like(file, log_name) : -1;
    cause = copy_bytes(log, log_copy);
    if (cause && log_copy >= 0) unlink(log_name);
    if (log >= 0) close(log);
    if (log_copy >= 0) close(log_copy);
    return cause;
}

bool tw_file_back_up(tw_file *file, const tw_logger *logger, tw_problem *problem) {
    char name[PATH_MAX];
    int copy = -1;
    for (int number = 1; copy < 0; number++) {
        snprintf(name, sizeof name, "%s.backup-%d", file->path, number);
        copy = create_like(file, name);
        if (copy < 0 && (errno != EEXIST || number == MAX_BACKUPS)) {
            return tw_problem_set(problem, "cannot make the backup %s: %s", name, strerror(errno));
        }
    }
    const char *cause = file->is_claimed ? copy_database(file, name) : copy_with_log(file, copy, name);
    close(copy);
    if (cause) {
        unlink(name);
        return tw_problem_set(problem, "cannot make the backup %s: %s", name, cause);
    }
    tw_logger_write(logger, TW_VERBOSITY_INFO, "the world as it was before is kept in %s", name);
    return true;
}
