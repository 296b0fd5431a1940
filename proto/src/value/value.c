/* Making values, filling containers and looking into them. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "value/node.h"

/* Only arrays and maps pay for what growing needs. */
typedef struct container_node {
    tw_value value;
    tw_document *document;
    size_t capacity;
} container_node;

static bool is_container(const tw_value *value) {
    return value && (value->kind == TW_VALUE_ARRAY || value->kind == TW_VALUE_MAP);
}

static tw_value *make(tw_document *document, tw_value initial) {
    tw_value *value = tw_document_allocate(document, sizeof *value);
    if (value) *value = initial;
    return value;
}

tw_value *tw_value_null(tw_document *document) { return make(document, (tw_value){.kind = TW_VALUE_NULL}); }

tw_value *tw_value_bool(tw_document *document, bool truth) {
    return make(document, (tw_value){.kind = TW_VALUE_BOOL, .truth = truth});
}

tw_value *tw_value_int(tw_document *document, int64_t number) {
    return make(document, (tw_value){.kind = TW_VALUE_INT, .integer = number});
}

tw_value *tw_value_uint(tw_document *document, uint64_t number) {
    if (number <= INT64_MAX) return tw_value_int(document, (int64_t)number);
    return make(document, (tw_value){.kind = TW_VALUE_UINT, .unsigned_integer = number});
}

tw_value *tw_value_f32(tw_document *document, float number) {
    return make(document, (tw_value){.kind = TW_VALUE_F32, .f32 = number});
}

tw_value *tw_value_f64(tw_document *document, double number) {
    return make(document, (tw_value){.kind = TW_VALUE_F64, .f64 = number});
}

/* A string or a binary, whose `size` bytes the caller fills through `*bytes`. */
static tw_value *make_bytes(tw_document *document, tw_value_kind kind, size_t size, char **bytes) {
    *bytes = tw_document_allocate(document, size < SIZE_MAX ? size + 1 : size);
    if (!*bytes) return NULL;
    (*bytes)[size] = '\0';
    return make(document, (tw_value){.kind = kind, .count = (uint32_t)size, .bytes = *bytes});
}

static tw_value *copy_bytes(tw_document *document, tw_value_kind kind, const void *source, size_t size) {
    char *bytes;
    tw_value *value = make_bytes(document, kind, size, &bytes);
    if (value && size) memcpy(bytes, source, size);
    return value;
}

tw_value *tw_value_string(tw_document *document, const char *text) {
    return text ? copy_bytes(document, TW_VALUE_STRING, text, strlen(text)) : tw_value_null(document);
}

tw_value *tw_value_string_sized(tw_document *document, const char *text, size_t size) {
    return copy_bytes(document, TW_VALUE_STRING, text, size);
}

tw_value *tw_value_format(tw_document *document, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *text;
    tw_value *value = make_bytes(document, TW_VALUE_STRING, size, &text);
    if (!value) return NULL;
    va_start(arguments, format);
    vsnprintf(text, size + 1, format, arguments);
    va_end(arguments);
    return value;
}

tw_value *tw_value_binary(tw_document *document, const void *bytes, size_t size) {
    return copy_bytes(document, TW_VALUE_BINARY, bytes, size);
}

static tw_value *make_container(tw_document *document, tw_value_kind kind) {
    container_node *node = tw_document_allocate(document, sizeof *node);
    if (!node) return NULL;
    *node = (container_node){.value = {.kind = kind, .entries = NULL}, .document = document};
    return &node->value;
}

tw_value *tw_value_array(tw_document *document) { return make_container(document, TW_VALUE_ARRAY); }

tw_value *tw_value_map(tw_document *document) { return make_container(document, TW_VALUE_MAP); }

tw_document *tw_value_document(const tw_value *container) {
    return is_container(container) ? ((const container_node *)container)->document : NULL;
}

