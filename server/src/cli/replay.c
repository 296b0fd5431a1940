/* `tickwire replay`: verifies a recording, runs it as a test, or serves it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "app/settings.h"
#include "base/clock.h"
#include "cli/command.h"
#include "cli/serve.h"
#include "history/playback.h"
#include "query/selector.h"
#include "store/file.h"
#include "values/lookup.h"

enum { BAR_WIDTH = 40 };
#define BAR_PERIOD (100 * TW_MILLISECOND)

typedef struct replay_settings {
    tw_serve_settings serve;
    bool serves, inputs_only;
    const char *old_module;
    const char *const *expected, *const *unexpected;
} replay_settings;

static const tw_flag replay_flags[] = {
    {"module", "MODULE", "the code to run, instead of what made the file", TW_FLAG_TEXT,
     offsetof(replay_settings, serve.desc.module_path)},
    {"old-module", "MODULE", "what made the file, to name a difference by; or none (its path, if beside --module)",
     TW_FLAG_TEXT, offsetof(replay_settings, old_module)},
    {"inputs-only", NULL, "feed it what came from outside, and compare no hash", TW_FLAG_SWITCH,
     offsetof(replay_settings, inputs_only)},
    {"expect", "QUERY", "fail unless an entity matches at the end; repeatable", TW_FLAG_LIST,
     offsetof(replay_settings, expected)},
    {"expect-none", "QUERY", "fail if one does; repeatable", TW_FLAG_LIST, offsetof(replay_settings, unexpected)},
    {"serve", NULL, "open it in the debugger, paused at its end", TW_FLAG_SWITCH, offsetof(replay_settings, serves)},
    {"workers", "N", "threads that run jobs (one a core, up to 8)", TW_FLAG_U32,
     offsetof(replay_settings, serve.desc.workers), 1, TW_MAX_WORKERS},
    {"max-tick-seconds", "N", "a tick that takes longer counts as a crash (the limit that a recorded hang went past)",
     TW_FLAG_NUMBER, offsetof(replay_settings, serve.crash.max_tick_seconds), 0.1, 86400},
    {0},
};

/* A file that has been read, with what its description asks of a server's desc. */
typedef struct source {
    const char *path;
    tw_recording recording;
    tw_origin origin;
    tw_recorded_crash crash;
    const char **parameters;
} source;

static bool read_source(source *self, tw_problem *problem) {
    tw_file *file = tw_file_open(self->path, TW_FILE_READ, problem);
    bool read = file && tw_file_read(file, &self->recording, problem);
    tw_file_close(file);
    if (!read) return false;
    if (!self->recording.count) return tw_problem_set(problem, "%s holds no world", self->path);
    if (!tw_origin_read(&self->origin, self->recording.description, self->path, problem)) return false;
    self->crash = tw_crash_records_read(&self->recording);

    const tw_value *map = self->origin.parameters;
    self->parameters = calloc(tw_value_count(map) + 1, sizeof *self->parameters);
    for (size_t i = 0; self->parameters && i < tw_value_count(map); i++) {
        const char *key = tw_value_key_at(map, i), *value = tw_value_text(tw_value_at(map, i));
        self->parameters[i] = tw_value_text(tw_value_format(self->origin.document, "%s=%s", key, value));
    }
    return (self->parameters && !tw_document_failed(self->origin.document)) || tw_problem_set(problem, "out of memory");
}

static void free_source(source *self) {
    tw_recording_free(&self->recording);
    tw_origin_free(&self->origin);
    tw_document_destroy(self->crash.document);
    free(self->parameters);
}

/* The module that the file names, or NULL if it is not here. A bundled example goes by its name, since the file may
 * come from another machine. */
static const char *find_recorded_module(const tw_origin *origin) {
    if (strstr(origin->module, "/lib/tickwire/examples/") && tw_game_is_example(origin->game)) return origin->game;
    return access(origin->module, F_OK) == 0 ? origin->module : NULL;
}

static bool choose_module(const source *self, tw_server_desc *desc, tw_problem *problem) {
    const tw_origin *origin = &self->origin;
    if (desc->module_path || (!*origin->module && strcmp(origin->game, "empty") == 0)) return true;
    if (!*origin->module)
        return tw_problem_set(problem, "'%s' was linked into its program: give --module", origin->game);
    desc->module_path = find_recorded_module(origin);
    return desc->module_path ||
           tw_problem_set(problem, "the module of '%s' is not at %s: give --module", origin->game, origin->module);
}

/* One run without a server. */
typedef struct trial {
    const source *source;
    const replay_settings *settings;
    const tw_stage_config *config;
    tw_game *game;
    int64_t drawn;   /* When the bar was; 0 for never. */
    tw_problem hint; /* Why a difference could not be looked into. */
} trial;

