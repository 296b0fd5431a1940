/* Checking descriptions of types and laying out their fields. */
#include "types/layout.h"

#include "base/extended.h"
#include "base/text.h"
#include "state/world.h"

#include <string.h>
#include <tickwire/buffer.h>

enum { DEFAULT_INLINE_BYTES = 128, DEFAULT_ENUM_SIZE = 4 };

static uint32_t element_size(const tw_field *field) {
    static const uint8_t sizes[] = {
        [TW_FIELD_BOOL] = 1, [TW_FIELD_I8] = 1,     [TW_FIELD_I16] = 2,   [TW_FIELD_I32] = 4, [TW_FIELD_I64] = 8,
        [TW_FIELD_U8] = 1,   [TW_FIELD_U16] = 2,    [TW_FIELD_U32] = 4,   [TW_FIELD_U64] = 8, [TW_FIELD_F32] = 4,
        [TW_FIELD_F64] = 8,  [TW_FIELD_ENTITY] = 8, [TW_FIELD_STRING] = 1};
    return field->kind == TW_FIELD_NESTED ? field->type->size : sizes[field->kind];
}

static uint32_t field_alignment(const tw_field *field) {
    return field->kind == TW_FIELD_NESTED ? tw_record_of(field->type)->alignment : element_size(field);
}

#define REFUSE(error, format, ...) tw_fail(world, error, "type %s: " format, type->name, __VA_ARGS__)

static tw_error check_kind(tw_world *world, const tw_type *type) {
    static const uint32_t allowed_flags[] = {[TW_KIND_DATA] = TW_ENABLEABLE | TW_CLEANUP | TW_TRACK_ROWS,
                                             [TW_KIND_TAG] = TW_ENABLEABLE | TW_CLEANUP,
                                             [TW_KIND_BUFFER] = TW_ENABLEABLE | TW_CLEANUP,
                                             [TW_KIND_SHARED] = TW_CLEANUP,
                                             [TW_KIND_CHUNK] = 0,
                                             [TW_KIND_STRUCT] = 0,
                                             [TW_KIND_ENUM] = 0};
    if ((uint32_t)type->kind > TW_KIND_ENUM) return REFUSE(TW_ERROR_INVALID, "%d is no kind", (int)type->kind);
    uint32_t wrong = type->flags & ~(allowed_flags[type->kind] | TW_STATIC), size = type->size;
    const char *problem = NULL;
    if (wrong & TW_ENABLEABLE) problem = "only data, tags and buffers can be enableable";
    else if (wrong & TW_CLEANUP) problem = "only data, tags, buffers and shared types can be cleanup types";
    else if (wrong & TW_TRACK_ROWS) problem = "only data can track rows";
    else if (wrong) problem = "it has an unknown flag";
    else if (type->inline_capacity && type->kind != TW_KIND_BUFFER) problem = "only a buffer has an inline capacity";
    else if ((type->field_count && !type->fields) || (type->constant_count && !type->constants))
        problem = "a list is null";
    else if (type->kind == TW_KIND_ENUM) {
        if (type->field_count || !type->constant_count) problem = "an enum has constants and no fields";
        else if (size > 8 || size & (size - 1)) problem = "an enum has 1, 2, 4 or 8 bytes";
    } else if (type->constant_count) problem = "only an enum has constants";
    else if (type->kind == TW_KIND_TAG) problem = size || type->field_count ? "a tag has no fields" : NULL;
    else if (!size && !type->field_count) problem = "it needs a field, or else it is a tag";
    return problem ? REFUSE(TW_ERROR_INVALID, "%s", problem) : TW_OK;
}

static const char *member_name(const tw_type *type, uint32_t index) {
    return type->kind == TW_KIND_ENUM ? type->constants[index].name : type->fields[index].name;
}

