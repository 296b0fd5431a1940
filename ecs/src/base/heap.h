/* Counted allocation, from any thread, and the growable arrays built on it. */
#pragma once

#include "base/platform.h"

#include <tickwire/base.h>

typedef struct tw_heap {
    tw_allocator allocator;
    size_t limit; /* 0 for none. */
    _Atomic size_t used;
    _Atomic bool at_limit; /* The limit, and not the allocator, caused the last failure. */
} tw_heap;

void tw_heap_init(tw_heap *heap, tw_allocator allocator, size_t limit);

/* Each returns null when there is no memory. tw_heap_free takes null too. */
void *tw_heap_allocate(tw_heap *heap, size_t size);
void *tw_heap_allocate_zeroed(tw_heap *heap, size_t size);
void *tw_heap_allocate_aligned(tw_heap *heap, size_t size); /* To a cache line. */
void *tw_heap_allocate_for(tw_heap *heap, size_t size, uint32_t alignment);
char *tw_heap_copy_text(tw_heap *heap, const char *text);
void tw_heap_free(tw_heap *heap, void *memory);

/* The strictest alignment, from 16 to 64, that values of so many bytes in all can need: a size is a multiple of it. */
static inline uint32_t tw_alignment_of_size(size_t size) { return size % 32 ? 16 : size % 64 ? 32 : 64; }

/* The size that it was allocated with. */
size_t tw_heap_size_of(const void *memory);

#define TW_ARRAY(T)        \
    struct {               \
        T *items;          \
        uint32_t count;    \
        uint32_t capacity; \
    }

/* Makes room for `total` items; false when there is no memory. */
#define TW_ARRAY_RESERVE(heap, array, total)    \
    (TW_LIKELY((total) <= (array)->capacity) || \
     tw_array_grow(heap, &(array)->items, &(array)->capacity, (array)->count, total, sizeof *(array)->items))

#define TW_ARRAY_PUSH(heap, array, item) \
    (TW_ARRAY_RESERVE(heap, array, (size_t)(array)->count + 1) && ((array)->items[(array)->count++] = (item), true))

bool tw_array_grow(tw_heap *heap, void *items_pointer, uint32_t *capacity, uint32_t count, size_t total,
                   size_t item_size);
