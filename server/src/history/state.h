/* One server's history, as the files of its methods share it. */
#pragma once

#include "code/watch.h"
#include "history/history.h"
#include "history/pasts.h"
#include "history/recorder.h"
#include "history/tasks.h"
#include "loop/hooks.h"

struct tw_history {
    tw_stage *live;
    bool allow_data_loss, watches, restored, is_recording;
    tw_divergence divergence; /* Of the recovery. */
    tw_timeline timeline;
    tw_recorder recorder;
    tw_pasts pasts;
    tw_tasks tasks, rehearsals;
    tw_children children;
    struct tw_verifier *verifier;
    tw_module_watch watch;
};

/* For a call on the live stage. */
static inline tw_history *tw_call_history(const tw_call *call) {
    return tw_stage_context(tw_call_stage(call), TW_HOOKS_HISTORY);
}

/* The handlers. */

void tw_history_download(tw_call *call);
void tw_history_reload(tw_call *call);

/* Reloads the module if its file has changed. For each turn of the live stage. */
void tw_history_watch_module(tw_history *history);
/* Takes the live game's files, as they now are, for the last that were tried. */
void tw_history_note_module(tw_history *history);