tw_error tw_layout_check(tw_world *world, const tw_type *type) {
    if (!type) return tw_fail(world, TW_ERROR_INVALID, "the type is null");
    if (!tw_text_is_identifier(type->name))
        return tw_fail(world, TW_ERROR_INVALID,
                       "a type's name has 1 to %d letters, digits and underscores, and no digit first", TW_MAX_NAME);
    TW_TRY(check_kind(world, type));
    if (type->field_count > TW_MAX_FIELDS || type->constant_count > TW_MAX_FIELDS)
        return REFUSE(TW_ERROR_LIMIT, "a type has at most %d fields or constants", TW_MAX_FIELDS);
    for (uint32_t i = 0; i < type->field_count + type->constant_count; i++) {
        const char *name = member_name(type, i);
        if (!tw_text_is_identifier(name))
            return REFUSE(TW_ERROR_INVALID, "the name of member %u is not letters, digits and underscores", i + 1);
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (strcmp(name, member_name(type, earlier)) == 0) return REFUSE(TW_ERROR_INVALID, "it has %s twice", name);
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_field *field = &type->fields[i];
        if ((uint32_t)field->kind > TW_FIELD_STRING ||
            (field->kind == TW_FIELD_NESTED && (!field->type || field->type->kind == TW_KIND_TAG)))
            return REFUSE(TW_ERROR_INVALID, "field %s has no kind that holds a value", field->name);
    }
    return TW_OK;
}

/* Gives each field both its size and its count, and its offset if the type is to be laid out. */
static tw_error place_fields(tw_world *world, tw_type_record *record) {
    tw_type *type = &record->type;
    uint64_t end = 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        tw_field *field = (tw_field *)&type->fields[i];
        uint32_t element = element_size(field), alignment = field_alignment(field);
        if (!field->count) field->count = field->size ? field->size / element : 1;
        uint64_t size = (uint64_t)field->count * element;
        if (!size || (field->size && field->size != size))
            return REFUSE(TW_ERROR_INVALID, "field %s has %u bytes, which does not fit its kind", field->name,
                          field->size);
        uint64_t offset = type->size ? field->offset : TW_ROUND_UP(end, alignment);
        end = offset + size;
        if (end > TW_MAX_TYPE_SIZE) return REFUSE(TW_ERROR_LIMIT, "a value has at most %d bytes", TW_MAX_TYPE_SIZE);
        if (type->size && end > type->size) return REFUSE(TW_ERROR_INVALID, "field %s ends past the type", field->name);
        field->offset = (uint32_t)offset;
        field->size = (uint32_t)size;
        record->alignment = TW_MAX(record->alignment, alignment);
    }
    if (!type->size) type->size = (uint32_t)TW_ROUND_UP(end, record->alignment);
    return TW_OK;
}

/* Marks one element of a field in `field_bytes`, and notes the entity fields in it. */
static bool map_element(tw_heap *heap, tw_type_record *record, const tw_field *field, uint32_t offset) {
    const tw_type_record *nested = field->type ? tw_record_of(field->type) : NULL;
    if (nested && nested->field_bytes) memcpy(record->field_bytes + offset, nested->field_bytes, nested->type.size);
    else memset(record->field_bytes + offset, 0xff, element_size(field));
    if (field->kind == TW_FIELD_ENTITY) return TW_ARRAY_PUSH(heap, &record->entity_offsets, offset);
    for (uint32_t i = 0; nested && i < nested->entity_offsets.count; i++)
        if (!TW_ARRAY_PUSH(heap, &record->entity_offsets, offset + nested->entity_offsets.items[i])) return false;
    return true;
}

static tw_error map_fields(tw_world *world, tw_type_record *record) {
    const tw_type *type = &record->type;
    record->field_bytes = tw_heap_allocate_zeroed(&world->heap, type->size);
    if (!record->field_bytes) return tw_fail_memory(world);
    for (const tw_field *field = type->fields; field < type->fields + type->field_count; field++) {
        for (const tw_field *other = type->fields; other < field; other++)
            if (other->offset < field->offset + field->size && field->offset < other->offset + other->size)
                return REFUSE(TW_ERROR_INVALID, "fields %s and %s overlap", other->name, field->name);
        for (uint32_t i = 0; i < field->count; i++)
            if (!map_element(&world->heap, record, field, field->offset + i * element_size(field)))
                return tw_fail_memory(world);
    }
    for (uint32_t i = 0; i < type->size; i++) record->padding += !record->field_bytes[i];
    if (!record->padding) {
        tw_heap_free(&world->heap, record->field_bytes);
        record->field_bytes = NULL;
    }
    return TW_OK;
}

