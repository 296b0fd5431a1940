/* Blocks and their columns: the memory under chunks. */
#pragma once

#include "storage/storage.h"

/* Adds an empty block at the end of an archetype. `id` must be free; 0 takes the lowest that is, so that which id a
 * block gets follows from the storage alone, and not from its past. Null on error. */
tw_block *tw_block_create(tw_world *world, tw_archetype *archetype, uint32_t id, uint32_t slot_count);

/* Gives a block memory for exactly so many slots, which must cover its chunks. Its chunks' heads move, and so do its
 * values, which can still be read at their old addresses until the next settling. False when there is no memory. */
bool tw_block_resize(tw_world *world, tw_block *block, uint32_t slot_count);
void tw_blocks_free_outgrown(tw_world *world);

/* The memory that a block is given when it needs so many slots. */
uint32_t tw_block_size_for(uint32_t slots);

/* Makes sure that the archetype's first `count` vacant slots have memory, by growing blocks and adding others. */
tw_error tw_blocks_reserve(tw_world *world, tw_archetype *archetype, uint32_t count);

/* The buffers in its rows must have been freed. */
void tw_block_destroy(tw_world *world, tw_block *block);

/* Has the next settling free the block if it is empty then. */
void tw_block_unsettle(tw_storage *storage, tw_block *block);

/* The first block of the archetype with a vacant slot, or null. */
tw_block *tw_block_first_vacant(tw_archetype *archetype);

/* Notes that the block has a vacant slot. */
void tw_block_offer_vacancy(tw_block *block);

/* The columns that `block` would have in `target`, with memory for those that it cannot take along. Null on error. */
tw_column *tw_block_prepare_columns(tw_world *world, const tw_block *block, const tw_archetype *target);

/* Frees prepared columns that are not going to be used. */
void tw_block_discard_columns(tw_world *world, tw_column *columns, const tw_archetype *target);

/* Moves a block, rows and all, to an archetype of the same capacity: it keeps the columns that both have, and takes the
 * rest from `columns`. Its chunks' bins and the values of its new columns are the caller's concern. */
void tw_block_transplant(tw_world *world, tw_block *block, tw_archetype *target, tw_column *columns);

/* Readies a slot for a new chunk: no versions, and zero for a value that belongs to the chunk. */
void tw_column_reset_slot(tw_column *column, uint32_t slot);
