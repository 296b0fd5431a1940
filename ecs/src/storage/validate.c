/* The invariants of state/storage.h, from the rows up. Each count is compared with a recount of what it counts. */
#include "storage/validate.h"

#include "storage/bin.h"
#include "storage/names.h"
#include "types/layout.h"

static const char *check_buffer(const tw_type *type, const tw_buffer *buffer) {
    TW_REQUIRE(buffer->count <= (buffer->heap ? buffer->heap_capacity : type->inline_capacity));
    return NULL;
}

static const char *check_slice(const tw_column *column, const tw_chunk_head *head) {
    const tw_type *type = &column->type->type;
    uint64_t version = column->stamps[head->slot].version;
    TW_REQUIRE(version <= TW_LOAD(&column->newest));
    if (type->kind == TW_KIND_SHARED) {
        const tw_shared_value *value = tw_bin_value(head->bin, column->type);
        TW_REQUIRE(value && tw_values_equal(column->type, value->bytes, tw_column_at(column, head->slot, 0)));
    }
    for (uint32_t row = 0; type->kind == TW_KIND_BUFFER && row < tw_head_count(head); row++)
        TW_CHECK(check_buffer(type, tw_column_at(column, head->slot, row)));
    for (uint32_t row = 0; column->versions && row < tw_head_count(head); row++) {
        const tw_row_versions *versions = &column->versions[head->slot];
        TW_REQUIRE(versions->rows[row] <= version && versions->rows[row] <= versions->groups[row / TW_ROW_GROUP]);
    }
    return NULL;
}

static const char *check_chunk(const tw_storage *storage, const tw_block *block, uint32_t slot) {
    const tw_chunk_head *head = &block->heads[slot];
    uint32_t capacity = block->archetype->capacity, count = block->counts[slot];
    TW_REQUIRE(slot < block->slot_count && count <= capacity);
    TW_REQUIRE(head->block == block && head->slot == slot && head->bin->archetype == block->archetype);
    TW_REQUIRE(head->order.version <= block->order_version);
    TW_REQUIRE(head->next->previous == head && head->next->bin == head->bin && head->bin->first);
    bool has_room = count < capacity,
         follows_full = head != head->bin->first && tw_head_count(head->previous) == capacity;
    TW_REQUIRE(!(has_room && follows_full));
    for (uint32_t row = 0; row < count; row++) {
        const tw_entity_record *record = tw_record_find(storage, tw_chunk_entities(block, slot)[row]);
        TW_REQUIRE(record && record->place == tw_place_pack(tw_head_place(head, row)));
    }
    for (uint32_t i = 0; i < block->archetype->type_count; i++) TW_CHECK(check_slice(&block->columns[i], head));
    return NULL;
}

static const char *check_block(const tw_world *world, const tw_block *block, uint32_t *entities) {
    const tw_archetype *archetype = block->archetype;
    TW_REQUIRE(block->id < world->storage.blocks.count && world->storage.blocks.items[block->id] == block);
    TW_REQUIRE(block->column_indices == archetype->columns && block->type_bound == archetype->type_bound);
    TW_REQUIRE(block->chunk_count && block->chunk_count == tw_mask_count(tw_block_chunks(block)));
    TW_REQUIRE(block->end == tw_block_find_end(block) && block->end <= block->highest_end);
    TW_REQUIRE(block->order_version <= world->version && !block->unsettled);
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        const tw_column *column = &block->columns[i];
        TW_REQUIRE(&column->type->type == archetype->types[i] && TW_LOAD(&column->newest) <= world->version);
    }
    for (uint32_t slot = 0; slot < TW_MAX_SLOTS; slot++) {
        TW_REQUIRE(tw_mask_has(&block->vacant, slot) == !block->counts[slot]);
        if (block->counts[slot]) TW_CHECK(check_chunk(&world->storage, block, slot));
        *entities += block->counts[slot];
    }
    return NULL;
}

