/* Brings the shadow up to date. It only reads the world, and does by the chunk what it can. */
#include "play/shadow.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/inspect.h>

#include "base/array.h"
#include "play/interest.h"

enum { RECENT_UPDATES = 4, COMMON_LIST = -1, PACKED_BYTES = TW_MAX_ROWS * TW_MAX_ROW_SIZE };

/* The entities that a chunk held at the last update. */
typedef struct member_list {
    uint32_t chunk, count;
    uint32_t indices[TW_MAX_ROWS];
} member_list;

typedef struct tw_play_shadow_archetype {
    uint64_t components;
    uint32_t tags;
    bool known, replicated;
    bool has_roots;      /* Of linked groups, with an owner. */
    member_list *chunks; /* In the order of its chunks. */
    size_t chunk_count, chunk_capacity;
} archetype;

static uint32_t *list_head(tw_play_shadow *shadow, uint32_t list) {
    return list == (uint32_t)COMMON_LIST ? &shadow->first_common : &shadow->links[list - 1].first_owned;
}

static void move_to_list(tw_play_shadow *shadow, uint32_t index, uint32_t list) {
    tw_shadow_links *links = shadow->links, *own = &links[index];
    if (own->list == list) return;
    if (own->list) {
        assert(own->previous || *list_head(shadow, own->list) == index + 1);
        *(own->previous ? &links[own->previous - 1].next : list_head(shadow, own->list)) = own->next;
        if (own->next) links[own->next - 1].previous = own->previous;
    }
    own->list = list;
    if (!list) return;
    uint32_t *head = list_head(shadow, list);
    own->previous = 0;
    own->next = *head;
    if (*head) links[*head - 1].previous = index + 1;
    *head = index + 1;
}

static bool reserve_record(tw_play_shadow *shadow, uint32_t index) {
    return TW_GROW(shadow->records, shadow->record_count, (size_t)index + 1) &&
           TW_GROW(shadow->links, shadow->link_count, shadow->record_count);
}

static bool has_type(const tw_archetype_info *info, const tw_type *type) {
    for (uint32_t i = 0; i < info->type_count; i++) {
        if (strcmp(info->types[i]->name, type->name) == 0) return true;
    }
    return false;
}

static void classify(archetype *type, const tw_rules *rules, uint32_t id) {
    tw_archetype_info info = tw_archetype_inspect(rules->world, id);
    for (uint32_t component = 0; component < rules->components.count; component++) {
        if (has_type(&info, rules->components.items[component].type)) type->components |= UINT64_C(1) << component;
    }
    if (has_type(&info, &tw_always_visible_type)) type->tags |= TW_SHADOW_ALWAYS_VISIBLE;
    if (rules->desc.team && has_type(&info, &tw_team_visible_type)) type->tags |= TW_SHADOW_TEAM_VISIBLE;
    if (rules->desc.team && has_type(&info, &tw_team_only_type)) type->tags |= TW_SHADOW_TEAM_ONLY;
    bool hidden = info.remnant || has_type(&info, &tw_prefab_type) || has_type(&info, &tw_disabled_type) ||
                  has_type(&info, &tw_audience_type);
    type->replicated = !hidden && (type->components || has_type(&info, &tw_player_type));
    type->has_roots = !hidden && has_type(&info, &tw_linked_type) && has_type(&info, &tw_owner_type);
    type->known = true;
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
        if (!reserve_record(shadow, index)) return false;
        tw_shadow_record *record = &shadow->records[index];
        if (record->id != chunk->entities[row].id) record->named = index;
        record->components = record->id == chunk->entities[row].id ? record->components & type->components : 0;
        record->id = chunk->entities[row].id;
        record->tags = type->tags;
        record->player_team = TW_NO_TEAM;
        shadow->links[index].seen_at = shadow->update;
    }
    return true;
}

static bool set_owner(tw_play_shadow *shadow, const tw_rules *rules, uint32_t index, tw_entity owner) {
    if (owner.id && !tw_entity_exists(rules->world, owner)) owner = TW_NULL_ENTITY;
    if (!reserve_record(shadow, (uint32_t)owner.id)) return false;
    tw_shadow_record *record = &shadow->records[index];
    record->owner = owner.id;
    uint32_t list = owner.id ? (uint32_t)owner.id + 1 : 0;
    if (record->tags & (TW_SHADOW_ALWAYS_VISIBLE | TW_SHADOW_TEAM_VISIBLE) || !rules->desc.position) {
        list = (uint32_t)COMMON_LIST;
    }
    move_to_list(shadow, index, list);
    return true;
}

