/* Opens, locks, creates, exports and closes world files. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "store/database.h"

enum {
    APPLICATION_ID = 0x54574952, /* "TWIR" */
    HEADER_SIZE = 100,           /* SQLite's, in which these are: */
    PAGE_SIZE_OFFSET = 16,
    WRITE_VERSION_OFFSET = 18, /* 2 in WAL mode. */
    PAGE_COUNT_OFFSET = 28,
    FORMAT_OFFSET = 60,
    APPLICATION_OFFSET = 68,
    LOCK_OFFSET = 1 << 30, /* The bytes that SQLite locks, and never reads or writes. */
    LOCK_SIZE = 512,
};

static const char tables[] =
    "CREATE TABLE checkpoints (id INTEGER PRIMARY KEY, tick INTEGER NOT NULL, first_batch INTEGER NOT NULL,"
    " description TEXT NOT NULL, checksum INTEGER NOT NULL);"
    "CREATE TABLE checkpoint_parts (checkpoint INTEGER NOT NULL, position INTEGER NOT NULL, hash BLOB NOT NULL,"
    " PRIMARY KEY (checkpoint, position)) WITHOUT ROWID;"
    "CREATE TABLE parts (hash BLOB NOT NULL UNIQUE, stride INTEGER NOT NULL, data BLOB NOT NULL);"
    "CREATE TABLE journal (id INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL);" TW_STATE_TABLE
    "; INSERT INTO state VALUES (0);";

const char *tw_file_cause(const tw_file *file) {
    int code = sqlite3_errcode(file->database), system = sqlite3_system_errno(file->database);
    if (code == SQLITE_FULL) return "the disk is full";
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system) return strerror(system);
    return sqlite3_errmsg(file->database);
}

bool tw_file_ask(tw_file *file, const char *sql, int64_t *answer) {
    sqlite3_stmt *statement = NULL;
    bool answered = sqlite3_prepare_v2(file->database, sql, -1, &statement, NULL) == SQLITE_OK &&
                    sqlite3_step(statement) == SQLITE_ROW;
    if (answered) *answer = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return answered;
}

static bool execute(tw_file *file, const char *sql, tw_problem *problem) {
    if (sqlite3_exec(file->database, sql, NULL, NULL, NULL) == SQLITE_OK) return true;
    return tw_problem_set(problem, "cannot use %s: %s", file->path, tw_file_cause(file));
}

/* The size of SQLite's write-ahead log beside the file, or -1 if there is none. */
static off_t log_size(const tw_file *file) {
    struct stat status;
    return stat(file->log_path, &status) == 0 ? status.st_size : -1;
}

/* A kill or a full disk may leave the file short of pages, but then its log or, as it is created, its journal is
 * there to make up for that. */
static bool is_whole(const tw_file *file, const unsigned char *header) {
    uint32_t page_size = tw_read_big_endian(header + PAGE_SIZE_OFFSET) >> 16;
    char journal[PATH_MAX + 16];
    snprintf(journal, sizeof journal, "%s-journal", file->path);
    return lseek(file->lock, 0, SEEK_END) >= (off_t)page_size * tw_read_big_endian(header + PAGE_COUNT_OFFSET) ||
           access(journal, F_OK) == 0;
}

static bool check_format(tw_file *file, uint32_t format, tw_problem *problem) {
    file->format = format;
    if (format > TW_FILE_FORMAT) {
        return tw_problem_set(problem, "%s has format %" PRIu32 ", which is newer than this Tickwire's (%d)",
                              file->path, format, TW_FILE_FORMAT);
    }
    return format || tw_problem_set(problem, "%s is corrupt: it has no format version", file->path);
}

/* A later release that upgraded the file, and was killed, has left the new header in the log alone. */
static bool check_logged_format(tw_file *file, tw_problem *problem) {
    int64_t format;
    if (!tw_file_ask(file, "PRAGMA user_version", &format)) return true; /* Reading will say what is wrong. */
    return check_format(file, (uint32_t)format, problem);
}

