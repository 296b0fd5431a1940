/* Buffers: components that are growable arrays. Growing one is not a structural change, so jobs may do it. */
#pragma once

#include <tickwire/type.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_BUFFER_SIZE (1u << 30) /* The bytes of one buffer's elements. */

/* The head of a buffer's row; the inline elements follow it. Read `count`, and change nothing but through the
 * functions below. It is packed, since a row is exactly these 16 bytes plus its elements, unless those
 * need a stricter alignment than that. */
typedef struct __attribute__((packed, may_alias)) tw_buffer {
    void *heap; /* Null while the elements are inline. */
    uint32_t count;
    uint32_t heap_capacity;
} tw_buffer;

/* The elements. They may move when the buffer grows, and at any structural change. Writing them takes write access. */
static inline void *tw_buffer_items(const tw_buffer *buffer) {
    return buffer->heap ? buffer->heap : (void *)(buffer + 1);
}

/* Sets the count. New elements are zero. */
TW_API tw_error tw_buffer_resize(tw_world *world, const tw_type *type, tw_buffer *buffer, uint32_t count);

/* Replaces `remove` elements at `index` by `count` elements from `items` (null: zeros), keeping the rest in order.
 * So it also appends, inserts and erases. `items` must not point into this buffer. */
TW_API tw_error tw_buffer_splice(tw_world *world, const tw_type *type, tw_buffer *buffer, uint32_t index,
                                 uint32_t remove, const void *items, uint32_t count);

/* Adds elements at the end. */
TW_API tw_error tw_buffer_append(tw_world *world, const tw_type *type, tw_buffer *buffer, const void *items,
                                 uint32_t count);

/* Removes the element at `index` by putting the last one in its place. */
TW_API tw_error tw_buffer_swap_remove(tw_world *world, const tw_type *type, tw_buffer *buffer, uint32_t index);

/* Makes room for `capacity` elements, so that growing to that count allocates nothing and moves nothing. */
TW_API tw_error tw_buffer_reserve(tw_world *world, const tw_type *type, tw_buffer *buffer, uint32_t capacity);

/* Gives back the room beyond the count. Elements that fit inline go back there. */
TW_API tw_error tw_buffer_trim(tw_world *world, const tw_type *type, tw_buffer *buffer);

#ifdef __cplusplus
}
#endif
