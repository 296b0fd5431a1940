/* `tickwire room`, which only a host runs: one room's server, from the descriptors of host/control.h. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/crash_folder.h"
#include "cli/serve.h"
#include "host/control.h"
#include "net/address.h"

typedef struct room {
    tw_document *document;
    const tw_value *given; /* What the host has written. */
    tw_flags flags;
    tw_serve_settings settings;
    tw_room_desc desc;
    char recording[PATH_MAX]; /* A viewer's, as a temporary file. */
} room;

static const tw_value *read_settings(tw_document *document) {
    struct stat status;
    if (fstat(TW_ROOM_SETTINGS, &status) != 0) return NULL;
    size_t size = (size_t)status.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, TW_ROOM_SETTINGS, 0);
    if (bytes == MAP_FAILED) return NULL;
    const tw_value *given = tw_codec_decode(document, TW_ENCODING_MSGPACK, bytes, size, 0, NULL);
    munmap(bytes, size);
    return given;
}

/* The host's --set parameters, and then the room's own, which win. */
static const char *const *join_parameters(room *self, const tw_value *own) {
    const char *const *shared = self->settings.desc.parameters;
    size_t count = 0;
    while (shared[count]) count++;
    const char **all = tw_flags_allocate(&self->flags, (count + tw_value_count(own) + 1) * sizeof *all);
    if (!all) return NULL;
    memcpy(all, shared, count * sizeof *all);
    for (size_t i = 0; i < tw_value_count(own); i++)
        all[count + i] = tw_value_text(
            tw_value_format(self->document, "%s=%s", tw_value_key_at(own, i), tw_value_text(tw_value_at(own, i))));
    return all;
}

/* The path of a room's link, as a request has it once that is decoded. */
static const char *find_prefix(room *self, const char *link, const char *name) {
    const char *path = strchr(strstr(link, "://") + strlen("://"), '/');
    const char *before_name = memrchr(path, '/', strlen(path) - strlen("/"));
    return tw_value_text(tw_value_format(self->document, "%.*s/%s", (int)(before_name - path), path, name));
}

/* The host has ended TLS, and passes sockets on with the whole of their path. */
static void use_inlets(room *self, const char *name) {
    tw_access_desc *access = &self->settings.desc.access;
    tw_play_port_desc *play = &self->settings.desc.play;
    const char *debugger_link = tw_value_get_text(self->given, "debugger", "http://trial/");
    const char *play_link = tw_value_get_text(self->given, "play", "http://trial/");
    access->listen = tw_value_text(tw_value_format(self->document, TW_INLET_FORMAT,
                                                   fcntl(TW_ROOM_DEBUG_INLET, F_DUPFD_CLOEXEC, 0), debugger_link));
    play->listen = tw_value_text(
        tw_value_format(self->document, TW_INLET_FORMAT, fcntl(TW_ROOM_PLAY_INLET, F_DUPFD_CLOEXEC, 0), play_link));
    access->path_prefix = name ? find_prefix(self, debugger_link, name) : NULL;
    play->path_prefix = name ? find_prefix(self, play_link, name) : NULL;
    access->tls_cert = access->tls_key = play->tls_cert = play->tls_key = NULL;
    access->token = tw_value_get_text(self->given, "token", access->token);
}

static void become_viewer(room *self) {
    tw_serve_settings *settings = &self->settings;
    settings->desc.play.listen = NULL;
    settings->desc.services = (tw_services_desc){0};
    settings->desc.history.recording = self->recording;
    settings->desc.history.watch = settings->desc.history.verify = false;
    settings->desc.paused = true;
    settings->crash.on_crash = TW_ON_CRASH_PAUSE;
    settings->crash.folder = NULL;
}

static void become_courier(room *self) {
    tw_serve_settings *settings = &self->settings;
    self->desc.role = TW_ROOM_FOR_OUTBOX;
    settings->desc.play.listen = NULL;
    settings->desc.history.watch = settings->desc.history.verify = false;
    settings->desc.paused = true;
    settings->crash.on_crash = TW_ON_CRASH_EXIT;
}

