/* Reading a snapshot's head. Its types go through the same checks as any others, in a registry of their own. */
#include "snapshot/stored.h"

#include <tickwire/system.h>

#define MAX_COUNTER (1ull << 63)

tw_error tw_fail_corrupt(tw_world *world, const char *what) {
    return tw_fail(world, TW_ERROR_CORRUPT, "the snapshot is damaged in its %s", what);
}

/* Reads a list's count, and takes zeroed room for it. */
#define READ_LIST(stored, reader, list, count, most)                                                  \
    do {                                                                                              \
        uint32_t count_ = tw_read_count(reader, most);                                                \
        if (!((list) = tw_arena_allocate_zeroed(&(stored)->world->scratch, count_ * sizeof *(list)))) \
            return tw_fail_memory((stored)->world);                                                   \
        (count) = count_;                                                                             \
    } while (0)

static tw_reader read_u32_list(tw_reader *in) {
    size_t size = (size_t)tw_read_count(in, UINT32_MAX) * 4;
    const unsigned char *bytes = tw_read(in, size);
    return (tw_reader){bytes, bytes ? size : 0, false};
}

static void read_form(tw_reader *in, tw_field *field, tw_field_form *form) {
    *form = (tw_field_form){0};
    field->size = tw_read_u32(in);
    for (int i = 0; i < TW_MAX_DIMENSIONS; i++) form->lengths[i] = tw_read_u32(in);
    form->first_bit = tw_read_u8(in);
    form->bit_count = tw_read_u8(in);
}

static tw_error read_type(tw_stored *stored, tw_reader *in, uint32_t index) {
    tw_stored_type *out = &stored->types[index];
    tw_field fields[TW_MAX_FIELDS];
    tw_field_form forms[TW_MAX_FIELDS];
    tw_constant constants[TW_MAX_FIELDS];
    tw_type type = {.name = tw_read_text(in), .fields = fields, .constants = constants, .forms = forms};
    type.kind = tw_read_u8(in);
    out->from_setup = tw_read_u8(in);
    type.flags = tw_read_u32(in);
    in->failed |= (type.flags & TW_STATIC) != 0;
    type.size = tw_read_u32(in);
    type.inline_capacity = tw_read_u32(in);
    type.field_count = tw_read_count(in, TW_MAX_FIELDS);
    for (tw_field *field = fields; field < fields + type.field_count; field++) {
        *field = (tw_field){.name = tw_read_text(in)};
        field->kind = tw_read_u8(in);
        uint32_t nested = tw_read_u32(in);
        if (field->kind == TW_FIELD_NESTED && nested < index) field->type = &stored->types[nested].record->type;
        field->offset = tw_read_u32(in);
        field->count = tw_read_u32(in);
    }
    type.constant_count = tw_read_count(in, TW_MAX_FIELDS);
    for (uint32_t i = 0; i < type.constant_count; i++) {
        constants[i].name = tw_read_text(in);
        constants[i].value = (int64_t)tw_read_u64(in);
    }
    if (type.flags & TW_EXTENDED) {
        type.alignment = tw_read_u32(in);
        for (uint32_t i = 0; i < type.field_count; i++) read_form(in, &fields[i], &forms[i]);
    }
    out->write_groups = read_u32_list(in);
    out->record = in->failed ? NULL : tw_registry_add(stored->world, &stored->registry, &type);
    bool out_of_memory = tw_last_error() == TW_ERROR_NO_MEMORY || TW_LOAD(&stored->world->heap.at_limit);
    if (!in->failed && !out->record && out_of_memory) return tw_last_error();
    return out->record && out->record->id == index ? TW_OK : tw_fail_corrupt(stored->world, "types");
}

static tw_error read_systems(tw_stored *stored, tw_reader *in) {
    READ_LIST(stored, in, stored->systems, stored->system_count, TW_MAX_SYSTEMS);
    for (tw_stored_system *system = stored->systems; system < stored->systems + stored->system_count; system++) {
        system->target = tw_system_find(stored->world, tw_read_text(in));
        system->enabled = tw_read_u8(in);
        system->started = tw_read_u8(in);
        system->last_version = tw_read_u64(in);
        in->failed |= system->last_version > stored->version;
    }
    return in->failed ? tw_fail_corrupt(stored->world, "systems") : TW_OK;
}

