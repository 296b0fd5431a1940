/* Allocating blocks, and keeping each archetype's list of them. */
#include "storage/block.h"

#include "storage/archetype.h"

#include <string.h>

static bool create_column(tw_world *world, tw_column *column, const tw_type *type, uint32_t capacity, size_t slots) {
    tw_type_record *record = tw_record_of(type);
    uint32_t stride = tw_type_is_per_chunk(type) ? type->size : tw_slice_size(capacity, record->row_size);
    size_t stamps_size = slots * sizeof(tw_stamp);
    size_t enabled_size = type->flags & TW_ENABLEABLE ? slots * sizeof(tw_mask) : 0;
    size_t versions_offset = TW_ROUND_UP(stamps_size + enabled_size, TW_CACHE_LINE);
    size_t data_offset = versions_offset + (type->flags & TW_TRACK_ROWS ? slots * sizeof(tw_row_versions) : 0);
    unsigned char *memory = tw_recycler_take(&world->recycler, data_offset + slots * stride);
    if (!memory) return false;
    *column =
        (tw_column){.data = memory + data_offset,
                    .size = record->row_size,
                    .stride = stride,
                    .stamps = (tw_stamp *)memory,
                    .enabled = enabled_size ? (tw_mask *)(memory + stamps_size) : NULL,
                    .versions = data_offset > versions_offset ? (tw_row_versions *)(memory + versions_offset) : NULL,
                    .type = record};
    return true;
}

void tw_column_reset_slot(tw_column *column, uint32_t slot) {
    column->stamps[slot] = (tw_stamp){0};
    if (column->enabled) column->enabled[slot] = (tw_mask){0};
    if (column->versions) memset(&column->versions[slot], 0, sizeof *column->versions);
    if (!column->size) memset(tw_column_at(column, slot, 0), 0, column->stride);
}

void tw_block_discard_columns(tw_world *world, tw_column *columns, const tw_archetype *target) {
    for (uint32_t i = 0; columns && i < target->type_count; i++) tw_recycler_give(&world->recycler, columns[i].stamps);
    tw_recycler_give(&world->recycler, columns);
}

/* The columns of `target`, with memory for those that `source`, which may be null, lacks. */
static tw_column *create_columns(tw_world *world, const tw_archetype *source, const tw_archetype *target,
                                 uint32_t slot_count) {
    tw_column *columns = tw_recycler_take(&world->recycler, target->type_count * sizeof *columns);
    if (!columns) return NULL;
    memset(columns, 0, target->type_count * sizeof *columns);
    for (uint32_t i = 0; i < target->type_count; i++) {
        if (source && tw_archetype_column(source, tw_record_of(target->types[i])->id) >= 0) continue;
        if (create_column(world, &columns[i], target->types[i], target->capacity, slot_count)) continue;
        tw_block_discard_columns(world, columns, target);
        return NULL;
    }
    return columns;
}

tw_column *tw_block_prepare_columns(tw_world *world, const tw_block *block, const tw_archetype *target) {
    tw_column *columns = create_columns(world, block->archetype, target, block->slot_count);
    if (!columns) tw_fail_memory(world);
    return columns;
}

void tw_block_offer_vacancy(tw_block *block) {
    tw_archetype *archetype = block->archetype;
    if (!archetype->first_vacant || block->serial < archetype->first_vacant->serial) archetype->first_vacant = block;
}

tw_block *tw_block_first_vacant(tw_archetype *archetype) {
    while (tw_mask_is_empty(archetype->first_vacant->vacant)) archetype->first_vacant = archetype->first_vacant->next;
    return archetype->first_vacant;
}

static void join(tw_storage *storage, tw_block *block, tw_archetype *archetype) {
    block->archetype = archetype;
    block->serial = ++storage->block_serial;
    block->previous = archetype->last;
    block->next = NULL;
    *(archetype->last ? &archetype->last->next : &archetype->first) = block;
    archetype->last = block;
    archetype->slot_count += block->slot_count;
    archetype->chunk_count += block->chunk_count;
    tw_block_offer_vacancy(block);
}

