/* Decodes values against reflected types, never clamping or cutting one. */
#include "values/decode.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/migration.h>

#include "values/bit_flags.h"
#include "values/lookup.h"
#include "values/read.h"
#include "values/schema.h"

bool tw_decode_refuse(tw_decoding *state, const char *expected, const tw_value *value) {
    return tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID, "expected %s, not %s", expected,
                           tw_value_kind_name(tw_value_kind_of(value)));
}

static void store(tw_decoding *state, const tw_field_place *leaf, const void *value, size_t size) {
    memcpy(state->bytes + leaf->offset, value, size);
    if (state->given) memset(state->given + leaf->offset, 0xff, leaf->size);
}

void tw_leaf_store(const tw_field_place *leaf, uint8_t *bytes, uint64_t number) {
    uint64_t stored = 0, mask = tw_leaf_mask(leaf) << leaf->first_bit;
    memcpy(&stored, bytes + leaf->offset, leaf->size);
    stored = (stored & ~mask) | (number << leaf->first_bit & mask);
    memcpy(bytes + leaf->offset, &stored, leaf->size);
}

static void store_integer(tw_decoding *state, const tw_field_place *leaf, uint64_t bits) {
    tw_leaf_store(leaf, state->bytes, bits);
    if (state->given) tw_leaf_store(leaf, state->given, UINT64_MAX);
}

static bool decode_integer(tw_decoding *state, const tw_field_place *leaf, const tw_value *value) {
    bool is_signed = tw_leaf_is_signed(leaf);
    uint64_t high = tw_leaf_mask(leaf) >> is_signed;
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
                               leaf->bit_count ? "this bit-field" : tw_field_type_name(leaf->kind, leaf->type), low,
                               high);
    } else {
        return tw_decode_refuse(state, "an integer", value);
    }
    return true;
}

static bool decode_float(tw_decoding *state, const tw_field_place *leaf, const tw_value *value) {
    double wide;
    float narrow;
    if (!tw_value_to_f64(value, &wide)) return tw_decode_refuse(state, "a number", value);
    if (leaf->kind == TW_FIELD_F64) {
        store(state, leaf, &wide, sizeof wide);
    } else if (tw_value_to_f32(value, &narrow)) {
        store(state, leaf, &narrow, sizeof narrow);
    } else {
        return tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID, "%g is out of range for f32", wide);
    }
    return true;
}

static bool decode_enum(tw_decoding *state, const tw_field_place *leaf, const tw_value *value) {
    const tw_type *enumeration = leaf->type;
    if (tw_value_text(value)) {
        uint64_t bits;
        if (!tw_enum_parse(state->decoder->problem, leaf, tw_value_text(value), &bits)) return false;
        store_integer(state, leaf, bits);
        return true;
    }
    int64_t number;
    if (!tw_value_to_int(value, &number)) return tw_decode_refuse(state, "the name of a value", value);
    bool is_flags = tw_type_is_flags(enumeration), known = is_flags || state->decoder->any_enum_number;
    if (is_flags && number >= 0 && (uint64_t)number <= tw_leaf_mask(leaf)) {
        store_integer(state, leaf, (uint64_t)number);
        return true;
    }
    for (uint32_t i = 0; i < enumeration->constant_count; i++) known |= enumeration->constants[i].value == number;
    if (state->held) known |= tw_leaf_unsigned(leaf, state->held) == ((uint64_t)number & tw_leaf_mask(leaf));
    if (known) return decode_integer(state, leaf, value);
    return tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID, "%s has no value %" PRId64, enumeration->name,
                           number);
}

static bool decode_string(tw_decoding *state, const tw_field_place *leaf, const tw_value *value) {
    if (!tw_value_text(value)) return tw_decode_refuse(state, "a string", value);
    size_t length = tw_value_count(value);
    if (length >= leaf->size)
        return tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID,
                               "a string of %zu bytes is too long: the field holds %u", length, leaf->size - 1);
    memset(state->bytes + leaf->offset, 0, leaf->size);
    store(state, leaf, tw_value_text(value), length);
    return true;
}

