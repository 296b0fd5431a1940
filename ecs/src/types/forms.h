/* Fields that a tw_field cannot describe by itself: arrays of arrays, and bit-fields. */
#pragma once

#include "state/types.h"

/* Gives a description's nth field and its form as a world keeps them: a bit-field is located, and lengths that say
 * nothing beyond the count are zero. `type` is whole (base/extended.h), and its size is within the limit. */
tw_field tw_form_resolve(const tw_type *type, uint32_t index, tw_field_form *form);

/* What is wrong with the form of a field that has its size and count, or null. */
const char *tw_form_problem(const tw_field *field, const tw_field_form *form);

bool tw_forms_equal(const tw_field_form *a, const tw_field_form *b);

static inline bool tw_form_is_plain(const tw_field_form *form) { return !form->lengths[0] && !form->bit_count; }
