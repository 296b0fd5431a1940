/* How declare.h learns a field's kind and form from its C type. Nothing here is meant for direct use. */
#pragma once

#include <tickwire/preprocessor_lists.h>
#include <tickwire/type.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and lists. */
/* clang-format off */

/* Each C type that a field may have, with its kind. */
#define TW_PP_SCALARS(X) \
    X(bool, TW_FIELD_BOOL) X(float, TW_FIELD_F32) X(double, TW_FIELD_F64) X(tw_entity, TW_FIELD_ENTITY) \
    X(signed char, TW_FIELD_I8) X(short, TW_FIELD_I16) X(int, TW_FIELD_I32) X(long long, TW_FIELD_I64) \
    X(unsigned char, TW_FIELD_U8) X(unsigned short, TW_FIELD_U16) X(unsigned, TW_FIELD_U32) \
    X(unsigned long long, TW_FIELD_U64) X(long, sizeof(long) == 8 ? TW_FIELD_I64 : TW_FIELD_I32) \
    X(unsigned long, sizeof(long) == 8 ? TW_FIELD_U64 : TW_FIELD_U32)

/* TW_PP_LEVEL(T, f, 0) is the field's type, and each later level is that of the items of the one before, if that is an
 * array. So level 4 is the type of one value. */
#define TW_PP_LEVEL(T, f, n) tw_pp_##T##_##n##_##f
#define TW_PP_LEVELS(T, f) \
    typedef __typeof__(((T *)0)->f) TW_PP_LEVEL(T, f, 0); /* For a bit-field, write (name, TW_BITS). */ \
    typedef TW_PP_ITEM(TW_PP_LEVEL(T, f, 0)) TW_PP_LEVEL(T, f, 1); \
    typedef TW_PP_ITEM(TW_PP_LEVEL(T, f, 1)) TW_PP_LEVEL(T, f, 2); \
    typedef TW_PP_ITEM(TW_PP_LEVEL(T, f, 2)) TW_PP_LEVEL(T, f, 3); \
    typedef TW_PP_ITEM(TW_PP_LEVEL(T, f, 3)) TW_PP_LEVEL(T, f, 4);
#define TW_PP_LENGTH_AT(T, f, n, next) (TW_PP_IS_ARRAY(TW_PP_LEVEL(T, f, n)) \
    ? (uint32_t)(sizeof(TW_PP_LEVEL(T, f, n)) / sizeof(TW_PP_LEVEL(T, f, next))) : 0)
#define TW_PP_DIMENSION(T, f, n, next) (TW_PP_IS_UNION(TW_PP_LEVEL(T, f, 4)) ? 0 : TW_PP_LENGTH_AT(T, f, n, next))

/* A union is its bytes. A type that cannot be told from its C type gives TW_FIELD_NESTED. */
#define TW_PP_KIND(T, f) (TW_PP_IS_UNION(TW_PP_LEVEL(T, f, 4)) ? TW_FIELD_U8 \
    : TW_PP_SCALAR_KIND(TW_PP_LEVEL(T, f, 4), TW_PP_IS_ARRAY(TW_PP_LEVEL(T, f, 0)) ? TW_FIELD_STRING : TW_FIELD_I8))

#ifdef __cplusplus
template <typename T> struct tw_pp_array { using item = T; static constexpr bool is = false; };
template <typename T, size_t N> struct tw_pp_array<T[N]> { using item = T; static constexpr bool is = true; };
template <typename T> constexpr tw_field_kind tw_pp_kind(const T *, tw_field_kind) { return TW_FIELD_NESTED; }
constexpr tw_field_kind tw_pp_kind(const char *, tw_field_kind of_char) { return of_char; }
#define TW_PP_SCALAR(T, kind) constexpr tw_field_kind tw_pp_kind(const T *, tw_field_kind) { return (kind); }
TW_PP_SCALARS(TW_PP_SCALAR)
#define TW_PP_SCALAR_KIND(T, of_char) tw_pp_kind(static_cast<const T *>(nullptr), of_char)
#define TW_PP_IS_ARRAY(T) tw_pp_array<T>::is
#define TW_PP_IS_UNION(T) __is_union(T)
#define TW_PP_ITEM(T) tw_pp_array<T>::item
#define TW_PP_IS_BITS(T, f) 0
#define TW_PP_BITS_KIND(T, f) tw_pp_kind(static_cast<const decltype(T::f) *>(nullptr), TW_FIELD_I8)
#define TW_PP_CAST_LIKE(field, number) static_cast<decltype(field)>(number)
#define TW_PP_ASSERT static_assert

