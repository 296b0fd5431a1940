/* Converting one element of a stored field to the field of the same name today. */
#pragma once

#include <tickwire/type.h>

typedef enum tw_fit {
    TW_FIT_EXACT,    /* The same kind, or a wider one: every value is kept. */
    TW_FIT_NARROWER, /* Values are clamped, rounded or cut. */
    TW_FIT_NONE,     /* There is no way from the one to the other. */
} tw_fit;

/* Neither field is a nested struct. */
tw_fit tw_field_fit(const tw_field *from, const tw_field *to);
void tw_field_convert(const tw_field *from, const void *source, const tw_field *to, void *target);

static inline bool tw_field_is_enum(const tw_field *field) { return field->type && field->type->kind == TW_KIND_ENUM; }
static inline bool tw_field_is_struct(const tw_field *field) { return field->type && !tw_field_is_enum(field); }

/* A string is one element, whatever its count. */
static inline uint32_t tw_field_elements(const tw_field *field) {
    return field->kind == TW_FIELD_STRING ? 1 : field->count;
}
static inline uint32_t tw_field_element_size(const tw_field *field) { return field->size / tw_field_elements(field); }
