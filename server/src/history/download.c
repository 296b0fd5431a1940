/* GET /recording: writes the kept history as a world file, off the tick thread. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "history/copy.h"
#include "history/excerpt.h"
#include "history/state.h"
#include "values/lookup.h"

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
    bool gathered = tw_timeline_excerpt(self->timeline, self->first, self->last, &self->recording);
    int file = gathered ? tw_file_export(&self->recording, &problem) : -1;
    if (file >= 0) attach(self, file);
    else tw_call_fail(call, TW_FAULT_UNAVAILABLE, "%s", problem.message);
    destroy(self);
}

void tw_history_download(tw_call *call) {
    tw_history *history = tw_call_history(call);
    tw_recorder_check(&history->recorder);
    tw_timeline_info kept = tw_timeline_inspect(&history->timeline);
    if (!kept.segments) {
        tw_timeline_refuse_tick(&history->timeline, call, tw_stage_moment(history->live).tick);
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
