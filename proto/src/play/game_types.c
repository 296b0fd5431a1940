/* Matches the fields of a generated struct with those of a row, and copies values between them. */
#include "play/game_types.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "codec/formats.h"
#include "play/row.h"

/* The search starts at the field's own index, which is where it is unless the server has changed. */
static const tw_row_field *find_field(const tw_game_type *type, uint32_t index, const tw_row_type *sent) {
    const char *name = type->fields[index].name;
    bool in_place = index < sent->field_count && strcmp(sent->fields[index].name, name) == 0;
    return in_place ? &sent->fields[index] : tw_row_find(sent, name);
}

/* A string may be shorter on the server. An enum may have another size, but must not outgrow the struct's. */
static bool fits(const tw_game_field *expected, const tw_row_field *field) {
    bool varies = expected->kind == TW_ROW_STRING || expected->kind == TW_ROW_ENUM;
    return field && field->kind == expected->kind && (!varies || field->size <= expected->size);
}

static bool check_field(const char *type, const tw_game_field *expected, const tw_row_field *field,
                        tw_codec_error *error) {
    const char *name = expected->name;
    if (!field) return tw_codec_fail(error, "the server has no field %s.%s", type, name);
    if (field->kind != expected->kind) {
        return tw_codec_fail(error, "%s.%s is %s on the server and %s here", type, name,
                             tw_schema_kind_name(field->kind), tw_schema_kind_name(expected->kind));
    }
    if (!fits(expected, field)) {
        return tw_codec_fail(error, "%s.%s has %u bytes on the server and %u here", type, name, field->size,
                             expected->size);
    }
    for (const tw_game_constant *constant = expected->constants; constant && constant->name; constant++) {
        int64_t value;
        if (!tw_value_to_int(tw_value_get(field->values, constant->name), &value)) {
            return tw_codec_fail(error, "%s.%s has no value %s on the server", type, name, constant->name);
        }
        if (value == constant->value) continue;
        return tw_codec_fail(error, "%s of %s.%s is %" PRId64 " on the server and %" PRId64 " here", constant->name,
                             type, name, value, constant->value);
    }
    return true;
}

/* Passes if the type does not have that role. */
static bool check_role(const tw_game_type *type, tw_game_role role, const char *noun, const tw_row_type *sent,
                       tw_codec_error *error) {
    if (!(type->roles & role)) return true;
    if (!sent) return tw_codec_fail(error, "the game has no %s %s", noun, type->name);
    if ((sent->max_items > 0) != (role == TW_GAME_BUFFER)) {
        return tw_codec_fail(error, "%s is %s buffer on the server", type->name, sent->max_items ? "a" : "no");
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!check_field(type->name, &type->fields[i], find_field(type, i, sent), error)) return false;
    }
    return true;
}

bool tw_game_types_check(const tw_game_type *const *types, const tw_schema *schema, tw_codec_error *error) {
    for (; types && *types; types++) {
        const tw_game_type *type = *types;
        const tw_row_type *component = tw_schema_find(&schema->components, type->name);
        bool is_input = schema->input.name && strcmp(schema->input.name, type->name) == 0;
        bool matches =
            check_role(type, TW_GAME_COMPONENT, "component", component, error) &&
            check_role(type, TW_GAME_BUFFER, "buffer", component, error) &&
            check_role(type, TW_GAME_EVENT, "event", tw_schema_find(&schema->events, type->name), error) &&
            check_role(type, TW_GAME_COMMAND, "command", tw_schema_find(&schema->commands, type->name), error) &&
            check_role(type, TW_GAME_INPUT, "input", is_input ? &schema->input : NULL, error);
        if (!matches) return false;
    }
    return true;
}

static void read_member(const tw_game_field *expected, const tw_row_field *field, const uint8_t *row, uint8_t *member) {
    if (field->kind == TW_ROW_F32) {
        float number = (float)tw_row_get(field, row);
        memcpy(member, &number, sizeof number);
    } else if (field->kind == TW_ROW_F64) {
        double number = tw_row_get(field, row);
        memcpy(member, &number, sizeof number);
    } else if (field->kind == TW_ROW_BOOL) {
        *member = row[field->offset] != 0;
    } else if (field->kind == TW_ROW_STRING) {
        memset(member, 0, expected->size);
        memcpy(member, row + field->offset, field->size);
    } else {
        uint64_t bits = tw_row_read_bits(field, row);
        memcpy(member, &bits, expected->size);
    }
}

bool tw_game_type_read(const tw_game_type *type, const tw_row_type *sent, const void *row, void *value) {
    if (!type || !sent || !row || strcmp(type->name, sent->name) != 0) return false;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_row_field *field = find_field(type, i, sent);
        if (!fits(&type->fields[i], field)) return false;
        read_member(&type->fields[i], field, row, (uint8_t *)value + type->fields[i].offset);
    }
    return true;
}

static void write_default(const tw_row_field *field, uint8_t *row) {
    double nearest = fmin(fmax(0, field->low), field->high);
    bool is_float = field->kind == TW_ROW_F32 || field->kind == TW_ROW_F64;
    tw_row_set(field, row, is_float ? nearest : copysign(ceil(fabs(nearest)), nearest));
    int64_t first;
    if (field->kind != TW_ROW_ENUM || field->high != 0 || tw_row_has_constant(field, 0)) return;
    if (tw_value_to_int(tw_value_at(field->values, 0), &first)) memcpy(row + field->offset, &first, field->size);
}

/* False for a NaN that quantising would hide. */
static bool write_member(const tw_row_field *field, const uint8_t *member, uint8_t *row) {
    if (field->step > 0) return tw_row_quantize(field, member, 0, row, 0, 1) == 0;
    size_t size = field->kind == TW_ROW_STRING ? strnlen((const char *)member, field->size) : field->size;
    memcpy(row + field->offset, member, size);
    return true;
}

bool tw_game_type_write(const tw_game_type *type, const tw_row_type *sent, const void *value, void *row) {
    if (!type || !sent || !row || strcmp(type->name, sent->name) != 0) return false;
    memset(row, 0, sent->size);
    for (uint32_t i = 0; i < sent->field_count; i++) write_default(&sent->fields[i], row);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_row_field *field = find_field(type, i, sent);
        if (!fits(&type->fields[i], field)) return false;
        if (!write_member(field, (const uint8_t *)value + type->fields[i].offset, row)) return false;
    }
    tw_codec_error error;
    return tw_row_check(sent, (tw_play_span){row, sent->size}, &error);
}
