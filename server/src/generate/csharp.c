/* Prints a model for proto/csharp: a struct for each type, which reads and writes its own fields. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickwire/game_types.h>

#include "generate/scope.h"

/* With the contextual ones that cannot name a type. */
static const char KEYWORDS[] =
    " abstract as async await base bool break byte case catch char checked class const continue decimal default"
    " delegate do double dynamic else enum event explicit extension extern false file finally fixed float for foreach"
    " goto if implicit in int interface internal is lock long namespace new null object operator out override params"
    " partial private protected public readonly record ref required return sbyte scoped sealed short sizeof stackalloc"
    " static string struct switch this throw true try typeof uint ulong unchecked unsafe ushort using var virtual void"
    " volatile while __arglist __makeref __reftype __refvalue ";

#define OBJECT_MEMBERS " Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString"
static const char RESERVED_MEMBERS[] = OBJECT_MEMBERS " GameTypes value__ ";
/* Each type is also a member of GameTypes. */
static const char RESERVED_TYPES[] = OBJECT_MEMBERS
    " All Dictionary FieldKind GameField GameType GameTypes IBufferRow ICommandRow IComponentRow IEventRow IInputRow"
    " IRow RowReader RowRoles RowWriter ";

static const struct {
    const char *kind;   /* Of FieldKind. */
    const char *type;   /* The field's own. */
    const char *method; /* Of RowReader and RowWriter. */
    bool narrows;       /* The method's type is another. */
} kinds[] = {
    [TW_ROW_BOOL] = {"Bool", "bool", "Bool"},         [TW_ROW_I8] = {"I8", "sbyte", "Int64", true},
    [TW_ROW_I16] = {"I16", "short", "Int64", true},   [TW_ROW_I32] = {"I32", "int", "Int64", true},
    [TW_ROW_I64] = {"I64", "long", "Int64"},          [TW_ROW_U8] = {"U8", "byte", "UInt64", true},
    [TW_ROW_U16] = {"U16", "ushort", "UInt64", true}, [TW_ROW_U32] = {"U32", "uint", "UInt64", true},
    [TW_ROW_U64] = {"U64", "ulong", "UInt64"},        [TW_ROW_F32] = {"F32", "float", "Double", true},
    [TW_ROW_F64] = {"F64", "double", "Double"},       [TW_ROW_ENUM] = {"Enum", NULL, "Int64", true},
    [TW_ROW_ENTITY] = {"Entity", "ulong", "UInt64"},  [TW_ROW_STRING] = {"String", "string", "String"},
};

/* In the order of the bits of tw_game_role. */
static const char *const roles[] = {"Component", "Buffer", "Event", "Command", "Input"};

static const tw_path_style ITEM_FIELDS = {".Item", ""};

typedef struct printer {
    tw_model *model;
    tw_bytes *out;
    tw_scope *scope;
    tw_value *arrays; /* The name of the struct for each length of array, by that length in decimal. */
} printer;

static void print_roles(uint32_t mask, const char *before, const char *after, const char *separator, tw_bytes *out) {
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        if (!(mask >> i & 1)) continue;
        tw_bytes_format(out, "%s%s%s%s", before, roles[i], after, mask >> (i + 1) ? separator : "");
    }
}

static const char *name_element_type(const tw_struct_member *member) {
    return member->type ? member->type->spelling : kinds[member->kind].type;
}

static void print_enum(const printer *state, const tw_declaration *declaration) {
    const tw_type *type = declaration->source;
    tw_scope scope = {state->model->texts, " value__ ", KEYWORDS};
    if (type->flags & TW_BIT_FLAGS) tw_bytes_format(state->out, "\n    [global::System.Flags]");
    tw_bytes_format(state->out, "\n    public enum %s : %s\n    {\n", declaration->spelling,
                    kinds[tw_declaration_integer(declaration)].type);
    for (const tw_constant *constant = type->constants; constant < type->constants + type->constant_count; constant++) {
        tw_bytes_format(state->out, "        %s = %" PRId64 ",\n", tw_scope_take(&scope, "%s", constant->name),
                        constant->value);
    }
    tw_bytes_format(state->out, "    }\n");
}

