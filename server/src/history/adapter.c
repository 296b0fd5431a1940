/* Rewrites actions: players are matched by name, and so are the fields of rows. The bytes may be from a damaged file.
 */
#include "history/adapter.h"

#include <stdio.h>
#include <string.h>
#include <tickwire/migration.h>

#include "play/rewind.h"

typedef struct adapting {
    tw_action_adapter *adapter;
    const tw_rules *rules;
    tw_play_span rest;
} adapting;

static const uint8_t *take(adapting *self, size_t size) {
    if (size > self->rest.size) return NULL;
    self->rest = (tw_play_span){self->rest.data + size, self->rest.size - size};
    return self->rest.data - size;
}

static bool copy(adapting *self, size_t size) {
    const uint8_t *bytes = take(self, size);
    if (bytes) tw_bytes_append(&self->adapter->action, bytes, size);
    return bytes != NULL;
}

/* ---- Players ---- */

static tw_entity find_player(const tw_action_adapter *adapter, tw_entity recorded) {
    const tw_entity *pairs = (const tw_entity *)adapter->players.data;
    for (size_t end = adapter->players.size / sizeof *pairs; end; end -= 2)
        if (pairs[end - 2].id == recorded.id) return pairs[end - 1];
    return recorded;
}

typedef struct search {
    const char *name;
    tw_entity found;
} search;

static void search_chunk(tw_chunk *chunk) {
    search *wanted = chunk->context;
    const tw_player *players = chunk->columns[0];
    TW_EACH(chunk, row)
        if (strncmp(players[row].name, wanted->name, sizeof players->name) == 0) wanted->found = chunk->entities[row];
}

/* The action after a creation is always the new player's. */
static void meet_newcomer(adapting *self, tw_entity recorded) {
    search wanted = {self->adapter->newcomer};
    tw_query_each(self->rules->players, search_chunk, &wanted);
    tw_entity pair[] = {recorded, wanted.found};
    if (wanted.found.id != recorded.id) tw_bytes_append(&self->adapter->players, pair, sizeof pair);
    *self->adapter->newcomer = '\0';
}

static bool adapt_head(adapting *self, uint8_t *kind) {
    const uint8_t *head = take(self, 1 + sizeof(tw_entity));
    if (!head) return false;
    tw_entity player;
    *kind = *head;
    memcpy(&player, head + 1, sizeof player);
    if (player.id && *self->adapter->newcomer) meet_newcomer(self, player);
    tw_action_begin(&self->adapter->action, (tw_action_kind)*kind, find_player(self->adapter, player));
    return true;
}

/* ---- Rows ---- */

static tw_row_field read_field(const tw_value *map, uint32_t offset) {
    static const char *const kinds[] = {
#define KIND(constant, name, size) name,
        TW_ROW_KINDS(KIND)
#undef KIND
    };
    tw_row_field field = {.name = tw_value_get_text(map, "name", ""),
                          .kind = TW_ROW_STRING,
                          .offset = offset,
                          .size = (uint32_t)tw_value_get_uint(map, "size", 0),
                          .low = tw_value_get_f64(map, "low", 0),
                          .step = tw_value_get_f64(map, "step", 0),
                          .values = tw_value_get(map, "values")};
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds && field.size && field.size <= 8; kind++)
        if (strcmp(kinds[kind], tw_value_get_text(map, "type", "")) == 0) field.kind = (tw_row_kind)kind;
    return field;
}

/* Today's field for a recorded one. A path may go through former names. */
static const tw_row_field *find_field(const tw_layout *layout, const char *name) {
    tw_path path;
    if (!tw_path_resolve(&(tw_problem){0}, layout->type, name, &path) || !tw_place_is_leaf(&path.place)) return NULL;
    for (uint32_t i = 0; i < layout->row.field_count; i++)
        if (tw_place_contains(&layout->places[i], &path.place)) return &layout->row.fields[i];
    return NULL;
}

/* A constant keeps its name, and so does each flag. */
static double convert_enum(const tw_row_field *from, double number, const tw_row_field *to, const tw_type *type) {
    bool is_flags = to->high != 0;
    int64_t flags = 0;
    for (size_t i = 0; i < tw_value_count(from->values); i++) {
        int64_t old = 0, now;
        tw_value_to_int(tw_value_at(from->values, i), &old);
        const char *name = tw_migration_member_name(type, tw_value_key_at(from->values, i));
        if (!name || !tw_value_to_int(tw_value_get(to->values, name), &now)) continue;
        if ((double)old == number) return (double)now;
        if (is_flags && number >= -0x1p63 && number < 0x1p63 && old && ((int64_t)number & old) == old) flags |= now;
    }
    return is_flags ? (double)flags : number;
}