static bool read_owners(tw_play_shadow *shadow, const tw_rules *rules, const member_list *members,
                        const tw_owner *owners) {
    for (uint32_t row = 0; row < members->count; row++) {
        tw_entity owner = owners ? owners[row].player : TW_NULL_ENTITY;
        shadow->links[members->indices[row]].has_own_owner = owner.id != 0;
        if (!set_owner(shadow, rules, members->indices[row], owner)) return false;
    }
    return true;
}

static void read_positions(tw_play_shadow *shadow, const tw_rules *rules, const member_list *members,
                           const tw_column_info *column) {
    for (uint32_t row = 0; row < members->count; row++) {
        tw_vec3 position = tw_rules_read_position(rules, tw_column_value(column, row));
        shadow->records[members->indices[row]].x = position.x;
        shadow->records[members->indices[row]].y = position.y;
    }
}

static void read_teams(tw_play_shadow *shadow, const tw_rules *rules, const member_list *members,
                       const tw_column_info *column) {
    for (uint32_t row = 0; row < members->count; row++) {
        shadow->records[members->indices[row]].team = tw_rules_read_team(rules, tw_column_value(column, row));
    }
}

static bool reserve_cell(tw_play_shadow_column *column, const tw_layout *layout, uint32_t index) {
    size_t page = index / TW_SHADOW_PAGE;
    if (page < column->page_count && column->pages[page]) return true;
    if (!TW_GROW(column->pages, column->page_count, page + 1)) return false;
    column->cell_size = (sizeof(uint32_t) + layout->stride + 3) / 4 * 4;
    column->pages[page] = calloc(1, TW_SHADOW_PAGE * column->cell_size + TW_SHADOW_SLACK);
    return column->pages[page] != NULL;
}

static void pack_buffer(tw_play_shadow *shadow, const tw_rules *rules, unsigned component, const tw_buffer *buffer,
                        tw_entity entity) {
    const tw_layout *layout = &rules->components.items[component];
    uint16_t count = (uint16_t)(buffer->count < layout->row.max_items ? buffer->count : layout->row.max_items);
    if (count < buffer->count && !shadow->columns[component].warned) {
        shadow->columns[component].warned = true;
        tw_log(rules->world, TW_LOG_WARNING, "a %s buffer has %u elements, of which players get %u: raise `max_items`",
               layout->row.name, buffer->count, count);
    }
    memcpy(shadow->packed, &count, sizeof count);
    const tw_row_field *nan = tw_layout_pack(layout, tw_buffer_items(buffer), layout->type->size,
                                             shadow->packed + sizeof count, layout->row.size, count);
    tw_rules_report_nan(rules, layout, nan, entity);
}

/* For a column that has a NaN: finds its rows. */
static void report_nans(const tw_play_shadow *shadow, const tw_rules *rules, const tw_layout *layout,
                        const member_list *members, const tw_column_info *column) {
    uint8_t packed[TW_MAX_ROW_SIZE];
    for (uint32_t row = 0; row < members->count; row++) {
        const uint8_t *value = tw_column_value(column, row);
        tw_entity entity = {shadow->records[members->indices[row]].id};
        if (value) tw_rules_report_nan(rules, layout, tw_layout_pack(layout, value, 0, packed, 0, 1), entity);
    }
}

/* Copies a row over its shadow, and says whether they differed. Most rows are a word or two. */
static bool overwrite(uint8_t *old, const uint8_t *row, size_t size) {
    if (size == 4 ? !memcmp(old, row, 4) : size == 8 ? !memcmp(old, row, 8) : !memcmp(old, row, size)) return false;
    if (size == 4) memcpy(old, row, 4);
    else memcpy(old, row, size);
    return true;
}

