/* Macros that describe C types and queries. They only fill the structs of type.h and query.h, and are fit for headers.
 *
 * A type T gets `T_type`, its tw_type, and `T_row`, what a column of it is an array of. List its fields, up to 32:
 *   (x)                     a bool, integer, float, double or tw_entity; a char array, which is a string; a union,
 *                           which is its bytes; or an array of those, in up to four dimensions
 *   (mode, Mode)            an enum or a struct that was described before, or such an array of them
 *   (lanes, TW_BYTES)       anything else that holds no pointer, as its bytes
 *   (jumps, TW_BITS)        a bit-field. Its type must be described outside any function
 *   (mode, Mode, TW_BITS)   a bit-field that holds an enum */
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
 * For no room at all, give 0 and the flag TW_HEAP_ONLY. In a column, row i's tw_buffer is &column[i].buffer. */
#define TW_BUFFER(T, inline_capacity, ...) TW_BUFFER_WITH(T, 0, inline_capacity, __VA_ARGS__)
#define TW_BUFFER_WITH(T, flags, inline_capacity, ...) TW_BUFFER_NAMED(T, #T, flags, inline_capacity, __VA_ARGS__)

#define TW_SHARED(T, ...) TW_TYPE_NAMED(T, #T, TW_KIND_SHARED, 0, __VA_ARGS__)
#define TW_CHUNK_COMPONENT(T, ...) TW_TYPE_NAMED(T, #T, TW_KIND_CHUNK, 0, __VA_ARGS__)

/* The types of fields: TW_STRUCT(Vec2, (x), (y)); TW_ENUM(Mode, IDLE, CHASE); */
#define TW_STRUCT(T, ...) TW_TYPE_NAMED(T, #T, TW_KIND_STRUCT, 0, __VA_ARGS__)
#define TW_ENUM(T, ...) TW_PP_ENUM(T, 0, __VA_ARGS__)

/* An enum whose constants are bits to combine: TW_FLAGS(Effect, FIRE, ICE, POISON); T may be any integer type. */
#define TW_FLAGS(T, ...) TW_PP_ENUM(T, TW_BIT_FLAGS, __VA_ARGS__)

/* Data or a tag that is in the write groups of the types in parentheses, as by tw_write_group_add:
 * TW_COMPONENT_IN_GROUPS(Orbit, 0, (tw_local_to_world), (radius)); */
#define TW_COMPONENT_IN_GROUPS(T, flags, groups, ...) \
    typedef T T##_row;                                \
    TW_PP_GROUPS(T, groups);                          \
    TW_PP_TYPE(T, #T, TW_KIND_DATA, flags, 0, TW_PP_LENGTH(T##_groups), T##_groups, __VA_ARGS__)
#define TW_TAG_IN_GROUPS(T, flags, groups) \
    TW_PP_GROUPS(T, groups);               \
    TW_PP_TAG(T, #T, flags, TW_PP_LENGTH(T##_groups), T##_groups)

/* The general forms, for any kind with any flags, or for a name other than the one in C. */
#define TW_TYPE_NAMED(T, name, kind, flags, ...) \
    typedef T T##_row;                           \
    TW_PP_TYPE(T, name, kind, flags, 0, 0, NULL, __VA_ARGS__)

#define TW_TAG_NAMED(T, name, flags) TW_PP_TAG(T, name, flags, 0, NULL)

#define TW_BUFFER_NAMED(T, name, flags, inline_capacity, ...)                                          \
    typedef union {                                                                                    \
        tw_buffer buffer;                                                                              \
        unsigned char bytes[TW_PP_HEAD_SIZE(T) + TW_PP_INLINE(T, flags, inline_capacity) * sizeof(T)]; \
    } T##_row;                                                                                         \
    TW_PP_TYPE(T, name, TW_KIND_BUFFER, flags, inline_capacity, 0, NULL, __VA_ARGS__)

#define TW_PP_HEAD_SIZE(T) (TW_PP_ALIGNMENT(T) > sizeof(tw_buffer) ? TW_PP_ALIGNMENT(T) : sizeof(tw_buffer))
#define TW_PP_INLINE(T, flags, capacity) ((flags)&TW_HEAP_ONLY ? 0 : (capacity) ? (capacity) : 128 / sizeof(T))
#define TW_PP_FLAGS(flags) ((flags) | TW_STATIC | TW_EXTENDED)
#define TW_PP_ADDRESS(unused, T) &T##_type,
#define TW_PP_GROUPS(T, groups) \
    TW_PP_STATIC const tw_type *const T##_groups[] = {TW_PP_MAP(TW_PP_ADDRESS, ~, TW_PP_UNPACK groups)}

/* clang-format off */
#define TW_PP_ENUM(T, flags, ...) \
    TW_PP_STATIC const tw_constant T##_constants[] = {TW_PP_MAP(TW_PP_CONSTANT, T, __VA_ARGS__)}; \
    TW_PP_STATIC const tw_type T##_type = {#T, TW_KIND_ENUM, TW_PP_FLAGS(flags), sizeof(T), 0, NULL, 0, \
        T##_constants, TW_PP_LENGTH(T##_constants), NULL, 0, 0, NULL}

#define TW_PP_TAG(T, name, flags, group_count, groups) \
    typedef struct T##_row T##_row; \
    TW_PP_STATIC const tw_type T##_type = {name, TW_KIND_TAG, TW_PP_FLAGS(flags), 0, 0, NULL, 0, NULL, 0, NULL, 0, \
        group_count, groups}

#define TW_PP_TYPE(T, name, kind, flags, inline_capacity, group_count, groups, ...) \
    TW_PP_MAP(TW_PP_FIELD, (TW_PP_BEFORE, T), __VA_ARGS__) \
    TW_PP_STATIC const tw_field T##_fields[] = {TW_PP_MAP(TW_PP_FIELD, (TW_PP_FIELDS, T), __VA_ARGS__)}; \
    TW_PP_STATIC const tw_field_form tw_pp_##T##_forms[] = {TW_PP_MAP(TW_PP_FIELD, (TW_PP_FORMS, T), __VA_ARGS__)}; \
    TW_PP_STATIC const tw_type T##_type = {name, kind, TW_PP_FLAGS(flags), sizeof(T), inline_capacity, T##_fields, \
        TW_PP_LENGTH(T##_fields), NULL, 0, tw_pp_##T##_forms, TW_PP_ALIGNMENT(T), group_count, groups}
/* clang-format on */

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
