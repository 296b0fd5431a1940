/* The machinery behind declare.h and typed.h. Nothing here is meant for direct use. */
#pragma once

#include <tickwire/preprocessor_lists.h>
#include <tickwire/type.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and lists. */

#define TW_PP_LENGTH(array) (uint32_t)(sizeof(array) / sizeof((array)[0]))
#define TW_PP_STATIC __attribute__((unused)) static

/* clang-format off */
/* Each C type that a field may have, with its kind. */
#define TW_PP_SCALARS(X) \
    X(bool, TW_FIELD_BOOL) X(float, TW_FIELD_F32) X(double, TW_FIELD_F64) X(tw_entity, TW_FIELD_ENTITY) \
    X(signed char, TW_FIELD_I8) X(short, TW_FIELD_I16) X(int, TW_FIELD_I32) X(long long, TW_FIELD_I64) \
    X(unsigned char, TW_FIELD_U8) X(unsigned short, TW_FIELD_U16) X(unsigned, TW_FIELD_U32) \
    X(unsigned long long, TW_FIELD_U64) X(long, sizeof(long) == 8 ? TW_FIELD_I64 : TW_FIELD_I32) \
    X(unsigned long, sizeof(long) == 8 ? TW_FIELD_U64 : TW_FIELD_U32)

#ifdef __cplusplus
template <typename T> struct tw_pp_field;
template <typename T, size_t N> struct tw_pp_field<T[N]> : tw_pp_field<T> {};
template <size_t N> struct tw_pp_field<char[N]> { static constexpr tw_field_kind kind = TW_FIELD_STRING; };
#define TW_PP_SCALAR(T, k) template <> struct tw_pp_field<T> { static constexpr tw_field_kind kind = (k); };
TW_PP_SCALARS(TW_PP_SCALAR) TW_PP_SCALAR(char, TW_FIELD_I8)
#define TW_PP_KIND(T, field) tw_pp_field<decltype(T::field)>::kind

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
/* It selects on the field's address, so that a pointer is refused instead of being taken for an array. */
#define TW_PP_SCALAR(T, kind) T *: (kind), T (*)[]: (kind),
#define TW_PP_KIND(T, field) \
    _Generic(&((T *)0)->field, TW_PP_SCALARS(TW_PP_SCALAR) char *: TW_FIELD_I8, char (*)[]: TW_FIELD_STRING)

#define TW_PP_LIST_LENGTH(T, ...) (uint32_t)(sizeof((const T[]){__VA_ARGS__}) / sizeof(T))
#define TW_PP_VALUE(T, ...) ((const T[1]){__VA_ARGS__})
#define TW_PP_LIST(T, ...) ((const T[]){__VA_ARGS__})
#define TW_PP_STRUCT(T, ...) ((T){__VA_ARGS__})
#define TW_PP_TYPED(T, pointer) ((const T *){pointer})
#endif

/* A field is (name) or (name, Type); an enum's constant is its name. */
#define TW_PP_FIELD(T, field) TW_PP_CALL(TW_PP_JOIN(TW_PP_FIELD_, TW_PP_COUNT field), T, TW_PP_UNPACK field)
#define TW_PP_FIELD_1(T, f) {#f, TW_PP_KIND(T, f), NULL, offsetof(T, f), sizeof(((T *)0)->f), 0},
#define TW_PP_FIELD_2(T, f, Nested) {#f, TW_FIELD_NESTED, &Nested##_type, offsetof(T, f), sizeof(((T *)0)->f), 0},
#define TW_PP_CONSTANT(T, constant) {#constant, (int64_t)(constant)},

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
#define TW_PP_TERM(part, term) TW_PP_CALL(TW_PP_JOIN(TW_PP_TERM_, TW_PP_COUNT term), part, TW_PP_UNPACK term)
#define TW_PP_TERM_2(part, verb, T) TW_PP_PART(part##_UNNAMED, TW_PP_VERB_##verb, T, )
#define TW_PP_TERM_3(part, verb, T, column) TW_PP_PART(part##_NAMED, TW_PP_VERB_##verb, T, column)
#define TW_PP_PART(macro, ...) macro(__VA_ARGS__)

#define TW_PP_DESCRIBE_NAMED(clause, flags, qualifier, T, column) {&T##_type, clause, flags, NULL},
#define TW_PP_DESCRIBE_UNNAMED TW_PP_DESCRIBE_NAMED
#define TW_PP_MEMBER_NAMED(clause, flags, qualifier, T, column) qualifier T##_row *column;
#define TW_PP_MEMBER_UNNAMED(clause, flags, qualifier, T, column)
#define TW_PP_BIND_NAMED(clause, flags, qualifier, T, column) tw_view.column = (qualifier T##_row *)*tw_column++;
#define TW_PP_BIND_UNNAMED(clause, flags, qualifier, T, column) tw_column++;
/* clang-format on */

/* NOLINTEND(bugprone-macro-parentheses) */
