/* Trees through both encodings, and the decoders' limits. The protocol's tests cover malformed messages. */
#include "text.h"

TestSuite(codec, .init = create_document, .fini = destroy_document);

Test(codec, a_tree_comes_back_the_same) {
    const char *json =
        "{\"z\":[null,true,false,-1,200,70000,5000000000,0.5],\"\":{},\"a\":[[]],\"é😀\":\"\\\"\\\\\\n\\u0001\"}";
    cr_assert_str_eq(print(send_through(parse(json), TW_ENCODING_JSON)), json);
    cr_assert_str_eq(print(send_through(parse(json), TW_ENCODING_MSGPACK)), json);
}

Test(codec, every_width_of_count_comes_back) {
    static char text[70000];
    memset(text, 'a', sizeof text);
    const size_t sizes[] = {0, 15, 16, 31, 32, 255, 256, 65535, 65536};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        tw_value *all = tw_value_map(document), *array = tw_value_put_array(all, "array"),
                 *map = tw_value_put_map(all, "map");
        for (size_t k = 0; k < sizes[i]; k++) {
            tw_value_push_uint(array, k);
            tw_value_put_null(map, tw_value_text(tw_value_format(document, "%zu", k)));
        }
        tw_value_put(all, "string", tw_value_string_sized(document, text, sizes[i]));
        tw_value_put(all, "binary", tw_value_binary(document, text, sizes[i]));
        cr_assert(strcmp(print(send_through(all, TW_ENCODING_MSGPACK)), print(all)) == 0, "with %zu", sizes[i]);
    }
}

Test(codec, binary_is_base64_in_json) {
    cr_assert_str_eq(print(tw_value_binary(document, "\0\xff\x10z", 4)), "\"AP8Qeg==\"");
    tw_value *map = tw_value_map(document);
    tw_value_put_binary(map, "b", 30000);
    cr_assert_eq(strspn(tw_value_get_text(send_through(map, TW_ENCODING_JSON), "b", ""), "A"), 40000);
}

Test(codec, invalid_utf8_is_never_sent) {
    const char *broken[] = {"a\xff", "a\xc3", "a\xc0\xaf", "a\xed\xa0\x80", "a\xf4\x90\x80\x80", "a\xe2\x82\"b"};
    for (size_t i = 0; i < sizeof broken / sizeof *broken; i++) {
        tw_value *map = tw_value_map(document);
        tw_value_put_string(map, broken[i], broken[i]);
        for (tw_encoding encoding = TW_ENCODING_JSON; encoding <= TW_ENCODING_MSGPACK; encoding++) {
            const tw_value *received = send_through(map, encoding);
            cr_assert_not_null(received);
            cr_assert(strncmp(tw_value_key_at(received, 0), "a\xEF\xBF\xBD", 4) == 0);
            cr_assert_str_eq(tw_value_text(tw_value_at(received, 0)), tw_value_key_at(received, 0));
        }
    }
}

static bool is_over_a_limit(const tw_value *value, tw_encoding encoding, size_t max_elements) {
    tw_bytes bytes = {0};
    tw_codec_error error;
    tw_codec_encode(value, encoding, &bytes);
    bool decoded = tw_codec_decode(document, encoding, bytes.data, bytes.size, max_elements, &error) != NULL;
    tw_bytes_free(&bytes);
    cr_assert_neq(decoded, error.limit, "%s", error.message);
    return error.limit;
}

Test(codec, both_encodings_have_the_same_limits) {
    tw_value *deep = parse("[1]");
    for (int depth = 1; depth < TW_CODEC_MAX_DEPTH; depth++) {
        tw_value *outer = tw_value_map(document);
        tw_value_put(outer, "]]", deep);
        deep = outer;
    }
    tw_value *deeper = tw_value_array(document);
    tw_value_push(deeper, deep);
    const tw_value *eight = parse("{\"a\": [1, \"[,]\", null], \"b\": {}}");
    for (tw_encoding encoding = TW_ENCODING_JSON; encoding <= TW_ENCODING_MSGPACK; encoding++) {
        cr_assert_not(is_over_a_limit(deep, encoding, 0));
        cr_assert(is_over_a_limit(deeper, encoding, 0));
        cr_assert_not(is_over_a_limit(eight, encoding, 8));
        cr_assert(is_over_a_limit(eight, encoding, 7));
    }
}

Test(codec, indented_json_is_the_same_value) {
    tw_bytes text = {0};
    cr_assert(tw_codec_encode_indented(parse("{\"a\":[1,{}],\"b\":2}"), &text));
    cr_assert_str_eq((const char *)text.data, "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": 2\n}");
    tw_bytes_free(&text);
}
