/* Reads a value as a C number, by the protocol's rules: nothing is clamped or cut, and only floats round. */
#include <math.h>
#include <string.h>

#include "value/node.h"

/* Sign and magnitude cover the ranges of both int64_t and uint64_t. */
typedef struct whole {
    bool negative;
    uint64_t magnitude;
} whole;

static bool parse_decimal(const char *text, whole *out) {
    *out = (whole){.negative = *text == '-'};
    text += out->negative;
    if (!*text) return false;
    for (; *text; text++) {
        if (*text < '0' || *text > '9') return false;
        unsigned digit = (unsigned)(*text - '0');
        if (out->magnitude > (UINT64_MAX - digit) / 10) return false;
        out->magnitude = out->magnitude * 10 + digit;
    }
    return true;
}

static bool float_to_whole(double number, whole *out) {
    /* -2^63 is left out: integers just below the range round to it, and would pass for INT64_MIN. */
    if (!(number > -0x1p63 && number < 0x1p64) || number != trunc(number)) return false;
    *out = (whole){number < 0, (uint64_t)fabs(number)};
    return true;
}

static bool to_whole(const tw_value *value, whole *out) {
    switch (tw_value_kind_of(value)) {
    case TW_VALUE_INT:
        *out = (whole){value->integer < 0, value->integer < 0 ? -(uint64_t)value->integer : (uint64_t)value->integer};
        return true;
    case TW_VALUE_UINT: *out = (whole){false, value->unsigned_integer}; return true;
    case TW_VALUE_F32: return float_to_whole(value->f32, out);
    case TW_VALUE_F64: return float_to_whole(value->f64, out);
    case TW_VALUE_STRING: return parse_decimal(value->bytes, out);
    default: return false;
    }
}

bool tw_value_to_bool(const tw_value *value, bool *out) {
    if (tw_value_kind_of(value) != TW_VALUE_BOOL) return false;
    *out = value->truth;
    return true;
}

bool tw_value_to_int(const tw_value *value, int64_t *out) {
    whole number;
    if (!to_whole(value, &number) || number.magnitude > (uint64_t)INT64_MAX + number.negative) return false;
    *out = (int64_t)(number.negative ? -number.magnitude : number.magnitude);
    return true;
}

bool tw_value_to_uint(const tw_value *value, uint64_t *out) {
    whole number;
    if (!to_whole(value, &number) || (number.negative && number.magnitude)) return false;
    *out = number.magnitude;
    return true;
}

static bool is_text(const tw_value *value, const char *text) {
    return tw_value_kind_of(value) == TW_VALUE_STRING && strcmp(value->bytes, text) == 0;
}

bool tw_value_to_f64(const tw_value *value, double *out) {
    whole number;
    if (tw_value_kind_of(value) == TW_VALUE_F64) *out = value->f64;
    else if (tw_value_kind_of(value) == TW_VALUE_F32) *out = value->f32;
    else if (to_whole(value, &number)) *out = number.negative ? -(double)number.magnitude : (double)number.magnitude;
    else if (is_text(value, "NaN")) *out = NAN;
    else if (is_text(value, "Infinity")) *out = INFINITY;
    else if (is_text(value, "-Infinity")) *out = -INFINITY;
    else return false;
    return true;
}

bool tw_value_to_f32(const tw_value *value, float *out) {
    whole number;
    double wide;
    if (tw_value_kind_of(value) == TW_VALUE_F32) {
        *out = value->f32;
    } else if (tw_value_kind_of(value) != TW_VALUE_F64 && to_whole(value, &number)) {
        /* By way of a double, a large integer would round twice. */
        *out = number.negative ? -(float)number.magnitude : (float)number.magnitude;
    } else if (tw_value_to_f64(value, &wide) && (!isfinite(wide) || isfinite((float)wide))) {
        *out = (float)wide;
    } else {
        return false;
    }
    return true;
}
