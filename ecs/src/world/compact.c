/* Compaction: rows move towards the start of each archetype, so that chunks fill and the last blocks empty. */
#include "commands/stream.h"
#include "entities/buffer.h"
#include "entities/notes.h"
#include "schedule/validate.h"
#include "storage/block.h"
#include "storage/density.h"
#include "storage/rows.h"
#include "workers/guard.h"

static bool precedes(const tw_chunk_head *a, const tw_chunk_head *b) {
    return a->block == b->block ? a->slot < b->slot : a->block->serial < b->block->serial;
}

static bool is_part_filled(const tw_block *block, uint32_t slot) {
    return block->counts[slot] && block->counts[slot] < block->archetype->capacity;
}

static void drain(tw_world *world, tw_chunk_head *head) {
    uint32_t capacity = head->block->archetype->capacity;
    while (tw_head_count(head)) {
        tw_chunk_head *first = head->bin->first;
        if (!precedes(first, head) || !tw_chunks_agree(first, head)) return;
        uint32_t count = TW_MIN(tw_head_count(head), capacity - tw_head_count(first));
        tw_chunk_merge(world, head, first, count);
        world->structural_changes += count;
    }
}

static void merge_chunks(tw_world *world, tw_archetype *archetype) {
    /* Put each bin's part-filled chunks in storage order, then empty the last ones into the first. */
    for (tw_block *block = archetype->last; block; block = block->previous)
        for (uint32_t slot = block->slot_count; slot--;)
            if (is_part_filled(block, slot)) tw_chunk_prefer(&block->heads[slot]);
    for (tw_block *block = archetype->last; block; block = block->previous)
        for (uint32_t slot = block->slot_count; slot--;)
            if (is_part_filled(block, slot)) drain(world, &block->heads[slot]);
}

/* Gives the first blocks the memory to hold all of the archetype's chunks. */
static bool reserve_packing(tw_world *world, tw_archetype *archetype) {
    uint32_t left = archetype->chunk_count;
    for (tw_block *block = archetype->first; left; left -= TW_MIN(left, TW_MAX_SLOTS), block = block->next)
        if (block->slot_count < TW_MIN(left, TW_MAX_SLOTS) && !tw_block_resize(world, block, tw_block_size_for(left)))
            return false;
    return true;
}

/* Moves the last chunks into the first vacant slots, until there is no gap. */
static void pack_chunks(tw_world *world, tw_archetype *archetype) {
    for (tw_block *last = archetype->last; last; last = last->previous)
        for (uint32_t slot = last->slot_count; slot--;) {
            if (!last->counts[slot]) continue;
            const tw_block *roomy = tw_block_first_vacant(archetype);
            if (!roomy || roomy->serial > last->serial || (roomy == last && last->chunk_count == slot + 1)) return;
            world->structural_changes += last->counts[slot];
            tw_chunk_relocate(world, &last->heads[slot]);
        }
}

static void trim_buffers(tw_world *world, const tw_block *block) {
    for (const tw_column *column = block->columns; column < block->columns + block->archetype->type_count; column++) {
        const tw_type *type = &column->type->type;
        for (uint32_t slot = 0; type->kind == TW_KIND_BUFFER && slot < block->slot_count; slot++)
            for (uint32_t row = 0; row < block->counts[slot]; row++)
                tw_buffer_shrink(world, type, tw_column_at(column, slot, row));
    }
}

static void compact(tw_world *world, tw_archetype *archetype) {
    for (const tw_block *block = archetype->first; block; block = block->next) trim_buffers(world, block);
    merge_chunks(world, archetype);
    pack_chunks(world, archetype);
    tw_world_settle(world, TW_OK);
    /* Without the memory for a smaller copy, it keeps what it has. */
    tw_block *last = archetype->last;
    if (last && tw_block_size_for(last->chunk_count) < last->slot_count)
        tw_block_resize(world, last, tw_block_size_for(last->chunk_count));
    tw_world_settle(world, TW_OK);
}

tw_error tw_world_keep_dense(tw_world *world, bool dense) {
    TW_TRY(tw_guard_between_ticks(world, __func__));
    world->stays_sparse = !dense;
    return TW_OK;
}

tw_error tw_world_compact(tw_world *world) {
    TW_TRY(tw_guard_structure(world, __func__));
    const tw_archetype_list *archetypes = &world->storage.archetypes;
    for (uint32_t i = 0; i < archetypes->count; i++)
        if (!reserve_packing(world, archetypes->items[i])) return tw_world_settle(world, tw_fail_memory(world));
    tw_notes_end(world);
    tw_writer_hold(world);
    for (uint32_t i = 0; i < archetypes->count; i++) compact(world, archetypes->items[i]);
    tw_writer_release(world);
    tw_recycler_empty(&world->recycler);
    tw_arena_trim(&world->scratch);
    tw_arena_trim(&world->jobs.arena);
    tw_command_pages_trim(world);
    tw_heap_free(&world->heap, world->gathered.items);
    memset(&world->gathered, 0, sizeof world->gathered);
    if (TW_VALIDATING) tw_world_assert_valid(world);
    return TW_OK;
}
