/* Describes the method table as an OpenRPC document, with JSON Schema for the types. What OpenRPC has no word for
 * (topics, roles, what a batch refuses) is in members that start with "x-". */
#include <string.h>
#include <tickwire/codec.h>

#include "rpc/table.h"

static tw_value *text_value(tw_value *container, tw_type_text text) {
    return tw_value_string_sized(tw_value_document(container), text.start, text.length);
}

static void put_summary(tw_value *map, const char *key, const char *summary) {
    if (summary && *summary) tw_value_put_string(map, key, summary);
}

static void describe_builtin(tw_type_text type, tw_value *schema) {
    if (tw_type_text_is(type, "bool")) {
        tw_value_put_string(schema, "type", "boolean");
    } else if (tw_type_text_is(type, "int") || tw_type_text_is(type, "uint")) {
        tw_value_put_string(schema, "type", "integer");
    } else if (tw_type_text_is(type, "true")) {
        tw_value_put_bool(schema, "const", true);
    } else if (tw_type_text_is(type, "binary")) {
        tw_value_put_string(schema, "type", "string");
        tw_value_put_string(schema, "contentEncoding", "base64");
    } else if (!tw_type_text_is(type, "any")) {
        tw_value_put(schema, "type", text_value(schema, type));
    }
}

static void describe_alternative(const tw_method_table *table, tw_type_text type, tw_value *schema) {
    if (tw_type_text_strip(&type, "[]")) {
        tw_value_put_string(schema, "type", "array");
        describe_alternative(table, type, tw_value_put_map(schema, "items"));
    } else if (tw_type_text_strip(&type, "{}")) {
        tw_value_put_string(schema, "type", "object");
        describe_alternative(table, type, tw_value_put_map(schema, "additionalProperties"));
    } else if (tw_type_text_unquote(&type)) {
        tw_value_put(schema, "const", text_value(schema, type));
    } else if (tw_method_table_find_shape(table, type)) {
        tw_document *document = tw_value_document(schema);
        tw_value_put(schema, "$ref",
                     tw_value_format(document, "#/components/schemas/%.*s", (int)type.length, type.start));
    } else {
        describe_builtin(type, schema);
    }
}

static void describe_type(const tw_method_table *table, const char *type, tw_value *schema) {
    tw_value *alternatives = strchr(type, '|') ? tw_value_put_array(schema, "anyOf") : NULL;
    tw_type_text rest = tw_type_text_of(type), one;
    while (tw_type_text_next(&rest, &one)) {
        describe_alternative(table, one, alternatives ? tw_value_push_map(alternatives) : schema);
    }
}

static void put_bound(tw_value *schema, const char *key, double bound) {
    int64_t whole;
    tw_value *number = tw_value_f64(tw_value_document(schema), bound);
    if (tw_value_to_int(number, &whole)) tw_value_put_int(schema, key, whole);
    else tw_value_put(schema, key, number);
}

static void describe_member_type(const tw_method_table *table, const tw_member *member, tw_value *schema) {
    describe_type(table, member->type, schema);
    bool ranged = member->minimum != 0 || member->maximum != 0;
    if (ranged || strcmp(member->type, "uint") == 0) put_bound(schema, "minimum", member->minimum);
    if (ranged && member->maximum > member->minimum) put_bound(schema, "maximum", member->maximum);
}

static void describe_own_members(const tw_method_table *table, const tw_member *members, tw_value *schema) {
    tw_value_put_string(schema, "type", "object");
    tw_value *properties = tw_value_put_map(schema, "properties");
    tw_value *required = tw_value_put_array(schema, "required");
    for (const tw_member *member = members; member && member->name; member++) {
        if (tw_member_is_spread(member)) continue;
        tw_value *name = text_value(schema, tw_member_name(member));
        tw_value *property = tw_value_put_map(properties, tw_value_text(name));
        describe_member_type(table, member, property);
        put_summary(property, "description", member->summary);
        if (!tw_member_is_optional(member)) tw_value_push(required, name);
    }
}

static void describe_map(const tw_method_table *table, const tw_member *members, tw_value *schema) {
    tw_value *parts = NULL;
    size_t own = 0;
    for (const tw_member *member = members; member && member->name; member++) {
        own += !tw_member_is_spread(member);
        if (!tw_member_is_spread(member)) continue;
        if (!parts) parts = tw_value_put_array(schema, "allOf");
        describe_type(table, member->type, tw_value_push_map(parts));
    }
    if (own || !parts) describe_own_members(table, members, parts ? tw_value_push_map(parts) : schema);
}

