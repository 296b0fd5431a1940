/* Keeps a recording within its budget, behind a mutex. */
#include "history/timeline.h"

#include <assert.h>

#include "history/timeline_packing.h"

static tw_recording_segment *newest(tw_timeline *self) {
    return self->kept.count ? &self->kept.segments[self->kept.count - 1] : NULL;
}

static size_t size_of(const tw_recording_segment *segment) {
    return sizeof *segment + segment->added_size + segment->journal.capacity;
}

static void recount(tw_timeline *self) {
    self->size = 0;
    for (size_t i = 0; i < self->kept.count; i++) self->size += size_of(&self->kept.segments[i]);
}

static void drop_oldest(tw_timeline *self) {
    assert(self->kept.count && self->size >= size_of(self->kept.segments));
    self->size -= size_of(self->kept.segments);
    tw_recording_remove(&self->kept, 0, 1);
    self->first++;
    if (!self->kept.count) {
        assert(!self->size);
        self->first++; /* The next segment will not follow from this one. */
        return;
    }
    /* What the next keyframe shared is now its own. */
    tw_recording_segment *oldest = self->kept.segments;
    self->size += oldest->size - oldest->added_size;
    oldest->added_size = oldest->size;
}

static void drop_all(tw_timeline *self) {
    self->first += self->kept.count + 1;
    tw_recording_remove(&self->kept, 0, self->kept.count);
    self->size = 0;
}

/* Room is left for a keyframe like the newest, which the pool holds ready. */
static void keep_to_budget(tw_timeline *self) {
    while (self->kept.count > 2 && self->size + newest(self)->added_size > self->budget) drop_oldest(self);
    while (self->size > self->budget) drop_oldest(self);
}

void tw_timeline_init(tw_timeline *timeline, size_t budget) {
    *timeline = (tw_timeline){.first = 1, .budget = budget};
    pthread_mutex_init(&timeline->mutex, NULL);
    pthread_cond_init(&timeline->packer.changed, NULL);
}

void tw_timeline_free(tw_timeline *timeline) {
    tw_timeline_stop_packing(timeline);
    tw_recording_free(&timeline->kept);
    pthread_cond_destroy(&timeline->packer.changed);
    pthread_mutex_destroy(&timeline->mutex);
}

static void append(tw_timeline *self, const tw_record *record) {
    /* Only a host program, which may restore a snapshot of its own, can take the world back. */
    assert(!self->kept.count || record->moment.tick >= self->kept.end.tick || record->kind == TW_RECORD_CUT);
    self->kept.end = record->moment;
    tw_recording_segment *segment = newest(self);
    if (!segment) return;
    self->size -= size_of(segment);
    tw_journal_append(&segment->journal, record);
    self->size += size_of(segment);
    segment->is_cut = record->kind == TW_RECORD_CUT;
    if (segment->journal.failed) drop_all(self);
}

void tw_timeline_add(tw_timeline *timeline, tw_snapshot *keyframe, bool cut) {
    tw_moment moment = {tw_snapshot_inspect(keyframe).tick, 0};
    pthread_mutex_lock(&timeline->mutex);
    if (cut && !(newest(timeline) && newest(timeline)->is_cut))
        append(timeline, &(tw_record){.moment = moment, .kind = TW_RECORD_CUT});
    assert(!timeline->kept.count || moment.tick == timeline->kept.end.tick); /* No tick lies between two segments. */
    timeline->kept.end = moment;
    tw_recording_segment *segment = tw_recording_add(&timeline->kept, keyframe);
    if (segment) {
        if (timeline->kept.count == 1) segment->added_size = segment->size;
        timeline->size += size_of(segment);
        keep_to_budget(timeline);
        tw_timeline_start_packing(timeline);
    } else {
        drop_all(timeline);
    }
    pthread_mutex_unlock(&timeline->mutex);
}

void tw_timeline_append(tw_timeline *timeline, const tw_record *record) {
    pthread_mutex_lock(&timeline->mutex);
    append(timeline, record);
    keep_to_budget(timeline);
    pthread_mutex_unlock(&timeline->mutex);
}

/* The newest segment, ready to be cut and added to once later ones have gone; or NULL. */
static tw_recording_segment *reopen_newest(tw_timeline *self) {
    tw_recording_segment *segment = newest(self);
    if (!segment || !segment->unpacked_size) return segment;
    tw_bytes packed = segment->journal;
    segment->journal = (tw_bytes){0};
    segment->unpacked_size = 0;
    tw_packed_journal_read(&packed, 0, &segment->journal);
    tw_bytes_free(&packed);
    if (segment->journal.failed) drop_all(self);
    return newest(self);
}

void tw_timeline_truncate(tw_timeline *timeline, uint64_t tick) {
    pthread_mutex_lock(&timeline->mutex);
    tw_recording *kept = &timeline->kept;
    timeline->first += kept->count + 1;
    while (kept->count && newest(timeline)->tick >= tick) tw_recording_remove(kept, kept->count - 1, 1);
    tw_recording_segment *segment = reopen_newest(timeline);
    if (segment) {
        size_t end = 0;
        tw_record record;
        for (size_t next = 0; tw_journal_read(&segment->journal, &next, &record) && record.moment.tick < tick;)
            end = next;
        segment->journal.size = end;
        segment->is_cut = false;
    }
    kept->end = (tw_moment){tick, 0};
    recount(timeline);
    pthread_mutex_unlock(&timeline->mutex);
}

