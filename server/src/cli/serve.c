/* `tickwire serve`: turns flags into a server's desc, and runs the server until a signal. */
#include <stdio.h>
#include <string.h>
#include <tickwire/server.h>

#include "cli/command.h"
#include "cli/crash_folder.h"
#include "cli/serve.h"
#include "net/address.h"
#include "net/listener.h"
#include "net/proxies.h"
#include "play/ticket.h"

#define FIELD(name) offsetof(tw_serve_settings, desc.name)

static const tw_flag world_flags[] = {
    {"hz", "N", "ticks in a second (60)", TW_FLAG_NUMBER, FIELD(hz), 0.01, 10000},
    {"workers", "N", "threads that run jobs, the simulation thread included (one a core, up to 8)", TW_FLAG_U32,
     FIELD(workers), 1, TW_MAX_WORKERS},
    {"paused", NULL, "start paused, before the first tick", TW_FLAG_SWITCH, FIELD(paused)},
    {"seed", "N", "the seed of the world's random numbers (0)", TW_FLAG_U64, FIELD(seed)},
    {"set", "KEY=VALUE", "a parameter of the module; repeatable", TW_FLAG_LIST, FIELD(parameters)},
    {"scene", "FILE", "a scene to load into the new world", TW_FLAG_TEXT, FIELD(scene)},
    {0},
};

static const tw_flag service_flags[] = {
    {"service", "NAME=URL", "an HTTP service that the game may call; repeatable", TW_FLAG_LIST, FIELD(services.urls)},
    {"service-header-file", "NAME=FILE", "its secret header (or set TICKWIRE_SERVICE_NAME_HEADER)", TW_FLAG_LIST,
     FIELD(services.header_files)},
    {"service-ca-file", "FILE", "PEM certificates to trust for services, instead of the system's", TW_FLAG_TEXT,
     FIELD(services.ca_file)},
    {0},
};

static const tw_flag history_flags[] = {
    {"data", "FILE", "the world file: resume from it, or create it", TW_FLAG_TEXT, FIELD(history.data)},
    {"history-mb", "N", "what history may take, in MiB; 0 for none (256)", TW_FLAG_U32, FIELD(history.memory_mb)},
    {"watch", NULL, "reload the module when its file changes", TW_FLAG_SWITCH, FIELD(history.watch)},
    {"allow-data-loss", NULL, "accept dropped or narrowed data, or a lost log; keeps a backup", TW_FLAG_SWITCH,
     FIELD(history.allow_data_loss)},
    {"refuse-divergence", NULL, "do not start if the world file replays differently than it was written",
     TW_FLAG_SWITCH, FIELD(history.refuse_divergence)},
    {"verify", NULL, "run each step twice, and name systems that are not deterministic", TW_FLAG_SWITCH,
     FIELD(history.verify)},
    {0},
};

static const tw_flag crash_flags[] = {
    {"on-crash", "exit|pause|restart", "end; come back paused before the tick that crashed; or go on from there (exit)",
     TW_FLAG_CHOICE, offsetof(tw_serve_settings, crash.on_crash)},
    {"max-tick-seconds", "N", "a tick or a hook that takes longer counts as a crash (no limit)", TW_FLAG_NUMBER,
     offsetof(tw_serve_settings, crash.max_tick_seconds), 0.1, 86400},
    {"crash-dir", "DIR", "leave a recording of each crash in this folder", TW_FLAG_TEXT,
     offsetof(tw_serve_settings, crash.folder)},
    {"crash-dir-mb", "N", "what those recordings may take, in MiB; the oldest go (1024)", TW_FLAG_U32,
     offsetof(tw_serve_settings, crash.folder_mb), 1},
    {0},
};

