/* GET /recording: writes the kept history as a world file, off the tick thread. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "history/copy.h"
#include "history/state.h"
#include "values/lookup.h"

/* Keyframes are most of the bytes, and a recording is for sending around. */
enum { KEYFRAME_SPACING = 600 };

typedef struct download {
    tw_call *call;
    tw_recording recording;
    char name[96];
} download;

static void destroy(download *self) {
    tw_recording_free(&self->recording);
    free(self);
}

static void run(void *context) {
    download *self = context;
    tw_call *call = self->call;
    tw_problem problem;
    int file = tw_file_export(&self->recording, &problem);
    if (file >= 0) tw_call_attach_file(call, file, self->name);
    else tw_call_fail(call, TW_FAULT_UNAVAILABLE, "%s", problem.message);
    destroy(self);
    tw_call_release(call);
}

static bool gather(download *self, tw_history *history) {
    tw_recording *recording = &self->recording;
    const char *description = tw_recorder_describe(&history->recorder);
    recording->description = description ? strdup(description) : NULL;
    if (!recording->description || !tw_timeline_copy(&history->timeline, KEYFRAME_SPACING, recording)) return false;
    tw_bytes *journal = &recording->segments[recording->count - 1].journal;
    tw_journal_append(journal, &(tw_record){.moment = recording->end, .kind = TW_RECORD_MARK});

    snprintf(self->name, sizeof self->name, "%.48s-%" PRIu64 ".tickwire", tw_game_name(history->live->game),
             recording->end.tick);
    for (char *c = self->name; *c; c++) {
        if (!isalnum((unsigned char)*c) && !strchr("-_.", *c)) *c = '_';
    }
    return !journal->failed;
}

void tw_history_download(tw_call *call) {
    tw_history *history = tw_call_history(call);
    tw_recorder_check(&history->recorder);
    if (!tw_timeline_inspect(&history->timeline).segments) {
        tw_history_refuse_tick(call, tw_stage_moment(history->live).tick);
        return;
    }
    download *self = calloc(1, sizeof *self);
    if (!self) {
        tw_call_fail_memory(call);
        return;
    }
    self->call = call;
    if (!gather(self, history)) tw_call_fail_memory(call);
    if (call->fault || !tw_tasks_start(&history->tasks, call, run, self)) destroy(self);
}