static void leave(tw_block *block) {
    tw_archetype *archetype = block->archetype;
    *(block->previous ? &block->previous->next : &archetype->first) = block->next;
    *(block->next ? &block->next->previous : &archetype->last) = block->previous;
    if (archetype->first_vacant == block) archetype->first_vacant = block->next;
    archetype->slot_count -= block->slot_count;
    archetype->chunk_count -= block->chunk_count;
}

static tw_error reserve_id(tw_world *world, uint32_t *id) {
    tw_storage *storage = &world->storage;
    if (!*id) {
        uint32_t lowest = TW_MAX(storage->first_free_block, 1);
        while (lowest < storage->blocks.count && storage->blocks.items[lowest]) lowest++;
        *id = storage->first_free_block = lowest;
    }
    if (*id >= TW_MAX_BLOCKS)
        return tw_fail(world, TW_ERROR_LIMIT, "a world holds at most %d blocks of chunks", TW_MAX_BLOCKS - 1);
    if (!TW_ARRAY_RESERVE(&world->heap, &storage->blocks, *id + 1)) return tw_fail_memory(world);
    while (storage->blocks.count <= *id) storage->blocks.items[storage->blocks.count++] = NULL;
    return TW_OK;
}

tw_block *tw_block_create(tw_world *world, tw_archetype *archetype, uint32_t id, uint32_t slot_count) {
    if (reserve_id(world, &id)) return NULL;
    size_t head_size = TW_ROUND_UP(sizeof(tw_block) + slot_count * sizeof(tw_chunk_head), TW_CACHE_LINE);
    size_t id_slice_size = tw_slice_size(archetype->capacity, sizeof(tw_entity));
    tw_block *block = tw_recycler_take(&world->recycler, head_size + slot_count * id_slice_size);
    tw_column *columns = block ? create_columns(world, NULL, archetype, slot_count) : NULL;
    if (!columns) {
        tw_recycler_give(&world->recycler, block);
        tw_fail_memory(world);
        return NULL;
    }
    *block = (tw_block){.columns = columns,
                        .entities = (tw_entity *)((unsigned char *)block + head_size),
                        .entity_stride = (uint32_t)(id_slice_size / sizeof(tw_entity)),
                        .id = id,
                        .slot_count = slot_count,
                        .vacant = tw_mask_below(slot_count)};
    world->storage.blocks.items[id] = block;
    join(&world->storage, block, archetype);
    tw_block_unsettle(&world->storage, block);
    return block;
}

void tw_block_destroy(tw_world *world, tw_block *block) {
    tw_storage *storage = &world->storage;
    leave(block);
    storage->blocks.items[block->id] = NULL;
    storage->first_free_block = TW_MIN(storage->first_free_block, block->id);
    tw_block_discard_columns(world, block->columns, block->archetype);
    tw_recycler_give(&world->recycler, block);
}

void tw_block_unsettle(tw_storage *storage, tw_block *block) {
    if (block->unsettled) return;
    block->unsettled = true;
    block->next_unsettled = storage->unsettled_blocks;
    storage->unsettled_blocks = block;
}

void tw_block_transplant(tw_world *world, tw_block *block, tw_archetype *target, tw_column *columns) {
    tw_archetype *source = block->archetype;
    for (uint32_t i = 0; i < source->type_count; i++) {
        int kept = tw_archetype_column(target, block->columns[i].type->id);
        if (kept < 0) continue;
        memcpy(&columns[kept], &block->columns[i], sizeof *columns);
        block->columns[i].stamps = NULL;
    }
    tw_block_discard_columns(world, block->columns, source);
    block->columns = columns;
    leave(block);
    join(&world->storage, block, target);
    for (uint32_t slot = 0; slot < block->slot_count; slot++) {
        source->entity_count -= block->counts[slot];
        target->entity_count += block->counts[slot];
    }
}
