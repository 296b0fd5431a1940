/* Makes transcripts. Stamps say which columns were written, so nothing need be watched while the writer runs. */
#include "base/hash.h"
#include "commands/playback.h"
#include "transcript/transcript.h"
#include "types/registry.h"
#include "workers/guard.h"

#include <string.h>

enum { KEY_TYPE_SHIFT = TW_SLOT_BITS, KEY_BLOCK_SHIFT = 40 };

typedef struct writer {
    tw_world *world;
    tw_system *system; /* Null for the host. */
    const tw_transcript_start *start;
    bool has_notes; /* Of every structural change. */
    const char *refusal;
    const tw_type *types[TW_MAX_TRANSCRIPT_TYPES];
    uint32_t type_count;
    uint32_t next_image;                 /* In the system's `written_columns`, */
    size_t image_offset;                 /* and where it lies among the images. */
    uint32_t *creations[TW_MAX_WORKERS]; /* By stream and placeholder: 1 + the creations before it, or 0. */
} writer;

uint64_t tw_transcript_signature(const tw_type *type) { // NOLINT(misc-no-recursion): types nest to a bound.
    uint64_t hash = tw_hash_mix(type->kind, type->size);
    for (const tw_field *field = type->fields; field < type->fields + type->field_count; field++) {
        hash = tw_hash_mix(hash, tw_hash_text(field->name) + field->kind);
        hash = tw_hash_mix(hash, (uint64_t)field->offset << 32 | field->size);
        if (field->kind == TW_FIELD_NESTED) hash = tw_hash_mix(hash, tw_transcript_signature(field->type));
    }
    return hash;
}

uint64_t tw_transcript_hash_entities(const tw_block *block, uint32_t slot) {
    return tw_hash_bytes(tw_chunk_entities(block, slot), block->counts[slot] * sizeof(tw_entity));
}

/* ---- Bytes ---- */

static void refuse(writer *self, const char *why) {
    if (!self->refusal) self->refusal = why;
}

/* Returns where they now lie, or null. */
static unsigned char *put(writer *self, const void *bytes, size_t size) {
    tw_transcript_state *state = &self->world->transcripts;
    if (!TW_ARRAY_RESERVE(&self->world->heap, &state->bytes, state->bytes.count + size)) refuse(self, "memory ran out");
    if (self->refusal || !size) return NULL;
    state->bytes.count += (uint32_t)size;
    return memcpy(state->bytes.items + state->bytes.count - size, bytes, size);
}

static void put_number(writer *self, uint64_t number, size_t size) { put(self, &number, size); }

static void put_version(writer *self, uint64_t version) {
    if (version - self->start->version > UINT32_MAX) refuse(self, "it took too many versions");
    put_number(self, version - self->start->version, 4);
}

/* The type's number, after an item that names it if it is new. So ask before the item that uses it begins. */
static uint32_t list_type(writer *self, const tw_type *given) {
    const tw_type_record *record = given ? tw_registry_resolve(&self->world->types, given) : NULL;
    if (given && !record) refuse(self, "it used a type that `setup` has not registered");
    if (!record) return 0;
    for (uint32_t number = self->type_count; number; number--)
        if (self->types[number - 1] == &record->type) return number;
    if (self->type_count == TW_MAX_TRANSCRIPT_TYPES) refuse(self, "it wrote too many types");
    if (self->refusal) return 0;
    put_number(self, TW_TRANSCRIPT_TYPE, 1);
    put_number(self, strlen(record->type.name), 1);
    put(self, record->type.name, strlen(record->type.name) + 1);
    put_number(self, tw_transcript_signature(&record->type), 8);
    self->types[self->type_count++] = &record->type;
    return self->type_count;
}

/* ---- Columns ---- */

static tw_column_key key_of(const tw_block *block, const tw_column *column, uint32_t slot) {
    return (uint64_t)block->id << KEY_BLOCK_SHIFT | (uint64_t)column->type->id << KEY_TYPE_SHIFT | slot;
}