static void draw_bar(void *context, uint64_t done, uint64_t total) {
    trial *self = context;
    int64_t now = tw_monotonic_ns();
    if (now - self->drawn < BAR_PERIOD) return;
    self->drawn = now;
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i < (double)done / (double)total * BAR_WIDTH ? '#' : '.';
    fprintf(stderr, "\r[%s] %" PRIu64 " of %" PRIu64 " ticks", bar, done, total);
}

static bool made_the_file(const trial *self, const tw_game *game) {
    return strcmp(tw_origin_build(game, &self->config->world).text, self->source->origin.build) == 0;
}

static bool stat_folder(const char *file, struct stat *folder) {
    char path[PATH_MAX];
    const char *slash = strrchr(file, '/');
    return slash && snprintf(path, sizeof path, "%.*s/", (int)(slash - file), file) < PATH_MAX &&
           stat(path, folder) == 0;
}

/* Loading a module runs it, and the file may be a stranger's. So it gets to choose only among the examples, and the
 * neighbours of the module that is running already. */
static const char *find_trusted_original(const trial *self) {
    const char *path = find_recorded_module(&self->source->origin);
    if (!path || tw_game_is_example(path)) return path;
    struct stat its, ours;
    bool is_beside = stat_folder(path, &its) && stat_folder(self->game->path, &ours) && its.st_dev == ours.st_dev &&
                     its.st_ino == ours.st_ino;
    return is_beside ? path : NULL;
}

/* One that the user names may have been built again from the old source, so only its replay can vouch for it. */
static tw_game *load_original(void *context) {
    trial *self = context;
    const char *named = self->settings->old_module;
    if (named ? strcmp(named, "none") == 0 : made_the_file(self, self->game)) return NULL;
    const char *path = named ? named : find_trusted_original(self);
    tw_game *game = path ? tw_game_load(path, &self->hint) : NULL;
    if (game && (named ? tw_origin_check_game(&self->source->origin, game, self->source->path, &self->hint)
                       : made_the_file(self, game)))
        return game;
    if (!named)
        tw_problem_set(&self->hint,
                       "to have the system and the field named, give the build that made the file: --old-module PATH");
    tw_game_release(game);
    return NULL;
}

static bool meets(tw_world *world, const char *query, bool wants_some, tw_problem *problem) {
    const char *flag = wants_some ? "--expect" : "--expect-none";
    tw_problem cause = {0};
    tw_selector *selector = tw_selector_parse(&cause, world, query);
    bool scanned = selector && tw_selector_scan(selector, &cause), met = scanned && (selector->total > 0) == wants_some;
    if (!scanned) {
        tw_problem_set(problem, "%s '%s': %s", flag, query, cause.message);
    } else if (!met && wants_some) {
        tw_problem_set(problem, "%s '%s': no entity matches at the end", flag, query);
    } else if (!met) {
        const tw_chunk_match *match = selector->matches;
        tw_entity first = tw_chunk_inspect(world, match->chunk).entities[tw_chunk_match_next_row(match, 0)];
        tw_problem_set(problem, "%s '%s': %s matches at the end, of %u in all", flag, query,
                       tw_entity_label(first, tw_entity_name(world, first)).text, selector->total);
    }
    tw_selector_destroy(selector);
    return met;
}

/* Prints each expectation that fails but the last, which is the problem. */
static bool judge(void *context, tw_world *world, tw_problem *problem) {
    const replay_settings *settings = ((trial *)context)->settings;
    const char *const *lists[] = {settings->expected, settings->unexpected};
    bool passed = true;
    for (size_t list = 0; list < 2; list++) {
        for (const char *const *query = lists[list]; query && *query; query++) {
            tw_problem failure;
            if (meets(world, *query, list == 0, &failure)) continue;
            if (!passed) tw_subcommand_fail(TW_EXIT_FAILURE, "%s", problem->message);
            *problem = failure;
            passed = false;
        }
    }
    return passed;
}

static void print_outcome(const trial *self, const tw_playback *outcome) {
    const replay_settings *settings = self->settings;
    printf("%s: ticks %" PRIu64 " to %" PRIu64 " ", self->source->origin.game, outcome->first_tick, outcome->last_tick);
    if (settings->inputs_only) printf("ran on the recorded inputs (");
    else if (outcome->by_fields) printf("match the recording in every field that both builds have (");
    else printf("match the recording (%" PRIu64 " hashes; ", outcome->checks);
    printf("it ends with %016" PRIx64 ")\n", outcome->hash);
    if (settings->expected || settings->unexpected) printf("its end is as expected\n");
    if (self->source->crash.report) {
        printf("tick %" PRIu64 ", in which the recorded run crashed, now runs to its end\n", outcome->last_tick + 1);
    }
    if (outcome->cuts) {
        printf("checkpoints taken on trust, after a resume or a host program's write: %" PRIu64 "\n", outcome->cuts);
    }
}

