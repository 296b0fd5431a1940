/* The messages that a player's client sends. */
#include <math.h>

#include "codec/formats.h"
#include "play/pack.h"

enum { MAX_ELEMENTS = 32 };

void tw_play_request_encode(const tw_play_request *request, tw_bytes *out) {
    static const uint8_t counts[] = {
        [TW_PLAY_HELLO] = 2, [TW_PLAY_INPUT] = 2, [TW_PLAY_COMMAND] = 3, [TW_PLAY_PING] = 3, [TW_PLAY_BYE] = 0};
    bool has_seen = request->kind == TW_PLAY_INPUT && request->seen > 0;
    msgpack_packer packer = tw_pack_begin(out, request->kind, counts[request->kind] + has_seen);
    if (request->kind == TW_PLAY_HELLO) {
        tw_pack_text(&packer, request->ticket);
        tw_pack_text(&packer, request->resume);
    } else if (request->kind == TW_PLAY_INPUT || request->kind == TW_PLAY_COMMAND) {
        msgpack_pack_uint64(&packer, request->number);
        if (request->kind == TW_PLAY_COMMAND) tw_pack_text(&packer, request->name);
        tw_pack_span(&packer, request->row);
        if (has_seen) msgpack_pack_double(&packer, request->seen);
    } else if (request->kind == TW_PLAY_PING) {
        msgpack_pack_double(&packer, request->time);
        msgpack_pack_uint64(&packer, request->number);
        msgpack_pack_uint64(&packer, request->round_trip_us);
    }
}

/* Counters stay below 2^53, where every client can hold them. */
static bool read_counter(const tw_value *value, uint64_t *number) {
    return tw_value_to_uint(value, number) && *number < UINT64_C(1) << 53;
}

bool tw_play_request_decode(tw_document *document, const void *data, size_t size, tw_play_request *request,
                            tw_codec_error *error) {
    const tw_value *message = tw_codec_decode(document, TW_ENCODING_MSGPACK, data, size, MAX_ELEMENTS, error);
    if (!message) return false;
    uint64_t kind;
    if (tw_value_kind_of(message) != TW_VALUE_ARRAY || !tw_value_to_uint(tw_value_at(message, 0), &kind) ||
        kind < TW_PLAY_HELLO || kind > TW_PLAY_LEAVE) {
        return tw_codec_fail(error, "a message is an array that starts with a number from 1 to 5");
    }

    *request = (tw_play_request){.kind = (tw_play_kind)kind};
    const tw_value *first = tw_value_at(message, 1), *second = tw_value_at(message, 2),
                   *third = tw_value_at(message, 3);
    switch (request->kind) {
    case TW_PLAY_HELLO:
        return (tw_unpack_text(first, &request->ticket) && tw_unpack_text(second, &request->resume)) ||
               tw_codec_fail(error, "hello is [1, ticket, resume], each a string or nil");
    case TW_PLAY_INPUT:
        if (!tw_value_to_f64(third, &request->seen) || !(request->seen > 0)) request->seen = 0;
        return (read_counter(first, &request->number) && tw_unpack_span(second, &request->row)) ||
               tw_codec_fail(error, "input is [2, sequence, bin]");
    case TW_PLAY_COMMAND:
        request->name = tw_value_text(second);
        return (read_counter(first, &request->number) && request->name && tw_unpack_span(third, &request->row)) ||
               tw_codec_fail(error, "command is [3, id, name, bin]");
    case TW_PLAY_PING:
        return (tw_value_to_f64(first, &request->time) && isfinite(request->time) &&
                read_counter(second, &request->number) && read_counter(third, &request->round_trip_us)) ||
               tw_codec_fail(error, "ping is [4, time, frames, microseconds]");
    default: return true;
    }
}