/* The rows of a column of plain values, and their bytes in all; 0 if it is gone. */
static size_t find_rows(const tw_world *world, tw_column_key key, const void **rows) {
    uint32_t slot = key % TW_MAX_SLOTS, type = (uint32_t)(key >> KEY_TYPE_SHIFT),
             id = (uint32_t)(key >> KEY_BLOCK_SHIFT);
    const tw_block *block = id < world->storage.blocks.count ? world->storage.blocks.items[id] : NULL;
    const tw_column *column = block && block->counts[slot] ? tw_block_column(block, type) : NULL;
    if (!column) return 0;
    *rows = tw_column_at(column, slot, 0);
    return (size_t)block->counts[slot] * column->size;
}

static void take_images(tw_system *system) {
    tw_world *world = system->world;
    tw_transcript_state *state = &world->transcripts;
    state->images.count = 0;
    for (uint32_t i = 0; i < system->written_columns.count; i++) {
        const void *rows;
        size_t size = find_rows(world, system->written_columns.items[i], &rows);
        if (!TW_ARRAY_RESERVE(&world->heap, &state->images, state->images.count + size)) {
            system->written_columns.count = i;
            return;
        }
        if (size) memcpy(state->images.items + state->images.count, rows, size);
        state->images.count += (uint32_t)size;
    }
}

/* What a column held before, or null. Keys must be asked for in order. */
static const unsigned char *find_image(writer *self, tw_column_key key) {
    const tw_column_keys *keys = &self->system->written_columns;
    const void *rows;
    while (self->next_image < keys->count && keys->items[self->next_image] < key)
        self->image_offset += find_rows(self->world, keys->items[self->next_image++], &rows);
    bool has_image = self->next_image < keys->count && keys->items[self->next_image] == key;
    return has_image ? self->world->transcripts.images.items + self->image_offset : NULL;
}

static tw_mask find_changed_rows(writer *self, const tw_block *block, const tw_column *column, uint32_t slot) {
    uint32_t count = block->counts[slot];
    if (!column->size) return (tw_mask){0};
    if (!self->system || column->type->type.kind == TW_KIND_BUFFER) return tw_mask_below(count);
    tw_column_key key = key_of(block, column, slot);
    if (!TW_ARRAY_PUSH(&self->world->heap, &self->world->transcripts.written, key)) refuse(self, "memory ran out");
    const unsigned char *before = find_image(self, key), *after = tw_column_at(column, slot, 0);
    if (!before) return tw_mask_below(count);
    tw_mask rows = {0};
    if (memcmp(before, after, (size_t)count * column->size) == 0) return rows;
    for (size_t row = 0; row < count; row++)
        tw_mask_add_if(&rows, (uint32_t)row,
                       memcmp(before + row * column->size, after + row * column->size, column->size) != 0);
    return rows;
}

static void put_values(writer *self, const tw_column *column, uint32_t slot, tw_mask rows) {
    const tw_type *type = &column->type->type;
    if (type->kind == TW_KIND_CHUNK) put(self, tw_column_at(column, slot, 0), type->size);
    while (!tw_mask_is_empty(rows)) {
        uint32_t first = tw_mask_pop(&rows), end = first + 1;
        if (type->kind == TW_KIND_BUFFER) {
            const tw_buffer *buffer = tw_column_at(column, slot, first);
            put_number(self, buffer->count, 4);
            put(self, tw_buffer_items(buffer), (size_t)buffer->count * type->size);
            continue;
        }
        for (; end < TW_MAX_ROWS && tw_mask_has(&rows, end); end++) tw_mask_put(&rows, end, false);
        put(self, tw_column_at(column, slot, first), (size_t)(end - first) * column->size);
    }
}

