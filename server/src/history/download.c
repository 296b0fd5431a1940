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
    tw_timeline *timeline;
    uint64_t first, last; /* The segments that were kept when it was asked for. */
    char game[49];
    tw_recording recording;
} download;

static void destroy(download *self) {
    tw_recording_free(&self->recording);
    free(self);
}

static tw_recording_segment *add_keyframe(download *self, uint64_t segment) {
    tw_snapshot *keyframe = tw_timeline_keyframe(self->timeline, segment);
    tw_recording_segment *added = keyframe ? tw_recording_add(&self->recording, keyframe) : NULL;
    tw_snapshot_destroy(keyframe);
    return added;
}

/* Copies a segment's journal, and its keyframe if that is due. */
static tw_fetch copy_segment(download *self, uint64_t segment, bool follows_cut) {
    tw_recording *recording = &self->recording;
    tw_recording_segment *into = recording->count ? &recording->segments[recording->count - 1] : NULL;
    if (!into || follows_cut || recording->end.tick - into->tick >= KEYFRAME_SPACING)
        into = add_keyframe(self, segment);
    if (!into) return TW_FETCH_LOST;
    return tw_timeline_fetch(self->timeline, &(tw_bookmark){segment, 0}, &into->journal, &recording->end);
}

/* The timeline moves on meanwhile. What it drops is left out, with all that came before. */
static bool gather(download *self) {
    tw_recording *recording = &self->recording;
    tw_fetch outcome = TW_FETCH_MORE;
    for (uint64_t segment = self->first; segment <= self->last; segment++) {
        outcome = copy_segment(self, segment, outcome == TW_FETCH_CUT);
        if (outcome == TW_FETCH_LOST) tw_recording_remove(recording, 0, recording->count);
    }
    /* A cut that came after the request needs its keyframe all the same. */
    if (outcome == TW_FETCH_CUT && !add_keyframe(self, self->last + 1)) return false;
    if (!recording->count) return false;
    tw_bytes *journal = &recording->segments[recording->count - 1].journal;
    tw_journal_append(journal, &(tw_record){.moment = recording->end, .kind = TW_RECORD_MARK});
    return !journal->failed;
}

static void attach(const download *self, int file) {
    char name[96];
    snprintf(name, sizeof name, "%s-%" PRIu64 ".tickwire", self->game, self->recording.end.tick);
    for (char *c = name; *c; c++) {
        if (!isalnum((unsigned char)*c) && !strchr("-_.", *c)) *c = '_';
    }
    tw_call_attach_file(self->call, file, name);
}

static void run(void *context) {
    download *self = context;
    tw_call *call = self->call;
    tw_problem problem = {.message = "history was started afresh in the meantime, or memory ran out"};
    int file = gather(self) ? tw_file_export(&self->recording, &problem) : -1;
    if (file >= 0) attach(self, file);
    else tw_call_fail(call, TW_FAULT_UNAVAILABLE, "%s", problem.message);
    destroy(self);
    tw_call_release(call);
}

void tw_history_download(tw_call *call) {
    tw_history *history = tw_call_history(call);
    tw_recorder_check(&history->recorder);
    tw_timeline_info kept = tw_timeline_inspect(&history->timeline);
    if (!kept.segments) {
        tw_history_refuse_tick(call, tw_stage_moment(history->live).tick);
        return;
    }
    download *self = malloc(sizeof *self);
    if (!self) {
        tw_call_fail_memory(call);
        return;
    }
    *self = (download){call, &history->timeline, kept.first, .last = kept.first + kept.segments - 1};
    snprintf(self->game, sizeof self->game, "%s", tw_game_name(tw_stage_game(history->live)));
    const char *description = tw_recorder_describe(&history->recorder);
    self->recording.description = description ? strdup(description) : NULL;
    if (!self->recording.description) tw_call_fail_memory(call);
    if (call->problem.fault || !tw_tasks_start(&history->tasks, call, run, self)) destroy(self);
}
