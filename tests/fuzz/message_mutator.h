/* How the input of messages.c divides into messages, and a mutator that keeps them well formed. Changing bytes alone
 * would nearly always end in the decoder, and seldom reach a method. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/codec.h>

enum { MAX_MESSAGES = 12 };

typedef struct message {
    const uint8_t *data;
    size_t size;
    tw_encoding encoding;
} message;

/* A message is JSON and ends with a line break, or is MessagePack and ends with 0xC1, which starts no value. */
static size_t split_messages(const uint8_t *data, size_t size, message messages[MAX_MESSAGES]) {
    size_t count = 0;
    for (size_t at = 0; at < size && count < MAX_MESSAGES; at += messages[count++].size + 1) {
        bool json = data[at] < 0x80;
        const uint8_t *end = memchr(data + at, json ? '\n' : 0xC1, size - at);
        messages[count] = (message){data + at, end ? (size_t)(end - data) - at : size - at,
                                    json ? TW_ENCODING_JSON : TW_ENCODING_MSGPACK};
    }
    return count;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

typedef struct mutator {
    unsigned seed;
    tw_document *document;
    const tw_value *all; /* The input's requests. */
} mutator;

static size_t roll(mutator *state, size_t sides) { return sides ? (size_t)rand_r(&state->seed) % sides : 0; }

static tw_value *mutate_text(mutator *state, const char *text) {
    char changed[200];
    snprintf(changed, sizeof changed, "%s", text);
    size_t size = LLVMFuzzerMutate((uint8_t *)changed, strlen(changed), sizeof changed);
    return tw_value_string_sized(state->document, changed, strnlen(changed, size));
}

/* Some value from within another request, and its key if it has one. */
static const tw_value *borrow(mutator *state, const char **key) {
    const tw_value *value = tw_value_get(tw_value_at(state->all, roll(state, tw_value_count(state->all))), "params");
    while (tw_value_at(value, 0)) {
        size_t index = roll(state, tw_value_count(value));
        if (tw_value_key_at(value, index)) *key = tw_value_key_at(value, index);
        value = tw_value_at(value, index);
        if (roll(state, 2)) break;
    }
    return value;
}

static tw_value *replace(mutator *state, const tw_value *value) {
    static const double numbers[] = {-1,     -0.0,       0.5,    127,    255,  65536, 0x1p31,
                                     0x1p32, 0x1p32 + 1, 0x1p53, 0x1p63, 1e39, NAN};
    const char *key;
    if (tw_value_text(value) && roll(state, 2)) return mutate_text(state, tw_value_text(value));
    switch (roll(state, 7)) {
    case 0: return tw_value_f64(state->document, numbers[roll(state, sizeof numbers / sizeof *numbers)]);
    case 1: return tw_value_uint(state->document, roll(state, 8));
    case 2: return roll(state, 3) ? tw_value_bool(state->document, roll(state, 2)) : tw_value_null(state->document);
    case 3: return roll(state, 2) ? tw_value_map(state->document) : tw_value_array(state->document);
    default: return tw_value_copy(state->document, borrow(state, &key));
    }
}

static void add(tw_value *container, const char *key, tw_value *item) {
    if (tw_value_kind_of(container) == TW_VALUE_ARRAY) tw_value_push(container, item);
    else if (!tw_value_get(container, key)) tw_value_put(container, key, item);
}

/* A copy with one thing in it replaced, dropped or added. */
static tw_value *mutate(mutator *state, const tw_value *value) {
    tw_value_kind kind = tw_value_kind_of(value);
    if (kind < TW_VALUE_ARRAY || !roll(state, 12)) return replace(state, value);
    tw_value *copy = kind == TW_VALUE_MAP ? tw_value_map(state->document) : tw_value_array(state->document);
    size_t count = tw_value_count(value), chosen = roll(state, count + 1);
    bool request = tw_value_get(value, "params") && roll(state, 10);
    for (size_t i = 0; i < count; i++) {
        const char *key = tw_value_key_at(value, i);
        const tw_value *item = tw_value_at(value, i);
        if (request ? strcmp(key, "params") != 0 : i != chosen) add(copy, key, tw_value_copy(state->document, item));
        else if (request || roll(state, 8)) add(copy, key, mutate(state, item));
    }
    if (chosen == count && !request) {
        const char *key = "";
        tw_value *item = tw_value_copy(state->document, borrow(state, &key));
        add(copy, roll(state, 3) ? key : tw_value_text(mutate_text(state, key)), item);
    }
    return copy;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    mutator state = {.seed = seed};
    if (!roll(&state, 4)) return LLVMFuzzerMutate(data, size, max_size);

    state.document = tw_document_create(0);
    tw_value *all = tw_value_array(state.document);
    state.all = all;
    message messages[MAX_MESSAGES];
    size_t count = split_messages(data, size, messages);
    for (const message *one = messages; one < messages + count; one++) {
        tw_value_push(all, tw_codec_decode(state.document, one->encoding, one->data, one->size, 0, NULL));
    }

    tw_bytes out = {0};
    count = tw_value_count(all);
    bool json = roll(&state, 2);
    for (size_t i = 0, chosen = roll(&state, count); i < count; i++) {
        const tw_value *request = tw_value_at(all, i == chosen && !roll(&state, 6) ? roll(&state, count) : i);
        tw_codec_encode(i == chosen ? mutate(&state, request) : request, json ? TW_ENCODING_JSON : TW_ENCODING_MSGPACK,
                        &out);
        tw_bytes_append(&out, json ? "\n" : "\xC1", 1);
    }
    bool usable = out.size && out.size <= max_size;
    size = usable ? out.size : LLVMFuzzerMutate(data, size, max_size);
    if (usable) memcpy(data, out.data, size);
    tw_bytes_free(&out);
    tw_document_destroy(state.document);
    return size;
}
