/* component.list and component.define. */
#include "loop/stage.h"
#include "methods/methods.h"
#include "methods/page.h"
#include "values/lookup.h"
#include "values/schema.h"

static void list_components(tw_call *call) {
    tw_world *world = tw_call_world(call);
    tw_page page;
    if (!tw_page_begin(&page, call, "components")) return;
    const tw_type *type;
    for (uint32_t index = 0; (type = tw_type_at(world, index)); index++) {
        tw_value *item = tw_type_is_component(type) ? tw_page_next(&page) : NULL;
        if (item) tw_schema_describe(world, type, item);
    }
    tw_page_end(&page);
}

static void define_component(tw_call *call) {
    tw_world *world = tw_call_world(call);
    const char *name = tw_value_get_text(call->params, "name", "");
    if (tw_type_find(world, name)) {
        tw_call_fail(call, TW_FAULT_CONFLICT, "there is a type '%s' already", name);
        return;
    }
    if (!tw_schema_check_groups(&call->problem, world, NULL, call->params)) return;
    const tw_type *type = tw_schema_define(&call->problem, world, NULL, call->params);
    if (type && tw_schema_join_groups(&call->problem, world, call->params))
        tw_schema_describe(world, type, call->result);
}

static const tw_method methods[] = {
    {.name = "component.list",
     .summary = "Lists the component types, in the order of their registration.",
     .flags = TW_METHOD_FORKS,
     .params = TW_MEMBERS({"...", "Page"}),
     .result = TW_MEMBERS({"components", "Component[]"}, {"...", "Paged"}),
     .handle = list_components},
    {.name = "component.define",
     .summary = "Defines a type at run time, laid out as C would.",
     .flags = TW_METHOD_EDITS,
     .params = TW_MEMBERS({"...", "Definition"}),
     .result = TW_MEMBERS({"...", "Component"}),
     .example = "{\"name\": \"Fuel\", \"fields\": [{\"name\": \"litres\", \"type\": \"f32\"}]}",
     .handle = define_component},
    {0},
};

static const tw_shape shapes[] = {
    {"Kind", "A struct or an enum is no component, only the type of a field.",
     .type = "'data'|'tag'|'buffer'|'shared'|'chunk'|'struct'|'enum'"},
    {"Constant", "One value of an enum.", TW_MEMBERS({"name", "string"}, {"value", "int"})},
    {"Field", "A field of a type.",
     TW_MEMBERS(
         {"name", "string"},
         {"type", "string",
          "`bool`, `i8` to `i64`, `u8` to `u64`, `f32`, `f64`, `entity`, `string`, `enum` or `struct`."},
         {"offset", "uint", "From the start of the struct that has it."}, {"size", "uint", "Of the whole field."},
         {"count", "uint", "Above 1 it is an array; for a string, its bytes with the final NUL."},
         {"shape?", "uint[]", "Of an array of arrays: its lengths, which multiply to `count`."},
         {"bits?", "uint", "Of a bit-field."}, {"first_bit?", "uint", "Where those begin within its bytes."},
         {"flags?", "bool", "Its enum's values combine, as in `FIRE|ICE`."},
         {"type_name?", "string", "Of an enum or a struct."}, {"values?", "Constant[]"}, {"fields?", "Field[]"})},
    {"Component", "A type, with its layout.",
     TW_MEMBERS({"id", "uint"}, {"name", "string"}, {"kind", "Kind"},
                {"size", "uint", "Of a value, or of a buffer's element."}, {"align", "uint"},
                {"padding", "uint", "The bytes that no field covers."}, {"fields", "Field[]"}, {"enableable", "bool"},
                {"cleanup", "bool"}, {"track_rows", "bool"}, {"runtime", "bool", "It is not from the module's setup."},
                {"heap_only?", "bool"}, {"flags?", "bool", "It is an enum that was declared as flags."},
                {"inline_capacity", "uint"}, {"write_groups", "string[]", "The types in whose write groups it is."})},
    {"FieldDefinition", "A field of a type to be defined.",
     TW_MEMBERS(
         {"name", "string"},
         {"type", "string",
          "`bool`, `i8` to `i64`, `u8` to `u64`, `f32`, `f64`, `entity`, `string`, or the name of a struct or "
          "an enum."},
         {"count?", "uint", "An array's length, or a string's bytes with the final NUL."},
         {"shape?", "uint[]", "In place of `count`: the lengths of an array of arrays."},
         {"bits?", "uint", "Makes it a bit-field.", 1, 64}, {"first_bit?", "uint", "Where its bits begin.", 0, 63},
         {"offset?", "uint", "Given for every field or for none. Without it they lie as in C.", 0, TW_MAX_TYPE_SIZE},
         {"size?", "uint", "The bytes that hold an enum's bit-field.", 1, TW_MAX_TYPE_SIZE})},
    {"Definition", "A type to be defined.",
     TW_MEMBERS({"name", "string", "Letters, digits and underscores."}, {"kind?", "Kind", "`data` by default."},
                {"fields?", "FieldDefinition[]"}, {"values?", "Constant[]", "Of an enum."},
                {"size?", "uint", "An enum's bytes, 4 by default; or those of a type whose fields have offsets.", 1,
                 TW_MAX_TYPE_SIZE},
                {"align?", "uint", "An alignment that is stricter than its fields'.", 1, TW_MAX_ALIGNMENT},
                {"flags?", "bool", "An enum's values are bits that combine."},
                {"heap_only?", "bool", "A buffer keeps no elements within the chunk."},
                {"enableable?", "bool", "Each entity can turn it off."},
                {"cleanup?", "bool", "It outlives its entity, until it is removed."},
                {"track_rows?", "bool", "Keep a version for each row."},
                {"inline_capacity?", "uint", "A buffer's elements within the chunk.", 0, TW_MAX_TYPE_SIZE},
                {"write_groups?", "string[]", "The types whose write groups it joins."})},
    {0},
};

const tw_method_slice tw_type_methods = {.methods = methods, .shapes = shapes};
