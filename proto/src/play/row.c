/* Reads, writes and checks the values in a row. */
#include "play/row.h"

#include <math.h>
#include <string.h>
#include <tickwire/play_wire.h>

#include "codec/formats.h"

typedef union number_bits {
    uint64_t bits;
    float f32;
    double f64;
} number_bits;

const tw_row_field *tw_row_find(const tw_row_type *type, const char *name) {
    for (uint32_t i = 0; type && i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0) return &type->fields[i];
    }
    return NULL;
}

/* An enum is signed, unless one of its values needs the top bit. */
static bool is_signed(const tw_row_field *field) {
    if (field->kind != TW_ROW_ENUM) return field->kind >= TW_ROW_I8 && field->kind <= TW_ROW_I64;
    for (size_t i = 0; i < tw_value_count(field->values); i++) {
        int64_t value = 0;
        tw_value_to_int(tw_value_at(field->values, i), &value);
        if (value > INT64_MAX >> (64 - 8 * field->size)) return false;
    }
    return true;
}

uint64_t tw_row_read_bits(const tw_row_field *field, const void *row) {
    uint64_t bits = 0, sign = UINT64_C(1) << (8 * field->size - 1);
    memcpy(&bits, (const uint8_t *)row + field->offset, field->size);
    return bits & sign && is_signed(field) ? (bits ^ sign) - sign : bits;
}

double tw_row_get(const tw_row_field *field, const void *row) {
    if (field->kind == TW_ROW_STRING) return 0;
    number_bits value = {tw_row_read_bits(field, row)};
    if (field->step > 0) return field->low + (double)value.bits * field->step;
    if (field->kind == TW_ROW_F32) return value.f32;
    if (field->kind == TW_ROW_F64) return value.f64;
    return is_signed(field) ? (double)(int64_t)value.bits : (double)value.bits;
}

/* The tolerance lets a range that the step divides reach its end, whatever the division rounds to. */
double tw_row_last_step(const tw_row_field *field) { return floor((field->high - field->low) / field->step + 1e-6); }

size_t tw_row_quantize(const tw_row_field *field, const void *floats, size_t float_stride, void *rows,
                       size_t row_stride, size_t count) {
    const double low = field->low, step = field->step, last = fmin(tw_row_last_step(field), UINT32_MAX);
    const bool narrow = field->kind == TW_ROW_F32;
    const uint32_t size = field->size;
    const uint8_t *from = floats;
    uint8_t *to = (uint8_t *)rows + field->offset;
    size_t not_numbers = 0;
    for (size_t i = 0; i < count; i++, from += float_stride, to += row_stride) {
        float single;
        double number;
        if (narrow) number = *(float *)memcpy(&single, from, sizeof single);
        else memcpy(&number, from, sizeof number);
        not_numbers += isnan(number) != 0;
        number = (number - low) / step;
        uint32_t steps = (uint32_t)(number > 0 && last > 0 ? (number < last ? number : last) + 0.5 : 0);
        if (size == 2) memcpy(to, &steps, 2);
        else if (size == 1) *to = (uint8_t)steps;
        else memcpy(to, &steps, 4);
    }
    return not_numbers;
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
    if (field->step > 0) {
        tw_row_field wide = *field;
        wide.kind = TW_ROW_F64;
        tw_row_quantize(&wide, &number, 0, row, 0, 1);
        return;
    }
    number_bits value;
    if (field->kind == TW_ROW_F32) value.f32 = (float)number;
    else if (field->kind == TW_ROW_F64) value.f64 = number;
    else if (field->kind == TW_ROW_BOOL) value.bits = number != 0;
    else value.bits = saturate(number, field->size, is_signed(field));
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

bool tw_row_has_constant(const tw_row_field *field, int64_t number) {
    for (size_t i = 0; i < tw_value_count(field->values); i++) {
        int64_t value;
        if (tw_value_to_int(tw_value_at(field->values, i), &value) && value == number) return true;
    }
    return false;
}

static bool check_enum(const tw_row_field *field, const uint8_t *row, tw_codec_error *error) {
    int64_t given = (int64_t)tw_row_read_bits(field, row);
    return tw_row_has_constant(field, given) ||
           tw_codec_fail(error, "%s is %g, which is none of its values", field->name, (double)given);
}

static bool is_in_range(const tw_row_field *field, const uint8_t *row, double number) {
    if (field->kind == TW_ROW_BOOL) return number <= 1;
    if (field->low == 0 && field->high == 0) return true;
    /* A bound is met by the nearest value that the field can hold, which for `high` may be one step past the last. */
    if (field->step > 0) return (double)tw_row_read_bits(field, row) <= round((field->high - field->low) / field->step);
    if (field->kind == TW_ROW_F32) return number >= (float)field->low && number <= (float)field->high;
    return number >= field->low && number <= field->high;
}

static bool check_flags(const tw_row_field *field, const uint8_t *row, tw_codec_error *error) {
    uint64_t given = 0, known = 0;
    memcpy(&given, row + field->offset, field->size);
    for (size_t i = 0; i < tw_value_count(field->values); i++) {
        int64_t value = 0;
        tw_value_to_int(tw_value_at(field->values, i), &value);
        known |= (uint64_t)value;
    }
    return !(given & ~known) || tw_codec_fail(error, "%s has a bit that is none of its flags", field->name);
}

static bool check_field(const tw_row_field *field, const uint8_t *row, tw_codec_error *error) {
    if (field->kind == TW_ROW_STRING) return check_string(field, row, error);
    if (field->kind == TW_ROW_ENUM) return (field->high != 0 ? check_flags : check_enum)(field, row, error);
    double number = tw_row_get(field, row), high = field->kind == TW_ROW_BOOL ? 1 : field->high;
    if (!isfinite(number)) return tw_codec_fail(error, "%s is not a finite number", field->name);
    return is_in_range(field, row, number) ||
           tw_codec_fail(error, "%s is %g, outside %g to %g", field->name, number, field->low, high);
}

bool tw_row_check(const tw_row_type *type, tw_play_span row, tw_codec_error *error) {
    if (row.size != type->size) {
        return tw_codec_fail(error, "%s has %u bytes, not %zu", type->name, type->size, row.size);
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!check_field(&type->fields[i], row.data, error)) return false;
    }
    return true;
}
