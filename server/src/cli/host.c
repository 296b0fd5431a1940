/* `tickwire host`: turns flags into a host's desc, and runs the host until a signal. */
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/crash_folder.h"
#include "cli/serve.h"
#include "host/host.h"

/* After the matches have had their time, their rooms still have to stop. */
enum { STOP_SECONDS = 30 };

typedef struct host_settings {
    tw_host_limits limits;
    const char *public_url;
} host_settings;

#define LIMIT(name) offsetof(host_settings, limits.name)

static const tw_flag room_flags[] = {
    {"max-rooms", "N", "rooms at one time (500)", TW_FLAG_U32, LIMIT(rooms), 1, 10000},
    {"room-players", "N", "players in one room (16)", TW_FLAG_U32, LIMIT(room_players), 1, 50000},
    {"room-memory-mb", "N", "what a room's process may use, in MiB; more counts as a crash (512)", TW_FLAG_U32,
     LIMIT(room_memory_mb), 1},
    {"rooms-per-player", "N", "open rooms that one player may have created (4)", TW_FLAG_U32, LIMIT(rooms_per_player),
     1},
    {"rooms-per-address", "N", "open rooms that one address may have created (32)", TW_FLAG_U32,
     LIMIT(rooms_per_address), 1},
    {"seat-seconds", "N", "how long a ticket from a match holds its seat (15)", TW_FLAG_NUMBER, LIMIT(seat_seconds),
     0.1, 3600},
    {"empty-seconds", "N", "how long a room may stand empty; 0 for no limit (60)", TW_FLAG_NUMBER, LIMIT(empty_seconds),
     0, 1e9},
    {"crashed-seconds", "N", "how long a crashed room stays listed (600)", TW_FLAG_NUMBER, LIMIT(crashed_seconds), 0,
     1e9},
    {"drain-seconds", "N", "how long matches have to finish after SIGTERM (30)", TW_FLAG_NUMBER, LIMIT(drain_seconds),
     0, 1e6},
    {"public-url", "LINK", "the play link as players reach it, behind a proxy (by their Host header)", TW_FLAG_TEXT,
     offsetof(host_settings, public_url)},
    {0},
};

static const host_settings default_host = {.limits = {.rooms = 500,
                                                      .room_players = 16,
                                                      .room_memory_mb = 512,
                                                      .rooms_per_player = 4,
                                                      .rooms_per_address = 32,
                                                      .seat_seconds = 15,
                                                      .empty_seconds = 60,
                                                      .crashed_seconds = 600,
                                                      .drain_seconds = 30}};

/* Where these differ from those of `serve`, it is because there are hundreds of rooms. */
static const tw_serve_settings default_room = {
    .desc = {.workers = 1, .history.memory_mb = 32, .play.listen = "localhost:7471"},
    .crash = {.max_tick_seconds = 5, .folder_mb = TW_DEFAULT_CRASH_DIR_MB},
};

static bool check_flags(const host_settings *settings, const tw_serve_settings *room, tw_problem *problem) {
    const char *url = settings->public_url;
    if (url && strncmp(url, "http://", strlen("http://")) != 0 && strncmp(url, "https://", strlen("https://")) != 0)
        return tw_problem_set(problem, "--public-url takes a link that starts with http:// or https://, not '%s'", url);
    if (room->desc.play.max_players)
        return tw_problem_set(problem, "a host takes --room-players in place of --max-players");
    return tw_serve_check(room, problem);
}

static void stop(void *host) { tw_host_stop(host); }

static int run_host(const tw_host_desc *desc, const char *crash_folder) {
    tw_signals_catch_for((int)desc->limits.drain_seconds + STOP_SECONDS);
    tw_problem problem = {0};
    bool prepared = !crash_folder || tw_crash_folder_prepare(crash_folder, &problem);
    tw_host *host = prepared ? tw_host_create(desc, &problem) : NULL;
    if (!host) return tw_subcommand_fail(TW_EXIT_FAILURE, "%s", problem.message);
    tw_signals_watch(stop, host);
    tw_serve_print_links(tw_host_url(host), tw_host_play_url(host));
    tw_host_run(host);
    tw_signals_unwatch();
    tw_host_destroy(host);
    return TW_EXIT_OK;
}

static int run(const tw_subcommand *command, int argc, char **argv) {
    host_settings settings = default_host;
    tw_serve_settings room = default_room;
    tw_flag_group groups[1 + TW_SERVE_FLAG_GROUPS] = {{"Rooms", room_flags, &settings}};
    tw_serve_list_flags(&room, groups + 1);
    tw_flags flags;
    tw_subcommand_parse(command, groups, argc, argv, &flags);
    tw_serve_complete(&room);

    tw_document *document = tw_document_create(0);
    tw_value *saved = tw_value_map(document);
    if (saved) tw_flags_save(groups + 1, saved);
    tw_host_desc desc = {flags.arguments,     &room.desc,           saved,
                         settings.public_url, room.crash.folder_mb, settings.limits};
    tw_problem problem;
    int status = check_flags(&settings, &room, &problem) ? run_host(&desc, room.crash.folder)
                                                         : tw_subcommand_fail(TW_EXIT_USAGE, "%s", problem.message);
    tw_document_destroy(document);
    tw_flags_free(&flags);
    return status;
}

const tw_subcommand tw_subcommand_host = {
    .name = "host",
    .arguments = "MODULE...",
    .summary = "Run many matches behind one port, each in a process of its own",
    .min_arguments = 1,
    .max_arguments = TW_FLAGS_MAX_ARGUMENTS - 1,
    .run = run,
};
