/* Bounded formatting, and the checks of names. */
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <tickwire/base.h>

/* The bytes of the UTF-8 character at `text`, or 0 if there is no valid one. */
static size_t character_size(const unsigned char *text) {
    if (*text < 0x80) return *text ? 1 : 0;
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = *text >= 0xf8 ? 0 : *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : *text >= 0xc0 ? 2 : 0;
    uint32_t code = *text & (0x7fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    return code < lowest[size] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : size;
}

void tw_text_append_list(char *text, size_t size, const char *format, va_list arguments) {
    size_t length = strlen(text);
    int added = vsnprintf(text + length, size - length, format, arguments);
    if (added < 0 || length + (size_t)added < size || size < 2) return;
    size_t last = size - 2;
    while (last > length && (text[last] & 0xc0) == 0x80) last--;
    if (!character_size((unsigned char *)text + last)) text[last] = '\0';
}

void tw_text_append(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tw_text_append_list(text, size, format, arguments);
    va_end(arguments);
}

bool tw_text_is_name(const char *text) {
    if (!text) return false;
    size_t length = 0;
    for (size_t size; length <= TW_MAX_NAME && (size = character_size((const unsigned char *)text + length));)
        length += size;
    return length && length <= TW_MAX_NAME && !text[length];
}

bool tw_text_is_identifier(const char *text) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    return tw_text_is_name(text) && !text[strspn(text, allowed)] && (*text < '0' || *text > '9');
}
