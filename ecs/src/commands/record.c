/* Recording commands. It checks only what it needs in order to copy them; playback checks the rest. */
#include "commands/record.h"

#include "base/copy.h"
#include "commands/stream.h"
#include "state/system.h"
#include "workers/guard.h"

#include <tickwire/commands.h>

static tw_error fail_no_commands(void) {
    const tw_task *task = tw_current_task;
    if (!task) return tw_fail_null(NULL, "tw_commands");
    return tw_fail(task->world, TW_ERROR_UNDECLARED, "a job of %s records a command, but declared no_commands",
                   task->system->name);
}

/* The main thread's commands are the only ones that code can keep, and so use where it must not. */
static TW_COLD tw_error check_main_recorder(tw_world *world) {
    const tw_task *task = tw_task_of(world);
    if (task)
        return tw_fail(world, TW_ERROR_BUSY,
                       "a job of %s records into the main thread's commands; use those of its chunk or batch",
                       task->system->name);
    return world->commands.playing ? tw_fail(world, TW_ERROR_BUSY, "a command cannot be recorded within a playback")
                                   : TW_OK;
}

TW_INLINE tw_error check_recorder(const tw_commands *commands) {
    if (TW_UNLIKELY(!commands)) return fail_no_commands();
    tw_world *world = commands->world;
    bool doubtful = commands == &world->commands.main && (tw_current_task || world->commands.playing);
    return TW_UNLIKELY(doubtful) ? check_main_recorder(world) : TW_OK;
}

static TW_NOINLINE tw_error start_run(tw_commands *commands, const tw_type *type, uint32_t kind, uint32_t argument,
                                      size_t item_size) {
    tw_command_stream *stream = commands->stream;
    size_t needed = sizeof(tw_command_segment) + sizeof(tw_command_run) + item_size;
    if ((uintptr_t)stream->limit - (uintptr_t)stream->cursor < needed)
        TW_TRY(tw_command_stream_turn_page(commands->world, stream, needed));
    if (stream->writer != commands) {
        tw_command_segment *segment = (tw_command_segment *)stream->cursor;
        uint32_t chunk = commands->world->observer.on_lookup && tw_current_chunk ? tw_current_chunk->id : 0;
        *segment =
            (tw_command_segment){commands->key, stream->segment_count++, 0, chunk, commands->recorder, stream->segment};
        stream->segment = segment;
        stream->writer = commands;
        stream->cursor += sizeof *segment;
    }
    stream->segment->run_count++;
    stream->run = (tw_command_run *)stream->cursor;
    *stream->run = (tw_command_run){type, kind, argument, (uint32_t)item_size, 0};
    stream->cursor += sizeof(tw_command_run);
    return TW_OK;
}

/* Appends a command, and returns the place for its `size` bytes; null on error. */
TW_INLINE unsigned char *append(tw_commands *commands, uint32_t kind, tw_entity entity, const tw_type *type,
                                uint32_t argument, size_t size) {
    tw_command_stream *stream = commands->stream;
    size_t item_size = sizeof entity + TW_ROUND_UP(size, 8);
    const tw_command_run *run = stream->run;
    bool continues = stream->writer == commands && run->type == type && run->kind == kind &&
                     run->argument == argument && run->item_size == item_size &&
                     (size_t)(stream->limit - stream->cursor) >= item_size;
    if (TW_UNLIKELY(!continues) && start_run(commands, type, kind, argument, item_size)) return NULL;
    tw_entity *item = (tw_entity *)stream->cursor;
    stream->run->count++;
    stream->cursor += item_size;
    *item = entity;
    return (unsigned char *)(item + 1);
}

/* Replaces a description by one that is sure to last until the playback, and that gives its size. A static one needs
 * no registering yet, which is what lets a job be the first to use it. */
TW_INLINE tw_error make_lasting(tw_commands *commands, const tw_type **type) {
    if (TW_UNLIKELY(!commands)) return fail_no_commands();
    const tw_type *given = *type;
    if (TW_LIKELY(given && given->flags & TW_STATIC && (given->size || given->kind == TW_KIND_TAG))) return TW_OK;
    const tw_type_record *record = tw_component_record(commands->world, given);
    if (!record) return tw_last_error();
    *type = &record->type;
    return TW_OK;
}

