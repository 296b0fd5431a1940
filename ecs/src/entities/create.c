/* Creating entities from lists of components. */
#include "entities/create.h"

#include "entities/notes.h"
#include "storage/archetype.h"
#include "storage/arrivals.h"
#include "workers/guard.h"

tw_error tw_creation_reserve(tw_world *world, tw_given *given, uint32_t count, uint32_t rows, tw_bin **bin) {
    tw_type_record *types[TW_MAX_COMPONENTS];
    for (uint32_t i = 0; i < count; i++) types[i] = given[i].type;
    tw_archetype *archetype = tw_archetype_get(world, count ? types : NULL, count, false);
    *bin = archetype ? tw_given_bin(world, archetype, given, count, NULL) : NULL;
    if (!*bin) return tw_last_error();
    TW_TRY(tw_bin_reserve(world, *bin, rows));
    return tw_given_reserve(world, given, count, rows);
}

void tw_creation_commit(tw_world *world, tw_given *given, uint32_t count, uint32_t rows, tw_bin *bin, tw_stamp stamp,
                        tw_entity *out) {
    for (uint32_t done = 0, stretch; done < rows; done += stretch) {
        stretch = rows - done;
        tw_place place = tw_bin_append(world, bin, &stretch, stamp);
        tw_rows_take_ids(&world->storage, place, stretch);
        if (bin->archetype->tracked) tw_arrivals_log(world, place, stretch);
        if (out) memcpy(out + done, tw_chunk_entities(place.block, place.slot) + place.row, stretch * sizeof *out);
        for (tw_given *next = given; next < given + count; next++) {
            tw_column *column = tw_block_column(place.block, next->type->id);
            if (next->value && next->type->type.kind == TW_KIND_DATA)
                tw_column_begin_rows(column, place, stretch, stamp);
            else tw_column_zero_rows(column, place, stretch, stamp);
            if (next->value) tw_given_write(world, next, place, stretch);
            if (next->disabled)
                column->enabled[place.slot] =
                    tw_mask_without(column->enabled[place.slot], tw_mask_range(place.row, stretch));
        }
    }
    world->structural_changes += rows;
}

static tw_error create(tw_world *world, const tw_component *components, uint32_t count, uint32_t rows, tw_entity *out) {
    tw_given given[TW_MAX_COMPONENTS];
    TW_TRY(tw_given_resolve(world, components, count, given));
    if (!rows) return TW_OK;
    TW_TRY(tw_records_reserve(world, rows));
    tw_bin *bin;
    tw_error error = tw_creation_reserve(world, given, count, rows, &bin);
    if (!error) tw_creation_commit(world, given, count, rows, bin, tw_world_stamp(world), out);
    if (!error && world->takes_notes)
        tw_notes_add(world, &(tw_note){TW_NOTE_CREATE, .copies = rows, .add = given, .add_count = count});
    tw_given_free(world, given, count);
    return tw_world_settle(world, error);
}

tw_error tw_entities_create(tw_world *world, const tw_component *components, uint32_t component_count, uint32_t count,
                            tw_entity *out) {
    TW_TRY(tw_guard_structure(world, __func__));
    return create(world, components, component_count, count, out);
}

enum { FAST_COMPONENTS = 16 };

TW_INLINE tw_archetype **recent_entry(tw_storage *storage, uint32_t sum_of_squared_ids) {
    return &storage->recently_created[sum_of_squared_ids * 0x9e3779b9u >> 26];
}

/* Lets the next entity with the same types take the fast path, if they are all bare data and tags. */
static void remember(tw_world *world, tw_archetype *archetype) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < archetype->type_count; i++) {
        if (archetype->types[i]->kind > TW_KIND_TAG) return;
        sum += tw_record_of(archetype->types[i])->id * tw_record_of(archetype->types[i])->id;
    }
    if (archetype->plain && world->optimizations & TW_OPTIMIZE_FAST_PATHS)
        *recent_entry(&world->storage, sum) = archetype;
}

/* The common case: such types again, a free id, and a chunk with room. Null, with nothing done, in any other. */
TW_INLINE tw_entity create_quickly(tw_world *world, const tw_component *components, uint32_t count) {
    tw_storage *storage = &world->storage;
    uint32_t columns[FAST_COMPONENTS], sum = 0, seen = 0;
    if (count > FAST_COMPONENTS || !components || world->takes_notes) return (tw_entity){0};
    for (uint32_t i = 0; i < count; i++) {
        uint64_t id = tw_registry_cached_id(&world->types, components[i].type);
        if (id >= TW_MAX_TYPES || components[i].per_entity) return (tw_entity){0};
        columns[i] = (uint32_t)id;
        sum += (uint32_t)(id * id);
    }
    const tw_archetype *archetype = *recent_entry(storage, sum);
    if (!archetype || archetype->type_count != count || !tw_bin_has_room(archetype->bin)) return (tw_entity){0};
    for (uint32_t i = 0; i < count; i++) {
        columns[i] = (uint32_t)tw_archetype_column(archetype, columns[i]);
        seen |= 1u << columns[i] % 32; /* A missing type sets the top bit, and one given twice leaves another clear. */
    }
    bool has_id =
        storage->free_record_count || storage->records.count < TW_MIN(storage->records.capacity, TW_MAX_ENTITIES);
    if (seen != (1u << count) - 1 || !has_id) return (tw_entity){0};

    tw_stamp stamp = tw_world_stamp(world);
    tw_chunk_head *head = archetype->bin->first;
    tw_place place = tw_head_place(head, tw_head_count(head));
    tw_entity entity = tw_record_take(storage, tw_place_pack(place));
    tw_chunk_entities(place.block, place.slot)[place.row] = entity;
    tw_column *all = place.block->columns;
    tw_chunk_grow(head, 1, stamp);
    world->structural_changes++;
    for (uint32_t i = 0; i < count; i++) {
        tw_column *column = &all[columns[i]];
        tw_column_stamp(column, place.slot, stamp);
        tw_copy_or_zero(tw_column_at(column, place.slot, place.row), components[i].value, column->size);
    }
    return entity;
}

static TW_NOINLINE tw_entity create_slowly(tw_world *world, const tw_component *components, uint32_t count) {
    tw_entity entity = {0};
    if (!create(world, components, count, 1, &entity))
        remember(world, tw_entity_place(&world->storage, entity).block->archetype);
    return entity;
}

tw_entity tw_entity_create(tw_world *world, const tw_component *components, uint32_t component_count) {
    if (tw_guard_structure(world, __func__)) return (tw_entity){0};
    tw_entity entity = create_quickly(world, components, component_count);
    return TW_LIKELY(entity.id) ? entity : create_slowly(world, components, component_count);
}