static const char *name_array(const printer *state, uint32_t length) {
    char key[16];
    snprintf(key, sizeof key, "%u", length);
    if (!tw_value_get(state->arrays, key)) {
        tw_value_put_string(state->arrays, key, tw_scope_take(state->scope, "FixedArray%u", length));
    }
    return tw_value_get_text(state->arrays, key, "");
}

static void print_member(const printer *state, const tw_struct_member *member) {
    tw_bytes_format(state->out, "        public ");
    for (uint32_t i = 0; i < member->rank; i++)
        tw_bytes_format(state->out, "%s<", name_array(state, member->extents[i]));
    tw_bytes_format(state->out, "%s", name_element_type(member));
    for (uint32_t i = 0; i < member->rank; i++) tw_bytes_format(state->out, ">");
    tw_bytes_format(state->out, " %s;\n", member->spelling);
}

static void print_methods(const tw_declaration *declaration, tw_bytes *out) {
    const tw_row_field *fields = declaration->row->fields, *end = fields + declaration->row->field_count;
    tw_bytes_format(out, "%s        GameType IRow.Type => GameTypes.%s;\n", fields < end ? "\n" : "",
                    declaration->spelling);
    tw_bytes_format(out, "\n        void IRow.Read(ref RowReader row)\n        {\n");
    for (const tw_row_field *field = fields; field < end; field++) {
        tw_bytes_format(out, "            this.");
        const tw_struct_member *member = tw_declaration_print_path(declaration, field, ITEM_FIELDS, out);
        tw_bytes_format(out, " = ");
        if (kinds[field->kind].narrows) tw_bytes_format(out, "(%s)", name_element_type(member));
        tw_bytes_format(out, "row.Read%s();\n", kinds[field->kind].method);
    }
    tw_bytes_format(out, "        }\n\n        void IRow.Write(ref RowWriter row)\n        {\n");
    for (const tw_row_field *field = fields; field < end; field++) {
        tw_bytes_format(out, "            row.Write%s(%sthis.", kinds[field->kind].method,
                        field->kind == TW_ROW_ENUM ? "(long)" : "");
        tw_declaration_print_path(declaration, field, ITEM_FIELDS, out);
        tw_bytes_format(out, ");\n");
    }
    tw_bytes_format(out, "        }\n");
}

static void print_struct(const printer *state, tw_declaration *declaration) {
    /* A member cannot have the name of its struct. */
    tw_scope scope = {state->model->texts, RESERVED_MEMBERS, KEYWORDS};
    tw_scope_take(&scope, "%s", declaration->spelling + (*declaration->spelling == '@'));
    tw_scope_spell_members(&scope, declaration);

    tw_bytes_format(state->out, "\n    public partial struct %s%s", declaration->spelling,
                    declaration->roles ? " : " : "");
    print_roles(declaration->roles, "I", "Row", ", ", state->out);
    tw_bytes_format(state->out, "\n    {\n");
    for (uint32_t i = 0; i < declaration->member_count; i++) print_member(state, &declaration->members[i]);
    if (declaration->roles) print_methods(declaration, state->out);
    tw_bytes_format(state->out, "    }\n");
}