/* Judges the file by its first bytes, so that SQLite, which may write on opening, never sees one that is not ours. */
static bool check_header(tw_file *file, tw_file_mode mode, tw_problem *problem) {
    static const char magic[] = "SQLite format 3";
    unsigned char header[HEADER_SIZE];
    ssize_t size = pread(file->lock, header, sizeof header, 0);
    if (size < 0) return tw_problem_set(problem, "cannot read %s: %s", file->path, strerror(errno));
    if (size == 0 && mode != TW_FILE_READ && log_size(file) <= 0) return true;
    if (size == 0) return tw_problem_set(problem, "%s is truncated: it is empty", file->path);

    bool database = memcmp(header, magic, (size_t)size < sizeof magic ? (size_t)size : sizeof magic) == 0;
    if (database && size < HEADER_SIZE) return tw_problem_set(problem, "%s is truncated", file->path);
    if (!database || tw_read_big_endian(header + APPLICATION_OFFSET) != APPLICATION_ID) {
        return tw_problem_set(problem, "%s is not a Tickwire world file", file->path);
    }
    file->is_in_wal_mode = header[WRITE_VERSION_OFFSET] == 2;
    if (!check_format(file, tw_read_big_endian(header + FORMAT_OFFSET), problem)) return false;
    return log_size(file) > 0 || is_whole(file, header) || tw_problem_set(problem, "%s is truncated", file->path);
}

/* A killed server's file was deleted or moved without its log. A new file in its place would destroy that. */
static bool check_no_stray_log(const tw_file *file, tw_problem *problem) {
    char log[PATH_MAX];
    struct stat status;
    snprintf(log, sizeof log, "%s-wal", file->path);
    if (access(file->path, F_OK) == 0 || stat(log, &status) != 0 || !status.st_size) return true;
    return tw_problem_set(problem, "%s is missing, but its log %s is there: put the file back, or delete the log",
                          file->path, log);
}

/* This is the file's only lock: SQLite is told to take none. Two would exclude each other on NFS and SMB, where every
 * kind of lock is one on bytes. It is on the bytes that SQLite would lock, which keeps other programs' SQLite out too,
 * and it belongs to the descriptor, so that closing another does not drop it. */