static bool play(source *file, const replay_settings *settings, const tw_stage_config *config, tw_game *game,
                 tw_problem *problem) {
    trial self = {file, settings, config, game};
    tw_playback_desc desc = {
        .stage = {.config = config, .game = game},
        .origin = &file->origin,
        .crash = file->crash.report ? &file->crash : NULL,
        .inputs_only = settings->inputs_only,
        .on_progress = isatty(STDERR_FILENO) ? draw_bar : NULL,
        .load_original = load_original,
        .judge = judge,
        .context = &self,
    };
    tw_playback outcome;
    bool matched = tw_playback_run(&file->recording, &desc, &outcome, problem);
    if (self.drawn) fputs("\r\033[K", stderr);
    if (outcome.failed_entries) {
        tw_logger_write(config->logger, TW_VERBOSITY_WARN,
                        "writes from outside that were left out: %" PRIu64 "; the first: %s", outcome.failed_entries,
                        outcome.entry_failure.message);
    }
    if (matched) print_outcome(&self, &outcome);
    else if (*self.hint.message) tw_problem_set(problem, "%s; %s", problem->message, self.hint.message);
    return matched;
}

static void exit_with_failure(void *context, tw_value *report) {
    (void)context, (void)report;
    _exit(TW_EXIT_FAILURE);
}

static bool verify(source *self, const replay_settings *asked, tw_problem *problem) {
    const tw_serve_settings *serve = &asked->serve;
    tw_settings settings;
    bool read = tw_settings_read(&settings, &serve->desc, problem);
    tw_rescuer_desc rescuer = {.catches_signals = true,
                               .max_seconds = serve->crash.max_tick_seconds,
                               .logger = &settings.logger,
                               .on_crash = exit_with_failure};
    if (read) settings.config.rescuer = tw_rescuer_start(&rescuer, problem);
    tw_game *game = settings.config.rescuer ? tw_settings_load_game(&serve->desc, problem) : NULL;
    bool matched = game && tw_origin_check_game(&self->origin, game, self->path, problem) &&
                   play(self, asked, &settings.config, game, problem);
    tw_game_release(game);
    tw_rescuer_stop(settings.config.rescuer);
    tw_settings_free(&settings);
    return matched;
}

static int replay(source *self, replay_settings *settings) {
    tw_server_desc *desc = &settings->serve.desc;
    tw_problem problem;
    if (settings->serves && (settings->inputs_only || settings->expected || settings->unexpected))
        return tw_subcommand_fail(TW_EXIT_USAGE, "--serve does not go with --inputs-only, --expect or --expect-none");
    if (read_source(self, &problem) && choose_module(self, desc, &problem)) {
        desc->parameters = self->parameters;
        tw_crash_settings *crash = &settings->serve.crash;
        if (crash->max_tick_seconds == 0)
            tw_value_to_f64(tw_value_get(self->crash.report, "seconds"), &crash->max_tick_seconds);
        if (settings->serves) {
            crash->on_crash = TW_ON_CRASH_PAUSE;
            tw_recording_free(&self->recording);
            desc->history.recording = self->path;
            desc->paused = true;
            return tw_serve(&settings->serve);
        }
        if (verify(self, settings, &problem)) return TW_EXIT_OK;
    }
    return tw_subcommand_fail(TW_EXIT_FAILURE, "%s", problem.message);
}

static int run(const tw_subcommand *command, int argc, char **argv) {
    replay_settings settings = {.serve.desc.history.memory_mb = TW_DEFAULT_HISTORY_MB};
    const tw_flag_group groups[] = {
        {"Replay", replay_flags, &settings},
        {"Access, with --serve", tw_serve_access_flags, &settings.serve},
        {"Limits", tw_serve_limit_flags, &settings.serve},
        {"Log", tw_serve_log_flags, &settings.serve},
        {0},
    };
    tw_flags flags;
    tw_subcommand_parse(command, groups, argc, argv, &flags);
    tw_serve_complete(&settings.serve);
    source self = {.path = flags.arguments[0]};
    int status = replay(&self, &settings);
    free_source(&self);
    tw_flags_free(&flags);
    return status;
}

const tw_subcommand tw_subcommand_replay = {
    .name = "replay",
    .arguments = "FILE",
    .summary = "Replay a recording and verify it, or open it in the debugger",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
