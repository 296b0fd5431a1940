/* A game's types in a C client. `tickwire types MODULE --language c` writes a header with a struct and a tw_game_type
 * for each; these calls convert between such a struct and the server's row. Fields are matched by name, so the server
 * may add and reorder them, and change their ranges and steps. */
#pragma once

#include <stddef.h>
#include <tickwire/row.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The ways in which a type crosses the wire. */
typedef enum tw_game_role {
    TW_GAME_COMPONENT = 1 << 0,
    TW_GAME_BUFFER = 1 << 1,
    TW_GAME_EVENT = 1 << 2,
    TW_GAME_COMMAND = 1 << 3,
    TW_GAME_INPUT = 1 << 4,
} tw_game_role;

/* One value of an enum. */
typedef struct tw_game_constant {
    const char *name;
    int64_t value;
} tw_game_constant;

/* A member of a struct, with structs and arrays spelled out. */
typedef struct tw_game_field {
    const char *name; /* "x" or "wheels[0].angle". */
    tw_row_kind kind;
    uint32_t offset, size;             /* In the struct. */
    const tw_game_constant *constants; /* For an enum: a list that ends with a null name. */
} tw_game_field;

/* The `offset` and the `size` of a tw_game_field. */
#define TW_GAME_MEMBER(type, member) offsetof(type, member), sizeof(((type *)0)->member)

/* What a client expects of one of the server's types. */
typedef struct tw_game_type {
    const char *name;
    uint32_t roles; /* Of tw_game_role. */
    uint32_t field_count;
    const tw_game_field *fields;
} tw_game_type;

/* Fills the struct `value` from a row of the server's type `sent`, or from one element of a buffer's row. False if
 * `sent` or `row` is NULL, so that the results of tw_play_client_component and tw_replica_get can be passed as they
 * are; and if the two types do not match. */
TW_API bool tw_game_type_read(const tw_game_type *type, const tw_row_type *sent, const void *row, void *value);

/* Fills a row of `sent` from the struct `value`. A quantised field is clamped to its range, and a field that the struct
 * lacks is zero, or the nearest to it that the server takes. False if `sent` is NULL, if the two types do not match, or
 * if a value is one that the server would refuse. */
TW_API bool tw_game_type_write(const tw_game_type *type, const tw_row_type *sent, const void *value, void *row);

#ifdef __cplusplus
}
#endif
