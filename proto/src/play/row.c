/* Reads, writes and checks the values in a row. */
#include <math.h>
#include <string.h>
#include <tickwire/play_wire.h>

#include "codec/formats.h"

const tw_row_field *tw_row_find(const tw_row_type *type, const char *name) {
    for (uint32_t i = 0; type && i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0) return &type->fields[i];
    }
    return NULL;
}

static bool is_signed(tw_row_kind kind) { return (kind >= TW_ROW_I8 && kind <= TW_ROW_I64) || kind == TW_ROW_ENUM; }

double tw_row_get(const tw_row_field *field, const void *row) {
    if (field->kind == TW_ROW_STRING) return 0;
    union {
        uint64_t bits;
        float f32;
        double f64;
    } value = {0};
    memcpy(&value, (const uint8_t *)row + field->offset, field->size);
    if (field->step > 0) return field->low + (double)value.bits * field->step;
    if (field->kind == TW_ROW_F32) return value.f32;
    if (field->kind == TW_ROW_F64) return value.f64;
    if (!is_signed(field->kind)) return (double)value.bits;
    uint64_t sign = UINT64_C(1) << (8 * field->size - 1);
    return (double)(int64_t)((value.bits ^ sign) - sign);
}

/* The nearest integer of so many bytes. NaN gives 0. */
static uint64_t saturate(double number, uint32_t size, bool has_sign) {
    uint64_t largest = UINT64_MAX >> (64 - 8 * size + has_sign);
    number = round(number);
    if (number >= (double)largest) return largest;
    if (number > 0) return (uint64_t)number;
    if (!has_sign || isnan(number)) return 0;
    return number < -(double)largest || number == -0x1p63 ? ~largest : (uint64_t)(int64_t)number;
}

void tw_row_set(const tw_row_field *field, void *row, double number) {
    if (field->kind == TW_ROW_STRING) return;
    union {
        uint64_t bits;
        float f32;
        double f64;
    } value;
    if (field->step > 0) {
        double last = floor((field->high - field->low) / field->step + 1e-6);
        value.bits = saturate(fmin(fmax((number - field->low) / field->step, 0), last), field->size, false);
    } else if (field->kind == TW_ROW_F32) {
        value.f32 = (float)number;
    } else if (field->kind == TW_ROW_F64) {
        value.f64 = number;
    } else {
        value.bits = field->kind == TW_ROW_BOOL ? number != 0 : saturate(number, field->size, is_signed(field->kind));
    }
    memcpy((uint8_t *)row + field->offset, &value, field->size);
}

static bool check_string(const tw_row_field *field, const uint8_t *row, tw_codec_error *error) {
    const char *text = (const char *)row + field->offset;
    size_t length = strnlen(text, field->size);
    for (size_t i = length; i < field->size; i++) {
        if (text[i]) return tw_codec_fail(error, "%s is not padded with zeros", field->name);
    }
    if (length == field->size) return tw_codec_fail(error, "%s is over %zu bytes", field->name, length - 1);
    return tw_utf8_valid_prefix(text, length) == length || tw_codec_fail(error, "%s is not UTF-8", field->name);
}

static bool check_number(const tw_row_field *field, double number, tw_codec_error *error) {
    if (!isfinite(number)) return tw_codec_fail(error, "%s is not a finite number", field->name);
    if (field->kind == TW_ROW_ENUM) {
        for (size_t i = 0; i < tw_value_count(field->values); i++) {
            double value;
            if (tw_value_to_f64(tw_value_at(field->values, i), &value) && value == number) return true;
        }
        return tw_codec_fail(error, "%s is %g, which is none of its values", field->name, number);
    }
    double low = field->low, high = field->kind == TW_ROW_BOOL ? 1 : field->high;
    /* A bound is met by the nearest value that the field can hold. */
    if (field->step > 0) high += field->step * 1e-6;
    else if (field->kind == TW_ROW_F32) low = (float)low, high = (float)high;
    if ((low == 0 && high == 0) || (number >= low && number <= high)) return true;
    return tw_codec_fail(error, "%s is %g, outside %g to %g", field->name, number, low, high);
}

bool tw_row_check(const tw_row_type *type, tw_play_span row, tw_codec_error *error) {
    if (row.size != type->size) {
        return tw_codec_fail(error, "%s has %u bytes, not %zu", type->name, type->size, row.size);
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_row_field *field = &type->fields[i];
        bool sound = field->kind == TW_ROW_STRING ? check_string(field, row.data, error)
                                                  : check_number(field, tw_row_get(field, row.data), error);
        if (!sound) return false;
    }
    return true;
}
