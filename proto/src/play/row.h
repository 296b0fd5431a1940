/* The integers in a row, exactly, where tw_row_get would round them. */
#pragma once

#include <tickwire/row.h>

/* A number's bytes. A signed one's sign is extended. */
uint64_t tw_row_read_bits(const tw_row_field *field, const void *row);

/* Whether an enum has a name for that number. */
bool tw_row_has_constant(const tw_row_field *field, int64_t number);
