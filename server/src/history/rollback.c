/* Replays the newest segment of the timeline, which the live world has itself just run. */
#include "history/rollback.h"

#include "history/replay.h"
#include "loop/journal.h"

static bool gather_edits(tw_timeline *timeline, uint64_t segment, uint64_t tick, tw_bytes *edits) {
    tw_bytes journal = {0};
    tw_moment end;
    bool fetched = tw_timeline_fetch(timeline, &(tw_bookmark){segment, 0}, &journal, &end) == TW_FETCH_END;
    tw_record record;
    for (size_t offset = 0; tw_journal_read(&journal, &offset, &record);) {
        bool is_within_tick = record.moment.tick == tick && record.moment.place > 0;
        bool is_edit = record.kind < TW_RECORD_MARK && !tw_entry_is_transcript(record.kind, record.author);
        if (is_within_tick && is_edit) tw_journal_append(edits, &record);
    }
    tw_bytes_free(&journal);
    return fetched && !edits->failed;
}

tw_stage *tw_rollback_rebuild(const tw_stage *live, tw_timeline *timeline, tw_bytes *edits, tw_problem *problem) {
    uint64_t tick = tw_stage_moment(live).tick;
    tw_timeline_info kept = tw_timeline_inspect(timeline);
    uint64_t newest = kept.first + kept.segments - 1;
    if (!kept.segments || !gather_edits(timeline, newest, tick, edits)) {
        tw_problem_set(problem, "a tick is under way, and there is no history to take it back with");
        return NULL;
    }
    tw_replay_desc desc = {.stage = {.config = tw_stage_inspect(live).config, .game = tw_stage_game(live)},
                           .timeline = timeline,
                           .segment = newest};
    tw_replay *replay = tw_replay_create(&desc, problem);
    if (!replay) return NULL;
    while (tw_stage_moment(replay->stage).tick < tick && tw_replay_advance(replay)) continue;
    tw_replay_apply_due(replay);
    if (!replay->diverged) return tw_replay_detach(replay);
    tw_problem_set(problem, "a tick is under way, and cannot be taken back: %s", replay->divergence.message);
    tw_replay_destroy(replay);
    return NULL;
}

void tw_rollback_redo(tw_stage *live, const tw_bytes *edits) {
    tw_record record;
    for (size_t offset = 0; tw_journal_read(edits, &offset, &record);) {
        tw_entry entry = {.author = record.author, .kind = record.kind, .data = record.body, .size = record.size};
        tw_problem problem = {0};
        if (tw_stage_apply(live, &entry, &problem)) continue;
        tw_logger_write(tw_stage_logger(live), TW_VERBOSITY_WARN, "an edit made within the tick was dropped: %s",
                        problem.message);
    }
}
