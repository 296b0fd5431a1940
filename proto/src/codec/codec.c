/* The codecs' public face, and the errors that both readers give. */
#include <stdarg.h>
#include <stdio.h>

#include "codec/formats.h"

bool tw_codec_fail(tw_codec_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool tw_codec_fail_depth(tw_codec_error *error) {
    error->limit = true;
    return tw_codec_fail(error, "nesting is deeper than the limit of %d levels", TW_CODEC_MAX_DEPTH);
}

bool tw_codec_fail_elements(tw_codec_error *error, size_t max_elements) {
    error->limit = true;
    return tw_codec_fail(error, "there are more values than the limit of %zu elements", max_elements);
}

bool tw_codec_encode(const tw_value *value, tw_encoding encoding, tw_bytes *out) {
    if (encoding == TW_ENCODING_JSON) tw_json_write(value, false, out);
    else tw_msgpack_write(value, out);
    return !out->failed;
}

bool tw_codec_encode_indented(const tw_value *value, tw_bytes *out) {
    tw_json_write(value, true, out);
    return !out->failed;
}

tw_value *tw_codec_decode(tw_document *document, tw_encoding encoding, const void *data, size_t size,
                          size_t max_elements, tw_codec_error *error) {
    tw_codec_error unwanted;
    if (!error) error = &unwanted;
    *error = (tw_codec_error){0};
    if (!size) {
        error->line = error->column = encoding == TW_ENCODING_JSON;
        tw_codec_fail(error, "the input is empty");
        return NULL;
    }
    if (!max_elements) max_elements = SIZE_MAX;
    tw_value *value = encoding == TW_ENCODING_JSON ? tw_json_read(document, data, size, max_elements, error)
                                                   : tw_msgpack_read(document, data, size, max_elements, error);
    if (!tw_document_failed(document)) return value;
    error->limit = true;
    tw_codec_fail(error, "out of memory");
    return NULL;
}
