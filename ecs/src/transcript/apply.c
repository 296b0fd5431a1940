/* Applies transcripts. Each is read twice: first to see that all of it fits the world, and then to write. The host's
 * structural changes are made in the first reading, since its columns fit only the world that they leave. */
#include "base/reader.h"
#include "entities/change.h"
#include "entities/notes.h"
#include "storage/versions.h"
#include "transcript/transcript.h"
#include "types/registry.h"
#include "workers/guard.h"

#include <tickwire/commands.h>

typedef struct applier {
    tw_world *world;
    tw_system *system; /* Null for the host. */
    tw_reader in;
    bool writes, has_columns;
    uint64_t start, span; /* The version before its first, and how many it takes. */
    tw_type_record *types[TW_MAX_TRANSCRIPT_TYPES];
    uint32_t type_count;
    tw_entity *creations; /* Their placeholders; only when it writes. */
    uint32_t creation_count;
} applier;

static void require(applier *self, bool condition) { self->in.failed |= !condition; }

static tw_mask read_mask(applier *self) {
    tw_mask mask;
    mask.words[0] = tw_read_u64(&self->in);
    mask.words[1] = tw_read_u64(&self->in);
    return mask;
}

static tw_mask read_rows(applier *self, uint32_t count) {
    tw_mask rows = read_mask(self);
    require(self, tw_mask_is_empty(tw_mask_without(rows, tw_mask_below(count))));
    return self->in.failed ? (tw_mask){0} : rows;
}

static uint64_t read_version(applier *self) {
    uint32_t offset = tw_read_u32(&self->in);
    require(self, offset >= 1 && offset <= self->span);
    return self->start + offset;
}

/* Null for none, and on failure. */
static tw_type_record *read_type(applier *self) {
    uint64_t number = tw_read_number(&self->in, 2);
    require(self, number <= self->type_count);
    return number && !self->in.failed ? self->types[number - 1] : NULL;
}

