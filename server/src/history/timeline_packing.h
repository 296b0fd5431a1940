/* What timeline.c shares with the thread that compresses its journals. */
#pragma once

#include "history/timeline.h"

/* With the mutex. The segment of that number, or NULL. */
static inline tw_recording_segment *tw_timeline_segment(tw_timeline *timeline, uint64_t number) {
    return number - timeline->first < timeline->kept.count ? &timeline->kept.segments[number - timeline->first] : NULL;
}

/* With the mutex, after a segment was added: has the one before it packed, if that is worth it. */
void tw_timeline_start_packing(tw_timeline *timeline);
/* Without it. Ends the thread. */
void tw_timeline_stop_packing(tw_timeline *timeline);

/* Appends a packed journal's records, from that offset on. */
void tw_packed_journal_read(const tw_bytes *packed, size_t offset, tw_bytes *journal);