const tw_flag tw_serve_access_flags[] = {
    {"listen", "HOST:PORT", "the debugger's and the protocol's address; port 0 picks one (localhost:7470)",
     TW_FLAG_TEXT, FIELD(access.listen)},
    {"token", NULL, "the token that grants control", TW_FLAG_SECRET, FIELD(access.token)},
    {"observe-token", NULL, "a token that can change nothing", TW_FLAG_SECRET, FIELD(access.observe_token)},
    {"allow-origin", "ORIGIN", "let pages from this web origin connect; repeatable", TW_FLAG_JOINED,
     FIELD(access.allow_origins)},
    {"tls-cert", "FILE", "a PEM certificate chain, which turns TLS on", TW_FLAG_TEXT, FIELD(access.tls_cert)},
    {"tls-key", "FILE", "its PEM private key", TW_FLAG_TEXT, FIELD(access.tls_key)},
    {"path-prefix", "PATH", "serve everything under this path", TW_FLAG_TEXT, FIELD(access.path_prefix)},
    {"max-per-address", "N", "sockets that one address may have (any number)", TW_FLAG_U32,
     FIELD(access.max_per_address), 1},
    {"trusted-proxy", "NETWORK", "believe X-Forwarded-For from here, such as 10.0.0.0/8; repeatable", TW_FLAG_JOINED,
     FIELD(access.trusted_proxies)},
    {"ping-seconds", "N", "between pings, which keep a proxy from closing a websocket (25)", TW_FLAG_U32,
     FIELD(access.ping_seconds), 1, 86400},
    {0},
};

static const tw_flag play_flags[] = {
    {"play-listen", "HOST:PORT", "take players on this address; port 0 picks one", TW_FLAG_TEXT, FIELD(play.listen)},
    {"anonymous", NULL, "let in players who have no ticket", TW_FLAG_SWITCH, FIELD(play.anonymous)},
    {"ticket-secret", NULL, "the key that tickets are signed with", TW_FLAG_SECRET, FIELD(play.ticket_secret)},
    {"ticket-keys", "FILE", "public keys that tickets may be signed with, as PEM or JWKS", TW_FLAG_TEXT,
     FIELD(play.ticket_keys)},
    {"ticket-leeway", "N", "the seconds by which a ticket may be early or late (30)", TW_FLAG_U32,
     FIELD(play.ticket_leeway), 1, 3600},
    {"world", "NAME", "the name that tickets must be for (the module's)", TW_FLAG_TEXT, FIELD(play.world)},
    {"max-players", "N", "players, connected or waited for (1000)", TW_FLAG_U32, FIELD(play.max_players), 1, 50000},
    {"play-files", "DIR", "the game's static files (NAME-www beside NAME.so)", TW_FLAG_TEXT, FIELD(play.files)},
    {"play-allow-origin", "ORIGIN", "let pages from this web origin play; repeatable", TW_FLAG_JOINED,
     FIELD(play.allow_origins)},
    {"play-tls-cert", "FILE", "a PEM certificate chain, which turns TLS on for players", TW_FLAG_TEXT,
     FIELD(play.tls_cert)},
    {"play-tls-key", "FILE", "its PEM private key", TW_FLAG_TEXT, FIELD(play.tls_key)},
    {"play-path-prefix", "PATH", "serve players under this path", TW_FLAG_TEXT, FIELD(play.path_prefix)},
    {"play-max-per-address", "N", "sockets that one address may have on the player port (any number)", TW_FLAG_U32,
     FIELD(play.max_per_address), 1},
    {"play-trusted-proxy", "NETWORK", "believe X-Forwarded-For from here on the player port; repeatable",
     TW_FLAG_JOINED, FIELD(play.trusted_proxies)},
    {"play-hello-ms", "N", "how long a new socket may stay silent (5000)", TW_FLAG_U32, FIELD(play.hello_ms), 1},
    {"play-idle-ms", "N", "how long a player may stay silent (30000)", TW_FLAG_U32, FIELD(play.idle_ms), 1},
    {0},
};

