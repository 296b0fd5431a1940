/* Macros over lists of arguments. Nothing here is meant for direct use. */
#pragma once

#define TW_PP_JOIN(a, b) TW_PP_JOIN_(a, b)
#define TW_PP_JOIN_(a, b) a##b
#define TW_PP_UNPACK(...) __VA_ARGS__
#define TW_PP_CALL(macro, ...) macro(__VA_ARGS__)

#define TW_PP_SECOND(...) TW_PP_SECOND_(__VA_ARGS__)
#define TW_PP_SECOND_(first, second, ...) second

/* Stops the compiler with these words. */
#define TW_PP_ERROR(...) TW_PP_PRAGMA(GCC error TW_PP_TEXT(__VA_ARGS__))
#define TW_PP_PRAGMA(...) _Pragma(TW_PP_TEXT(__VA_ARGS__))
#define TW_PP_TEXT(...) #__VA_ARGS__

/* clang-format off */
/* The number of arguments up to 32, or MANY up to 64. */
#define TW_PP_COUNT(...) TW_PP_COUNT_(__VA_ARGS__, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, \
    MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, \
    MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, \
    32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, \
    16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define TW_PP_COUNT_(a64, a63, a62, a61, a60, a59, a58, a57, a56, a55, a54, a53, a52, a51, a50, a49, \
    a48, a47, a46, a45, a44, a43, a42, a41, a40, a39, a38, a37, a36, a35, a34, a33, \
    a32, a31, a30, a29, a28, a27, a26, a25, a24, a23, a22, a21, a20, a19, a18, a17, \
    a16, a15, a14, a13, a12, a11, a10, a9, a8, a7, a6, a5, a4, a3, a2, a1, count, ...) count

/* The length of a list in parentheses if that is 1, 2 or 3; WRONG for another, and for what is no such list. */
#define TW_PP_SHAPE_OF(item) TW_PP_SECOND(TW_PP_SHAPE item, WRONG, ~)
#define TW_PP_SHAPE(...) ~, TW_PP_SHORT(TW_PP_JOIN(TW_PP_SHORT_, TW_PP_COUNT(__VA_ARGS__)), WRONG, ~)
#define TW_PP_SHORT(...) TW_PP_SECOND_(__VA_ARGS__)
#define TW_PP_SHORT_1 ~, 1
#define TW_PP_SHORT_2 ~, 2
#define TW_PP_SHORT_3 ~, 3

/* Expands to m(x, item) for each of up to 32 items. */
#define TW_PP_MAP(m, x, ...) TW_PP_JOIN(TW_PP_MAP_, TW_PP_COUNT(__VA_ARGS__))(m, x, __VA_ARGS__)
#define TW_PP_MAP_MANY(...) TW_PP_ERROR(these macros take up to 32 items: nest a struct, or fill a tw_type by hand)
#define TW_PP_MAP_1(m, x, item) m(x, item)
#define TW_PP_MAP_2(m, x, item, ...) m(x, item) TW_PP_MAP_1(m, x, __VA_ARGS__)
#define TW_PP_MAP_3(m, x, item, ...) m(x, item) TW_PP_MAP_2(m, x, __VA_ARGS__)
#define TW_PP_MAP_4(m, x, item, ...) m(x, item) TW_PP_MAP_3(m, x, __VA_ARGS__)
#define TW_PP_MAP_5(m, x, item, ...) m(x, item) TW_PP_MAP_4(m, x, __VA_ARGS__)
#define TW_PP_MAP_6(m, x, item, ...) m(x, item) TW_PP_MAP_5(m, x, __VA_ARGS__)
#define TW_PP_MAP_7(m, x, item, ...) m(x, item) TW_PP_MAP_6(m, x, __VA_ARGS__)
#define TW_PP_MAP_8(m, x, item, ...) m(x, item) TW_PP_MAP_7(m, x, __VA_ARGS__)
#define TW_PP_MAP_9(m, x, item, ...) m(x, item) TW_PP_MAP_8(m, x, __VA_ARGS__)
#define TW_PP_MAP_10(m, x, item, ...) m(x, item) TW_PP_MAP_9(m, x, __VA_ARGS__)
#define TW_PP_MAP_11(m, x, item, ...) m(x, item) TW_PP_MAP_10(m, x, __VA_ARGS__)
#define TW_PP_MAP_12(m, x, item, ...) m(x, item) TW_PP_MAP_11(m, x, __VA_ARGS__)
#define TW_PP_MAP_13(m, x, item, ...) m(x, item) TW_PP_MAP_12(m, x, __VA_ARGS__)
#define TW_PP_MAP_14(m, x, item, ...) m(x, item) TW_PP_MAP_13(m, x, __VA_ARGS__)
#define TW_PP_MAP_15(m, x, item, ...) m(x, item) TW_PP_MAP_14(m, x, __VA_ARGS__)
#define TW_PP_MAP_16(m, x, item, ...) m(x, item) TW_PP_MAP_15(m, x, __VA_ARGS__)
#define TW_PP_MAP_17(m, x, item, ...) m(x, item) TW_PP_MAP_16(m, x, __VA_ARGS__)
#define TW_PP_MAP_18(m, x, item, ...) m(x, item) TW_PP_MAP_17(m, x, __VA_ARGS__)
#define TW_PP_MAP_19(m, x, item, ...) m(x, item) TW_PP_MAP_18(m, x, __VA_ARGS__)
#define TW_PP_MAP_20(m, x, item, ...) m(x, item) TW_PP_MAP_19(m, x, __VA_ARGS__)
#define TW_PP_MAP_21(m, x, item, ...) m(x, item) TW_PP_MAP_20(m, x, __VA_ARGS__)
#define TW_PP_MAP_22(m, x, item, ...) m(x, item) TW_PP_MAP_21(m, x, __VA_ARGS__)
#define TW_PP_MAP_23(m, x, item, ...) m(x, item) TW_PP_MAP_22(m, x, __VA_ARGS__)
#define TW_PP_MAP_24(m, x, item, ...) m(x, item) TW_PP_MAP_23(m, x, __VA_ARGS__)
#define TW_PP_MAP_25(m, x, item, ...) m(x, item) TW_PP_MAP_24(m, x, __VA_ARGS__)
#define TW_PP_MAP_26(m, x, item, ...) m(x, item) TW_PP_MAP_25(m, x, __VA_ARGS__)
#define TW_PP_MAP_27(m, x, item, ...) m(x, item) TW_PP_MAP_26(m, x, __VA_ARGS__)
#define TW_PP_MAP_28(m, x, item, ...) m(x, item) TW_PP_MAP_27(m, x, __VA_ARGS__)
#define TW_PP_MAP_29(m, x, item, ...) m(x, item) TW_PP_MAP_28(m, x, __VA_ARGS__)
#define TW_PP_MAP_30(m, x, item, ...) m(x, item) TW_PP_MAP_29(m, x, __VA_ARGS__)
#define TW_PP_MAP_31(m, x, item, ...) m(x, item) TW_PP_MAP_30(m, x, __VA_ARGS__)
#define TW_PP_MAP_32(m, x, item, ...) m(x, item) TW_PP_MAP_31(m, x, __VA_ARGS__)
/* clang-format on */
