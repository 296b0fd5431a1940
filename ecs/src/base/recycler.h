/* Keeps freed memory for a while, by size. Entities come and go in waves, and a block that is taken from here costs
 * neither an allocation nor page faults. For the main thread. */
#pragma once

#include "base/heap.h"

#define TW_RECYCLER_BYTES ((size_t)64 << 20) /* The most that it keeps, or an eighth of the heap's limit. */

typedef struct tw_recycler {
    tw_heap *heap;
    struct tw_spare *spares[192]; /* By size class, the most recently freed first. */
    size_t kept;
    uint32_t age;
} tw_recycler;

/* Aligned to a cache line; null when there is no memory. */
void *tw_recycler_take(tw_recycler *recycler, size_t size);
void tw_recycler_give(tw_recycler *recycler, void *memory);

/* Frees what has lain unused since the call before; or frees all. */
void tw_recycler_age(tw_recycler *recycler);
void tw_recycler_empty(tw_recycler *recycler);
