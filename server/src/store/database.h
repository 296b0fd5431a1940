/* What the files that open, read and write the world file share. */
#pragma once

#include <limits.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include "store/file.h"
#include "store/packing.h"
#include "store/wal.h"

#define TW_STATE_TABLE "CREATE TABLE IF NOT EXISTS state (has_log INTEGER NOT NULL)"

/* A part's XXH3-128, big-endian: both its checksum and its key, so that checkpoints share equal parts. */
typedef struct tw_part_hash {
    unsigned char bytes[16];
} tw_part_hash;

struct tw_file {
    sqlite3 *database;
    char *path;
    char real_path[PATH_MAX], log_path[PATH_MAX + 8];
    struct stat identity, log_identity;
    int lock; /* A descriptor of the file, which holds its lock. */

    /* As it was found. */
    uint32_t format;
    bool had_log, is_in_wal_mode;
    tw_wal_verdict log_verdict;
    tw_file_ending ending;

    bool is_export;  /* It is written once, and has no log. */
    bool is_claimed; /* It says that it has a log, and is of today's format. */
    bool failed;     /* A write of this transaction failed, and `problem` says why. */
    tw_problem problem;
    int64_t next_batch, committed_next_batch;
    tw_packer packer;
};

tw_part_hash tw_part_hash_of(const tw_snapshot_part *part);
int64_t tw_batch_checksum(int64_t id, const void *packed, size_t size);
int64_t tw_checkpoint_checksum(uint64_t tick, int64_t first_batch, const char *description, const tw_bytes *hashes);

/* The cause of the database's last error, in the system's words if it was the system's. */
const char *tw_file_cause(const tw_file *file);
/* The first column of a statement's first row. */
bool tw_file_ask(tw_file *file, const char *sql, int64_t *answer);

/* file_log.c. This one goes before SQLite opens the file, and the next one after. */
bool tw_file_judge_log(tw_file *file, tw_problem *problem);
tw_file_ending tw_file_find_ending(tw_file *file);
/* Before each transaction: unless that is done, starts the log and has the file itself say so. */
bool tw_file_claim(tw_file *file);
/* Has the file say that it will need no log, once this one is folded into it. */
bool tw_file_release(tw_file *file);
/* Why a restart would not find what is written now, or NULL. */
const char *tw_file_find_displacement(const tw_file *file);