static void convert_field(const adapting *self, const tw_row_field *from, const uint8_t *old, const tw_layout *layout,
                          const tw_row_field *to, uint8_t *row) {
    if (from->kind == TW_ROW_STRING || to->kind == TW_ROW_STRING) {
        size_t length = strnlen((const char *)old + from->offset, from->size);
        if (from->kind == to->kind && length < to->size) memcpy(row + to->offset, old + from->offset, length);
        return;
    }
    double number = tw_row_get(from, old);
    if (from->kind == TW_ROW_ENUM && to->kind == TW_ROW_ENUM) {
        tw_row_set(to, row, convert_enum(from, number, to, layout->places[to - layout->row.fields].type));
    } else if (from->kind == TW_ROW_ENTITY && to->kind == TW_ROW_ENTITY) {
        tw_entity entity = {0};
        memcpy(&entity, old + from->offset, from->size);
        entity = find_player(self->adapter, entity);
        memcpy(row + to->offset, &entity, sizeof entity);
    } else if (from->kind == to->kind && from->size == to->size && from->step == 0 && to->step == 0) {
        memcpy(row + to->offset, old + from->offset, to->size);
    } else {
        tw_row_set(to, row, number);
    }
}

/* `recorded` is the type in the recording's schema. A field that it lacks has its default. */
static bool adapt_row(adapting *self, const tw_value *recorded, const tw_layout *layout) {
    size_t size = tw_value_get_uint(recorded, "size", SIZE_MAX);
    const uint8_t *old = take(self, size);
    if (!old) return false;
    uint8_t row[TW_MAX_ROW_SIZE];
    tw_migration_defaults(layout->type, self->rules->value);
    tw_layout_pack(layout, self->rules->value, 0, row, 0, 1);
    const tw_value *fields = tw_value_get(recorded, "fields");
    for (uint32_t i = 0, offset = 0; i < tw_value_count(fields); i++) {
        tw_row_field from = read_field(tw_value_at(fields, i), offset);
        if (from.size > size - offset) return false;
        offset += from.size;
        const tw_row_field *to = find_field(layout, from.name);
        if (!to) continue;
        memset(row + to->offset, 0, to->size);
        convert_field(self, &from, old, layout, to, row);
    }
    tw_bytes_append(&self->adapter->action, row, layout->row.size);
    return true;
}

/* Writes today's signature, and says whether the recorded one was the same. */
static bool adapt_signature(adapting *self, const tw_layout *layout, bool *is_same) {
    const uint8_t *signature = take(self, sizeof layout->signature);
    if (!signature) return false;
    *is_same = memcmp(signature, &layout->signature, sizeof layout->signature) == 0;
    tw_bytes_append(&self->adapter->action, &layout->signature, sizeof layout->signature);
    return true;
}

static bool adapt_inputs(adapting *self) {
    const tw_layout *layout = &self->rules->input;
    const tw_value *recorded = tw_value_get(self->adapter->schema, "input");
    bool is_same;
    if (!layout->type || !adapt_signature(self, layout, &is_same)) return false;
    while (self->rest.size) {
        uint8_t kind;
        if (!adapt_head(self, &kind)) return false;
        if (kind == TW_ACTION_NEUTRAL) continue;
        bool adapted = kind == TW_ACTION_LAG ? copy(self, sizeof(tw_input_lag))
                       : is_same             ? copy(self, layout->row.size)
                                             : adapt_row(self, recorded, layout);
        if (!adapted) return false;
    }
    return true;
}

static bool adapt_command(adapting *self) {
    if (!copy(self, sizeof(uint64_t)) || self->rest.size <= sizeof(uint64_t)) return false;
    const char *name = (const char *)self->rest.data + sizeof(uint64_t);
    if (!memchr(name, '\0', self->rest.size - sizeof(uint64_t))) return false;
    const tw_type *type = tw_migration_find_type(self->rules->world, name);
    const tw_layout *layout = type ? tw_layouts_find(&self->rules->commands, type->name) : NULL;
    bool is_same;
    if (!layout || !adapt_signature(self, layout, &is_same)) return false;
    take(self, strlen(name) + 1);
    tw_bytes_append(&self->adapter->action, type->name, strlen(type->name) + 1);
    if (is_same) return copy(self, self->rest.size);
    const tw_value *commands = tw_value_get(self->adapter->schema, "commands");
    for (size_t i = 0; i < tw_value_count(commands); i++) {
        const tw_value *recorded = tw_value_at(commands, i);
        if (strcmp(tw_value_get_text(recorded, "name", ""), name) == 0) return adapt_row(self, recorded, layout);
    }
    return false;
}

void tw_action_adapt(tw_action_adapter *adapter, tw_world *world, tw_entry *entry) {
    adapting self = {adapter, tw_rules_find(world), {entry->data, entry->size}};
    uint8_t kind;
    adapter->action.size = 0;
    if (!self.rules || !adapt_head(&self, &kind)) return;
    if (kind == TW_ACTION_CREATE && self.rest.size <= TW_MAX_PLAYER_NAME)
        snprintf(adapter->newcomer, sizeof adapter->newcomer, "%.*s", (int)self.rest.size,
                 (const char *)self.rest.data);
    bool adapted = kind == TW_ACTION_INPUTS    ? adapt_inputs(&self)
                   : kind == TW_ACTION_COMMAND ? adapt_command(&self)
                                               : copy(&self, self.rest.size);
    if (!adapted || adapter->action.failed) return;
    entry->data = adapter->action.data;
    entry->size = adapter->action.size;
}

void tw_action_adapter_free(tw_action_adapter *adapter) {
    tw_bytes_free(&adapter->players);
    tw_bytes_free(&adapter->action);
}
