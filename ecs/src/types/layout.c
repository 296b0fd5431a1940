/* Checking descriptions of types and laying out their fields. */
#include "types/layout.h"

#include "base/extended.h"
#include "base/text.h"
#include "state/world.h"
#include "types/forms.h"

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

/* A bit-field's bytes may lie anywhere. */
static uint32_t field_alignment(const tw_type *type, const tw_field *field) {
    if (tw_type_form(type, (uint32_t)(field - type->fields)).bit_count) return 1;
    return field->kind == TW_FIELD_NESTED ? tw_record_of(field->type)->alignment : element_size(field);
}

#define REFUSE(error, format, ...) tw_fail(world, error, "type %s: " format, type->name, __VA_ARGS__)

static tw_error check_kind(tw_world *world, const tw_type *type) {
    static const uint32_t allowed_flags[] = {[TW_KIND_DATA] = TW_ENABLEABLE | TW_CLEANUP | TW_TRACK_ROWS,
                                             [TW_KIND_TAG] = TW_ENABLEABLE | TW_CLEANUP,
                                             [TW_KIND_BUFFER] = TW_ENABLEABLE | TW_CLEANUP | TW_HEAP_ONLY,
                                             [TW_KIND_SHARED] = TW_CLEANUP,
                                             [TW_KIND_CHUNK] = 0,
                                             [TW_KIND_STRUCT] = 0,
                                             [TW_KIND_ENUM] = TW_BIT_FLAGS};
    if ((uint32_t)type->kind > TW_KIND_ENUM) return REFUSE(TW_ERROR_INVALID, "%d is no kind", (int)type->kind);
    uint32_t wrong = type->flags & ~(allowed_flags[type->kind] | TW_STATIC | TW_EXTENDED), size = type->size;
    const char *problem = NULL;
    if (wrong & TW_ENABLEABLE) problem = "only data, tags and buffers can be enableable";
    else if (wrong & TW_CLEANUP) problem = "only data, tags, buffers and shared types can be cleanup types";
    else if (wrong & TW_TRACK_ROWS) problem = "only data can track rows";
    else if (wrong & TW_HEAP_ONLY) problem = "only a buffer can be heap-only";
    else if (wrong & TW_BIT_FLAGS) problem = "only an enum can be a set of flags";
    else if (wrong) problem = "it has an unknown flag";
    else if (type->inline_capacity && type->flags & TW_HEAP_ONLY) problem = "a heap-only buffer has no inline capacity";
    else if (type->inline_capacity && type->kind != TW_KIND_BUFFER) problem = "only a buffer has an inline capacity";
    else if ((type->field_count && !type->fields) || (type->constant_count && !type->constants) ||
             (type->write_group_count && !type->write_groups))
        problem = "a list is null";
    else if (type->kind == TW_KIND_ENUM) {
        if (type->field_count || !type->constant_count) problem = "an enum has constants and no fields";
        else if (size > 8 || size & (size - 1)) problem = "an enum has 1, 2, 4 or 8 bytes";
    } else if (type->constant_count) problem = "only an enum has constants";
    else if (type->kind == TW_KIND_TAG) problem = size || type->field_count ? "a tag has no fields" : NULL;
    else if (!size && !type->field_count) problem = "it needs a field, or else it is a tag";
    return problem ? REFUSE(TW_ERROR_INVALID, "%s", problem) : TW_OK;
}

static tw_error check_size(tw_world *world, const tw_type *type) {
    uint32_t alignment = type->alignment;
    if (type->size > TW_MAX_TYPE_SIZE) return REFUSE(TW_ERROR_LIMIT, "a value has at most %d bytes", TW_MAX_TYPE_SIZE);
    if (alignment > TW_MAX_ALIGNMENT)
        return REFUSE(TW_ERROR_LIMIT, "it needs an alignment of %u bytes, and the most is %d", alignment,
                      TW_MAX_ALIGNMENT);
    if (alignment & (alignment - 1))
        return REFUSE(TW_ERROR_INVALID, "its alignment, %u, is no power of two", alignment);
    if (alignment && type->size % alignment && tw_type_is_component(type))
        return REFUSE(TW_ERROR_INVALID,
                      "values of %u bytes cannot lie side by side with an alignment of %u: "
                      "align a member, not the typedef",
                      type->size, alignment);
    return TW_OK;
}

const char *tw_type_member_name(const tw_type *type, uint32_t index) {
    return type->kind == TW_KIND_ENUM ? type->constants[index].name : type->fields[index].name;
}

