/* What the files that open, read and write the world file share. */
#pragma once

#include <sqlite3.h>

#include "store/file.h"
#include "store/packing.h"

/* A part's XXH3-128, big-endian: both its checksum and its key, so that checkpoints share equal parts. */
typedef struct tw_part_hash {
    unsigned char bytes[16];
} tw_part_hash;

struct tw_file {
    sqlite3 *database;
    char *path;
    int lock;     /* A descriptor of the file, which holds its flock. */
    bool had_log; /* PATH-wal was there before the file was opened. */
    bool written; /* A transaction was committed. */
    bool failed;  /* A write of this transaction failed, and `problem` says why. */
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