static tw_value *append(tw_value *container, const char *key, tw_value *item) {
    container_node *node = (container_node *)container;
    if (container->count == node->capacity) {
        size_t capacity = node->capacity ? 2 * node->capacity : 4;
        tw_value_entry *entries = tw_document_allocate(node->document, capacity * sizeof *entries);
        if (!entries) return NULL;
        if (container->count) memcpy(entries, container->entries, container->count * sizeof *entries);
        container->entries = entries;
        node->capacity = capacity;
    }
    container->entries[container->count++] = (tw_value_entry){key, item};
    return item;
}

tw_value *tw_value_push(tw_value *array, tw_value *item) {
    return item && tw_value_kind_of(array) == TW_VALUE_ARRAY ? append(array, NULL, item) : NULL;
}

tw_value *tw_value_put(tw_value *map, const char *key, tw_value *item) {
    if (!item || !key || tw_value_kind_of(map) != TW_VALUE_MAP) return NULL;
    size_t size = strlen(key) + 1;
    char *copy = tw_document_allocate(tw_value_document(map), size);
    return copy ? append(map, memcpy(copy, key, size), item) : NULL;
}

void *tw_value_put_binary(tw_value *map, const char *key, size_t size) {
    char *bytes;
    if (!tw_value_put(map, key, make_bytes(tw_value_document(map), TW_VALUE_BINARY, size, &bytes))) return NULL;
    return memset(bytes, 0, size);
}

tw_value *tw_value_copy(tw_document *document, const tw_value *value) {
    if (!value) return tw_value_null(document);
    if (value->kind == TW_VALUE_STRING || value->kind == TW_VALUE_BINARY) {
        return copy_bytes(document, value->kind, value->bytes, value->count);
    }
    if (!is_container(value)) return make(document, *value);

    tw_value *copy = make_container(document, value->kind);
    for (uint32_t i = 0; copy && i < value->count; i++) {
        tw_value *item = tw_value_copy(document, value->entries[i].item);
        if (value->kind == TW_VALUE_MAP) tw_value_put(copy, value->entries[i].key, item);
        else tw_value_push(copy, item);
    }
    return copy;
}

tw_value *tw_value_copy_verbatim(tw_document *document, const tw_value *value) {
    tw_value_kind kind = tw_value_kind_of(value);
    if (kind != TW_VALUE_INT && kind != TW_VALUE_UINT) return tw_value_copy(document, value);
    tw_value copy = *value;
    copy.verbatim = true;
    return make(document, copy);
}

tw_value_kind tw_value_kind_of(const tw_value *value) { return value ? (tw_value_kind)value->kind : TW_VALUE_NULL; }

const char *tw_value_kind_name(tw_value_kind kind) {
    switch (kind) {
    case TW_VALUE_NULL: return "null";
    case TW_VALUE_BOOL: return "a boolean";
    case TW_VALUE_INT:
    case TW_VALUE_UINT: return "an integer";
    case TW_VALUE_F32:
    case TW_VALUE_F64: return "a float";
    case TW_VALUE_STRING: return "a string";
    case TW_VALUE_BINARY: return "binary data";
    case TW_VALUE_ARRAY: return "an array";
    case TW_VALUE_MAP: return "a map";
    }
    return "an unknown kind";
}

size_t tw_value_count(const tw_value *value) { return value ? value->count : 0; }

const tw_value *tw_value_at(const tw_value *container, size_t index) {
    return is_container(container) && index < container->count ? container->entries[index].item : NULL;
}

const char *tw_value_key_at(const tw_value *map, size_t index) {
    return is_container(map) && index < map->count ? map->entries[index].key : NULL;
}

const tw_value *tw_value_get(const tw_value *map, const char *key) {
    if (!key || tw_value_kind_of(map) != TW_VALUE_MAP) return NULL;
    for (uint32_t i = 0; i < map->count; i++) {
        if (strcmp(map->entries[i].key, key) == 0) return map->entries[i].item;
    }
    return NULL;
}

const char *tw_value_text(const tw_value *value) {
    return tw_value_kind_of(value) == TW_VALUE_STRING ? value->bytes : NULL;
}

const void *tw_value_bytes(const tw_value *value) {
    return tw_value_kind_of(value) == TW_VALUE_BINARY ? value->bytes : NULL;
}