static bool take_lock(tw_file *file, tw_file_mode mode, tw_problem *problem) {
    bool writing = mode != TW_FILE_READ;
    file->lock = open(file->path, (writing ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC | O_NONBLOCK, 0666);
    if (file->lock < 0 || fstat(file->lock, &file->identity) != 0 || !realpath(file->path, file->real_path)) {
        return tw_problem_set(problem, "cannot open %s: %s", file->path, strerror(errno));
    }
    snprintf(file->log_path, sizeof file->log_path, "%s-wal", file->real_path);
    if (!S_ISREG(file->identity.st_mode)) return tw_problem_set(problem, "%s is not a regular file", file->path);
    struct flock lock = {.l_type = writing ? F_WRLCK : F_RDLCK, .l_start = LOCK_OFFSET, .l_len = LOCK_SIZE};
    if (fcntl(file->lock, F_OFD_SETLK, &lock) == 0) return true;
    if (errno == EAGAIN || errno == EACCES)
        return tw_problem_set(problem, "%s is locked: another process is using it", file->path);
    return tw_problem_set(problem, "cannot lock %s: %s", file->path, strerror(errno));
}

/* A reader with no log to read tells SQLite that the file is immutable, or that would create one. */
static bool open_database(tw_file *file, tw_file_mode mode, tw_problem *problem) {
    tw_bytes uri = {0};
    tw_bytes_format(&uri, "file:");
    for (const char *c = file->real_path; *c; c++) tw_bytes_format(&uri, strchr("%?#", *c) ? "%%%02x" : "%c", *c);
    tw_bytes_format(&uri, mode == TW_FILE_READ && !file->had_log ? "?immutable=1" : "?vfs=unix-none");

    int flags = SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    flags |= mode == TW_FILE_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    int code = uri.failed ? SQLITE_NOMEM : sqlite3_open_v2((const char *)uri.data, &file->database, flags, NULL);
    tw_bytes_free(&uri);
    if (code != SQLITE_OK) return tw_problem_set(problem, "cannot open %s: %s", file->path, sqlite3_errstr(code));

    sqlite3_db_config(file->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    /* Files come from anyone, and ours need no code of their own. */
    sqlite3_db_config(file->database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(file->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(file->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    return execute(file, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA cell_size_check = ON", problem);
}

/* Gives an empty database its tables. That is done before it has a log, so that the header tells what the file is. */
static bool create_if_empty(tw_file *file, tw_problem *problem) {
    int64_t pages;
    if (!tw_file_ask(file, "PRAGMA page_count", &pages) || pages > 0) return true; /* Reading will say what is wrong. */
    char sql[sizeof tables + 192];
    snprintf(sql, sizeof sql,
             "PRAGMA locking_mode = NORMAL; BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d; %s COMMIT;"
             "PRAGMA locking_mode = EXCLUSIVE",
             APPLICATION_ID, TW_FILE_FORMAT, tables);
    return execute(file, sql, problem);
}

static bool check_ending(tw_file *file, tw_file_mode mode, tw_problem *problem) {
    file->ending = tw_file_find_ending(file);
    if (mode == TW_FILE_SALVAGE || tw_file_check_log(file, problem)) return true;
    return tw_problem_set(problem, "%s; `serve --data --allow-data-loss` keeps a backup, and goes on with what is left",
                          problem->message);
}

tw_file *tw_file_open(const char *path, tw_file_mode mode, tw_problem *problem) {
    tw_file *file = calloc(1, sizeof *file);
    if (!file || !(file->path = strdup(path))) {
        free(file);
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    file->lock = -1;
    file->next_batch = file->committed_next_batch = 1;
    if (check_no_stray_log(file, problem) && take_lock(file, mode, problem) && check_header(file, mode, problem) &&
        tw_file_judge_log(file, problem) && open_database(file, mode, problem) &&
        (mode == TW_FILE_READ || create_if_empty(file, problem)) && check_logged_format(file, problem) &&
        check_ending(file, mode, problem)) {
        return file;
    }
    tw_file_close(file);
    return NULL;
}

void tw_file_close(tw_file *file) {
    if (!file) return;
    if (file->database) {
        sqlite3_close(file->database);
        if (!file->had_log && log_size(file) == 0) unlink(file->log_path);
    }
    if (file->lock >= 0) close(file->lock);
    tw_packer_free(&file->packer);
    free(file->path);
    free(file);
}

void tw_file_finish(tw_file *file) {
    /* Closing then folds the log into the file, and deletes it. If that fails, the log stays and nothing is lost. */
    if (tw_file_release(file)) sqlite3_db_config(file->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    tw_file_close(file);
}

tw_file_ending tw_file_last_ending(const tw_file *file) { return file->ending; }

const char *tw_file_path(const tw_file *file) { return file->path; }

static bool write_recording(tw_file *file, const tw_recording *recording, tw_problem *problem) {
    if (!execute(file, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF", problem)) return false;
    file->is_export = true;
    tw_file_begin(file);
    for (size_t i = 0; i < recording->count; i++) {
        const tw_recording_segment *segment = &recording->segments[i];
        tw_checkpoint checkpoint = tw_file_start_checkpoint(file, segment->keyframe, recording->description);
        tw_file_write_checkpoint(file, &checkpoint, TW_NEVER);
        tw_bytes_free(&checkpoint.hashes);
        tw_file_write_journal(file, &segment->journal);
    }
    return tw_file_commit(file, problem);
}

int tw_file_export(const tw_recording *recording, tw_problem *problem) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tickwire-recording-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        tw_problem_set(problem, "cannot create %s: %s", path, strerror(errno));
        return -1;
    }
    tw_file *file = tw_file_open(path, TW_FILE_WRITE, problem);
    bool written = file && write_recording(file, recording, problem);
    tw_file_close(file);
    unlink(path);
    if (written) return descriptor;
    close(descriptor);
    return -1;
}
