/* What every other header builds on: handles, errors, authors and allocators. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tickwire/abi.h>

#ifndef TW_API
#define TW_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tw_world tw_world;       /* Entities, their types and the systems that run on them. */
typedef struct tw_query tw_query;       /* A cached selection of archetypes, with filters. */
typedef struct tw_system tw_system;     /* A system, a group or a playback point. */
typedef struct tw_commands tw_commands; /* Changes that are recorded now and played later. */

/* An entity. `id` is generation << 32 | index, below 2^53; 0 is null. A stale id never names another entity. */
typedef struct tw_entity {
    uint64_t id;
} tw_entity;

/* Every error: its constant and its name. New ones are added at the end. */
#define TW_ERRORS(X)                                                                               \
    X(TW_OK, "ok")                                                                                 \
    X(TW_ERROR_INVALID, "invalid")         /* An argument that can never be right. */              \
    X(TW_ERROR_DEAD_ENTITY, "dead_entity") /* A null or stale id. */                               \
    X(TW_ERROR_MISSING_TYPE, "missing_type")                                                       \
    X(TW_ERROR_WRONG_KIND, "wrong_kind") /* The type is not of a kind that the call works on. */   \
    X(TW_ERROR_NOT_FOUND, "not_found")                                                             \
    X(TW_ERROR_CONFLICT, "conflict") /* A name is taken, or a type is declared in two ways. */     \
    X(TW_ERROR_NOT_SINGLETON, "not_singleton")                                                     \
    X(TW_ERROR_UNDECLARED, "undeclared") /* Access that a job or query did not declare. */         \
    X(TW_ERROR_BUSY, "busy")             /* Not allowed while iterating, in a job or in a tick. */ \
    X(TW_ERROR_ORDER, "order")           /* The systems' constraints cannot be met. */             \
    X(TW_ERROR_LIMIT, "limit")                                                                     \
    X(TW_ERROR_NO_MEMORY, "no_memory")                                                             \
    X(TW_ERROR_CORRUPT, "corrupt")     /* A snapshot or a world is damaged. */                     \
    X(TW_ERROR_DATA_LOSS, "data_loss") /* A restore would drop or narrow stored values. */

/* A call that fails logs its error, keeps it for tw_world_last_error, and leaves the world as it was. */
typedef enum tw_error {
#define TW_ERROR_CONSTANT(constant, name) constant,
    TW_ERRORS(TW_ERROR_CONSTANT)
#undef TW_ERROR_CONSTANT
} tw_error;

/* The error's name, such as "dead_entity". */
TW_API const char *tw_error_name(tw_error error);

#define TW_MAX_NAME 127 /* The bytes in the name of an entity, type, field or system. */

typedef enum tw_author_kind {
    TW_AUTHOR_HOST,    /* The program that owns the world, outside any system. */
    TW_AUTHOR_SYSTEM,  /* `id` is a system's. */
    TW_AUTHOR_COMMAND, /* A playback, applying a command that the system `id` recorded (0: the host did). */
    TW_AUTHOR_CLIENT,  /* `id` is whatever tw_edit_begin was given. */
    TW_AUTHOR_PLAYER,  /* Likewise. */
    TW_AUTHOR_SERVICE, /* Likewise. */
} tw_author_kind;

/* Who wrote. */
typedef struct tw_author {
    uint32_t kind; /* A tw_author_kind. */
    uint32_t id;
} tw_author;

/* When a write happened, as a version of the world, and who made it. Version 0 means never. */
typedef struct tw_stamp {
    uint64_t version;
    tw_author author;
} tw_stamp;

/* A source of memory, called from any of the world's threads. All zero means malloc and free. */
typedef struct tw_allocator {
    void *(*allocate)(void *context, size_t size); /* Aligned as by malloc; null when out of memory. */
    void (*release)(void *context, void *memory, size_t size);
    void *context;
} tw_allocator;

#ifdef __cplusplus
}
#endif