const tw_flag tw_serve_limit_flags[] = {
    {"max-message-bytes", "N", "the size of one incoming message (4194304)", TW_FLAG_U64,
     FIELD(access.limits.message_bytes), 256, 1 << 30},
    {"max-elements", "N", "values in one message (500000)", TW_FLAG_U64, FIELD(access.limits.elements), 16, 1e9},
    {"max-batch", "N", "requests in one batch (256)", TW_FLAG_U64, FIELD(access.limits.batch), 1, 100000},
    {"max-streams", "N", "open streams of one client (64)", TW_FLAG_U64, FIELD(access.limits.streams), 1, 10000},
    {"max-stream-bytes", "N", "memory kept for all of one client's streams (1073741824)", TW_FLAG_U64,
     FIELD(access.limits.stream_bytes), 65536},
    {"max-total-bytes", "N", "memory held for all clients together (the world's limit, up to 1073741824)", TW_FLAG_U64,
     FIELD(access.limits.total_bytes), 1 << 20},
    {"max-queued-bytes", "N", "bytes waiting to be sent to one client (67108864)", TW_FLAG_U64,
     FIELD(access.limits.queued_bytes), 65536, 1 << 30},
    {"max-clients", "N", "websockets and unanswered POST requests (128)", TW_FLAG_U64, FIELD(access.limits.clients), 1,
     50000},
    {"max-request-entities", "N", "entities that one request may create, edit or stream (1000000)", TW_FLAG_U32,
     FIELD(request_entities), 1},
    {"copies-mb", "N", "what past worlds and searches may take together, in MiB (4096)", TW_FLAG_U32,
     FIELD(history.copies_mb), 1},
    {"copy-step-seconds", "N", "how long a tick or step of theirs may run (--max-tick-seconds, or 10)", TW_FLAG_NUMBER,
     FIELD(history.copy_step_seconds), 0.1, 1e6},
    {"max-memory-mb", "N", "what a world may allocate, in MiB (4096)", TW_FLAG_U32, FIELD(memory_mb), 1},
    {0},
};

const tw_flag tw_serve_log_flags[] = {
    {"log-level", "debug|info|warn|error|quiet", "the least that is logged (info)", TW_FLAG_CHOICE, FIELD(verbosity),
     TW_VERBOSITY_DEBUG},
    {"log-format", "text|json", "lines of text, or a JSON object a line (text)", TW_FLAG_CHOICE,
     offsetof(tw_serve_settings, log_format)},
    {0},
};

/* The flags that both ports have. `dashes` starts each one's name: "--" or "--play-". */
static bool check_port_flags(const char *dashes, const tw_listener_desc *port, tw_problem *problem) {
    tw_address address;
    tw_proxies proxies;
    const char *wrong = port->address && !tw_address_parse(port->address, &address, problem) ? "listen"
                        : !tw_guard_check_origins(port->allow_origins, problem)              ? "allow-origin"
                        : !tw_guard_check_prefix(port->path_prefix, problem)                 ? "path-prefix"
                        : !tw_proxies_parse(port->trusted_proxies, &proxies, problem)        ? "trusted-proxy"
                                                                                             : NULL;
    if (wrong) return tw_problem_set(problem, "%s%s: %s", dashes, wrong, problem->message);
    return !port->tls_cert == !port->tls_key ||
           tw_problem_set(problem, "%stls-cert and %stls-key go together", dashes, dashes);
}

static bool check_play_flags(const tw_play_port_desc *play, tw_problem *problem) {
    if (!play->listen) return !play->anonymous || tw_problem_set(problem, "--anonymous needs --play-listen");
    tw_listener_desc port = {.address = play->listen,
                             .tls_cert = play->tls_cert,
                             .tls_key = play->tls_key,
                             .path_prefix = play->path_prefix,
                             .allow_origins = play->allow_origins,
                             .trusted_proxies = play->trusted_proxies};
    return check_port_flags("--play-", &port, problem) &&
           (!play->ticket_secret || tw_ticket_check_secret(play->ticket_secret, problem));
}

/* The server would refuse these too, but they are wrong flags, which have a status of their own. */
static bool check_flags(const tw_server_desc *desc, tw_problem *problem) {
    for (const char *const *parameter = desc->parameters; parameter && *parameter; parameter++) {
        if (**parameter == '=' || !strchr(*parameter, '='))
            return tw_problem_set(problem, "--set takes KEY=VALUE, not '%s'", *parameter);
    }
    tw_listener_desc port = {.address = desc->access.listen,
                             .tls_cert = desc->access.tls_cert,
                             .tls_key = desc->access.tls_key,
                             .path_prefix = desc->access.path_prefix,
                             .allow_origins = desc->access.allow_origins,
                             .trusted_proxies = desc->access.trusted_proxies};
    return check_port_flags("--", &port, problem) && check_play_flags(&desc->play, problem);
}

