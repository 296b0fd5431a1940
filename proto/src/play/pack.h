/* msgpack-c's packer, writing to tw_bytes. Frames and inputs are too frequent to go through a value tree. */
#pragma once

#include <msgpack.h>
#include <string.h>
#include <tickwire/play_wire.h>

static inline int tw_pack_append(void *out, const char *data, size_t size) {
    tw_bytes_append(out, data, size);
    return 0;
}

/* Begins a message that has `count` elements after its kind. */
static inline msgpack_packer tw_pack_begin(tw_bytes *out, tw_play_kind kind, size_t count) {
    msgpack_packer packer;
    msgpack_packer_init(&packer, out, tw_pack_append);
    msgpack_pack_array(&packer, 1 + count);
    msgpack_pack_uint32(&packer, kind);
    return packer;
}

static inline void tw_pack_span(msgpack_packer *packer, tw_play_span span) {
    msgpack_pack_bin(packer, span.size);
    msgpack_pack_bin_body(packer, span.data, span.size);
}

/* A string, or nil for NULL. */
static inline void tw_pack_text(msgpack_packer *packer, const char *text) {
    if (!text) {
        msgpack_pack_nil(packer);
        return;
    }
    msgpack_pack_str(packer, strlen(text));
    msgpack_pack_str_body(packer, text, strlen(text));
}

/* The reading side of those two. False for a value of another kind. */
static inline bool tw_unpack_span(const tw_value *value, tw_play_span *span) {
    *span = (tw_play_span){tw_value_bytes(value), tw_value_count(value)};
    return tw_value_kind_of(value) == TW_VALUE_BINARY;
}

static inline bool tw_unpack_text(const tw_value *value, const char **text) {
    *text = tw_value_text(value);
    return *text || tw_value_kind_of(value) == TW_VALUE_NULL;
}
