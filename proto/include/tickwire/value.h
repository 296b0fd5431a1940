/* The value tree that both encodings, JSON and MessagePack, decode to and encode from.
 *
 * Values live in a document and are freed with it. Building needs no error checks along the way: when memory or the
 * document's budget runs out, a function returns NULL, every function accepts NULL, and tw_document_failed says so at
 * the end. Reading is as forgiving: NULL reads as a null value. One thread at a time may build in a document. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef TW_API
#define TW_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The owner of any number of values. */
typedef struct tw_document tw_document;
/* A node of the tree. */
typedef struct tw_value tw_value;

typedef enum tw_value_kind {
    TW_VALUE_NULL,
    TW_VALUE_BOOL,
    TW_VALUE_INT,    /* Fits int64_t. Beyond 2^53 - 1 either way, it is encoded as a decimal string. */
    TW_VALUE_UINT,   /* Above INT64_MAX; smaller numbers are always TW_VALUE_INT. */
    TW_VALUE_F32,    /* JSON gets the shortest digits that read back as the same float. */
    TW_VALUE_F64,    /* JSON gets the shortest digits that read back as the same double. */
    TW_VALUE_STRING, /* UTF-8. The encoders write U+FFFD for a byte that is not. */
    TW_VALUE_BINARY, /* Base64 text in JSON. */
    TW_VALUE_ARRAY,
    TW_VALUE_MAP, /* String keys, kept in the order in which they were put. */
} tw_value_kind;

/* ---- Documents ---- */

/* An empty document that may grow to `max_bytes` (0: no limit). NULL when out of memory. */
TW_API tw_document *tw_document_create(size_t max_bytes);
/* Frees the document and all of its values. */
TW_API void tw_document_destroy(tw_document *document);
/* Whether an allocation has failed, so that the tree lacks something. */
TW_API bool tw_document_failed(const tw_document *document);
/* The bytes of memory that the document holds. */
TW_API size_t tw_document_size(const tw_document *document);

/* ---- Making values. Text and bytes are copied. ---- */

