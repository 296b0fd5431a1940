/* Reading bytes that may be anything. Past the end it gives zeros and notes the failure, so callers check once. */
#pragma once

#include "base/text.h"

#include <string.h>

typedef struct tw_reader {
    const unsigned char *bytes;
    size_t size;
    bool failed;
} tw_reader;

/* The next `size` bytes; null if there are not so many. */
static inline const unsigned char *tw_read(tw_reader *reader, size_t size) {
    reader->failed |= size > reader->size;
    if (reader->failed) return NULL;
    reader->bytes += size;
    reader->size -= size;
    return reader->bytes - size;
}

/* Cuts the last `size` bytes off, as a reader of their own. */
static inline tw_reader tw_read_tail(tw_reader *reader, size_t size) {
    reader->failed |= size > reader->size;
    if (reader->failed) return (tw_reader){.failed = true};
    reader->size -= size;
    return (tw_reader){reader->bytes + reader->size, size, false};
}

/* An unsigned number of `size` bytes. */
static inline uint64_t tw_read_number(tw_reader *reader, size_t size) {
    uint64_t value = 0;
    const unsigned char *bytes = tw_read(reader, size);
    if (bytes) memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t tw_read_u8(tw_reader *reader) { return (uint8_t)tw_read_number(reader, 1); }
static inline uint32_t tw_read_u32(tw_reader *reader) { return (uint32_t)tw_read_number(reader, 4); }
static inline uint64_t tw_read_u64(tw_reader *reader) { return tw_read_number(reader, 8); }

/* A u32 that is below `bound`. */
static inline uint32_t tw_read_below(tw_reader *reader, uint64_t bound) {
    uint32_t value = tw_read_u32(reader);
    reader->failed |= value >= bound;
    return reader->failed ? 0 : value;
}

/* The count of a list of up to `most` items. Each takes a byte at least, so a false count cannot claim much memory. */
static inline uint32_t tw_read_count(tw_reader *reader, uint32_t most) {
    return tw_read_below(reader, TW_MIN(most, reader->size) + (uint64_t)1);
}

/* A valid name, in place; "?" on failure. */
static inline const char *tw_read_text(tw_reader *reader) {
    size_t length = tw_read_u8(reader);
    const char *text = (const char *)tw_read(reader, length + 1);
    reader->failed |= !text || text[length] || strlen(text) != length || !tw_text_is_name(text);
    return reader->failed ? "?" : text;
}

/* Whether all was read, and nothing is left. */
static inline bool tw_reader_is_done(const tw_reader *reader) { return !reader->failed && !reader->size; }
