/* Grows a sparse array by half again, so that reaching every index in turn takes linear time. */
#include "values/sparse.h"

#include <stdlib.h>
#include <string.h>

void *tw_sparse_grow(void *items, size_t *capacity, size_t index, size_t item_size) {
    size_t wanted = index + index / 2 + 16;
    char *grown = realloc(items, wanted * item_size);
    if (!grown) return items;
    memset(grown + *capacity * item_size, 0, (wanted - *capacity) * item_size);
    *capacity = wanted;
    return grown;
}