/* False if the place is not kept, or the branch does not follow from it. */
static bool cut_back(tw_timeline *self, const tw_branch *branch) {
    tw_recording *kept = &self->kept;
    while (kept->count && (newest(self)->position > branch->position || newest(self)->tick > branch->tick))
        tw_recording_remove(kept, kept->count - 1, 1);
    tw_recording_segment *segment = reopen_newest(self);
    if (!segment || branch->position - segment->position > segment->journal.size) return false;
    segment->journal.size = branch->position - segment->position;
    kept->end = (tw_moment){segment->tick, 0};
    if (!tw_journal_is_sound(&segment->journal, &kept->end)) return false;
    tw_moment end = kept->end;
    return tw_journal_is_sound(&branch->journal, &end) &&
           tw_moment_compare(end, (tw_moment){branch->last_tick, 0}) <= 0;
}

void tw_timeline_graft(tw_timeline *timeline, const tw_branch *branch) {
    pthread_mutex_lock(&timeline->mutex);
    timeline->first += timeline->kept.count + 1;
    if (!cut_back(timeline, branch)) drop_all(timeline);
    recount(timeline);
    tw_record record;
    for (size_t offset = 0; tw_journal_read(&branch->journal, &offset, &record);) append(timeline, &record);
    append(timeline, &(tw_record){{branch->last_tick, 0}, branch->author, TW_RECORD_CUT});
    pthread_mutex_unlock(&timeline->mutex);
}

void tw_timeline_adopt(tw_timeline *timeline, tw_recording *recording) {
    pthread_mutex_lock(&timeline->mutex);
    drop_all(timeline);
    tw_recording_free(&timeline->kept);
    timeline->kept = *recording;
    *recording = (tw_recording){0};
    recount(timeline);
    pthread_mutex_unlock(&timeline->mutex);
}

tw_timeline_info tw_timeline_inspect(tw_timeline *timeline) {
    pthread_mutex_lock(&timeline->mutex);
    const tw_recording *kept = &timeline->kept;
    tw_timeline_info info = {
        .oldest = kept->count ? kept->segments[0].tick : kept->end.tick,
        .end = kept->end,
        .first = timeline->first,
        .segments = kept->count,
        .size = timeline->size,
    };
    pthread_mutex_unlock(&timeline->mutex);
    return info;
}

/* A keyframe of that very tick may hold edits that came after it ended, so it serves only if there is no earlier. */
bool tw_timeline_find(tw_timeline *timeline, uint64_t tick, uint64_t *segment) {
    pthread_mutex_lock(&timeline->mutex);
    const tw_recording *kept = &timeline->kept;
    bool found = kept->count && kept->segments[0].tick <= tick && tick <= kept->end.tick;
    if (found) {
        size_t index = kept->count - 1;
        while (index > 0 && kept->segments[index].tick >= tick) index--;
        *segment = timeline->first + index;
    }
    pthread_mutex_unlock(&timeline->mutex);
    return found;
}

bool tw_timeline_describe(tw_timeline *timeline, uint64_t segment, tw_segment_info *info) {
    pthread_mutex_lock(&timeline->mutex);
    const tw_recording_segment *found = tw_timeline_segment(timeline, segment);
    if (found) *info = (tw_segment_info){found->tick, found->version, found->position};
    pthread_mutex_unlock(&timeline->mutex);
    return found != NULL;
}

tw_snapshot *tw_timeline_keyframe(tw_timeline *timeline, uint64_t segment) {
    pthread_mutex_lock(&timeline->mutex);
    const tw_recording_segment *found = tw_timeline_segment(timeline, segment);
    tw_snapshot *keyframe = found ? tw_snapshot_retain(found->keyframe) : NULL;
    pthread_mutex_unlock(&timeline->mutex);
    return keyframe;
}

tw_fetch tw_timeline_fetch(tw_timeline *timeline, tw_bookmark *bookmark, tw_bytes *journal, tw_moment *end) {
    pthread_mutex_lock(&timeline->mutex);
    const tw_recording_segment *segment = tw_timeline_segment(timeline, bookmark->segment);

    tw_fetch outcome = TW_FETCH_LOST;
    tw_bytes packed = {0};
    size_t offset = bookmark->offset;
    if (segment && segment->unpacked_size) {
        tw_bytes_append(&packed, segment->journal.data, segment->journal.size);
    } else if (segment && segment->journal.size > bookmark->offset) {
        tw_bytes_append(journal, segment->journal.data + bookmark->offset, segment->journal.size - bookmark->offset);
    }
    if (segment && !journal->failed && segment == newest(timeline)) {
        bookmark->offset = segment->journal.size;
        *end = timeline->kept.end;
        outcome = TW_FETCH_END;
    } else if (segment && !journal->failed) {
        *bookmark = (tw_bookmark){bookmark->segment + 1, 0};
        *end = (tw_moment){segment[1].tick, 0};
        outcome = segment->is_cut ? TW_FETCH_CUT : TW_FETCH_MORE;
    }
    pthread_mutex_unlock(&timeline->mutex);
    if (packed.size || packed.failed) tw_packed_journal_read(&packed, offset, journal);
    tw_bytes_free(&packed);
    return journal->failed ? TW_FETCH_LOST : outcome;
}
