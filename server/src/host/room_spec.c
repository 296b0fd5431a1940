/* Checks what a room is asked to be, whether a player, an operator or a file in the data folder asks. */
#include <string.h>
#include <tickwire/room.h>

#include "base/escape.h"
#include "host/state.h"

enum { MAX_CODE = 64, MAX_PARAMETERS = 64, MAX_PARAMETER_BYTES = 4096 };

/* No escape saves a slash or a name of dots from the browsers and proxies that tidy a path. */
static bool is_name(const char *name) {
    for (const char *at = name; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == 0x7F || *at == '/') return false;
    }
    return *name && strlen(name) <= TW_MAX_ROOM_NAME && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

bool tw_room_escape_name(const char *name, char escaped[TW_ESCAPED_ROOM_NAME_SIZE], tw_problem *problem) {
    if (!is_name(name))
        return tw_problem_fail(problem, TW_FAULT_INVALID,
                               "a room's name has 1 to %d bytes, without a slash or a control character, and is "
                               "neither '.' nor '..'",
                               TW_MAX_ROOM_NAME);
    tw_bytes text = {0};
    tw_escape_append(&text, name);
    bool is_whole = !text.failed;
    if (is_whole) memcpy(escaped, text.data, text.size + 1);
    tw_bytes_free(&text);
    return is_whole || tw_problem_fail_memory(problem);
}

/* The text of a string that has no NUL within it, and fits `size` bytes with the one at its end. */
static const char *read_text(const tw_value *value, size_t size) {
    const char *text = tw_value_text(value);
    return text && strlen(text) == tw_value_count(value) && strlen(text) < size ? text : NULL;
}

static bool is_absent(const tw_value *value) { return !value || tw_value_kind_of(value) == TW_VALUE_NULL; }

bool tw_room_check_properties(const tw_value *properties, tw_problem *problem) {
    const tw_room_property *limits = NULL;
    if (is_absent(properties)) return true;
    if (tw_value_kind_of(properties) != TW_VALUE_MAP || tw_value_count(properties) > TW_MAX_ROOM_PROPERTIES)
        return tw_problem_fail(problem, TW_FAULT_INVALID, "`properties` is a map of up to %d strings",
                               TW_MAX_ROOM_PROPERTIES);
    for (size_t i = 0; i < tw_value_count(properties); i++) {
        const char *key = tw_value_key_at(properties, i);
        if (*key && strlen(key) < sizeof limits->key && read_text(tw_value_at(properties, i), sizeof limits->value))
            continue;
        return tw_problem_fail(problem, TW_FAULT_INVALID,
                               "the property '%.64s' needs a key of 1 to %zu bytes, and a string of up to %zu", key,
                               sizeof limits->key - 1, sizeof limits->value - 1);
    }
    return true;
}

/* Each becomes a string, as --set has them. */
static bool put_parameters(const tw_value *given, tw_value *map, tw_problem *problem) {
    if (tw_value_count(given) > MAX_PARAMETERS)
        return tw_problem_fail(problem, TW_FAULT_LIMIT, "a room has at most %d parameters", MAX_PARAMETERS);
    for (size_t i = 0; map && tw_value_kind_of(given) == TW_VALUE_MAP && i < tw_value_count(given); i++) {
        const char *key = tw_value_key_at(given, i);
        const tw_value *value = tw_value_at(given, i);
        tw_bytes json = {0};
        if (!tw_value_text(value)) tw_codec_encode(value, TW_ENCODING_JSON, &json);
        const char *text = json.data ? (const char *)json.data : read_text(value, MAX_PARAMETER_BYTES);
        bool fits = *key && !strchr(key, '=') && text && strlen(key) + strlen(text) < MAX_PARAMETER_BYTES;
        if (fits) tw_value_put_string(map, key, text);
        tw_bytes_free(&json);
        if (!fits)
            return tw_problem_fail(problem, TW_FAULT_INVALID,
                                   "the parameter '%.64s' needs a name without '=', and under %d bytes in all", key,
                                   MAX_PARAMETER_BYTES);
    }
    return true;
}

static bool fill(const tw_host *host, const tw_value *wanted, tw_value *spec, tw_problem *problem) {
    const tw_value *properties = tw_value_get(wanted, "properties"), *code = tw_value_get(wanted, "code");
    if (!tw_room_check_properties(properties, problem)) return false;
    if (!is_absent(code) && !(read_text(code, MAX_CODE + 1) && *tw_value_text(code)))
        return tw_problem_fail(problem, TW_FAULT_INVALID, "`code` is a string of 1 to %d bytes", MAX_CODE);
    uint32_t most = host->desc.limits.room_players;
    uint64_t seats = tw_value_get_uint(wanted, "seats", most);

    tw_value_put_uint(spec, "seats", seats && seats < most ? seats : most);
    if (is_absent(properties)) tw_value_put_map(spec, "properties");
    else tw_value_put(spec, "properties", tw_value_copy(tw_value_document(spec), properties));
    tw_value_put_string(spec, "code", tw_value_text(code));
    bool is_exclusive = tw_value_get_bool(wanted, "exclusive", false);
    tw_value_put_bool(spec, "exclusive", is_exclusive);
    tw_value_put_bool(spec, "private", is_exclusive || !is_absent(code) || tw_value_get_bool(wanted, "private", false));
    return put_parameters(tw_value_get(wanted, "parameters"), tw_value_put_map(spec, "parameters"), problem);
}

tw_value *tw_room_spec_create(const tw_host *host, const tw_room_kind *kind, const tw_value *wanted,
                              tw_problem *problem) {
    tw_document *document = tw_document_create(0);
    tw_value *spec = tw_value_map(document);
    tw_value_put_string(spec, "kind", kind->name);
    if (spec && fill(host, wanted, spec, problem) && !tw_document_failed(document)) return spec;
    tw_problem_fail_memory(problem);
    tw_document_destroy(document);
    return NULL;
}
