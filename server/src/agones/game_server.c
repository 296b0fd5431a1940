/* Reads the JSON of the SDK's message GameServer. */
#include "agones/game_server.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *text_of(const json_t *value) { return json_is_string(value) ? json_string_value(value) : ""; }

static json_t *all_annotations(const json_t *game_server) {
    return json_object_get(json_object_get(game_server, "object_meta"), "annotations");
}

const char *tw_game_server_state(const json_t *game_server) {
    return text_of(json_object_get(json_object_get(game_server, "status"), "state"));
}

const char *tw_game_server_last_allocated(const json_t *game_server) {
    return text_of(json_object_get(all_annotations(game_server), "agones.dev/last-allocated"));
}

/* Its integers come as strings, and a zero may be left out. */
int64_t tw_game_server_counter(const json_t *game_server, const char *counter, const char *member) {
    const json_t *found = json_object_get(json_object_get(json_object_get(game_server, "status"), "counters"), counter);
    return json_is_object(found) ? strtoll(text_of(json_object_get(found, member)), NULL, 10) : -1;
}

json_t *tw_game_server_annotations(const json_t *game_server) {
    json_t *all = all_annotations(game_server), *annotations = json_object(), *value;
    const char *key;
    json_object_foreach(all, key, value) {
        if (json_is_string(value) && !strstr(key, "agones.dev/")) json_object_set(annotations, key, value);
    }
    return annotations;
}

static int compare_keys(const void *left, const void *right) {
    return strcmp(((const tw_annotation *)left)->key, ((const tw_annotation *)right)->key);
}

tw_allocation *tw_allocation_create(json_t *annotations, const tw_logger *logger) {
    tw_allocation *allocation = calloc(1, sizeof *allocation);
    if (!allocation) return NULL;
    const char *key;
    json_t *value;
    json_object_foreach(annotations, key, value) {
        tw_annotation *next = allocation->annotations + allocation->count;
        if (allocation->count == TW_MAX_ANNOTATIONS || strlen(key) >= sizeof next->key ||
            json_string_length(value) >= sizeof next->value) {
            tw_logger_write(logger, TW_VERBOSITY_WARN,
                            "agones: left out the annotation %.200s: a game gets %d, with keys of up to %zu bytes and "
                            "values of up to %zu",
                            key, TW_MAX_ANNOTATIONS, sizeof next->key - 1, sizeof next->value - 1);
            continue;
        }
        snprintf(next->key, sizeof next->key, "%s", key);
        snprintf(next->value, sizeof next->value, "%s", json_string_value(value));
        allocation->count++;
    }
    qsort(allocation->annotations, allocation->count, sizeof(tw_annotation), compare_keys);
    return allocation;
}
