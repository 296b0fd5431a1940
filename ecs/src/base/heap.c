/* Counted allocation. A header before each allocation holds its size, so that freeing needs only the address. */
#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

typedef struct header {
    _Alignas(16) size_t size;
    uint32_t offset;   /* From the start of what the allocator gave. */
    uint32_t overhead; /* What it gave beyond `size`. */
} header;

static void *system_allocate(void *context, size_t size) {
    (void)context;
    return malloc(size);
}

static void system_release(void *context, void *memory, size_t size) {
    (void)context, (void)size;
    free(memory);
}

void tw_heap_init(tw_heap *heap, tw_allocator allocator, size_t limit) {
    if (!allocator.allocate) allocator = (tw_allocator){system_allocate, system_release, NULL};
    *heap = (tw_heap){.allocator = allocator, .limit = limit};
}

static void *allocate(tw_heap *heap, size_t size, uint32_t alignment) {
    if (size > SIZE_MAX / 4) {
        TW_STORE(&heap->at_limit, heap->limit != 0);
        return NULL;
    }
    size_t total = size + alignment;
    bool at_limit = TW_FETCH_ADD(&heap->used, total) + total > heap->limit && heap->limit;
    unsigned char *start = at_limit ? NULL : heap->allocator.allocate(heap->allocator.context, total);
    if (!start) {
        TW_FETCH_ADD(&heap->used, -total);
        TW_STORE(&heap->at_limit, at_limit);
        return NULL;
    }
    uint32_t offset = alignment - (uint32_t)((uintptr_t)start % alignment);
    ((header *)(start + offset))[-1] = (header){size, offset, alignment};
    return start + offset;
}

void *tw_heap_allocate(tw_heap *heap, size_t size) { return allocate(heap, size, sizeof(header)); }

void *tw_heap_allocate_aligned(tw_heap *heap, size_t size) { return allocate(heap, size, TW_CACHE_LINE); }

void *tw_heap_allocate_for(tw_heap *heap, size_t size, uint32_t alignment) {
    return allocate(heap, size, TW_MAX(alignment, sizeof(header)));
}

void *tw_heap_allocate_zeroed(tw_heap *heap, size_t size) {
    void *memory = tw_heap_allocate(heap, size);
    return memory ? memset(memory, 0, size) : NULL;
}

char *tw_heap_copy_text(tw_heap *heap, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = tw_heap_allocate(heap, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

size_t tw_heap_size_of(const void *memory) { return ((const header *)memory)[-1].size; }

void tw_heap_free(tw_heap *heap, void *memory) {
    if (!memory) return;
    header head = ((header *)memory)[-1];
    size_t total = head.size + head.overhead;
    TW_FETCH_ADD(&heap->used, -total);
    heap->allocator.release(heap->allocator.context, (unsigned char *)memory - head.offset, total);
}

bool tw_array_grow(tw_heap *heap, void *items_pointer, uint32_t *capacity, uint32_t count, size_t total,
                   size_t item_size) {
    if (total > UINT32_MAX || item_size > UINT32_MAX) return false;
    size_t grown = TW_MIN(TW_MAX(TW_MAX(total, 4), (size_t)*capacity * 2), UINT32_MAX);
    void *old, *items = tw_heap_allocate(heap, grown * item_size);
    if (!items) return false;
    memcpy(&old, items_pointer, sizeof old);
    if (count) memcpy(items, old, count * item_size);
    tw_heap_free(heap, old);
    memcpy(items_pointer, &items, sizeof items);
    *capacity = (uint32_t)grown;
    return true;
}
