/* The frame: one step of a replica, from the server to a player. */
#include "play/frame.h"

#include "codec/formats.h"
#include "play/pack.h"
#include "value/node.h"

/* A frame's elements, after its kind. */
enum { TICK = 1, INPUT, PAUSED, AVATAR, HIDDEN, DESTROYED, ENTERED, REMOVED, UPDATES, EVENTS, RESULTS };

static void pack_columns(msgpack_packer *packer, const tw_play_column *columns, uint32_t count) {
    msgpack_pack_array(packer, 2 * (size_t)count);
    for (uint32_t i = 0; i < count; i++) {
        msgpack_pack_uint32(packer, columns[i].component);
        tw_pack_span(packer, columns[i].bytes);
    }
}

/* A game's reason may be any bytes, or cut within a character. */
static void pack_error(msgpack_packer *packer, const char *error) {
    tw_bytes repaired = {0};
    if (error) tw_utf8_repair(error, strlen(error), &repaired);
    tw_pack_text(packer, repaired.failed ? "out of memory" : (const char *)repaired.data);
    tw_bytes_free(&repaired);
}

void tw_play_frame_encode(const tw_play_frame *frame, tw_bytes *out) {
    msgpack_packer packer = tw_pack_begin(out, TW_PLAY_FRAME, RESULTS);
    msgpack_pack_uint64(&packer, frame->tick);
    msgpack_pack_uint64(&packer, frame->input);
    frame->paused ? msgpack_pack_true(&packer) : msgpack_pack_false(&packer);
    frame->has_avatar ? msgpack_pack_uint64(&packer, frame->avatar) : msgpack_pack_nil(&packer);
    tw_pack_span(&packer, frame->hidden);
    tw_pack_span(&packer, frame->destroyed);
    tw_pack_span(&packer, frame->entered);
    pack_columns(&packer, frame->removed, frame->removed_count);
    pack_columns(&packer, frame->updates, frame->update_count);
    msgpack_pack_array(&packer, frame->event_count);
    for (uint32_t i = 0; i < frame->event_count; i++) {
        msgpack_pack_array(&packer, 3);
        msgpack_pack_uint32(&packer, frame->events[i].event);
        msgpack_pack_uint64(&packer, frame->events[i].tick);
        tw_pack_span(&packer, frame->events[i].row);
    }
    msgpack_pack_array(&packer, frame->result_count);
    for (uint32_t i = 0; i < frame->result_count; i++) {
        msgpack_pack_array(&packer, 2);
        msgpack_pack_uint64(&packer, frame->results[i].id);
        pack_error(&packer, frame->results[i].error);
    }
}

/* Room for an array's items, of `size` bytes each; NULL if it is no array. */
static void *allocate_for(const tw_value *array, size_t size, uint32_t *count) {
    if (tw_value_kind_of(array) != TW_VALUE_ARRAY) return NULL;
    *count = (uint32_t)tw_value_count(array);
    return tw_document_allocate(tw_value_document(array), *count * size);
}

static bool read_index(const tw_value *value, uint32_t *index) {
    uint64_t number;
    if (!tw_value_to_uint(value, &number) || number >= TW_PLAY_MAX_TYPES) return false;
    *index = (uint32_t)number;
    return true;
}

static const tw_play_column *read_columns(const tw_value *array, uint32_t *count) {
    tw_play_column *columns = allocate_for(array, sizeof *columns, count);
    if (!columns || *count % 2) return NULL;
    *count /= 2;
    for (size_t i = 0; i < *count; i++) {
        if (!read_index(tw_value_at(array, 2 * i), &columns[i].component)) return NULL;
        if (!tw_unpack_span(tw_value_at(array, 2 * i + 1), &columns[i].bytes)) return NULL;
    }
    return columns;
}

static const tw_play_event *read_events(const tw_value *array, uint32_t *count) {
    tw_play_event *events = allocate_for(array, sizeof *events, count);
    for (size_t i = 0; events && i < *count; i++) {
        const tw_value *event = tw_value_at(array, i);
        if (!read_index(tw_value_at(event, 0), &events[i].event)) return NULL;
        if (!tw_value_to_uint(tw_value_at(event, 1), &events[i].tick)) return NULL;
        if (!tw_unpack_span(tw_value_at(event, 2), &events[i].row)) return NULL;
    }
    return events;
}

static const tw_play_result *read_results(const tw_value *array, uint32_t *count) {
    tw_play_result *results = allocate_for(array, sizeof *results, count);
    for (size_t i = 0; results && i < *count; i++) {
        const tw_value *result = tw_value_at(array, i);
        if (!tw_value_to_uint(tw_value_at(result, 0), &results[i].id)) return NULL;
        if (!tw_unpack_text(tw_value_at(result, 1), &results[i].error)) return NULL;
    }
    return results;
}

bool tw_play_frame_read(const tw_value *message, tw_play_frame *frame) {
    *frame = (tw_play_frame){0};
    frame->has_avatar = tw_value_to_uint(tw_value_at(message, AVATAR), &frame->avatar);
    frame->removed = read_columns(tw_value_at(message, REMOVED), &frame->removed_count);
    frame->updates = read_columns(tw_value_at(message, UPDATES), &frame->update_count);
    frame->events = read_events(tw_value_at(message, EVENTS), &frame->event_count);
    frame->results = read_results(tw_value_at(message, RESULTS), &frame->result_count);
    return frame->removed && frame->updates && frame->events && frame->results &&
           tw_value_to_uint(tw_value_at(message, TICK), &frame->tick) &&
           tw_value_to_uint(tw_value_at(message, INPUT), &frame->input) &&
           tw_value_to_bool(tw_value_at(message, PAUSED), &frame->paused) &&
           tw_unpack_span(tw_value_at(message, HIDDEN), &frame->hidden) &&
           tw_unpack_span(tw_value_at(message, DESTROYED), &frame->destroyed) &&
           tw_unpack_span(tw_value_at(message, ENTERED), &frame->entered);
}
