/* Types as values, both ways: the shapes Component and Definition. */
#pragma once

#include <tickwire/type.h>
#include <tickwire/value.h>

#include "base/problem.h"

/* "f32", "entity", or the name of a struct or an enum. */
const char *tw_field_type_name(tw_field_kind kind, const tw_type *nested);

/* Fills a map with the members of the shape Component. */
void tw_schema_describe(const tw_world *world, const tw_type *type, tw_value *map);

/* Fills a map with the Definition that would make this type again. */
void tw_schema_write_definition(const tw_world *world, const tw_type *type, tw_value *map);

/* Registers the type that a Definition describes, but for its write groups. The types of its fields may also come from
 * `others`, which may be NULL. */
const tw_type *tw_schema_define(tw_problem *problem, tw_world *world, const tw_world *others,
                                const tw_value *definition);

/* Checks that a definition's write groups exist in either world; `others` may be NULL. */
bool tw_schema_check_groups(tw_problem *problem, const tw_world *world, const tw_world *others,
                            const tw_value *definition);

/* Puts the definition's type into its write groups. */
bool tw_schema_join_groups(tw_problem *problem, tw_world *world, const tw_value *definition);

/* Checks a map that the method table could not: each key is among `keys`, and its value is of that kind. `keys` ends
 * with a row of zeros. */
typedef struct tw_key {
    const char *name;
    tw_value_kind kind; /* TW_VALUE_INT: a count, from 0 to 2^32 - 1. TW_VALUE_NULL: anything. */
    bool required;
} tw_key;
bool tw_schema_check_map(tw_problem *problem, const tw_value *map, const tw_key *keys);
