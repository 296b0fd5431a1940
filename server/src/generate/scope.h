/* Gives each of a game's names a spelling that is valid in a language, and is no other name's. */
#pragma once

#include "generate/model.h"

/* Each list has a space before and after every word. */
typedef struct tw_scope {
    tw_document *texts;
    const char *reserved; /* A name among these gets an underscore after it. */
    const char *keywords; /* A name among these gets an @ before it; or NULL. */
    tw_value *taken;      /* Starts as NULL. */
} tw_scope;

/* Takes the name that the format gives, or the nearest that is free. Out of memory, it is empty and `texts` failed. */
const char *tw_scope_take(tw_scope *scope, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Spells every declaration, after a prefix. Those with roles choose first, as programs name them most. */
void tw_scope_spell_declarations(tw_scope *scope, tw_model *model, const char *prefix);

/* Spells a struct's members. */
void tw_scope_spell_members(tw_scope *scope, tw_declaration *declaration);

/* The module's name as an identifier: "space_race", or with `capitals` "SpaceRace". */
const char *tw_model_identifier(const tw_model *model, bool capitals);

/* The opening comment of a generated file, without its marks. */
#define TW_GENERATED_NOTE \
    "What the game sends and takes. `tickwire types` wrote this file, and will overwrite any edit."
