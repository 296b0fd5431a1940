/* Numbers are exact both ways, in both encodings, and as short as they can be. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "text.h"

TestSuite(numbers, .init = create_document, .fini = destroy_document);

Test(numbers, floats_are_spelt_as_people_would) {
    const struct {
        float number;
        const char *json;
    } narrow[] = {{0.1f, "0.1"},
                  {1, "1.0"},
                  {-0.0f, "-0.0"},
                  {1e-12f, "1e-12"},
                  {1e-45f, "1e-45"},
                  {100, "100.0"},
                  {0.00025f, "0.00025"},
                  {FLT_MAX, "3.4028235e38"},
                  {NAN, "\"NaN\""},
                  {-1234.5f, "-1234.5"},
                  {1e10f, "10000000000.0"},
                  {-INFINITY, "\"-Infinity\""}};
    for (size_t i = 0; i < sizeof narrow / sizeof *narrow; i++) {
        cr_expect_str_eq(print(tw_value_f32(document, narrow[i].number)), narrow[i].json);
    }
    const struct {
        double number;
        const char *json;
    } wide[] = {{0.1 + 0.2, "0.30000000000000004"},
                {0.1234567890123456, "0.1234567890123456"},
                {5e-324, "5e-324"},
                {1e23, "1e23"},
                {DBL_MAX, "1.7976931348623157e308"},
                {0x1p-44, "5.684341886080802e-14"}};
    for (size_t i = 0; i < sizeof wide / sizeof *wide; i++) {
        cr_expect_str_eq(print(tw_value_f64(document, wide[i].number)), wide[i].json);
    }
}

static int significant_digits(const char *json) {
    int count = 0, zeros = 0;
    for (const char *at = json + strspn(json, "-0."); *at && *at != 'e'; at++) {
        if (*at == '.') continue;
        count++;
        zeros = *at == '0' ? zeros + 1 : 0;
    }
    return count - zeros;
}

/* The C library is the reference: the text must read back, and must not with a digit less. */
static bool is_shortest(const char *json, double number, bool narrow) {
    char shorter[40];
    int digits = significant_digits(json);
    snprintf(shorter, sizeof shorter, "%.*e", digits > 1 ? digits - 2 : 0, number);
    if (!narrow) return strtod(json, NULL) == number && (digits <= 1 || strtod(shorter, NULL) != number);
    bool shorter_serves = strtof(shorter, NULL) == (float)number && (float)strtod(shorter, NULL) == (float)number;
    return strtof(json, NULL) == (float)number && (digits <= 1 || !shorter_serves);
}

static void check_float(double number, bool narrow) {
    if (!isfinite(number)) return;
    const tw_value *value = narrow ? tw_value_f32(document, (float)number) : tw_value_f64(document, number);
    tw_bytes json = {0};
    tw_codec_encode(value, TW_ENCODING_JSON, &json);
    bool exact = is_shortest((const char *)json.data, number, narrow);
    for (tw_encoding encoding = TW_ENCODING_JSON; encoding <= TW_ENCODING_MSGPACK; encoding++) {
        const tw_value *received = send_through(value, encoding);
        float f32;
        double f64;
        exact &= narrow ? tw_value_to_f32(received, &f32) && f32 == (float)number
                        : tw_value_to_f64(received, &f64) && f64 == number;
    }
    if (!exact) cr_assert_fail("%a as %s printed %s", number, narrow ? "f32" : "f64", (const char *)json.data);
    tw_bytes_free(&json);
}

Test(numbers, random_floats_are_exact_and_shortest) {
    uint64_t state = 1;
    for (int i = 0; i < 10000; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        uint32_t high = (uint32_t)(state >> 32);
        float narrow;
        double wide;
        memcpy(&narrow, &high, sizeof narrow);
        memcpy(&wide, &state, sizeof wide);
        check_float(narrow, true);
        check_float(wide, false);
        /* Everyday magnitudes take the quick way. */
        double everyday = (int32_t)high / pow(10, i % 14);
        check_float((float)everyday, true);
        check_float(everyday, false);
    }
    for (int exponent = -1074; exponent < 1024; exponent++) {
        check_float(ldexp(1, exponent), false);
        check_float(ldexpf(1, exponent), true);
    }
    /* Its shortest digits, 7.038531e-26, give the next float when they are read by way of a double. */
    check_float(0x1.5c87fap-84, true);
}

Test(numbers, large_integers_travel_as_strings) {
    const char *json = "[9007199254740991,\"9007199254740992\",\"-9007199254740993\",\"-9223372036854775808\","
                       "\"18446744073709551615\"]";
    const tw_value *list =
        parse("[9007199254740991,9007199254740992,-9007199254740993,-9223372036854775808,18446744073709551615]");
    cr_assert_str_eq(print(list), json);
    const tw_value *received = send_through(list, TW_ENCODING_MSGPACK);
    cr_assert_eq(tw_value_kind_of(tw_value_at(received, 1)), TW_VALUE_STRING);
    int64_t lowest;
    uint64_t highest;
    cr_assert(tw_value_to_int(tw_value_at(received, 3), &lowest) && lowest == INT64_MIN);
    cr_assert(tw_value_to_uint(tw_value_at(received, 4), &highest) && highest == UINT64_MAX);
}

Test(numbers, what_does_not_fit_is_refused) {
    int64_t integer;
    uint64_t natural;
    float f32;
    const tw_value *list = parse(
        "[1.5, \"1.0\", \" 1\", \"\", \"-\", \"NaN\", true, null, 1e30, -9223372036854775809, 18446744073709551616]");
    for (size_t i = 0; i < tw_value_count(list); i++) {
        cr_expect_not(tw_value_to_int(tw_value_at(list, i), &integer), "%s", print(tw_value_at(list, i)));
        cr_expect_not(tw_value_to_uint(tw_value_at(list, i), &natural), "%s", print(tw_value_at(list, i)));
    }
    cr_expect_not(tw_value_to_int(parse("9223372036854775808"), &integer));
    cr_expect_not(tw_value_to_uint(parse("-1"), &natural));
    cr_expect_not(tw_value_to_f32(parse("3.5e38"), &f32));
}

Test(numbers, what_other_languages_send_is_taken) {
    int64_t integer;
    float f32;
    cr_expect(tw_value_to_int(parse("-3.0"), &integer) && integer == -3);
    cr_expect(tw_value_to_int(parse("-0"), &integer) && integer == 0);
    cr_expect(tw_value_to_f32(parse("-0"), &f32) && signbit(f32));
    cr_expect(tw_value_to_f32(parse("100000000000000000000"), &f32) && f32 == 1e20f);
    cr_expect(tw_value_to_f32(parse("\"Infinity\""), &f32) && isinf(f32));
    /* One above the midpoint of two floats, by less than a double can tell. */
    cr_expect(tw_value_to_f32(parse("1152921573326323713"), &f32) && f32 == 0x1.000002p60f);
    cr_expect_str_eq(print(parse("[\"-0 \\\" 99999999999999999999\", -0, 1e-0]")),
                     "[\"-0 \\\" 99999999999999999999\",-0.0,1.0]");
}