static void put_row_versions(writer *self, const tw_row_versions *versions, uint32_t count) {
    tw_mask rows = {0};
    for (uint32_t row = 0; row < count; row++) tw_mask_add_if(&rows, row, versions->rows[row] > self->start->version);
    put(self, &rows, sizeof rows);
    while (!tw_mask_is_empty(rows)) put_version(self, versions->rows[tw_mask_pop(&rows)]);
}

static void put_column(writer *self, const tw_block *block, const tw_column *column, uint32_t slot) {
    tw_stamp stamp = column->stamps[slot];
    if (self->has_notes && column->type->type.kind == TW_KIND_SHARED) return;
    if (!self->system && (stamp.author.kind != TW_AUTHOR_HOST || stamp.author.id))
        refuse(self, "the writes have another author");
    if (column->type->type.kind == TW_KIND_SHARED) refuse(self, "it changed a shared value directly");
    uint32_t type = list_type(self, &column->type->type);
    tw_mask rows = find_changed_rows(self, block, column, slot);
    put_number(self, TW_TRANSCRIPT_COLUMN, 1);
    put_number(self, type, 2);
    put_number(self, tw_chunk_id(block, slot), 4);
    put_number(self, tw_transcript_hash_entities(block, slot), 8);
    put_version(self, stamp.version);
    put(self, &rows, sizeof rows);
    put_values(self, column, slot, rows);
    if (column->enabled) put(self, &column->enabled[slot], sizeof(tw_mask));
    if (column->versions) put_row_versions(self, &column->versions[slot], block->counts[slot]);
}

static void put_columns(writer *self) {
    const tw_storage *storage = &self->world->storage;
    for (uint32_t id = 0; id < storage->blocks.count && !self->refusal; id++) {
        const tw_block *block = storage->blocks.items[id];
        for (uint32_t i = 0; block && i < block->archetype->type_count; i++) {
            const tw_column *column = &block->columns[i];
            if (TW_LOAD(&column->newest) <= self->start->version) continue;
            for (tw_mask slots = tw_block_chunks(block); !tw_mask_is_empty(slots);) {
                uint32_t slot = tw_mask_pop(&slots);
                if (column->stamps[slot].version > self->start->version) put_column(self, block, column, slot);
            }
        }
    }
}

/* ---- Commands ---- */

static bool is_creation(const tw_command_run *run) {
    return run->kind == TW_COMMAND_CREATE || run->kind == TW_COMMAND_INSTANTIATE;
}

static uint32_t *find_creation(const writer *self, tw_entity placeholder) {
    const tw_world *world = self->world;
    uint32_t stream = placeholder.id >> 32 & 0xff, index = (uint32_t)placeholder.id;
    bool valid = placeholder.id == tw_placeholder_id(world->commands.playbacks, stream, index) &&
                 stream < world->pool.worker_count && index < world->pool.workers[stream].commands.placeholder_count;
    return valid ? &self->creations[stream][index] : NULL;
}

/* A placeholder's id depends on the workers, so it gets a number that does not. It need not be aligned. */
static void renumber(writer *self, unsigned char *field) {
    tw_entity entity;
    memcpy(&entity, field, sizeof entity);
    if (!(entity.id & TW_PLACEHOLDER_BIT)) return;
    const uint32_t *creation = find_creation(self, entity);
    if (creation && *creation) entity.id = TW_PLACEHOLDER_BIT | (*creation - 1);
    else refuse(self, "a command used a placeholder that the system had not made before it");
    memcpy(field, &entity, sizeof entity);
}

static void put_entity(writer *self, tw_entity entity) {
    unsigned char *field = put(self, &entity, sizeof entity);
    if (field) renumber(self, field);
}

static void put_command_values(writer *self, uint32_t type, const void *values, uint32_t count) {
    const tw_type_record *record = type ? tw_record_of(self->types[type - 1]) : NULL;
    unsigned char *value = record ? put(self, values, (size_t)count * record->type.size) : NULL;
    for (; value && count--; value += record->type.size)
        for (uint32_t i = 0; i < record->entity_offsets.count; i++)
            renumber(self, value + record->entity_offsets.items[i]);
}

