/* Describes a world's types to clients, and makes types from their descriptions. */
#include "values/schema.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <tickwire/migration.h>

#include "base/nearest.h"
#include "values/lookup.h"

static const char *const kind_names[] = {
    [TW_KIND_DATA] = "data",   [TW_KIND_TAG] = "tag",       [TW_KIND_BUFFER] = "buffer", [TW_KIND_SHARED] = "shared",
    [TW_KIND_CHUNK] = "chunk", [TW_KIND_STRUCT] = "struct", [TW_KIND_ENUM] = "enum",
};

static const char *const field_names[] = {
    [TW_FIELD_BOOL] = "bool",     [TW_FIELD_I8] = "i8",   [TW_FIELD_I16] = "i16", [TW_FIELD_I32] = "i32",
    [TW_FIELD_I64] = "i64",       [TW_FIELD_U8] = "u8",   [TW_FIELD_U16] = "u16", [TW_FIELD_U32] = "u32",
    [TW_FIELD_U64] = "u64",       [TW_FIELD_F32] = "f32", [TW_FIELD_F64] = "f64", [TW_FIELD_ENTITY] = "entity",
    [TW_FIELD_STRING] = "string",
};

static const struct {
    const char *name;
    tw_type_flag flag;
    bool optional; /* In a Component. */
} flag_names[] = {{"enableable", TW_ENABLEABLE},
                  {"cleanup", TW_CLEANUP},
                  {"track_rows", TW_TRACK_ROWS},
                  {"heap_only", TW_HEAP_ONLY, true},
                  {"flags", TW_BIT_FLAGS, true}};

#define LENGTH(array) (sizeof(array) / sizeof *(array))

const char *tw_field_type_name(tw_field_kind kind, const tw_type *nested) {
    return kind == TW_FIELD_NESTED ? nested->name : field_names[kind];
}

static void describe_constants(const tw_type *type, tw_value *map) {
    tw_value *list = tw_value_put_array(map, "values");
    for (uint32_t i = 0; i < type->constant_count; i++) {
        tw_value *item = tw_value_push_map(list);
        tw_value_put_string(item, "name", type->constants[i].name);
        tw_value_put_int(item, "value", type->constants[i].value);
    }
}

static void describe_form(tw_field_form form, tw_value *map) {
    tw_value *shape = form.lengths[0] ? tw_value_put_array(map, "shape") : NULL;
    for (int i = 0; i < TW_MAX_DIMENSIONS && form.lengths[i]; i++) tw_value_push_uint(shape, form.lengths[i]);
    if (!form.bit_count) return;
    tw_value_put_uint(map, "bits", form.bit_count);
    tw_value_put_uint(map, "first_bit", form.first_bit);
}

static void describe_fields(const tw_type *type, tw_value *map) {
    tw_value *list = tw_value_put_array(map, "fields");
    for (const tw_field *field = type->fields; list && field != type->fields + type->field_count; field++) {
        bool nested = field->kind == TW_FIELD_NESTED, is_enum = nested && field->type->kind == TW_KIND_ENUM;
        tw_value *item = tw_value_push_map(list);
        tw_value_put_string(item, "name", field->name);
        tw_value_put_string(item, "type", is_enum ? "enum" : nested ? "struct" : field_names[field->kind]);
        tw_value_put_uint(item, "offset", field->offset);
        tw_value_put_uint(item, "size", field->size);
        tw_value_put_uint(item, "count", field->count);
        describe_form(tw_type_form(type, (uint32_t)(field - type->fields)), item);
        if (nested) tw_value_put_string(item, "type_name", field->type->name);
        if (tw_type_is_flags(field->type)) tw_value_put_bool(item, "flags", true);
        if (is_enum) describe_constants(field->type, item);
        else if (nested) describe_fields(field->type, item);
    }
}

static void describe_groups(const tw_type_info *info, tw_value *map) {
    tw_value *groups = tw_value_put_array(map, "write_groups");
    for (uint32_t i = 0; i < info->write_group_count; i++) tw_value_push_string(groups, info->write_groups[i]->name);
}

