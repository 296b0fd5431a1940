/* Rows: the packed form in which a game's components, inputs, commands and events cross the player protocol. */
#pragma once

#include <tickwire/value.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_ROW_SIZE 4096   /* The bytes of a row, or of one element of a buffer's. */
#define TW_MAX_ROW_FIELDS 1024 /* In a row, with structs and arrays spelled out. */

/* Every kind of field: its constant, its name in a schema, and its bytes (0 where they vary). */
#define TW_ROW_KINDS(X)           \
    X(TW_ROW_BOOL, "bool", 1)     \
    X(TW_ROW_I8, "i8", 1)         \
    X(TW_ROW_I16, "i16", 2)       \
    X(TW_ROW_I32, "i32", 4)       \
    X(TW_ROW_I64, "i64", 8)       \
    X(TW_ROW_U8, "u8", 1)         \
    X(TW_ROW_U16, "u16", 2)       \
    X(TW_ROW_U32, "u32", 4)       \
    X(TW_ROW_U64, "u64", 8)       \
    X(TW_ROW_F32, "f32", 4)       \
    X(TW_ROW_F64, "f64", 8)       \
    X(TW_ROW_ENUM, "enum", 0)     \
    X(TW_ROW_ENTITY, "entity", 8) \
    X(TW_ROW_STRING, "string", 0)

typedef enum tw_row_kind {
#define TW_ROW_CONSTANT(constant, name, size) constant,
    TW_ROW_KINDS(TW_ROW_CONSTANT)
#undef TW_ROW_CONSTANT
} tw_row_kind;

typedef struct tw_row_field {
    const char *name; /* "x", "pose.x" or "slots[2]". */
    tw_row_kind kind;
    uint32_t offset; /* In the row. */
    uint32_t size;
    double low, high;       /* Its range, unless both are 0. */
    double step;            /* If not 0, the float is sent as a count of steps from `low`. */
    const tw_value *values; /* For an enum: a map from names to numbers. */
} tw_row_field;

/* How a client shows a field between two frames. */
typedef enum tw_blend {
    TW_BLEND_LINEAR,     /* A float moves evenly. Any other field keeps its value until the next frame. */
    TW_BLEND_NEVER,      /* A float keeps its value too, as ammunition or a timer should. */
    TW_BLEND_QUATERNION, /* One of four floats in a row, which turn the short way and keep a length of 1. */
    TW_BLEND_TELEPORT,   /* When this field changes, the whole row jumps. Count teleports and respawns in it. */
} tw_blend;

/* All that a schema says of a field's motion. All zeros for most. */
typedef struct tw_row_motion {
    tw_blend blend;
    double turn; /* If not 0, the float is an angle with this much in a turn, and takes the short way. */
    double snap; /* If not 0, the whole row jumps when this float changes by more from one frame to the next. */
} tw_row_motion;

typedef struct tw_row_type {
    const char *name;
    const tw_row_field *fields;
    uint32_t field_count;
    uint32_t size;
    uint32_t max_items; /* Not 0 for a buffer, whose row is a 16-bit count and that many times `size` bytes. */
    bool owner_only;
    const tw_row_motion *motions; /* NULL, or one for each field. */
} tw_row_type;

/* The field of that name, or NULL, as also for a NULL type. */
TW_API const tw_row_field *tw_row_find(const tw_row_type *type, const char *name);

/* A field as a number. An entity's id is exact, a 64-bit integer may be rounded, and a string is 0: its text is at
 * `offset`, with a terminator. */
TW_API double tw_row_get(const tw_row_field *field, const void *row);

/* Writes a number, rounded and clamped to what the field's bytes can hold. It leaves a string alone. */
TW_API void tw_row_set(const tw_row_field *field, void *row, double number);

#ifdef __cplusplus
}
#endif