static bool decode_entity(tw_decoding *state, const tw_field_place *leaf, const tw_value *value) {
    const tw_decoder *decoder = state->decoder;
    tw_entity entity = {0};
    bool good = tw_value_kind_of(value) == TW_VALUE_NULL ||
                (decoder->read_entity ? decoder->read_entity(decoder->context, value, &entity)
                                      : tw_lookup_reference(decoder->problem, decoder->world, value, &entity));
    store(state, leaf, &entity, sizeof entity);
    return good;
}

static bool decode_leaf(tw_decoding *state, const tw_field_place *leaf, const tw_value *value) {
    bool truth;
    switch (leaf->kind) {
    case TW_FIELD_NESTED: return decode_enum(state, leaf, value);
    case TW_FIELD_F32:
    case TW_FIELD_F64: return decode_float(state, leaf, value);
    case TW_FIELD_STRING: return decode_string(state, leaf, value);
    case TW_FIELD_ENTITY: return decode_entity(state, leaf, value);
    case TW_FIELD_BOOL:
        if (!tw_value_to_bool(value, &truth)) return tw_decode_refuse(state, "true or false", value);
        store_integer(state, leaf, truth);
        return true;
    default: return decode_integer(state, leaf, value);
    }
}

bool tw_decode_inner(tw_decoding *state, const char *name, size_t index, const tw_field_place *place,
                     const tw_value *value) {
    size_t length = strlen(state->path);
    if (name) snprintf(state->path + length, sizeof state->path - length, ".%s", name);
    else snprintf(state->path + length, sizeof state->path - length, "[%zu]", index);
    if (!place || !tw_decode_place(state, place, value)) return false;
    state->path[length] = '\0';
    return true;
}

bool tw_decode_index(tw_decoding *state, const char *key, uint32_t count, size_t *index) {
    *index = strtoul(key, NULL, 10);
    return (*key && !key[strspn(key, "0123456789")] && *index < count) ||
           tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID, "'%.32s' is not an index from 0 to %u", key,
                           count - 1);
}

/* The place of an array of arrays as one long array. */
static tw_field_place flatten(const tw_field_place *place) {
    tw_field_place flat = *place;
    for (int i = 1; i < TW_MAX_DIMENSIONS && flat.lengths[i]; i++) {
        flat.lengths[0] *= flat.lengths[i];
        flat.lengths[i] = 0;
    }
    return flat;
}

/* A list gives every item, for an array of arrays also in one run; a map, such as {"2": 7}, gives some. */
static bool decode_array(tw_decoding *state, const tw_field_place *place, const tw_value *value) {
    bool whole = tw_value_kind_of(value) == TW_VALUE_ARRAY;
    tw_field_place flat = flatten(place);
    if (whole && tw_value_count(value) == flat.lengths[0] && tw_value_kind_of(tw_value_at(value, 0)) != TW_VALUE_ARRAY)
        place = &flat;
    if (!whole && tw_value_kind_of(value) != TW_VALUE_MAP) return tw_decode_refuse(state, "an array", value);
    if (whole && tw_value_count(value) != place->lengths[0])
        return tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID, "expected %u items, not %zu",
                               place->lengths[0], tw_value_count(value));
    for (size_t i = 0; i < tw_value_count(value); i++) {
        size_t index = i;
        if (!whole && !tw_decode_index(state, tw_value_key_at(value, i), place->lengths[0], &index)) return false;
        tw_field_place item = tw_place_of_item(place, (uint32_t)index);
        if (!tw_decode_inner(state, NULL, index, &item, tw_value_at(value, i))) return false;
    }
    return true;
}

static bool has_field(const tw_type *type, const char *name) {
    for (uint32_t i = 0; i < type->field_count; i++)
        if (strcmp(type->fields[i].name, name) == 0) return true;
    return false;
}

static bool has_all_fields(const tw_type *type, const tw_value *map) {
    for (size_t i = 0; i < tw_value_count(map); i++)
        if (!has_field(type, tw_migration_member_name(type, tw_value_key_at(map, i)))) return false;
    return true;
}

