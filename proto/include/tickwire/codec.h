/* Value trees to and from JSON and MessagePack. The decoders are safe on bytes from anyone. */
#pragma once

#include <tickwire/value.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tw_encoding {
    TW_ENCODING_JSON,
    TW_ENCODING_MSGPACK,
} tw_encoding;

/* A growing run of bytes. Start from all zeros, and set `size` to 0 to use it again. */
typedef struct tw_bytes {
    uint8_t *data;   /* Once not NULL, every append leaves a NUL after the end, so that text is a C string. */
    size_t size;     /* Bytes in use. */
    size_t capacity; /* Bytes allocated. */
    bool failed;     /* Memory ran out, and appends have been ignored since. */
} tw_bytes;

/* Appends `size` bytes. */
TW_API void tw_bytes_append(tw_bytes *bytes, const void *data, size_t size);
/* Appends text made as by printf. */
TW_API void tw_bytes_format(tw_bytes *bytes, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Frees the memory, and leaves all zeros. */
TW_API void tw_bytes_free(tw_bytes *bytes);

/* Arrays and maps may nest this deep in decoded input. */
#define TW_CODEC_MAX_DEPTH 32

/* Why decoding failed. */
typedef struct tw_codec_error {
    bool limit;        /* The input is too deep or too large, rather than malformed. */
    int line, column;  /* Where, from 1, in JSON; 0 in MessagePack. */
    char message[244]; /* The cause, without the line and column. */
} tw_codec_error;

/* Appends `value` to `out`. False when out of memory. */
TW_API bool tw_codec_encode(const tw_value *value, tw_encoding encoding, tw_bytes *out);
/* Appends `value` as JSON with line breaks and indentation. False when out of memory. */
TW_API bool tw_codec_encode_indented(const tw_value *value, tw_bytes *out);

/* Decodes exactly one value of at most `max_elements` values and keys in all (0: no limit) into `document`, which keeps
 * no pointer to `data`. Invalid UTF-8, a NUL in a string, and a key that is repeated or not a string are errors. On
 * failure, returns NULL and fills `error`, which may be NULL. */
TW_API tw_value *tw_codec_decode(tw_document *document, tw_encoding encoding, const void *data, size_t size,
                                 size_t max_elements, tw_codec_error *error);

#ifdef __cplusplus
}
#endif
