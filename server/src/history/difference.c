/* Walks two worlds side by side. A type whose hash is the same in both is passed over. */
#include "history/difference.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <tickwire/codec.h>
#include <tickwire/migration.h>
#include <tickwire/world.h>

#include "values/bit_flags.h"
#include "values/lookup.h"
#include "values/read.h"

/* One world's share of what is being compared. */
typedef struct side {
    tw_world *world;
    const tw_type *type;
    const uint8_t *bytes;
} side;

typedef struct comparison {
    side earlier, later;
    tw_entity entity;
    int64_t element; /* Of a buffer; or -1. */
    tw_difference *difference;
} comparison;

static tw_label label(const comparison *self) {
    const char *name = tw_entity_name(self->later.world, self->entity);
    return tw_entity_label(self->entity, name ? name : tw_entity_name(self->earlier.world, self->entity));
}

/* `field` is empty for the component as a whole. Returns true. */
static bool report(const comparison *self, const char *field, const char *now, const char *before) {
    tw_problem_set(&self->difference->text, "%s%s%s of %s is %s, and was %s", self->later.type->name,
                   *field && *field != '[' ? "." : "", field, label(self).text, now, before);
    uint32_t chunk = tw_entity_inspect(self->later.world, self->entity).chunk;
    self->difference->author = tw_column_inspect(self->later.world, chunk, self->later.type).change.author;
    return true;
}

static long double read_number(const tw_field_place *leaf, const uint8_t *bytes) {
    if (tw_place_is_float(leaf)) return tw_leaf_number(leaf, bytes);
    return tw_leaf_is_signed(leaf) ? (long double)tw_leaf_signed(leaf, bytes)
                                   : (long double)tw_leaf_unsigned(leaf, bytes);
}

/* An enum goes by its names, where it has any. */
static bool is_same_constant(const comparison *self, const tw_field_place *old, const tw_field_place *now) {
    tw_document *document = tw_document_create(0);
    const char *text = tw_value_text(tw_read_place(&(tw_encoder){.document = document}, old, self->earlier.bytes));
    uint64_t bits;
    bool is_same = text ? tw_enum_parse(&(tw_problem){0}, now, text, &bits) &&
                              (bits & tw_leaf_mask(now)) == tw_leaf_unsigned(now, self->later.bytes)
                        : read_number(old, self->earlier.bytes) == read_number(now, self->later.bytes);
    tw_document_destroy(document);
    return is_same;
}

static bool is_same_leaf(const comparison *self, const tw_field_place *old, const tw_field_place *now) {
    const uint8_t *before = self->earlier.bytes, *after = self->later.bytes;
    if (old->kind == TW_FIELD_STRING || now->kind == TW_FIELD_STRING) {
        size_t length = tw_leaf_length(old, before);
        return old->kind == now->kind && length == tw_leaf_length(now, after) &&
               memcmp(before + old->offset, after + now->offset, length) == 0;
    }
    if (tw_place_is_enum(old) && tw_place_is_enum(now)) return is_same_constant(self, old, now);
    long double left = read_number(old, before), right = read_number(now, after);
    return left == right || (isnan(left) && isnan(right));
}

static bool report_leaf(const comparison *self, const tw_field_place *old, const tw_field_place *now) {
    tw_encoder encoder = {.document = tw_document_create(0)};
    tw_bytes before = {0}, after = {0};
    tw_codec_encode(tw_read_place(&encoder, old, self->earlier.bytes), TW_ENCODING_JSON, &before);
    tw_codec_encode(tw_read_place(&encoder, now, self->later.bytes), TW_ENCODING_JSON, &after);
    char field[TW_MAX_PATH];
    tw_leaf_name(self->later.type, self->element, now, field, sizeof field);
    report(self, field, after.data ? (const char *)after.data : "?", before.data ? (const char *)before.data : "?");
    tw_bytes_free(&before);
    tw_bytes_free(&after);
    tw_document_destroy(encoder.document);
    return true;
}

static const tw_field *find_field(const tw_type *type, const char *former_name) {
    const char *name = tw_migration_member_name(type, former_name);
    for (uint32_t i = 0; i < type->field_count; i++)
        if (strcmp(type->fields[i].name, name) == 0) return &type->fields[i];
    return NULL;
}

