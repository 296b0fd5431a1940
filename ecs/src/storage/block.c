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
    size_t lead = tw_buffer_lead(record);
    unsigned char *memory = tw_recycler_take(&world->recycler, data_offset + lead + slots * stride);
    if (!memory) return false;
    *column =
        (tw_column){.data = memory + data_offset + lead,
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
    const tw_archetype *source = world->optimizations & TW_OPTIMIZE_TRANSPLANT ? block->archetype : NULL;
    tw_column *columns = create_columns(world, source, target, block->slot_count);
    if (!columns) tw_fail_memory(world);
    return columns;
}

void tw_block_offer_vacancy(tw_block *block) {
    tw_archetype *archetype = block->archetype;
    if (!archetype->first_vacant || block->serial < archetype->first_vacant->serial) archetype->first_vacant = block;
}

tw_block *tw_block_first_vacant(tw_archetype *archetype) {
    while (archetype->first_vacant && tw_mask_is_empty(archetype->first_vacant->vacant))
        archetype->first_vacant = archetype->first_vacant->next;
    return archetype->first_vacant;
}

static void join(tw_world *world, tw_block *block, tw_archetype *archetype) {
    archetype->revision = ++world->queries.revision;
    block->archetype = archetype;
    block->column_indices = archetype->columns;
    block->type_bound = (uint16_t)archetype->type_bound;
    block->quick_bound = world->optimizations & TW_OPTIMIZE_QUICK_LOOKUP ? block->type_bound : 0;
    block->serial = ++world->storage.block_serial;
    block->previous = archetype->last;
    block->next = NULL;
    *(archetype->last ? &archetype->last->next : &archetype->first) = block;
    archetype->last = block;
    archetype->block_count++;
    archetype->slot_count += block->slot_count;
    archetype->chunk_count += block->chunk_count;
    tw_block_offer_vacancy(block);
}

static void leave(tw_world *world, tw_block *block) {
    tw_archetype *archetype = block->archetype;
    archetype->revision = ++world->queries.revision;
    TW_ASSERT(archetype->slot_count >= block->slot_count && archetype->chunk_count >= block->chunk_count);
    *(block->previous ? &block->previous->next : &archetype->first) = block->next;
    *(block->next ? &block->next->previous : &archetype->last) = block->previous;
    if (archetype->first_vacant == block) archetype->first_vacant = block->next;
    archetype->block_count--;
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

/* The heads of so many slots, followed by their ids. */
static tw_chunk_head *create_heads(tw_world *world, const tw_block *block, uint32_t slot_count, tw_entity **entities) {
    size_t heads_size = TW_ROUND_UP(slot_count * sizeof(tw_chunk_head), TW_CACHE_LINE);
    char *memory =
        tw_recycler_take(&world->recycler, heads_size + sizeof **entities * slot_count * block->entity_stride);
    *entities = memory ? (tw_entity *)(memory + heads_size) : NULL;
    return (tw_chunk_head *)memory;
}

tw_block *tw_block_create(tw_world *world, tw_archetype *archetype, uint32_t id, uint32_t slot_count) {
    if (reserve_id(world, &id)) return NULL;
    tw_block fresh = {.entity_stride = tw_slice_size(archetype->capacity, sizeof(tw_entity)) / sizeof(tw_entity),
                      .id = id,
                      .slot_count = slot_count,
                      .vacant = tw_mask_below(TW_MAX_SLOTS),
                      .watched_since = world->tick};
    fresh.heads = create_heads(world, &fresh, slot_count, &fresh.entities);
    fresh.columns = fresh.heads ? create_columns(world, NULL, archetype, slot_count) : NULL;
    tw_block *block = fresh.columns ? tw_recycler_take(&world->recycler, sizeof *block) : NULL;
    if (!block) {
        tw_block_discard_columns(world, fresh.columns, archetype);
        tw_recycler_give(&world->recycler, fresh.heads);
        tw_fail_memory(world);
        return NULL;
    }
    *block = fresh;
    TW_ASSERT(!world->storage.blocks.items[id]);
    world->storage.blocks.items[id] = block;
    join(world, block, archetype);
    tw_block_unsettle(&world->storage, block);
    return block;
}

static void outgrow(tw_storage *storage, void *memory) {
    *(void **)memory = storage->outgrown;
    storage->outgrown = memory;
}

void tw_blocks_free_outgrown(tw_world *world) {
    for (void *memory; (memory = world->storage.outgrown);) {
        world->storage.outgrown = *(void **)memory;
        tw_recycler_give(&world->recycler, memory);
    }
}

static void copy_column(tw_column *to, const tw_column *from, size_t slots) {
    memcpy(to->data, from->data, slots * to->stride);
    memcpy(to->stamps, from->stamps, slots * sizeof *to->stamps);
    if (to->enabled) memcpy(to->enabled, from->enabled, slots * sizeof *to->enabled);
    if (to->versions) memcpy(to->versions, from->versions, slots * sizeof *to->versions);
    TW_STORE(&to->newest, TW_LOAD(&from->newest));
}

/* Puts `to` in the place of `from` in its bin's ring. */
static void move_head(tw_chunk_head *to, tw_chunk_head *from) {
    from->previous->next = to;
    (from->next == to ? from : from->next)->previous = to;
    *to = *from;
    if (to->bin->first == from) to->bin->first = to;
}

bool tw_block_resize(tw_world *world, tw_block *block, uint32_t slot_count) {
    tw_archetype *archetype = block->archetype;
    TW_ASSERT(slot_count >= block->end && slot_count <= TW_MAX_SLOTS);
    tw_entity *entities;
    tw_chunk_head *heads = create_heads(world, block, slot_count, &entities);
    tw_column *columns = heads ? create_columns(world, NULL, archetype, slot_count) : NULL;
    if (!columns) {
        tw_recycler_give(&world->recycler, heads);
        return false;
    }
    uint32_t used = block->end;
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        copy_column(&columns[i], &block->columns[i], used);
        outgrow(&world->storage, block->columns[i].stamps);
    }
    for (uint32_t slot = 0; slot < used; slot++)
        if (block->counts[slot]) move_head(&heads[slot], &block->heads[slot]);
    memcpy(entities, block->entities, sizeof *entities * used * block->entity_stride);
    outgrow(&world->storage, block->heads);
    tw_recycler_give(&world->recycler, block->columns);
    archetype->slot_count += slot_count - block->slot_count;
    block->columns = columns;
    block->heads = heads;
    block->entities = entities;
    block->slot_count = slot_count;
    tw_block_unsettle(&world->storage, block);
    archetype->revision = ++world->queries.revision;
    return true;
}

