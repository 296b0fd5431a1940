/* Row types to and from the maps of a welcome's schema. */
#include "play/schema.h"

#include <math.h>
#include <string.h>

#include "value/node.h"

static const struct {
    const char *name;
    uint32_t size;
} kinds[] = {
#define KIND(constant, name, size) {name, size},
    TW_ROW_KINDS(KIND)
#undef KIND
};
enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

static const char *const blends[] = {
    [TW_BLEND_NEVER] = "never", [TW_BLEND_QUATERNION] = "quaternion", [TW_BLEND_TELEPORT] = "teleport"};

static void describe_motion(tw_value *entry, const tw_row_motion *motion) {
    if (motion->blend) tw_value_put_string(entry, "blend", blends[motion->blend]);
    if (motion->turn > 0) tw_value_put_f64(entry, "turn", motion->turn);
    if (motion->snap > 0 && isfinite(motion->snap)) tw_value_put_f64(entry, "snap", motion->snap);
}

/* A blend from a later release counts as none. */
static tw_row_motion read_motion(const tw_value *entry) {
    tw_row_motion motion = {.turn = tw_value_get_f64(entry, "turn", 0), .snap = tw_value_get_f64(entry, "snap", 0)};
    for (tw_blend blend = TW_BLEND_NEVER; blend <= TW_BLEND_TELEPORT; blend++) {
        if (strcmp(blends[blend], tw_value_get_text(entry, "blend", "")) == 0) motion.blend = blend;
    }
    return motion;
}

const char *tw_schema_kind_name(tw_row_kind kind) { return kinds[kind].name; }

tw_value *tw_row_type_describe(tw_document *document, const tw_row_type *type) {
    tw_value *map = tw_value_map(document);
    tw_value_put_string(map, "name", type->name);
    tw_value_put_uint(map, "size", type->size);
    tw_value_put_bool(map, "owner_only", type->owner_only);
    if (type->max_items) tw_value_put_uint(map, "max_items", type->max_items);
    tw_value *fields = tw_value_put_array(map, "fields");
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_row_field *field = &type->fields[i];
        tw_value *entry = tw_value_push_map(fields);
        tw_value_put_string(entry, "name", field->name);
        tw_value_put_string(entry, "type", kinds[field->kind].name);
        tw_value_put_uint(entry, "size", field->size);
        if (field->low != 0 || field->high != 0) {
            tw_value_put_f64(entry, "low", field->low);
            tw_value_put_f64(entry, "high", field->high);
        }
        if (field->step > 0) tw_value_put_f64(entry, "step", field->step);
        if (field->kind == TW_ROW_ENUM && field->high != 0) tw_value_put_bool(entry, "flags", true);
        if (field->values) tw_value_put(entry, "values", tw_value_copy(document, field->values));
        if (type->motions) describe_motion(entry, &type->motions[i]);
    }
    return map;
}

static bool has_sound_size(const tw_row_field *field) {
    bool narrow = field->size == 1 || field->size == 2 || field->size == 4;
    if (field->step != 0) return narrow && field->step > 0 && (field->kind == TW_ROW_F32 || field->kind == TW_ROW_F64);
    if (field->kind == TW_ROW_ENUM) return narrow || field->size == 8;
    return field->kind == TW_ROW_STRING ? field->size > 0 : field->size == kinds[field->kind].size;
}

static bool read_field(const tw_value *map, uint32_t offset, tw_row_field *field) {
    const char *kind_name = tw_value_get_text(map, "type", "");
    unsigned kind = 0;
    while (kind < KIND_COUNT && strcmp(kinds[kind].name, kind_name) != 0) kind++;
    uint64_t size = tw_value_get_uint(map, "size", 0);
    if (kind == KIND_COUNT || size > TW_MAX_ROW_SIZE - offset) return false;
    *field = (tw_row_field){
        .name = tw_value_get_text(map, "name", NULL),
        .kind = (tw_row_kind)kind,
        .offset = offset,
        .size = (uint32_t)size,
        .low = tw_value_get_f64(map, "low", 0),
        .high = tw_value_get_f64(map, "high", 0),
        .step = tw_value_get_f64(map, "step", 0),
        .values = tw_value_get(map, "values"),
    };
    return field->name && isfinite(field->low + field->high + field->step) && has_sound_size(field);
}

