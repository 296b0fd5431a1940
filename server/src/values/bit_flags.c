/* Writes and reads combinations of flags. */
#include "values/bit_flags.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/codec.h>

#include "values/lookup.h"

tw_value *tw_flags_format(tw_document *document, const tw_field_place *leaf, uint64_t bits) {
    tw_bytes text = {0};
    for (uint32_t i = 0; i < leaf->type->constant_count; i++) {
        const tw_constant *constant = &leaf->type->constants[i];
        uint64_t flag = (uint64_t)constant->value & tw_leaf_mask(leaf);
        if (!flag || (bits & flag) != flag) continue;
        tw_bytes_format(&text, "|%s", constant->name);
        bits &= ~flag;
    }
    bool has_names = text.size && !text.failed;
    if (has_names && bits) tw_bytes_format(&text, "|%" PRIu64, bits);
    tw_value *value = text.failed ? NULL
                      : has_names ? tw_value_string(document, (const char *)text.data + 1)
                                  : tw_value_uint(document, bits);
    tw_bytes_free(&text);
    return value;
}

static bool parse_constant(tw_problem *problem, const tw_field_place *leaf, const char *name, uint64_t *bits) {
    const tw_constant *constant = tw_lookup_constant(problem, leaf->type, name);
    if (!constant) return false;
    *bits = (uint64_t)constant->value;
    bool fits =
        !leaf->bit_count || (constant->value < 0 ? ~*bits <= tw_leaf_mask(leaf) >> 1 : *bits <= tw_leaf_mask(leaf));
    return fits || tw_problem_fail(problem, TW_FAULT_INVALID, "%s does not fit in %u bits", name, leaf->bit_count);
}

static bool parse_number(tw_problem *problem, const tw_field_place *leaf, const char *word, uint64_t *bits) {
    char *end;
    errno = 0;
    *bits = strtoull(word, &end, strncmp(word, "0x", 2) == 0 ? 16 : 10);
    if (!*end && !errno && *bits <= tw_leaf_mask(leaf)) return true;
    return tw_problem_fail(problem, TW_FAULT_INVALID, "'%.32s' is no number of %u bits", word, tw_place_bits(leaf));
}

bool tw_enum_parse(tw_problem *problem, const tw_field_place *leaf, const char *text, uint64_t *bits) {
    if (!tw_type_is_flags(leaf->type)) {
        if (!strchr(text, '|')) return parse_constant(problem, leaf, text, bits);
        return tw_problem_fail(problem, TW_FAULT_INVALID, "%s takes one value; to combine them, declare it by TW_FLAGS",
                               leaf->type->name);
    }
    *bits = 0;
    for (bool more = *text != '\0'; more; text++) {
        text += strspn(text, " ");
        size_t length = strcspn(text, "| ");
        char word[TW_MAX_NAME + 2];
        snprintf(word, sizeof word, "%.*s", (int)(length < sizeof word ? length : sizeof word), text);
        uint64_t flag;
        bool is_number = *word >= '0' && *word <= '9';
        if (is_number ? !parse_number(problem, leaf, word, &flag) : !parse_constant(problem, leaf, word, &flag))
            return false;
        *bits |= flag;
        text += length + strspn(text + length, " ");
        more = *text == '|';
        if (!more && *text) return tw_problem_fail(problem, TW_FAULT_INVALID, "expected '|' between flags");
    }
    return true;
}