uint32_t tw_block_size_for(uint32_t slots) {
    uint32_t size = 1;
    while (size < TW_MIN(slots, TW_MAX_SLOTS)) size *= 2;
    return size;
}

tw_error tw_blocks_reserve(tw_world *world, tw_archetype *archetype, uint32_t count) {
    for (tw_block *block = tw_block_first_vacant(archetype); count; block = block->next) {
        /* An archetype that has filled one block is likely to fill the next, so that starts at its full size. */
        if (!block &&
            !(block = tw_block_create(world, archetype, 0, tw_block_size_for(archetype->chunk_count + count))))
            return tw_last_error();
        /* Vacant slots are taken lowest first, so this many chunks end at that slot, unless some lie past it already.
         */
        uint32_t chunks = TW_MIN(block->chunk_count + count, TW_MAX_SLOTS);
        if (chunks > block->slot_count && !tw_block_resize(world, block, tw_block_size_for(chunks)))
            return tw_fail_memory(world);
        count -= chunks - block->chunk_count;
    }
    return TW_OK;
}

void tw_block_destroy(tw_world *world, tw_block *block) {
    tw_storage *storage = &world->storage;
    leave(world, block);
    storage->blocks.items[block->id] = NULL;
    storage->first_free_block = TW_MIN(storage->first_free_block, block->id);
    tw_block_discard_columns(world, block->columns, block->archetype);
    tw_recycler_give(&world->recycler, block->heads);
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
    TW_ASSERT(source != target && source->capacity == target->capacity);
    for (uint32_t i = 0; i < source->type_count; i++) {
        int kept = tw_archetype_column(target, block->columns[i].type->id);
        if (kept < 0) continue;
        if (columns[kept].stamps) {
            copy_column(&columns[kept], &block->columns[i], block->end);
        } else {
            memcpy(&columns[kept], &block->columns[i], sizeof *columns);
            block->columns[i].stamps = NULL;
        }
    }
    tw_block_discard_columns(world, block->columns, source);
    block->columns = columns;
    leave(world, block);
    join(world, block, target);
    for (uint32_t slot = 0; slot < block->slot_count; slot++) {
        source->entity_count -= block->counts[slot];
        target->entity_count += block->counts[slot];
    }
}
