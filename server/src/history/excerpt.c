/* Joins a timeline's segments into longer ones. */
#include "history/excerpt.h"

/* Keyframes are most of the bytes, and a recording is for sending around. */
enum { KEYFRAME_SPACING = 600 };

static tw_recording_segment *add_keyframe(tw_timeline *timeline, uint64_t segment, tw_recording *recording) {
    tw_snapshot *keyframe = tw_timeline_keyframe(timeline, segment);
    tw_recording_segment *added = keyframe ? tw_recording_add(recording, keyframe) : NULL;
    tw_snapshot_destroy(keyframe);
    return added;
}

/* Copies a segment's journal, and its keyframe if that is due. */
static tw_fetch copy_segment(tw_timeline *timeline, uint64_t segment, bool follows_cut, tw_recording *recording) {
    tw_recording_segment *into = recording->count ? &recording->segments[recording->count - 1] : NULL;
    if (!into || follows_cut || recording->end.tick - into->tick >= KEYFRAME_SPACING)
        into = add_keyframe(timeline, segment, recording);
    if (!into) return TW_FETCH_LOST;
    return tw_timeline_fetch(timeline, &(tw_bookmark){segment, 0}, &into->journal, &recording->end);
}

bool tw_timeline_excerpt(tw_timeline *timeline, uint64_t first, uint64_t last, tw_recording *recording) {
    tw_fetch outcome = TW_FETCH_MORE;
    for (uint64_t segment = first; segment <= last; segment++) {
        outcome = copy_segment(timeline, segment, outcome == TW_FETCH_CUT, recording);
        if (outcome == TW_FETCH_LOST) tw_recording_remove(recording, 0, recording->count);
    }
    /* A cut that came after the request needs its keyframe all the same. */
    if (outcome == TW_FETCH_CUT && !add_keyframe(timeline, last + 1, recording)) return false;
    if (!recording->count) return false;
    tw_bytes *journal = &recording->segments[recording->count - 1].journal;
    tw_journal_append(journal, &(tw_record){.moment = recording->end, .kind = TW_RECORD_MARK});
    return !journal->failed;
}