void tw_schema_describe(const tw_world *world, const tw_type *type, tw_value *map) {
    tw_type_info info = tw_type_inspect(world, type);
    tw_value_put_uint(map, "id", info.id);
    tw_value_put_string(map, "name", type->name);
    tw_value_put_string(map, "kind", kind_names[type->kind]);
    tw_value_put_uint(map, "size", type->size);
    tw_value_put_uint(map, "align", info.alignment);
    tw_value_put_uint(map, "padding", info.padding);
    describe_fields(type, map);
    for (size_t i = 0; i < LENGTH(flag_names); i++)
        if (type->flags & flag_names[i].flag || !flag_names[i].optional)
            tw_value_put_bool(map, flag_names[i].name, type->flags & flag_names[i].flag);
    tw_value_put_bool(map, "runtime", !info.from_setup && !info.built_in);
    tw_value_put_uint(map, "inline_capacity", type->inline_capacity);
    describe_groups(&info, map);
}

static uint32_t round_up(uint32_t size, uint32_t multiple) { return (size + multiple - 1) / multiple * multiple; }

/* Whether a definition without offsets would put its fields where they are. */
static bool has_plain_layout(const tw_world *world, const tw_type *type) {
    uint32_t end = 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_field *field = &type->fields[i];
        uint32_t alignment = field->type ? tw_type_inspect(world, field->type).alignment : field->size / field->count;
        if (tw_type_form(type, i).bit_count || field->offset != round_up(end, alignment)) return false;
        end = field->offset + field->size;
    }
    return !type->field_count || type->size == round_up(end, tw_type_inspect(world, type).alignment);
}

static void define_field(const tw_type *type, uint32_t index, bool placed, tw_value *map) {
    const tw_field *field = &type->fields[index];
    tw_field_form form = tw_type_form(type, index);
    tw_value_put_string(map, "name", field->name);
    tw_value_put_string(map, "type", tw_field_type_name(field->kind, field->type));
    if (!form.lengths[0] && (field->count > 1 || field->kind == TW_FIELD_STRING))
        tw_value_put_uint(map, "count", field->count);
    describe_form(form, map);
    if (placed) tw_value_put_uint(map, "offset", field->offset);
    if (form.bit_count && field->type) tw_value_put_uint(map, "size", field->size);
}

void tw_schema_write_definition(const tw_world *world, const tw_type *type, tw_value *map) {
    tw_value_put_string(map, "name", type->name);
    tw_value_put_string(map, "kind", kind_names[type->kind]);
    if (type->kind == TW_KIND_ENUM) {
        tw_value_put_uint(map, "size", type->size);
        describe_constants(type, map);
    }
    bool placed = !has_plain_layout(world, type);
    if (placed) tw_value_put_uint(map, "size", type->size);
    if (type->alignment) tw_value_put_uint(map, "align", type->alignment);
    tw_value *fields = type->field_count ? tw_value_put_array(map, "fields") : NULL;
    for (uint32_t i = 0; i < type->field_count; i++) define_field(type, i, placed, tw_value_push_map(fields));
    for (size_t i = 0; i < LENGTH(flag_names); i++)
        if (type->flags & flag_names[i].flag) tw_value_put_bool(map, flag_names[i].name, true);
    if (type->kind == TW_KIND_BUFFER) tw_value_put_uint(map, "inline_capacity", type->inline_capacity);
    tw_type_info info = tw_type_inspect(world, type);
    if (info.write_group_count) describe_groups(&info, map);
}

static bool check_key(tw_problem *problem, const tw_key *keys, const char *name, const tw_value *value) {
    tw_nearest nearest = {.wanted = name};
    const tw_key *key = keys;
    while (key->name && strcmp(key->name, name) != 0) key++;
    uint64_t count;
    if (!key->name) {
        for (key = keys; key->name; key++) tw_nearest_offer(&nearest, key->name);
        tw_problem_fail(problem, TW_FAULT_INVALID, "unknown key '%.128s'%s", name, tw_nearest_hint(&nearest));
    } else if (key->kind == TW_VALUE_INT) {
        if (tw_value_to_uint(value, &count) && count <= UINT32_MAX) return true;
        tw_problem_fail(problem, TW_FAULT_INVALID, "'%s' must be a whole number from 0 to %u", name, UINT32_MAX);
    } else {
        if (key->kind == TW_VALUE_NULL || key->kind == tw_value_kind_of(value)) return true;
        tw_problem_fail(problem, TW_FAULT_INVALID, "'%s' must be %s, not %s", name, tw_value_kind_name(key->kind),
                        tw_value_kind_name(tw_value_kind_of(value)));
    }
    return tw_problem_locate(problem, "", name);
}

