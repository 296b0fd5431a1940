/* The packer: a thread that compresses the journals of segments that are complete. Recorded systems make those large.
 * It holds the timeline's mutex only for a small piece at a time, since the tick takes that too. */
#include "history/timeline_packing.h"

#include <stdlib.h>
#include <string.h>

#include "store/packing.h"

enum {
    LEAST_PACKED = 64 << 10,
    PIECE = 128 << 10,
    STRIDE = 8, /* Most of the bytes are floats or doubles. */
};

/* These run with the mutex, and let go of it for the slow parts. */

static bool copy_journal(tw_timeline *self, uint64_t number, tw_bytes *copy) {
    uint8_t piece[PIECE];
    for (const tw_recording_segment *segment;
         !self->packer.stopping && !copy->failed && (segment = tw_timeline_segment(self, number));) {
        size_t size = segment->journal.size - copy->size < PIECE ? segment->journal.size - copy->size : PIECE;
        if (!size) return true;
        memcpy(piece, segment->journal.data + copy->size, size);
        pthread_mutex_unlock(&self->mutex);
        tw_bytes_append(copy, piece, size);
        pthread_mutex_lock(&self->mutex);
    }
    return false;
}

static void pack_segment(tw_timeline *self, uint64_t number, tw_packer *packer) {
    tw_bytes copy = {0}, packed = {0};
    bool copied = copy_journal(self, number, &copy);
    pthread_mutex_unlock(&self->mutex);
    size_t size = 0;
    const void *bytes = copied ? tw_packer_pack(packer, copy.data, copy.size, STRIDE, &size) : NULL;
    packed.data = bytes && size < copy.size ? malloc(size) : NULL; /* Exactly, since the budget counts its capacity. */
    if (packed.data) memcpy(packed.data, bytes, size);
    packed.size = packed.capacity = size;
    tw_bytes_free(&copy);

    pthread_mutex_lock(&self->mutex);
    tw_recording_segment *segment = packed.data ? tw_timeline_segment(self, number) : NULL;
    tw_bytes spare = segment ? segment->journal : packed;
    if (segment) {
        self->size = self->size - spare.capacity + packed.capacity;
        segment->unpacked_size = spare.size;
        segment->journal = packed;
    }
    pthread_mutex_unlock(&self->mutex);
    tw_bytes_free(&spare);
    pthread_mutex_lock(&self->mutex);
}

static bool is_worth_packing(const tw_recording_segment *segment) {
    return !segment->unpacked_size && segment->journal.size >= LEAST_PACKED;
}

static void *run(void *context) {
    tw_timeline *self = context;
    tw_packer packer = {0};
    pthread_mutex_lock(&self->mutex);
    for (uint64_t next = 0; !self->packer.stopping;) {
        if (next < self->first) next = self->first;
        if (next + 1 >= self->first + self->kept.count) pthread_cond_wait(&self->packer.changed, &self->mutex);
        else if (is_worth_packing(tw_timeline_segment(self, next++))) pack_segment(self, next - 1, &packer);
    }
    pthread_mutex_unlock(&self->mutex);
    tw_packer_free(&packer);
    return NULL;
}

void tw_timeline_start_packing(tw_timeline *timeline) {
    const tw_recording *kept = &timeline->kept;
    if (kept->count < 2 || !is_worth_packing(&kept->segments[kept->count - 2])) return;
    if (!timeline->packer.started)
        timeline->packer.started = pthread_create(&timeline->packer.thread, NULL, run, timeline) == 0;
    pthread_cond_signal(&timeline->packer.changed);
}

void tw_timeline_stop_packing(tw_timeline *timeline) {
    pthread_mutex_lock(&timeline->mutex);
    timeline->packer.stopping = true;
    pthread_cond_signal(&timeline->packer.changed);
    pthread_mutex_unlock(&timeline->mutex);
    if (timeline->packer.started) pthread_join(timeline->packer.thread, NULL);
}

void tw_packed_journal_read(const tw_bytes *packed, size_t offset, tw_bytes *journal) {
    tw_packer packer = {0};
    tw_bytes whole = {0};
    if (packed->failed || !tw_packer_unpack(&packer, packed->data, packed->size, STRIDE, &whole))
        journal->failed = true;
    else if (offset < whole.size) tw_bytes_append(journal, whole.data + offset, whole.size - offset);
    tw_bytes_free(&whole);
    tw_packer_free(&packer);
}