/* A copy in the world's scratch; null on failure. */
static void *read_aligned(applier *self, size_t size) {
    const void *bytes = tw_read(&self->in, size);
    void *copy = bytes ? tw_arena_allocate(&self->world->scratch, size) : NULL;
    require(self, copy != NULL);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static void apply_type(applier *self) {
    tw_type_record *type = tw_registry_find(&self->world->types, tw_read_text(&self->in));
    uint64_t signature = tw_read_u64(&self->in);
    require(self, type && tw_type_is_component(&type->type) && signature == tw_transcript_signature(&type->type) &&
                      self->type_count < TW_MAX_TRANSCRIPT_TYPES);
    if (!self->in.failed) self->types[self->type_count++] = type;
}

/* ---- Columns ---- */

static void apply_value(applier *self, const tw_type *type, void *value) {
    uint32_t count = type->kind == TW_KIND_BUFFER ? tw_read_u32(&self->in) : 1;
    const void *bytes = tw_read(&self->in, (size_t)count * type->size);
    if (!self->writes) return;
    if (type->kind == TW_KIND_BUFFER)
        tw_buffer_splice(self->world, type, value, 0, ((tw_buffer *)value)->count, bytes, count);
    else memcpy(value, bytes, type->size);
}

static void apply_row_versions(applier *self, tw_row_versions *versions, uint32_t count, uint64_t stamp) {
    for (tw_mask rows = read_rows(self, count); !tw_mask_is_empty(rows);) {
        uint32_t row = tw_mask_pop(&rows);
        uint64_t version = read_version(self);
        require(self, version <= stamp);
        if (self->writes) tw_row_set_version(versions, row, version);
    }
}

static void apply_column(applier *self) {
    self->has_columns = true;
    const tw_type_record *type = read_type(self);
    const tw_chunk_head *head = tw_storage_chunk(&self->world->storage, tw_read_u32(&self->in));
    tw_column *column =
        type && head && type->type.kind != TW_KIND_SHARED ? tw_block_column(head->block, type->id) : NULL;
    require(self, column && tw_read_u64(&self->in) == tw_transcript_hash_entities(head->block, head->slot));
    if (!column || self->in.failed) return;
    tw_author author = self->system ? (tw_author){TW_AUTHOR_SYSTEM, self->system->id} : (tw_author){TW_AUTHOR_HOST};
    tw_stamp stamp = {read_version(self), author};
    uint32_t slot = head->slot, count = tw_head_count(head);

    tw_mask rows = read_rows(self, column->size ? count : 0);
    if (type->type.kind == TW_KIND_CHUNK) apply_value(self, &type->type, tw_column_at(column, slot, 0));
    while (!tw_mask_is_empty(rows)) apply_value(self, &type->type, tw_column_at(column, slot, tw_mask_pop(&rows)));
    tw_mask enabled = column->enabled ? read_mask(self) : (tw_mask){0};
    if (column->versions) apply_row_versions(self, &column->versions[slot], count, stamp.version);
    if (!self->writes) return;
    if (column->enabled) column->enabled[slot] = enabled;
    tw_column_inherit(column, slot, stamp);
}

/* ---- Commands ---- */

static tw_entity resolve(applier *self, tw_entity entity) {
    if (!(entity.id & TW_PLACEHOLDER_BIT)) return entity;
    uint64_t creation = entity.id & ~TW_PLACEHOLDER_BIT;
    require(self, creation < self->creation_count);
    return self->writes ? self->creations[creation] : entity;
}

static tw_entity read_entity(applier *self) { return resolve(self, (tw_entity){tw_read_u64(&self->in)}); }

/* A copy in the world's scratch, with this world's placeholders. */
static const void *read_values(applier *self, const tw_type_record *type, uint32_t count) {
    size_t size = type ? (size_t)count * type->type.size : 0;
    unsigned char *values = read_aligned(self, size);
    for (size_t at = 0; values && at < size; at += type->type.size)
        for (uint32_t i = 0; i < type->entity_offsets.count; i++) {
            tw_entity entity;
            memcpy(&entity, values + at + type->entity_offsets.items[i], sizeof entity);
            entity = resolve(self, entity);
            memcpy(values + at + type->entity_offsets.items[i], &entity, sizeof entity);
        }
    return values;
}

static void apply_creation(applier *self, tw_command_kind kind, uint32_t count) {
    tw_entity original = read_entity(self);
    tw_component components[TW_MAX_COMPONENTS];
    require(self, count <= TW_MAX_COMPONENTS);
    for (uint32_t i = 0; i < count && !self->in.failed; i++) {
        const tw_type_record *type = read_type(self);
        bool given = tw_read_u8(&self->in);
        uint32_t value_count = tw_read_u32(&self->in);
        require(self, type && (type->type.kind == TW_KIND_BUFFER || value_count == given));
        const void *values = read_values(self, type, value_count);
        components[i] = (tw_component){type ? &type->type : NULL, given ? values : NULL, value_count};
    }
    if (self->writes && !self->in.failed) {
        tw_commands *commands = &self->world->commands.main;
        self->creations[self->creation_count] = kind == TW_COMMAND_CREATE
                                                    ? tw_cmd_create(commands, components, count)
                                                    : tw_cmd_instantiate_with(commands, original, components, count);
    }
    self->creation_count++;
}

static const char *read_name(applier *self, uint32_t size) {
    const char *name = (const char *)tw_read(&self->in, size);
    require(self, name && size && !name[size - 1]);
    return name;
}

static void record_again(tw_commands *commands, tw_command_kind kind, tw_entity target, const tw_type *type,
                         uint32_t argument, const void *values) {
    switch (kind) {
    case TW_COMMAND_DESTROY: tw_cmd_destroy(commands, target); break;
    case TW_COMMAND_ADD: tw_cmd_add(commands, target, type, argument ? values : NULL); break;
    case TW_COMMAND_REMOVE: tw_cmd_remove(commands, target, type); break;
    case TW_COMMAND_SET: tw_cmd_set(commands, target, type, argument ? values : NULL); break;
    case TW_COMMAND_ENABLE: tw_cmd_enable(commands, target, type, argument); break;
    case TW_COMMAND_ACTIVATE: tw_cmd_activate(commands, target, argument); break;
    case TW_COMMAND_SET_NAME: tw_cmd_set_name(commands, target, values); break;
    case TW_COMMAND_APPEND: tw_cmd_append(commands, target, type, values, argument); break;
    default: tw_cmd_replace(commands, target, type, values, argument);
    }
}

static void apply_command(applier *self) {
    tw_command_kind kind = tw_read_u8(&self->in);
    tw_entity target = read_entity(self);
    const tw_type_record *type = read_type(self);
    uint32_t argument = tw_read_u32(&self->in);
    require(self, self->system && kind <= TW_COMMAND_REPLACE);
    tw_arena_mark mark = self->world->scratch.top;
    if (kind == TW_COMMAND_CREATE || kind == TW_COMMAND_INSTANTIATE) {
        apply_creation(self, kind, argument);
    } else {
        const void *values = NULL;
        if (kind == TW_COMMAND_SET_NAME && argument) values = read_name(self, tw_read_u32(&self->in));
        if (tw_command_has_values(kind)) values = read_values(self, type, argument);
        if (self->writes && !self->in.failed)
            record_again(&self->world->commands.main, kind, target, type ? &type->type : NULL, argument, values);
    }
    self->world->scratch.top = mark;
}

/* ---- The host's structural changes ---- */

typedef struct noted_call {
    tw_note_kind kind;
    tw_stamp stamp;
    uint32_t copies;
    tw_targets targets;
    tw_change change;
    const char *name;
    tw_component add[TW_MAX_COMPONENTS];
    const tw_type *remove[TW_MAX_COMPONENTS];
} noted_call;

static uint32_t read_type_count(applier *self) {
    uint32_t count = (uint32_t)tw_read_number(&self->in, 2);
    require(self, count <= TW_MAX_COMPONENTS);
    return self->in.failed ? 0 : count;
}

static const tw_type *read_component_type(applier *self) {
    const tw_type_record *record = read_type(self);
    require(self, record != NULL);
    return record ? &record->type : NULL;
}

static void read_note(applier *self, noted_call *call) {
    call->kind = tw_read_u8(&self->in);
    call->stamp = (tw_stamp){read_version(self), {TW_AUTHOR_HOST}};
    call->copies = tw_read_u32(&self->in);
    call->targets = (tw_targets){.entity_count = tw_read_u32(&self->in)};
    call->targets.entities = read_aligned(self, call->targets.entity_count * sizeof(tw_entity));
    call->change = (tw_change){.add = call->add, .add_count = read_type_count(self), .remove = call->remove};
    for (uint32_t i = 0; i < call->change.add_count; i++) {
        const tw_type *type = read_component_type(self);
        bool has_value = tw_read_u8(&self->in) && type;
        call->add[i] = (tw_component){type, has_value ? read_aligned(self, type->size) : NULL};
    }
    call->change.remove_count = read_type_count(self);
    for (uint32_t i = 0; i < call->change.remove_count; i++) call->remove[i] = read_component_type(self);
    uint32_t name_size = tw_read_u32(&self->in);
    call->name = name_size ? read_name(self, name_size) : NULL;
}

static bool make_call(tw_world *world, const noted_call *call) {
    tw_entity first = call->targets.entity_count ? *call->targets.entities : (tw_entity){0};
    uint32_t add_count = call->change.add_count;
    switch (call->kind) {
    case TW_NOTE_CREATE: return !tw_entities_create(world, call->add, add_count, call->copies, NULL);
    case TW_NOTE_INSTANTIATE:
        if (add_count) return tw_entity_instantiate_with(world, first, call->add, add_count).id != 0;
        return !tw_entities_instantiate(world, first, call->copies, NULL);
    case TW_NOTE_CHANGE: return !tw_targets_change(world, &call->targets, &call->change);
    case TW_NOTE_DESTROY: return !tw_targets_destroy_alone(world, call->targets);
    case TW_NOTE_NAME: return !tw_entity_set_name(world, first, call->name);
    default: return false;
    }
}

static void apply_note(applier *self) {
    tw_world *world = self->world;
    tw_arena_mark mark = world->scratch.top;
    noted_call call;
    read_note(self, &call);
    require(self, !self->system && !self->has_columns && (self->writes || call.stamp.version > world->version));
    if (!self->writes && !self->in.failed) {
        tw_stamp outer = world->writer;
        world->writer = call.stamp;
        world->version = call.stamp.version;
        require(self, make_call(world, &call));
        world->writer = outer;
    }
    world->scratch.top = mark;
}

/* ---- A whole transcript ---- */

static bool read_through(applier *self, const void *data, size_t size) {
    self->in = (tw_reader){data, size, !data};
    self->type_count = self->creation_count = 0;
    self->has_columns = false;
    require(self, tw_read_u64(&self->in) == (self->system ? self->system->name_hash : 0));
    self->span = tw_read_u32(&self->in);
    require(self, !self->system || self->span == 1);
    while (self->in.size && !self->in.failed) {
        uint8_t tag = tw_read_u8(&self->in);
        if (tag == TW_TRANSCRIPT_TYPE) apply_type(self);
        else if (tag == TW_TRANSCRIPT_COLUMN) apply_column(self);
        else if (tag == TW_TRANSCRIPT_COMMAND) apply_command(self);
        else if (tag == TW_TRANSCRIPT_NOTE) apply_note(self);
        else self->in.failed = true;
    }
    return !self->in.failed;
}

static bool apply(tw_world *world, tw_system *system, const void *data, size_t size) {
    applier self = {.world = world, .system = system, .start = system ? world->writer.version - 1 : world->version};
    if (!read_through(&self, data, size)) return false;
    tw_arena_mark mark = world->scratch.top;
    self.creations = tw_arena_allocate(&world->scratch, self.creation_count * sizeof *self.creations);
    self.writes = self.creations != NULL;
    if (self.writes) {
        world->version = self.start + self.span;
        read_through(&self, data, size);
    }
    world->scratch.top = mark;
    return self.writes;
}

bool tw_transcript_replay(tw_system *system, tw_transcript transcript) {
    return apply(system->world, system, transcript.data, transcript.size);
}

tw_error tw_transcript_apply(tw_world *world, const void *data, size_t size) {
    TW_TRY(tw_guard_structure(world, __func__));
    if (world->schedule.current) return tw_fail(world, TW_ERROR_BUSY, "%s cannot be called within a system", __func__);
    return apply(world, NULL, data, size) ? TW_OK
                                          : tw_fail(world, TW_ERROR_CORRUPT, "the transcript does not fit this world");
}
