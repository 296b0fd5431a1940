/* Checks and repairs UTF-8. A world's strings are any bytes, and a browser hangs up on invalid text. */
#include "codec/formats.h"

/* The length of the multi-byte sequence at `bytes`, or 0 if it is cut, overlong, a surrogate or past U+10FFFF. */
static size_t sequence_length(const uint8_t *bytes, size_t size) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4) return 0;
    size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (length > size) return 0;
    uint32_t point = bytes[0] & (0x7Fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        point = point << 6 | (bytes[i] & 0x3Fu);
    }
    bool surrogate = point >= 0xD800 && point <= 0xDFFF;
    return point < smallest[length] || point > 0x10FFFF || surrogate ? 0 : length;
}

size_t tw_utf8_valid_prefix(const char *text, size_t size) {
    const uint8_t *bytes = (const uint8_t *)text;
    size_t at = 0;
    while (at < size) {
        size_t length = bytes[at] < 0x80 ? 1 : sequence_length(bytes + at, size - at);
        if (!length) break;
        at += length;
    }
    return at;
}

void tw_utf8_repair(const char *text, size_t size, tw_bytes *out) {
    for (;;) {
        size_t valid = tw_utf8_valid_prefix(text, size);
        tw_bytes_append(out, text, valid);
        if (valid == size) return;
        tw_bytes_append(out, "\xEF\xBF\xBD", 3);
        text += valid + 1;
        size -= valid + 1;
    }
}
