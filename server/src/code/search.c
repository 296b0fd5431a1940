/* A library is the game's own if the game says where it is, by an rpath or by a name with a slash. */
#include "code/search.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

void tw_search_expand(const char *folders, const char *path, tw_bytes *expanded) {
    const char *slash = strrchr(path, '/');
    tw_bytes_append(expanded, "", 0);
    while (*folders) {
        const char *token = starts_with(folders, "$ORIGIN")     ? "$ORIGIN"
                            : starts_with(folders, "${ORIGIN}") ? "${ORIGIN}"
                                                                : NULL;
        if (token) tw_bytes_append(expanded, path, (size_t)(slash - path));
        else tw_bytes_append(expanded, folders, 1);
        folders += token ? strlen(token) : 1;
    }
}

void tw_search_add_folders(const tw_elf *elf, const char *path, ElfW(Sxword) tag, tw_bytes *folders) {
    const char *text = tw_elf_text(elf, tag, 0);
    if (!text) return;
    tw_bytes_append(folders, ":", 1);
    tw_search_expand(text, path, folders);
}

static bool find_in(const char *folders, const char *name, char path[PATH_MAX]) {
    while (folders && *folders) {
        int length = (int)strcspn(folders, ":");
        if (length && snprintf(path, PATH_MAX, "%.*s/%s", length, folders, name) < PATH_MAX && access(path, R_OK) == 0)
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

/* A process can have only one of each, wherever a toolchain keeps it. */
static bool is_runtime(const char *name) {
    static const char *const runtimes[] = {"libstdc++.", "libc++.",  "libc++abi.", "libgcc_s.",
                                           "libunwind.", "libgomp.", "libomp."};
    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++) {
        if (starts_with(name, runtimes[i])) return true;
    }
    return false;
}

/* Whether the program has it already, other than as the copy of an earlier load. */
static bool is_programs(const char *name) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) return false;
    struct link_map *map;
    bool is_copy = dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 && starts_with(map->l_name, "/proc/");
    dlclose(library);
    return !is_copy;
}

static bool is_systems(const char *path) { return starts_with(path, "/lib") || starts_with(path, "/usr/lib"); }

bool tw_search_find_own(const char *name, const char *rpath, const char *runpath, char path[PATH_MAX]) {
    if (is_runtime(name) || is_programs(name)) return false;
    bool found;
    if (strchr(name, '/')) found = realpath(name, path) != NULL;
    else if (find_in(rpath, name, path)) found = true;
    else found = !find_in(getenv("LD_LIBRARY_PATH"), name, path) && find_in(runpath, name, path);
    return found && !is_systems(path);
}