bool tw_schema_check_map(tw_problem *problem, const tw_value *map, const tw_key *keys) {
    if (tw_value_kind_of(map) != TW_VALUE_MAP)
        return tw_problem_fail(problem, TW_FAULT_INVALID, "expected a map, not %s",
                               tw_value_kind_name(tw_value_kind_of(map)));
    for (size_t i = 0; i < tw_value_count(map); i++)
        if (!check_key(problem, keys, tw_value_key_at(map, i), tw_value_at(map, i))) return false;
    for (const tw_key *key = keys; key->name; key++) {
        if (!key->required || tw_value_get(map, key->name)) continue;
        return tw_problem_fail(problem, TW_FAULT_INVALID, "'%s' is missing", key->name);
    }
    return true;
}

/* The position of a name in a list, or -1, with each name offered as the nearest. */
static int find_name(const char *const *names, size_t count, tw_nearest *nearest) {
    for (size_t i = 0; i < count; i++) {
        if (!names[i]) continue;
        if (strcmp(names[i], nearest->wanted) == 0) return (int)i;
        tw_nearest_offer(nearest, names[i]);
    }
    return -1;
}

static const tw_type *find_in_either(const tw_world *world, const tw_world *others, const char *name) {
    const tw_type *type = tw_migration_find_type(world, name);
    return type || !others ? type : tw_migration_find_type(others, name);
}

/* Also gives the count that the shape makes, or 0 without one. */
static bool read_form(tw_problem *problem, const tw_value *map, tw_field_form *form, uint64_t *count) {
    const tw_value *shape = tw_value_get(map, "shape");
    uint64_t bits = tw_value_get_uint(map, "bits", 0), first_bit = tw_value_get_uint(map, "first_bit", 0);
    if (bits > 64 || first_bit > 63 || (!bits && tw_value_get(map, "bits")))
        return tw_problem_fail(problem, TW_FAULT_INVALID, "'bits' must be from 1 to 64, and 'first_bit' below 64");
    *form = (tw_field_form){.first_bit = (uint8_t)first_bit, .bit_count = (uint8_t)bits};
    *count = shape != NULL;
    bool sound = !shape || (tw_value_count(shape) >= 1 && tw_value_count(shape) <= TW_MAX_DIMENSIONS);
    for (size_t i = 0; sound && i < tw_value_count(shape); i++) {
        uint64_t length = 0;
        sound = tw_value_to_uint(tw_value_at(shape, i), &length) && length && length <= TW_MAX_TYPE_SIZE / *count;
        form->lengths[i] = (uint32_t)length;
        *count *= length;
    }
    return sound ||
           tw_problem_fail(problem, TW_FAULT_INVALID, "'shape' must be 1 to %d lengths, with a product from 1 to %d",
                           TW_MAX_DIMENSIONS, TW_MAX_TYPE_SIZE);
}

