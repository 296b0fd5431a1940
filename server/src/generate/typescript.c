/* Prints a model for @tickwire/client/play: an interface for each struct, and `types` for the options of `join`. */
#include <ctype.h>
#include <tickwire/game_types.h>

#include "generate/scope.h"

/* What cannot name a type, and what this file names itself. A property may have any name. */
static const char RESERVED[] =
    " any as asserts await bigint boolean break case catch class const continue debugger default delete do else enum"
    " export extends false finally for function if implements import in infer instanceof interface intrinsic keyof let"
    " never new null number object package private protected public readonly return static string super switch symbol"
    " this throw true try type typeof undefined unique unknown var void while with yield Game GameTypes types ";

static const char *const kind_names[] = {
#define KIND(constant, name, size) name,
    TW_ROW_KINDS(KIND)
#undef KIND
};

static const struct {
    const char *key;
    uint32_t roles;
} lists[] = {
    {"components", TW_GAME_COMPONENT | TW_GAME_BUFFER}, {"events", TW_GAME_EVENT}, {"commands", TW_GAME_COMMAND}};

static const char *name_plain_type(tw_row_kind kind) {
    switch (kind) {
    case TW_ROW_BOOL: return "boolean";
    case TW_ROW_I64:
    case TW_ROW_U64: return "bigint";
    case TW_ROW_STRING: return "string";
    default: return "number";
    }
}

static void print_key(const char *indent, const char *name, tw_bytes *out) {
    const char *quote = isdigit((unsigned char)*name) ? "\"" : "";
    tw_bytes_format(out, "%s%s%s%s: ", indent, quote, name, quote);
}

static void print_constants(const tw_type *type, const char *separator, tw_bytes *out) {
    for (uint32_t i = 0; i < type->constant_count; i++) {
        tw_bytes_format(out, "%s\"%s\"", i ? separator : "", type->constants[i].name);
    }
}

static void print_declaration(const tw_declaration *declaration, tw_bytes *out) {
    if (tw_declaration_is_enum(declaration)) {
        tw_bytes_format(out, "\nexport type %s = ", declaration->spelling);
        print_constants(declaration->source, " | ", out);
        if (declaration->source->flags & TW_BIT_FLAGS) tw_bytes_format(out, " | \"\" | `${string}|${string}`");
        tw_bytes_format(out, "%s;\n", declaration->source->constant_count ? "" : "never");
        return;
    }
    if (!declaration->member_count) {
        tw_bytes_format(out, "\nexport type %s = object;\n", declaration->spelling);
        return;
    }
    tw_bytes_format(out, "\nexport interface %s {\n", declaration->spelling);
    for (uint32_t i = 0; i < declaration->member_count; i++) {
        const tw_struct_member *member = &declaration->members[i];
        print_key("  ", member->name, out);
        tw_bytes_format(out, "%s", member->type ? member->type->spelling : name_plain_type(member->kind));
        for (uint32_t dimension = 0; dimension < member->rank; dimension++) tw_bytes_format(out, "[]");
        tw_bytes_format(out, ";\n");
    }
    tw_bytes_format(out, "}\n");
}

static const tw_declaration *find_input(const tw_model *model) {
    const tw_declaration *declaration = model->declarations;
    while (declaration && !(declaration->roles & TW_GAME_INPUT)) declaration = declaration->next;
    return declaration;
}

static void print_game(const tw_model *model, tw_bytes *out) {
    tw_bytes_format(out, "\nexport interface Game {\n");
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        bool opened = false;
        tw_bytes_format(out, "  %s: ", lists[i].key);
        for (const tw_declaration *declaration = model->declarations; declaration; declaration = declaration->next) {
            if (!(declaration->roles & lists[i].roles)) continue;
            print_key(opened ? "    " : "{\n    ", declaration->source->name, out);
            tw_bytes_format(out, "%s%s;\n", declaration->spelling, declaration->roles & TW_GAME_BUFFER ? "[]" : "");
            opened = true;
        }
        tw_bytes_format(out, "%s;\n", opened ? "  }" : "object");
    }
    const tw_declaration *input = find_input(model);
    tw_bytes_format(out, "  input: %s;\n}\n", input ? input->spelling : "object");
}

static void print_description(const tw_declaration *declaration, tw_bytes *out) {
    const tw_row_type *row = declaration->row;
    tw_bytes_format(out, "{ name: \"%s\", %sfields: [", row->name, row->max_items ? "buffer: true, " : "");
    for (uint32_t i = 0; i < row->field_count; i++) {
        const tw_row_field *field = &row->fields[i];
        tw_bytes_format(out, "%s[\"%s\", \"%s\"", i ? ", " : "", field->name, kind_names[field->kind]);
        if (field->kind == TW_ROW_ENUM) {
            tw_bytes_format(out, ", [");
            print_constants(tw_declaration_print_path(declaration, field, (tw_path_style){0}, NULL)->type->source, ", ",
                            out);
            tw_bytes_format(out, "]");
        }
        tw_bytes_format(out, "]");
    }
    tw_bytes_format(out, "] },\n");
}

static void print_descriptions(const tw_model *model, tw_bytes *out) {
    tw_bytes_format(out, "\n/** For `join(link, { types })`, which types the player and checks each welcome. */\n"
                         "// biome-ignore format: a line for each type\n"
                         "export const types: GameTypes<Game> = {\n");
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        tw_bytes_format(out, "  %s: [\n", lists[i].key);
        for (const tw_declaration *declaration = model->declarations; declaration; declaration = declaration->next) {
            if (!(declaration->roles & lists[i].roles)) continue;
            tw_bytes_format(out, "    ");
            print_description(declaration, out);
        }
        tw_bytes_format(out, "  ],\n");
    }
    const tw_declaration *input = find_input(model);
    tw_bytes_format(out, "  input: %s", input ? "" : "null,\n");
    if (input) print_description(input, out);
    tw_bytes_format(out, "};\n");
}

void tw_model_print_typescript(tw_model *model, tw_bytes *out) {
    tw_scope_spell_declarations(&(tw_scope){model->texts, RESERVED}, model, "");
    tw_bytes_format(out, "// " TW_GENERATED_NOTE "\nimport type { GameTypes } from \"@tickwire/client/play\";\n");
    for (const tw_declaration *declaration = model->declarations; declaration; declaration = declaration->next) {
        print_declaration(declaration, out);
    }
    print_game(model, out);
    print_descriptions(model, out);
}