static void describe_parameter(const tw_method_table *table, const tw_member *member, tw_value *parameter) {
    tw_value_put(parameter, "name", text_value(parameter, tw_member_name(member)));
    put_summary(parameter, "summary", member->summary);
    tw_value_put_bool(parameter, "required", !tw_member_is_optional(member));
    describe_member_type(table, member, tw_value_put_map(parameter, "schema"));
}

/* OpenRPC has the required ones first. */
static void describe_parameters(const tw_method_table *table, const tw_member_list *members, tw_value *owner) {
    tw_value *parameters = tw_value_put_array(owner, "params");
    for (size_t i = 0; i < members->count; i++) {
        if (!tw_member_is_optional(members->items[i]))
            describe_parameter(table, members->items[i], tw_value_push_map(parameters));
    }
    for (size_t i = 0; i < members->count; i++) {
        if (tw_member_is_optional(members->items[i]))
            describe_parameter(table, members->items[i], tw_value_push_map(parameters));
    }
}

static void describe_example(const char *json, tw_value *owner) {
    tw_value *given = tw_codec_decode(tw_value_document(owner), TW_ENCODING_JSON, json, strlen(json), 0, NULL);
    tw_value *example = tw_value_push_map(tw_value_put_array(owner, "examples"));
    tw_value_put_string(example, "name", "example");
    tw_value *parameters = tw_value_put_array(example, "params");
    for (size_t i = 0; i < tw_value_count(given); i++) {
        tw_value *parameter = tw_value_push_map(parameters);
        tw_value_put_string(parameter, "name", tw_value_key_at(given, i));
        tw_value_put(parameter, "value", tw_value_copy(tw_value_document(owner), tw_value_at(given, i)));
    }
}

static void describe_method(const tw_method_table *table, const tw_method *method, tw_value *out) {
    tw_value_put_string(out, "name", method->name);
    put_summary(out, "summary", method->summary);
    tw_value_put_string(out, "paramStructure", "by-name");
    tw_member_list parameters = tw_method_table_parameters(table, method, NULL);
    describe_parameters(table, &parameters, out);
    tw_value *result = tw_value_put_map(out, "result");
    tw_value_put_string(result, "name", "result");
    describe_map(table, method->result, tw_value_put_map(result, "schema"));
    if (method->example) describe_example(method->example, out);
    tw_value_put_string(out, "x-role", method->flags & (TW_METHOD_CONTROLS | TW_METHOD_EDITS) ? "control" : "observe");
    tw_value_put_bool(out, "x-batch", !(method->flags & TW_METHOD_STEPS));
}

static void describe_topic(const tw_method_table *table, const tw_topic *topic, tw_value *out) {
    tw_value_put_string(out, "name", topic->name);
    put_summary(out, "summary", topic->summary);
    tw_member_list parameters = {0};
    tw_method_table_spread(table, topic->params, &parameters);
    describe_parameters(table, &parameters, out);
    describe_type(table, topic->data, tw_value_put_map(out, "data"));
}

tw_value *tw_method_table_describe(const tw_method_table *table, tw_document *document) {
    tw_value *root = tw_value_map(document);
    tw_value_put_string(root, "openrpc", "1.3.2");
    tw_value *info = tw_value_put_map(root, "info");
    tw_value_put_string(info, "title", "Tickwire inspection protocol");
    tw_value_put_string(info, "version", TW_RELEASE);

    tw_value *methods = tw_value_put_array(root, "methods");
    for (const tw_method *const *row = table->methods; *row; row++)
        describe_method(table, *row, tw_value_push_map(methods));
    tw_value *topics = tw_value_put_array(root, "x-topics");
    for (const tw_topic *const *row = table->topics; *row; row++)
        describe_topic(table, *row, tw_value_push_map(topics));

    tw_value *schemas = tw_value_put_map(tw_value_put_map(root, "components"), "schemas");
    for (const tw_shape *const *row = table->shapes; *row; row++) {
        tw_value *schema = tw_value_put_map(schemas, (*row)->name);
        put_summary(schema, "description", (*row)->summary);
        if ((*row)->members) describe_map(table, (*row)->members, schema);
        else describe_type(table, (*row)->type, schema);
    }
    return root;
}
