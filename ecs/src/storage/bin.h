/* Bins and shared values: which chunk an arriving entity joins, and how chunks fill and empty. */
#pragma once

#include "storage/storage.h"

/* The distinct value equal to `bytes`; null if no bin has it. */
tw_shared_value *tw_shared_find(const tw_storage *storage, const tw_type_record *type, const void *bytes);

/* The archetype's bin for these shared values, one for each of its shared types in order; a null one means zero. It is
 * created if need be. Null on error. */
tw_bin *tw_bin_get(tw_world *world, tw_archetype *archetype, const void *const *values);
void tw_bin_destroy(tw_world *world, tw_bin *bin);

/* The bin's value of a shared type; null if its archetype lacks the type. */
const tw_shared_value *tw_bin_value(const tw_bin *bin, const tw_type_record *type);

/* Makes sure that `rows` more can arrive, beyond those promised since the last settling. */
tw_error tw_bin_reserve(tw_world *world, tw_bin *bin, uint32_t rows);

/* Makes sure of new chunks for so many rows, whatever room the others have. */
tw_error tw_bin_reserve_apart(tw_world *world, tw_bin *bin, uint32_t rows);

/* Whether two chunks have equal values for the chunk components that they both have. */
bool tw_chunks_agree(const tw_chunk_head *a, const tw_chunk_head *b);

/* Starts a chunk in a vacant slot. Rows must be added before anything else happens to the bin. */
tw_chunk_head *tw_chunk_open(tw_world *world, tw_block *block, uint32_t slot, tw_bin *bin);
tw_chunk_head *tw_chunk_open_next(tw_world *world, tw_bin *bin);

/* The same, with the values that `model` has for its chunk components. */
void tw_chunk_open_like(tw_world *world, tw_bin *bin, const tw_chunk_head *model);

/* Puts a chunk in another bin, and gives it that bin's shared values. */
void tw_chunk_rebin(tw_storage *storage, tw_chunk_head *head, tw_bin *bin);

/* Makes a chunk that has a free row the first of its bin to be filled. */
void tw_chunk_prefer(tw_chunk_head *head);

void tw_chunk_close(tw_world *world, tw_chunk_head *head);

static inline bool tw_bin_has_room(const tw_bin *bin) {
    return bin->first && tw_head_count(bin->first) < bin->archetype->capacity;
}

/* Makes sure of one row, in a change that reserves nothing else. */
TW_INLINE tw_error tw_bin_reserve_one(tw_world *world, tw_bin *bin) {
    return TW_LIKELY(tw_bin_has_room(bin)) ? TW_OK : tw_bin_reserve(world, bin, 1);
}

TW_INLINE void tw_chunk_stamp_order(tw_chunk_head *head, tw_stamp stamp) {
    head->order = stamp;
    head->block->order_version = head->block->archetype->order_version = stamp.version;
}

/* Counts `count` more rows in a chunk that is the first of its bin. */
TW_INLINE void tw_chunk_grow(tw_chunk_head *head, uint32_t count, tw_stamp stamp) {
    tw_archetype *archetype = head->block->archetype;
    uint32_t total = tw_head_count(head) + count;
    archetype->entity_count += count;
    if (total == archetype->capacity) head->bin->first = head->next;
    tw_chunk_stamp_order(head, stamp);
    head->block->counts[head->slot] = (uint8_t)total;
}

/* Adds up to *count reserved rows to one chunk of the bin. Returns the first, with their number in *count. Their
 * contents are undefined. */
TW_INLINE tw_place tw_bin_append(tw_world *world, tw_bin *bin, uint32_t *count, tw_stamp stamp) {
    tw_chunk_head *head = TW_LIKELY(tw_bin_has_room(bin)) ? bin->first : tw_chunk_open_next(world, bin);
    tw_place place = tw_head_place(head, tw_head_count(head));
    *count = TW_MIN(*count, bin->archetype->capacity - place.row);
    tw_chunk_grow(head, *count, stamp);
    return place;
}

/* Drops a chunk's last `count` rows. */
TW_INLINE void tw_chunk_shrink(tw_world *world, tw_chunk_head *head, uint32_t count, tw_stamp stamp) {
    tw_archetype *archetype = head->block->archetype;
    uint32_t before = tw_head_count(head);
    archetype->entity_count -= count;
    tw_chunk_stamp_order(head, stamp);
    head->block->counts[head->slot] = (uint8_t)(before - count);
    if (TW_UNLIKELY(before == count)) tw_chunk_close(world, head);
    else if (before == archetype->capacity) tw_chunk_prefer(head);
}