static void read_block(tw_stored *stored, tw_reader *in, tw_stored_block *block, uint32_t columns,
                       uint32_t *next_part) {
    block->id = tw_read_below(in, TW_MAX_BLOCKS);
    block->slot_count = tw_read_count(in, TW_MAX_SLOTS);
    block->counts = tw_read(in, block->slot_count);
    for (uint32_t slot = 0; !in->failed && slot < block->slot_count; slot++) {
        in->failed = block->counts[slot] > TW_MAX_ROWS;
        block->chunk_count += block->counts[slot] != 0;
        block->row_count += block->counts[slot];
    }
    in->failed |= !block->id || !block->chunk_count || stored->snapshot->part_count - *next_part <= columns;
    if (in->failed) return;
    block->parts = stored->snapshot->parts + *next_part;
    *next_part += 1 + columns;
    in->failed = block->parts[0]->size != block->row_count * sizeof(tw_entity) + block->chunk_count * sizeof(tw_stamp);
    stored->entity_count += block->row_count;
}

static tw_error read_archetype(tw_stored *stored, tw_reader *in, tw_stored_archetype *archetype, uint32_t *next_part) {
    archetype->remnant = tw_read_u8(in);
    archetype->order_version = tw_read_u64(in);
    in->failed |= archetype->order_version > stored->version;
    READ_LIST(stored, in, archetype->types, archetype->type_count, TW_MAX_COMPONENTS);
    for (uint32_t i = 0; i < archetype->type_count && !in->failed; i++) {
        archetype->types[i] = &stored->types[tw_read_below(in, stored->type_count)];
        if (in->failed) break;
        const tw_type *type = &archetype->types[i]->record->type;
        in->failed = !tw_type_is_component(type) || (archetype->remnant && !(type->flags & TW_CLEANUP)) ||
                     (i && archetype->types[i] <= archetype->types[i - 1]);
    }
    READ_LIST(stored, in, archetype->blocks, archetype->block_count, stored->snapshot->part_count - *next_part);
    for (uint32_t i = 0; i < archetype->block_count; i++)
        read_block(stored, in, &archetype->blocks[i], archetype->type_count, next_part);
    archetype->part_filled = read_u32_list(in);
    if (in->failed) return tw_fail_corrupt(stored->world, "archetypes");
    for (uint32_t i = 0; i < archetype->type_count; i++) archetype->types[i]->has_values |= archetype->block_count != 0;
    return TW_OK;
}

tw_error tw_stored_read(tw_stored *stored) {
    tw_world *world = stored->world;
    tw_registry_init(&stored->registry);
    TW_STORE(&world->heap.at_limit, false);
    tw_snapshot_part head = tw_snapshot_part_at(stored->snapshot, TW_PART_HEAD);
    tw_reader in = {head.data, head.size, stored->snapshot->part_count < TW_FIRST_BLOCK_PART};
    if (tw_read_u32(&in) != TW_SNAPSHOT_MAGIC) return tw_fail(world, TW_ERROR_CORRUPT, "these bytes are no snapshot");
    uint32_t format = tw_read_u32(&in), next_part = TW_FIRST_BLOCK_PART;
    if (format < 1 || format > TW_SNAPSHOT_FORMAT)
        return tw_fail(world, TW_ERROR_CORRUPT, "the snapshot is in format %u, and this release reads formats 1 to %d",
                       format, TW_SNAPSHOT_FORMAT);
    stored->tick = tw_read_u64(&in);
    stored->version = tw_read_u64(&in);
    stored->seed = tw_read_u64(&in);
    memcpy(&stored->hz, &(uint64_t){tw_read_u64(&in)}, sizeof stored->hz);
    stored->rules = format >= 2 ? tw_read_u32(&in) : TW_RULES_1;
    if ((uint32_t)stored->rules > TW_RULES_LATEST)
        return tw_fail(world, TW_ERROR_CORRUPT, "the snapshot is under rules %u, and this release knows rules 1 to %d",
                       stored->rules, TW_RULES_LATEST);
    if (in.failed || !stored->rules || stored->tick >= MAX_COUNTER || stored->version >= MAX_COUNTER ||
        !(stored->hz > 0 && stored->hz <= 1e9))
        return tw_fail_corrupt(world, "head");

    READ_LIST(stored, &in, stored->types, stored->type_count, TW_MAX_TYPES);
    for (uint32_t i = 0; i < stored->type_count; i++) TW_TRY(read_type(stored, &in, i));
    TW_TRY(read_systems(stored, &in));
    READ_LIST(stored, &in, stored->archetypes, stored->archetype_count, TW_MAX_ARCHETYPES);
    for (uint32_t i = 0; i < stored->archetype_count; i++)
        TW_TRY(read_archetype(stored, &in, &stored->archetypes[i], &next_part));
    return tw_reader_is_done(&in) && next_part == stored->snapshot->part_count ? TW_OK : tw_fail_corrupt(world, "head");
}

void tw_stored_free(tw_stored *stored) {
    for (uint32_t i = 0; i < stored->type_count; i++)
        tw_conversion_plan_free(&stored->types[i].plan, &stored->world->heap);
    tw_registry_free(&stored->world->heap, &stored->registry);
}