static const tw_recorded_component *component_after(const tw_recorded_component *component) {
    return (const tw_recorded_component *)((const unsigned char *)(component + 1) + component->size);
}

static void put_creation(writer *self, const tw_command_run *run, const tw_entity *item) {
    put_entity(self, item[1]);
    const tw_recorded_component *component = (const tw_recorded_component *)(item + 2);
    for (uint32_t i = 0; i < run->argument; i++, component = component_after(component)) {
        uint32_t type = list_type(self, component->type);
        put_number(self, type, 2);
        put_number(self, component->given, 1);
        put_number(self, component->count, 4);
        put_command_values(self, type, component + 1, component->count);
    }
}

static void put_command(writer *self, const tw_command_run *run, const tw_entity *item) {
    if (run->kind & TW_ON_QUERY) refuse(self, "it recorded a command on a query");
    if (run->kind == TW_COMMAND_DESTROY && run->argument) refuse(self, "it recorded a command with a function");
    uint32_t type = list_type(self, run->type);
    const tw_recorded_component *component = (const tw_recorded_component *)(item + 2);
    for (uint32_t i = 0; is_creation(run) && i < run->argument; i++, component = component_after(component))
        list_type(self, component->type);

    put_number(self, TW_TRANSCRIPT_COMMAND, 1);
    put_number(self, run->kind, 1);
    put_entity(self, is_creation(run) ? (tw_entity){0} : *item);
    put_number(self, type, 2);
    put_number(self, run->argument, 4);
    if (is_creation(run)) {
        put_creation(self, run, item);
    } else if (run->kind == TW_COMMAND_SET_NAME && run->argument) {
        size_t size = strlen((const char *)(item + 1)) + 1;
        put_number(self, size, 4);
        put(self, item + 1, size);
    } else if (tw_command_has_values(run->kind)) {
        put_command_values(self, type, item + 1, run->argument);
    }
}

static void put_segment(writer *self, const tw_command_segment *segment, uint32_t *creation_count) {
    const tw_command_run *run = (const tw_command_run *)(segment + 1);
    for (uint32_t left = segment->run_count; left-- && !self->refusal; run = tw_command_run_after(run))
        for (uint32_t index = 0; index < run->count; index++) {
            const tw_entity *item = tw_command_item(run, index);
            put_command(self, run, item);
            if (is_creation(run)) *find_creation(self, *item) = ++*creation_count;
        }
}

static void put_commands(writer *self) {
    tw_world *world = self->world;
    tw_arena_mark mark = world->scratch.top;
    uint32_t count = 0, creation_count = 0;
    void **segments = tw_commands_sort_segments(world, &count);
    for (uint32_t i = 0; i < world->pool.worker_count; i++) {
        size_t size = world->pool.workers[i].commands.placeholder_count * sizeof **self->creations;
        self->creations[i] = tw_arena_allocate_zeroed(&world->scratch, size);
        if (!segments || !self->creations[i]) refuse(self, "memory ran out");
    }
    for (uint32_t i = 0; i < count && !self->refusal; i++) {
        const tw_command_segment *segment = segments[i];
        if (!self->system && !segment->recorder) refuse(self, "commands are waiting");
        if (self->system && segment->key.order >= self->start->command_order)
            put_segment(self, segment, &creation_count);
    }
    world->scratch.top = mark;
}

/* ---- A whole transcript ---- */

static tw_transcript_start start_here(const tw_world *world, uint64_t version) {
    return (tw_transcript_start){.version = version,
                                 .command_order = world->commands.main.key.order,
                                 .tick = world->tick,
                                 .place = world->schedule.place,
                                 .lineage = world->lineage,
                                 .change_serial = world->storage.change_serial,
                                 .switches = world->transcripts.switches,
                                 .rules = world->rules,
                                 .type_count = world->types.records.count,
                                 .system_count = world->schedule.systems.count,
                                 .archetype_count = world->storage.archetypes.count,
                                 .chunk_count = world->storage.chunk_count,
                                 .playbacks = world->commands.playbacks};
}

