/* Keeps a crash's recording, decides whether the server comes back, and starts it where it was. */
#include "cli/supervisor.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/command.h"
#include "cli/crash_folder.h"
#include "host/control.h"
#include "net/address.h"

/* A world that restarts TW_RECENT_CRASHES times within this serves nobody. */
#define CRASH_LOOP_SECONDS 60

bool tw_crash_settings_check(const tw_crash_settings *settings, const tw_server_desc *desc, tw_problem *problem) {
    if (!desc->history.disabled) return true;
    if (settings->folder) return tw_problem_set(problem, "--crash-dir needs history, and --history-mb is 0");
    if (settings->on_crash != TW_ON_CRASH_EXIT && !desc->history.data)
        return tw_problem_set(problem, "--on-crash needs history or --data to come back from, and --history-mb is 0");
    return true;
}

/* ---- After a crash, on the rescuer's thread ---- */

static void keep_recording(const tw_supervisor *self, const tw_logger *logger, uint64_t tick,
                           const tw_rescued_history *history) {
    char path[PATH_MAX];
    tw_problem problem = history->problem;
    uint64_t max_bytes = (uint64_t)self->settings.folder_mb << 20;
    if (history->recording >= 0 &&
        tw_crash_folder_add(self->settings.folder, max_bytes, history->recording, tick, path, &problem)) {
        tw_logger_write(logger, TW_VERBOSITY_ERROR, "`tickwire replay %s` shows it again", path);
    } else {
        tw_logger_write(logger, TW_VERBOSITY_ERROR, "no recording is left in %s: %s", self->settings.folder,
                        problem.message);
    }
}

static bool is_worth_restarting(const tw_supervisor *self, uint64_t tick, uint64_t crashes, tw_problem *problem) {
    if (self->came_back && self->handover.crashed_tick == tick)
        return tw_problem_set(problem, "tick %" PRIu64 " has crashed again", tick);
    int64_t earliest = self->handover.crash_times[(crashes + 1) % TW_RECENT_CRASHES];
    if (crashes >= TW_RECENT_CRASHES && tw_monotonic_ns() - earliest < CRASH_LOOP_SECONDS * TW_SECOND)
        return tw_problem_set(problem, "the world has crashed %d times in %d s", TW_RECENT_CRASHES, CRASH_LOOP_SECONDS);
    return true;
}

/* The flag's address, with the port of the link if the flag left that to the system. */
static void pin_address(char *pinned, size_t size, const char *address, const char *url) {
    const char *colon = address ? strrchr(address, ':') : NULL;
    if (!colon || !url || tw_address_is_inlet(address)) return;
    const char *host = strstr(url, "://") + strlen("://");
    const char *port = memrchr(host, ':', strcspn(host, "/"));
    snprintf(pinned, size, "%.*s:%ld", (int)(colon - address), address, strtol(port + 1, NULL, 10));
}

static void come_back(tw_supervisor *self, const tw_server *server, uint64_t tick, const tw_remains *remains,
                      tw_problem *problem) {
    tw_handover next = self->handover;
    next.remains = *remains;
    next.crashed_tick = tick;
    next.crash_times[remains->crashes % TW_RECENT_CRASHES] = tw_monotonic_ns();
    pin_address(next.listen, sizeof next.listen, self->listen, tw_server_url(server));
    pin_address(next.play_listen, sizeof next.play_listen, self->play_listen, tw_server_play_url(server));
    const char *token = strstr(tw_server_url(server), "#token=");
    if (token) snprintf(next.token, sizeof next.token, "%s", token + strlen("#token="));

    *problem = remains->history.problem;
    *next.recording = '\0';
    int recording = remains->history.recording;
    bool has_recording = recording >= 0 && tw_recording_name(recording, next.recording, problem);
    if (has_recording || self->data) tw_handover_send(&next, self->room ? TW_ROOM_DESCRIPTORS_END : 0, problem);
    if (has_recording) unlink(next.recording);
}

static void on_crash(void *context, const tw_server *server, const tw_value *report, const tw_remains *remains) {
    tw_supervisor *self = context;
    const tw_logger *logger = tw_server_crash_logger(server);
    uint64_t tick = tw_value_get_uint(report, "tick", 0);
    if (self->settings.folder) keep_recording(self, logger, tick, &remains->history);
    if (self->settings.on_crash == TW_ON_CRASH_EXIT || !tw_signals_hold()) return;

    tw_problem problem;
    if (self->settings.on_crash == TW_ON_CRASH_PAUSE || is_worth_restarting(self, tick, remains->crashes, &problem))
        come_back(self, server, tick, remains, &problem);
    tw_logger_write(logger, TW_VERBOSITY_ERROR, "giving up: %s", problem.message);
    _exit(TW_EXIT_FAILURE);
}

/* ---- Starting ---- */

static void take_up(const tw_supervisor *self, tw_server_desc *desc) {
    const tw_handover *handover = &self->handover;
    if (*handover->listen) desc->access.listen = handover->listen;
    if (*handover->play_listen) desc->play.listen = handover->play_listen;
    if (*handover->token) desc->access.token = handover->token;
    desc->history.recording = *handover->recording ? handover->recording : NULL;
    desc->paused = self->settings.on_crash == TW_ON_CRASH_PAUSE || handover->remains.was_paused;
}

tw_server *tw_supervisor_start(tw_supervisor *supervisor, const tw_crash_settings *settings, tw_server_desc desc,
                               tw_failure *failure) {
    supervisor->settings = *settings;
    supervisor->listen = desc.access.listen;
    supervisor->play_listen = desc.play.listen;
    supervisor->data = desc.history.data;
    supervisor->came_back = tw_handover_receive(&supervisor->handover);
    if (supervisor->came_back) take_up(supervisor, &desc);

    tw_supervision supervision = {
        .max_tick_seconds = settings->max_tick_seconds,
        .wants_recording = supervisor->room || settings->folder || settings->on_crash != TW_ON_CRASH_EXIT,
        .on_crash = on_crash,
        .context = supervisor,
        .room = supervisor->room,
        .previous = supervisor->came_back ? &supervisor->handover.remains : NULL,
    };
    tw_server *server = tw_server_create_supervised(&desc, &supervision, failure);
    if (*supervisor->handover.recording) unlink(supervisor->handover.recording);
    return server;
}