/* A field that has another shape is another field. */
static bool place_differs(const comparison *self, const tw_field_place *old, const tw_field_place *now) {
    if (tw_place_is_leaf(old) != tw_place_is_leaf(now) || tw_place_is_array(old) != tw_place_is_array(now))
        return false;
    if (tw_place_is_leaf(old)) return !is_same_leaf(self, old, now) && report_leaf(self, old, now);
    for (uint32_t i = 0; i < old->lengths[0] && i < now->lengths[0]; i++) {
        tw_field_place old_item = tw_place_of_item(old, i), item = tw_place_of_item(now, i);
        if (place_differs(self, &old_item, &item)) return true;
    }
    for (uint32_t i = 0; !tw_place_is_array(old) && i < old->type->field_count; i++) {
        const tw_field *field = find_field(now->type, old->type->fields[i].name);
        if (!field) continue;
        tw_field_place old_member = tw_place_of_member(old, &old->type->fields[i]),
                       member = tw_place_of_member(now, field);
        if (place_differs(self, &old_member, &member)) return true;
    }
    return false;
}

static const char *describe_state(tw_component_data data) {
    return !data.present ? "absent" : data.enabled ? "there" : "disabled";
}

static bool component_differs(comparison *self) {
    tw_component_data before = tw_component_data_of_entity(self->earlier.world, self->entity, self->earlier.type);
    tw_component_data after = tw_component_data_of_entity(self->later.world, self->entity, self->later.type);
    if (before.present != after.present || before.enabled != after.enabled)
        return report(self, "", describe_state(after), describe_state(before));
    bool is_buffer = self->later.type->kind == TW_KIND_BUFFER;
    if (is_buffer != (self->earlier.type->kind == TW_KIND_BUFFER)) return false;
    if (before.count != after.count) {
        char now[32], was[32];
        snprintf(now, sizeof now, "%u long", after.count);
        snprintf(was, sizeof was, "%u long", before.count);
        return report(self, "", now, was);
    }
    tw_field_place old = tw_place_of_type(self->earlier.type), now = tw_place_of_type(self->later.type);
    for (size_t i = 0; i < before.count; i++) {
        self->element = is_buffer ? (int64_t)i : -1;
        self->earlier.bytes = before.bytes + i * self->earlier.type->size;
        self->later.bytes = after.bytes + i * self->later.type->size;
        if (place_differs(self, &old, &now)) return true;
    }
    return false;
}

static bool existence_differs(comparison *self) {
    bool exists = tw_entity_exists(self->later.world, self->entity);
    if (exists == tw_entity_exists(self->earlier.world, self->entity)) return false;
    tw_problem_set(&self->difference->text, "%s %s", label(self).text,
                   exists ? "exists, and did not" : "does not exist, and did");
    tw_world *world = exists ? self->later.world : self->earlier.world;
    if (exists)
        self->difference->author = tw_chunk_inspect(world, tw_entity_inspect(world, self->entity).chunk).order.author;
    return true;
}

/* Tests each entity of one side that has its type, or with none each entity. */
static bool any_entity(comparison *self, const side *listed, bool (*differs)(comparison *self)) {
    tw_world *world = listed->world;
    for (uint32_t archetype = 0; archetype < tw_archetype_count(world); archetype++) {
        for (uint32_t id = 0; (id = tw_archetype_next_chunk(world, archetype, id));) {
            if (listed->type && !tw_column_inspect(world, id, listed->type).values) break;
            tw_chunk_info chunk = tw_chunk_inspect(world, id);
            for (uint32_t row = 0; row < chunk.count; row++) {
                self->entity = chunk.entities[row];
                if (differs(self)) return true;
            }
        }
    }
    return false;
}

static bool is_new_here(comparison *self) {
    return !tw_entity_has(self->earlier.world, self->entity, self->earlier.type) && component_differs(self);
}

bool tw_difference_find(tw_world *earlier, tw_world *later, tw_difference *difference) {
    comparison self = {{earlier}, {later}, .difference = difference};
    difference->author = (tw_author){TW_AUTHOR_HOST, 0};
    if (any_entity(&self, &self.earlier, existence_differs)) return true;
    bool has_more = tw_world_inspect(later).entities != tw_world_inspect(earlier).entities;
    if (has_more && any_entity(&self, &self.later, existence_differs)) return true;
    for (uint32_t id = 0; (self.earlier.type = tw_type_at(earlier, id)); id++) {
        self.later.type = tw_migration_find_type(later, self.earlier.type->name);
        if (!self.later.type || !tw_type_is_component(self.earlier.type) || !tw_type_is_component(self.later.type))
            continue;
        if (tw_type_hash(earlier, self.earlier.type) == tw_type_hash(later, self.later.type)) continue;
        if (any_entity(&self, &self.earlier, component_differs) || any_entity(&self, &self.later, is_new_here))
            return true;
    }
    return false;
}
