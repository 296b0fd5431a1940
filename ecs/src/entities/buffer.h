/* Setting whole buffers as part of a change that must not fail halfway. */
#pragma once

#include "storage/storage.h"

/* Fails if a buffer of the type cannot have so many elements. */
tw_error tw_buffer_check_count(tw_world *world, const tw_type *type, uint64_t count);

/* Heap memory for buffers of one count, allocated ahead and linked through its first bytes. */
typedef struct tw_buffer_stock {
    void *first;
} tw_buffer_stock;

/* Stocks what `buffers` more buffers of `count` elements need. */
tw_error tw_buffer_stock_up(tw_world *world, tw_buffer_stock *stock, const tw_type *type, uint32_t count,
                            uint32_t buffers);
void tw_buffer_stock_free(tw_world *world, tw_buffer_stock *stock);

/* Replaces a buffer's elements, with memory from the stock. */
void tw_buffer_assign(tw_world *world, tw_buffer_stock *stock, const tw_type *type, tw_buffer *buffer,
                      const void *items, uint32_t count);

/* tw_buffer_trim for a registered type. False, with no error and the buffer as it was, when there is no memory. */
bool tw_buffer_shrink(tw_world *world, const tw_type *type, tw_buffer *buffer);