static uint32_t inline_capacity(const tw_type *described, uint32_t size) {
    if (described->kind != TW_KIND_BUFFER || described->inline_capacity) return described->inline_capacity;
    return DEFAULT_INLINE_BYTES / size;
}

tw_error tw_layout_complete(tw_world *world, tw_type_record *record) {
    tw_type *type = &record->type;
    record->alignment = 1;
    if (type->kind == TW_KIND_TAG) return TW_OK;
    if (type->kind == TW_KIND_ENUM) {
        record->alignment = type->size = type->size ? type->size : DEFAULT_ENUM_SIZE;
        return TW_OK;
    }
    TW_TRY(place_fields(world, record));
    type->inline_capacity = inline_capacity(type, type->size);
    uint64_t row_size = type->kind == TW_KIND_DATA ? type->size : 0;
    if (type->kind == TW_KIND_BUFFER) row_size = sizeof(tw_buffer) + (uint64_t)type->inline_capacity * type->size;
    if (TW_MAX(row_size, type->size) > TW_MAX_TYPE_SIZE)
        return REFUSE(TW_ERROR_LIMIT, "a value or a buffer's inline row has at most %d bytes", TW_MAX_TYPE_SIZE);
    record->row_size = (uint32_t)row_size;
    return map_fields(world, record);
}

static bool same_name(const char *complete, const char *described) {
    return described && strcmp(complete, described) == 0;
}

static bool field_matches(const tw_field *complete, const tw_field *described, bool placed) {
    if (!same_name(complete->name, described->name) || complete->kind != described->kind) return false;
    if (placed && complete->offset != described->offset) return false;
    if (described->size ? described->size != complete->size : TW_MAX(described->count, 1) != complete->count)
        return false;
    return !complete->type || (described->type && tw_layout_matches(complete->type, described->type));
}

/* Whether the fields lie where they would if the type were laid out for a description without offsets. */
static bool is_laid_out_in_order(const tw_type *type) {
    if (type->kind == TW_KIND_ENUM) return type->size == DEFAULT_ENUM_SIZE;
    uint32_t end = 0;
    for (const tw_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (field->offset != TW_ROUND_UP(end, field_alignment(field))) return false;
        end = field->offset + field->size;
    }
    return type->size == TW_ROUND_UP(end, tw_record_of(type)->alignment);
}

bool tw_layout_matches(const tw_type *complete, const tw_type *given) {
    tw_type room;
    const tw_type *described = tw_type_extend(&room, given);
    if (!same_name(complete->name, described->name) || complete->kind != described->kind ||
        (complete->flags & ~TW_EXTENDED) != (described->flags & ~(uint32_t)TW_STATIC) ||
        complete->field_count != described->field_count || complete->constant_count != described->constant_count ||
        complete->inline_capacity != inline_capacity(described, complete->size) ||
        (described->size ? described->size != complete->size : !is_laid_out_in_order(complete)))
        return false;
    for (uint32_t i = 0; i < complete->field_count; i++)
        if (!described->fields || !field_matches(&complete->fields[i], &described->fields[i], described->size))
            return false;
    for (uint32_t i = 0; i < complete->constant_count; i++)
        if (!described->constants || !same_name(complete->constants[i].name, described->constants[i].name) ||
            complete->constants[i].value != described->constants[i].value)
            return false;
    return true;
}

uint32_t tw_layout_first_unexplained(const tw_type_record *record) {
    const tw_type *type = &record->type;
    if (!record->padding) return type->size;
    /* The fields may be listed in any order, so look for the next one by its offset. */
    for (uint32_t end = 0;;) {
        const tw_field *next = NULL;
        for (const tw_field *field = type->fields; field < type->fields + type->field_count; field++)
            if (field->offset >= end && (!next || field->offset < next->offset)) next = field;
        if (!next) return TW_ROUND_UP(end, record->alignment) < type->size ? end : type->size;
        if (next->offset > TW_ROUND_UP(end, field_alignment(next))) return end;
        end = next->offset + next->size;
    }
}
