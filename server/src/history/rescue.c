/* Saves the history of a live world that has crashed, from the rescuer's thread. Freeing or growing memory that the
 * game's thread allocated could wait for ever on a lock that it died with, so this only reads and copies. */
#include "history/crash_records.h"
#include "history/excerpt.h"
#include "history/state.h"
#include "loop/journal.h"

static int export_recording(tw_history *history, tw_timeline_info kept, const tw_bytes *crash, tw_problem *problem) {
    tw_recording recording = {.description = tw_origin_write(history->live, &history->recorder.build)};
    int file = -1;
    if (!kept.segments) {
        tw_problem_set(problem, "no history is kept (--history-mb)");
    } else if (!recording.description ||
               !tw_timeline_excerpt(&history->timeline, kept.first, kept.first + kept.segments - 1, &recording)) {
        tw_problem_set(problem, "out of memory");
    } else {
        /* Another thread than the game's may have crashed, and then the timeline has moved on. */
        if (tw_moment_compare(recording.end, kept.end) == 0)
            tw_bytes_append(&recording.segments[recording.count - 1].journal, crash->data, crash->size);
        file = tw_file_export(&recording, problem);
    }
    tw_recording_free(&recording);
    return file;
}

tw_rescued_history tw_history_rescue(tw_history *history, const tw_value *report, bool wants_recording) {
    tw_rescued_history rescued = {
        .recording = -1, .is_recording = history->is_recording, .last_past = history->pasts.last_id};
    tw_timeline_info kept = tw_timeline_inspect(&history->timeline);
    tw_bytes crash = {0};
    tw_crash_records_write(&crash, kept.end, report, tw_stage_entry_in_hand(history->live));

    tw_file_writer *writer = history->recorder.writer;
    if (writer) tw_file_writer_begin_rescue(writer, &crash);
    if (wants_recording) rescued.recording = export_recording(history, kept, &crash, &rescued.problem);
    if (writer) rescued.file_is_whole = tw_file_writer_end_rescue(writer);
    /* A writer that is stuck may yet read these bytes. */
    if (!writer || rescued.file_is_whole) tw_bytes_free(&crash);
    return rescued;
}