static bool read_type(const tw_value *map, tw_row_type *type) {
    const tw_value *list = tw_value_get(map, "fields");
    size_t count = tw_value_count(list);
    uint64_t max_items = tw_value_get_uint(map, "max_items", 0);
    if (tw_value_kind_of(list) != TW_VALUE_ARRAY || count > TW_MAX_ROW_FIELDS || max_items > UINT16_MAX) return false;
    tw_row_field *fields = tw_document_allocate(tw_value_document(list), count * sizeof *fields);
    tw_row_motion *motions = tw_document_allocate(tw_value_document(list), count * sizeof *motions);
    if (!fields || !motions) return false;
    *type = (tw_row_type){
        .name = tw_value_get_text(map, "name", NULL),
        .fields = fields,
        .field_count = (uint32_t)count,
        .max_items = (uint32_t)max_items,
        .owner_only = tw_value_get_bool(map, "owner_only", false),
        .motions = motions,
    };
    for (size_t i = 0; i < count; i++) {
        if (!read_field(tw_value_at(list, i), type->size, &fields[i])) return false;
        motions[i] = read_motion(tw_value_at(list, i));
        type->size += fields[i].size;
    }
    return type->name && type->size == tw_value_get_uint(map, "size", UINT64_MAX) &&
           tw_row_check_motions(type, &(tw_codec_error){0});
}

static bool read_list(const tw_value *array, bool allow_buffers, tw_schema_list *list) {
    if (tw_value_kind_of(array) != TW_VALUE_ARRAY || tw_value_count(array) > TW_PLAY_MAX_TYPES) return false;
    list->count = (uint32_t)tw_value_count(array);
    for (uint32_t i = 0; i < list->count; i++) {
        if (!read_type(tw_value_at(array, i), &list->types[i])) return false;
        if (list->types[i].max_items && !allow_buffers) return false;
    }
    return true;
}

const tw_schema *tw_schema_read(const tw_value *map) {
    tw_schema *schema = tw_document_allocate(tw_value_document(map), sizeof *schema);
    if (!schema) return NULL;
    const tw_value *input = tw_value_get(map, "input");
    schema->input = (tw_row_type){0};
    bool sound = read_list(tw_value_get(map, "components"), true, &schema->components) &&
                 read_list(tw_value_get(map, "events"), false, &schema->events) &&
                 read_list(tw_value_get(map, "commands"), false, &schema->commands) &&
                 (tw_value_kind_of(input) == TW_VALUE_NULL || read_type(input, &schema->input));
    return sound ? schema : NULL;
}

const tw_row_type *tw_schema_find(const tw_schema_list *list, const char *name) {
    for (uint32_t i = 0; i < list->count; i++) {
        if (strcmp(list->types[i].name, name) == 0) return &list->types[i];
    }
    return NULL;
}

size_t tw_schema_measure(const tw_row_type *type, tw_play_span bytes) {
    uint16_t count = 1;
    size_t head = type->max_items ? sizeof count : 0;
    if (bytes.size < head) return SIZE_MAX;
    if (head) memcpy(&count, bytes.data, sizeof count);
    size_t size = head + (size_t)count * type->size;
    if (size > bytes.size || (head && count > type->max_items)) return SIZE_MAX;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_row_field *field = &type->fields[i];
        for (size_t at = head; field->kind == TW_ROW_STRING && at < size; at += type->size) {
            if (bytes.data[at + field->offset + field->size - 1] != 0) return SIZE_MAX;
        }
    }
    return size;
}
