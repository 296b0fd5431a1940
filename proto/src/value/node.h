/* The layout of a value, for this folder and for the encoders, which walk it directly. */
#pragma once

#include <tickwire/value.h>

/* The largest integer that a double, and so JavaScript, holds without doubt. */
#define TW_VALUE_SAFE_INTEGER INT64_C(9007199254740991)

typedef struct tw_value_entry {
    const char *key; /* NULL in an array. */
    const tw_value *item;
} tw_value_entry;

struct tw_value {
    uint8_t kind;   /* A tw_value_kind. */
    bool verbatim;  /* An integer that is never encoded as a string. */
    uint32_t count; /* Entries or bytes. */
    union {
        bool truth;
        int64_t integer;
        uint64_t unsigned_integer;
        float f32;
        double f64;
        const char *bytes;
        tw_value_entry *entries;
    };
};

/* `size` bytes aligned to 8, or NULL after marking the document as failed. */
void *tw_document_allocate(tw_document *document, size_t size);