TW_INLINE tw_error record(tw_commands *commands, tw_command_kind kind, tw_entity entity, const tw_type *type,
                          uint32_t argument, const void *value, size_t size) {
    TW_TRY(check_recorder(commands));
    unsigned char *bytes = append(commands, kind, entity, type, argument, size);
    if (TW_UNLIKELY(!bytes)) return tw_last_error();
    if (size) tw_copy(bytes, value, size);
    return TW_OK;
}

tw_commands *tw_world_commands(tw_world *world) {
    return tw_guard_main(world, __func__) ? NULL : &world->commands.main;
}

void tw_cmd_sort_key(tw_commands *commands, uint32_t key) {
    if (check_recorder(commands) || commands->key.sort_key == key) return;
    commands->key.sort_key = key;
    tw_commands_rekey(commands);
}

static tw_entity next_placeholder(const tw_commands *commands) {
    const tw_command_stream *stream = commands->stream;
    return (tw_entity){
        tw_placeholder_id(commands->world->commands.playbacks, stream->index, stream->placeholder_count)};
}

/* Both kinds of creation hold an original, which is null for a create, and then their components. */
static tw_error record_creation(tw_commands *commands, tw_command_kind kind, tw_entity original,
                                const tw_component *components, uint32_t count) {
    TW_TRY(check_recorder(commands));
    if (count > TW_MAX_COMPONENTS) return tw_fail_too_many_components(commands->world);
    if (count && !components) return tw_fail_null(commands->world, "list of components");
    tw_recorded_component recorded[TW_MAX_COMPONENTS];
    size_t size = sizeof original + count * sizeof *recorded;
    for (uint32_t i = 0; i < count; i++) {
        const tw_type *type = components[i].type;
        TW_TRY(make_lasting(commands, &type));
        uint32_t values = !components[i].value ? 0 : type->kind == TW_KIND_BUFFER ? components[i].count : 1;
        size_t bytes = TW_ROUND_UP((size_t)values * type->size, 8);
        recorded[i] = (tw_recorded_component){type, values, (uint32_t)bytes, components[i].value != NULL};
        size += bytes;
    }
    unsigned char *bytes = append(commands, kind, next_placeholder(commands), NULL, count, size);
    if (!bytes) return tw_last_error();
    memcpy(bytes, &original, sizeof original);
    bytes += sizeof original;
    for (uint32_t i = 0; i < count; i++) {
        memcpy(bytes, &recorded[i], sizeof *recorded);
        bytes += sizeof *recorded;
        if (recorded[i].size) tw_copy(bytes, components[i].value, (size_t)recorded[i].count * recorded[i].type->size);
        bytes += recorded[i].size;
    }
    return TW_OK;
}

/* Hands out the placeholder of the command that was just recorded. */
static tw_entity take_placeholder(tw_commands *commands) {
    tw_entity placeholder = next_placeholder(commands);
    commands->stream->placeholder_count++;
    return placeholder;
}

tw_entity tw_cmd_create(tw_commands *commands, const tw_component *components, uint32_t component_count) {
    tw_error error = record_creation(commands, TW_COMMAND_CREATE, (tw_entity){0}, components, component_count);
    return error ? (tw_entity){0} : take_placeholder(commands);
}

tw_entity tw_cmd_instantiate_with(tw_commands *commands, tw_entity original, const tw_component *components,
                                  uint32_t component_count) {
    tw_error error = record_creation(commands, TW_COMMAND_INSTANTIATE, original, components, component_count);
    return error ? (tw_entity){0} : take_placeholder(commands);
}

tw_entity tw_cmd_instantiate(tw_commands *commands, tw_entity original) {
    return tw_cmd_instantiate_with(commands, original, NULL, 0);
}

tw_error tw_cmd_destroy(tw_commands *commands, tw_entity entity) {
    return record(commands, TW_COMMAND_DESTROY, entity, NULL, 0, NULL, 0);
}

tw_error tw_cmd_destroy_with(tw_commands *commands, tw_entity entity, tw_destroy_function *destroy) {
    if (commands && !destroy) return tw_fail_null(commands->world, "function");
    return record(commands, TW_COMMAND_DESTROY, entity, NULL, 1, &destroy, sizeof destroy);
}

