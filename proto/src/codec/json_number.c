/* Prints numbers with the fewest digits that read back the same. Nothing here depends on the locale. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec/formats.h"

/* The number digits * 10^exponent. */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

/* Whether a double lies exactly between two floats, where a reader that rounds twice may choose the other. */
static bool is_float_midpoint(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (bits & 0x1FFFFFFF) == 0x10000000;
}

/* The quick way, for everyday magnitudes: adds a decimal place at a time. Dividing an exact integer by an exact power
 * of ten gives the very double that strtod would. */
static bool shortest_by_scaling(double number, bool narrow, decimal *out) {
    if (number >= (narrow ? 0x1p24 : 1e15)) return false;
    double scale = 1;
    for (int places = 0; places <= 22 && number * scale < 1e15; places++) {
        double digits = rint(number * scale);
        double read_back = digits / scale;
        if (narrow ? (float)read_back == (float)number : read_back == number) {
            *out = (decimal){(uint64_t)digits, -places};
            return !narrow || !is_float_midpoint(read_back);
        }
        scale *= 10;
    }
    return false;
}

/* A float must also survive being read as a double and then narrowed, which is what JSON parsers do. */
static bool reads_back(decimal candidate, double number, bool narrow) {
    char text[40];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", candidate.digits, candidate.exponent);
    double wide = strtod(text, NULL);
    return narrow ? (float)wide == (float)number && strtof(text, NULL) == (float)number : wide == number;
}

static decimal round_to_digits(double number, int precision) {
    char text[40];
    snprintf(text, sizeof text, "%.*e", precision - 1, number);
    decimal rounded = {0};
    const char *at = text;
    for (; *at != 'e'; at++) {
        if (*at >= '0' && *at <= '9') rounded.digits = rounded.digits * 10 + (uint64_t)(*at - '0');
    }
    rounded.exponent = (int)strtol(at + 1, NULL, 10) - (precision - 1);
    return rounded;
}

/* The plain way. A normal number that needs under FLT_DIG or DBL_DIG digits shows it by trailing zeros. */
static decimal shortest_by_printing(double number, bool narrow) {
    bool denormal = number < (narrow ? FLT_MIN : DBL_MIN);
    for (int precision = denormal ? 1 : narrow ? FLT_DIG : DBL_DIG; precision < DBL_DECIMAL_DIG; precision++) {
        decimal nearest = round_to_digits(number, precision);
        if (reads_back(nearest, number, narrow)) return nearest;
        /* Above a power of two the gap is twice as wide, so the next decimal up may fit where the nearest does not. */
        int exponent;
        nearest.digits++;
        if (frexp(number, &exponent) == 0.5 && reads_back(nearest, number, narrow)) return nearest;
    }
    return round_to_digits(number, DBL_DECIMAL_DIG);
}

/* Writes the digits so that they end just before `end`, and returns their start. */
static char *spell(uint64_t number, char *end) {
    do {
        *--end = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    return end;
}

void tw_json_write_digits(uint64_t number, tw_bytes *out) {
    char buffer[20];
    const char *digits = spell(number, buffer + sizeof buffer);
    tw_bytes_append(out, digits, (size_t)(buffer + sizeof buffer - digits));
}

/* There is always a point or an exponent, so that a typed language reads a float. */
static void write_decimal(decimal number, tw_bytes *out) {
    static const char zeros[] = "0000000000000000";
    for (; number.digits && number.digits % 10 == 0; number.exponent++) number.digits /= 10;
    char buffer[21] = {0};
    const char *digits = spell(number.digits, buffer + 20);
    int count = (int)(buffer + 20 - digits);
    int before_point = count + number.exponent;

    if (before_point < -4 || before_point > 16) {
        tw_bytes_format(out, "%c%s%se%d", digits[0], count > 1 ? "." : "", digits + 1, before_point - 1);
    } else if (before_point <= 0) {
        tw_bytes_append(out, "0.", 2);
        tw_bytes_append(out, zeros, (size_t)-before_point);
        tw_bytes_append(out, digits, (size_t)count);
    } else if (before_point >= count) {
        tw_bytes_append(out, digits, (size_t)count);
        tw_bytes_append(out, zeros, (size_t)number.exponent);
        tw_bytes_append(out, ".0", 2);
    } else {
        tw_bytes_append(out, digits, (size_t)before_point);
        tw_bytes_append(out, ".", 1);
        tw_bytes_append(out, digits + before_point, (size_t)-number.exponent);
    }
}

void tw_json_write_float(double number, bool narrow, tw_bytes *out) {
    if (signbit(number)) tw_bytes_append(out, "-", 1);
    number = fabs(number);
    decimal shortest;
    if (!shortest_by_scaling(number, narrow, &shortest)) shortest = shortest_by_printing(number, narrow);
    write_decimal(shortest, out);
}
