/* Judges the write-ahead log that a killed server left. SQLite reads a log up to its first bad frame and drops the rest
 * without a word, which is right after a write that was cut off, and wrong after damage. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum tw_wal_verdict {
    TW_WAL_WHOLE,   /* As far as can be told: a log that was cut between two transactions looks no different. */
    TW_WAL_EMPTY,   /* Missing, or without a single frame. */
    TW_WAL_TORN,    /* Its last transaction is bad. That may have been cut off, or damaged since. */
    TW_WAL_DAMAGED, /* A transaction is bad that must once have been on the disk, as another follows it. */
} tw_wal_verdict;

/* Safe on any bytes. */
tw_wal_verdict tw_wal_judge(const uint8_t *log, size_t size);

/* A number as SQLite's files have it. */
static inline uint32_t tw_read_big_endian(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}
