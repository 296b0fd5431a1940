/* Taking a snapshot. Each part is written twice: once to nowhere, to learn its size, and once for real. */
#include "base/sort.h"
#include "snapshot/snapshot.h"
#include "state/system.h"
#include "storage/names.h"
#include "workers/guard.h"

#include <string.h>

typedef struct writer {
    unsigned char *bytes; /* Null while measuring. */
    size_t size;
} writer;

static void put(writer *out, const void *bytes, size_t size) {
    if (out->bytes) memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

static void put_u8(writer *out, uint8_t value) { put(out, &value, sizeof value); }
static void put_u32(writer *out, uint32_t value) { put(out, &value, sizeof value); }
static void put_u64(writer *out, uint64_t value) { put(out, &value, sizeof value); }

static void put_text(writer *out, const char *text) {
    put_u8(out, (uint8_t)strlen(text));
    put(out, text, strlen(text) + 1);
}

/* Fills in a count that was put as 0 before it was known. */
static void patch_u32(writer *out, size_t offset, uint32_t value) {
    if (out->bytes) memcpy(out->bytes + offset, &value, sizeof value);
}

typedef struct subject {
    const tw_world *world;
    void *const *names; /* By entity. */
    const tw_block *block;
    const tw_column *column;
} subject;

static void put_forms(writer *out, const tw_type *type) {
    put_u32(out, type->alignment);
    for (uint32_t i = 0; i < type->field_count; i++) {
        tw_field_form form = tw_type_form(type, i);
        put_u32(out, type->fields[i].size);
        put(out, form.lengths, sizeof form.lengths);
        put_u8(out, form.first_bit);
        put_u8(out, form.bit_count);
    }
}

static void put_type(writer *out, const tw_type_record *record) {
    const tw_type *type = &record->type;
    put_text(out, type->name);
    put_u8(out, (uint8_t)type->kind);
    put_u8(out, record->from_setup);
    put_u32(out, type->flags);
    put_u32(out, type->size);
    put_u32(out, type->inline_capacity);
    put_u32(out, type->field_count);
    for (const tw_field *field = type->fields; field < type->fields + type->field_count; field++) {
        put_text(out, field->name);
        put_u8(out, (uint8_t)field->kind);
        put_u32(out, field->type ? tw_record_of(field->type)->id : 0);
        put_u32(out, field->offset);
        put_u32(out, field->count);
    }
    put_u32(out, type->constant_count);
    for (uint32_t i = 0; i < type->constant_count; i++) {
        put_text(out, type->constants[i].name);
        put_u64(out, (uint64_t)type->constants[i].value);
    }
    if (type->flags & TW_EXTENDED) put_forms(out, type);
    put_u32(out, record->write_groups.count);
    for (uint32_t i = 0; i < record->write_groups.count; i++)
        put_u32(out, tw_record_of(record->write_groups.items[i])->id);
}

static uint32_t put_part_filled(writer *out, const tw_bin *bin) {
    uint32_t count = 0;
    for (const tw_chunk_head *head = bin->first; tw_head_count(head) < bin->archetype->capacity;) {
        put_u32(out, tw_chunk_id(head->block, head->slot));
        count++;
        if ((head = head->next) == bin->first) break;
    }
    return count;
}

static void put_archetype(writer *out, const tw_archetype *archetype) {
    put_u8(out, archetype->remnant);
    put_u64(out, archetype->order_version);
    put_u32(out, archetype->type_count);
    for (uint32_t i = 0; i < archetype->type_count; i++) put_u32(out, tw_record_of(archetype->types[i])->id);
    put_u32(out, archetype->block_count);
    for (const tw_block *block = archetype->first; block; block = block->next) {
        put_u32(out, block->id);
        put_u32(out, block->end);
        put(out, block->counts, block->end);
    }
    size_t count_offset = out->size;
    uint32_t count = 0;
    put_u32(out, count);
    for (const tw_block *block = archetype->first; block; block = block->next)
        for (uint32_t slot = 0; slot < block->slot_count; slot++) {
            bool part_filled = block->counts[slot] && block->counts[slot] < archetype->capacity;
            if (part_filled && block->heads[slot].bin->first == &block->heads[slot])
                count += put_part_filled(out, block->heads[slot].bin);
        }
    patch_u32(out, count_offset, count);
}

static void put_head(writer *out, const subject *of) {
    const tw_world *world = of->world;
    put_u32(out, TW_SNAPSHOT_MAGIC);
    put_u32(out, TW_SNAPSHOT_FORMAT);
    put_u64(out, world->tick);
    put_u64(out, world->version);
    put_u64(out, world->seed);
    put(out, &world->hz, sizeof world->hz);
    put_u32(out, world->rules);
    put_u32(out, world->types.records.count);
    for (uint32_t i = 0; i < world->types.records.count; i++) put_type(out, world->types.records.items[i]);
    put_u32(out, world->schedule.systems.count);
    for (uint32_t i = 0; i < world->schedule.systems.count; i++) {
        const tw_system *system = world->schedule.systems.items[i];
        put_text(out, system->name);
        put_u8(out, system->enabled);
        put_u8(out, system->started);
        put_u64(out, system->last_version);
    }
    put_u32(out, world->storage.archetypes.count);
    for (uint32_t i = 0; i < world->storage.archetypes.count; i++)
        put_archetype(out, world->storage.archetypes.items[i]);
}

static void put_free_ids(writer *out, const subject *of) {
    const tw_storage *storage = &of->world->storage;
    const tw_entity_record *records = storage->records.items;
    if (!out->bytes) {
        out->size = ((size_t)storage->retired_record_count + storage->free_record_count) * 8;
        return;
    }
    for (uint32_t index = 0; storage->retired_record_count && index < storage->records.count; index++) {
        if (records[index].state >> TW_RECORD_FLAG_BITS <= TW_MAX_GENERATION) continue;
        put_u32(out, index);
        put_u32(out, TW_MAX_GENERATION + 1);
    }
    for (uint32_t left = storage->free_record_count, index = storage->first_free_record; left--;
         index = records[index].place) {
        put_u32(out, index);
        put_u32(out, records[index].state >> TW_RECORD_FLAG_BITS);
    }
}

static void put_names(writer *out, const subject *of) {
    for (size_t i = 0; i < of->world->storage.names_by_text.count; i++) {
        const tw_name *name = of->names[i];
        put_u64(out, name->entity.id);
        put_text(out, name->text);
    }
}

#define EACH_CHUNK(block, slot)                                     \
    for (uint32_t slot = 0; (slot) < (block)->slot_count; (slot)++) \
        if ((block)->counts[slot])

static void put_ids(writer *out, const subject *of) {
    const tw_block *block = of->block;
    EACH_CHUNK(block, slot) put(out, tw_chunk_entities(block, slot), block->counts[slot] * sizeof(tw_entity));
    EACH_CHUNK(block, slot) put(out, &block->heads[slot].order, sizeof(tw_stamp));
}

static void put_buffers(writer *out, const tw_column *column, uint32_t slot, uint32_t count, bool elements) {
    for (uint32_t row = 0; row < count; row++) {
        const tw_buffer *buffer = tw_column_at(column, slot, row);
        if (elements) put(out, tw_buffer_items(buffer), (size_t)buffer->count * column->type->type.size);
        else put_u32(out, buffer->count);
    }
}

static void put_enabled(writer *out, tw_mask enabled, uint32_t count) {
    enabled = tw_mask_and(enabled, tw_mask_below(count));
    put(out, &enabled, sizeof enabled);
}

static void put_column(writer *out, const subject *of) {
    const tw_block *block = of->block;
    const tw_column *column = of->column;
    const tw_type *type = &column->type->type;
    if (type->kind == TW_KIND_BUFFER) {
        EACH_CHUNK(block, slot) put_buffers(out, column, slot, block->counts[slot], true);
        EACH_CHUNK(block, slot) put_buffers(out, column, slot, block->counts[slot], false);
    } else {
        EACH_CHUNK(block, slot)
        put(out, tw_column_at(column, slot, 0), (size_t)type->size * (column->size ? block->counts[slot] : 1));
    }
    if (column->versions) {
        EACH_CHUNK(block, slot) put(out, column->versions[slot].rows, block->counts[slot] * sizeof(uint64_t));
    }
    if (column->enabled) {
        EACH_CHUNK(block, slot) put_enabled(out, column->enabled[slot], block->counts[slot]);
    }
    EACH_CHUNK(block, slot) put(out, &column->stamps[slot], sizeof(tw_stamp));
}

typedef struct saver {
    tw_snapshot *snapshot;
    const tw_snapshot *previous; /* Null if there is nothing to share with. */
    uint64_t previous_version;
    uint32_t next_part;
    subject of;
} saver;

/* Adds the next part: that one of the previous snapshot, if `unchanged`, or else a new one. */
static bool add_part(saver *state, bool unchanged, uint32_t previous_part, void (*put_part)(writer *, const subject *),
                     uint32_t element_size) {
    tw_part **part = &state->snapshot->parts[state->next_part++];
    if (unchanged) {
        *part = tw_part_retain(state->previous->parts[previous_part]);
        return true;
    }
    writer measure = {0};
    put_part(&measure, &state->of);
    *part = tw_part_allocate(state->snapshot, measure.size, element_size);
    if (!*part) return false;
    writer out = {(*part)->bytes, 0};
    put_part(&out, &state->of);
    TW_ASSERT(out.size == measure.size);
    return true;
}

static bool add_block(saver *state, const tw_block *block) {
    const tw_snapshot *previous = state->previous;
    tw_saved_block before =
        previous && block->id < previous->block_count ? previous->blocks[block->id] : (tw_saved_block){0};
    bool same_rows = before.serial == block->serial && block->order_version <= state->previous_version;
    state->snapshot->blocks[block->id] = (tw_saved_block){block->serial, state->next_part};
    state->of.block = block;
    bool added = add_part(state, same_rows, before.first_part, put_ids, sizeof(tw_entity));
    for (uint32_t i = 0; added && i < block->archetype->type_count; i++) {
        const tw_column *column = state->of.column = &block->columns[i];
        bool unchanged = same_rows && TW_LOAD(&column->newest) <= state->previous_version;
        added = add_part(state, unchanged, before.first_part + 1 + i, put_column, column->type->type.size);
    }
    return added;
}

static bool has_lower_entity(const void *a, const void *b) {
    return ((const tw_name *)a)->entity.id < ((const tw_name *)b)->entity.id;
}

/* In the world's scratch. Sorted, so that equal worlds give equal bytes. */
static void **list_names(tw_world *world) {
    const tw_table *table = &world->storage.names_by_text;
    void **names = tw_arena_allocate(&world->scratch, table->count * sizeof *names);
    for (size_t i = 0, count = 0; names && i < table->capacity; i++)
        if (table->entries[i].item) names[count++] = table->entries[i].item;
    if (names) tw_sort(names, table->count, has_lower_entity);
    return names;
}

static bool add_parts(saver *state, tw_world *world) {
    const tw_storage *storage = &world->storage;
    bool same_entities = state->previous != NULL; /* Naming stamps an order version too. */
    for (uint32_t i = 0; i < storage->archetypes.count; i++)
        same_entities &= storage->archetypes.items[i]->order_version <= state->previous_version;
    bool added = (same_entities || (state->of.names = list_names(world))) && add_part(state, false, 0, put_head, 1) &&
                 add_part(state, same_entities, TW_PART_FREE_IDS, put_free_ids, 8) &&
                 add_part(state, same_entities, TW_PART_NAMES, put_names, 1);
    for (uint32_t i = 0; i < storage->archetypes.count; i++)
        for (const tw_block *block = storage->archetypes.items[i]->first; added && block; block = block->next)
            added = add_block(state, block);
    return added;
}

tw_snapshot *tw_snapshot_create(tw_world *world, const tw_snapshot_desc *desc) {
    if (tw_guard_between_ticks(world, __func__)) return NULL;
    if (world->commands.used_size) {
        tw_fail(world, TW_ERROR_BUSY, "a snapshot cannot hold the commands that wait: play them first");
        return NULL;
    }
    const tw_storage *storage = &world->storage;
    uint32_t part_count = TW_FIRST_BLOCK_PART;
    for (uint32_t id = 0; id < storage->blocks.count; id++)
        if (storage->blocks.items[id]) part_count += 1 + storage->blocks.items[id]->archetype->type_count;
    saver state = {.snapshot = tw_snapshot_allocate(desc, part_count, storage->blocks.count), .of.world = world};
    if (desc && desc->previous && desc->previous->lineage == world->lineage) {
        state.previous = desc->previous;
        state.previous_version = tw_snapshot_inspect(desc->previous).version;
    }
    tw_arena_mark mark = world->scratch.top;
    bool saved = state.snapshot && add_parts(&state, world);
    world->scratch.top = mark;
    if (saved) {
        state.snapshot->lineage = world->lineage;
        return state.snapshot;
    }
    tw_snapshot_destroy(state.snapshot);
    tw_fail(world, TW_ERROR_NO_MEMORY, "out of memory for a snapshot");
    return NULL;
}