static bool read_field(tw_problem *problem, const tw_world *world, const tw_world *others, const tw_value *map,
                       tw_field *field, tw_field_form *form) {
    static const tw_key keys[] = {
        {"name", TW_VALUE_STRING, true},  {"type", TW_VALUE_STRING, true}, {"count", TW_VALUE_INT, false},
        {"shape", TW_VALUE_ARRAY, false}, {"bits", TW_VALUE_INT, false},   {"first_bit", TW_VALUE_INT, false},
        {"offset", TW_VALUE_INT, false},  {"size", TW_VALUE_INT, false},   {0}};
    uint64_t count = 0;
    if (!tw_schema_check_map(problem, map, keys) || !read_form(problem, map, form, &count)) return false;
    if (count && tw_value_get_uint(map, "count", count) != count)
        return tw_problem_fail(problem, TW_FAULT_INVALID, "'count' must be the product of 'shape', or be left out");
    tw_nearest nearest = {.wanted = tw_value_get_text(map, "type", "")};
    int kind = find_name(field_names, LENGTH(field_names), &nearest);
    *field = (tw_field){.name = tw_value_get_text(map, "name", ""),
                        .kind = kind < 0 ? TW_FIELD_NESTED : (tw_field_kind)kind,
                        .type = kind < 0 ? find_in_either(world, others, nearest.wanted) : NULL,
                        .offset = (uint32_t)tw_value_get_uint(map, "offset", 0),
                        .size = (uint32_t)tw_value_get_uint(map, "size", 0),
                        .count = (uint32_t)tw_value_get_uint(map, "count", count ? count : kind != TW_FIELD_STRING)};
    if (kind < 0 && !field->type)
        tw_problem_fail(problem, TW_FAULT_INVALID, "there is no field type '%.128s'%s", nearest.wanted,
                        tw_nearest_hint(&nearest));
    else if (!field->count || field->count > TW_MAX_TYPE_SIZE)
        tw_problem_fail(problem, TW_FAULT_INVALID, "the field '%.128s' needs a count from 1 to %d%s", field->name,
                        TW_MAX_TYPE_SIZE, kind == TW_FIELD_STRING ? ": its bytes, the final NUL included" : "");
    return !problem->fault;
}

static bool read_constant(tw_problem *problem, const tw_value *map, tw_constant *constant) {
    static const tw_key keys[] = {{"name", TW_VALUE_STRING, true}, {"value", TW_VALUE_NULL, true}, {0}};
    if (!tw_schema_check_map(problem, map, keys)) return false;
    constant->name = tw_value_get_text(map, "name", "");
    if (!tw_value_to_int(tw_value_get(map, "value"), &constant->value))
        tw_problem_fail(problem, TW_FAULT_INVALID, "'value' must be an integer");
    return !problem->fault;
}

/* The constants must all fit the enum's bytes, as signed numbers or else as unsigned ones. */
static bool check_constants(tw_problem *problem, const tw_type *type) {
    uint32_t size = type->size ? type->size : sizeof(int32_t);
    if (size >= sizeof(int64_t) || !type->constant_count) return true;
    int64_t low = 0, high = 0, half = INT64_C(1) << (size * 8 - 1);
    for (uint32_t i = 0; i < type->constant_count; i++) {
        if (type->constants[i].value < low) low = type->constants[i].value;
        if (type->constants[i].value > high) high = type->constants[i].value;
    }
    if (low >= -half && high < (low ? half : half * 2)) return true;
    return tw_problem_fail(problem, TW_FAULT_INVALID,
                           "values from %" PRId64 " to %" PRId64 " do not fit an enum of size %u", low, high, size);
}

/* Types' and fields' names are keys of maps, and JavaScript's decoders refuse or lose this one. */
static bool check_name(tw_problem *problem, const char *name) {
    if (strcmp(name, "__proto__") == 0) tw_problem_fail(problem, TW_FAULT_INVALID, "the name '%s' is reserved", name);
    return !problem->fault;
}

static const tw_type *fail_at(tw_problem *problem, const char *list, size_t index) {
    char path[48];
    snprintf(path, sizeof path, "%s[%zu]", list, index);
    tw_problem_locate(problem, "", path);
    return NULL;
}

