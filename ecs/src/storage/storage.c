/* The storage as a whole: lookups across it, settling it, and freeing it. */
#include "storage/storage.h"

#include "storage/archetype.h"
#include "storage/bin.h"
#include "storage/block.h"
#include "storage/names.h"
#include "storage/rows.h"

tw_chunk_head *tw_storage_chunk(const tw_storage *storage, uint32_t id) {
    uint32_t block_id = id >> TW_SLOT_BITS, slot = id % TW_MAX_SLOTS;
    tw_block *block = block_id < storage->blocks.count ? storage->blocks.items[block_id] : NULL;
    return block && block->counts[slot] ? &block->heads[slot] : NULL;
}

tw_archetype_list tw_storage_archetypes_with(const tw_storage *storage, uint32_t type_id) {
    return type_id < storage->archetypes_by_type.count ? storage->archetypes_by_type.items[type_id]
                                                       : (tw_archetype_list){0};
}

uint32_t tw_storage_count_in_play(const tw_storage *storage, uint32_t type_id, const tw_archetype **last) {
    tw_archetype_list list = tw_storage_archetypes_with(storage, type_id);
    uint32_t count = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        const tw_archetype *archetype = list.items[i];
        if (!archetype->entity_count || tw_archetype_column(archetype, TW_TYPE_PREFAB) >= 0) continue;
        count += archetype->entity_count;
        *last = archetype;
    }
    return count;
}

void tw_storage_release_unsettled(tw_world *world, bool failed) {
    tw_storage *storage = &world->storage;
    for (tw_bin *bin; (bin = storage->unsettled_bins);) {
        storage->unsettled_bins = bin->next_unsettled;
        bin->unsettled = false;
        bin->promised_rows = bin->archetype->promised_chunks = 0;
        if (!bin->first && bin->archetype->shared_count) tw_bin_destroy(world, bin);
    }
    for (tw_block *block; (block = storage->unsettled_blocks);) {
        storage->unsettled_blocks = block->next_unsettled;
        block->unsettled = false;
        if (!block->chunk_count) tw_block_destroy(world, block);
    }
    tw_blocks_free_outgrown(world);
    if (failed && storage->unsettled_archetypes) tw_archetypes_withdraw(world, storage->unsettled_archetypes);
    storage->unsettled_archetypes = 0;
}

static void free_table(tw_heap *heap, tw_table *table) {
    for (size_t i = 0; i < table->capacity; i++) tw_heap_free(heap, table->entries[i].item);
    tw_heap_free(heap, table->entries);
}

void tw_storage_free(tw_world *world) {
    tw_storage *storage = &world->storage;
    tw_heap *heap = &world->heap;
    for (uint32_t id = 0; id < storage->blocks.count; id++) {
        tw_block *block = storage->blocks.items[id];
        if (!block) continue;
        for (uint32_t slot = 0; slot < block->slot_count; slot++)
            tw_rows_free_buffers(world, (tw_place){block, slot, 0}, block->counts[slot], NULL);
        tw_block_destroy(world, block);
    }
    tw_blocks_free_outgrown(world);
    for (uint32_t i = 0; i < storage->archetypes_by_type.count; i++)
        tw_heap_free(heap, storage->archetypes_by_type.items[i].items);
    free_table(heap, &storage->archetypes_by_key);
    free_table(heap, &storage->bins);
    free_table(heap, &storage->shared_values);
    free_table(heap, &storage->names_by_text);
    tw_heap_free(heap, storage->names_by_entity.entries);
    tw_heap_free(heap, storage->archetypes_by_type.items);
    tw_heap_free(heap, storage->archetypes.items);
    tw_heap_free(heap, storage->blocks.items);
    tw_heap_free(heap, storage->records.items);
    tw_heap_free(heap, storage->arrivals.items);
    *storage = (tw_storage){0};
}
