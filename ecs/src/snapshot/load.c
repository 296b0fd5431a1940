/* Filling the storage from a snapshot's parts.
 *
 * If no two archetypes have become one, and every chunk's rows still fit in a chunk, each chunk goes back to its own
 * block and slot, and the world is exactly as it was. Otherwise the rows arrive as new ones would, in their order and
 * with their versions. */
#include "snapshot/stored.h"
#include "state/system.h"
#include "storage/archetype.h"
#include "storage/block.h"
#include "storage/names.h"
#include "storage/rows.h"

/* The sections of one stored column, each read from front to back. */
typedef struct source {
    const tw_stored_type *type;
    tw_reader values, counts, versions, enabled, stamps;
    /* Of the chunk that is being loaded. */
    const void *chunk_value;
    tw_mask chunk_enabled;
    tw_stamp chunk_stamp;
} source;

typedef struct loader {
    tw_stored *stored;
    tw_world *world;
    bool exact;
    const tw_stored_archetype *archetype;
    tw_reader ids, orders;
    source *sources; /* One for each of the stored archetype's types. */
} loader;

enum { UNCLAIMED = TW_RECORD_FREE }; /* The state of a record that the snapshot has not yet accounted for. */

static tw_reader read_part(const tw_part *part) { return (tw_reader){part->bytes, part->size, false}; }

static tw_stamp read_stamp(const loader *state, tw_reader *in) {
    tw_stamp stamp = {.version = tw_read_u64(in)};
    stamp.author.kind = tw_read_below(in, TW_AUTHOR_SERVICE + 1);
    stamp.author.id = tw_read_u32(in);
    in->failed |= stamp.version > state->stored->version;
    if (stamp.author.kind == TW_AUTHOR_SYSTEM || stamp.author.kind == TW_AUTHOR_COMMAND) {
        uint32_t index = stamp.author.id - 1;
        const tw_system *system = index < state->stored->system_count ? state->stored->systems[index].target : NULL;
        stamp.author.id = system ? system->id : 0;
    }
    return stamp;
}

static source open_column(const tw_stored_type *type, const tw_stored_block *block, const tw_part *part) {
    const tw_type *stored = &type->record->type;
    source column = {.type = type, .values = read_part(part)};
    column.stamps = tw_read_tail(&column.values, block->chunk_count * sizeof(tw_stamp));
    column.enabled =
        tw_read_tail(&column.values, stored->flags & TW_ENABLEABLE ? block->chunk_count * sizeof(tw_mask) : 0);
    column.versions =
        tw_read_tail(&column.values, stored->flags & TW_TRACK_ROWS ? block->row_count * sizeof(uint64_t) : 0);
    column.counts =
        tw_read_tail(&column.values, stored->kind == TW_KIND_BUFFER ? block->row_count * sizeof(uint32_t) : 0);
    return column;
}

static bool is_intact(const source *column) {
    return !column->values.failed && !column->counts.failed && !column->versions.failed && !column->enabled.failed &&
           !column->stamps.failed;
}

/* Whether its values go on as values of the same kind. */
static bool keeps_values(const tw_stored_type *type) {
    return type->target && type->target->type.kind == type->record->type.kind;
}

static void begin_chunk(const loader *state, source *column) {
    const tw_type *stored = &column->type->record->type;
    column->chunk_value = tw_type_is_per_chunk(stored) ? tw_read(&column->values, stored->size) : NULL;
    column->chunk_stamp = read_stamp(state, &column->stamps);
    column->chunk_enabled = tw_mask_below(TW_MAX_ROWS);
    for (int i = 0; i < 2 && stored->flags & TW_ENABLEABLE; i++)
        column->chunk_enabled.words[i] = tw_read_u64(&column->enabled);
}

