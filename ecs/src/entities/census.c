/* A census is a copy of the records, in which an entity shows as its index and generation. */
#include "entities/census.h"

#include "storage/rows.h"

tw_error tw_census_take(tw_world *world, tw_census *census) {
    size_t size = world->storage.records.count * sizeof *census->records;
    *census = (tw_census){tw_heap_allocate(&world->heap, size), world->storage.records.count};
    if (!census->records) return tw_fail_memory(world);
    tw_copy(census->records, world->storage.records.items, size);
    return TW_OK;
}

void tw_census_destroy_newcomers(tw_world *world, const tw_census *census) {
    tw_storage *storage = &world->storage;
    tw_writer_hold(world);
    for (uint32_t index = storage->records.count; index--;) {
        const tw_entity_record *record = &storage->records.items[index];
        uint32_t then = index < census->count ? census->records[index].state : TW_RECORD_FREE;
        bool same = !(then & TW_RECORD_FREE) && then >> TW_RECORD_FLAG_BITS == record->state >> TW_RECORD_FLAG_BITS;
        if (!same && !(record->state & TW_RECORD_FREE))
            tw_rows_destroy(world, tw_record_place(storage, record), 1, tw_world_stamp(world));
    }
    tw_writer_release(world);
    tw_world_settle(world, TW_OK);
}
