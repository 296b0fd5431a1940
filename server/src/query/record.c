/* A record is a head, the entity's name, and for each component a head and its bytes. Nothing in it is aligned. */
#include "query/record.h"

#include <string.h>

#include "values/lookup.h"
#include "values/read.h"

typedef struct row_head {
    tw_entity entity;
    uint32_t archetype;
    uint16_t name_size;
    uint16_t cell_count;
} row_head;

typedef struct cell_head {
    const tw_type *type;
    uint32_t count;
    uint32_t enabled;
} cell_head;

static void project(tw_projection *projection, const tw_type *type) {
    for (uint32_t i = 0; i < projection->count; i++)
        if (projection->types[i] == type) return;
    projection->types[projection->count++] = type;
}

bool tw_projection_read(tw_projection *projection, tw_problem *problem, const tw_world *world, const tw_value *select,
                        const tw_selector *selector) {
    _Static_assert(TW_MAX_TERMS <= TW_MAX_COMPONENTS, "every term of a query must fit a projection");
    projection->count = 0;
    projection->everything = !select && !selector;
    for (uint32_t i = 0; !select && selector && i < selector->term_count; i++) {
        tw_clause clause = selector->terms[i].clause;
        if (clause != TW_ANY && clause != TW_NONE && clause != TW_ABSENT) project(projection, selector->terms[i].type);
    }
    if (tw_value_count(select) > TW_MAX_COMPONENTS)
        return tw_problem_fail(problem, TW_FAULT_LIMIT, "'select' may name %d components", TW_MAX_COMPONENTS);
    for (size_t i = 0; i < tw_value_count(select); i++) {
        const char *name = tw_value_text(tw_value_at(select, i));
        const tw_type *type = NULL;
        if (strcmp(name, "*") == 0) projection->everything = true;
        else if ((type = tw_lookup_component(problem, world, name))) project(projection, type);
        else return false;
    }
    return true;
}

void tw_projection_open(const tw_projection *projection, tw_world *world, uint32_t id, tw_projected_chunk *chunk) {
    if (chunk->id == id) return;
    chunk->id = id;
    chunk->info = tw_chunk_inspect(world, id);
    chunk->version = chunk->info.order.version;
    chunk->count = 0;
    tw_archetype_info archetype = {.types = projection->types, .type_count = projection->count};
    if (projection->everything) archetype = tw_archetype_inspect(world, chunk->info.archetype);
    for (uint32_t i = 0; i < archetype.type_count; i++) {
        tw_column_info column = tw_column_inspect(world, id, archetype.types[i]);
        if (!tw_column_exists(&column)) continue;
        if (column.change.version > chunk->version) chunk->version = column.change.version;
        chunk->types[chunk->count] = archetype.types[i];
        chunk->columns[chunk->count++] = column;
    }
}

uint64_t tw_record_weigh(const tw_projected_chunk *chunk, uint32_t row) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < chunk->count; i++) {
        const tw_type *type = chunk->types[i];
        uint64_t count =
            type->kind == TW_KIND_BUFFER ? tw_component_data_of_row(type, &chunk->columns[i], row).count : 1;
        bytes += count * type->size;
    }
    return bytes;
}

void tw_record_capture(tw_bytes *records, const tw_world *world, const tw_projected_chunk *chunk, uint32_t row) {
    tw_entity entity = chunk->info.entities[row];
    const char *name = tw_entity_name(world, entity);
    row_head head = {entity, chunk->info.archetype, name ? (uint16_t)(strlen(name) + 1) : 0, (uint16_t)chunk->count};
    tw_bytes_append(records, &head, sizeof head);
    if (name) tw_bytes_append(records, name, head.name_size);
    for (uint32_t i = 0; i < chunk->count; i++) {
        const tw_type *type = chunk->types[i];
        tw_component_data data = tw_component_data_of_row(type, &chunk->columns[i], row);
        tw_bytes_append(records, &(cell_head){type, data.count, data.enabled}, sizeof(cell_head));
        tw_bytes_append(records, data.bytes, (size_t)data.count * type->size);
    }
}

size_t tw_record_write(const uint8_t *record, tw_value *map) {
    row_head head;
    memcpy(&head, record, sizeof head);
    const uint8_t *at = record + sizeof head;
    tw_value_put_uint(map, "entity", head.entity.id);
    if (head.name_size) tw_value_put_string(map, "name", (const char *)at);
    at += head.name_size;
    tw_value_put_uint(map, "archetype", head.archetype);

    tw_value *components = tw_value_put_map(map, "components"), *disabled = NULL;
    for (uint32_t i = 0; i < head.cell_count; i++) {
        cell_head stored;
        memcpy(&stored, at, sizeof stored);
        tw_component_data data = {.bytes = at + sizeof stored, .count = stored.count, .present = true};
        at = data.bytes + (size_t)data.count * stored.type->size;
        if (!components) continue;
        tw_value_put(components, stored.type->name, tw_read_component(tw_value_document(map), stored.type, data));
        if (stored.enabled) continue;
        if (!disabled) disabled = tw_value_put_array(map, "disabled");
        tw_value_push_string(disabled, stored.type->name);
    }
    return (size_t)(at - record);
}
