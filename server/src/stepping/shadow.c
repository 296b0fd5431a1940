/* Keeps a copy of each chunk by the chunk's id, and each entity's place in those copies by the entity's index. */
#include "stepping/shadow.h"

#include <stdlib.h>
#include <string.h>
#include <tickwire/codec.h>
#include <tickwire/entity.h>
#include <tickwire/world.h>

#include "base/array.h"
#include "values/lookup.h"

typedef struct column_copy {
    const tw_type *type;
    uint64_t version;
    uint64_t enabled[2];
    uint32_t row_size;
    tw_bytes values;
    tw_bytes starts; /* For a buffer: a size_t for each row and one more, counting elements in `values`. */
} column_copy;

typedef struct chunk_copy {
    uint32_t archetype, count;
    uint64_t order_version;
    tw_entity entities[TW_MAX_ROWS];
    tw_bytes names; /* One a row, each with its NUL. */
    uint32_t column_count;
    column_copy columns[];
} chunk_copy;

typedef struct whereabouts {
    uint32_t chunk, row;
} whereabouts;

struct tw_shadow {
    tw_world *world;
    tw_type_filter *wants;
    void *context;
    bool filled;
    uint64_t version;
    chunk_copy **chunks;
    size_t chunk_capacity;
    whereabouts *places;
    size_t place_capacity;
};

tw_shadow *tw_shadow_create(tw_world *world, tw_type_filter *wants, void *context) {
    tw_shadow *shadow = malloc(sizeof *shadow);
    if (shadow) *shadow = (tw_shadow){.world = world, .wants = wants, .context = context};
    return shadow;
}

static void drop_chunk(chunk_copy **slot) {
    chunk_copy *copy = *slot;
    if (!copy) return;
    for (uint32_t i = 0; i < copy->column_count; i++) {
        tw_bytes_free(&copy->columns[i].values);
        tw_bytes_free(&copy->columns[i].starts);
    }
    tw_bytes_free(&copy->names);
    free(copy);
    *slot = NULL;
}

void tw_shadow_destroy(tw_shadow *shadow) {
    if (!shadow) return;
    for (size_t id = 0; id < shadow->chunk_capacity; id++) drop_chunk(&shadow->chunks[id]);
    free(shadow->chunks);
    free(shadow->places);
    free(shadow);
}

static bool copy_column(column_copy *copy, const tw_column_info *column, uint32_t count) {
    copy->version = column->change.version;
    copy->row_size = column->row_size;
    for (int word = 0; word < 2; word++) copy->enabled[word] = column->enabled ? column->enabled[word] : UINT64_MAX;
    copy->values.size = copy->starts.size = 0;
    if (copy->type->kind != TW_KIND_BUFFER) {
        size_t size = column->row_size ? (size_t)column->row_size * count : copy->type->size;
        tw_bytes_append(&copy->values, column->values, size);
        return !copy->values.failed;
    }
    size_t start = 0;
    tw_bytes_append(&copy->starts, &start, sizeof start);
    for (uint32_t row = 0; row < count; row++) {
        tw_component_data data = tw_component_data_of_row(copy->type, column, row);
        tw_bytes_append(&copy->values, data.bytes, (size_t)data.count * copy->type->size);
        start += data.count;
        tw_bytes_append(&copy->starts, &start, sizeof start);
    }
    return !copy->values.failed && !copy->starts.failed;
}

static chunk_copy *create_chunk(tw_shadow *shadow, uint32_t archetype) {
    tw_archetype_info info = tw_archetype_inspect(shadow->world, archetype);
    chunk_copy *copy = calloc(1, sizeof *copy + info.type_count * sizeof(column_copy));
    if (!copy) return NULL;
    copy->archetype = archetype;
    for (uint32_t i = 0; i < info.type_count; i++)
        if (!shadow->wants || shadow->wants(shadow->context, info.types[i]))
            copy->columns[copy->column_count++].type = info.types[i];
    return copy;
}

static bool copy_rows(tw_shadow *shadow, uint32_t id, chunk_copy *copy, const tw_chunk_info *chunk) {
    copy->count = chunk->count;
    copy->order_version = chunk->order.version;
    copy->names.size = 0;
    memcpy(copy->entities, chunk->entities, chunk->count * sizeof(tw_entity));
    for (uint32_t row = 0; row < chunk->count; row++) {
        uint32_t index = (uint32_t)chunk->entities[row].id;
        if (!TW_GROW(shadow->places, shadow->place_capacity, (size_t)index + 1)) return false;
        shadow->places[index] = (whereabouts){id, row};
        if (shadow->wants) continue;
        const char *name = tw_entity_name(shadow->world, chunk->entities[row]);
        tw_bytes_append(&copy->names, name ? name : "", name ? strlen(name) + 1 : 1);
    }
    return !copy->names.failed;
}

static bool refresh_chunk(tw_shadow *shadow, uint32_t id) {
    if (!TW_GROW(shadow->chunks, shadow->chunk_capacity, (size_t)id + 1)) return false;
    tw_chunk_info chunk = tw_chunk_inspect(shadow->world, id);
    chunk_copy **slot = &shadow->chunks[id];
    if (*slot && (*slot)->archetype != chunk.archetype) drop_chunk(slot);
    if (!*slot && !(*slot = create_chunk(shadow, chunk.archetype))) return false;

    chunk_copy *copy = *slot;
    bool reordered = copy->count != chunk.count || copy->order_version != chunk.order.version;
    bool good = !reordered || copy_rows(shadow, id, copy, &chunk);
    for (uint32_t i = 0; good && i < copy->column_count; i++) {
        tw_column_info column = tw_column_inspect(shadow->world, id, copy->columns[i].type);
        if (reordered || column.change.version != copy->columns[i].version)
            good = copy_column(&copy->columns[i], &column, chunk.count);
    }
    if (!good) drop_chunk(slot);
    return good;
}

