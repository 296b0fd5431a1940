/* Tells a game's own libraries, which are copied and reloaded with its module, from those of the system. */
#pragma once

#include <limits.h>

#include "code/elf.h"

/* Appends a list of folders with the folder of `path` in place of each $ORIGIN. */
void tw_search_expand(const char *folders, const char *path, tw_bytes *expanded);

/* Appends the folders, each after a colon, that an entry of the object at `path` names: DT_RPATH or DT_RUNPATH. */
void tw_search_add_folders(const tw_elf *elf, const char *path, ElfW(Sxword) tag, tw_bytes *folders);

/* Finds a needed library where the loader would: in `rpath`, LD_LIBRARY_PATH and `runpath`, each of which may be NULL.
 * True if it is the game's own. */
bool tw_search_find_own(const char *name, const char *rpath, const char *runpath, char path[PATH_MAX]);