/* The name of Kind::A is "A". */
constexpr const char *tw_pp_unqualified(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == ':' || *at == ' ') name = at + 1;
    return name;
}
#define TW_PP_CONSTANT(T, constant) {tw_pp_unqualified(#constant), static_cast<int64_t>(constant)},
#else
#define TW_PP_SCALAR(T, kind) T *: (kind),
#define TW_PP_SCALAR_KIND(T, of_char) \
    _Generic((T *)0, TW_PP_SCALARS(TW_PP_SCALAR) char *: (of_char), default: TW_FIELD_NESTED)
/* Only an array changes its type behind a comma. */
#define TW_PP_IS_ARRAY(T) (!__builtin_types_compatible_p(T, __typeof__((void)0, *(T *)0)))
#define TW_PP_IS_UNION(T) (__builtin_classify_type(*(T *)0) == 13)
#define TW_PP_ITEM(T) __typeof__(*__builtin_choose_expr(TW_PP_IS_ARRAY(T), *(T *)0, (T *)0))
/* GCC gives a bit-field an integer type of its own. Other compilers show the comment in TW_PP_LEVELS. */
#define TW_PP_NOT_BITS(T, kind) T: 0,
#define TW_PP_IS_BITS(T, f) \
    _Generic(((T *)0)->f, TW_PP_SCALARS(TW_PP_NOT_BITS) char: 0, default: __builtin_classify_type(((T *)0)->f) == 1)
#define TW_PP_BITS_KIND(T, f) _Generic(((T *)0)->f, bool: TW_FIELD_BOOL, default: TW_FIELD_U8)
#define TW_PP_CAST_LIKE(field, number) (number)
#define TW_PP_ASSERT _Static_assert
#define TW_PP_CONSTANT(T, constant) {#constant, (int64_t)(constant)},
#endif

/* Writes one field's share of a `part`: what comes BEFORE the lists, its FIELD, or its FORM. */
#define TW_PP_FIELD(part_and_type, field) TW_PP_CALL(TW_PP_FIELD_AS, TW_PP_UNPACK part_and_type, TW_PP_SHAPE_OF(field), field)
#define TW_PP_FIELD_AS(part, T, shape, field) TW_PP_FIELD_##shape(part, T, field)
#define TW_PP_FIELD_1(part, T, field) TW_PP_APPLY(part##_PLAIN, T, TW_PP_UNPACK field)
#define TW_PP_FIELD_2(part, T, field) TW_PP_APPLY(TW_PP_JOIN(part, TW_PP_WAY_OF field), T, TW_PP_UNPACK field)
#define TW_PP_FIELD_3(part, T, field) TW_PP_APPLY(TW_PP_JOIN(part, TW_PP_LONG_WAY_OF field), T, TW_PP_UNPACK field)
#define TW_PP_FIELD_WRONG(part, T, field) part##_WRONG(T, field)
#define TW_PP_APPLY(macro, ...) macro(__VA_ARGS__)

#define TW_PP_WAY_OF(f, word) TW_PP_SECOND(TW_PP_WAY_##word, _NESTED, ~)
#define TW_PP_WAY_TW_BITS ~, _BITS
#define TW_PP_WAY_TW_BYTES ~, _BYTES
#define TW_PP_LONG_WAY_OF(f, Enum, word) TW_PP_SECOND(TW_PP_LONG_WAY_##word, _WRONG, ~)
#define TW_PP_LONG_WAY_TW_BITS ~, _ENUM_BITS