tw_error tw_layout_check(tw_world *world, const tw_type *type) {
    if (!type) return tw_fail(world, TW_ERROR_INVALID, "the type is null");
    if (!tw_text_is_identifier(type->name))
        return tw_fail(world, TW_ERROR_INVALID,
                       "a type's name has 1 to %d letters, digits and underscores, and no digit first", TW_MAX_NAME);
    TW_TRY(check_kind(world, type));
    TW_TRY(check_size(world, type));
    if (type->field_count > TW_MAX_FIELDS || type->constant_count > TW_MAX_FIELDS)
        return REFUSE(TW_ERROR_LIMIT, "a type has at most %d fields or constants", TW_MAX_FIELDS);
    for (uint32_t i = 0; i < type->field_count + type->constant_count; i++) {
        const char *name = tw_type_member_name(type, i);
        if (!tw_text_is_identifier(name))
            return REFUSE(TW_ERROR_INVALID, "the name of member %u is not letters, digits and underscores", i + 1);
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (strcmp(name, tw_type_member_name(type, earlier)) == 0)
                return REFUSE(TW_ERROR_INVALID, "it has %s twice", name);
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
        tw_field_form form = tw_type_form(type, i);
        bool has_own_size = form.bit_count && field->type && field->size;
        uint32_t element = has_own_size ? field->size : element_size(field), alignment = field_alignment(type, field);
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
        const char *problem = tw_form_problem(field, &form);
        if (problem) return REFUSE(TW_ERROR_INVALID, "field %s %s", field->name, problem);
        record->alignment = TW_MAX(record->alignment, alignment);
    }
    if (type->alignment > record->alignment) record->alignment = type->alignment;
    else type->alignment = 0;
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

/* The bits of a value that a field takes. */
typedef struct bit_range {
    uint32_t begin, end;
} bit_range;

static bit_range bits_of(const tw_type *type, uint32_t index) {
    const tw_field *field = &type->fields[index];
    tw_field_form form = tw_type_form(type, index);
    uint32_t begin = field->offset * 8 + form.first_bit;
    return (bit_range){begin, begin + (form.bit_count ? form.bit_count : field->size * 8)};
}

static tw_error map_field(tw_world *world, tw_type_record *record, uint32_t index) {
    const tw_type *type = &record->type;
    const tw_field *field = &type->fields[index];
    bit_range bits = bits_of(type, index);
    for (uint32_t other = 0; other < index; other++)
        if (bits_of(type, other).begin < bits.end && bits.begin < bits_of(type, other).end)
            return REFUSE(TW_ERROR_INVALID, "fields %s and %s overlap; of a union's members, list only one",
                          type->fields[other].name, field->name);
    if (tw_type_form(type, index).bit_count) {
        for (uint32_t bit = bits.begin; bit < bits.end; bit++) record->field_bytes[bit / 8] |= 1u << bit % 8;
        return TW_OK;
    }
    for (uint32_t i = 0; i < field->count; i++)
        if (!map_element(&world->heap, record, field, field->offset + i * element_size(field)))
            return tw_fail_memory(world);
    return TW_OK;
}

static tw_error map_fields(tw_world *world, tw_type_record *record) {
    const tw_type *type = &record->type;
    record->field_bytes = tw_heap_allocate_zeroed(&world->heap, type->size);
    if (!record->field_bytes) return tw_fail_memory(world);
    for (uint32_t i = 0; i < type->field_count; i++) TW_TRY(map_field(world, record, i));
    for (uint32_t i = 0; i < type->size; i++) {
        record->padding += !record->field_bytes[i];
        record->splits_bytes |= record->field_bytes[i] && record->field_bytes[i] != 0xff;
    }
    if (!record->padding && !record->splits_bytes) {
        tw_heap_free(&world->heap, record->field_bytes);
        record->field_bytes = NULL;
    }
    return TW_OK;
}

static uint32_t inline_capacity(const tw_type *described, uint32_t size) {
    bool has_default = described->kind == TW_KIND_BUFFER && !(described->flags & TW_HEAP_ONLY);
    return has_default && !described->inline_capacity ? DEFAULT_INLINE_BYTES / size : described->inline_capacity;
}

tw_error tw_layout_complete(tw_world *world, tw_type_record *record) {
    tw_type *type = &record->type;
    record->alignment = 1;
    if (type->kind == TW_KIND_TAG || type->kind == TW_KIND_ENUM) type->alignment = 0;
    if (type->kind == TW_KIND_TAG) return TW_OK;
    if (type->kind == TW_KIND_ENUM) {
        record->alignment = type->size = type->size ? type->size : DEFAULT_ENUM_SIZE;
        return TW_OK;
    }
    TW_TRY(place_fields(world, record));
    type->inline_capacity = inline_capacity(type, type->size);
    uint64_t row_size = type->kind == TW_KIND_DATA ? type->size : 0;
    if (type->kind == TW_KIND_BUFFER)
        row_size = sizeof(tw_buffer) + tw_buffer_lead(record) + (uint64_t)type->inline_capacity * type->size;
    if (TW_MAX(row_size, type->size) > TW_MAX_TYPE_SIZE)
        return REFUSE(TW_ERROR_LIMIT, "a value or a buffer's inline row has at most %d bytes", TW_MAX_TYPE_SIZE);
    record->row_size = (uint32_t)row_size;
    return map_fields(world, record);
}

static bool same_name(const char *complete, const char *described) {
    return described && strcmp(complete, described) == 0;
}

static bool field_matches(const tw_type *complete_type, const tw_type *described_type, uint32_t index) {
    tw_field_form complete_form = tw_type_form(complete_type, index), form;
    const tw_field *complete = &complete_type->fields[index], described = tw_form_resolve(described_type, index, &form);
    if (!same_name(complete->name, described.name) || complete->kind != described.kind) return false;
    if (described_type->size && complete->offset != described.offset) return false;
    if (described.size ? described.size != complete->size : TW_MAX(described.count, 1) != complete->count) return false;
    if (!tw_forms_equal(&complete_form, &form)) return false;
    return !complete->type || (described.type && tw_layout_matches(complete->type, described.type));
}

/* Whether the fields lie where they would if the type were laid out for a description without offsets. */
static bool is_laid_out_in_order(const tw_type *type) {
    if (type->kind == TW_KIND_ENUM) return type->size == DEFAULT_ENUM_SIZE;
    uint32_t end = 0;
    for (const tw_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (field->offset != TW_ROUND_UP(end, field_alignment(type, field))) return false;
        end = field->offset + field->size;
    }
    return type->size == TW_ROUND_UP(end, tw_record_of(type)->alignment);
}

bool tw_layout_matches(const tw_type *complete, const tw_type *given) {
    tw_type room;
    const tw_type *described = tw_type_extend(&room, given);
    if (!same_name(complete->name, described->name) || complete->kind != described->kind ||
        (complete->flags ^ described->flags) & ~(TW_STATIC | TW_EXTENDED) ||
        described->alignment > tw_record_of(complete)->alignment || complete->field_count != described->field_count ||
        complete->constant_count != described->constant_count ||
        complete->inline_capacity != inline_capacity(described, complete->size) ||
        (described->size ? described->size != complete->size : !is_laid_out_in_order(complete)))
        return false;
    for (uint32_t i = 0; i < complete->field_count; i++)
        if (!described->fields || !field_matches(complete, described, i)) return false;
    for (uint32_t i = 0; i < complete->constant_count; i++)
        if (!described->constants || !same_name(complete->constants[i].name, described->constants[i].name) ||
            complete->constants[i].value != described->constants[i].value)
            return false;
    return true;
}

/* A type that is aligned beyond what its numbers need has such a member, which may be any whose offset allows. */
static uint32_t possible_alignment(const tw_type *type, const tw_field *field, uint32_t offset) {
    uint32_t strictest = tw_record_of(type)->alignment;
    bool unusual = type->alignment || strictest > sizeof(uint64_t);
    return TW_MAX(unusual ? TW_MIN(strictest, offset & -offset) : 1, field_alignment(type, field));
}

uint32_t tw_layout_first_unexplained(const tw_type_record *record) {
    const tw_type *type = &record->type;
    if (!record->padding) return type->size;
    /* The fields may be listed in any order, so look for the next one by its place. */
    for (uint32_t end_bit = 0;;) {
        uint32_t next = UINT32_MAX, end = (end_bit + 7) / 8;
        for (uint32_t i = 0; i < type->field_count; i++)
            if (bits_of(type, i).begin >= end_bit &&
                (next == UINT32_MAX || bits_of(type, i).begin < bits_of(type, next).begin))
                next = i;
        if (next == UINT32_MAX) return TW_ROUND_UP(end, record->alignment) < type->size ? end : type->size;
        uint32_t begin = bits_of(type, next).begin / 8;
        if (begin > TW_ROUND_UP(end, possible_alignment(type, &type->fields[next], begin))) return end;
        end_bit = bits_of(type, next).end;
    }
}
