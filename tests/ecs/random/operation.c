/* Turns operations into calls and into commands. */
#include "operation.h"

#include "support/check.h"

#include <stdio.h>
#include <string.h>
#include <tickwire/inspect.h>

/* An operation in the library's terms. */
typedef struct arguments {
    _Alignas(item) char bytes[MAX_PARTS][MAX_VALUE_SIZE];
    tw_component components[MAX_PARTS];
    const tw_type *removed[TYPE_COUNT];
    tw_change change;
    char name_text[16];
    const char *name;
} arguments;

static void translate(const operation *call, arguments *out) {
    static unsigned char padding; /* Differs at each call, as padding may. */
    memset(out->bytes, ++padding, sizeof out->bytes);
    out->components[0] = (tw_component){0};
    for (uint32_t p = 0; p < call->part_count; p++) {
        const part *source = &call->parts[p];
        const tw_type *type = palette[source->type];
        for (uint32_t i = 0; i < source->count; i++) {
            encode_item(source->type, source->items[i], out->bytes[p] + i * type->size);
        }
        uint32_t elements = type->kind == TW_KIND_BUFFER ? source->count : 0;
        out->components[p] = (tw_component){type, source->count ? out->bytes[p] : NULL, elements, false};
    }
    out->change = (tw_change){out->components, call->part_count, out->removed, 0};
    for (int type = 0; type < TYPE_COUNT; type++) {
        if (call->removed >> type & 1) out->removed[out->change.remove_count++] = palette[type];
    }
    snprintf(out->name_text, sizeof out->name_text, "Name%d", call->number);
    out->name = call->number ? out->name_text : NULL;
}

tw_query *create_query(tw_world *world, const selection *source) {
    tw_term terms[MAX_CLAUSES];
    for (uint32_t i = 0; i < source->count; i++) terms[i] = term_of(&source->clauses[i]);
    return tw_query_create(world, &(tw_query_desc){NULL, terms, source->count, source->options});
}

static void write_rows(tw_chunk *chunk) {
    const operation *call = chunk->context;
    int type = call->selection.clauses[0].type;
    TW_EACH(chunk, row) {
        tw_entity entity = chunk->entities[row];
        if (increments(call, entity)) ++*(int32_t *)((char *)chunk->columns[0] + row * palette[type]->size);
        if (has_flag(type, TW_ENABLEABLE) && toggles(entity)) {
            EQUAL(tw_chunk_enable(chunk, row, palette[type], !tw_chunk_is_enabled(chunk, row, palette[type])), TW_OK);
        }
    }
}

static tw_error perform_on_query(tw_world *world, const operation *call, const arguments *given) {
    tw_query *query = create_query(world, &call->selection);
    if (!query) return tw_world_last_error(world).error;
    tw_error error;
    switch (call->kind) {
    case QUERY_CHANGE: error = tw_query_change_all(query, &given->change); break;
    case QUERY_DESTROY: error = tw_query_destroy_all(query); break;
    case QUERY_ENABLE: error = tw_query_enable_all(query, given->components[0].type, call->on); break;
    default: error = tw_query_each(query, write_rows, (void *)call);
    }
    tw_query_destroy(query);
    return error;
}

static tw_error edit_buffer(tw_world *world, const operation *call, const tw_component *items) {
    tw_buffer *buffer = tw_entity_modify(world, call->targets[0], items->type);
    if (!buffer) return tw_world_last_error(world).error;
    if (call->kind == APPEND) return tw_buffer_append(world, items->type, buffer, items->value, items->count);
    return tw_buffer_splice(world, items->type, buffer, 0, buffer->count, items->value, items->count);
}

static tw_error outcome_of(tw_world *world, tw_entity entity, tw_entity *created) {
    *created = entity;
    return entity.id ? TW_OK : tw_world_last_error(world).error;
}

tw_error perform(tw_world *world, const operation *call, tw_entity *created) {
    arguments given;
    translate(call, &given);
    tw_entity target = call->targets[0];
    const tw_component *first = given.components;
    switch (call->kind) {
    case CREATE: return outcome_of(world, tw_entity_create(world, given.components, call->part_count), created);
    case INSTANTIATE: return outcome_of(world, tw_entity_instantiate(world, target), created);
    case DESTROY: return tw_entity_destroy(world, target);
    case ADD: return tw_entity_add(world, target, first->type, first->value);
    case REMOVE: return tw_entity_remove(world, target, given.removed[0]);
    case SET: return tw_entity_set(world, target, first->type, first->value);
    case ENABLE: return tw_entity_enable(world, target, first->type, call->on);
    case ACTIVATE: return tw_entity_activate(world, target, call->on);
    case NAME: return tw_entity_set_name(world, target, given.name);
    case APPEND:
    case REPLACE: return edit_buffer(world, call, first);
    case CREATE_MANY: return tw_entities_create(world, given.components, call->part_count, call->count, created);
    case INSTANTIATE_MANY: return tw_entities_instantiate(world, target, call->count, created);
    case DESTROY_MANY: return tw_entities_destroy(world, call->targets, call->count);
    case CHANGE_MANY: return tw_entities_change(world, call->targets, call->count, &given.change);
    case SET_CHUNK: return tw_chunk_set(world, tw_entity_inspect(world, target).chunk, first->type, first->value);
    case COMPACT: return tw_world_compact(world);
    case TICK: return tw_world_tick(world);
    default: return perform_on_query(world, call, &given);
    }
}

tw_error record(tw_commands *commands, const operation *call, tw_entity *placeholder) {
    arguments given;
    translate(call, &given);
    tw_entity target = call->targets[0];
    const tw_component *first = given.components;
    switch (call->kind) {
    case CREATE: *placeholder = tw_cmd_create(commands, given.components, call->part_count); break;
    case INSTANTIATE: *placeholder = tw_cmd_instantiate(commands, target); break;
    case DESTROY: return tw_cmd_destroy(commands, target);
    case ADD: return tw_cmd_add(commands, target, first->type, first->value);
    case REMOVE: return tw_cmd_remove(commands, target, given.removed[0]);
    case SET: return tw_cmd_set(commands, target, first->type, first->value);
    case ENABLE: return tw_cmd_enable(commands, target, first->type, call->on);
    case ACTIVATE: return tw_cmd_activate(commands, target, call->on);
    case NAME: return tw_cmd_set_name(commands, target, given.name);
    case APPEND: return tw_cmd_append(commands, target, first->type, first->value, first->count);
    default: return tw_cmd_replace(commands, target, first->type, first->value, first->count);
    }
    return placeholder->id ? TW_OK : TW_ERROR_NO_MEMORY;
}
