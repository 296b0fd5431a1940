/* The structs and enums that cross the wire, as declarations that any language can print. They are built from the
 * fields of rows, so whatever is secret or was never declared is not in them. */
#pragma once

#include "base/problem.h"
#include "play/rules.h"

#define TW_MAX_RANK 8 /* The dimensions of an array. */

typedef struct tw_declaration tw_declaration;

typedef struct tw_struct_member {
    const char *name;
    const char *spelling; /* In the language that is being printed. */
    tw_declaration *type; /* A struct or an enum; NULL for a plain value. */
    tw_row_kind kind;     /* Of a plain value. */
    uint32_t size;        /* The bytes of a string. */
    uint32_t rank;        /* 0 unless it is an array. */
    uint32_t extents[TW_MAX_RANK];
} tw_struct_member;

/* One type may have several, if its uses keep different fields secret. */
struct tw_declaration {
    const tw_type *source;
    const char *spelling;
    uint32_t roles;         /* Of tw_game_role; 0 if it only stands within other types. */
    const tw_row_type *row; /* If it has roles. */
    tw_declaration *next;
    uint32_t member_count;
    tw_struct_member members[];
};

typedef struct tw_model {
    const char *module;           /* Its name. */
    tw_declaration *declarations; /* Each comes after those that it uses. */
    tw_document *texts;           /* Owns the spellings. */
} tw_model;

/* The model points into the rules. Free it whatever the outcome. */
bool tw_model_build(tw_model *model, const char *module, const tw_rules *rules, tw_problem *problem);
void tw_model_free(tw_model *model);

static inline bool tw_declaration_is_enum(const tw_declaration *declaration) {
    return declaration->source->kind == TW_KIND_ENUM;
}

/* The kind of integer that holds an enum. */
tw_row_kind tw_declaration_integer(const tw_declaration *declaration);

/* How a language writes the steps of a path. */
typedef struct tw_path_style {
    const char *before_index, *after_index;
} tw_path_style;

/* Appends the expression for a field of the declaration's row, such as "wheels[0].angle", and returns its member. With
 * no `out`, it only finds the member. */
const tw_struct_member *tw_declaration_print_path(const tw_declaration *declaration, const tw_row_field *field,
                                                  tw_path_style style, tw_bytes *out);

/* Each appends a whole source file. `space` is a namespace or a prefix, or NULL for the default. */
void tw_model_print_typescript(tw_model *model, tw_bytes *out);
void tw_model_print_csharp(tw_model *model, const char *space, tw_bytes *out);
void tw_model_print_c(tw_model *model, const char *space, tw_bytes *out);
