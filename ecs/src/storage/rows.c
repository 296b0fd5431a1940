/* The general way to move and remove rows, for every kind of column. */
#include "storage/rows.h"

#include "storage/arrivals.h"
#include "storage/names.h"

/* Copies rows with all that belongs to them: bytes, enable bits and row versions. */
static void copy_rows(tw_column *target, tw_place to, const tw_column *source, tw_place from, uint32_t count) {
    tw_copy(tw_column_at(target, to.slot, to.row), tw_column_at(source, from.slot, from.row),
            (size_t)target->size * count);
    for (uint32_t i = 0; target->enabled && i < count; i++)
        tw_mask_put(&target->enabled[to.slot], to.row + i, tw_mask_has(&source->enabled[from.slot], from.row + i));
    for (uint32_t i = 0; target->versions && i < count; i++)
        tw_row_set_version(&target->versions[to.slot], to.row + i, source->versions[from.slot].rows[from.row + i]);
}

static void move_ids(tw_storage *storage, tw_place to, tw_place from, uint32_t count) {
    const tw_entity *source = tw_chunk_entities(from.block, from.slot) + from.row;
    tw_entity *target = tw_chunk_entities(to.block, to.slot) + to.row;
    tw_entity_record *records = storage->records.items;
    uint32_t packed = tw_place_pack(to);
    for (uint32_t i = 0; i < count; i++) {
        target[i] = source[i];
        records[tw_entity_index(source[i])].place = packed + i;
    }
}

void tw_rows_free_buffers(tw_world *world, tw_place place, uint32_t count, const tw_archetype *keeper) {
    const tw_archetype *archetype = place.block->archetype;
    for (uint32_t i = 0; archetype->has_buffers && i < archetype->type_count; i++) {
        const tw_column *column = &place.block->columns[i];
        if (column->type->type.kind != TW_KIND_BUFFER || (keeper && tw_archetype_column(keeper, column->type->id) >= 0))
            continue;
        for (uint32_t row = place.row; row < place.row + count; row++)
            tw_heap_free(&world->heap, ((tw_buffer *)tw_column_at(column, place.slot, row))->heap);
    }
}

void tw_rows_remove(tw_world *world, tw_place place, uint32_t count, tw_stamp stamp) {
    tw_block *block = place.block;
    tw_place last = {block, place.slot, block->counts[place.slot] - 1u};
    if (place.row + count <= last.row) {
        move_ids(&world->storage, place, last, 1);
        for (uint32_t i = 0; i < block->archetype->type_count; i++)
            copy_rows(&block->columns[i], place, &block->columns[i], last, 1);
    }
    tw_chunk_shrink(world, tw_place_head(place), count, stamp);
}

TW_INLINE void move_rows(tw_world *world, tw_place from, uint32_t count, tw_bin *bin, tw_stamp stamp,
                         tw_arrival_function *arrived, void *context, bool carries) {
    for (uint32_t moved = 0, stretch; moved < count; moved += stretch) {
        stretch = count - moved;
        if (carries && !(tw_bin_has_room(bin) && tw_chunks_agree(bin->first, tw_place_head(from))))
            tw_chunk_open_like(world, bin, tw_place_head(from));
        tw_place to = tw_bin_append(world, bin, &stretch, stamp), next = {from.block, from.slot, from.row + moved};
        move_ids(&world->storage, to, next, stretch);
        for (uint32_t i = 0; i < bin->archetype->type_count; i++) {
            tw_column *target = &to.block->columns[i];
            const tw_column *source = tw_block_column(from.block, target->type->id);
            if (source) {
                copy_rows(target, to, source, next, stretch);
                tw_column_inherit(target, to.slot, source->stamps[from.slot]);
            } else {
                tw_column_zero_rows(target, to, stretch, stamp);
            }
        }
        if (bin->archetype->tracked && !from.block->archetype->tracked) tw_arrivals_log(world, to, stretch);
        if (arrived) arrived(context, to, stretch);
    }
    tw_rows_free_buffers(world, from, count, bin->archetype);
    tw_rows_remove(world, from, count, stamp);
}

void tw_rows_move(tw_world *world, tw_place from, uint32_t count, tw_bin *bin, tw_stamp stamp,
                  tw_arrival_function *arrived, void *context) {
    move_rows(world, from, count, bin, stamp, arrived, context, false);
}

void tw_rows_carry(tw_world *world, tw_place from, uint32_t count, tw_bin *bin, tw_stamp stamp,
                   tw_arrival_function *arrived, void *context) {
    move_rows(world, from, count, bin, stamp, arrived, context, true);
}

void tw_rows_destroy(tw_world *world, tw_place place, uint32_t count, tw_stamp stamp) {
    const tw_entity *entities = tw_chunk_entities(place.block, place.slot) + place.row;
    tw_names_drop(world, entities, count);
    for (uint32_t i = 0; i < count; i++) tw_record_release(&world->storage, entities[i]);
    tw_rows_free_buffers(world, place, count, NULL);
    tw_rows_remove(world, place, count, stamp);
}
