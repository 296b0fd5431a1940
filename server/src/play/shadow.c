/* Brings the shadow up to date. It only reads the world, and does by the chunk what it can. */
#include "play/shadow.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/inspect.h>

#include "base/array.h"

enum { COMMON_LIST = -1, PACKED_BYTES = TW_MAX_ROWS * TW_MAX_ROW_SIZE };

/* The entities that a chunk held at the last update. */
typedef struct member_list {
    uint32_t chunk, count;
    uint32_t indices[TW_MAX_ROWS];
} member_list;

typedef struct tw_play_shadow_archetype {
    uint64_t components;
    bool known, replicated, always_visible;
    member_list *chunks; /* In the order of its chunks. */
    size_t chunk_count, chunk_capacity;
} archetype;

static uint32_t *list_head(tw_play_shadow *shadow, uint32_t list) {
    return list == (uint32_t)COMMON_LIST ? &shadow->first_common : &shadow->records[list - 1].first_owned;
}

static void move_to_list(tw_play_shadow *shadow, uint32_t index, uint32_t list) {
    tw_shadow_record *records = shadow->records, *record = &records[index];
    if (record->list == list) return;
    if (record->list) {
        assert(record->previous || *list_head(shadow, record->list) == index + 1);
        *(record->previous ? &records[record->previous - 1].next : list_head(shadow, record->list)) = record->next;
        if (record->next) records[record->next - 1].previous = record->previous;
    }
    record->list = list;
    if (!list) return;
    uint32_t *head = list_head(shadow, list);
    record->previous = 0;
    record->next = *head;
    if (*head) records[*head - 1].previous = index + 1;
    *head = index + 1;
}

static void classify(archetype *type, const tw_rules *rules, uint32_t id) {
    tw_archetype_info info = tw_archetype_inspect(rules->world, id);
    bool hidden = info.remnant, is_player = false;
    for (uint32_t i = 0; i < info.type_count; i++) {
        const char *name = info.types[i]->name;
        hidden |= !strcmp(name, tw_prefab_type.name) || !strcmp(name, tw_disabled_type.name) ||
                  !strcmp(name, tw_audience_type.name);
        is_player |= !strcmp(name, tw_player_type.name);
        type->always_visible |= !strcmp(name, tw_always_visible_type.name);
        for (uint32_t component = 0; component < rules->components.count; component++) {
            if (rules->components.items[component].type == info.types[i]) type->components |= UINT64_C(1) << component;
        }
    }
    type->known = true;
    type->replicated = !hidden && (type->components || is_player);
}

static void note_displaced(tw_play_shadow *shadow, const member_list *former) {
    tw_bytes_append(&shadow->displaced, former->indices, former->count * sizeof *former->indices);
}

static bool read_members(tw_play_shadow *shadow, const archetype *type, const tw_chunk_info *chunk,
                         member_list *members) {
    note_displaced(shadow, members);
    members->count = chunk->count;
    for (uint32_t row = 0; row < chunk->count; row++) {
        uint32_t index = members->indices[row] = (uint32_t)chunk->entities[row].id;
        if (!TW_GROW(shadow->records, shadow->record_count, (size_t)index + 1)) return false;
        tw_shadow_record *record = &shadow->records[index];
        record->components = record->id == chunk->entities[row].id ? record->components & type->components : 0;
        record->id = chunk->entities[row].id;
        record->seen_at = shadow->update;
        record->always_visible = type->always_visible;
    }
    return true;
}

static bool read_owners(tw_play_shadow *shadow, const tw_rules *rules, const member_list *members,
                        const tw_owner *owners) {
    for (uint32_t row = 0; row < members->count; row++) {
        tw_entity owner =
            owners && tw_entity_exists(rules->world, owners[row].player) ? owners[row].player : TW_NULL_ENTITY;
        if (!TW_GROW(shadow->records, shadow->record_count, (size_t)(uint32_t)owner.id + 1)) return false;
        tw_shadow_record *record = &shadow->records[members->indices[row]];
        record->owner = owner.id;
        bool common = record->always_visible || !rules->desc.position;
        move_to_list(shadow, members->indices[row],
                     common     ? (uint32_t)COMMON_LIST
                     : owner.id ? (uint32_t)owner.id + 1
                                : 0);
    }
    return true;
}

static bool reserve_cell(tw_play_shadow_column *column, const tw_layout *layout, uint32_t index) {
    size_t page = index / TW_SHADOW_PAGE;
    if (page < column->page_count && column->pages[page]) return true;
    if (!TW_GROW(column->pages, column->page_count, page + 1)) return false;
    column->cell_size = (sizeof(uint32_t) + layout->stride + 3) / 4 * 4;
    column->pages[page] = calloc(1, TW_SHADOW_PAGE * column->cell_size + TW_SHADOW_SLACK);
    return column->pages[page] != NULL;
}

static void pack_buffer(tw_play_shadow *shadow, const tw_rules *rules, unsigned component, const tw_buffer *buffer) {
    const tw_layout *layout = &rules->components.items[component];
    uint16_t count = (uint16_t)(buffer->count < layout->row.max_items ? buffer->count : layout->row.max_items);
    if (count < buffer->count && !shadow->columns[component].warned) {
        shadow->columns[component].warned = true;
        tw_log(rules->world, TW_LOG_WARNING, "a %s buffer has %u elements, of which players get %u: raise `max_items`",
               layout->row.name, buffer->count, count);
    }
    memcpy(shadow->packed, &count, sizeof count);
    tw_layout_pack(layout, tw_buffer_items(buffer), layout->type->size, shadow->packed + sizeof count, layout->row.size,
                   count);
}