static bool archetype_lags(const tw_shadow *shadow, uint32_t archetype) {
    return !shadow->filled || tw_archetype_version(shadow->world, archetype) > shadow->version;
}

bool tw_shadow_refresh(tw_shadow *shadow) {
    tw_world *world = shadow->world;
    uint64_t version = tw_world_inspect(world).version;
    if (shadow->filled && version == shadow->version) return true;
    bool reordered = false;
    for (uint32_t archetype = 0; archetype < tw_archetype_count(world); archetype++) {
        reordered |= tw_archetype_inspect(world, archetype).order_version > shadow->version;
        if (!archetype_lags(shadow, archetype)) continue;
        for (uint32_t id = 0; (id = tw_archetype_next_chunk(world, archetype, id));)
            if (!refresh_chunk(shadow, id)) return false;
    }
    for (uint32_t id = 0; reordered && id < shadow->chunk_capacity; id++)
        if (shadow->chunks[id] && !tw_chunk_inspect(world, id).count) drop_chunk(&shadow->chunks[id]);
    shadow->version = version;
    shadow->filled = true;
    return true;
}

static const chunk_copy *find_chunk(const tw_shadow *shadow, uint32_t id) {
    return id < shadow->chunk_capacity ? shadow->chunks[id] : NULL;
}

static bool order_lags(const tw_shadow *shadow, uint32_t id) {
    const chunk_copy *copy = find_chunk(shadow, id);
    tw_chunk_info chunk = tw_chunk_inspect(shadow->world, id);
    return !copy || copy->archetype != chunk.archetype || copy->count != chunk.count ||
           copy->order_version != chunk.order.version;
}

bool tw_shadow_lags_chunk(const tw_shadow *shadow, uint32_t chunk) {
    if (order_lags(shadow, chunk)) return true;
    const chunk_copy *copy = shadow->chunks[chunk];
    for (uint32_t i = 0; i < copy->column_count; i++)
        if (tw_column_inspect(shadow->world, chunk, copy->columns[i].type).change.version != copy->columns[i].version)
            return true;
    return false;
}

bool tw_shadow_lags(const tw_shadow *shadow) {
    for (uint32_t archetype = 0; archetype < tw_archetype_count(shadow->world); archetype++) {
        if (tw_archetype_inspect(shadow->world, archetype).order_version > shadow->version) return true;
        if (!archetype_lags(shadow, archetype)) continue;
        for (uint32_t id = 0; (id = tw_archetype_next_chunk(shadow->world, archetype, id));)
            if (tw_shadow_lags_chunk(shadow, id)) return true;
    }
    return false;
}

/* Places are never erased, so one counts only if the entity is still at it. */
static const chunk_copy *find_entity(const tw_shadow *shadow, tw_entity entity, uint32_t *row) {
    uint32_t index = (uint32_t)entity.id;
    if (index >= shadow->place_capacity) return NULL;
    const chunk_copy *copy = find_chunk(shadow, shadow->places[index].chunk);
    *row = shadow->places[index].row;
    return copy && *row < copy->count && copy->entities[*row].id == entity.id ? copy : NULL;
}

bool tw_shadow_had(const tw_shadow *shadow, tw_entity entity, uint32_t *archetype) {
    uint32_t row;
    const chunk_copy *copy = find_entity(shadow, entity, &row);
    if (copy && archetype) *archetype = copy->archetype;
    return copy && !tw_archetype_inspect(shadow->world, copy->archetype).remnant;
}

const char *tw_shadow_name(const tw_shadow *shadow, tw_entity entity) {
    uint32_t row;
    const chunk_copy *copy = find_entity(shadow, entity, &row);
    if (!copy || !copy->names.size) return NULL;
    const char *name = (const char *)copy->names.data;
    while (row--) name += strlen(name) + 1;
    return *name ? name : NULL;
}

tw_component_data tw_shadow_data(const tw_shadow *shadow, tw_entity entity, const tw_type *type) {
    uint32_t row;
    const chunk_copy *copy = find_entity(shadow, entity, &row);
    for (uint32_t i = 0; copy && i < copy->column_count; i++) {
        const column_copy *column = &copy->columns[i];
        if (column->type != type) continue;
        const size_t *starts = (const size_t *)column->starts.data;
        size_t offset = starts ? starts[row] * type->size : (size_t)row * column->row_size;
        return (tw_component_data){.bytes = offset ? column->values.data + offset : column->values.data,
                                   .count = starts ? (uint32_t)(starts[row + 1] - starts[row]) : 1,
                                   .present = true,
                                   .enabled = tw_mask_has(column->enabled, row)};
    }
    return (tw_component_data){0};
}

void tw_shadow_each_dead(const tw_shadow *shadow, void (*visit)(void *context, tw_entity entity), void *context) {
    for (uint32_t id = 0; id < shadow->chunk_capacity; id++) {
        const chunk_copy *copy = shadow->chunks[id];
        if (!copy || !order_lags(shadow, id) || tw_archetype_inspect(shadow->world, copy->archetype).remnant) continue;
        for (uint32_t row = 0; row < copy->count; row++)
            if (!tw_entity_is_alive(shadow->world, copy->entities[row])) visit(context, copy->entities[row]);
    }
}