#define TW_PP_BEFORE_PLAIN(T, f) \
    TW_PP_ASSERT(!TW_PP_IS_BITS(T, f), #T "." #f " is a bit-field: write (" #f ", TW_BITS)"); \
    TW_PP_LEVELS(T, f) \
    TW_PP_ASSERT(TW_PP_KIND(T, f) != TW_FIELD_NESTED, #T "." #f " is no number, bool, entity or text. For a struct or " \
        "an enum, declare it by TW_STRUCT or TW_ENUM and write (" #f ", ItsType). For plain bytes, write (" #f \
        ", TW_BYTES). A pointer cannot be a field: keep an entity or an index");
#define TW_PP_BEFORE_NESTED(T, f, Nested) TW_PP_LEVELS(T, f)
#define TW_PP_BEFORE_BYTES(T, f, word)
#define TW_PP_BEFORE_BITS(T, f, word) \
    static inline bool tw_pp_fill_##T##_##f(void *tw_zeros) { \
        T *tw_value = (T *)tw_zeros; \
        tw_value->f = TW_PP_CAST_LIKE(tw_value->f, (long long)tw_value->f - 1); \
        return !(tw_value->f > TW_PP_CAST_LIKE(tw_value->f, 0)); \
    }
#define TW_PP_BEFORE_ENUM_BITS(T, f, Enum, word) TW_PP_BEFORE_BITS(T, f, word)
#define TW_PP_BEFORE_WRONG(T, ...) TW_PP_ERROR(T has the field __VA_ARGS__: write each field in its own parentheses as \
    (name), (name, ItsType), (name, TW_BYTES), (name, TW_BITS) or (name, ItsEnum, TW_BITS))

#define TW_PP_FIELDS_PLAIN(T, f) {#f, TW_PP_KIND(T, f), NULL, \
    offsetof(T, f), /* For a bit-field, write (name, TW_BITS). */ \
    sizeof(TW_PP_LEVEL(T, f, 0)), 0},
#define TW_PP_FIELDS_NESTED(T, f, Nested) {#f, TW_FIELD_NESTED, \
    &Nested##_type, /* Declare a field's type before it, by TW_STRUCT or TW_ENUM. */ \
    offsetof(T, f), sizeof(TW_PP_LEVEL(T, f, 0)), 0},
#define TW_PP_FIELDS_BYTES(T, f, word) {#f, TW_FIELD_U8, NULL, offsetof(T, f), sizeof(((T *)0)->f), 0},
#define TW_PP_FIELDS_BITS(T, f, word) {#f, TW_PP_BITS_KIND(T, f), NULL, 0, 0, 0},
#define TW_PP_FIELDS_ENUM_BITS(T, f, Enum, word) {#f, TW_FIELD_NESTED, &Enum##_type, 0, 0, 0},
#define TW_PP_FIELDS_WRONG(T, ...) {NULL, TW_FIELD_U8, NULL, 0, 0, 0},

#define TW_PP_FORMS_PLAIN(T, f) {{TW_PP_DIMENSION(T, f, 0, 1), TW_PP_DIMENSION(T, f, 1, 2), \
    TW_PP_DIMENSION(T, f, 2, 3), TW_PP_DIMENSION(T, f, 3, 4)}, 0, 0, NULL},
#define TW_PP_FORMS_NESTED(T, f, Nested) {{TW_PP_LENGTH_AT(T, f, 0, 1), TW_PP_LENGTH_AT(T, f, 1, 2), \
    TW_PP_LENGTH_AT(T, f, 2, 3), TW_PP_LENGTH_AT(T, f, 3, 4)}, 0, 0, NULL},
#define TW_PP_FORMS_BYTES(T, ...) {{0, 0, 0, 0}, 0, 0, NULL},
#define TW_PP_FORMS_BITS(T, f, ...) {{0, 0, 0, 0}, 0, 0, tw_pp_fill_##T##_##f},
#define TW_PP_FORMS_ENUM_BITS TW_PP_FORMS_BITS
#define TW_PP_FORMS_WRONG TW_PP_FORMS_BYTES

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