static tw_bin *find_bin(const loader *state) {
    tw_world *world = state->world;
    tw_archetype *target = state->archetype->target;
    const void *values[TW_MAX_COMPONENTS];
    for (uint32_t i = 0, found = 0; found < target->shared_count; i++) {
        if (target->types[i]->kind != TW_KIND_SHARED) continue;
        const source *column = state->sources;
        while (column->type->target != tw_record_of(target->types[i])) column++;
        void *value = tw_arena_allocate(&world->scratch, target->types[i]->size);
        if (!value) {
            tw_fail_memory(world);
            return NULL;
        }
        tw_stored_convert(column->type, value, keeps_values(column->type) ? column->chunk_value : NULL, 1);
        values[found++] = value;
    }
    return tw_bin_get(world, target, target->shared_count ? values : NULL);
}

static tw_error load_buffers(const loader *state, source *from, const tw_column *column, tw_place place,
                             uint32_t count) {
    const tw_type *type = &column->type->type;
    for (uint32_t row = place.row; row < place.row + count; row++) {
        uint32_t elements = tw_read_u32(&from->counts);
        const void *items = tw_read(&from->values, (size_t)elements * from->type->record->type.size);
        if (!items) break;
        tw_buffer *buffer = tw_column_at(column, place.slot, row);
        TW_TRY(tw_buffer_resize(state->world, type, buffer, elements));
        tw_stored_convert(from->type, tw_buffer_items(buffer), items, elements);
    }
    return TW_OK;
}

/* Loads `count` rows of a column, from the stored chunk's row `first` on. */
static tw_error load_rows(const loader *state, source *from, uint32_t first, tw_place place, uint32_t count) {
    const tw_type *stored = &from->type->record->type;
    tw_column *column = from->type->target ? tw_block_column(place.block, from->type->target->id) : NULL;
    if (!column) return TW_OK;
    tw_column_inherit(column, place.slot, from->chunk_stamp);
    for (uint32_t i = 0; column->enabled && i < count; i++)
        tw_mask_put(&column->enabled[place.slot], place.row + i, tw_mask_has(&from->chunk_enabled, first + i));
    for (uint32_t i = 0; column->versions && i < count; i++) {
        uint64_t version = stored->flags & TW_TRACK_ROWS ? tw_read_u64(&from->versions) : from->chunk_stamp.version;
        from->versions.failed |= version > from->chunk_stamp.version;
        tw_row_set_version(&column->versions[place.slot], place.row + i, version);
    }
    void *target = tw_column_at(column, place.slot, place.row);
    if (!keeps_values(from->type)) {
        tw_kind kind = column->type->type.kind;
        if (kind == TW_KIND_DATA || kind == TW_KIND_CHUNK)
            tw_stored_convert(from->type, target, NULL, kind == TW_KIND_DATA ? count : 1);
    } else if (stored->kind == TW_KIND_BUFFER) {
        return load_buffers(state, from, column, place, count);
    } else if (stored->kind == TW_KIND_CHUNK) {
        tw_stored_convert(from->type, target, from->chunk_value, 1);
    } else if (stored->kind == TW_KIND_DATA) {
        const void *values = tw_read(&from->values, (size_t)stored->size * count);
        if (values) tw_stored_convert(from->type, target, values, count);
    }
    return TW_OK;
}

/* Reads the next id and claims its record; null if it cannot be an entity's. */
static tw_entity_record *claim(loader *state, tw_entity *entity) {
    tw_storage *storage = &state->world->storage;
    entity->id = tw_read_u64(&state->ids);
    uint64_t generation = entity->id >> 32;
    tw_entity_record *record =
        tw_entity_index(*entity) < storage->records.count ? &storage->records.items[tw_entity_index(*entity)] : NULL;
    if (!record || record->state != UNCLAIMED || !generation || generation > TW_MAX_GENERATION) return NULL;
    record->state = (uint32_t)generation << TW_RECORD_FLAG_BITS;
    return record;
}

static tw_error load_stretch(loader *state, uint32_t first, tw_place place, uint32_t count) {
    /* Whatever goes wrong from here on, the buffers must be fit to be freed. */
    for (uint32_t i = 0; i < place.block->archetype->type_count; i++) {
        const tw_column *column = &place.block->columns[i];
        if (column->type->type.kind == TW_KIND_BUFFER)
            memset(tw_column_at(column, place.slot, place.row), 0, (size_t)column->size * count);
    }
    tw_entity *entities = tw_chunk_entities(place.block, place.slot) + place.row;
    for (uint32_t i = 0, packed = tw_place_pack(place); i < count; i++) {
        tw_entity_record *record = claim(state, &entities[i]);
        if (!record) return tw_fail_corrupt(state->world, "entity ids");
        record->place = packed + i;
    }
    for (uint32_t i = 0; i < state->archetype->type_count; i++)
        TW_TRY(load_rows(state, &state->sources[i], first, place, count));
    return TW_OK;
}

