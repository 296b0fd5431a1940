/* Deduplicating shared values, and keeping each bin's ring of chunks. */
#include "storage/bin.h"

#include "base/hash.h"
#include "storage/block.h"
#include "types/layout.h"

#include <string.h>

typedef struct value_key {
    const tw_type_record *type;
    const void *bytes;
} value_key;

static bool is_value(const void *item, const void *key) {
    const tw_shared_value *value = item;
    const value_key *wanted = key;
    return value->type == wanted->type && tw_values_equal(value->type, value->bytes, wanted->bytes);
}

static uint64_t hash_value(const tw_type_record *type, const void *bytes) {
    return tw_values_hash(type, type->name_hash, bytes, 1);
}

tw_shared_value *tw_shared_find(const tw_storage *storage, const tw_type_record *type, const void *bytes) {
    return tw_table_find(&storage->shared_values, hash_value(type, bytes), is_value, &(value_key){type, bytes});
}

static tw_shared_value *get_value(tw_world *world, tw_type_record *type, const void *bytes) {
    tw_shared_value *value = tw_shared_find(&world->storage, type, bytes);
    if (value || !tw_table_reserve(&world->heap, &world->storage.shared_values)) return value;
    value = tw_recycler_take(&world->recycler, sizeof *value + type->type.size);
    if (!value) return NULL;
    *value = (tw_shared_value){.type = type, .hash = hash_value(type, bytes)};
    tw_values_copy_fields(type, value->bytes, bytes, 1);
    tw_table_insert(&world->storage.shared_values, value->hash, value);
    return value;
}

/* Takes the bin out of its values' lists, and frees those that no other bin has. */
static void release_values(tw_world *world, tw_bin *bin, uint32_t count) {
    for (tw_bin_member *member = bin->members; member < bin->members + count; member++) {
        tw_shared_value *value = member->value;
        *(member->previous ? &member->previous->next : &value->members) = member->next;
        if (member->next) member->next->previous = member->previous;
        if (value->members) continue;
        tw_table_remove(&world->storage.shared_values, value->hash, value);
        tw_recycler_give(&world->recycler, value);
    }
}

static void unsettle(tw_storage *storage, tw_bin *bin) {
    if (bin->unsettled) return;
    bin->unsettled = true;
    bin->next_unsettled = storage->unsettled_bins;
    storage->unsettled_bins = bin;
}

typedef struct bin_key {
    tw_archetype *archetype;
    value_key values[TW_MAX_COMPONENTS];
} bin_key;

static bool is_bin(const void *item, const void *key) {
    const tw_bin *bin = item;
    const bin_key *wanted = key;
    if (bin->archetype != wanted->archetype) return false;
    for (uint32_t i = 0; i < bin->archetype->shared_count; i++)
        if (!is_value(bin->members[i].value, &wanted->values[i])) return false;
    return true;
}

static tw_bin *create(tw_world *world, const bin_key *key, uint64_t hash) {
    uint32_t count = key->archetype->shared_count;
    if (!tw_table_reserve(&world->heap, &world->storage.bins)) return NULL;
    tw_bin *bin = tw_recycler_take(&world->recycler, sizeof *bin + count * sizeof *bin->members);
    if (!bin) return NULL;
    *bin = (tw_bin){.archetype = key->archetype, .hash = hash};
    for (uint32_t i = 0; i < count; i++) {
        tw_shared_value *value = get_value(world, (tw_type_record *)key->values[i].type, key->values[i].bytes);
        if (!value) {
            release_values(world, bin, i);
            tw_recycler_give(&world->recycler, bin);
            return NULL;
        }
        bin->members[i] = (tw_bin_member){.value = value, .bin = bin, .next = value->members};
        if (value->members) value->members->previous = &bin->members[i];
        value->members = &bin->members[i];
    }
    tw_table_insert(&world->storage.bins, hash, bin);
    unsettle(&world->storage, bin);
    return bin;
}

tw_bin *tw_bin_get(tw_world *world, tw_archetype *archetype, const void *const *values) {
    static const unsigned char zeros[TW_MAX_TYPE_SIZE];
    if (archetype->bin) return archetype->bin;
    bin_key key;
    key.archetype = archetype;
    uint64_t hash = archetype->key;
    for (uint32_t i = 0, found = 0; found < archetype->shared_count; i++) {
        if (archetype->types[i]->kind != TW_KIND_SHARED) continue;
        value_key value = {tw_record_of(archetype->types[i]), values[found] ? values[found] : zeros};
        hash = tw_values_hash(value.type, hash, value.bytes, 1);
        key.values[found++] = value;
    }
    tw_bin *bin = tw_table_find(&world->storage.bins, hash, is_bin, &key);
    if (!bin && !(bin = create(world, &key, hash))) tw_fail_memory(world);
    return bin;
}

void tw_bin_destroy(tw_world *world, tw_bin *bin) {
    TW_ASSERT(!bin->first);
    release_values(world, bin, bin->archetype->shared_count);
    tw_table_remove(&world->storage.bins, bin->hash, bin);
    tw_recycler_give(&world->recycler, bin);
}

const tw_shared_value *tw_bin_value(const tw_bin *bin, const tw_type_record *type) {
    for (uint32_t i = 0; i < bin->archetype->shared_count; i++)
        if (bin->members[i].value->type == type) return bin->members[i].value;
    return NULL;
}

/* The new chunks that so many rows need at most. It counts on no free rows but the first chunk's. */
static uint32_t chunks_for(const tw_bin *bin, uint32_t rows) {
    uint32_t capacity = bin->archetype->capacity, room = bin->first ? capacity - tw_head_count(bin->first) : 0;
    return rows <= room ? 0 : (rows - room - 1) / capacity + 1;
}

