/* Prints a model as a header for <tickwire/game_types.h>, valid as C11 and as C++. Every name in it has a prefix, so a
 * program can include the module's own header too. */
#include <inttypes.h>
#include <tickwire/game_types.h>

#include "generate/scope.h"

/* The keywords of C and C++, and the lower-case names that compilers and standard headers define as macros. */
static const char RESERVED[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
    " co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue"
    " decltype default delete do double dynamic_cast else enum errno explicit export extern false float for friend goto"
    " if inline int linux long mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq private"
    " protected public register reinterpret_cast requires restrict return short signed sizeof static static_assert"
    " static_cast stderr stdin stdout struct switch template this thread_local throw true try typedef typeid typename"
    " typeof typeof_unqual union unix unsigned using virtual void volatile wchar_t while xor xor_eq NULL ";

static const char *const plain_types[] = {
    [TW_ROW_BOOL] = "bool",    [TW_ROW_I8] = "int8_t",  [TW_ROW_I16] = "int16_t",  [TW_ROW_I32] = "int32_t",
    [TW_ROW_I64] = "int64_t",  [TW_ROW_U8] = "uint8_t", [TW_ROW_U16] = "uint16_t", [TW_ROW_U32] = "uint32_t",
    [TW_ROW_U64] = "uint64_t", [TW_ROW_F32] = "float",  [TW_ROW_F64] = "double",   [TW_ROW_ENTITY] = "uint64_t",
    [TW_ROW_STRING] = "char",
};

static const char *const kind_constants[] = {
#define KIND(constant, name, size) #constant,
    TW_ROW_KINDS(KIND)
#undef KIND
};

/* In the order of the bits of tw_game_role. */
static const char *const roles[] = {"COMPONENT", "BUFFER", "EVENT", "COMMAND", "INPUT"};

static const tw_path_style BRACKETS = {"[", "]"};

typedef struct printer {
    tw_scope scope;
    tw_value *constants; /* The name of each enum's table, by its spelling. */
    tw_bytes *out;
    tw_bytes list; /* The addresses of the types so far. */
} printer;

static void print_integer(int64_t value, tw_bytes *out) {
    if (value == INT64_MIN) tw_bytes_format(out, "INT64_MIN");
    else tw_bytes_format(out, "%" PRId64, value);
}

static void print_enum(printer *state, const tw_declaration *declaration) {
    const tw_type *type = declaration->source;
    const tw_constant *end = type->constants + type->constant_count;
    tw_bytes *out = state->out;
    tw_bytes_format(out, "\ntypedef %s %s;\n", plain_types[tw_declaration_integer(declaration)], declaration->spelling);
    /* Macros, since an enumerator of C holds no more than an int. */
    for (const tw_constant *constant = type->constants; constant < end; constant++) {
        const char *name = tw_scope_take(&state->scope, "%s_%s", declaration->spelling, constant->name);
        tw_bytes_format(out, "#define %s ((%s)", name, declaration->spelling);
        print_integer(constant->value, out);
        tw_bytes_format(out, ")\n");
    }
    const char *table = tw_scope_take(&state->scope, "%s_constants", declaration->spelling);
    tw_value_put_string(state->constants, declaration->spelling, table);
    tw_bytes_format(out, "static const tw_game_constant %s[] = {", table);
    for (const tw_constant *constant = type->constants; constant < end; constant++) {
        tw_bytes_format(out, "{\"%s\", ", constant->name);
        print_integer(constant->value, out);
        tw_bytes_format(out, "}, ");
    }
    tw_bytes_format(out, "{NULL, 0}};\n");
}

static void print_struct(const printer *state, tw_declaration *declaration) {
    tw_bytes *out = state->out;
    tw_scope_spell_members(&(tw_scope){state->scope.texts, RESERVED}, declaration);
    tw_bytes_format(out, "\ntypedef struct %s {\n", declaration->spelling);
    for (uint32_t i = 0; i < declaration->member_count; i++) {
        const tw_struct_member *member = &declaration->members[i];
        tw_bytes_format(out, "    %s %s", member->type ? member->type->spelling : plain_types[member->kind],
                        member->spelling);
        for (uint32_t dimension = 0; dimension < member->rank; dimension++) {
            tw_bytes_format(out, "[%u]", member->extents[dimension]);
        }
        if (!member->type && member->kind == TW_ROW_STRING) tw_bytes_format(out, "[%u]", member->size);
        tw_bytes_format(out, ";\n");
    }
    tw_bytes_format(out, "} %s;\n", declaration->spelling);
}

static const char *print_fields(printer *state, const tw_declaration *declaration) {
    const tw_row_type *row = declaration->row;
    const char *table = tw_scope_take(&state->scope, "%s_fields", declaration->spelling);
    tw_bytes_format(state->out, "static const tw_game_field %s[] = {\n", table);
    for (const tw_row_field *field = row->fields; field < row->fields + row->field_count; field++) {
        tw_bytes_format(state->out, "    {\"%s\", %s, TW_GAME_MEMBER(%s, ", field->name, kind_constants[field->kind],
                        declaration->spelling);
        const tw_struct_member *member = tw_declaration_print_path(declaration, field, BRACKETS, state->out);
        tw_bytes_format(state->out, "), %s},\n",
                        member->type ? tw_value_get_text(state->constants, member->type->spelling, "") : "NULL");
    }
    tw_bytes_format(state->out, "};\n");
    return table;
}

static void print_description(printer *state, const tw_declaration *declaration) {
    tw_bytes *out = state->out;
    bool is_tag = !declaration->member_count;
    const char *fields = is_tag ? "NULL" : print_fields(state, declaration);
    const char *name = tw_scope_take(&state->scope, "%s_type", declaration->spelling);
    tw_bytes_format(out, "%sstatic const tw_game_type %s = {\"%s\", ", is_tag ? "\n" : "", name,
                    declaration->row->name);
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        if (!(declaration->roles >> i & 1)) continue;
        tw_bytes_format(out, "TW_GAME_%s%s", roles[i], declaration->roles >> (i + 1) ? " | " : ", ");
    }
    tw_bytes_format(out, "%u, %s};\n", declaration->row->field_count, fields);
    tw_bytes_format(&state->list, "        &%s,\n", name);
}

void tw_model_print_c(tw_model *model, const char *space, tw_bytes *out) {
    printer state = {{model->texts, RESERVED}, tw_value_map(model->texts), out};
    const char *prefix = tw_scope_take(&state.scope, "%s_", space ? space : tw_model_identifier(model, false));
    const char *list = tw_scope_take(&state.scope, "%stypes", prefix);
    tw_scope_spell_declarations(&state.scope, model, prefix);

    tw_bytes_format(out, "/* " TW_GENERATED_NOTE " */\n#pragma once\n\n#include <tickwire/game_types.h>\n");
    for (tw_declaration *declaration = model->declarations; declaration; declaration = declaration->next) {
        if (tw_declaration_is_enum(declaration)) print_enum(&state, declaration);
        else if (declaration->member_count) print_struct(&state, declaration);
        if (declaration->roles) print_description(&state, declaration);
    }
    tw_bytes_format(out,
                    "\n/* For `types` in tw_play_client_desc, which checks each welcome. */\n"
                    "static inline const tw_game_type *const *%s(void) {\n"
                    "    static const tw_game_type *const types[] = {\n",
                    list);
    tw_bytes_append(out, state.list.data, state.list.size);
    tw_bytes_format(out, "        NULL,\n    };\n    return types;\n}\n");
    out->failed |= state.list.failed;
    tw_bytes_free(&state.list);
}
