/* The machinery behind declare.h and typed.h. Nothing here is meant for direct use. */
#pragma once

#include <tickwire/preprocessor_fields.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and lists. */

#define TW_PP_LENGTH(array) (uint32_t)(sizeof(array) / sizeof((array)[0]))
#define TW_PP_STATIC __attribute__((unused)) static

/* clang-format off */
#ifdef __cplusplus
#define TW_PP_ALIGNMENT(T) alignof(T)

/* The address of a value or a list that is written in place. It lasts to the end of the statement. */
template <typename T> const T *tw_pp_value(const T &value) { return &value; }
template <typename T, size_t N> const T *tw_pp_list(const T (&items)[N]) { return items; }
template <typename T, size_t N> char (&tw_pp_length(const T (&items)[N]))[N];
#define TW_PP_LIST_LENGTH(T, ...) static_cast<uint32_t>(sizeof(tw_pp_length<T>({__VA_ARGS__})))
#define TW_PP_VALUE(T, ...) tw_pp_value<T>(__VA_ARGS__)
#define TW_PP_LIST(T, ...) tw_pp_list<T>({__VA_ARGS__})
#define TW_PP_STRUCT(T, ...) (T{__VA_ARGS__})
#define TW_PP_TYPED(T, pointer) static_cast<const T *>(pointer)
#else
#define TW_PP_ALIGNMENT(T) _Alignof(T)

#define TW_PP_LIST_LENGTH(T, ...) (uint32_t)(sizeof((const T[]){__VA_ARGS__}) / sizeof(T))
#define TW_PP_VALUE(T, ...) ((const T[1]){__VA_ARGS__})
#define TW_PP_LIST(T, ...) ((const T[]){__VA_ARGS__})
#define TW_PP_STRUCT(T, ...) ((T){__VA_ARGS__})
#define TW_PP_TYPED(T, pointer) ((const T *){pointer})
#endif

/* A verb of TW_QUERY gives its clause, its flags and the qualifier of its column. */
#define TW_PP_VERB_read             TW_ALL,      0,                       const
#define TW_PP_VERB_all              TW_ALL,      0,                       const
#define TW_PP_VERB_write            TW_ALL,      TW_WRITE,
#define TW_PP_VERB_changed          TW_ALL,      TW_CHANGED,              const
#define TW_PP_VERB_changed_write    TW_ALL,      TW_CHANGED | TW_WRITE,
#define TW_PP_VERB_any              TW_ANY,      0,                       const
#define TW_PP_VERB_any_write        TW_ANY,      TW_WRITE,
#define TW_PP_VERB_any_changed      TW_ANY,      TW_CHANGED,              const
#define TW_PP_VERB_none             TW_NONE,     0,                       const
#define TW_PP_VERB_absent           TW_ABSENT,   0,                       const
#define TW_PP_VERB_disabled         TW_DISABLED, 0,                       const
#define TW_PP_VERB_disabled_write   TW_DISABLED, TW_WRITE,
#define TW_PP_VERB_present          TW_PRESENT,  0,                       const
#define TW_PP_VERB_present_write    TW_PRESENT,  TW_WRITE,
#define TW_PP_VERB_present_changed  TW_PRESENT,  TW_CHANGED,              const
#define TW_PP_VERB_optional         TW_OPTIONAL, 0,                       const
#define TW_PP_VERB_optional_write   TW_OPTIONAL, TW_WRITE,
#define TW_PP_VERB_optional_changed TW_OPTIONAL, TW_CHANGED,              const
#define TW_PP_VERB_lookup           TW_LOOKUP,   0,                       const
#define TW_PP_VERB_lookup_write     TW_LOOKUP,   TW_WRITE,
#define TW_PP_VERB_lookup_unchecked TW_LOOKUP,   TW_UNCHECKED,            const
#define TW_PP_VERB_lookup_write_unchecked TW_LOOKUP, TW_WRITE | TW_UNCHECKED,

/* A term is (verb, Type) or (verb, Type, column). `part` is which of a query's three lists is being written. */
#define TW_PP_TERM(part, term) TW_PP_JOIN(TW_PP_TERM_, TW_PP_SHAPE_OF(term))(part, term)
#define TW_PP_TERM_1 TW_PP_TERM_WRONG
#define TW_PP_TERM_2(part, term) TW_PP_CALL(TW_PP_TERM_AS, part, _UNNAMED, TW_PP_UNPACK term, )
#define TW_PP_TERM_3(part, term) TW_PP_CALL(TW_PP_TERM_AS, part, _NAMED, TW_PP_UNPACK term)
#define TW_PP_TERM_WRONG(part, term) part##_WRONG(term cannot stand in a query: write (verb, Type) or (verb, Type, column))
#define TW_PP_TERM_AS(part, naming, verb, T, column) \
    TW_PP_JOIN(TW_PP_VERB_OF_, TW_PP_COUNT(TW_PP_VERB_##verb))(part, naming, verb, T, column)
#define TW_PP_VERB_OF_3(part, naming, verb, T, column) TW_PP_APPLY(part##naming, TW_PP_VERB_##verb, T, column)
#define TW_PP_VERB_OF_1(part, naming, verb, T, column) part##_WRONG(verb is not one of the verbs of a query: write \
    read, write, changed, changed_write, any, none, absent, optional, present, disabled or lookup. \
    tickwire/declare.h lists them all)

#define TW_PP_MEMBER_WRONG TW_PP_ERROR
#define TW_PP_BIND_WRONG(...)
#define TW_PP_DESCRIBE_WRONG(...) {NULL, TW_ALL, 0, NULL},
#define TW_PP_DESCRIBE_NAMED(clause, flags, qualifier, T, column) \
    {&T##_type, clause, flags, NULL}, /* Declare a type before its queries, by TW_COMPONENT or the like. */
#define TW_PP_DESCRIBE_UNNAMED TW_PP_DESCRIBE_NAMED
#define TW_PP_MEMBER_NAMED(clause, flags, qualifier, T, column) \
    qualifier T##_row *column; /* Declare a type before its queries, by TW_COMPONENT or the like. */
#define TW_PP_MEMBER_UNNAMED(clause, flags, qualifier, T, column)
#define TW_PP_BIND_NAMED(clause, flags, qualifier, T, column) tw_view.column = (qualifier T##_row *)*tw_column++;
#define TW_PP_BIND_UNNAMED(clause, flags, qualifier, T, column) tw_column++;
/* clang-format on */

/* NOLINTEND(bugprone-macro-parentheses) */