/* Adds the component to `changes` for each row that differs from its shadow. */
static bool compare_column(tw_play_shadow *shadow, const tw_rules *rules, unsigned component,
                           const member_list *members, const tw_column_info *column, uint64_t *changes) {
    const tw_layout *layout = &rules->components.items[component];
    const uint64_t bit = UINT64_C(1) << component;
    const bool is_buffer = layout->row.max_items > 0;
    if (!is_buffer &&
        tw_layout_pack(layout, column->values, column->row_size, shadow->packed, layout->stride, members->count)) {
        report_nans(shadow, rules, layout, members, column);
    }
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
            pack_buffer(shadow, rules, component, (const void *)((const char *)column->values + row * column->row_size),
                        (tw_entity){record->id});
        }
        uint32_t *cell = tw_play_shadow_cell(shadow, component, index);
        size_t size = is_buffer ? tw_layout_row_size(layout, packed) : layout->stride;
        if (!overwrite((uint8_t *)(cell + 1), packed, size) && record->components & bit) continue;
        record->components |= bit;
        changes[row] |= bit;
        *cell = shadow->update;
    }
    return true;
}

typedef struct naming {
    uint32_t own, named;
} naming;

static bool note_named(void *context, tw_entity entity) {
    naming *state = context;
    uint32_t index = (uint32_t)entity.id;
    if (index != state->own && index != state->named)
        state->named = state->named == state->own ? index : TW_SHADOW_SEVERAL;
    return true;
}

static uint32_t find_named(const tw_play_shadow *shadow, const tw_rules *rules, uint32_t index) {
    naming state = {index, index};
    for (uint64_t rest = shadow->records[index].components & rules->referring_components; rest; rest &= rest - 1) {
        unsigned component = (unsigned)__builtin_ctzll(rest);
        uint8_t *row = (uint8_t *)(tw_play_shadow_cell(shadow, component, index) + 1);
        tw_layout_mask(&rules->components.items[component], row, note_named, &state);
    }
    return state.named;
}

/* For components that changed at `changed_at`, and have not now. */
static void note_others(tw_shadow_record *record, uint64_t components) {
    if (record->changed_at - record->others_changed_at > RECENT_UPDATES) {
        record->recent = 0;
        record->recent_since = record->others_changed_at;
    }
    record->recent |= components;
    record->others_changed_at = record->changed_at;
}

static void note_changes(tw_play_shadow *shadow, const tw_rules *rules, const member_list *members,
                         const uint64_t *changes) {
    for (uint32_t row = 0; row < members->count; row++) {
        if (!changes[row]) continue;
        tw_shadow_record *record = &shadow->records[members->indices[row]];
        if (record->changed & ~changes[row]) note_others(record, record->changed & ~changes[row]);
        record->changed = changes[row];
        record->changed_at = shadow->update;
        if (changes[row] & rules->referring_components)
            record->named = find_named(shadow, rules, members->indices[row]);
    }
}

/* Reads a column of a type, which may be NULL. True if the shadow has yet to see it. */
static bool is_new(const tw_play_shadow *shadow, const tw_rules *rules, uint32_t chunk, const tw_type *type,
                   tw_column_info *column) {
    *column = type ? tw_column_inspect(rules->world, chunk, type) : (tw_column_info){0};
    return column->change.version > shadow->version;
}

