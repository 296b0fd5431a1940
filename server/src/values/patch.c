/* Decodes values against reflected types, never clamping or cutting one, and writes them to entities. */
#include "values/patch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "values/lookup.h"
#include "values/read.h"
#include "values/schema.h"

/* Of all the buffers in one map. A short message can name many large elements. */
#define MAX_BUFFER_BYTES ((size_t)64 << 20)

typedef struct decoding {
    const tw_decoder *decoder;
    uint8_t *bytes, *given;
    char path[TW_MAX_PATH + TW_MAX_NAME]; /* Of the value in hand; after a failure, of the one at fault. */
    size_t buffer_bytes;
} decoding;

static bool refuse_kind(decoding *state, const char *expected, const tw_value *value) {
    return tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID, "expected %s, not %s", expected,
                           tw_value_kind_name(tw_value_kind_of(value)));
}

static void store(decoding *state, const tw_field_place *leaf, const void *value, size_t size) {
    memcpy(state->bytes + leaf->offset, value, size);
    if (state->given) memset(state->given + leaf->offset, 0xff, leaf->size);
}

static void store_integer(decoding *state, const tw_field_place *leaf, uint64_t bits) {
    switch (leaf->size) {
    case 1: store(state, leaf, &(uint8_t){(uint8_t)bits}, 1); break;
    case 2: store(state, leaf, &(uint16_t){(uint16_t)bits}, 2); break;
    case 4: store(state, leaf, &(uint32_t){(uint32_t)bits}, 4); break;
    default: store(state, leaf, &bits, 8);
    }
}

static bool decode_integer(decoding *state, const tw_field_place *leaf, const tw_value *value) {
    bool is_signed = tw_leaf_is_signed(leaf);
    uint64_t high = UINT64_MAX >> (64 - leaf->size * 8 + is_signed);
    int64_t low = is_signed ? -(int64_t)high - 1 : 0;
    uint64_t positive;
    int64_t negative;
    double number;
    if (tw_value_to_uint(value, &positive) && positive <= high) {
        store_integer(state, leaf, positive);
    } else if (tw_value_to_int(value, &negative) && negative < 0 && negative >= low) {
        store_integer(state, leaf, (uint64_t)negative);
    } else if (tw_value_to_f64(value, &number)) {
        return tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID,
                               "%.15g is out of range: %s takes a whole number from %" PRId64 " to %" PRIu64, number,
                               tw_field_type_name(leaf->kind, leaf->type), low, high);
    } else {
        return refuse_kind(state, "an integer", value);
    }
    return true;
}

static bool decode_float(decoding *state, const tw_field_place *leaf, const tw_value *value) {
    double wide;
    float narrow;
    if (!tw_value_to_f64(value, &wide)) return refuse_kind(state, "a number", value);
    if (leaf->kind == TW_FIELD_F64) {
        store(state, leaf, &wide, sizeof wide);
    } else if (tw_value_to_f32(value, &narrow)) {
        store(state, leaf, &narrow, sizeof narrow);
    } else {
        return tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID, "%g is out of range for f32", wide);
    }
    return true;
}

static bool decode_enum(decoding *state, const tw_field_place *leaf, const tw_value *value) {
    const tw_type *enumeration = leaf->type;
    if (tw_value_text(value)) {
        const tw_constant *constant = tw_lookup_constant(state->decoder->problem, enumeration, tw_value_text(value));
        if (constant) store_integer(state, leaf, (uint64_t)constant->value);
        return constant != NULL;
    }
    int64_t number;
    if (!tw_value_to_int(value, &number)) return refuse_kind(state, "the name of a value", value);
    bool known = state->decoder->any_enum_number;
    for (uint32_t i = 0; i < enumeration->constant_count; i++) known |= enumeration->constants[i].value == number;
    if (known) return decode_integer(state, leaf, value);
    return tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID, "%s has no value %" PRId64, enumeration->name,
                           number);
}

static bool decode_string(decoding *state, const tw_field_place *leaf, const tw_value *value) {
    if (!tw_value_text(value)) return refuse_kind(state, "a string", value);
    size_t length = tw_value_count(value);
    if (length >= leaf->size)
        return tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID,
                               "a string of %zu bytes is too long: the field holds %u", length, leaf->size - 1);
    memset(state->bytes + leaf->offset, 0, leaf->size);
    store(state, leaf, tw_value_text(value), length);
    return true;
}

