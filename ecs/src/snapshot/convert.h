/* Converting one number, string or entity of a stored value to what it is today. */
#pragma once

#include <tickwire/type.h>

typedef enum tw_fit {
    TW_FIT_EXACT,    /* The same kind, or a wider one: every value is kept. */
    TW_FIT_NARROWER, /* Values are clamped, rounded or cut. */
    TW_FIT_NONE,     /* There is no way from the one to the other. */
} tw_fit;

/* A field, or one element of an array. A string is one element. */
typedef struct tw_element {
    tw_field_kind kind;
    const tw_type *type;
    uint32_t offset; /* In the whole value. */
    uint32_t size;
    uint8_t first_bit, bit_count;
} tw_element;

static inline bool tw_element_is_enum(const tw_element *element) {
    return element->type && element->type->kind == TW_KIND_ENUM;
}
static inline bool tw_element_is_struct(const tw_element *element) {
    return element->type && !tw_element_is_enum(element);
}

/* Neither element is a struct. `source` and `target` are whole values. */
tw_fit tw_element_fit(const tw_element *from, const tw_element *to);
void tw_element_convert(const tw_element *from, const void *source, const tw_element *to, void *target);