bool tw_serve_check(const tw_serve_settings *settings, tw_problem *problem) {
    return check_flags(&settings->desc, problem) && tw_crash_settings_check(&settings->crash, &settings->desc, problem);
}

void tw_serve_list_flags(tw_serve_settings *settings, tw_flag_group groups[TW_SERVE_FLAG_GROUPS]) {
    const tw_flag_group all[TW_SERVE_FLAG_GROUPS] = {
        {"World", world_flags, settings},
        {"History", history_flags, settings},
        {"Crashes", crash_flags, settings},
        {"Access", tw_serve_access_flags, settings},
        {"Players", play_flags, settings},
        {"Services", service_flags, settings},
        {"Limits", tw_serve_limit_flags, settings},
        {"Log", tw_serve_log_flags, settings},
        {0},
    };
    memcpy(groups, all, sizeof all);
}

void tw_serve_complete(tw_serve_settings *settings) {
    tw_history_desc *history = &settings->desc.history;
    history->disabled = !history->memory_mb;
    if (history->copy_step_seconds == 0) history->copy_step_seconds = settings->crash.max_tick_seconds;
    settings->desc.log_json = settings->log_format == 1;
}

void tw_serve_print_links(const char *url, const char *play_url) {
    const char *token = strstr(url, "#token=");
    printf("debugger: %.*s\n", (int)strcspn(url, "#"), url);
    if (play_url) printf("play: %s\n", play_url);
    if (token) printf("token: %s\nwith the token: %s\n", token + strlen("#token="), url);
    fflush(stdout);
}

static void stop(void *server) { tw_server_stop(server); }

static int serve(const tw_serve_settings *settings) {
    tw_signals_catch();
    tw_failure failure;
    tw_supervisor supervisor = {0};
    tw_server *server = tw_supervisor_start(&supervisor, &settings->crash, settings->desc, &failure);
    if (!server) return tw_subcommand_fail(TW_EXIT_FAILURE, "%s", failure.message);
    tw_signals_watch(stop, server);
    if (!supervisor.came_back) tw_serve_print_links(tw_server_url(server), tw_server_play_url(server));
    tw_server_run(server);
    tw_signals_unwatch();
    return tw_server_finish(server) ? TW_EXIT_OK : TW_EXIT_FAILURE;
}

int tw_serve(tw_serve_settings *settings) {
    tw_problem problem;
    if (!tw_serve_check(settings, &problem)) return tw_subcommand_fail(TW_EXIT_USAGE, "%s", problem.message);
    if (settings->crash.folder && !tw_crash_folder_prepare(settings->crash.folder, &problem))
        return tw_subcommand_fail(TW_EXIT_FAILURE, "%s", problem.message);
    return serve(settings);
}

static int run(const tw_subcommand *command, int argc, char **argv) {
    tw_serve_settings settings = {.desc.history.memory_mb = TW_DEFAULT_HISTORY_MB,
                                  .crash.folder_mb = TW_DEFAULT_CRASH_DIR_MB};
    tw_flag_group groups[TW_SERVE_FLAG_GROUPS];
    tw_serve_list_flags(&settings, groups);
    tw_flags flags;
    tw_subcommand_parse(command, groups, argc, argv, &flags);
    settings.desc.module_path = flags.arguments[0];
    tw_serve_complete(&settings);
    int status = tw_serve(&settings);
    tw_flags_free(&flags);
    return status;
}

const tw_subcommand tw_subcommand_serve = {
    .name = "serve",
    .arguments = "[MODULE]",
    .summary = "Run a world: a shared object, a bundled example by name, or an empty one",
    .max_arguments = 1,
    .run = run,
};