static bool decode_entity(decoding *state, const tw_field_place *leaf, const tw_value *value) {
    const tw_decoder *decoder = state->decoder;
    tw_entity entity = {0};
    bool good = tw_value_kind_of(value) == TW_VALUE_NULL ||
                (decoder->read_entity ? decoder->read_entity(decoder->context, value, &entity)
                                      : tw_lookup_reference(decoder->problem, decoder->world, value, &entity));
    store(state, leaf, &entity, sizeof entity);
    return good;
}

static bool decode_leaf(decoding *state, const tw_field_place *leaf, const tw_value *value) {
    bool truth;
    switch (leaf->kind) {
    case TW_FIELD_NESTED: return decode_enum(state, leaf, value);
    case TW_FIELD_F32:
    case TW_FIELD_F64: return decode_float(state, leaf, value);
    case TW_FIELD_STRING: return decode_string(state, leaf, value);
    case TW_FIELD_ENTITY: return decode_entity(state, leaf, value);
    case TW_FIELD_BOOL:
        if (!tw_value_to_bool(value, &truth)) return refuse_kind(state, "true or false", value);
        store_integer(state, leaf, truth);
        return true;
    default: return decode_integer(state, leaf, value);
    }
}

static bool decode_place(decoding *state, const tw_field_place *place, const tw_value *value);

/* Decodes a member, or with a NULL name an item, and keeps its name in the path if that fails. */
static bool decode_inner(decoding *state, const char *name, size_t index, const tw_field_place *place,
                         const tw_value *value) {
    size_t length = strlen(state->path);
    if (name) snprintf(state->path + length, sizeof state->path - length, ".%s", name);
    else snprintf(state->path + length, sizeof state->path - length, "[%zu]", index);
    if (!place || !decode_place(state, place, value)) return false;
    state->path[length] = '\0';
    return true;
}

static bool decode_index(decoding *state, const char *key, uint32_t count, size_t *index) {
    *index = strtoul(key, NULL, 10);
    return (*key && !key[strspn(key, "0123456789")] && *index < count) ||
           tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID, "'%.32s' is not an index from 0 to %u", key,
                           count - 1);
}

/* A list gives every item; a map, such as {"2": 7}, gives some. */
static bool decode_array(decoding *state, const tw_field_place *place, const tw_value *value) {
    bool whole = tw_value_kind_of(value) == TW_VALUE_ARRAY;
    if (!whole && tw_value_kind_of(value) != TW_VALUE_MAP) return refuse_kind(state, "an array", value);
    if (whole && tw_value_count(value) != place->count)
        return tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID, "expected %u items, not %zu", place->count,
                               tw_value_count(value));
    for (size_t i = 0; i < tw_value_count(value); i++) {
        size_t index = i;
        if (!whole && !decode_index(state, tw_value_key_at(value, i), place->count, &index)) return false;
        tw_field_place item = tw_place_of_item(place, (uint32_t)index);
        if (!decode_inner(state, NULL, index, &item, tw_value_at(value, i))) return false;
    }
    return true;
}

static bool decode_place(decoding *state, const tw_field_place *place, const tw_value *value) {
    if (tw_place_is_leaf(place)) return decode_leaf(state, place, value);
    if (tw_place_is_array(place)) return decode_array(state, place, value);
    if (tw_value_kind_of(value) != TW_VALUE_MAP)
        return refuse_kind(state, place->type->kind == TW_KIND_TAG ? "{} for a tag" : "a map of fields", value);
    for (size_t i = 0; i < tw_value_count(value); i++) {
        const char *name = tw_value_key_at(value, i);
        const tw_field *member = tw_lookup_field(state->decoder->problem, place->type, name);
        tw_field_place inner = member ? tw_place_of_member(place, member) : *place;
        if (!decode_inner(state, name, 0, member ? &inner : NULL, tw_value_at(value, i))) return false;
    }
    return true;
}

/* The elements up to the last one that a list or a map gives. */
static bool count_elements(decoding *state, const tw_value *value, bool whole, size_t *count) {
    *count = whole ? tw_value_count(value) : 0;
    for (size_t i = 0, index; !whole && i < tw_value_count(value); i++) {
        if (!decode_index(state, tw_value_key_at(value, i), UINT32_MAX, &index)) return false;
        if (index >= *count) *count = index + 1;
    }
    return true;
}

