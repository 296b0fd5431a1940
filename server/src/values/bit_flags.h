/* The text of an enum's value: a constant's name, or for flags several, as in "FIRE|ICE". Bits that have no name stand
 * among them as a decimal number. */
#pragma once

#include "values/path.h"

tw_value *tw_flags_format(tw_document *document, const tw_field_place *leaf, uint64_t bits);

/* Gives the leaf's bits, or records a problem. */
bool tw_enum_parse(tw_problem *problem, const tw_field_place *leaf, const char *text, uint64_t *bits);
