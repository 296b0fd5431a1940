/* Part-filled chunks merge, the last chunks move into vacant slots, and blocks give back what they have not needed of
 * late.
 *
 * Where rows go must follow from what a snapshot holds, so there is no cursor: the tick's number picks where to look.
 * Only the shrinking, which moves no row, goes by a block's past. */
#include "storage/density.h"

#include "base/hash.h"
#include "storage/archetype.h"
#include "storage/block.h"
#include "storage/rows.h"

enum {
    ARCHETYPES_A_TICK = 64,
    FEWEST_ROWS_A_TICK = 1024,
    ROWS_MOVED_ONE_IN = 128, /* Of a large world's, in a tick. */
    LOOK_COST = 4,           /* Of a chunk that is looked at, in rows. */
    SPARE_ROWS_ONE_IN = 32,  /* That an archetype may keep, beyond those of one chunk. */
    GAPS_ONE_IN = 4,         /* Likewise for vacant slots. */
    THOROUGH_ONE_IN =
        8, /* The ticks in which it may keep none. In the others, a new chunk has the chance to take one. */
    SHRINK_PERIOD = 64,      /* The ticks for which a block must not have needed its memory. */
    SHRINK_ONE_IN = 8,       /* The least part of it that is worth giving back. */
    LEAST_SHRINK = 16 << 10, /* Likewise, in bytes. */
    SHRUNK_SLOTS_A_TICK = 128,
};

typedef struct effort {
    tw_world *world;
    tw_versions_differ_function *differ;
    uint64_t random;
    int64_t rows_left;
    int64_t slots_left;
} effort;

void tw_chunk_merge(tw_world *world, tw_chunk_head *from, tw_chunk_head *to, uint32_t count) {
    TW_ASSERT(from != to && from->bin == to->bin && tw_head_count(to) + count <= to->bin->archetype->capacity);
    tw_chunk_prefer(to);
    tw_rows_move(world, tw_head_place(from, tw_head_count(from) - count), count, to->bin, tw_world_stamp(world), NULL,
                 NULL);
}

void tw_chunk_relocate(tw_world *world, tw_chunk_head *head) {
    tw_chunk_open_like(world, head->bin, head);
    tw_chunk_merge(world, head, head->bin->first, tw_head_count(head));
}

/* A merged chunk has the newer of each two versions. So where a filter would pass only one of the chunks, it would then
 * report rows that did not change. Types that track rows take their versions along. */
static bool can_merge(const effort *work, const tw_chunk_head *a, const tw_chunk_head *b) {
    const tw_archetype *archetype = a->block->archetype;
    if (a == b || tw_head_count(b) == archetype->capacity || !tw_chunks_agree(a, b)) return false;
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        const tw_column *column = &a->block->columns[i];
        uint64_t left = column->stamps[a->slot].version, right = b->block->columns[i].stamps[b->slot].version;
        if (left != right && !column->versions && work->differ(work->world, TW_MIN(left, right), TW_MAX(left, right)))
            return false;
    }
    return true;
}

static bool is_sparse(const tw_archetype *archetype) {
    uint64_t spare = (uint64_t)archetype->chunk_count * archetype->capacity - archetype->entity_count;
    return spare >= archetype->capacity + archetype->entity_count / SPARE_ROWS_ONE_IN;
}

/* Merges a chunk with its neighbours in its bin, until it is full or empty. The smaller of the two gives its rows. */
static void merge_with_neighbours(effort *work, tw_chunk_head *head) {
    uint32_t capacity = head->block->archetype->capacity;
    while (tw_head_count(head) && tw_head_count(head) < capacity && work->rows_left > 0) {
        work->rows_left -= LOOK_COST;
        tw_chunk_head *other = head->next;
        if (!can_merge(work, head, other)) {
            other = head->previous;
            if (!can_merge(work, head, other)) return;
        }
        bool gives = tw_head_count(head) <= tw_head_count(other);
        tw_chunk_head *from = gives ? head : other, *to = gives ? other : head;
        uint32_t count = TW_MIN(tw_head_count(from), capacity - tw_head_count(to));
        tw_chunk_merge(work->world, from, to, count);
        work->rows_left -= count;
    }
}

static void merge_chunks(effort *work, tw_archetype *archetype) {
    tw_block *block = archetype->first;
    for (uint64_t skipped = (work->random >> 32) % archetype->block_count; skipped; skipped--) block = block->next;
    for (; block && work->rows_left > 0 && is_sparse(archetype); block = block->next) {
        work->rows_left -= LOOK_COST;
        for (uint32_t slot = block->end; slot--;)
            if (block->counts[slot]) merge_with_neighbours(work, &block->heads[slot]);
    }
    tw_world_settle(work->world, TW_OK);
}

static void fill_gaps(effort *work, tw_archetype *archetype) {
    bool thorough = (work->random >> 24) % THOROUGH_ONE_IN == 0;
    while (work->rows_left > 0 &&
           tw_archetype_gaps(archetype) > (thorough ? 0 : 1 + archetype->chunk_count / GAPS_ONE_IN)) {
        if (tw_blocks_reserve(work->world, archetype, 1)) return;
        tw_chunk_head *last = &archetype->last->heads[archetype->last->end - 1];
        work->rows_left -= LOOK_COST + tw_head_count(last);
        tw_chunk_relocate(work->world, last);
        tw_world_settle(work->world, TW_OK);
    }
}

static void shrink(effort *work, tw_block *block) {
    tw_world *world = work->world;
    if (world->tick - block->watched_since < SHRINK_PERIOD || work->slots_left <= 0) return;
    uint32_t needed = block->highest_end + block->highest_end / SPARE_ROWS_ONE_IN;
    block->watched_since = world->tick;
    block->highest_end = block->end;
    if (needed > block->slot_count - TW_MAX(block->slot_count / SHRINK_ONE_IN, 1)) return;
    if ((block->slot_count - needed) * tw_archetype_chunk_size(block->archetype, block->archetype->capacity) <
        LEAST_SHRINK)
        return;
    tw_block_resize(world, block, needed); /* Without the memory for a smaller copy, it keeps what it has. */
    work->slots_left -= needed;
}

void tw_storage_densify(tw_world *world, tw_versions_differ_function *differ) {
    const tw_archetype_list *archetypes = &world->storage.archetypes;
    if (!archetypes->count) return;
    uint32_t rows = TW_MAX(FEWEST_ROWS_A_TICK, tw_records_in_use(&world->storage) / ROWS_MOVED_ONE_IN);
    effort work = {world, differ, tw_hash_mix(0, world->tick), rows, SHRUNK_SLOTS_A_TICK};
    tw_writer_hold(world);
    uint32_t id = (uint32_t)work.random % archetypes->count;
    for (uint32_t left = TW_MIN(archetypes->count, ARCHETYPES_A_TICK); left; left--) {
        tw_archetype *archetype = archetypes->items[id];
        if (++id == archetypes->count) id = 0;
        if (archetype->slot_count <= 1) continue;
        if (is_sparse(archetype)) merge_chunks(&work, archetype);
        fill_gaps(&work, archetype);
        shrink(&work, archetype->last);
        tw_world_settle(world, TW_OK);
    }
    tw_writer_release(world);
}
