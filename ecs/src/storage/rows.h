/* Filling, moving and removing rows. Nothing here can fail: whatever it needs has been reserved.
 * Where a function removes `count` rows, they are either one row or the last rows of their chunk. */
#pragma once

#include "base/copy.h"
#include "storage/bin.h"
#include "storage/records.h"
#include "storage/versions.h"

/* Gives new rows of a column their first state, but for their bytes: enabled, and stamped. */
TW_INLINE void tw_column_begin_rows(tw_column *column, tw_place place, uint32_t count, tw_stamp stamp) {
    if (column->enabled)
        column->enabled[place.slot] = tw_mask_or(column->enabled[place.slot], tw_mask_range(place.row, count));
    tw_column_stamp_rows(column, place.slot, place.row, count, stamp);
}

/* Likewise, with zero for their values. */
TW_INLINE void tw_column_zero_rows(tw_column *column, tw_place place, uint32_t count, tw_stamp stamp) {
    tw_zero(tw_column_at(column, place.slot, place.row), (size_t)column->size * count);
    tw_column_begin_rows(column, place, count, stamp);
}

/* Gives new rows their ids. */
TW_INLINE void tw_rows_take_ids(tw_storage *storage, tw_place place, uint32_t count) {
    tw_entity *entities = tw_chunk_entities(place.block, place.slot) + place.row;
    uint32_t packed = tw_place_pack(place);
    for (uint32_t i = 0; i < count; i++) entities[i] = tw_record_take(storage, packed + i);
}

/* Frees the heap memory of the rows' buffers, except for those whose types `keeper`, which may be null, has. */
void tw_rows_free_buffers(tw_world *world, tw_place place, uint32_t count, const tw_archetype *keeper);

/* Moves rows to another bin. They may not all fit in one chunk: `arrived`, unless
 * it is null, is told of each stretch. New types are zero and stamped; kept ones bring their versions along. */
typedef void tw_arrival_function(void *context, tw_place place, uint32_t count);
void tw_rows_move(tw_world *world, tw_place from, uint32_t count, tw_bin *bin, tw_stamp stamp,
                  tw_arrival_function *arrived, void *context);

/* The same, but the rows arrive only in chunks with the values that theirs has for its chunk components. Reserve with
 * tw_bin_reserve_apart. */
void tw_rows_carry(tw_world *world, tw_place from, uint32_t count, tw_bin *bin, tw_stamp stamp,
                   tw_arrival_function *arrived, void *context);

/* Removes rows whose contents have been moved or freed. */
void tw_rows_remove(tw_world *world, tw_place place, uint32_t count, tw_stamp stamp);

/* Removes rows, with their buffers, names and ids. */
void tw_rows_destroy(tw_world *world, tw_place place, uint32_t count, tw_stamp stamp);

/* tw_rows_remove for one row of a plain archetype. */
TW_INLINE void tw_plain_row_remove(tw_world *world, tw_place place, tw_stamp stamp) {
    tw_block *block = place.block;
    uint32_t last = block->counts[place.slot] - 1u;
    if (place.row != last) {
        tw_entity *entities = tw_chunk_entities(block, place.slot), filler = entities[last];
        entities[place.row] = filler;
        world->storage.records.items[tw_entity_index(filler)].place = tw_place_pack(place);
        for (tw_column *column = block->columns, *end = column + block->archetype->type_count; column < end; column++)
            tw_copy(tw_column_at(column, place.slot, place.row), tw_column_at(column, place.slot, last), column->size);
    }
    tw_chunk_shrink(world, tw_place_head(place), 1, stamp);
}
