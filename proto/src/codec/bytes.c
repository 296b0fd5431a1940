/* A growing run of bytes, which remembers running out of memory. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec/formats.h"

uint8_t *tw_bytes_reserve(tw_bytes *bytes, size_t size) {
    if (bytes->failed) return NULL;
    if (size < bytes->capacity - bytes->size) return bytes->data + bytes->size;

    size_t capacity = bytes->capacity ? 2 * bytes->capacity : 256;
    if (capacity <= bytes->size + size) capacity = bytes->size + size + 1;
    uint8_t *data = size < SIZE_MAX / 2 ? realloc(bytes->data, capacity) : NULL;
    if (!data) {
        bytes->failed = true;
        return NULL;
    }
    bytes->data = data;
    bytes->capacity = capacity;
    return data + bytes->size;
}

void tw_bytes_append(tw_bytes *bytes, const void *data, size_t size) {
    uint8_t *end = tw_bytes_reserve(bytes, size);
    if (!end) return;
    if (size) memcpy(end, data, size);
    end[size] = 0;
    bytes->size += size;
}

void tw_bytes_format(tw_bytes *bytes, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *end = (char *)tw_bytes_reserve(bytes, size);
    if (!end) return;
    va_start(arguments, format);
    vsnprintf(end, size + 1, format, arguments);
    va_end(arguments);
    bytes->size += size;
}

void tw_bytes_free(tw_bytes *bytes) {
    free(bytes->data);
    *bytes = (tw_bytes){0};
}
