/* Where a type's fields lie, and what follows from that for its values. */
#pragma once

#include "types/registry.h"

/* The name of the nth field, or of an enum's nth constant. */
const char *tw_type_member_name(const tw_type *type, uint32_t index);

/* Checks all of a description that does not depend on its nested types. */
tw_error tw_layout_check(tw_world *world, const tw_type *type);

/* Fills in the sizes, counts and offsets that the description left out, and checks those that it gave. */
tw_error tw_layout_complete(tw_world *world, tw_type_record *record);

/* Whether `given` says nothing that differs from the complete type. */
bool tw_layout_matches(const tw_type *complete, const tw_type *given);

/* The offset of the first byte that neither a field nor its alignment explains; the type's size if there is none. */
uint32_t tw_layout_first_unexplained(const tw_type_record *record);

/* Copies `count` values, with zeros for their padding. */
void tw_values_copy_fields(const tw_type_record *record, void *to, const void *from, size_t count);

bool tw_values_equal(const tw_type_record *record, const void *a, const void *b);

/* Folds the fields of `count` values into a hash. */
uint64_t tw_values_hash(const tw_type_record *record, uint64_t hash, const void *values, size_t count);