static bool configure(room *self, tw_problem *problem) {
    tw_flag_group groups[TW_SERVE_FLAG_GROUPS];
    tw_serve_list_flags(&self->settings, groups);
    if (!tw_flags_load(&self->flags, groups, tw_value_get(self->given, "flags")))
        return tw_problem_fail_memory(problem);
    tw_serve_complete(&self->settings);

    const tw_value *spec = tw_value_get(self->given, "spec");
    const char *name = tw_value_get_text(self->given, "name", NULL);
    tw_server_desc *desc = &self->settings.desc;
    desc->module_path = tw_value_get_text(self->given, "trial", NULL);
    desc->parameters = join_parameters(self, tw_value_get(spec, "parameters"));
    desc->history.data = tw_value_get_text(self->given, "data", NULL);
    desc->play.max_players = (uint32_t)tw_value_get_uint(spec, "seats", 1);
    use_inlets(self, name);
    if (!desc->parameters || tw_document_failed(self->document)) return tw_problem_fail_memory(problem);

    bool has_module = tw_value_get_bool(self->given, "has_module", false);
    self->desc = (tw_room_desc){
        .role = name ? TW_ROOM_FOR_MATCH : TW_ROOM_FOR_TRIAL,
        .terms = {.name = name ? name : "trial",
                  .seat_key = tw_value_get_text(self->given, "seat_key", ""),
                  .is_exclusive = tw_value_get_bool(spec, "exclusive", false)},
        .module_path = tw_value_get_text(self->given, "module", NULL),
        .module_copy = has_module ? fcntl(TW_ROOM_MODULE, F_DUPFD_CLOEXEC, 0) : -1,
        .properties = tw_value_get(spec, "properties"),
    };
    if (tw_value_get_bool(self->given, "is_courier", false)) become_courier(self);
    if (!tw_value_get_bool(self->given, "is_viewer", false)) return true;
    become_viewer(self);
    return tw_recording_name(TW_ROOM_RECORDING, self->recording, problem);
}

/* So that no world is on the disk without the spec that brings it back. A room that has ended has no such file. */
static bool sync_spec(const room *self, tw_problem *problem) {
    const char *path = tw_value_get_text(self->given, "spec_file", "");
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return true;
    bool is_synced = fsync(file) == 0 || tw_problem_set(problem, "cannot save %s: %s", path, strerror(errno));
    close(file);
    return is_synced;
}

static void stop(void *server) { tw_server_stop(server); }

static int report_failure(const char *message) {
    tw_value *failure = tw_control_create("failed");
    tw_value_put_string(failure, "message", message);
    tw_control_send(TW_ROOM_CONTROL, failure, -1);
    return TW_EXIT_FAILURE;
}

/* A trial has told the host all that it wants to know by starting. */
static int serve(room *self) {
    tw_signals_catch();
    tw_failure failure;
    tw_supervisor supervisor = {.room = &self->desc};
    tw_server *server = tw_supervisor_start(&supervisor, &self->settings.crash, self->settings.desc, &failure);
    if (*self->recording) unlink(self->recording);
    if (!server) return report_failure(failure.message);
    tw_signals_watch(stop, server);
    if (self->desc.role != TW_ROOM_FOR_TRIAL) tw_server_run(server);
    tw_signals_unwatch();
    return tw_server_finish(server) ? TW_EXIT_OK : TW_EXIT_FAILURE;
}

static int run(const tw_subcommand *command, int argc, char **argv) {
    (void)command, (void)argc, (void)argv;
    room self = {.document = tw_document_create(0)};
    self.given = read_settings(self.document);
    /* First the one and then the other, since the host may die in between. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int status;
    tw_problem problem = {0};
    if (tw_value_get_uint(self.given, "host", 0) != (uint64_t)getppid() || !self.given) {
        status = tw_subcommand_fail(TW_EXIT_USAGE, "only `tickwire host` starts a room");
    } else {
        prctl(PR_SET_NAME, "tickwire-room");
        for (int descriptor = TW_ROOM_CONTROL; descriptor < TW_ROOM_DESCRIPTORS_END; descriptor++)
            fcntl(descriptor, F_SETFD, FD_CLOEXEC);
        bool is_ready = configure(&self, &problem) && sync_spec(&self, &problem);
        status = is_ready ? serve(&self) : report_failure(problem.message);
    }
    tw_flags_free(&self.flags);
    tw_document_destroy(self.document);
    return status;
}

const tw_subcommand tw_subcommand_room = {.name = "room", .run = run};
