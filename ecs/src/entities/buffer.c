/* Growing and editing buffers. One that has moved to the heap stays there until it is trimmed, so as not to thrash. */
#include "entities/buffer.h"

#include <string.h>

tw_error tw_buffer_check_count(tw_world *world, const tw_type *type, uint64_t count) {
    if (count * type->size <= TW_MAX_BUFFER_SIZE) return TW_OK;
    return tw_fail(world, TW_ERROR_LIMIT, "a buffer of %s holds at most %u elements", type->name,
                   TW_MAX_BUFFER_SIZE / type->size);
}

/* With room for the link of a stock. */
static void *allocate_items(tw_world *world, const tw_type *type, uint32_t count) {
    size_t size = TW_MAX((size_t)count * type->size, sizeof(void *));
    return tw_heap_allocate_for(&world->heap, size, tw_record_of(type)->alignment);
}

tw_error tw_buffer_stock_up(tw_world *world, tw_buffer_stock *stock, const tw_type *type, uint32_t count,
                            uint32_t buffers) {
    for (uint32_t i = 0; count > type->inline_capacity && i < buffers; i++) {
        void **heap = allocate_items(world, type, count);
        if (!heap) return tw_fail_memory(world);
        *heap = stock->first;
        stock->first = heap;
    }
    return TW_OK;
}

static void *take_from_stock(tw_buffer_stock *stock) {
    void **heap = stock->first;
    TW_ASSERT(heap);
    stock->first = *heap;
    return heap;
}

void tw_buffer_stock_free(tw_world *world, tw_buffer_stock *stock) {
    while (stock->first) tw_heap_free(&world->heap, take_from_stock(stock));
}

void tw_buffer_assign(tw_world *world, tw_buffer_stock *stock, const tw_type *type, tw_buffer *buffer,
                      const void *items, uint32_t count) {
    void *old = buffer->heap, *heap = count > type->inline_capacity ? take_from_stock(stock) : NULL;
    *buffer = (tw_buffer){heap, count, heap ? count : 0};
    if (count) memmove(tw_buffer_items(buffer), items, (size_t)count * type->size);
    tw_heap_free(&world->heap, old);
}

/* Moves the elements to where there is room for `capacity` of them. False when there is no memory. */
static bool relocate(tw_world *world, const tw_type *type, tw_buffer *buffer, uint32_t capacity) {
    tw_buffer moved = {.count = buffer->count};
    if (capacity > type->inline_capacity) {
        moved.heap = allocate_items(world, type, capacity);
        moved.heap_capacity = capacity;
        if (!moved.heap) return false;
    }
    void *old = buffer->heap, *items = tw_buffer_items(buffer);
    *buffer = moved;
    memcpy(tw_buffer_items(buffer), items, (size_t)buffer->count * type->size);
    tw_heap_free(&world->heap, old);
    return true;
}

static tw_error grow(tw_world *world, const tw_type *type, tw_buffer *buffer, uint64_t count) {
    uint32_t capacity = buffer->heap ? buffer->heap_capacity : type->inline_capacity;
    if (count <= capacity) return TW_OK;
    TW_TRY(tw_buffer_check_count(world, type, count));
    capacity = (uint32_t)TW_MAX(count, TW_MIN((uint64_t)capacity * 2, TW_MAX_BUFFER_SIZE / type->size));
    return relocate(world, type, buffer, capacity) ? TW_OK : tw_fail_memory(world);
}

bool tw_buffer_shrink(tw_world *world, const tw_type *type, tw_buffer *buffer) {
    return !buffer->heap || buffer->heap_capacity == buffer->count || relocate(world, type, buffer, buffer->count);
}

/* The world's record of the buffer's type; null, with an error, if the arguments are wrong. */
static const tw_type_record *check_arguments(tw_world *world, const tw_type *type, const tw_buffer *buffer) {
    TW_NEED_WORLD(world, NULL);
    const tw_type_record *record = tw_registry_resolve(&world->types, type);
    if (buffer && record && record->type.kind == TW_KIND_BUFFER) return record;
    if (buffer) tw_fail_kind(world, type, "a buffer of this world");
    else tw_fail_null(world, "buffer");
    return NULL;
}

tw_error tw_buffer_reserve(tw_world *world, const tw_type *type, tw_buffer *buffer, uint32_t capacity) {
    const tw_type_record *record = check_arguments(world, type, buffer);
    return record ? grow(world, &record->type, buffer, capacity) : tw_last_error();
}

tw_error tw_buffer_trim(tw_world *world, const tw_type *type, tw_buffer *buffer) {
    const tw_type_record *record = check_arguments(world, type, buffer);
    if (!record) return tw_last_error();
    return tw_buffer_shrink(world, &record->type, buffer) ? TW_OK : tw_fail_memory(world);
}

tw_error tw_buffer_swap_remove(tw_world *world, const tw_type *type, tw_buffer *buffer, uint32_t index) {
    const tw_type_record *record = check_arguments(world, type, buffer);
    if (!record) return tw_last_error();
    if (index >= buffer->count)
        return tw_fail(world, TW_ERROR_INVALID, "a buffer of %s has %u elements, so it has none at index %u",
                       type->name, buffer->count, index);
    size_t size = record->type.size;
    unsigned char *items = tw_buffer_items(buffer);
    buffer->count--;
    memmove(items + index * size, items + buffer->count * size, size);
    return TW_OK;
}

tw_error tw_buffer_splice(tw_world *world, const tw_type *type, tw_buffer *buffer, uint32_t index, uint32_t remove,
                          const void *items, uint32_t count) {
    const tw_type_record *record = check_arguments(world, type, buffer);
    if (!record) return tw_last_error();
    if (index > buffer->count || remove > buffer->count - index)
        return tw_fail(world, TW_ERROR_INVALID, "a buffer of %s has %u elements, so it has no %u from index %u",
                       type->name, buffer->count, remove, index);
    size_t size = record->type.size;
    if (items && count && (uintptr_t)items - (uintptr_t)tw_buffer_items(buffer) < buffer->count * size)
        return tw_fail(world, TW_ERROR_INVALID, "a buffer of %s cannot be given its own elements: copy them first",
                       type->name);
    uint32_t tail = buffer->count - index - remove;
    TW_TRY(grow(world, &record->type, buffer, (uint64_t)index + count + tail));
    unsigned char *at = (unsigned char *)tw_buffer_items(buffer) + index * size;
    memmove(at + count * size, at + remove * size, tail * size);
    if (items) memcpy(at, items, count * size);
    else memset(at, 0, count * size);
    buffer->count = index + count + tail;
    return TW_OK;
}

tw_error tw_buffer_append(tw_world *world, const tw_type *type, tw_buffer *buffer, const void *items, uint32_t count) {
    return tw_buffer_splice(world, type, buffer, buffer ? buffer->count : 0, 0, items, count);
}

tw_error tw_buffer_resize(tw_world *world, const tw_type *type, tw_buffer *buffer, uint32_t count) {
    uint32_t had = buffer ? buffer->count : 0, kept = TW_MIN(had, count);
    return tw_buffer_splice(world, type, buffer, kept, had - kept, NULL, count - kept);
}
