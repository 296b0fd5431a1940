/* Values from JSON and back, for tests to compare as text. */
#pragma once

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>
#include <tickwire/codec.h>

static tw_document *document;

static void create_document(void) { document = tw_document_create(0); }

static void destroy_document(void) { tw_document_destroy(document); }

static inline tw_value *parse(const char *json) {
    tw_codec_error error;
    tw_value *value = tw_codec_decode(document, TW_ENCODING_JSON, json, strlen(json), 0, &error);
    cr_assert_not_null(value, "%s: %s", json, error.message);
    return value;
}

static inline const char *print(const tw_value *value) {
    tw_bytes json = {0};
    cr_assert(tw_codec_encode(value, TW_ENCODING_JSON, &json));
    const char *text = tw_value_text(tw_value_string(document, (const char *)json.data));
    tw_bytes_free(&json);
    return text;
}

/* What the other end of the wire would get. NULL if it could not read it. */
static inline tw_value *send_through(const tw_value *value, tw_encoding encoding) {
    tw_bytes bytes = {0};
    tw_codec_encode(value, encoding, &bytes);
    tw_value *received = tw_codec_decode(document, encoding, bytes.data, bytes.size, 0, NULL);
    tw_bytes_free(&bytes);
    return received;
}
