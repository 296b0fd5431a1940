/* Entity ids: the table that says where each entity is, and which ids are free. */
#pragma once

#include "storage/storage.h"

enum {
    TW_RECORD_NAMED = 1 << 0,
    TW_RECORD_MARKED = 1 << 1, /* For the length of one call that gathers entities. */
    TW_RECORD_FREE = 1 << 2,   /* The generation is then the next one to be given. */
    TW_RECORD_FLAG_BITS = 3,
    TW_MAX_GENERATION = (1 << 21) - 1,
};

/* `type` is as the caller gave it. */
TW_COLD tw_error tw_fail_dead(tw_world *world, tw_entity entity);
TW_COLD tw_error tw_fail_missing(tw_world *world, tw_entity entity, const tw_type *type);

static inline uint32_t tw_entity_index(tw_entity entity) { return (uint32_t)entity.id; }

static inline uint32_t tw_place_pack(tw_place place) {
    return tw_chunk_id(place.block, place.slot) << TW_ROW_BITS | place.row;
}

TW_INLINE tw_place tw_record_place(const tw_storage *storage, const tw_entity_record *record) {
    uint32_t place = record->place;
    return (tw_place){storage->blocks.items[place >> (TW_SLOT_BITS + TW_ROW_BITS)],
                      (place >> TW_ROW_BITS) % TW_MAX_SLOTS, place % TW_MAX_ROWS};
}

/* Null unless the entity exists. */
TW_INLINE tw_entity_record *tw_record_find(const tw_storage *storage, tw_entity entity) {
    if (TW_UNLIKELY(tw_entity_index(entity) >= storage->records.count)) return NULL;
    tw_entity_record *record = &storage->records.items[tw_entity_index(entity)];
    /* One comparison tests both the generation and the free flag, which lies just below it. */
    return TW_LIKELY(record->state / TW_RECORD_FREE == (entity.id >> 32) * 2) ? record : NULL;
}

TW_INLINE void tw_record_prefetch(const tw_storage *storage, tw_entity entity) {
    if (tw_entity_index(entity) < storage->records.count) TW_PREFETCH(&storage->records.items[tw_entity_index(entity)]);
}

/* The place of an entity that is known to exist. */
TW_INLINE tw_place tw_entity_place(const tw_storage *storage, tw_entity entity) {
    return tw_record_place(storage, &storage->records.items[tw_entity_index(entity)]);
}

static inline uint32_t tw_records_in_use(const tw_storage *storage) {
    return storage->records.count - storage->free_record_count - storage->retired_record_count;
}

/* Makes sure of `count` ids. */
static inline tw_error tw_records_reserve(tw_world *world, uint64_t count) {
    tw_storage *storage = &world->storage;
    if (TW_LIKELY(count <= storage->free_record_count)) return TW_OK;
    uint64_t total = storage->records.count + count - storage->free_record_count;
    if (total > TW_MAX_ENTITIES)
        return tw_fail(world, TW_ERROR_LIMIT, "a world holds at most %u entities", TW_MAX_ENTITIES);
    return TW_ARRAY_RESERVE(&world->heap, &storage->records, total) ? TW_OK : tw_fail_memory(world);
}

/* Gives out a reserved id: the one freed last, or else a new one. */
TW_INLINE tw_entity tw_record_take(tw_storage *storage, uint32_t place) {
    uint32_t index, generation = 1;
    if (storage->free_record_count) {
        index = storage->first_free_record;
        generation = storage->records.items[index].state >> TW_RECORD_FLAG_BITS;
        storage->first_free_record = storage->records.items[index].place;
        storage->free_record_count--;
    } else {
        index = storage->records.count++;
    }
    storage->records.items[index] = (tw_entity_record){place, generation << TW_RECORD_FLAG_BITS};
    return (tw_entity){(uint64_t)generation << 32 | index};
}

/* The ids that the next `count` calls of tw_record_take are going to give. */
static inline void tw_records_foresee(const tw_storage *storage, tw_entity *ids, uint32_t count) {
    uint32_t reused = TW_MIN(count, storage->free_record_count), index = storage->first_free_record;
    for (uint32_t i = 0; i < reused; i++, index = storage->records.items[index].place)
        ids[i].id = (uint64_t)(storage->records.items[index].state >> TW_RECORD_FLAG_BITS) << 32 | index;
    for (uint32_t i = reused; i < count; i++) ids[i].id = 1ull << 32 | (storage->records.count + i - reused);
}

/* Frees an index, to be given next with that generation. Past the last generation it is retired instead. */
TW_INLINE void tw_record_free(tw_storage *storage, uint32_t index, uint32_t generation) {
    storage->records.items[index] =
        (tw_entity_record){storage->first_free_record, generation << TW_RECORD_FLAG_BITS | TW_RECORD_FREE};
    if (TW_UNLIKELY(generation > TW_MAX_GENERATION)) {
        storage->retired_record_count++;
        return;
    }
    storage->first_free_record = index;
    storage->free_record_count++;
}

TW_INLINE void tw_record_release(tw_storage *storage, tw_entity entity) {
    tw_record_free(storage, tw_entity_index(entity), (uint32_t)(entity.id >> 32) + 1);
}