static const char *check_archetype(const tw_world *world, const tw_archetype *archetype) {
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        const tw_type_record *type = tw_record_of(archetype->types[i]);
        TW_REQUIRE(tw_archetype_column(archetype, type->id) == (int)i);
        TW_REQUIRE(i == 0 || tw_record_of(archetype->types[i - 1])->id < type->id);
        TW_REQUIRE(!archetype->remnant || type->type.flags & TW_CLEANUP);
    }
    uint32_t entities = 0, chunks = 0, slots = 0, blocks = 0;
    bool past_first_vacant = false;
    const tw_block *previous = NULL;
    for (const tw_block *block = archetype->first; block; previous = block, block = block->next) {
        TW_REQUIRE(block->archetype == archetype && block->previous == previous);
        TW_REQUIRE(!previous || previous->serial < block->serial);
        past_first_vacant |= block == archetype->first_vacant;
        TW_REQUIRE(past_first_vacant || tw_mask_is_empty(block->vacant));
        TW_CHECK(check_block(world, block, &entities));
        chunks += block->chunk_count;
        slots += block->slot_count;
        blocks++;
    }
    TW_REQUIRE(archetype->last == previous && archetype->block_count == blocks && !archetype->promised_chunks);
    TW_REQUIRE(archetype->entity_count == entities && archetype->chunk_count == chunks);
    TW_REQUIRE(archetype->slot_count == slots && archetype->order_version <= world->version);
    return NULL;
}

static const char *check_shared_value(const tw_shared_value *value) {
    uint32_t chunks = 0;
    for (const tw_bin_member *member = value->members; member; member = member->next) {
        const tw_chunk_head *head = member->bin->first;
        TW_REQUIRE(member->value == value && head);
        do chunks++;
        while ((head = head->next) != member->bin->first && chunks <= value->chunk_count);
    }
    TW_REQUIRE(chunks && chunks == value->chunk_count);
    return NULL;
}

static const char *check_records(const tw_storage *storage) {
    const tw_entity_record *records = storage->records.items;
    uint32_t unused = 0, named = 0;
    for (uint32_t index = 0; index < storage->records.count; index++) {
        uint32_t state = records[index].state;
        TW_REQUIRE(!(state & TW_RECORD_MARKED));
        unused += (state & TW_RECORD_FREE) != 0;
        if (!(state & TW_RECORD_NAMED)) continue;
        tw_entity entity = {(uint64_t)(state >> TW_RECORD_FLAG_BITS) << 32 | index};
        const tw_name *name = tw_name_by_entity(storage, entity);
        TW_REQUIRE(name && tw_name_by_text(storage, name->text) == name);
        named++;
    }
    TW_REQUIRE(unused == storage->free_record_count + storage->retired_record_count);
    TW_REQUIRE(named == storage->names_by_text.count && named == storage->names_by_entity.count);
    uint32_t next_free = storage->first_free_record;
    for (uint32_t i = 0; i < storage->free_record_count; i++, next_free = records[next_free].place)
        TW_REQUIRE(next_free < storage->records.count && records[next_free].state & TW_RECORD_FREE);
    return NULL;
}

const char *tw_storage_check(const tw_world *world) {
    const tw_storage *storage = &world->storage;
    TW_REQUIRE(!storage->unsettled_blocks && !storage->unsettled_bins && !storage->unsettled_archetypes);
    uint32_t entities = 0, chunks = 0;
    for (uint32_t id = 0; id < storage->archetypes.count; id++) {
        const tw_archetype *archetype = storage->archetypes.items[id];
        TW_REQUIRE(archetype->id == id);
        TW_CHECK(check_archetype(world, archetype));
        entities += archetype->entity_count;
        chunks += archetype->chunk_count;
    }
    TW_REQUIRE(entities == tw_records_in_use(storage) && chunks == storage->chunk_count);
    for (uint32_t id = 1; id < storage->first_free_block; id++)
        TW_REQUIRE(id < storage->blocks.count && storage->blocks.items[id]);
    for (size_t i = 0; i < storage->shared_values.capacity; i++)
        if (storage->shared_values.entries[i].item)
            TW_CHECK(check_shared_value(storage->shared_values.entries[i].item));
    return check_records(storage);
}
