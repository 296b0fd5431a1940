/* The messages of the player protocol, for its two ends. Games use <tickwire/play_client.h> instead. */
#pragma once

#include <tickwire/codec.h>
#include <tickwire/row.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Rows and slots are copied as they lie in memory, which must be little-endian."
#endif

/* The plain names stay with the structs of ABI 1, for binaries that were built against those. */
#pragma redefine_extname tw_play_frame_encode tw_play_frame_encode_abi2
#pragma redefine_extname tw_play_request_decode tw_play_request_decode_abi2
#pragma redefine_extname tw_play_request_encode tw_play_request_encode_abi2
#pragma redefine_extname tw_row_check tw_row_check_abi2
#pragma redefine_extname tw_row_type_describe tw_row_type_describe_abi2

#ifdef __cplusplus
extern "C" {
#endif

#define TW_PLAY_SUBPROTOCOL "tickwire.play.v1"
#define TW_PLAY_MAX_MESSAGE 8192  /* The bytes of a client's message. */
#define TW_PLAY_MAX_TYPES 64      /* In each list of a schema. */
#define TW_PLAY_MAX_UNANSWERED 32 /* The commands that may be without a result. */
#define TW_PLAY_PING_FRAMES 16    /* A client pings after this many frames. */

/* The number that leads each message. */
typedef enum tw_play_kind {
    TW_PLAY_HELLO = 1,
    TW_PLAY_INPUT,
    TW_PLAY_COMMAND,
    TW_PLAY_PING,
    TW_PLAY_LEAVE,
    TW_PLAY_WELCOME = 16,
    TW_PLAY_FRAME,
    TW_PLAY_PONG,
    TW_PLAY_BYE,
} tw_play_kind;

typedef struct tw_play_span {
    const uint8_t *data;
    size_t size;
} tw_play_span;

/* A client's message. Only the fields of its kind count. */
typedef struct tw_play_request {
    tw_play_kind kind;
    const char *ticket, *resume; /* Hello; either may be NULL. */
    uint64_t number;             /* An input's sequence, a command's id, or a ping's count of frames. */
    const char *name;            /* Command. */
    tw_play_span row;            /* Input and command. */
    double time;                 /* Ping. */
    uint64_t round_trip_us;      /* Ping. */
    double seen;                 /* Input: the tick that the player was drawing, or 0. */
} tw_play_request;

/* Rows of one component, each after its slot; or just slots. */
typedef struct tw_play_column {
    uint32_t component;
    tw_play_span bytes;
} tw_play_column;

typedef struct tw_play_event {
    uint32_t event;
    uint64_t tick;
    tw_play_span row;
} tw_play_event;

typedef struct tw_play_result {
    uint64_t id;
    const char *error; /* NULL for success. */
} tw_play_result;

typedef struct tw_play_frame {
    uint64_t tick;
    uint64_t input;
    bool paused;
    bool has_avatar;
    uint64_t avatar;
    tw_play_span hidden, destroyed, entered;
    const tw_play_column *removed, *updates;
    const tw_play_event *events;
    const tw_play_result *results;
    uint32_t removed_count, update_count, event_count, result_count;
} tw_play_frame;

/* Each appends one message. */
TW_API void tw_play_request_encode(const tw_play_request *request, tw_bytes *out);
TW_API void tw_play_frame_encode(const tw_play_frame *frame, tw_bytes *out);

/* Decodes bytes from anyone. The request points into `document`. On failure, returns false and fills `error`. */
TW_API bool tw_play_request_decode(tw_document *document, const void *data, size_t size, tw_play_request *request,
                                   tw_codec_error *error);

/* Checks a row from anyone: its size, and each field against its kind and range. On failure, fills `error`. */
TW_API bool tw_row_check(const tw_row_type *type, tw_play_span row, tw_codec_error *error);

/* For a field with a step: the highest count of steps from `low` that stays within `high`. */
TW_API double tw_row_last_step(const tw_row_field *field);

/* For a field with a step: writes `count` floats of its kind, `float_stride` bytes apart, into as many rows,
 * `row_stride` bytes apart. Each becomes the nearest step within the range. Returns how many were NaN, which becomes
 * `low`. */
TW_API size_t tw_row_quantize(const tw_row_field *field, const void *floats, size_t float_stride, void *rows,
                              size_t row_stride, size_t count);

/* One of the type's own fields, `fraction` of the way from one row to the next, as every client shows it. */
TW_API double tw_row_blend(const tw_row_type *type, const tw_row_field *field, const void *from, const void *to,
                           double fraction);

/* Checks that a type's `motions` fit its fields. On failure, fills `error`. */
TW_API bool tw_row_check_motions(const tw_row_type *type, tw_codec_error *error);

/* A type as a welcome's schema has it. */
TW_API tw_value *tw_row_type_describe(tw_document *document, const tw_row_type *type);

#ifdef __cplusplus
}
#endif
