/* Numbers convert through long double, which holds every 64-bit integer on the platforms that the library runs on. */
#include "snapshot/convert.h"

#include "base/platform.h"

#include <float.h>
#include <math.h>
#include <string.h>

static bool is_float(const tw_field *field) { return field->kind == TW_FIELD_F32 || field->kind == TW_FIELD_F64; }

static bool is_signed(const tw_field *field) {
    return tw_field_is_enum(field) || (field->kind >= TW_FIELD_I8 && field->kind <= TW_FIELD_I64);
}

/* The bits of magnitude within which it holds every whole number. */
static int exact_bits(const tw_field *field) {
    if (is_float(field)) return field->kind == TW_FIELD_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    return field->kind == TW_FIELD_BOOL ? 1 : (int)tw_field_element_size(field) * 8 - is_signed(field);
}

static const tw_constant *constant_named(const tw_type *type, const char *name) {
    for (uint32_t i = 0; i < type->constant_count; i++)
        if (strcmp(type->constants[i].name, name) == 0) return &type->constants[i];
    return NULL;
}

tw_fit tw_field_fit(const tw_field *from, const tw_field *to) {
    if ((from->kind == TW_FIELD_ENTITY) != (to->kind == TW_FIELD_ENTITY) ||
        (from->kind == TW_FIELD_STRING) != (to->kind == TW_FIELD_STRING))
        return TW_FIT_NONE;
    bool kept;
    if (from->kind == TW_FIELD_STRING) {
        kept = to->size >= from->size;
    } else if (tw_field_is_enum(from) && tw_field_is_enum(to)) {
        kept = true;
        for (uint32_t i = 0; i < from->type->constant_count; i++)
            kept &= constant_named(to->type, from->type->constants[i].name) != NULL;
    } else {
        kept = exact_bits(to) >= exact_bits(from) &&
               (is_float(to) || (!is_float(from) && is_signed(to) >= is_signed(from)));
    }
    return kept ? TW_FIT_EXACT : TW_FIT_NARROWER;
}

static long double read_number(const tw_field *field, const void *source) {
    union {
        uint64_t bits;
        float f32;
        double f64;
    } value = {0};
    uint32_t size = tw_field_element_size(field);
    memcpy(&value, source, size);
    if (is_float(field)) return field->kind == TW_FIELD_F32 ? value.f32 : value.f64;
    bool negative = is_signed(field) && value.bits >> (size * 8 - 1);
    return (long double)value.bits - (negative ? ldexpl(1, (int)size * 8) : 0);
}

static void write_number(const tw_field *field, void *target, long double value) {
    if (is_float(field)) {
        long double most = field->kind == TW_FIELD_F32 ? FLT_MAX : DBL_MAX;
        if (isfinite(value)) value = fmaxl(-most, fminl(value, most));
        if (field->kind == TW_FIELD_F32) memcpy(target, &(float){(float)value}, sizeof(float));
        else memcpy(target, &(double){(double)value}, sizeof(double));
        return;
    }
    long double bound = ldexpl(1, exact_bits(field));
    if (field->kind == TW_FIELD_BOOL) value = value != 0;
    value = isnan(value) ? 0 : fmaxl(is_signed(field) ? -bound : 0, fminl(value, bound - 1));
    uint64_t bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    memcpy(target, &bits, tw_field_element_size(field));
}

/* A constant keeps its name, and becomes the first constant if that name is gone. Any other number stays. */
static long double translate_constant(const tw_type *from, const tw_type *to, long double value) {
    for (uint32_t i = 0; i < from->constant_count; i++) {
        if ((long double)from->constants[i].value != value) continue;
        const tw_constant *constant = constant_named(to, from->constants[i].name);
        return (long double)(constant ? constant : to->constants)->value;
    }
    return value;
}

void tw_field_convert(const tw_field *from, const void *source, const tw_field *to, void *target) {
    if (from->kind == TW_FIELD_STRING) {
        const char *text = source;
        size_t length = TW_MIN(from->size, to->size - 1);
        while (length && length < from->size && (text[length] & 0xc0) == 0x80) length--; /* Cut between characters. */
        memcpy(target, text, length);
    } else if (from->kind == to->kind && !from->type) {
        memcpy(target, source, tw_field_element_size(from));
    } else {
        long double value = read_number(from, source);
        write_number(to, target, from->type && to->type ? translate_constant(from->type, to->type, value) : value);
    }
}