/* `block` is null unless the chunk goes back to its own slot. */
static tw_error load_chunk(loader *state, tw_block *block, uint32_t slot, uint32_t count) {
    tw_world *world = state->world;
    tw_stamp order = read_stamp(state, &state->orders);
    bool intact = !state->orders.failed && order.version <= state->archetype->order_version;
    for (uint32_t i = 0; i < state->archetype->type_count; i++) {
        begin_chunk(state, &state->sources[i]);
        intact &= is_intact(&state->sources[i]);
    }
    if (!intact) return tw_fail_corrupt(world, "columns");
    tw_arena_mark mark = world->scratch.top;
    tw_bin *bin = find_bin(state);
    world->scratch.top = mark;
    if (!bin) return tw_last_error();
    bool apart = !block && bin->archetype->has_chunk_components; /* Joining another chunk would lose their values. */
    if (block) tw_chunk_open(world, block, slot, bin);
    else if (apart) TW_TRY(tw_blocks_reserve(world, bin->archetype, (count - 1) / bin->archetype->capacity + 1));
    else TW_TRY(tw_bin_reserve(world, bin, count));
    for (uint32_t first = 0, stretch; first < count; first += stretch) {
        stretch = count - first;
        if (apart) tw_chunk_open_next(world, bin);
        tw_stamp newer = tw_bin_has_room(bin) && bin->first->order.version > order.version ? bin->first->order : order;
        tw_place place = tw_bin_append(world, bin, &stretch, newer);
        TW_TRY(load_stretch(state, first, place, stretch));
    }
    return block ? TW_OK : tw_world_settle(world, TW_OK);
}

/* Frees the ids of remnants whose cleanup types are all gone. */
static tw_error drop_block(loader *state, const tw_stored_block *stored) {
    for (uint32_t i = 0; i < stored->row_count; i++) {
        tw_entity entity;
        if (!claim(state, &entity)) return tw_fail_corrupt(state->world, "entity ids");
        tw_record_release(&state->world->storage, entity);
    }
    return TW_OK;
}

static tw_error load_block(loader *state, const tw_stored_block *stored) {
    tw_world *world = state->world;
    const tw_stored_archetype *archetype = state->archetype;
    state->ids = read_part(stored->parts[0]);
    state->orders = tw_read_tail(&state->ids, stored->chunk_count * sizeof(tw_stamp));
    if (!archetype->target) return drop_block(state, stored);
    for (uint32_t i = 0; i < archetype->type_count; i++)
        state->sources[i] = open_column(archetype->types[i], stored, stored->parts[1 + i]);
    tw_block *block = NULL;
    if (state->exact) {
        if (stored->id < world->storage.blocks.count && world->storage.blocks.items[stored->id])
            return tw_fail_corrupt(world, "blocks");
        if (!(block = tw_block_create(world, archetype->target, stored->id, tw_block_size_for(stored->slot_count))))
            return tw_last_error();
    }
    for (uint32_t slot = 0; slot < stored->slot_count; slot++)
        if (stored->counts[slot]) TW_TRY(load_chunk(state, block, slot, stored->counts[slot]));
    for (const source *column = state->sources; column < state->sources + archetype->type_count; column++)
        if (!is_intact(column) || (column->type->identical && column->values.size))
            return tw_fail_corrupt(world, "columns");
    return TW_OK;
}

