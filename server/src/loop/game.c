/* Finds and loads modules, and refuses those that were built against later headers. */
#include "loop/game.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/nearest.h"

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

/* Returns the handle of its module, or NULL. */
static void *load_code(tw_game *game, tw_problem *problem) {
    if (game->copy < 0) {
        void *module = dlopen(game->path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
        if (!module) tw_problem_set(problem, "%s", dlerror());
        return module;
    }
    game->files = tw_bundle_map(game->copy);
    if (!game->files) tw_problem_set(problem, "its copy cannot be read");
    return game->files && tw_code_load(&game->code, game->copy, game->files, problem) ? game->code.module : NULL;
}

static bool refuse(const char *name, const char *cause, tw_problem *problem) {
    const char *advice = strstr(cause, "undefined symbol: tw_") ? "; rebuild it against this server's headers" : "";
    return tw_problem_set(problem, "cannot load the module '%s': %s%s", name, cause, advice);
}

static bool open_module(tw_game *game, const char *name, tw_problem *problem) {
    tw_problem cause;
    void *library = load_code(game, &cause);
    if (!library) return refuse(name, cause.message, problem);
    game->module = dlsym(library, TW_MODULE_SYMBOL);
    return game->module ? check_abi(game->module, name, problem) : refuse(name, "it has no TW_MODULE(...)", problem);
}

/* The examples are loaded in place, for a profiler to find their symbols. */
static bool copy_files(tw_game *game, const char *name, tw_problem *problem) {
    if (tw_game_is_example(name)) return true;
    tw_problem cause = {0};
    game->copy = tw_bundle_create(game->path, &cause);
    return game->copy >= 0 || refuse(name, cause.message, problem);
}

tw_game *tw_game_load(const char *name, tw_problem *problem) {
    tw_game *game = create_game(problem);
    if (!game) return NULL;
    if (find_file(name, game->path, problem) && copy_files(game, name, problem) && open_module(game, name, problem))
        return game;
    tw_game_release(game);
    return NULL;
}

tw_game *tw_game_adopt(const char *path, int copy, tw_problem *problem) {
    tw_game *game = create_game(problem);
    if (!game) return NULL;
    snprintf(game->path, sizeof game->path, "%s", path);
    game->copy = copy;
    if (open_module(game, path, problem)) return game;
    tw_game_release(game);
    return NULL;
}

uint64_t tw_game_hash(const tw_game *game) {
    if (game->files) return game->files->hash;
    int file = open(*game->path ? game->path : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    uint64_t hash = tw_bundle_hash_file(file, 0);
    if (file >= 0) close(file);
    return hash;
}

tw_game *tw_game_retain(tw_game *game) {
    atomic_fetch_add(&game->references, 1);
    return game;
}

void tw_game_release(tw_game *game) {
    if (!game || atomic_fetch_sub(&game->references, 1) > 1) return;
    tw_code_release(&game->code);
    tw_bundle_unmap(game->files);
    if (game->copy >= 0) close(game->copy);
    free(game);
}