/* An array that lies within its struct, so that reading one allocates nothing. */
static void print_array(const char *name, uint32_t length, tw_bytes *out) {
    const char *outside = "                    default: throw new global::System.IndexOutOfRangeException();\n"
                          "                }\n            }\n";
    const char *opening = "            {\n                switch (index)\n                {\n";
    tw_bytes_format(out, "\n    public struct %s<T>\n    {\n", name);
    for (uint32_t i = 0; i < length; i++) tw_bytes_format(out, "        public T Item%u;\n", i);
    tw_bytes_format(out, "\n        public int Length => %u;\n", length);
    tw_bytes_format(out, "\n        public T this[int index]\n        {\n            get\n%s", opening);
    for (uint32_t i = 0; i < length; i++) tw_bytes_format(out, "                    case %u: return Item%u;\n", i, i);
    tw_bytes_format(out, "%s            set\n%s", outside, opening);
    for (uint32_t i = 0; i < length; i++) {
        tw_bytes_format(out, "                    case %u: Item%u = value; break;\n", i, i);
    }
    tw_bytes_format(out, "%s        }\n    }\n", outside);
}

static void print_field_description(const tw_declaration *declaration, const tw_row_field *field, tw_bytes *out) {
    tw_bytes_format(out, ",\n            new GameField(\"%s\", FieldKind.%s", field->name, kinds[field->kind].kind);
    if (field->kind == TW_ROW_ENUM) {
        const tw_type *type = tw_declaration_print_path(declaration, field, ITEM_FIELDS, NULL)->type->source;
        tw_bytes_format(out, ", new Dictionary<string, long> {");
        for (uint32_t i = 0; i < type->constant_count; i++) {
            tw_bytes_format(out, "%s [\"%s\"] = %" PRId64, i ? "," : "", type->constants[i].name,
                            type->constants[i].value);
        }
        tw_bytes_format(out, " }");
    }
    tw_bytes_format(out, ")");
}

static void print_descriptions(const tw_model *model, tw_bytes *out) {
    tw_bytes_format(out, "    public static class GameTypes\n    {\n");
    for (const tw_declaration *declaration = model->declarations; declaration; declaration = declaration->next) {
        const tw_row_type *row = declaration->row;
        if (!row) continue;
        tw_bytes_format(out, "        internal static readonly GameType %s = new GameType(\"%s\", ",
                        declaration->spelling, row->name);
        print_roles(declaration->roles, "RowRoles.", "", " | ", out);
        for (uint32_t i = 0; i < row->field_count; i++) print_field_description(declaration, &row->fields[i], out);
        tw_bytes_format(out, ");\n\n");
    }
    tw_bytes_format(out, "        /// <summary>For PlayerOptions.Types, which checks each welcome.</summary>\n"
                         "        public static readonly GameType[] All =\n        {\n");
    for (const tw_declaration *declaration = model->declarations; declaration; declaration = declaration->next) {
        if (declaration->row) tw_bytes_format(out, "            %s,\n", declaration->spelling);
    }
    tw_bytes_format(out, "        };\n    }\n");
}

void tw_model_print_csharp(tw_model *model, const char *space, tw_bytes *out) {
    tw_scope scope = {model->texts, RESERVED_TYPES, KEYWORDS};
    printer state = {model, out, &scope, tw_value_map(model->texts)};
    tw_scope_spell_declarations(&scope, model, "");
    tw_bytes_format(out,
                    "// <auto-generated>\n// " TW_GENERATED_NOTE "\n// </auto-generated>\n"
                    "#pragma warning disable 1591, 8981 // Names come from the module, without comments.\n"
                    "using System.Collections.Generic;\nusing Tickwire;\n\nnamespace %s%s\n{\n",
                    space ? space : tw_model_identifier(model, true), space ? "" : "Types");
    print_descriptions(model, out);
    for (tw_declaration *declaration = model->declarations; declaration; declaration = declaration->next) {
        if (tw_declaration_is_enum(declaration)) print_enum(&state, declaration);
        else print_struct(&state, declaration);
    }
    for (size_t i = 0; i < tw_value_count(state.arrays); i++) {
        uint32_t length = (uint32_t)strtoul(tw_value_key_at(state.arrays, i), NULL, 10);
        print_array(name_array(&state, length), length, out);
    }
    tw_bytes_format(out, "}\n");
}
