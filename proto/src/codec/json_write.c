/* Writes a value tree as JSON. jansson's writer is not used, as it cannot print floats shortly and exactly. */
#include <math.h>
#include <openssl/evp.h>
#include <string.h>

#include "codec/formats.h"
#include "value/node.h"

static void write_text(const char *text, tw_bytes *out) { tw_bytes_append(out, text, strlen(text)); }

static void write_escape(unsigned char character, tw_bytes *out) {
    if (character == '"') write_text("\\\"", out);
    else if (character == '\\') write_text("\\\\", out);
    else if (character == '\n') write_text("\\n", out);
    else if (character == '\t') write_text("\\t", out);
    else tw_bytes_format(out, "\\u%04x", character);
}

static void write_string(const char *text, size_t size, tw_bytes *out) {
    write_text("\"", out);
    size_t start = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char character = (unsigned char)text[i];
        if (character >= ' ' && character != '"' && character != '\\') continue;
        tw_utf8_repair(text + start, i - start, out);
        write_escape(character, out);
        start = i + 1;
    }
    tw_utf8_repair(text + start, size - start, out);
    write_text("\"", out);
}

static void write_base64(const char *bytes, size_t size, tw_bytes *out) {
    enum { PIECE = 3 * 4096 };
    write_text("\"", out);
    for (size_t at = 0; at < size; at += PIECE) {
        size_t count = size - at < PIECE ? size - at : PIECE;
        uint8_t *end = tw_bytes_reserve(out, (count + 2) / 3 * 4);
        if (end) out->size += (size_t)EVP_EncodeBlock(end, (const uint8_t *)bytes + at, (int)count);
    }
    write_text("\"", out);
}

static void write_integer(const tw_value *value, tw_bytes *out) {
    bool negative = value->kind == TW_VALUE_INT && value->integer < 0;
    uint64_t magnitude = negative ? -value->unsigned_integer : value->unsigned_integer;
    bool quoted = magnitude > TW_VALUE_SAFE_INTEGER && !value->verbatim;
    if (quoted) write_text("\"", out);
    if (negative) write_text("-", out);
    tw_json_write_digits(magnitude, out);
    if (quoted) write_text("\"", out);
}

static void write_float(double number, bool narrow, tw_bytes *out) {
    if (isnan(number)) write_text("\"NaN\"", out);
    else if (isinf(number)) write_text(number > 0 ? "\"Infinity\"" : "\"-Infinity\"", out);
    else tw_json_write_float(number, narrow, out);
}

/* In these two, `depth` is negative for JSON on one line. */
static void write_value(const tw_value *value, int depth, tw_bytes *out);

static void write_container(const tw_value *container, int depth, tw_bytes *out) {
    bool map = container->kind == TW_VALUE_MAP, indent = depth >= 0;
    write_text(map ? "{" : "[", out);
    for (uint32_t i = 0; i < container->count; i++) {
        const tw_value_entry *entry = &container->entries[i];
        if (i) write_text(",", out);
        if (indent) tw_bytes_format(out, "\n%*s", 2 * (depth + 1), "");
        if (map) {
            write_string(entry->key, strlen(entry->key), out);
            write_text(indent ? ": " : ":", out);
        }
        write_value(entry->item, indent ? depth + 1 : depth, out);
    }
    if (indent && container->count) tw_bytes_format(out, "\n%*s", 2 * depth, "");
    write_text(map ? "}" : "]", out);
}

static void write_value(const tw_value *value, int depth, tw_bytes *out) {
    switch (tw_value_kind_of(value)) {
    case TW_VALUE_NULL: write_text("null", out); break;
    case TW_VALUE_BOOL: write_text(value->truth ? "true" : "false", out); break;
    case TW_VALUE_INT:
    case TW_VALUE_UINT: write_integer(value, out); break;
    case TW_VALUE_F32: write_float(value->f32, true, out); break;
    case TW_VALUE_F64: write_float(value->f64, false, out); break;
    case TW_VALUE_STRING: write_string(value->bytes, value->count, out); break;
    case TW_VALUE_BINARY: write_base64(value->bytes, value->count, out); break;
    case TW_VALUE_ARRAY:
    case TW_VALUE_MAP: write_container(value, depth, out); break;
    }
}

void tw_json_write(const tw_value *value, bool indent, tw_bytes *out) { write_value(value, indent ? 0 : -1, out); }
