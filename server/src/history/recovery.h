/* Rebuilds the world at the end of a world file: its newest checkpoint, and then the journal. */
#pragma once

#include "history/history.h"
#include "history/origin.h"
#include "history/timeline.h"
#include "store/file.h"

typedef struct tw_recovery_desc {
    const tw_stage *live; /* Gives the game and the config. */
    const tw_build *build;
    tw_timeline *timeline; /* Gets the file's history. */
    bool allow_data_loss;
    bool refuses_divergence;
    bool is_recording;     /* The file is only being looked at. */
    bool comes_back;       /* This process has just crashed, and has logged that. */
    bool needs_checkpoint; /* The journal cannot go on, even if the replay is exact. */
} tw_recovery_desc;

typedef struct tw_recovery {
    tw_stage *stage; /* With the world; NULL if the file is new. */
    /* The world is what the journal led to, under the build that wrote it, so the journal can go on. If not, the world
     * is between ticks. */
    bool exact;
    bool matched;    /* It met every recorded hash, under whatever build, so the file's history is of use. */
    bool loses_data; /* It is not all that the file has, so that is to be backed up. */
    tw_divergence divergence;
} tw_recovery;

/* Writes nothing to the file. If its log was lost, this backs it up. */
bool tw_recovery_run(tw_file *file, const tw_recovery_desc *desc, tw_recovery *recovery, tw_problem *problem);