/* Copies a row over its shadow, and says whether they differed. Most rows are a word or two. */
static bool overwrite(uint8_t *old, const uint8_t *row, size_t size) {
    if (size == 4 ? !memcmp(old, row, 4) : size == 8 ? !memcmp(old, row, 8) : !memcmp(old, row, size)) return false;
    if (size == 4) memcpy(old, row, 4);
    else memcpy(old, row, size);
    return true;
}

static bool compare_column(tw_play_shadow *shadow, const tw_rules *rules, unsigned component,
                           const member_list *members, const tw_column_info *column) {
    const tw_layout *layout = &rules->components.items[component];
    const uint64_t bit = UINT64_C(1) << component;
    const bool is_buffer = layout->row.max_items > 0;
    if (!is_buffer)
        tw_layout_pack(layout, column->values, column->row_size, shadow->packed, layout->stride, members->count);
    for (uint32_t row = 0; row < members->count; row++) {
        uint32_t index = members->indices[row];
        tw_shadow_record *record = &shadow->records[index];
        if (column->enabled && !(column->enabled[row / 64] >> row % 64 & 1)) {
            record->components &= ~bit;
            continue;
        }
        if (!(record->components & bit) && !reserve_cell(&shadow->columns[component], layout, index)) return false;
        const uint8_t *packed = shadow->packed + (is_buffer ? 0 : row * layout->stride);
        if (is_buffer) {
            pack_buffer(shadow, rules, component,
                        (const void *)((const char *)column->values + row * column->row_size));
        }
        uint32_t *cell = tw_play_shadow_cell(shadow, component, index);
        size_t size = is_buffer ? tw_layout_row_size(layout, packed) : layout->stride;
        if (!overwrite((uint8_t *)(cell + 1), packed, size) && record->components & bit) continue;
        record->components |= bit;
        record->changed = (record->changed_at == shadow->update ? record->changed : 0) | bit;
        *cell = record->changed_at = shadow->update;
    }
    return true;
}

static bool update_chunk(tw_play_shadow *shadow, const tw_rules *rules, const archetype *type, uint32_t id,
                         member_list *members) {
    tw_chunk_info chunk = tw_chunk_inspect(rules->world, id);
    bool reordered = members->chunk != id || chunk.order.version > shadow->version;
    members->chunk = id;
    if (reordered && !read_members(shadow, type, &chunk, members)) return false;
    assert(members->count == chunk.count);
    tw_column_info owners = tw_column_inspect(rules->world, id, &tw_owner_type);
    if ((reordered || owners.change.version > shadow->version) && !read_owners(shadow, rules, members, owners.values)) {
        return false;
    }
    for (uint64_t rest = type->components; rest; rest &= rest - 1) {
        unsigned component = (unsigned)__builtin_ctzll(rest);
        tw_column_info column = tw_column_inspect(rules->world, id, rules->components.items[component].type);
        if (!reordered && column.change.version <= shadow->version) continue;
        if (!compare_column(shadow, rules, component, members, &column)) return false;
    }
    return true;
}

static bool update_archetype(tw_play_shadow *shadow, const tw_rules *rules, uint32_t id) {
    archetype *type = &shadow->archetypes[id];
    if (!type->known) classify(type, rules, id);
    if (!type->replicated) return true;
    tw_archetype_info info = tw_archetype_inspect(rules->world, id);
    if (info.order_version <= shadow->version && tw_archetype_version(rules->world, id) <= shadow->version) return true;
    if (!TW_GROW(type->chunks, type->chunk_capacity, info.chunks)) return false;

    size_t count = 0;
    for (uint32_t chunk = 0; (chunk = tw_archetype_next_chunk(rules->world, id, chunk)); count++) {
        if (!update_chunk(shadow, rules, type, chunk, &type->chunks[count])) return false;
    }
    for (size_t gone = count; gone < type->chunk_count; gone++) {
        note_displaced(shadow, &type->chunks[gone]);
        type->chunks[gone].chunk = type->chunks[gone].count = 0;
    }
    assert(count == info.chunks);
    type->chunk_count = count;
    return true;
}

bool tw_play_shadow_update(tw_play_shadow *shadow, const tw_rules *rules) {
    shadow->update++;
    shadow->displaced.size = 0;
    uint32_t count = tw_archetype_count(rules->world);
    if (!shadow->packed) shadow->packed = malloc(PACKED_BYTES);
    bool sound = shadow->packed && TW_GROW(shadow->archetypes, shadow->archetype_count, count);
    for (uint32_t id = 0; sound && id < count; id++) sound = update_archetype(shadow, rules, id);
    if (!sound || shadow->displaced.failed) {
        tw_play_shadow_clear(shadow);
        return false;
    }

    /* An entity that was in a reordered chunk, and was not seen in this pass, is no longer replicated. */
    const uint32_t *displaced = (const uint32_t *)shadow->displaced.data;
    for (size_t i = 0; i < shadow->displaced.size / sizeof *displaced; i++) {
        if (shadow->records[displaced[i]].seen_at == shadow->update) continue;
        shadow->records[displaced[i]].id = 0;
        move_to_list(shadow, displaced[i], 0);
    }
    shadow->version = tw_world_inspect(rules->world).version;
    return true;
}

void tw_play_shadow_clear(tw_play_shadow *shadow) {
    for (size_t i = 0; i < shadow->archetype_count; i++) free(shadow->archetypes[i].chunks);
    for (tw_play_shadow_column *column = shadow->columns; column < shadow->columns + TW_MAX_PLAY_TYPES; column++) {
        for (size_t page = 0; page < column->page_count; page++) free(column->pages[page]);
        free(column->pages);
    }
    free(shadow->archetypes);
    free(shadow->records);
    free(shadow->packed);
    tw_bytes_free(&shadow->displaced);
    *shadow = (tw_play_shadow){.update = shadow->update};
}
