/* Locating bit-fields, checking the lengths of arrays, and telling flags from other enums. */
#include "types/forms.h"

#include <string.h>

static bool is_integer(tw_field_kind kind) { return kind >= TW_FIELD_I8 && kind <= TW_FIELD_U64; }

/* C has no offset of a bit-field, so this sets its bits in a value of zeros, and looks for them. */
static void locate_bits(const tw_type *type, tw_field *field, tw_field_form *form) {
    _Alignas(TW_MAX_ALIGNMENT) unsigned char value[TW_MAX_TYPE_SIZE];
    memset(value, 0, type->size);
    bool is_signed = form->fill(value);
    uint32_t first = 0, count = 0;
    for (uint32_t bit = 0; bit < type->size * 8; bit++) {
        if (!(value[bit / 8] >> bit % 8 & 1)) continue;
        if (!count++) first = bit;
    }
    uint32_t size_class = 0;
    while (size_class < 3 && first % 8 + count > 8u << size_class) size_class++;
    field->size = 1u << size_class;
    field->offset = TW_MIN(first / 8, type->size - TW_MIN(field->size, type->size));
    field->count = 1;
    if (field->kind != TW_FIELD_BOOL && field->kind != TW_FIELD_NESTED)
        field->kind = (is_signed ? TW_FIELD_I8 : TW_FIELD_U8) + size_class;
    *form = (tw_field_form){.first_bit = (uint8_t)(first - field->offset * 8), .bit_count = (uint8_t)count};
}

static uint64_t count_items(const tw_field_form *form) {
    uint64_t count = 1;
    for (int i = 0; i < TW_MAX_DIMENSIONS && form->lengths[i]; i++)
        count = TW_MIN(count * form->lengths[i], UINT32_MAX);
    return count;
}

tw_field tw_form_resolve(const tw_type *type, uint32_t index, tw_field_form *form) {
    tw_field field = type->fields[index];
    *form = tw_type_form(type, index);
    if (form->fill && type->size) locate_bits(type, &field, form);
    form->fill = NULL;
    for (int i = 1; i < TW_MAX_DIMENSIONS; i++)
        if (!form->lengths[i - 1]) form->lengths[i] = 0;
    if (form->lengths[0] && !field.count && !field.size) field.count = (uint32_t)count_items(form);
    /* The numbers of `float points[8][2]` may be declared as eight structs. */
    bool regrouped = field.kind == TW_FIELD_NESTED && field.type && field.type->size && field.size &&
                     count_items(form) * field.type->size != field.size;
    if (regrouped || !form->lengths[1]) memset(form->lengths, 0, sizeof form->lengths);
    return field;
}

const char *tw_form_problem(const tw_field *field, const tw_field_form *form) {
    if (form->lengths[0] && count_items(form) != field->count) return "has lengths that do not multiply to its count";
    if (!form->bit_count) return form->first_bit ? "has a first bit, but no bits" : NULL;
    bool is_enum = field->type && field->type->kind == TW_KIND_ENUM;
    if (field->count > 1 || form->lengths[0] || !(is_enum || is_integer(field->kind) || field->kind == TW_FIELD_BOOL))
        return "has bits, which only a single integer, bool or enum can";
    if (field->size > 8 || field->size & (field->size - 1) || form->first_bit + form->bit_count > field->size * 8)
        return "has bits that do not lie within 1, 2, 4 or 8 bytes";
    return NULL;
}

bool tw_forms_equal(const tw_field_form *a, const tw_field_form *b) {
    return memcmp(a->lengths, b->lengths, sizeof a->lengths) == 0 && a->first_bit == b->first_bit &&
           a->bit_count == b->bit_count;
}

bool tw_type_is_flags(const tw_type *type) {
    if (!type || type->kind != TW_KIND_ENUM) return false;
    if (type->flags & TW_BIT_FLAGS) return true;
    uint64_t singles = 0, others = 0, mask = type->size && type->size < 8 ? (1ull << type->size * 8) - 1 : UINT64_MAX;
    for (uint32_t i = 0; i < type->constant_count; i++) {
        uint64_t value = (uint64_t)type->constants[i].value & mask;
        if (!(value & (value - 1))) singles |= value;
        else if (others && others != value) return false;
        else others = value;
    }
    return __builtin_popcountll(singles) >= 3 && (!others || others == singles);
}
