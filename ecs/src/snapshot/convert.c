/* Numbers convert through long double, which holds every 64-bit integer on the platforms that the library runs on. */
#include "snapshot/convert.h"

#include "base/platform.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <tickwire/migration.h>

static bool is_float(const tw_element *element) {
    return element->kind == TW_FIELD_F32 || element->kind == TW_FIELD_F64;
}

static int width(const tw_element *element) { return element->bit_count ? element->bit_count : (int)element->size * 8; }

static uint64_t all_bits(const tw_element *element) { return UINT64_MAX >> (64 - width(element)); }

/* An enum is, unless a constant needs its top bit. */
static bool is_signed(const tw_element *element) {
    if (!tw_element_is_enum(element)) return element->kind >= TW_FIELD_I8 && element->kind <= TW_FIELD_I64;
    for (uint32_t i = 0; i < element->type->constant_count; i++)
        if (element->type->constants[i].value > (int64_t)(all_bits(element) >> 1)) return false;
    return true;
}

/* The bits of magnitude within which it holds every whole number. */
static int exact_bits(const tw_element *element) {
    if (is_float(element)) return element->kind == TW_FIELD_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    return element->kind == TW_FIELD_BOOL ? 1 : width(element) - is_signed(element);
}

static const tw_constant *constant_named(const tw_type *type, const char *former_name) {
    const char *name = tw_migration_member_name(type, former_name);
    for (uint32_t i = 0; i < type->constant_count; i++)
        if (strcmp(type->constants[i].name, name) == 0) return &type->constants[i];
    return NULL;
}

tw_fit tw_element_fit(const tw_element *from, const tw_element *to) {
    if ((from->kind == TW_FIELD_ENTITY) != (to->kind == TW_FIELD_ENTITY) ||
        (from->kind == TW_FIELD_STRING) != (to->kind == TW_FIELD_STRING))
        return TW_FIT_NONE;
    bool kept;
    if (from->kind == TW_FIELD_STRING) {
        kept = to->size >= from->size;
    } else if (tw_element_is_enum(from) && tw_element_is_enum(to)) {
        kept = true;
        for (uint32_t i = 0; i < from->type->constant_count; i++)
            kept &= constant_named(to->type, from->type->constants[i].name) != NULL;
        /* Flags may have bits that no constant names. */
        if (tw_type_is_flags(from->type)) kept &= width(to) >= width(from);
    } else {
        kept = exact_bits(to) >= exact_bits(from) &&
               (is_float(to) || (!is_float(from) && is_signed(to) >= is_signed(from)));
    }
    return kept ? TW_FIT_EXACT : TW_FIT_NARROWER;
}

static uint64_t read_bits(const tw_element *element, const void *value) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)value + element->offset, element->size);
    return bits >> element->first_bit & all_bits(element);
}

static void write_bits(const tw_element *element, void *value, uint64_t bits) {
    uint64_t old = 0, mask = all_bits(element) << element->first_bit;
    memcpy(&old, (char *)value + element->offset, element->size);
    bits = (old & ~mask) | (bits << element->first_bit & mask);
    memcpy((char *)value + element->offset, &bits, element->size);
}

typedef union number_bits {
    uint64_t bits;
    float f32;
    double f64;
} number_bits;

static long double read_number(const tw_element *element, const void *value) {
    number_bits number = {read_bits(element, value)};
    if (is_float(element)) return element->kind == TW_FIELD_F32 ? number.f32 : number.f64;
    bool negative = is_signed(element) && number.bits >> (width(element) - 1);
    return (long double)number.bits - (negative ? ldexpl(1, width(element)) : 0);
}

static void write_number(const tw_element *element, void *value, long double number) {
    number_bits result = {0};
    if (is_float(element)) {
        long double most = element->kind == TW_FIELD_F32 ? FLT_MAX : DBL_MAX;
        if (isfinite(number)) number = fmaxl(-most, fminl(number, most));
        if (element->kind == TW_FIELD_F32) result.f32 = (float)number;
        else result.f64 = (double)number;
    } else {
        long double bound = ldexpl(1, exact_bits(element));
        if (element->kind == TW_FIELD_BOOL) number = number != 0;
        number = isnan(number) ? 0 : fmaxl(is_signed(element) ? -bound : 0, fminl(number, bound - 1));
        result.bits = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    }
    write_bits(element, value, result.bits);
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

/* Each flag keeps its name, or is cleared if that is gone. A constant of several bits stands only for those that have
 * no name of their own, and a bit without any name stays. */
static uint64_t translate_flags(const tw_element *from, const tw_type *to, uint64_t bits) {
    uint64_t translated = 0;
    for (int singles = 1; singles >= 0; singles--) {
        uint64_t stored = bits;
        for (uint32_t i = 0; i < from->type->constant_count; i++) {
            uint64_t flag = (uint64_t)from->type->constants[i].value & all_bits(from);
            if (!flag || (stored & flag) != flag || (__builtin_popcountll(flag) == 1) != singles) continue;
            const tw_constant *constant = constant_named(to, from->type->constants[i].name);
            if (constant) translated |= (uint64_t)constant->value;
            bits &= ~flag;
        }
    }
    return translated | bits;
}

static void convert_string(const tw_element *from, const void *source, const tw_element *to, void *target) {
    const char *text = (const char *)source + from->offset;
    size_t length = TW_MIN(from->size, to->size - 1);
    while (length && length < from->size && (text[length] & 0xc0) == 0x80) length--; /* Cut between characters. */
    memset((char *)target + to->offset, 0, to->size);
    memcpy((char *)target + to->offset, text, length);
}

void tw_element_convert(const tw_element *from, const void *source, const tw_element *to, void *target) {
    if (from->kind == TW_FIELD_STRING) {
        convert_string(from, source, to, target);
    } else if (from->kind == to->kind && !from->type && width(from) == width(to)) {
        write_bits(to, target, read_bits(from, source));
    } else if (!from->type || !to->type) {
        write_number(to, target, read_number(from, source));
    } else if (tw_type_is_flags(from->type)) {
        write_bits(to, target, translate_flags(from, to->type, read_bits(from, source)));
    } else {
        write_number(to, target, translate_constant(from->type, to->type, read_number(from, source)));
    }
}
