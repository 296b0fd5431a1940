/* `tickwire types`: runs a module's setup, and prints what it declared for players in a client's language. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "app/settings.h"
#include "cli/command.h"
#include "generate/model.h"

enum { NO_LANGUAGE, TYPESCRIPT, CSHARP, C };

typedef struct types_settings {
    int language;
    const char *space, *output;
    const char *const *parameters;
} types_settings;

static const tw_flag types_flags[] = {
    {"language", "typescript|csharp|c", "the client's language", TW_FLAG_CHOICE, offsetof(types_settings, language),
     TYPESCRIPT},
    {"namespace", "NAME", "the namespace in C# (ArenaTypes, for the arena), or the prefix in C (arena)", TW_FLAG_TEXT,
     offsetof(types_settings, space)},
    {"output", "FILE", "write this file, unless it is up to date, instead of printing", TW_FLAG_TEXT,
     offsetof(types_settings, output)},
    {"set", "KEY=VALUE", "a parameter of the module; repeatable", TW_FLAG_LIST, offsetof(types_settings, parameters)},
    {0},
};

/* An identifier, or in C# several with dots between them. */
static bool is_namespace(const char *name, bool allow_dots) {
    for (const char *at = name;; at++) {
        if (!isalpha((unsigned char)*at) && *at != '_') return false;
        while (isalnum((unsigned char)*at) || *at == '_') at++;
        if (*at != '.' || !allow_dots) return !*at;
    }
}

/* Whatever the module prints goes to standard error, and not into the types. */
static tw_error set_up(tw_world *world, const tw_game *game) {
    int output = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    tw_error error = tw_module_setup(world, game->module);
    fflush(stdout);
    dup2(output, STDOUT_FILENO);
    close(output);
    return error;
}

static bool print_world(const tw_world *world, const char *name, const types_settings *settings, tw_bytes *text,
                        tw_problem *problem) {
    const tw_rules *rules = tw_rules_find(world);
    if (!rules) return tw_problem_set(problem, "%s has no types for players: it does not call tw_play_setup", name);
    tw_model model;
    bool built = tw_model_build(&model, name, rules, problem);
    if (built && settings->language == TYPESCRIPT) tw_model_print_typescript(&model, text);
    if (built && settings->language == CSHARP) tw_model_print_csharp(&model, settings->space, text);
    if (built && settings->language == C) tw_model_print_c(&model, settings->space, text);
    if (built && (text->failed || tw_document_failed(model.texts))) built = tw_problem_set(problem, "out of memory");
    tw_model_free(&model);
    return built;
}

/* A failed setup is reported once, from the world's last error. */
static void ignore_log(void *context, const tw_log_entry *entry) { (void)context, (void)entry; }

static bool print_game(const tw_game *game, tw_world_desc desc, const types_settings *settings, tw_bytes *text,
                       tw_problem *problem) {
    desc.log = ignore_log;
    desc.workers = 1;
    tw_world *world = tw_world_create(&desc);
    if (!world) return tw_problem_set(problem, "the world could not be created");
    tw_world_set_replaying(world, true); /* This is no live world, so the module holds back its effects. */
    bool printed = set_up(world, game) == TW_OK
                       ? print_world(world, tw_game_name(game), settings, text, problem)
                       : tw_problem_set(problem, "the module's setup failed: %s", tw_world_last_error(world).message);
    tw_world_destroy(world);
    return printed;
}

static bool holds(const char *path, const tw_bytes *text) {
    FILE *file = fopen(path, "r");
    if (!file) return false;
    size_t same = 0;
    while (same < text->size && getc(file) == text->data[same]) same++;
    bool equal = same == text->size && getc(file) == EOF;
    fclose(file);
    return equal;
}

/* A file that is up to date is left alone, so that no editor or build sees a change. */
static bool write_text(const char *path, const tw_bytes *text, tw_problem *problem) {
    if (path && holds(path, text)) return true;
    FILE *file = path ? fopen(path, "w") : stdout;
    bool written = file && fwrite(text->data, 1, text->size, file) == text->size && fflush(file) == 0;
    if (!written) tw_problem_set(problem, "cannot write %s: %s", path ? path : "the types", strerror(errno));
    if (path && file) fclose(file);
    return written;
}

static int generate(const char *module, const types_settings *settings) {
    if (settings->language == NO_LANGUAGE) {
        return tw_subcommand_fail(TW_EXIT_USAGE, "give --language, which is typescript, csharp or c");
    }
    if (settings->space && !is_namespace(settings->space, settings->language != C)) {
        return tw_subcommand_fail(TW_EXIT_USAGE, "--namespace takes an identifier, not '%s'", settings->space);
    }
    tw_problem problem = {0};
    tw_bytes text = {0};
    tw_settings server;
    bool ready = tw_settings_read(&server, &(tw_server_desc){.parameters = settings->parameters}, &problem);
    tw_game *game = ready ? tw_game_load(module, &problem) : NULL;
    bool done = game && print_game(game, server.config.world, settings, &text, &problem) &&
                write_text(settings->output, &text, &problem);
    tw_settings_free(&server);
    tw_bytes_free(&text);
    tw_game_release(game);
    return done ? TW_EXIT_OK : tw_subcommand_fail(TW_EXIT_FAILURE, "%s", problem.message);
}

static int run(const tw_subcommand *command, int argc, char **argv) {
    types_settings settings = {0};
    tw_flags flags;
    tw_subcommand_parse(command, (const tw_flag_group[]){{"Types", types_flags, &settings}, {0}}, argc, argv, &flags);
    int status = generate(flags.arguments[0], &settings);
    tw_flags_free(&flags);
    return status;
}

const tw_subcommand tw_subcommand_types = {
    .name = "types",
    .arguments = "MODULE",
    .summary = "Print what a game sends and takes, as types for its client",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