static const char *find_refusal(const writer *self) {
    const tw_world *world = self->world;
    const tw_transcript_start *start = self->start;
    tw_transcript_start now = start_here(world, world->version);
    if (now.lineage != start->lineage || now.rules != start->rules) return "it replaced the world";
    if (now.tick != start->tick || now.place != start->place) return "it ran systems";
    if (now.type_count != start->type_count) return "it used a type that `setup` has not registered";
    if (now.system_count != start->system_count || now.switches != start->switches)
        return "it added or switched a system";
    if (now.playbacks != start->playbacks) return "it played commands back";
    if (self->has_notes) return NULL;
    bool restructured = now.change_serial != start->change_serial || now.archetype_count != start->archetype_count ||
                        now.chunk_count != start->chunk_count;
    for (uint32_t i = 0; i < now.archetype_count; i++)
        restructured |= world->storage.archetypes.items[i]->order_version > start->version;
    return restructured ? "it made a structural change directly, and not by a command" : NULL;
}

/* Their types come first, and so get the numbers that the notes gave them. */
static void put_notes(writer *self) {
    const tw_transcript_state *state = &self->world->transcripts;
    for (uint32_t i = 0; i < state->noted_types.count; i++) list_type(self, state->noted_types.items[i]);
    put(self, state->notes.items, state->notes.count);
}

static tw_transcript transcribe(tw_world *world, tw_system *system, const tw_transcript_start *start) {
    writer self = {.world = world, .system = system, .start = start, .has_notes = !system && world->takes_notes};
    self.refusal = find_refusal(&self);
    tw_transcript_state *state = &world->transcripts;
    state->bytes.count = state->written.count = 0;
    put_number(&self, system ? system->name_hash : 0, 8);
    put_version(&self, world->version);
    if (self.has_notes) put_notes(&self);
    put_columns(&self);
    if (world->commands.used_size) put_commands(&self);
    return self.refusal ? (tw_transcript){.refusal = self.refusal}
                        : (tw_transcript){state->bytes.items, state->bytes.count};
}

tw_transcript_start tw_transcript_begin(tw_system *system) {
    take_images(system);
    return start_here(system->world, system->world->writer.version - 1);
}

tw_transcript tw_transcript_end(tw_system *system, const tw_transcript_start *start) {
    tw_transcript transcript = transcribe(system->world, system, start);
    tw_column_keys *written = &system->world->transcripts.written, earlier = system->written_columns;
    system->written_columns = *written;
    *written = earlier;
    return transcript;
}

void tw_world_transcribe(tw_world *world, const tw_transcriber *transcriber) {
    if (!tw_guard_idle(world, __func__))
        world->transcripts.transcriber = transcriber ? *transcriber : (tw_transcriber){0};
}

void tw_transcript_mark(tw_world *world) {
    if (tw_guard_main(world, __func__)) return;
    tw_transcript_state *state = &world->transcripts;
    state->host_start = start_here(world, world->version);
    state->notes.count = state->noted_types.count = 0;
    world->takes_notes = true;
}

tw_transcript tw_transcript_take(tw_world *world) {
    if (tw_guard_idle(world, __func__)) return (tw_transcript){.refusal = "the world is busy"};
    tw_jobs_sync(world, __func__);
    return transcribe(world, NULL, &world->transcripts.host_start);
}

void tw_transcripts_free(tw_world *world) {
    tw_heap_free(&world->heap, world->transcripts.notes.items);
    tw_heap_free(&world->heap, (void *)world->transcripts.noted_types.items);
    tw_heap_free(&world->heap, world->transcripts.bytes.items);
    tw_heap_free(&world->heap, world->transcripts.images.items);
    tw_heap_free(&world->heap, world->transcripts.written.items);
}
