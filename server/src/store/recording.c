/* The list of a recording's segments. */
#include "store/recording.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

tw_recording_segment *tw_recording_add(tw_recording *recording, tw_snapshot *keyframe) {
    if (!TW_GROW(recording->segments, recording->capacity, recording->count + 1)) return NULL;
    tw_recording_segment *segment = &recording->segments[recording->count++];
    tw_snapshot_info info = tw_snapshot_inspect(keyframe);
    *segment = (tw_recording_segment){
        .keyframe = tw_snapshot_retain(keyframe),
        .tick = info.tick,
        .version = info.version,
        .position = recording->count > 1 ? segment[-1].position + segment[-1].journal.size : recording->removed_size,
        .size = info.size,
        .added_size = info.unshared_size,
    };
    return segment;
}

void tw_recording_remove(tw_recording *recording, size_t first, size_t count) {
    assert(first + count <= recording->count);
    if (!count) return;
    tw_recording_segment *removed = recording->segments + first;
    for (size_t i = 0; i < count; i++) {
        recording->removed_size += removed[i].unpacked_size ? removed[i].unpacked_size : removed[i].journal.size;
        tw_snapshot_destroy(removed[i].keyframe);
        tw_bytes_free(&removed[i].journal);
    }
    recording->count -= count;
    memmove(removed, removed + count, (recording->count - first) * sizeof *removed);
}

void tw_recording_free(tw_recording *recording) {
    tw_recording_remove(recording, 0, recording->count);
    free(recording->segments);
    free(recording->description);
    *recording = (tw_recording){0};
}