tw_error tw_bin_reserve(tw_world *world, tw_bin *bin, uint32_t rows) {
    tw_archetype *archetype = bin->archetype;
    unsettle(&world->storage, bin);
    uint32_t more = chunks_for(bin, bin->promised_rows + rows) - chunks_for(bin, bin->promised_rows);
    archetype->promised_chunks += more;
    bin->promised_rows += rows;
    return more ? tw_blocks_reserve(world, archetype, archetype->promised_chunks) : TW_OK;
}

tw_error tw_bin_reserve_apart(tw_world *world, tw_bin *bin, uint32_t rows) {
    tw_archetype *archetype = bin->archetype;
    unsettle(&world->storage, bin);
    archetype->promised_chunks += (rows - 1) / archetype->capacity + 1;
    return tw_blocks_reserve(world, archetype, archetype->promised_chunks);
}

/* The chunk's value for the type of another block's column; null unless that is a chunk component that it has. */
static const void *chunk_value(const tw_chunk_head *head, const tw_column *like) {
    const tw_column *column =
        like->type->type.kind == TW_KIND_CHUNK ? tw_block_column(head->block, like->type->id) : NULL;
    return column ? tw_column_at(column, head->slot, 0) : NULL;
}

bool tw_chunks_agree(const tw_chunk_head *a, const tw_chunk_head *b) {
    for (uint32_t i = 0; a->block->archetype->has_chunk_components && i < a->block->archetype->type_count; i++) {
        const tw_column *column = &a->block->columns[i];
        const void *other = chunk_value(b, column);
        if (other && !tw_values_equal(column->type, tw_column_at(column, a->slot, 0), other)) return false;
    }
    return true;
}

/* Puts the chunk into the ring: at its start if it has a free row, and otherwise at its end. */
static void link_chunk(tw_chunk_head *head) {
    tw_bin *bin = head->bin;
    tw_chunk_head *first = bin->first;
    head->next = first ? first : head;
    head->previous = first ? first->previous : head;
    head->previous->next = head->next->previous = head;
    if (!first || tw_head_count(head) < bin->archetype->capacity) bin->first = head;
}

static void unlink_chunk(tw_chunk_head *head) {
    head->previous->next = head->next;
    head->next->previous = head->previous;
    if (head->bin->first == head) head->bin->first = head->next == head ? NULL : head->next;
}

void tw_chunk_prefer(tw_chunk_head *head) {
    unlink_chunk(head);
    link_chunk(head);
}

static void enter_bin(tw_chunk_head *head, tw_bin *bin) {
    head->bin = bin;
    link_chunk(head);
    for (uint32_t i = 0; i < bin->archetype->shared_count; i++) {
        tw_shared_value *value = bin->members[i].value;
        value->chunk_count++;
        memcpy(tw_column_at(tw_block_column(head->block, value->type->id), head->slot, 0), value->bytes,
               value->type->type.size);
    }
}

static void leave_bin(tw_storage *storage, tw_chunk_head *head) {
    tw_bin *bin = head->bin;
    unlink_chunk(head);
    for (uint32_t i = 0; i < bin->archetype->shared_count; i++) bin->members[i].value->chunk_count--;
    if (!bin->first && bin->archetype->shared_count) unsettle(storage, bin);
}

void tw_chunk_rebin(tw_storage *storage, tw_chunk_head *head, tw_bin *bin) {
    TW_ASSERT(bin->archetype == head->block->archetype);
    leave_bin(storage, head);
    enter_bin(head, bin);
}

tw_chunk_head *tw_chunk_open(tw_world *world, tw_block *block, uint32_t slot, tw_bin *bin) {
    TW_ASSERT(slot < block->slot_count && !block->counts[slot]);
    tw_chunk_head *head = &block->heads[slot];
    *head = (tw_chunk_head){.block = block, .slot = slot};
    tw_mask_put(&block->vacant, slot, false);
    block->end = TW_MAX(block->end, slot + 1);
    block->highest_end = TW_MAX(block->highest_end, block->end);
    block->chunk_count++;
    block->archetype->chunk_count++;
    world->storage.chunk_count++;
    for (uint32_t i = 0; i < block->archetype->type_count; i++) tw_column_reset_slot(&block->columns[i], slot);
    enter_bin(head, bin);
    return head;
}

tw_chunk_head *tw_chunk_open_next(tw_world *world, tw_bin *bin) {
    tw_block *block = tw_block_first_vacant(bin->archetype);
    TW_ASSERT(block); /* The rows were reserved. */
    tw_mask vacant = block->vacant;
    return tw_chunk_open(world, block, tw_mask_pop(&vacant), bin);
}

void tw_chunk_open_like(tw_world *world, tw_bin *bin, const tw_chunk_head *model) {
    const tw_chunk_head *head = tw_chunk_open_next(world, bin);
    for (uint32_t i = 0; i < bin->archetype->type_count; i++) {
        const tw_column *column = &head->block->columns[i];
        const void *value = chunk_value(model, column);
        if (value) memcpy(tw_column_at(column, head->slot, 0), value, column->type->type.size);
    }
}

void tw_chunk_close(tw_world *world, tw_chunk_head *head) {
    tw_block *block = head->block;
    TW_ASSERT(!tw_head_count(head));
    leave_bin(&world->storage, head);
    tw_mask_put(&block->vacant, head->slot, true);
    if (head->slot + 1 == block->end) block->end = tw_block_find_end(block);
    tw_block_offer_vacancy(block);
    block->archetype->chunk_count--;
    world->storage.chunk_count--;
    if (!--block->chunk_count) tw_block_unsettle(&world->storage, block);
}
