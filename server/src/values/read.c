/* Reads fields at their own width, from memory of any alignment. */
#include "values/read.h"

#include <string.h>
#include <tickwire/buffer.h>

#include "values/bit_flags.h"

tw_component_data tw_component_data_of_row(const tw_type *type, const tw_column_info *column, uint32_t row) {
    if (!tw_column_exists(column)) return (tw_component_data){0};
    tw_component_data data = {.bytes = (const uint8_t *)column->values + (size_t)row * column->row_size,
                              .count = 1,
                              .present = true,
                              .enabled = !column->enabled || tw_mask_has(column->enabled, row)};
    if (type->kind == TW_KIND_BUFFER) {
        const tw_buffer *buffer = (const tw_buffer *)data.bytes;
        data.bytes = tw_buffer_items(buffer);
        data.count = buffer->count;
    }
    return data;
}

tw_component_data tw_component_data_of_entity(tw_world *world, tw_entity entity, const tw_type *type) {
    tw_entity_info place = tw_entity_inspect(world, entity);
    if (!place.chunk) return (tw_component_data){0};
    tw_column_info column = tw_column_inspect(world, place.chunk, type);
    return tw_component_data_of_row(type, &column, place.row);
}

bool tw_leaf_is_signed(const tw_field_place *leaf) {
    if (leaf->kind != TW_FIELD_NESTED) return leaf->kind >= TW_FIELD_I8 && leaf->kind <= TW_FIELD_I64;
    /* An enum is, unless a constant needs its top bit. */
    for (uint32_t i = 0; i < leaf->type->constant_count; i++)
        if (leaf->type->constants[i].value > INT64_MAX >> (64 - tw_place_bits(leaf))) return false;
    return true;
}

#define LOAD(T, leaf, bytes) (*(T *)memcpy(&(T){0}, (bytes) + (leaf)->offset, sizeof(T)))

uint64_t tw_leaf_unsigned(const tw_field_place *leaf, const uint8_t *bytes) {
    if (leaf->bit_count) {
        uint64_t number = 0;
        memcpy(&number, bytes + leaf->offset, leaf->size);
        return number >> leaf->first_bit & tw_leaf_mask(leaf);
    }
    switch (leaf->size) {
    case 1: return leaf->kind == TW_FIELD_BOOL ? bytes[leaf->offset] != 0 : bytes[leaf->offset];
    case 2: return LOAD(uint16_t, leaf, bytes);
    case 4: return LOAD(uint32_t, leaf, bytes);
    default: return LOAD(uint64_t, leaf, bytes);
    }
}

int64_t tw_leaf_signed(const tw_field_place *leaf, const uint8_t *bytes) {
    uint64_t sign = UINT64_C(1) << (tw_place_bits(leaf) - 1);
    return (int64_t)((tw_leaf_unsigned(leaf, bytes) ^ sign) - sign);
}

double tw_leaf_number(const tw_field_place *leaf, const uint8_t *bytes) {
    if (leaf->kind == TW_FIELD_F32) return LOAD(float, leaf, bytes);
    if (leaf->kind == TW_FIELD_F64) return LOAD(double, leaf, bytes);
    return tw_leaf_is_signed(leaf) ? (double)tw_leaf_signed(leaf, bytes) : (double)tw_leaf_unsigned(leaf, bytes);
}

size_t tw_leaf_length(const tw_field_place *leaf, const uint8_t *bytes) {
    return strnlen((const char *)bytes + leaf->offset, leaf->size);
}

bool tw_leaf_equal(const tw_field_place *leaf, const uint8_t *left, const uint8_t *right) {
    if (leaf->kind == TW_FIELD_STRING)
        return strncmp((const char *)left + leaf->offset, (const char *)right + leaf->offset, leaf->size) == 0;
    if (leaf->bit_count) return tw_leaf_unsigned(leaf, left) == tw_leaf_unsigned(leaf, right);
    return memcmp(left + leaf->offset, right + leaf->offset, leaf->size) == 0;
}

static tw_value *read_enum(tw_document *document, const tw_field_place *leaf, const uint8_t *bytes) {
    int64_t number = tw_leaf_is_signed(leaf) ? tw_leaf_signed(leaf, bytes) : (int64_t)tw_leaf_unsigned(leaf, bytes);
    for (uint32_t i = 0; i < leaf->type->constant_count; i++)
        if (leaf->type->constants[i].value == number) return tw_value_string(document, leaf->type->constants[i].name);
    if (number && tw_type_is_flags(leaf->type)) return tw_flags_format(document, leaf, tw_leaf_unsigned(leaf, bytes));
    return tw_value_int(document, number);
}

static tw_value *read_leaf(const tw_encoder *encoder, const tw_field_place *leaf, const uint8_t *bytes) {
    tw_document *document = encoder->document;
    switch (leaf->kind) {
    case TW_FIELD_NESTED: return read_enum(document, leaf, bytes);
    case TW_FIELD_BOOL: return tw_value_bool(document, tw_leaf_unsigned(leaf, bytes));
    case TW_FIELD_F32: return tw_value_f32(document, LOAD(float, leaf, bytes));
    case TW_FIELD_F64: return tw_value_f64(document, LOAD(double, leaf, bytes));
    case TW_FIELD_STRING:
        return tw_value_string_sized(document, (const char *)bytes + leaf->offset, tw_leaf_length(leaf, bytes));
    default: break;
    }
    if (leaf->kind == TW_FIELD_ENTITY && encoder->write_entity)
        return encoder->write_entity(encoder->context, LOAD(tw_entity, leaf, bytes));
    return tw_leaf_is_signed(leaf) ? tw_value_int(document, tw_leaf_signed(leaf, bytes))
                                   : tw_value_uint(document, tw_leaf_unsigned(leaf, bytes));
}

tw_value *tw_read_place(const tw_encoder *encoder, const tw_field_place *place, const uint8_t *bytes) {
    if (tw_place_is_leaf(place)) return read_leaf(encoder, place, bytes);
    if (tw_place_is_array(place)) {
        tw_value *array = tw_value_array(encoder->document);
        for (uint32_t i = 0; i < place->lengths[0]; i++) {
            tw_field_place item = tw_place_of_item(place, i);
            tw_value_push(array, tw_read_place(encoder, &item, bytes));
        }
        return array;
    }
    tw_value *map = tw_value_map(encoder->document);
    for (uint32_t i = 0; i < place->type->field_count; i++) {
        tw_field_place member = tw_place_of_member(place, &place->type->fields[i]);
        tw_value_put(map, member.name, tw_read_place(encoder, &member, bytes));
    }
    return map;
}

tw_value *tw_read_data(const tw_encoder *encoder, const tw_type *type, const tw_field_place *place,
                       tw_component_data data) {
    if (!data.present) return tw_value_null(encoder->document);
    if (type->kind != TW_KIND_BUFFER) return tw_read_place(encoder, place, data.bytes);
    tw_value *array = tw_value_array(encoder->document);
    for (uint32_t i = 0; i < data.count && !tw_document_failed(encoder->document); i++)
        tw_value_push(array, tw_read_place(encoder, place, data.bytes + (size_t)i * type->size));
    return array;
}

tw_value *tw_read_component(tw_document *document, const tw_type *type, tw_component_data data) {
    tw_field_place whole = tw_place_of_type(type);
    return tw_read_data(&(tw_encoder){.document = document}, type, &whole, data);
}
