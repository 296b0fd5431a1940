/* Reads JSON with jansson. A scan goes first: it applies the limits before anything is allocated, and respells the
 * integers that jansson would refuse or change. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "codec/formats.h"

typedef struct scan {
    const char *text;
    size_t size;
    tw_bytes respelled; /* Empty unless something had to change. */
    size_t copied;      /* How much of `text` it covers. */
    size_t strings;     /* The strings so far, keys included: first of the scan, and then of the conversion. */
    tw_bytes quoted;    /* For each that was an integer, that count as a size_t. */
    size_t unquoted;    /* The bytes of that list that the conversion has passed. */
} scan;

static bool is_digit(char character) { return character >= '0' && character <= '9'; }

static bool is_word(char character) {
    bool letter = (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
    return letter || is_digit(character) || character == '-' || character == '+' || character == '.';
}

static bool exceeds(const char *digits, size_t count, const char *limit) {
    size_t limit_count = strlen(limit);
    return count > limit_count || (count == limit_count && memcmp(digits, limit, count) > 0);
}

/* jansson holds integers as int64_t. One that only fits uint64_t passes through it as a string;
 * a larger one (JavaScript prints 1e20 with all its digits) and -0 become floats. */
static void respell_integer(scan *state, size_t start, size_t end) {
    bool negative = state->text[start] == '-';
    const char *digits = state->text + start + negative;
    size_t count = end - start - negative;
    bool minus_zero = negative && count == 1 && digits[0] == '0';
    if (!minus_zero && !exceeds(digits, count, negative ? "9223372036854775808" : "9223372036854775807")) return;
    for (size_t i = 0; i < count; i++) {
        if (!is_digit(digits[i])) return;
    }
    size_t next = end;
    while (next < state->size && strchr(" \t\r\n", state->text[next])) next++;
    if (next < state->size && state->text[next] == ':') return; /* Quotes would make a key of it. */
    bool quoted = !negative && digits[0] != '0' && !exceeds(digits, count, "18446744073709551615");
    tw_bytes_append(&state->respelled, state->text + state->copied, start - state->copied);
    tw_bytes_format(&state->respelled, quoted ? "\"%.*s\"" : "%.*s.0", (int)(end - start), state->text + start);
    state->copied = end;
    if (!quoted) return;
    state->strings++;
    tw_bytes_append(&state->quoted, &state->strings, sizeof state->strings);
}

static void locate(const char *text, size_t offset, tw_codec_error *error) {
    error->line = error->column = 1;
    for (size_t i = 0; i < offset; i++) {
        if (text[i] == '\n') {
            error->line++;
            error->column = 1;
        } else if ((text[i] & 0xC0) != 0x80) {
            error->column++;
        }
    }
}

static bool scan_text(scan *state, size_t max_elements, tw_codec_error *error) {
    const char *text = state->text;
    size_t depth = 0, elements = 0;
    for (size_t at = 0; at < state->size;) {
        size_t start = at++;
        char first = text[start];
        if (first == '"') {
            while (at < state->size && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
            at++;
            state->strings++;
            elements++;
        } else if (is_word(first)) {
            while (at < state->size && is_word(text[at])) at++;
            respell_integer(state, start, at);
            elements++;
        } else if (first == '[' || first == '{') {
            depth++;
            elements++;
        } else if (first == ']' || first == '}') {
            depth -= depth > 0;
        }
        if (depth <= TW_CODEC_MAX_DEPTH && elements <= max_elements) continue;
        locate(text, start, error);
        return elements > max_elements ? tw_codec_fail_elements(error, max_elements) : tw_codec_fail_depth(error);
    }
    if (state->copied) tw_bytes_append(&state->respelled, text + state->copied, state->size - state->copied);
    return !(state->respelled.failed || state->quoted.failed) || tw_codec_fail(error, "out of memory");
}

/* jansson keeps an object's members in order, so strings come here as they came in the text. */
static tw_value *convert_string(scan *state, tw_document *document, const json_t *json) {
    state->strings++;
    bool was_integer = state->unquoted < state->quoted.size &&
                       memcmp(state->quoted.data + state->unquoted, &state->strings, sizeof state->strings) == 0;
    if (!was_integer) return tw_value_string_sized(document, json_string_value(json), json_string_length(json));
    state->unquoted += sizeof state->strings;
    return tw_value_uint(document, strtoull(json_string_value(json), NULL, 10));
}

static tw_value *convert(scan *state, tw_document *document, json_t *json) {
    switch (json_typeof(json)) {
    case JSON_OBJECT: {
        tw_value *map = tw_value_map(document);
        for (void *member = json_object_iter(json); member; member = json_object_iter_next(json, member)) {
            state->strings++;
            tw_value_put(map, json_object_iter_key(member), convert(state, document, json_object_iter_value(member)));
        }
        return map;
    }
    case JSON_ARRAY: {
        tw_value *array = tw_value_array(document);
        for (size_t i = 0; i < json_array_size(json); i++) {
            tw_value_push(array, convert(state, document, json_array_get(json, i)));
        }
        return array;
    }
    case JSON_STRING: return convert_string(state, document, json);
    case JSON_INTEGER: return tw_value_int(document, json_integer_value(json));
    case JSON_REAL: return tw_value_f64(document, json_real_value(json));
    case JSON_TRUE: return tw_value_bool(document, true);
    case JSON_FALSE: return tw_value_bool(document, false);
    case JSON_NULL: break;
    }
    return tw_value_null(document);
}

static void report(const json_error_t *cause, tw_codec_error *error) {
    error->line = cause->line > 1 ? cause->line : 1;
    error->column = cause->column > 1 ? cause->column : 1;
    switch (json_error_code(cause)) {
    case json_error_invalid_utf8: tw_codec_fail(error, "the text is not valid UTF-8"); break;
    case json_error_null_character: tw_codec_fail(error, "a string contains a NUL character"); break;
    default: tw_codec_fail(error, "%s", cause->text); break;
    }
}

tw_value *tw_json_read(tw_document *document, const char *text, size_t size, size_t max_elements,
                       tw_codec_error *error) {
    scan state = {.text = text, .size = size};
    tw_value *value = NULL;
    if (scan_text(&state, max_elements, error)) {
        if (state.copied) {
            text = (const char *)state.respelled.data;
            size = state.respelled.size;
        }
        json_error_t cause;
        json_t *json = json_loadb(text, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &cause);
        state.strings = 0;
        if (json) value = convert(&state, document, json);
        else report(&cause, error);
        json_decref(json);
    }
    tw_bytes_free(&state.respelled);
    tw_bytes_free(&state.quoted);
    return value;
}
