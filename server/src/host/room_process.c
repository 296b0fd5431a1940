/* Starts `tickwire room` with its descriptors and settings. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/packet.h"
#include "host/state.h"

#define AGONES_VARIABLE "AGONES_SDK_HTTP_PORT="

enum { PAIR_COUNT = 3 }; /* The control socket and the two inlets. */

static void put_room(const tw_host *host, const tw_room *room, tw_value *settings) {
    tw_document *document = tw_value_document(settings);
    tw_value_put_string(settings, "name", room->name);
    tw_value_put_string(settings, "seat_key", room->seat_key);
    tw_value_put(settings, "spec", tw_value_copy(document, room->spec));
    tw_value_put_string(settings, "module", room->version->path);
    tw_value_put_bool(settings, "has_module", room->version->copy >= 0);
    tw_value_put_bool(settings, "is_viewer", room->ended != 0);
    tw_value_put_bool(settings, "is_courier", room->has_courier);
    tw_value_put(settings, "debugger", tw_room_format_link(document, tw_host_url(host), room));
    tw_value_put(settings, "play", tw_room_format_link(document, tw_host_play_url(host), room));
    const char *token = strstr(tw_host_url(host), "#token="), *folder = host->desc.server->history.data;
    if (token) tw_value_put_string(settings, "token", token + strlen("#token="));
    if (!folder || room->ended) return;
    const char *name = room->escaped_name;
    tw_value_put(settings, "data", tw_value_format(document, "%s/%s" TW_ROOM_WORLD_ENDING, folder, name));
    tw_value_put(settings, "spec_file", tw_value_format(document, "%s/%s" TW_ROOM_SPEC_ENDING, folder, name));
}

/* A file in memory, so that no secret is on a command line or in an environment. */
static int write_settings(const tw_host *host, const tw_room_launch *launch) {
    tw_document *document = tw_document_create(0);
    tw_value *settings = tw_value_map(document);
    tw_value_put(settings, "flags", tw_value_copy(document, host->desc.flags));
    tw_value_put_uint(settings, "host", (uint64_t)getpid());
    if (launch->room && settings) put_room(host, launch->room, settings);
    else tw_value_put_string(settings, "trial", launch->kind->module);

    tw_bytes bytes = {0};
    errno = ENOMEM;
    bool encoded = !tw_document_failed(document) && tw_codec_encode(settings, TW_ENCODING_MSGPACK, &bytes);
    int file = encoded ? memfd_create("tickwire-room", MFD_CLOEXEC) : -1;
    if (file >= 0 && write(file, bytes.data, bytes.size) != (ssize_t)bytes.size) {
        close(file);
        file = -1;
    }
    tw_bytes_free(&bytes);
    tw_document_destroy(document);
    return file;
}

/* The host is the one GameServer, so its rooms must not speak to Agones. */
static char **copy_environment(void) {
    size_t count = 0, kept = 0;
    while (environ[count]) count++;
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++) {
        if (strncmp(environ[i], AGONES_VARIABLE, strlen(AGONES_VARIABLE)) != 0) copy[kept++] = environ[i];
    }
    return copy;
}

/* `given` has a descriptor, or -1, for each of the room's from TW_ROOM_CONTROL on. Returns 0 or an errno. */
static int spawn(const char *label, const int *given, pid_t *id) {
    enum { COUNT = TW_ROOM_DESCRIPTORS_END - TW_ROOM_CONTROL };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* By way of higher numbers, so that none is written over before it has been copied. */
    int moved[COUNT];
    for (int i = 0; i < COUNT; i++) {
        moved[i] = given[i] < 0 ? -1 : fcntl(given[i], F_DUPFD_CLOEXEC, TW_ROOM_DESCRIPTORS_END);
        if (error) continue;
        if (given[i] < 0) error = posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, TW_ROOM_CONTROL + i);
        else error = moved[i] < 0 ? errno : posix_spawn_file_actions_adddup2(&actions, moved[i], TW_ROOM_CONTROL + i);
    }
    if (!error) error = posix_spawn_file_actions_addclosefrom_np(&actions, TW_ROOM_DESCRIPTORS_END);

    /* In a group of its own, a room does not hear the terminal's Ctrl-C, and all that it starts can be ended. */
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &none);

    char *arguments[] = {"tickwire", "room", (char *)label, NULL}, **environment = copy_environment();
    if (!error)
        error = environment ? posix_spawn(id, "/proc/self/exe", &actions, &attributes, arguments, environment) : ENOMEM;
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < COUNT; i++) close(moved[i]);
    return error;
}

bool tw_room_process_start(tw_host *host, const tw_room_launch *launch, tw_room_process *process, tw_problem *problem) {
    const tw_room *room = launch->room;
    int pairs[PAIR_COUNT][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
    int settings = write_settings(host, launch), error = settings < 0 ? errno : 0;
    for (int i = 0; !error && i < PAIR_COUNT; i++) error = tw_packet_pair_open(pairs[i]) ? 0 : errno;
    *process = (tw_room_process){0, pairs[0][0], pairs[1][0], pairs[2][0], -1};

    struct epoll_event readable = {.events = EPOLLIN, .data.fd = process->control};
    if (!error && epoll_ctl(host->readable, EPOLL_CTL_ADD, process->control, &readable) != 0) error = errno;
    int given[] = {pairs[0][1],
                   pairs[1][1],
                   pairs[2][1],
                   settings,
                   room ? room->version->copy : -1,
                   room && room->ended ? room->recording : -1};
    if (!error) error = spawn(room ? room->name : "trial", given, &process->id);
    for (int i = 0; i < PAIR_COUNT; i++) close(pairs[i][1]);
    close(settings);
    if (error) {
        process->id = 0;
        tw_room_process_release(process);
        return tw_problem_fail(problem, TW_FAULT_UNAVAILABLE, "cannot start a process: %s", strerror(error));
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/statm", process->id);
    process->memory_file = open(path, O_RDONLY | O_CLOEXEC);
    return true;
}

void tw_room_process_release(tw_room_process *process) {
    if (process->id) kill(-process->id, SIGKILL);
    close(process->control);
    close(process->play_inlet);
    close(process->debug_inlet);
    close(process->memory_file);
    *process = TW_NO_ROOM_PROCESS;
}

/* The file's second and third figures are the resident pages, and those of them that are of files. */
uint64_t tw_room_process_memory(const tw_room_process *process) {
    char text[128] = "", *rest;
    if (pread(process->memory_file, text, sizeof text - 1, 0) <= 0) return 0;
    uint64_t resident = strtoull(text + strcspn(text, " "), &rest, 10), shared = strtoull(rest, NULL, 10);
    return resident > shared ? (resident - shared) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

void tw_room_process_describe_end(int status, tw_problem *words) {
    const char *signal = WIFSIGNALED(status) ? sigabbrev_np(WTERMSIG(status)) : NULL;
    if (WIFSIGNALED(status)) tw_problem_set(words, "its process was ended by SIG%s", signal ? signal : "RT");
    else tw_problem_set(words, "its process ended with status %d", WEXITSTATUS(status));
}
