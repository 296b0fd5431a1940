/* A game's code: a module, and the shared object that it came from. Every world that runs it holds a reference. */
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <tickwire/module.h>

#include "base/problem.h"

typedef struct tw_game {
    const tw_module *module;
    char path[PATH_MAX]; /* Absolute; empty for a module that is linked in. */
    void *library;
    int copy; /* The file in memory that `library` was loaded from, or -1. */
    atomic_uint references;
} tw_game;

/* A module that is linked in, or for NULL the empty game. */
tw_game *tw_game_wrap(const tw_module *module, tw_problem *problem);

/* Loads a shared object, or the bundled example of that name. With `copy` it loads a private copy of the file, which
 * gives new code even if the path is loaded already, and which a compiler cannot overwrite. */
tw_game *tw_game_load(const char *name, bool copy, tw_problem *problem);

/* Loads the game that had this `path` and `copy` before the process came back from a crash. */
tw_game *tw_game_adopt(const char *path, int copy, tw_problem *problem);

/* Whether tw_game_load takes this for an example's name: it has no slash and no dot. */
bool tw_game_is_example(const char *name);

/* The module's name, or "world" if it has none. */
const char *tw_game_name(const tw_game *game);

/* Any thread. */
tw_game *tw_game_retain(tw_game *game);
void tw_game_release(tw_game *game);