const tw_type *tw_schema_define(tw_problem *problem, tw_world *world, const tw_world *others,
                                const tw_value *definition) {
    tw_nearest nearest = {.wanted = tw_value_get_text(definition, "kind", "data")};
    int kind = find_name(kind_names, LENGTH(kind_names), &nearest);
    const tw_value *field_list = tw_value_get(definition, "fields"), *value_list = tw_value_get(definition, "values");
    if (kind < 0)
        tw_problem_fail(problem, TW_FAULT_INVALID, "there is no kind '%.128s'%s", nearest.wanted,
                        tw_nearest_hint(&nearest));
    if (tw_value_count(field_list) > TW_MAX_FIELDS || tw_value_count(value_list) > TW_MAX_FIELDS)
        tw_problem_fail(problem, TW_FAULT_LIMIT, "a type may have %d fields or values", TW_MAX_FIELDS);
    size_t placed = 0;
    for (size_t i = 0; i < tw_value_count(field_list); i++)
        placed += tw_value_get(tw_value_at(field_list, i), "offset") != NULL;
    if (kind != TW_KIND_ENUM && (value_list || (tw_value_get(definition, "size") && !placed)))
        tw_problem_fail(problem, TW_FAULT_INVALID,
                        "only an enum takes 'values' and 'size', unless each field has an 'offset'");
    if (placed && (placed < tw_value_count(field_list) || !tw_value_get_uint(definition, "size", 0)))
        tw_problem_fail(problem, TW_FAULT_INVALID, "with an 'offset', each field needs one, and the type a 'size'");
    if (problem->fault) return NULL;

    tw_field fields[TW_MAX_FIELDS];
    tw_field_form forms[TW_MAX_FIELDS];
    tw_constant constants[TW_MAX_FIELDS];
    tw_type type = {.name = tw_value_get_text(definition, "name", ""),
                    .kind = (tw_kind)kind,
                    .flags = TW_EXTENDED,
                    .size = (uint32_t)tw_value_get_uint(definition, "size", 0),
                    .inline_capacity = (uint32_t)tw_value_get_uint(definition, "inline_capacity", 0),
                    .fields = fields,
                    .field_count = (uint32_t)tw_value_count(field_list),
                    .constants = constants,
                    .constant_count = (uint32_t)tw_value_count(value_list),
                    .forms = forms,
                    .alignment = (uint32_t)tw_value_get_uint(definition, "align", 0)};
    for (size_t i = 0; i < LENGTH(flag_names); i++)
        if (tw_value_get_bool(definition, flag_names[i].name, false)) type.flags |= flag_names[i].flag;
    for (size_t i = 0; i < type.field_count; i++)
        if (!read_field(problem, world, others, tw_value_at(field_list, i), &fields[i], &forms[i]) ||
            !check_name(problem, fields[i].name))
            return fail_at(problem, "fields", i);
    for (size_t i = 0; i < type.constant_count; i++)
        if (!read_constant(problem, tw_value_at(value_list, i), &constants[i])) return fail_at(problem, "values", i);
    if (!check_name(problem, type.name) || !check_constants(problem, &type)) return NULL;
    const tw_type *registered = tw_type_register(world, &type);
    if (registered) return registered;
    tw_problem_fail_world(problem, world);
    char prefix[TW_MAX_NAME + 16];
    snprintf(prefix, sizeof prefix, "type '%.*s': ", TW_MAX_NAME, type.name);
    if (!strstr(problem->message, type.name)) tw_problem_locate(problem, prefix, "");
    return NULL;
}

bool tw_schema_check_groups(tw_problem *problem, const tw_world *world, const tw_world *others,
                            const tw_value *definition) {
    const tw_value *groups = tw_value_get(definition, "write_groups");
    const char *kind = tw_value_get_text(definition, "kind", "data");
    for (size_t i = 0; i < tw_value_count(groups) && !problem->fault; i++) {
        const char *name = tw_value_text(tw_value_at(groups, i));
        if (!name) tw_problem_fail(problem, TW_FAULT_INVALID, "'write_groups' must be a list of names");
        else if (strcmp(kind, "struct") == 0 || strcmp(kind, "enum") == 0)
            tw_problem_fail(problem, TW_FAULT_INVALID, "only a component can be in a write group");
        else if (strcmp(name, tw_value_get_text(definition, "name", "")) == 0)
            tw_problem_fail(problem, TW_FAULT_INVALID, "'%.128s' cannot be in its own write group", name);
        else tw_lookup_component(problem, others && tw_type_find(others, name) ? others : world, name);
    }
    return !problem->fault;
}

bool tw_schema_join_groups(tw_problem *problem, tw_world *world, const tw_value *definition) {
    const tw_type *member = tw_type_find(world, tw_value_get_text(definition, "name", ""));
    const tw_value *groups = tw_value_get(definition, "write_groups");
    for (size_t i = 0; i < tw_value_count(groups); i++)
        if (tw_write_group_add(world, tw_type_find(world, tw_value_text(tw_value_at(groups, i))), member) != TW_OK)
            return tw_problem_fail_world(problem, world);
    return true;
}
