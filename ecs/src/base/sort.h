/* Sorting for use within a tick, where qsort will not do: it allocates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether `a` goes before `b`. */
typedef bool tw_precedes_function(const void *a, const void *b);

/* Sorts an array of pointers by what they point to. Not stable; linear when they are in order already. */
void tw_sort(void **items, size_t count, tw_precedes_function *precedes);