/* Puts back what loading in storage order has lost: the order of filling, and the newest order versions. */
static tw_error finish_archetype(const loader *state, const tw_stored_archetype *stored) {
    tw_archetype *archetype = stored->target;
    for (tw_reader ids = stored->part_filled; state->exact && ids.size;) {
        tw_reader last = tw_read_tail(&ids, sizeof(uint32_t));
        tw_chunk_head *head = tw_storage_chunk(&state->world->storage, tw_read_u32(&last));
        if (!head || head->block->archetype != archetype) return tw_fail_corrupt(state->world, "chunks");
        tw_chunk_prefer(head);
    }
    archetype->order_version = TW_MAX(archetype->order_version, stored->order_version);
    for (tw_block *block = archetype->first; block; block = block->next)
        for (uint32_t slot = 0; slot < block->slot_count; slot++)
            if (block->counts[slot])
                block->order_version = TW_MAX(block->order_version, block->heads[slot].order.version);
    return TW_OK;
}

static tw_error create_archetype(loader *state, tw_stored_archetype *stored) {
    tw_type_record *types[TW_MAX_COMPONENTS];
    uint32_t count = 0, known = state->world->storage.archetypes.count;
    for (uint32_t i = 0; i < stored->type_count; i++) {
        const tw_stored_type *type = stored->types[i];
        if (type->target && (!stored->remnant || type->target->type.flags & TW_CLEANUP)) types[count++] = type->target;
    }
    if (stored->remnant && !count) return TW_OK;
    if (!(stored->target = tw_archetype_get(state->world, count ? types : NULL, count, stored->remnant)))
        return tw_last_error();
    state->exact &= stored->target->id == known;
    for (const tw_stored_block *block = stored->blocks; block < stored->blocks + stored->block_count; block++)
        for (uint32_t slot = 0; slot < block->slot_count; slot++)
            state->exact &= block->counts[slot] <= stored->target->capacity;
    return TW_OK;
}

static tw_error load_free_ids(const loader *state) {
    tw_world *world = state->world;
    tw_storage *storage = &world->storage;
    tw_reader in = read_part(state->stored->snapshot->parts[TW_PART_FREE_IDS]);
    uint64_t total = state->stored->entity_count + in.size / 8;
    TW_TRY(tw_records_reserve(world, total));
    while (storage->records.count < total)
        storage->records.items[storage->records.count++] = (tw_entity_record){0, UNCLAIMED};
    while (in.size) {
        tw_reader last = tw_read_tail(&in, 8);
        uint32_t index = tw_read_below(&last, total), generation = tw_read_below(&last, TW_MAX_GENERATION + 2);
        if (last.failed || !generation || storage->records.items[index].state != UNCLAIMED)
            return tw_fail_corrupt(world, "free ids");
        tw_record_free(storage, index, generation);
    }
    return TW_OK;
}

static tw_error load_names(const loader *state) {
    tw_world *world = state->world;
    for (tw_reader in = read_part(state->stored->snapshot->parts[TW_PART_NAMES]); in.size;) {
        tw_entity entity = {tw_read_u64(&in)};
        const char *text = tw_read_text(&in);
        if (in.failed || !tw_record_find(&world->storage, entity) || tw_name_by_text(&world->storage, text))
            return tw_fail_corrupt(world, "names");
        TW_TRY(tw_name_give(world, entity, text));
    }
    return TW_OK;
}

tw_error tw_stored_load(tw_stored *stored) {
    tw_world *world = stored->world;
    loader state = {.stored = stored, .world = world, .exact = true};
    tw_stored_archetype *first = stored->archetypes, *end = first + stored->archetype_count;
    if (!(state.sources = tw_arena_allocate(&world->scratch, TW_MAX_COMPONENTS * sizeof(source))))
        return tw_fail_memory(world);
    TW_TRY(load_free_ids(&state));
    for (tw_stored_archetype *archetype = first; archetype < end; archetype++)
        TW_TRY(create_archetype(&state, archetype));
    for (state.archetype = first; state.archetype < end; state.archetype++)
        for (uint32_t i = 0; i < state.archetype->block_count; i++)
            TW_TRY(load_block(&state, &state.archetype->blocks[i]));
    for (const tw_stored_archetype *archetype = first; archetype < end; archetype++)
        if (archetype->target) TW_TRY(finish_archetype(&state, archetype));
    TW_TRY(load_names(&state));
    return tw_world_settle(world, TW_OK);
}
