/* Walking linked groups, which may overlap or form cycles. */
#include "entities/linked.h"

#include "storage/records.h"

#include <tickwire/declare.h>

static tw_error gather_one(tw_world *world, tw_entity_record *record, tw_entity entity) {
    if (record->state & TW_RECORD_MARKED) return TW_OK;
    if (!TW_ARRAY_PUSH(&world->heap, &world->gathered, entity)) return tw_fail_memory(world);
    record->state |= TW_RECORD_MARKED;
    return TW_OK;
}

static tw_error gather(tw_world *world, const tw_entity *entities, uint32_t count) {
    const tw_storage *storage = &world->storage;
    for (uint32_t i = 0; i < count; i++) {
        tw_entity_record *record = tw_record_find(storage, entities[i]);
        TW_TRY(record ? gather_one(world, record, entities[i]) : tw_fail_dead(world, entities[i]));
    }
    for (uint32_t i = 0; i < world->gathered.count; i++) {
        tw_place place = tw_entity_place(storage, world->gathered.items[i]);
        const tw_column *column = tw_block_column(place.block, TW_TYPE_LINKED);
        if (!column) continue;
        const tw_buffer *buffer = tw_column_at(column, place.slot, place.row);
        const tw_linked *members = tw_buffer_items(buffer);
        for (uint32_t j = 0; j < buffer->count; j++) {
            tw_entity_record *record = tw_record_find(storage, members[j].entity);
            if (record && !tw_record_place(storage, record).block->archetype->remnant)
                TW_TRY(gather_one(world, record, members[j].entity));
        }
    }
    return TW_OK;
}

tw_error tw_linked_gather(tw_world *world, const tw_entity *entities, uint32_t count) {
    world->gathered.count = 0;
    tw_error error = gather(world, entities, count);
    for (uint32_t i = 0; i < world->gathered.count; i++)
        world->storage.records.items[tw_entity_index(world->gathered.items[i])].state &= ~(uint32_t)TW_RECORD_MARKED;
    return error;
}
