/* Macros that describe C types and queries. They only fill the structs of type.h and query.h, and are fit for headers.
 *
 * A type T gets `T_type`, its tw_type, and `T_row`, what a column of it is an array of. List its fields, up to 32:
 *   (x)            a bool, integer, float, double or tw_entity; an array of those; a char array, which is a string
 *   (mode, Mode)   an enum or a struct that was described before, or an array of them */
#pragma once

#include <tickwire/preprocessor.h>
#include <tickwire/query.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */

/* Data: TW_COMPONENT(Position, (x), (y)); The _WITH forms take tw_type_flag values first. */
#define TW_COMPONENT(T, ...) TW_COMPONENT_WITH(T, 0, __VA_ARGS__)
#define TW_COMPONENT_WITH(T, flags, ...) TW_TYPE_NAMED(T, #T, TW_KIND_DATA, flags, __VA_ARGS__)

/* A tag, which needs no struct: TW_TAG(Frozen); */
#define TW_TAG(T) TW_TAG_WITH(T, 0)
#define TW_TAG_WITH(T, flags) TW_TAG_NAMED(T, #T, flags)

/* A buffer of T, with room for so many in the chunk (0: 128 bytes' worth): TW_BUFFER(Waypoint, 8, (x), (y));
 * In a column, row i's tw_buffer is &column[i].buffer. */
#define TW_BUFFER(T, inline_capacity, ...) TW_BUFFER_WITH(T, 0, inline_capacity, __VA_ARGS__)
#define TW_BUFFER_WITH(T, flags, inline_capacity, ...) TW_BUFFER_NAMED(T, #T, flags, inline_capacity, __VA_ARGS__)

#define TW_SHARED(T, ...) TW_TYPE_NAMED(T, #T, TW_KIND_SHARED, 0, __VA_ARGS__)
#define TW_CHUNK_COMPONENT(T, ...) TW_TYPE_NAMED(T, #T, TW_KIND_CHUNK, 0, __VA_ARGS__)

/* The types of fields: TW_STRUCT(Vec2, (x), (y)); TW_ENUM(Mode, IDLE, CHASE); */
#define TW_STRUCT(T, ...) TW_TYPE_NAMED(T, #T, TW_KIND_STRUCT, 0, __VA_ARGS__)
#define TW_ENUM(T, ...)                                                                           \
    TW_PP_STATIC const tw_constant T##_constants[] = {TW_PP_MAP(TW_PP_CONSTANT, T, __VA_ARGS__)}; \
    TW_PP_STATIC const tw_type T##_type = {                                                       \
        #T, TW_KIND_ENUM, TW_PP_FLAGS(0), sizeof(T), 0, NULL, 0, T##_constants, TW_PP_LENGTH(T##_constants)}

/* The general forms, for any kind with any flags, or for a name other than the one in C. */
#define TW_TYPE_NAMED(T, name, kind, flags, ...) \
    typedef T T##_row;                           \
    TW_PP_TYPE(T, name, kind, flags, 0, __VA_ARGS__)

#define TW_TAG_NAMED(T, name, flags) \
    typedef struct T##_row T##_row;  \
    TW_PP_STATIC const tw_type T##_type = {name, TW_KIND_TAG, TW_PP_FLAGS(flags), 0, 0, NULL, 0, NULL, 0}

#define TW_BUFFER_NAMED(T, name, flags, inline_capacity, ...)                                                 \
    typedef union {                                                                                           \
        tw_buffer buffer;                                                                                     \
        unsigned char                                                                                         \
            bytes[sizeof(tw_buffer) + ((inline_capacity) ? (inline_capacity) : 128 / sizeof(T)) * sizeof(T)]; \
    } T##_row;                                                                                                \
    TW_PP_TYPE(T, name, TW_KIND_BUFFER, flags, inline_capacity, __VA_ARGS__)

#define TW_PP_FLAGS(flags) ((flags) | TW_STATIC | TW_EXTENDED)
#define TW_PP_TYPE(T, name, kind, flags, inline_capacity, ...)                           \
    TW_PP_STATIC const tw_field T##_fields[] = {TW_PP_MAP(TW_PP_FIELD, T, __VA_ARGS__)}; \
    TW_PP_STATIC const tw_type T##_type = {                                              \
        name, kind, TW_PP_FLAGS(flags), sizeof(T), inline_capacity, T##_fields, TW_PP_LENGTH(T##_fields), NULL, 0}

/* A query of up to 32 terms: TW_QUERY(Movers, (write, Position, pos), (read, Velocity, vel), (none, Frozen));
 * It gives `Movers_query`, a tw_query_desc; the struct `Movers`, with a typed column for each term that names one; and
 * `Movers_view(chunk)`, which fills that struct. A column is const unless its verb writes. The verbs:
 *   read (or all), write, changed, changed_write       any, any_write, any_changed        none, absent
 *   optional, optional_write, optional_changed         present, present_write, present_changed
 *   disabled, disabled_write        lookup, lookup_write, lookup_unchecked, lookup_write_unchecked
 * TW_QUERY_WITH takes tw_query_option values first. */
#define TW_QUERY(Name, ...) TW_QUERY_WITH(Name, 0, __VA_ARGS__)
#define TW_QUERY_WITH(Name, options, ...)                                                             \
    typedef struct {                                                                                  \
        const tw_entity *entities;                                                                    \
        TW_PP_MAP(TW_PP_TERM, TW_PP_MEMBER, __VA_ARGS__)                                              \
    } Name;                                                                                           \
    TW_PP_STATIC inline Name Name##_view(const tw_chunk *tw_viewed) {                                 \
        void *const *tw_column = tw_viewed->columns;                                                  \
        Name tw_view;                                                                                 \
        tw_view.entities = tw_viewed->entities;                                                       \
        TW_PP_MAP(TW_PP_TERM, TW_PP_BIND, __VA_ARGS__)                                                \
        (void)tw_column;                                                                              \
        return tw_view;                                                                               \
    }                                                                                                 \
    TW_PP_STATIC const tw_term Name##_terms[] = {TW_PP_MAP(TW_PP_TERM, TW_PP_DESCRIBE, __VA_ARGS__)}; \
    TW_PP_STATIC const tw_query_desc Name##_query = {#Name, Name##_terms, TW_PP_LENGTH(Name##_terms), \
                                                     (options) | TW_EXTENDED}

/* NOLINTEND(bugprone-macro-parentheses) */

/* The types that every world has. Prefab and Disabled hide an entity from queries that neither name them nor opt in. */
TW_TAG_NAMED(tw_prefab, "Prefab", 0);
TW_TAG_NAMED(tw_disabled, "Disabled", 0);

/* A buffer of the entities that are instantiated, disabled and destroyed with the one that has it. */
typedef struct tw_linked {
    tw_entity entity;
} tw_linked;
TW_BUFFER_NAMED(tw_linked, "Linked", 0, 4, (entity));
