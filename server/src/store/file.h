/* The world file: an SQLite database of checkpoints and journal batches. One thread at a time may use it.
 * docs/world-file-format.md describes the format. */
#pragma once

#include "base/logger.h"
#include "base/problem.h"
#include "store/recording.h"

#define TW_FILE_FORMAT 2

typedef struct tw_file tw_file;

typedef enum tw_file_mode {
    TW_FILE_READ,    /* It must exist. Other readers may have it open. */
    TW_FILE_WRITE,   /* It is created if it is missing or empty. Nobody else may have it open. */
    TW_FILE_SALVAGE, /* Likewise, and it is not refused for a log that is missing or damaged. */
} tw_file_mode;

/* What a file shows of how its last run ended. */
typedef enum tw_file_ending {
    TW_FILE_CLEAN,
    TW_FILE_UNCLEAN, /* Its log is there, and shows no fault. */
    TW_FILE_TORN,    /* The log's last transaction is bad, which a power cut can explain. */
    TW_FILE_LOG_MISSING,
    TW_FILE_LOG_DAMAGED,
} tw_file_ending;

/* Opens and locks a file, and refuses one that is foreign, cut short, of a newer format or without its log. Until the
 * first tw_file_begin, a file that exists keeps every byte. */
tw_file *tw_file_open(const char *path, tw_file_mode mode, tw_problem *problem);
/* Leaves it as a kill would. */
void tw_file_close(tw_file *file);
/* Closes one that has all of its world, which leaves a single file. */
void tw_file_finish(tw_file *file);
const char *tw_file_path(const tw_file *file);
tw_file_ending tw_file_last_ending(const tw_file *file);
/* False, with what was lost, if its log was missing or damaged. */
bool tw_file_check_log(const tw_file *file, tw_problem *problem);

/* Reads and checks all of it into a zeroed recording, which has no segment if the file is new. */
bool tw_file_read(tw_file *file, tw_recording *recording, tw_problem *problem);

/* Copies the file to the first free name of PATH.backup-1, -2 and so on, and logs that. One that has not been written
 * to yet is copied byte for byte, with its log. */
bool tw_file_back_up(tw_file *file, const tw_logger *logger, tw_problem *problem);

/* Writes go between these two. After one fails the rest do nothing, and tw_file_commit undoes them all and says why.
 * When it returns true they are on the disk. */
void tw_file_begin(tw_file *file);
bool tw_file_commit(tw_file *file, tw_problem *problem);

/* Appends a batch of journal records. */
void tw_file_write_journal(tw_file *file, const tw_bytes *journal);

/* A checkpoint on its way to the disk. It may take several transactions, with journal batches in between. */
typedef struct tw_checkpoint {
    const tw_snapshot *keyframe;
    const char *description;
    int64_t first_batch; /* Of the journal that follows it. */
    tw_bytes hashes;     /* Of the parts written so far. */
} tw_checkpoint;

/* Starts a checkpoint of the point that the journal has now reached. The caller frees `hashes`. */
tw_checkpoint tw_file_start_checkpoint(const tw_file *file, const tw_snapshot *keyframe, const char *description);
/* Writes parts until the deadline, but at least one. True once it has written all, and the checkpoint itself. */
bool tw_file_write_checkpoint(tw_file *file, tw_checkpoint *checkpoint, int64_t deadline);
/* Deletes all but the newest `kept` checkpoints, and what only they needed. */
void tw_file_prune(tw_file *file, int kept);

/* Writes a whole recording to a file without a name, and returns its descriptor, or -1. */
int tw_file_export(const tw_recording *recording, tw_problem *problem);