static bool decode_buffer(decoding *state, tw_patch *patch, const tw_value *value) {
    bool whole = tw_value_kind_of(value) == TW_VALUE_ARRAY;
    if (!whole && !(state->decoder->some_elements && tw_value_kind_of(value) == TW_VALUE_MAP && tw_value_count(value)))
        return refuse_kind(state, "an array of elements", value);
    size_t count;
    if (!count_elements(state, value, whole, &count)) return false;
    size_t size = count * patch->type->size;
    state->buffer_bytes += size;
    if (state->buffer_bytes > MAX_BUFFER_BYTES)
        return tw_problem_fail(state->decoder->problem, TW_FAULT_LIMIT, "one write may hold %zu MiB of buffers",
                               MAX_BUFFER_BYTES >> 20);
    patch->count = (uint32_t)count;
    if (!(patch->bytes = calloc(size * (whole ? 1 : 2) + 1, 1))) return tw_problem_fail_memory(state->decoder->problem);
    patch->given = whole ? NULL : patch->bytes + size;
    tw_field_place element = tw_place_of_type(patch->type);
    for (size_t i = 0; i < tw_value_count(value); i++) {
        size_t index = whole ? i : strtoul(tw_value_key_at(value, i), NULL, 10);
        state->bytes = patch->bytes + index * patch->type->size;
        state->given = whole ? NULL : patch->given + index * patch->type->size;
        if (!decode_inner(state, NULL, index, &element, tw_value_at(value, i))) return false;
    }
    return true;
}

static bool leaf_is_missing(void *given, const tw_field_place *leaf) { return !((const uint8_t *)given)[leaf->offset]; }

static bool decode_component(decoding *state, tw_patch *patch, const tw_value *value) {
    if (patch->type->kind == TW_KIND_BUFFER) return decode_buffer(state, patch, value);
    if (!(patch->bytes = calloc((size_t)patch->type->size * 2 + 1, 1)))
        return tw_problem_fail_memory(state->decoder->problem);
    state->bytes = patch->bytes;
    state->given = patch->bytes + patch->type->size;
    tw_field_place whole = tw_place_of_type(patch->type);
    if (!decode_place(state, &whole, value)) return false;
    if (tw_place_find_leaf(&whole, leaf_is_missing, state->given)) patch->given = state->given;
    return true;
}

bool tw_patches_decode(tw_patches *patches, const tw_decoder *decoder, const tw_value *components) {
    patches->count = 0;
    if (tw_value_count(components) > TW_MAX_COMPONENTS)
        return tw_problem_fail(decoder->problem, TW_FAULT_LIMIT, "an entity may have %d components", TW_MAX_COMPONENTS);
    decoding state = {.decoder = decoder};
    for (size_t i = 0; i < tw_value_count(components); i++) {
        const char *name = tw_value_key_at(components, i);
        bool is_new =
            decoder->new_types && !tw_type_find(decoder->world, name) && tw_type_find(decoder->new_types, name);
        const tw_type *type = tw_lookup_component(decoder->problem, is_new ? decoder->new_types : decoder->world, name);
        snprintf(state.path, sizeof state.path, "%s", name);
        if (!type) return tw_problem_locate(decoder->problem, "", state.path);
        tw_patch *patch = &patches->items[patches->count++];
        *patch = (tw_patch){.type = type, .count = 1};
        if (!decode_component(&state, patch, tw_value_at(components, i))) {
            char prefix[sizeof state.path + 2];
            snprintf(prefix, sizeof prefix, "%s: ", state.path);
            return tw_problem_locate(decoder->problem, prefix, state.path);
        }
    }
    return true;
}

void tw_patches_free(tw_patches *patches) {
    while (patches->count) free(patches->items[--patches->count].bytes);
}

static tw_component component_of(const tw_patch *patch) {
    return (tw_component){.type = patch->type,
                          .value = patch->type->kind == TW_KIND_TAG ? NULL : patch->bytes,
                          .count = patch->type->kind == TW_KIND_BUFFER ? patch->count : 0};
}

static uint64_t weigh_values(const tw_type *type, uint32_t count) {
    if (type->kind == TW_KIND_SHARED || type->kind == TW_KIND_CHUNK) return 0;
    if (type->kind != TW_KIND_BUFFER) return type->size;
    uint64_t elements = (uint64_t)type->inline_capacity + (count > type->inline_capacity ? count : 0);
    return sizeof(tw_buffer) + elements * type->size;
}

