/* Any bytes as the journal after a keyframe: they are refused, or replay to an end or to a reason. */
#include <stdlib.h>

#include "../modules/ledger.c" /* NOLINT(bugprone-suspicious-include): a fuzz target is one file. */
#include "app/settings.h"
#include "history/copy.h"
#include "history/playback.h"

enum { MAX_TICKS = 4 };

static tw_settings settings;
static tw_stage_desc stage_desc;
static tw_snapshot *keyframe;

static void start(void) {
    tw_server_desc desc = {.workers = 1, .memory_mb = 64, .request_entities = 1000, .verbosity = TW_VERBOSITY_QUIET};
    tw_problem problem;
    if (!tw_settings_read(&settings, &desc, &problem)) abort();
    stage_desc = (tw_stage_desc){.config = &settings.config, .game = tw_game_wrap(&tw_module_entry, &problem)};
    tw_stage *stage = tw_stage_create(&stage_desc, &problem);
    if (!stage || tw_module_populate(tw_stage_world(stage)) || !(keyframe = tw_stage_snapshot(stage, NULL, &problem)))
        abort();
    tw_stage_destroy(stage);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!keyframe) start();
    tw_recording recording = {0};
    tw_recording_segment *segment = tw_recording_add(&recording, keyframe);
    tw_bytes_append(&segment->journal, data, size);
    if (tw_journal_is_sound(&segment->journal, &recording.end) && recording.end.tick <= MAX_TICKS) {
        tw_playback outcome;
        tw_problem problem = {.message = ""};
        tw_recorded_crash crash = tw_crash_records_read(&recording);
        tw_playback_desc desc = {.stage = stage_desc, .crash = crash.report ? &crash : NULL};
        bool matched = tw_playback_run(&recording, &desc, &outcome, &problem);
        tw_document_destroy(crash.document);
        if (!matched && !*problem.message) abort();
    }
    tw_recording_free(&recording);
    return 0;
}
