/* Finds and loads modules, and refuses those that were built against later headers. */
#include "loop/game.h"

#include <dirent.h>
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nearest.h"

#define COPY_PATH_SIZE 64

static const tw_module empty_module = {.abi = TW_ABI, .name = "empty"};

static bool check_abi(const tw_module *module, const char *name, tw_problem *problem) {
    return (module->abi >= 1 && module->abi <= TW_ABI) ||
           tw_problem_set(problem, "%s was built for ABI %u, and this server has ABI %d: rebuild it", name, module->abi,
                          TW_ABI);
}

static tw_game *create_game(tw_problem *problem) {
    tw_game *game = calloc(1, sizeof *game);
    if (!game) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    game->copy = -1;
    atomic_init(&game->references, 1);
    return game;
}

tw_game *tw_game_wrap(const tw_module *module, tw_problem *problem) {
    tw_game *game = !module || check_abi(module, "the module", problem) ? create_game(problem) : NULL;
    if (game) game->module = module ? module : &empty_module;
    return game;
}

/* The examples lie beside the program, in the build tree as when installed. */
static bool find_example(const char *name, char path[PATH_MAX], tw_problem *problem) {
    char program[PATH_MAX] = "", folder[PATH_MAX + 32], file[PATH_MAX * 2];
    char *slash = realpath("/proc/self/exe", program) ? strrchr(program, '/') : NULL;
    if (slash) *slash = '\0';
    snprintf(folder, sizeof folder, "%s/../lib/tickwire/examples", program);
    snprintf(file, sizeof file, "%s/%s.so", folder, name);
    if (realpath(file, path)) return true;

    tw_nearest nearest = {.wanted = name};
    DIR *examples = opendir(folder);
    for (struct dirent *entry; examples && (entry = readdir(examples));) {
        char *suffix = strstr(entry->d_name, ".so");
        if (!suffix) continue;
        *suffix = '\0';
        tw_nearest_offer(&nearest, entry->d_name);
    }
    if (examples) closedir(examples);
    return tw_problem_set(problem, "cannot load the module '%s': it is neither a file nor a bundled example%s", name,
                          tw_nearest_hint(&nearest));
}

bool tw_game_is_example(const char *name) { return !strpbrk(name, "/."); }

const char *tw_game_name(const tw_game *game) { return game->module->name ? game->module->name : "world"; }

static bool find_file(const char *name, char path[PATH_MAX], tw_problem *problem) {
    if (tw_game_is_example(name)) return find_example(name, path, problem);
    if (name[0] == '/') snprintf(path, PATH_MAX, "%s", name);
    /* Links stay as they are, so that a reload follows one that has been pointed elsewhere. */
    else if (getcwd(path, PATH_MAX)) snprintf(path + strlen(path), PATH_MAX - strlen(path), "/%s", name);
    return true;
}

/* The loader maps a file without looking at its length, and dies of SIGBUS on one that a linker is still writing. */
static bool is_cut_short(int file, size_t size) {
    ElfW(Ehdr) header;
    if (pread(file, &header, sizeof header, 0) != sizeof header || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    return header.e_shoff > size || (size_t)header.e_shnum * header.e_shentsize > size - header.e_shoff;
}

static bool copy_file(tw_game *game, int file, size_t size) {
    game->copy = memfd_create("tickwire-module", MFD_CLOEXEC);
    for (off_t done = 0; (size_t)done < size;)
        if (game->copy < 0 || sendfile(game->copy, file, &done, size - (size_t)done) <= 0) return false;
    return true;
}

/* By the process's number, since to a debugger that reads the name, "self" would be the debugger. */
static void name_copy(int copy, char path[COPY_PATH_SIZE]) {
    char process[24] = "";
    bool known = readlink("/proc/self", process, sizeof process - 1) > 0;
    snprintf(path, COPY_PATH_SIZE, "/proc/%s/fd/%d", known ? process : "self", copy);
}

/* Returns why the file cannot be loaded, or NULL. */
static const char *prepare_file(tw_game *game, bool copy) {
    int file = open(game->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return strerror(errno);
    struct stat status;
    const char *cause = NULL;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) cause = "it is not a regular file";
    else if (is_cut_short(file, (size_t)status.st_size)) cause = "the file is cut short";
    else if (copy && !copy_file(game, file, (size_t)status.st_size)) cause = "it could not be copied";
    close(file);
    return cause;
}

static bool open_library(tw_game *game, const char *name, bool copy, tw_problem *problem) {
    const char *cause = game->copy < 0 ? prepare_file(game, copy) : NULL;
    if (cause) return tw_problem_set(problem, "cannot load the module '%s': %s", name, cause);
    char copy_path[COPY_PATH_SIZE];
    name_copy(game->copy, copy_path);
    const char *path = copy ? copy_path : game->path;
    if (!(game->library = dlopen(path, RTLD_NOW | RTLD_LOCAL))) {
        cause = dlerror();
        if (strncmp(cause, path, strlen(path)) == 0 && cause[strlen(path)] == ':') cause += strlen(path) + 2;
        return tw_problem_set(problem, "cannot load the module '%s': %s%s", name, cause,
                              strstr(cause, "undefined symbol: tw_") ? "; rebuild it against this server's headers"
                                                                     : "");
    }
    game->module = dlsym(game->library, TW_MODULE_SYMBOL);
    if (game->module) return check_abi(game->module, name, problem);
    return tw_problem_set(problem, "cannot load the module '%s': it has no TW_MODULE(...)", name);
}

tw_game *tw_game_load(const char *name, bool copy, tw_problem *problem) {
    tw_game *game = create_game(problem);
    if (!game || (find_file(name, game->path, problem) && open_library(game, name, copy, problem))) return game;
    tw_game_release(game);
    return NULL;
}

tw_game *tw_game_adopt(const char *path, int copy, tw_problem *problem) {
    tw_game *game = create_game(problem);
    if (!game) return NULL;
    snprintf(game->path, sizeof game->path, "%s", path);
    game->copy = copy;
    if (open_library(game, path, copy >= 0, problem)) return game;
    tw_game_release(game);
    return NULL;
}

tw_game *tw_game_retain(tw_game *game) {
    atomic_fetch_add(&game->references, 1);
    return game;
}

/* The loader knows a library by its path. While one that cannot be unloaded (as with some C++) holds this copy's, the
 * descriptor must stay taken, or the next copy would get the old code. */
static void close_copy(int copy) {
    char path[COPY_PATH_SIZE];
    name_copy(copy, path);
    void *resident = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    if (resident) dlclose(resident);
    else close(copy);
}

void tw_game_release(tw_game *game) {
    if (!game || atomic_fetch_sub(&game->references, 1) > 1) return;
    if (game->library) dlclose(game->library);
    if (game->copy >= 0) close_copy(game->copy);
    free(game);
}