/* The migration whose former layout explains the fields that today's type lacks: one that has just these, if any. */
static const tw_migration_desc *find_function(const tw_type *type, const tw_value *map) {
    if (has_all_fields(type, map)) return NULL;
    const tw_migration_desc *desc, *found = NULL;
    for (uint32_t i = 0; (desc = tw_migration_at(type, i)); i++) {
        if (!desc->from || !has_all_fields(desc->from, map)) continue;
        if (!found || desc->from->field_count == tw_value_count(map)) found = desc;
    }
    return found;
}

static bool decode_fields(tw_decoding *state, const tw_field_place *place, const tw_value *map) {
    for (size_t i = 0; i < tw_value_count(map); i++) {
        const char *key = tw_value_key_at(map, i);
        const char *name = tw_migration_member_name(place->type, key);
        if (name != key && tw_value_get(map, name))
            return tw_problem_fail(state->decoder->problem, TW_FAULT_INVALID, "'%s' is now '%s', and both are given",
                                   key, name);
        const tw_field *member = tw_lookup_field(state->decoder->problem, place->type, name);
        tw_field_place inner = member ? tw_place_of_member(place, member) : *place;
        if (!tw_decode_inner(state, key, 0, member ? &inner : NULL, tw_value_at(map, i))) return false;
    }
    return true;
}

/* Decodes the fields that kept their name. One whose value no longer fits is left to the migration's function. */
static void decode_kept_fields(const tw_decoding *state, const tw_type *type, const tw_value *map, uint8_t *bytes) {
    tw_field_place whole = tw_place_of_type(type);
    for (uint32_t i = 0; i < type->field_count; i++) {
        for (size_t key = 0; key < tw_value_count(map); key++) {
            if (strcmp(tw_migration_member_name(type, tw_value_key_at(map, key)), type->fields[i].name) != 0) continue;
            tw_decoder lenient = *state->decoder;
            lenient.problem = &(tw_problem){0};
            tw_field_place member = tw_place_of_member(&whole, &type->fields[i]);
            tw_decode_place(&(tw_decoding){.decoder = &lenient, .bytes = bytes}, &member, tw_value_at(map, key));
        }
    }
}

static size_t aligned_size(const tw_type *type) {
    return ((size_t)type->size / TW_MAX_ALIGNMENT + 1) * TW_MAX_ALIGNMENT;
}

static bool decode_former(tw_decoding *state, const tw_field_place *place, const tw_value *map,
                          const tw_migration_desc *desc) {
    tw_problem *problem = state->decoder->problem;
    if (!state->decoder->creates && tw_value_count(map) < desc->from->field_count)
        return tw_problem_fail(problem, TW_FAULT_INVALID,
                               "to migrate a value that may be there already, give every field of %s",
                               desc->from->name);
    uint8_t *former = aligned_alloc(TW_MAX_ALIGNMENT, aligned_size(desc->from) + aligned_size(place->type));
    if (!former) return tw_problem_fail_memory(problem);
    uint8_t *value = former + aligned_size(desc->from);
    tw_migration_defaults(desc->from, former);
    tw_decoding inner = *state;
    inner.bytes = former;
    inner.given = NULL;
    inner.held = NULL;
    tw_field_place whole = tw_place_of_type(desc->from);
    bool good = decode_fields(&inner, &whole, map);
    memcpy(state->path, inner.path, sizeof state->path);
    if (good) {
        memcpy(value, state->bytes + place->offset, place->size);
        decode_kept_fields(state, place->type, map, value);
        desc->migrate(former, value);
        store(state, place, value, place->size);
    }
    free(former);
    return good;
}

bool tw_decode_place(tw_decoding *state, const tw_field_place *place, const tw_value *value) {
    if (tw_place_is_leaf(place)) return decode_leaf(state, place, value);
    if (tw_place_is_array(place)) return decode_array(state, place, value);
    if (tw_value_kind_of(value) != TW_VALUE_MAP)
        return tw_decode_refuse(state, place->type->kind == TW_KIND_TAG ? "{} for a tag" : "a map of fields", value);
    const tw_migration_desc *migration = find_function(place->type, value);
    return migration ? decode_former(state, place, value, migration) : decode_fields(state, place, value);
}
