/* Macros for the abi.c of each library, which serves binaries that were built against released headers. The three
 * libraries share this file, and it knows the types of none. docs/architecture.md says how a struct grows. */
#pragma once

#include "../include/tickwire/preprocessor_lists.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and lists. */

/* Lists the members that T had in ABI 1, and so defines that struct as `T_1`, with the copies to and from today's T.
 *   (member)                   is the same today
 *   (member, length)           is an array that had this length
 *   (member, length, Struct)   is so many of a struct that was listed before, as an array or, for 1, by itself
 * `size` is what the struct took on a 64-bit machine. */
#define TW_RELEASED(T, size, ...)                                                                    \
    typedef struct __attribute__((may_alias)) {                                                      \
        TW_PP_MAP(TW_RELEASED_MEMBER, (TW_DECLARE_, T), __VA_ARGS__)                                 \
    } T##_1;                                                                                         \
    __attribute__((unused)) static const T *T##_from_1(T *now, const T##_1 *old) {                   \
        if (!old) return NULL;                                                                       \
        TW_PP_MAP(TW_RELEASED_MEMBER, (TW_READ_, T), __VA_ARGS__)                                    \
        return now;                                                                                  \
    }                                                                                                \
    __attribute__((unused)) static T##_1 T##_to_1(T now) {                                           \
        T##_1 old = {0};                                                                             \
        TW_PP_MAP(TW_RELEASED_MEMBER, (TW_WRITE_, T), __VA_ARGS__)                                   \
        return old;                                                                                  \
    }                                                                                                \
    _Static_assert(sizeof(void *) != 8 || sizeof(T##_1) == (size),                                   \
                   "a released member of " #T " changed its size: see 'Growing a public struct' in " \
                   "docs/architecture.md")

/* A pointer to ABI 1's T as one to today's, with zero for what it lacks, until the end of the block. Null stays. */
#define TW_FROM_1(T, old) T##_from_1(&(T){0}, old)

/* Starts the definition of the function that ABI 1 knew by this name. */
#define TW_RELEASED_CALL(result, name, ...)             \
    TW_API result name##_1(__VA_ARGS__) __asm__(#name); \
    result name##_1(__VA_ARGS__)

/* Whether the struct's `reserved` is all zero, as its callers promise. */
#define TW_RESERVED_IS_ZERO(desc) tw_is_zero((desc)->reserved, sizeof(desc)->reserved)

static inline bool tw_is_zero(const void *memory, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (((const unsigned char *)memory)[i]) return false;
    return true;
}

/* clang-format off */
#define TW_RELEASED_MEMBER(job, member) TW_PP_CALL(TW_RELEASED_FORM, TW_PP_UNPACK job, TW_PP_COUNT member, TW_PP_UNPACK member)
#define TW_RELEASED_FORM(job, T, count, ...) job##count(T, __VA_ARGS__)

#define TW_DECLARE_1(T, m) __typeof__(((T *)0)->m) m;
#define TW_DECLARE_2(T, m, length) __typeof__(((T *)0)->m[0]) m[length];
#define TW_DECLARE_3(T, m, length, Struct) Struct##_1 m[length];

#define TW_READ_1(T, m) now->m = old->m;
#define TW_READ_2(T, m, length) _Static_assert(sizeof now->m >= sizeof old->m, #T "." #m " must not shrink"); \
    memcpy(now->m, old->m, sizeof old->m);
#define TW_READ_3(T, m, length, Struct) for (int i = 0; i < (length); i++) Struct##_from_1((Struct *)&now->m + i, &old->m[i]);

#define TW_WRITE_1(T, m) old.m = now.m;
#define TW_WRITE_2(T, m, length) memcpy(old.m, now.m, sizeof old.m);
#define TW_WRITE_3(T, m, length, Struct) for (int i = 0; i < (length); i++) old.m[i] = Struct##_to_1(((Struct *)&now.m)[i]);
/* clang-format on */

/* NOLINTEND(bugprone-macro-parentheses) */
