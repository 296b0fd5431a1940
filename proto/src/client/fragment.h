/* Reads the header of a websocket frame from a server (RFC 6455), for sockets that are read without libwebsockets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TW_OPCODE_TEXT = 1, TW_OPCODE_BINARY, TW_OPCODE_CLOSE = 8, TW_OPCODE_PING, TW_MAX_CONTROL_SIZE = 125 };

typedef struct tw_fragment {
    uint8_t opcode; /* 0 goes on with a message. From TW_OPCODE_CLOSE up, it is a control frame. */
    bool final;
    bool malformed;
    size_t header_size; /* 0 if the bytes end within the header. */
    uint64_t size;
} tw_fragment;

static inline tw_fragment tw_fragment_read(const uint8_t *bytes, size_t size) {
    if (size < 2) return (tw_fragment){0};
    uint8_t length = bytes[1] & 0x7F;
    size_t extra = length == 127 ? 8 : length == 126 ? 2 : 0;
    if (size < 2 + extra) return (tw_fragment){0};
    tw_fragment fragment = {bytes[0] & 0x0F, bytes[0] & 0x80, false, 2 + extra, extra ? 0 : length};
    for (size_t i = 0; i < extra; i++) fragment.size = fragment.size << 8 | bytes[2 + i];
    /* No extension gives the reserved bits a meaning, and a server masks nothing. */
    fragment.malformed =
        bytes[0] & 0x70 || bytes[1] & 0x80 || (fragment.opcode & 7) > 2 ||
        (fragment.opcode >= TW_OPCODE_CLOSE && (!fragment.final || fragment.size > TW_MAX_CONTROL_SIZE));
    return fragment;
}