static bool update_chunk(tw_play_shadow *shadow, const tw_rules *rules, const archetype *type, uint32_t id,
                         member_list *members) {
    tw_chunk_info chunk = tw_chunk_inspect(rules->world, id);
    bool reordered = members->chunk != id || chunk.order.version > shadow->version;
    members->chunk = id;
    if (reordered && !read_members(shadow, type, &chunk, members)) return false;
    assert(members->count == chunk.count);

    tw_column_info column;
    if (is_new(shadow, rules, id, rules->desc.position, &column) || reordered) {
        read_positions(shadow, rules, members, &column);
    }
    if (is_new(shadow, rules, id, rules->desc.team, &column) || reordered) read_teams(shadow, rules, members, &column);
    bool has_new_owners = is_new(shadow, rules, id, &tw_owner_type, &column) || reordered;
    if (has_new_owners && !read_owners(shadow, rules, members, column.values)) return false;

    uint64_t changes[TW_MAX_ROWS] = {0};
    for (uint64_t rest = type->components; rest; rest &= rest - 1) {
        unsigned component = (unsigned)__builtin_ctzll(rest);
        if (!is_new(shadow, rules, id, rules->components.items[component].type, &column) && !reordered) continue;
        if (!compare_column(shadow, rules, component, members, &column, changes)) return false;
    }
    note_changes(shadow, rules, members, changes);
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

/* An entity that was in a reordered chunk, and was not seen in this pass, is no longer replicated. */
static void forget_displaced(tw_play_shadow *shadow) {
    const uint32_t *displaced = (const uint32_t *)shadow->displaced.data;
    for (size_t i = 0; i < shadow->displaced.size / sizeof *displaced; i++) {
        if (shadow->links[displaced[i]].seen_at == shadow->update) continue;
        shadow->records[displaced[i]].id = 0;
        move_to_list(shadow, displaced[i], 0);
    }
    shadow->displaced.size = 0;
}

static bool bequeath_owners(tw_play_shadow *shadow, const tw_rules *rules, uint32_t chunk) {
    const tw_owner *owners = tw_column_inspect(rules->world, chunk, &tw_owner_type).values;
    tw_column_info groups = tw_column_inspect(rules->world, chunk, &tw_linked_type);
    for (uint32_t row = 0, count = tw_chunk_inspect(rules->world, chunk).count; row < count; row++) {
        const tw_buffer *group = (const void *)tw_column_value(&groups, row);
        for (uint32_t i = 0; i < group->count; i++) {
            tw_entity member = TW_BUFFER_ITEMS(group, tw_linked)[i].entity;
            uint32_t index = (uint32_t)member.id;
            if (!tw_play_shadow_find(shadow, member.id) || shadow->links[index].has_own_owner) continue;
            tw_bytes_append(&shadow->heirs, &index, sizeof index);
            if (!set_owner(shadow, rules, index, owners[row].player)) return false;
        }
    }
    return !shadow->heirs.failed;
}

/* A member's chunk does not show that its root has changed, so this is done afresh each time. */
static bool inherit_owners(tw_play_shadow *shadow, const tw_rules *rules, uint32_t archetype_count) {
    const uint32_t *heirs = (const uint32_t *)shadow->heirs.data;
    for (size_t i = 0; i < shadow->heirs.size / sizeof *heirs; i++) {
        if (!shadow->records[heirs[i]].id || shadow->links[heirs[i]].has_own_owner) continue;
        set_owner(shadow, rules, heirs[i], TW_NULL_ENTITY);
    }
    shadow->heirs.size = 0;
    for (uint32_t id = 0; id < archetype_count; id++) {
        if (!shadow->archetypes[id].has_roots) continue;
        for (uint32_t chunk = 0; (chunk = tw_archetype_next_chunk(rules->world, id, chunk));) {
            if (!bequeath_owners(shadow, rules, chunk)) return false;
        }
    }
    return true;
}

typedef struct pass {
    tw_play_shadow *shadow;
    const tw_rules *rules;
} pass;

static void read_player_teams(tw_chunk *chunk) {
    const pass *state = chunk->context;
    TW_EACH(chunk, row) {
        tw_entity player = chunk->entities[row];
        if (!tw_play_shadow_find(state->shadow, player.id)) continue;
        state->shadow->records[(uint32_t)player.id].player_team = tw_player_read_team(state->rules, player);
    }
}

bool tw_play_shadow_update(tw_play_shadow *shadow, const tw_rules *rules) {
    shadow->update++;
    uint32_t count = tw_archetype_count(rules->world);
    if (!shadow->packed) shadow->packed = malloc(PACKED_BYTES);
    bool sound = shadow->packed && TW_GROW(shadow->archetypes, shadow->archetype_count, count);
    for (uint32_t id = 0; sound && id < count; id++) sound = update_archetype(shadow, rules, id);
    sound = sound && !shadow->displaced.failed;
    if (sound) forget_displaced(shadow);
    if (!sound || !inherit_owners(shadow, rules, count)) {
        tw_play_shadow_clear(shadow);
        return false;
    }
    if (rules->desc.team) tw_query_each(rules->players, read_player_teams, &(pass){shadow, rules});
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
    free(shadow->links);
    free(shadow->packed);
    tw_bytes_free(&shadow->heirs);
    tw_bytes_free(&shadow->displaced);
    *shadow = (tw_play_shadow){.update = shadow->update};
}
