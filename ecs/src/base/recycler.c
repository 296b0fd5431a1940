/* Size classes, eight to each doubling, with a stack of spare allocations in each. */
#include "base/recycler.h"

typedef struct tw_spare {
    struct tw_spare *next;
    uint32_t age;
} tw_spare;

#define CLASS_COUNT(recycler) (sizeof(recycler)->spares / sizeof *(recycler)->spares)

/* Rounds `size` up to its class, and returns the class. */
static size_t classify(size_t *size) {
    size_t below = TW_MAX(*size, 128) - 1;
    int shift = 60 - __builtin_clzll(below);
    *size = ((below >> shift) + 1) << shift;
    return (size_t)(shift - 3) * 8 + (below >> shift) - 8;
}

void *tw_recycler_take(tw_recycler *recycler, size_t size) {
    size_t size_class = classify(&size);
    tw_spare *spare = size_class < CLASS_COUNT(recycler) ? recycler->spares[size_class] : NULL;
    if (!spare) return tw_heap_allocate_aligned(recycler->heap, size);
    recycler->spares[size_class] = spare->next;
    recycler->kept -= size;
    return spare;
}

void tw_recycler_give(tw_recycler *recycler, void *memory) {
    if (!memory) return;
    size_t size = tw_heap_size_of(memory), size_class = classify(&size), limit = recycler->heap->limit;
    if (recycler->kept + size > (limit ? TW_MIN(limit / 8, TW_RECYCLER_BYTES) : TW_RECYCLER_BYTES)) {
        tw_heap_free(recycler->heap, memory);
        return;
    }
    *(tw_spare *)memory = (tw_spare){recycler->spares[size_class], recycler->age};
    recycler->spares[size_class] = memory;
    recycler->kept += size;
}

void tw_recycler_age(tw_recycler *recycler) {
    for (size_t size_class = 0; size_class < CLASS_COUNT(recycler); size_class++) {
        tw_spare **link = &recycler->spares[size_class];
        while (*link && (*link)->age == recycler->age) link = &(*link)->next;
        for (tw_spare *spare; (spare = *link);) {
            *link = spare->next;
            recycler->kept -= tw_heap_size_of(spare);
            tw_heap_free(recycler->heap, spare);
        }
    }
    recycler->age++;
}

void tw_recycler_empty(tw_recycler *recycler) {
    recycler->age++;
    tw_recycler_age(recycler);
}