uint64_t tw_patches_weigh(const tw_patches *patches, tw_world *world, tw_entity prefab) {
    uint64_t bytes = 2 * sizeof(tw_entity); /* Its id, and its record. */
    for (uint32_t i = 0; i < patches->count; i++)
        bytes += weigh_values(patches->items[i].type, patches->items[i].count);
    if (!tw_entity_exists(world, prefab)) return bytes;
    tw_archetype_info archetype = tw_archetype_inspect(world, tw_entity_inspect(world, prefab).archetype);
    for (uint32_t i = 0; i < archetype.type_count; i++)
        bytes += weigh_values(archetype.types[i], tw_component_data_of_entity(world, prefab, archetype.types[i]).count);
    return bytes;
}

bool tw_patches_create(const tw_patches *patches, tw_problem *problem, tw_world *world, uint32_t count,
                       tw_entity *entities) {
    tw_component components[TW_MAX_COMPONENTS];
    for (uint32_t i = 0; i < patches->count; i++) components[i] = component_of(&patches->items[i]);
    return tw_entities_create(world, components, patches->count, count, entities) == TW_OK ||
           tw_problem_fail_world(problem, world);
}

static bool any_has(const tw_world *world, const tw_entity *entities, uint32_t count, const tw_type *type) {
    for (uint32_t i = 0; i < count; i++)
        if (tw_entity_has(world, entities[i], type)) return true;
    return false;
}

static bool has_elements(const tw_patch *patch, tw_problem *problem, tw_world *world, const tw_entity *entities,
                         uint32_t count) {
    for (uint32_t i = 0; patch->type->kind == TW_KIND_BUFFER && i < count; i++) {
        if (tw_component_data_of_entity(world, entities[i], patch->type).count >= patch->count) continue;
        return tw_problem_fail(problem, TW_FAULT_NOT_FOUND, "%s has no %s[%u]",
                               tw_entity_label(entities[i], tw_entity_name(world, entities[i])).text, patch->type->name,
                               patch->count - 1);
    }
    return true;
}

static bool merge_elements(const tw_patch *patch, tw_world *world, tw_entity entity) {
    tw_buffer *buffer = tw_entity_modify(world, entity, patch->type);
    if (!buffer) return false;
    uint8_t *bytes = tw_buffer_items(buffer);
    for (size_t i = 0; i < (size_t)patch->count * patch->type->size; i++)
        if (patch->given[i]) bytes[i] = patch->bytes[i];
    return true;
}

/* `merged` has room for one value. */
static bool merge(const tw_patch *patch, tw_world *world, tw_entity entity, uint8_t *merged) {
    if (patch->type->kind == TW_KIND_BUFFER) return merge_elements(patch, world, entity);
    const uint8_t *old = tw_entity_get(world, entity, patch->type);
    if (!old) return false;
    for (uint32_t i = 0; i < patch->type->size; i++) merged[i] = patch->given[i] ? patch->bytes[i] : old[i];
    return tw_entity_set(world, entity, patch->type, merged) == TW_OK;
}

bool tw_patches_apply(const tw_patches *patches, tw_problem *problem, tw_world *world, const tw_entity *entities,
                      uint32_t count) {
    if (!count || !patches->count) return true;
    tw_component components[TW_MAX_COMPONENTS];
    size_t largest = 0;
    for (uint32_t i = 0; i < patches->count; i++) {
        const tw_patch *patch = &patches->items[i];
        components[i] = component_of(patch);
        if (patch->given && !has_elements(patch, problem, world, entities, count)) return false;
        if (!patch->given || !any_has(world, entities, count, patch->type)) continue;
        components[i] = (tw_component){.type = patch->type};
        if (patch->type->size > largest) largest = patch->type->size;
    }
    uint8_t *merged = malloc(largest + 1);
    if (!merged) return tw_problem_fail_memory(problem);

    /* Whole values go in with the move, which is all or nothing. Partial ones are then merged into what is there. */
    tw_change change = {.add = components, .add_count = patches->count};
    bool good = tw_entities_change(world, entities, count, &change) == TW_OK;
    for (uint32_t i = 0; i < patches->count; i++) {
        if (!patches->items[i].given || components[i].value) continue;
        for (uint32_t e = 0; good && e < count; e++) good = merge(&patches->items[i], world, entities[e], merged);
    }
    free(merged);
    return good || tw_problem_fail_world(problem, world);
}