tw_error tw_cmd_add(tw_commands *commands, tw_entity entity, const tw_type *type, const void *value) {
    TW_TRY(make_lasting(commands, &type));
    if (TW_UNLIKELY(value && type->kind == TW_KIND_BUFFER))
        return tw_fail_kind(commands->world, type, "added with one value: use tw_cmd_replace after adding it");
    size_t size = value ? type->size : 0;
    return record(commands, TW_COMMAND_ADD, entity, type, size != 0, value, size);
}

tw_error tw_cmd_remove(tw_commands *commands, tw_entity entity, const tw_type *type) {
    TW_TRY(make_lasting(commands, &type));
    return record(commands, TW_COMMAND_REMOVE, entity, type, 0, NULL, 0);
}

tw_error tw_cmd_set(tw_commands *commands, tw_entity entity, const tw_type *type, const void *value) {
    TW_TRY(make_lasting(commands, &type));
    if (!value) return tw_fail_null(commands->world, "value");
    if (type->kind == TW_KIND_TAG || type->kind == TW_KIND_BUFFER)
        return tw_fail_kind(commands->world, type, "a type with one value to set");
    return record(commands, TW_COMMAND_SET, entity, type, 1, value, type->size);
}

tw_error tw_cmd_enable(tw_commands *commands, tw_entity entity, const tw_type *type, bool enabled) {
    TW_TRY(make_lasting(commands, &type));
    if (!(type->flags & TW_ENABLEABLE)) return tw_fail_kind(commands->world, type, "enableable");
    return record(commands, TW_COMMAND_ENABLE, entity, type, enabled, NULL, 0);
}

tw_error tw_cmd_activate(tw_commands *commands, tw_entity entity, bool active) {
    return record(commands, TW_COMMAND_ACTIVATE, entity, NULL, active, NULL, 0);
}

tw_error tw_cmd_set_name(tw_commands *commands, tw_entity entity, const char *name) {
    return record(commands, TW_COMMAND_SET_NAME, entity, NULL, name != NULL, name, name ? strlen(name) + 1 : 0);
}

static tw_error record_items(tw_commands *commands, tw_command_kind kind, tw_entity entity, const tw_type *type,
                             const void *items, uint32_t count) {
    TW_TRY(make_lasting(commands, &type));
    if (type->kind != TW_KIND_BUFFER) return tw_fail_kind(commands->world, type, "a buffer");
    if (count && !items) return tw_fail_null(commands->world, "list of elements");
    return record(commands, kind, entity, type, count, items, (size_t)count * type->size);
}

tw_error tw_cmd_append(tw_commands *commands, tw_entity entity, const tw_type *type, const void *items,
                       uint32_t count) {
    return record_items(commands, TW_COMMAND_APPEND, entity, type, items, count);
}

tw_error tw_cmd_replace(tw_commands *commands, tw_entity entity, const tw_type *type, const void *items,
                        uint32_t count) {
    return record_items(commands, TW_COMMAND_REPLACE, entity, type, items, count);
}

static size_t filter_size(const tw_term *term) { return term->value ? TW_ROUND_UP(term->type->size, 8) : 0; }

tw_error tw_command_record_on_query(tw_commands *commands, tw_command_kind kind, tw_recorded_query query,
                                    const tw_type *type, uint32_t argument, const void *value) {
    TW_TRY(check_recorder(commands));
    const tw_term *terms = query.desc.terms;
    size_t value_size = value ? TW_ROUND_UP(type->size, 8) : 0, size = value_size + sizeof query;
    for (uint32_t i = 0; i < query.desc.term_count; i++) size += sizeof *terms + filter_size(&terms[i]);
    unsigned char *bytes = append(commands, kind | TW_ON_QUERY, (tw_entity){0}, type, argument, size);
    if (!bytes) return tw_last_error();
    if (value) memcpy(bytes, value, type->size);
    tw_term *copies = (tw_term *)(bytes + value_size + sizeof query);
    query.desc.name = NULL;
    query.desc.terms = copies;
    memcpy(bytes + value_size, &query, sizeof query);
    bytes = (unsigned char *)(copies + query.desc.term_count);
    for (uint32_t i = 0; i < query.desc.term_count; i++) {
        copies[i] = terms[i];
        if (terms[i].value) copies[i].value = memcpy(bytes, terms[i].value, terms[i].type->size);
        bytes += filter_size(&terms[i]);
    }
    return TW_OK;
}
