/* Folds the flat fields of each row back into structs and arrays, and declares each shape once. */
#include "generate/model.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/game_types.h>

/* A field of a row, with the part of its path that is still to be read. */
typedef struct leaf {
    const tw_row_field *field;
    const char *rest;
} leaf;

/* If the path starts with that member, returns what follows its name. */
static const char *skip_name(const char *path, const char *name) {
    size_t length = strlen(name);
    return strncmp(path, name, length) == 0 && strchr(".[", path[length]) ? path + length : NULL;
}

/* Widens the member to hold the indices at the start of the path, and returns what follows them and their dot. */
static const char *take_indices(const char *path, tw_struct_member *member) {
    for (member->rank = 0; *path == '['; member->rank++) {
        assert(member->rank < TW_MAX_RANK);
        char *end;
        uint32_t extent = (uint32_t)strtoul(path + 1, &end, 10) + 1;
        if (extent > member->extents[member->rank]) member->extents[member->rank] = extent;
        path = end + 1;
    }
    return *path == '.' ? path + 1 : path;
}

static bool have_same_members(const tw_declaration *left, const tw_declaration *right) {
    if (left->source != right->source || left->member_count != right->member_count) return false;
    for (uint32_t i = 0; i < left->member_count; i++) {
        const tw_struct_member *one = &left->members[i], *other = &right->members[i];
        if (one->name != other->name || one->type != other->type) return false;
        if (memcmp(one->extents, other->extents, sizeof one->extents) != 0) return false;
    }
    return true;
}

/* Equal members may still stand for different rows, if one element of an array is secret. */
static bool have_same_fields(const tw_row_type *left, const tw_row_type *right) {
    if (!left || !right) return true;
    if (left->field_count != right->field_count) return false;
    for (uint32_t i = 0; i < left->field_count; i++) {
        if (strcmp(left->fields[i].name, right->fields[i].name) != 0) return false;
    }
    return true;
}

/* Adds the declaration to the model, or frees it and returns its equal. */
static tw_declaration *intern(tw_model *model, tw_declaration *fresh) {
    tw_declaration **link = &model->declarations;
    for (; *link; link = &(*link)->next) {
        if (!have_same_members(*link, fresh) || !have_same_fields((*link)->row, fresh->row)) continue;
        if (fresh->row) (*link)->row = fresh->row;
        free(fresh);
        return *link;
    }
    *link = fresh;
    return fresh;
}

static tw_declaration *declare(tw_model *model, const tw_type *source, const tw_row_type *row, const leaf *leaves,
                               uint32_t count);

/* Adds the member for a field of the source, unless none of the leaves lies within it. False when out of memory. */
static bool add_member(tw_model *model, tw_declaration *declaration, const tw_field *field, const leaf *leaves,
                       uint32_t count) {
    tw_struct_member member = {.name = field->name};
    leaf within[TW_MAX_ROW_FIELDS];
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        const char *rest = skip_name(leaves[i].rest, field->name);
        if (rest) within[found++] = (leaf){leaves[i].field, take_indices(rest, &member)};
    }
    if (!found) return true;
    member.kind = within[0].field->kind;
    member.size = within[0].field->size;
    if (field->kind == TW_FIELD_NESTED) {
        member.type = declare(model, field->type, NULL, within, found);
        if (!member.type) return false;
    }
    declaration->members[declaration->member_count++] = member;
    return true;
}

/* NULL when out of memory. */
static tw_declaration *declare(tw_model *model, const tw_type *source, const tw_row_type *row, const leaf *leaves,
                               uint32_t count) {
    tw_declaration *declaration = calloc(1, sizeof *declaration + source->field_count * sizeof(tw_struct_member));
    if (!declaration) return NULL;
    declaration->source = source;
    declaration->row = row;
    for (uint32_t i = 0; i < source->field_count; i++) {
        if (add_member(model, declaration, &source->fields[i], leaves, count)) continue;
        free(declaration);
        return NULL;
    }
    return intern(model, declaration);
}

static bool add_layouts(tw_model *model, const tw_layout *layouts, uint32_t count, tw_game_role role) {
    for (const tw_layout *layout = layouts; layout < layouts + count; layout++) {
        const tw_row_type *row = &layout->row;
        leaf leaves[TW_MAX_ROW_FIELDS];
        for (uint32_t i = 0; i < row->field_count; i++) leaves[i] = (leaf){&row->fields[i], row->fields[i].name};
        tw_declaration *declaration = declare(model, layout->type, row, leaves, row->field_count);
        if (!declaration) return false;
        declaration->roles |= row->max_items ? TW_GAME_BUFFER : role;
    }
    return true;
}

bool tw_model_build(tw_model *model, const char *module, const tw_rules *rules, tw_problem *problem) {
    *model = (tw_model){.module = module, .texts = tw_document_create(0)};
    bool built = model->texts &&
                 add_layouts(model, rules->components.items, rules->components.count, TW_GAME_COMPONENT) &&
                 add_layouts(model, rules->events.items, rules->events.count, TW_GAME_EVENT) &&
                 add_layouts(model, rules->commands.items, rules->commands.count, TW_GAME_COMMAND) &&
                 add_layouts(model, &rules->input, rules->input.type ? 1 : 0, TW_GAME_INPUT);
    return built || tw_problem_set(problem, "out of memory");
}

void tw_model_free(tw_model *model) {
    while (model->declarations) {
        tw_declaration *next = model->declarations->next;
        free(model->declarations);
        model->declarations = next;
    }
    tw_document_destroy(model->texts);
}

tw_row_kind tw_declaration_integer(const tw_declaration *declaration) {
    const tw_type *type = declaration->source;
    if (type->size == sizeof(int64_t)) return TW_ROW_I64;
    bool needs_top_bit = false;
    for (uint32_t i = 0; i < type->constant_count; i++) {
        needs_top_bit |= type->constants[i].value >= INT64_C(1) << (8 * type->size - 1);
    }
    if (type->size == 1) return needs_top_bit ? TW_ROW_U8 : TW_ROW_I8;
    if (type->size == 2) return needs_top_bit ? TW_ROW_U16 : TW_ROW_I16;
    return needs_top_bit ? TW_ROW_U32 : TW_ROW_I32;
}

const tw_struct_member *tw_declaration_print_path(const tw_declaration *declaration, const tw_row_field *field,
                                                  tw_path_style style, tw_bytes *out) {
    for (const char *path = field->name;; path++) {
        const tw_struct_member *member = declaration->members;
        while (!skip_name(path, member->name)) member++;
        assert(member < declaration->members + declaration->member_count);
        if (out) tw_bytes_format(out, "%s", member->spelling);
        for (path += strlen(member->name); *path == '['; path = strchr(path, ']') + 1) {
            if (out)
                tw_bytes_format(out, "%s%lu%s", style.before_index, strtoul(path + 1, NULL, 10), style.after_index);
        }
        if (!*path) return member;
        if (out) tw_bytes_format(out, ".");
        declaration = member->type;
    }
}