TW_API tw_value *tw_value_null(tw_document *document);
TW_API tw_value *tw_value_bool(tw_document *document, bool truth);
TW_API tw_value *tw_value_int(tw_document *document, int64_t number);
TW_API tw_value *tw_value_uint(tw_document *document, uint64_t number);
TW_API tw_value *tw_value_f32(tw_document *document, float number);
TW_API tw_value *tw_value_f64(tw_document *document, double number);
/* A string, or null if `text` is NULL. */
TW_API tw_value *tw_value_string(tw_document *document, const char *text);
/* A string of `size` bytes, which need no terminator. */
TW_API tw_value *tw_value_string_sized(tw_document *document, const char *text, size_t size);
/* A string made as by printf. */
TW_API tw_value *tw_value_format(tw_document *document, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* A copy of `size` bytes. */
TW_API tw_value *tw_value_binary(tw_document *document, const void *bytes, size_t size);
TW_API tw_value *tw_value_array(tw_document *document);
TW_API tw_value *tw_value_map(tw_document *document);
/* A deep copy of a value from any document. */
TW_API tw_value *tw_value_copy(tw_document *document, const tw_value *value);
/* The same, but an integer is encoded as a number however large it is: for giving a peer its own number back. */
TW_API tw_value *tw_value_copy_verbatim(tw_document *document, const tw_value *value);
/* The document of an array or a map; NULL for other kinds. */
TW_API tw_document *tw_value_document(const tw_value *container);

/* ---- Filling arrays and maps. An item must live as long as its container. ---- */

/* Appends `item` to an array, and returns it. */
TW_API tw_value *tw_value_push(tw_value *array, tw_value *item);
/* Appends a member to a map, and returns `item`. The key is copied, and must not be in the map yet. */
TW_API tw_value *tw_value_put(tw_value *map, const char *key, tw_value *item);
/* Appends a member of `size` zeroed bytes, aligned to 8, and returns them for the caller to fill. */
TW_API void *tw_value_put_binary(tw_value *map, const char *key, size_t size);

/* Shorthands that make the item in the container's own document. */
static inline tw_value *tw_value_put_null(tw_value *map, const char *key) {
    return tw_value_put(map, key, tw_value_null(tw_value_document(map)));
}
static inline tw_value *tw_value_put_bool(tw_value *map, const char *key, bool truth) {
    return tw_value_put(map, key, tw_value_bool(tw_value_document(map), truth));
}
static inline tw_value *tw_value_put_int(tw_value *map, const char *key, int64_t number) {
    return tw_value_put(map, key, tw_value_int(tw_value_document(map), number));
}
static inline tw_value *tw_value_put_uint(tw_value *map, const char *key, uint64_t number) {
    return tw_value_put(map, key, tw_value_uint(tw_value_document(map), number));
}
static inline tw_value *tw_value_put_f64(tw_value *map, const char *key, double number) {
    return tw_value_put(map, key, tw_value_f64(tw_value_document(map), number));
}
static inline tw_value *tw_value_put_string(tw_value *map, const char *key, const char *text) {
    return tw_value_put(map, key, tw_value_string(tw_value_document(map), text));
}
static inline tw_value *tw_value_put_array(tw_value *map, const char *key) {
    return tw_value_put(map, key, tw_value_array(tw_value_document(map)));
}
static inline tw_value *tw_value_put_map(tw_value *map, const char *key) {
    return tw_value_put(map, key, tw_value_map(tw_value_document(map)));
}
static inline tw_value *tw_value_push_uint(tw_value *array, uint64_t number) {
    return tw_value_push(array, tw_value_uint(tw_value_document(array), number));
}
static inline tw_value *tw_value_push_string(tw_value *array, const char *text) {
    return tw_value_push(array, tw_value_string(tw_value_document(array), text));
}
static inline tw_value *tw_value_push_map(tw_value *array) {
    return tw_value_push(array, tw_value_map(tw_value_document(array)));
}

/* ---- Reading ---- */

TW_API tw_value_kind tw_value_kind_of(const tw_value *value);
/* The kind in words, for messages: "an integer", "a map". */
TW_API const char *tw_value_kind_name(tw_value_kind kind);
/* The items of an array, the members of a map, or the bytes of a string or a binary; otherwise 0. */
TW_API size_t tw_value_count(const tw_value *value);
/* An array's item or a map's member, by position; NULL past the end. */
TW_API const tw_value *tw_value_at(const tw_value *container, size_t index);
/* The key of a map's member, by position; NULL past the end. */
TW_API const char *tw_value_key_at(const tw_value *map, size_t index);
/* A map's member, found by a linear search; NULL if there is none. */
TW_API const tw_value *tw_value_get(const tw_value *map, const char *key);
/* A string's text, with a terminator; NULL for other kinds. Decoded strings never contain a NUL. */
TW_API const char *tw_value_text(const tw_value *value);
/* A binary's bytes, aligned to 8; NULL for other kinds. */
TW_API const void *tw_value_bytes(const tw_value *value);

/* Each conversion returns false, and leaves `*out` alone, if the value is absent, of another kind or out of range.
 * An integer may also be a whole float or a decimal string. A float may also be an integer, a decimal integer string,
 * "NaN", "Infinity" or "-Infinity"; it rounds to the nearest, but a finite number never becomes infinite. */
TW_API bool tw_value_to_bool(const tw_value *value, bool *out);
TW_API bool tw_value_to_int(const tw_value *value, int64_t *out);
TW_API bool tw_value_to_uint(const tw_value *value, uint64_t *out);
TW_API bool tw_value_to_f32(const tw_value *value, float *out);
TW_API bool tw_value_to_f64(const tw_value *value, double *out);

/* A map's member, or `fallback` if it is absent or does not convert. */
static inline bool tw_value_get_bool(const tw_value *map, const char *key, bool fallback) {
    tw_value_to_bool(tw_value_get(map, key), &fallback);
    return fallback;
}
static inline int64_t tw_value_get_int(const tw_value *map, const char *key, int64_t fallback) {
    tw_value_to_int(tw_value_get(map, key), &fallback);
    return fallback;
}
static inline uint64_t tw_value_get_uint(const tw_value *map, const char *key, uint64_t fallback) {
    tw_value_to_uint(tw_value_get(map, key), &fallback);
    return fallback;
}
static inline double tw_value_get_f64(const tw_value *map, const char *key, double fallback) {
    tw_value_to_f64(tw_value_get(map, key), &fallback);
    return fallback;
}
static inline const char *tw_value_get_text(const tw_value *map, const char *key, const char *fallback) {
    const char *text = tw_value_text(tw_value_get(map, key));
    return text ? text : fallback;
}

#ifdef __cplusplus
}
#endif
