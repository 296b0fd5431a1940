/* The writer: a thread that owns a world file, and writes what the simulation thread hands it, so that no tick waits
 * for the disk. After a failed write it drops everything until it is given a checkpoint that stands alone. */
#pragma once

#include "base/logger.h"
#include "store/file.h"
#include "store/waiters.h"

typedef struct tw_file_writer tw_file_writer;

typedef enum tw_checkpoint_kind {
    TW_CHECKPOINT_FOLLOWS, /* The journal so far leads to it. */
    TW_CHECKPOINT_ALONE,   /* It does not, so this replaces all that the file holds. */
    TW_CHECKPOINT_LOSSY,   /* Likewise, but only once the file has been backed up. */
} tw_checkpoint_kind;

typedef struct tw_file_writer_status {
    bool failing;
    bool busy; /* With a checkpoint, so that it would decline one that follows. */
    tw_problem failure;
    uint64_t tick; /* The newest on disk. */
    uint64_t commits, checkpoints, failures;
} tw_file_writer_status;

/* Takes the file, also if it fails. `end` is how far its journal goes. */
tw_file_writer *tw_file_writer_start(tw_file *file, tw_moment end, const tw_logger *logger, tw_problem *problem);
/* Writes what is waiting, and closes the file. False, which it logs, if that lacks something. Takes NULL. */
bool tw_file_writer_stop(tw_file_writer *writer);

void tw_file_writer_append(tw_file_writer *writer, const tw_record *record);
/* Has everything so far written at once, and tells the waiter. */
void tw_file_writer_flush(tw_file_writer *writer, tw_waiter waiter);

/* Has a keyframe of the world as it now is written, and takes `waiters`. False, and it takes
 * nothing, if the keyframe follows the journal and the writer is busy or failing. */
bool tw_file_writer_checkpoint(tw_file_writer *writer, tw_snapshot *keyframe, const char *description,
                               tw_checkpoint_kind kind, tw_waiters *waiters);

/* Any thread. */
tw_file_writer_status tw_file_writer_inspect(tw_file_writer *writer);

/* For a process that is dying, so these take no lock. The first has everything so far written, and then the crash's
 * records, after which nothing more is. The second waits a few seconds at most, and says whether all is on disk. */
void tw_file_writer_begin_rescue(tw_file_writer *writer, const tw_bytes *crash);
bool tw_file_writer_end_rescue(tw_file_writer *writer);
