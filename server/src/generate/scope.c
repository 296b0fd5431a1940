/* A scope is the set of names that have been taken in it. */
#include "generate/scope.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SPELLING = 1024 };

static const char *keep(tw_document *texts, const char *before, const char *name, const char *after) {
    const char *text = tw_value_text(tw_value_format(texts, "%s%s%s", before, name, after));
    return text ? text : "";
}

static bool is_listed(const char *list, const char *name) {
    char word[MAX_SPELLING + 3];
    snprintf(word, sizeof word, " %s ", name);
    return list && strstr(list, word);
}

const char *tw_scope_take(tw_scope *scope, const char *format, ...) {
    char wanted[MAX_SPELLING];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(wanted, sizeof wanted, format, arguments);
    va_end(arguments);

    if (!scope->taken) scope->taken = tw_value_map(scope->texts);
    const char *name = keep(scope->texts, isdigit((unsigned char)*wanted) ? "_" : "", wanted, "");
    while (*name && (is_listed(scope->reserved, name) || tw_value_get(scope->taken, name))) {
        name = keep(scope->texts, "", name, "_");
    }
    tw_value_put_bool(scope->taken, name, true);
    return is_listed(scope->keywords, name) ? keep(scope->texts, "@", name, "") : name;
}

/* The second shape of one type is "Pose2". */
static void spell(tw_scope *scope, const tw_model *model, tw_declaration *declaration, const char *prefix) {
    int shapes = 1;
    for (const tw_declaration *other = model->declarations; other; other = other->next) {
        shapes += other->spelling && other->source == declaration->source;
    }
    const char *name = declaration->source->name;
    declaration->spelling =
        shapes == 1 ? tw_scope_take(scope, "%s%s", prefix, name) : tw_scope_take(scope, "%s%s%d", prefix, name, shapes);
}

void tw_scope_spell_declarations(tw_scope *scope, tw_model *model, const char *prefix) {
    for (tw_declaration *declaration = model->declarations; declaration; declaration = declaration->next) {
        if (declaration->roles) spell(scope, model, declaration, prefix);
    }
    for (tw_declaration *declaration = model->declarations; declaration; declaration = declaration->next) {
        if (!declaration->roles) spell(scope, model, declaration, prefix);
    }
}

void tw_scope_spell_members(tw_scope *scope, tw_declaration *declaration) {
    for (uint32_t i = 0; i < declaration->member_count; i++) {
        declaration->members[i].spelling = tw_scope_take(scope, "%s", declaration->members[i].name);
    }
}

const char *tw_model_identifier(const tw_model *model, bool capitals) {
    char name[TW_MAX_NAME + 1] = "";
    size_t length = 0;
    bool starts_word = true;
    for (const unsigned char *at = (const unsigned char *)model->module; *at && length + 2 < sizeof name; at++) {
        bool usable = length ? isalnum(*at) : isalpha(*at);
        if (usable && starts_word && length && !capitals) name[length++] = '_';
        if (usable) name[length++] = (char)(capitals && starts_word ? toupper(*at) : *at);
        starts_word = !usable;
    }
    if (length) return keep(model->texts, "", name, "");
    return capitals ? "Game" : "game";
}
