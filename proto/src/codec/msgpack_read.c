/* Reads MessagePack with msgpack-c. The library allocates whatever a header claims before it reads one element, so a
 * scan that allocates nothing goes first, and proves that every count is true and within the limits. */
#include <inttypes.h>
#include <msgpack.h>
#include <stdlib.h>
#include <string.h>

#include "codec/formats.h"

typedef struct scan {
    const uint8_t *at, *end;
    size_t elements, max_elements;
    tw_codec_error *error;
} scan;

/* What a value's first byte says: its count stands in the byte itself or in the next `count_size` bytes, and counts
 * bytes, or values if `values_each` is not 0. */
typedef struct header {
    uint64_t count;
    unsigned count_size, values_each;
} header;

static bool read_tag(uint8_t tag, header *out) {
    if (tag <= 0x7F || tag >= 0xE0 || tag == 0xC0 || tag == 0xC2 || tag == 0xC3) *out = (header){0};
    else if (tag <= 0x8F) *out = (header){.count = tag & 0x0Fu, .values_each = 2};          /* fixmap */
    else if (tag <= 0x9F) *out = (header){.count = tag & 0x0Fu, .values_each = 1};          /* fixarray */
    else if (tag <= 0xBF) *out = (header){.count = tag & 0x1Fu};                            /* fixstr */
    else if (tag >= 0xC4 && tag <= 0xC6) *out = (header){.count_size = 1u << (tag - 0xC4)}; /* bin */
    else if (tag >= 0xCA && tag <= 0xCB) *out = (header){.count = 4u << (tag - 0xCA)};      /* float */
    else if (tag >= 0xCC && tag <= 0xD3) *out = (header){.count = 1u << (tag & 3)};         /* uint, int */
    else if (tag >= 0xD9 && tag <= 0xDB) *out = (header){.count_size = 1u << (tag - 0xD9)}; /* str */
    else if (tag >= 0xDC) *out = (header){.count_size = 2u << (tag & 1), .values_each = 1 + (tag >= 0xDE)};
    else return false;
    return true;
}

static bool scan_value(scan *state, int depth) {
    if (state->at == state->end) return tw_codec_fail(state->error, "the data is truncated");
    if (++state->elements > state->max_elements) return tw_codec_fail_elements(state->error, state->max_elements);

    header head;
    uint8_t tag = *state->at++;
    if (!read_tag(tag, &head)) return tw_codec_fail(state->error, "the type 0x%02x is not part of the protocol", tag);
    if (head.count_size > (size_t)(state->end - state->at)) return tw_codec_fail(state->error, "the data is truncated");
    for (unsigned i = 0; i < head.count_size; i++) head.count = head.count << 8 | *state->at++;

    uint64_t count = head.values_each ? head.count * head.values_each : head.count;
    size_t left = (size_t)(state->end - state->at);
    if (count > left) {
        return tw_codec_fail(state->error, "the data is truncated: a header claims %" PRIu64 " %s, with %zu bytes left",
                             count, head.values_each ? "elements" : "bytes", left);
    }
    if (!head.values_each) {
        state->at += count;
        return true;
    }
    if (depth == TW_CODEC_MAX_DEPTH) return tw_codec_fail_depth(state->error);
    for (uint64_t i = 0; i < count; i++) {
        if (!scan_value(state, depth + 1)) return false;
    }
    return true;
}

static tw_value *convert_string(tw_document *document, msgpack_object_str text, tw_codec_error *error) {
    if (tw_utf8_valid_prefix(text.ptr, text.size) != text.size) tw_codec_fail(error, "a string is not valid UTF-8");
    else if (text.size && memchr(text.ptr, 0, text.size)) tw_codec_fail(error, "a string contains a NUL character");
    else return tw_value_string_sized(document, text.ptr, text.size);
    return NULL;
}

static int compare_keys(const void *left, const void *right) {
    msgpack_object_str a = ((const msgpack_object_kv *)left)->key.via.str;
    msgpack_object_str b = ((const msgpack_object_kv *)right)->key.via.str;
    if (a.size != b.size) return a.size < b.size ? -1 : 1;
    return a.size ? memcmp(a.ptr, b.ptr, a.size) : 0;
}

/* Sorts the members, so it must come after their conversion. */
static bool has_unique_keys(msgpack_object_map map, tw_codec_error *error) {
    if (map.size > 1) qsort(map.ptr, map.size, sizeof *map.ptr, compare_keys);
    for (uint32_t i = 1; i < map.size; i++) {
        if (compare_keys(&map.ptr[i - 1], &map.ptr[i]) != 0) continue;
        msgpack_object_str key = map.ptr[i].key.via.str;
        return tw_codec_fail(error, "duplicate key '%.*s'", key.size < 64 ? (int)key.size : 64, key.ptr);
    }
    return true;
}

static tw_value *convert(tw_document *document, const msgpack_object *object, tw_codec_error *error);

static tw_value *convert_map(tw_document *document, msgpack_object_map members, tw_codec_error *error) {
    tw_value *map = tw_value_map(document);
    for (uint32_t i = 0; i < members.size; i++) {
        if (members.ptr[i].key.type != MSGPACK_OBJECT_STR) {
            tw_codec_fail(error, "a map's key is not a string");
            return NULL;
        }
        const char *key = tw_value_text(convert_string(document, members.ptr[i].key.via.str, error));
        if (!key || !tw_value_put(map, key, convert(document, &members.ptr[i].val, error))) return NULL;
    }
    return has_unique_keys(members, error) ? map : NULL;
}

static tw_value *convert(tw_document *document, const msgpack_object *object, tw_codec_error *error) {
    switch (object->type) {
    case MSGPACK_OBJECT_BOOLEAN: return tw_value_bool(document, object->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER: return tw_value_uint(document, object->via.u64);
    case MSGPACK_OBJECT_NEGATIVE_INTEGER: return tw_value_int(document, object->via.i64);
    case MSGPACK_OBJECT_FLOAT32: return tw_value_f32(document, (float)object->via.f64);
    case MSGPACK_OBJECT_FLOAT64: return tw_value_f64(document, object->via.f64);
    case MSGPACK_OBJECT_STR: return convert_string(document, object->via.str, error);
    case MSGPACK_OBJECT_BIN: return tw_value_binary(document, object->via.bin.ptr, object->via.bin.size);
    case MSGPACK_OBJECT_MAP: return convert_map(document, object->via.map, error);
    case MSGPACK_OBJECT_ARRAY: {
        tw_value *array = tw_value_array(document);
        for (uint32_t i = 0; i < object->via.array.size; i++) {
            if (!tw_value_push(array, convert(document, &object->via.array.ptr[i], error))) return NULL;
        }
        return array;
    }
    default: return tw_value_null(document);
    }
}

tw_value *tw_msgpack_read(tw_document *document, const uint8_t *data, size_t size, size_t max_elements,
                          tw_codec_error *error) {
    scan state = {.at = data, .end = data + size, .max_elements = max_elements, .error = error};
    if (!scan_value(&state, 0)) return NULL;
    if (state.at != state.end) {
        tw_codec_fail(error, "%zu bytes follow the value", (size_t)(state.end - state.at));
        return NULL;
    }

    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    size_t offset = 0;
    tw_value *value = NULL;
    if (msgpack_unpack_next(&unpacked, (const char *)data, size, &offset) == MSGPACK_UNPACK_SUCCESS) {
        value = convert(document, &unpacked.data, error);
    } else {
        tw_codec_fail(error, "out of memory");
    }
    msgpack_unpacked_destroy(&unpacked);
    return value;
}
