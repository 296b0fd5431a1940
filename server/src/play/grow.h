/* Arrays that grow by doubling, and whose new elements are zero. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* `array` is the address of the pointer. */
static inline bool tw_grow(void *array, size_t *capacity, size_t wanted, size_t element_size) {
    size_t larger = wanted > 2 * *capacity ? wanted : 2 * *capacity;
    char *elements;
    memcpy(&elements, array, sizeof elements);
    if (!(elements = realloc(elements, larger * element_size))) return false;
    memset(elements + *capacity * element_size, 0, (larger - *capacity) * element_size);
    memcpy(array, &elements, sizeof elements);
    *capacity = larger;
    return true;
}

/* Makes room for `wanted` elements. False, with the array as it was, when out of memory. */
#define TW_GROW(array, capacity, wanted) \
    ((wanted) <= (capacity) || tw_grow(&(array), &(capacity), (wanted), sizeof *(array)))
