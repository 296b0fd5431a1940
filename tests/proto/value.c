/* Building and reading value trees. */
#include "text.h"

TestSuite(value, .init = create_document, .fini = destroy_document);

Test(value, a_copy_outlives_its_source) {
    tw_document *source = tw_document_create(0);
    tw_value *map = tw_value_map(source);
    tw_value *list = tw_value_put_array(map, "z");
    for (uint64_t i = 0; i < 10000; i++) tw_value_put_uint(tw_value_push_map(list), "i", i);
    tw_value_put_string(map, "absent", NULL);
    memcpy(tw_value_put_binary(map, "a", 3), "\1\2\3", 3);
    tw_value *copy = tw_value_copy(document, map);
    tw_document_destroy(source);

    cr_assert_str_eq(tw_value_key_at(copy, 0), "z");
    cr_assert_eq(tw_value_get_uint(tw_value_at(tw_value_get(copy, "z"), 9999), "i", 0), 9999);
    cr_assert_eq(tw_value_kind_of(tw_value_at(copy, 1)), TW_VALUE_NULL);
    cr_assert_arr_eq(tw_value_bytes(tw_value_get(copy, "a")), "\1\2\3", 3);
    cr_assert_eq((uintptr_t)tw_value_bytes(tw_value_get(copy, "a")) % 8, 0);
}

Test(value, reading_what_is_not_there_gives_the_fallback) {
    const tw_value *map = parse("{\"text\": \"a\", \"list\": [1]}");
    cr_assert_eq(tw_value_get_int(map, "text", 7), 7);
    cr_assert(tw_value_get_bool(tw_value_get(map, "missing"), "deeper", true));
    cr_assert_str_eq(tw_value_get_text(map, "list", "fallback"), "fallback");
    cr_assert_null(tw_value_at(tw_value_get(map, "list"), 1));
    cr_assert_null(tw_value_at(tw_value_get(map, "text"), 0));
}

Test(value, a_full_document_fails_once_and_stays_in_its_budget) {
    for (size_t budget = 1; budget < 300000; budget = budget * 3 / 2 + 1) {
        tw_document *small = tw_document_create(budget);
        size_t empty = tw_document_size(small);
        tw_value *list = tw_value_array(small);
        for (int i = 0; i < 10000; i++) tw_value_put_string(tw_value_push_map(list), "key", "text");
        cr_assert(tw_document_failed(small));
        cr_assert_leq(tw_document_size(small), budget > empty ? budget : empty);
        cr_assert_lt(tw_value_count(parse(print(list))), 10000);
        tw_document_destroy(small);
    }
}
