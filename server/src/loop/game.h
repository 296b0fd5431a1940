/* A game's code: a module, and the shared object that it came from. Every world that runs it holds a reference. */
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <tickwire/module.h>

#include "code/loader.h"

typedef struct tw_game {
    const tw_module *module;
    char path[PATH_MAX];          /* Absolute; empty for a module that is linked in. */
    int copy;                     /* The bundle that it was loaded from; or -1, if it was loaded in place. */
    const tw_bundle_index *files; /* That bundle's. */
    tw_loaded_code code;
    atomic_uint references;
} tw_game;

/* A module that is linked in, or for NULL the empty game. */
tw_game *tw_game_wrap(const tw_module *module, tw_problem *problem);

/* Loads the bundled example of that name; or else a copy of a shared object and of its own libraries, which gives new
 * code even if the path is loaded already, and which a compiler cannot overwrite. */
tw_game *tw_game_load(const char *name, tw_problem *problem);

/* Loads the game that had this `path` and `copy` before the process came back from a crash. */
tw_game *tw_game_adopt(const char *path, int copy, tw_problem *problem);

/* Whether tw_game_load takes this for an example's name: it has no slash and no dot. */
bool tw_game_is_example(const char *name);

/* The module's name, or "world" if it has none. */
const char *tw_game_name(const tw_game *game);

/* A hash of its code. */
uint64_t tw_game_hash(const tw_game *game);

/* Any thread. */
tw_game *tw_game_retain(tw_game *game);
void tw_game_release(tw_game *game);
