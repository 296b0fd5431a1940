/* What the files of this folder share: a reader and a writer for each format, and their helpers. */
#pragma once

#include <tickwire/codec.h>

/* The readers may return an incomplete tree if the document fails. */
tw_value *tw_json_read(tw_document *document, const char *text, size_t size, size_t max_elements,
                       tw_codec_error *error);
tw_value *tw_msgpack_read(tw_document *document, const uint8_t *data, size_t size, size_t max_elements,
                          tw_codec_error *error);
void tw_json_write(const tw_value *value, bool indent, tw_bytes *out);
void tw_msgpack_write(const tw_value *value, tw_bytes *out);

/* Appends a finite number with the fewest digits that read back the same, as a float if `narrow`. */
void tw_json_write_float(double number, bool narrow, tw_bytes *out);
/* Appends an integer's decimal digits. */
void tw_json_write_digits(uint64_t number, tw_bytes *out);

/* Each sets the error, and returns false. */
bool tw_codec_fail(tw_codec_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool tw_codec_fail_depth(tw_codec_error *error);
bool tw_codec_fail_elements(tw_codec_error *error, size_t max_elements);

/* Makes room for `size` more bytes and a NUL, and returns where they go; NULL when out of memory. */
uint8_t *tw_bytes_reserve(tw_bytes *bytes, size_t size);

/* How many of the first bytes of `text` are valid UTF-8. */
size_t tw_utf8_valid_prefix(const char *text, size_t size);
/* Appends `text` with U+FFFD in place of each invalid byte. */
void tw_utf8_repair(const char *text, size_t size, tw_bytes *out);
