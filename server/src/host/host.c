/* A host's life and its loop. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agones/sidecar.h"
#include "base/clock.h"
#include "host/state.h"
#include "methods/methods.h"

#define TEND_PERIOD (100 * TW_MILLISECOND)
/* A process is waited for this soon after its control socket has closed. */
#define EXIT_POLL_PERIOD (2 * TW_MILLISECOND)

enum { SOCKETS_PER_TURN = 64 };

void tw_room_log(const tw_host *host, const tw_room *room, tw_verbosity level, const char *format, ...) {
    char message[TW_MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tw_logger logger = host->logger;
    logger.room = room->name;
    tw_logger_write(&logger, level, "%s", message);
}

/* ---- Hearing from the rooms ---- */

/* The host's thread sleeps on its inbox, which cannot watch a descriptor. */
static void *ring_doorbell(void *context) {
    tw_host *host = context;
    for (struct epoll_event event = {0}; event.data.fd != host->doorbell_stop;) {
        if (epoll_wait(host->doorbell, &event, 1, -1) > 0) tw_inbox_wake(host->inbox);
    }
    return NULL;
}

static bool arm_doorbell(const tw_host *host, int operation) {
    struct epoll_event once = {.events = EPOLLIN | EPOLLONESHOT, .data.fd = host->readable};
    return epoll_ctl(host->doorbell, operation, host->readable, &once) == 0;
}

static bool start_doorbell(tw_host *host, tw_problem *problem) {
    host->readable = epoll_create1(EPOLL_CLOEXEC);
    host->doorbell = epoll_create1(EPOLL_CLOEXEC);
    host->doorbell_stop = eventfd(0, EFD_CLOEXEC);
    struct epoll_event stop = {.events = EPOLLIN, .data.fd = host->doorbell_stop};
    bool watches =
        arm_doorbell(host, EPOLL_CTL_ADD) && epoll_ctl(host->doorbell, EPOLL_CTL_ADD, host->doorbell_stop, &stop) == 0;
    int error = watches ? pthread_create(&host->doorbell_thread, NULL, ring_doorbell, host) : errno;
    host->has_doorbell_thread = !error;
    return !error || tw_problem_set(problem, "cannot start the host: %s", strerror(error));
}

bool tw_host_receive(tw_host *host, const tw_room_process *process, tw_control_message *message) {
    tw_control_outcome outcome = tw_control_receive(process->control, message);
    if (outcome == TW_CONTROL_CLOSED && epoll_ctl(host->readable, EPOLL_CTL_DEL, process->control, NULL) == 0)
        host->next_tending = tw_monotonic_ns() + EXIT_POLL_PERIOD;
    return outcome == TW_CONTROL_RECEIVED;
}

static void receive_from(tw_host *host, int control) {
    for (tw_room_kind *kind = host->kinds; kind < host->kinds + host->kind_count; kind++) {
        if (kind->trial.control == control) tw_room_kind_receive(host, kind);
    }
    for (size_t i = 0; i < host->room_count; i++) {
        if (host->rooms[i]->process.control == control) tw_room_receive(host, host->rooms[i]);
    }
}

static void receive(tw_host *host) {
    struct epoll_event events[SOCKETS_PER_TURN];
    int count = epoll_wait(host->readable, events, SOCKETS_PER_TURN, 0);
    for (int i = 0; i < count; i++) receive_from(host, events[i].data.fd);
    arm_doorbell(host, EPOLL_CTL_MOD);
}

static void end_process(tw_host *host, pid_t id, int status) {
    for (tw_room_kind *kind = host->kinds; kind < host->kinds + host->kind_count; kind++) {
        if (kind->trial.id == id) tw_room_kind_end_trial(host, kind, status);
    }
    for (size_t i = host->room_count; i--;) {
        if (host->rooms[i]->process.id == id) tw_room_end(host, host->rooms[i], status);
    }
}

/* ---- The loop ---- */

static size_t count_processes(const tw_host *host) {
    size_t count = 0;
    for (size_t i = 0; i < host->kind_count; i++) count += host->kinds[i].trial.id != 0;
    for (size_t i = 0; i < host->room_count; i++) count += host->rooms[i]->process.id != 0;
    return count;
}

static void begin_draining(tw_host *host) {
    double seconds = host->desc.limits.drain_seconds;
    host->drain_deadline = tw_monotonic_ns() + (int64_t)(seconds * TW_SECOND);
    host->revision++;
    size_t matches = 0;
    for (size_t i = 0; i < host->room_count; i++) matches += tw_room_read_count(host->rooms[i], "taken") > 0;
    if (matches && seconds > 0)
        tw_logger_write(&host->logger, TW_VERBOSITY_INFO,
                        "stopping: %zu matches have up to %g s to finish; a second signal ends them now", matches,
                        seconds);
}

static void tend(tw_host *host) {
    host->next_tending = tw_monotonic_ns() + TEND_PERIOD;
    if (host->stop_asked && !host->drain_deadline) begin_draining(host);
    int status;
    for (pid_t id; (id = waitpid(-1, &status, WNOHANG)) > 0;) end_process(host, id, status);
    for (size_t i = 0; i < host->kind_count; i++) tw_room_kind_tend(host, &host->kinds[i]);
    tw_bookings_tend(host);
    tw_rooms_tend(host);
}

/* It takes one request of each port, so that neither keeps the mutex, or the rooms' answers, waiting. */
static void take_turn(tw_host *host) {
    tw_heartbeat_beat(host->heartbeat, &(tw_heartbeat_state){0});
    pthread_mutex_lock(&host->mutex);
    receive(host);
    if (tw_monotonic_ns() >= host->next_tending) tend(host);
    bool has_more = tw_inbox_run(host->inbox, 0) > 0;
    has_more |= tw_lobby_serve(host);
    tw_host_pump_streams(host);
    int64_t wake = host->next_tending;
    pthread_mutex_unlock(&host->mutex);
    if (!has_more) tw_inbox_wait(host->inbox, wake);
}

static bool is_busy(tw_host *host) {
    pthread_mutex_lock(&host->mutex);
    bool has_processes = count_processes(host) > 0;
    pthread_mutex_unlock(&host->mutex);
    return has_processes;
}

void tw_host_run(tw_host *host) {
    while (!host->drain_deadline || is_busy(host)) take_turn(host);
}

void tw_host_stop(tw_host *host) { host->stop_asked = true; }

/* ---- Starting and ending ---- */

static bool try_modules(tw_host *host, tw_problem *problem) {
    for (const char *const *module = host->desc.modules; *module; module++) {
        if (host->kind_count == TW_MAX_KINDS)
            return tw_problem_set(problem, "a host has at most %d modules", TW_MAX_KINDS);
        tw_room_kind *kind = &host->kinds[host->kind_count++];
        *kind = (tw_room_kind){.module = *module, .trial = TW_NO_ROOM_PROCESS};
        tw_room_kind_start_trial(host, kind);
        while (kind->trial.id) take_turn(host);
        if (!kind->version) return tw_problem_set(problem, "%s", kind->trial_problem.message);
    }
    return true;
}

static bool open_ports(tw_host *host, tw_problem *problem) {
    static const tw_method_slice *const slices[] = {&tw_host_methods, &tw_crash_shapes, NULL};
    tw_rpc_desc desc = {.access = host->desc.server->access,
                        .slices = slices,
                        .inbox = host->inbox,
                        .heartbeat = host->heartbeat,
                        .logger = &host->logger,
                        .route_to_room = tw_host_route_debugger,
                        .route_context = host};
    host->rpc = tw_rpc_create(&desc, problem);
    if (!host->rpc || !tw_lobby_open(host, problem)) return false;
    tw_rpc_add_metrics(host->rpc, tw_host_write_metrics, host);
    return true;
}

static bool start(tw_host *host, tw_problem *problem) {
    host->heartbeat = tw_heartbeat_create();
    host->inbox = tw_inbox_create(host, NULL);
    if (!host->heartbeat || !host->inbox) return tw_problem_set(problem, "out of memory");
    host->verifier = tw_ticket_verifier_create(&host->desc.server->play, &host->logger, problem);
    if (!host->verifier) return false;
    if (!tw_host_data_open(host, problem) || !open_ports(host, problem) || !start_doorbell(host, problem) ||
        !try_modules(host, problem))
        return false;
    const tw_play_port_desc *play = &host->desc.server->play;
    if (!tw_play_admits_anyone(play))
        tw_logger_write(
            &host->logger, TW_VERBOSITY_WARN,
            "only room.create gives seats: for POST match, give a ticket secret or allow anonymous players");
    if (!tw_rpc_start(host->rpc, problem)) return false;
    pthread_mutex_lock(&host->mutex);
    tw_host_data_restore(host);
    pthread_mutex_unlock(&host->mutex);
    return tw_listener_start(host->lobby, problem) && tw_host_join_cluster(host, problem);
}

tw_host *tw_host_create(const tw_host_desc *desc, tw_problem *problem) {
    tw_host *host = calloc(1, sizeof *host);
    if (!host) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    host->desc = *desc;
    host->logger = tw_logger_create(desc->server->verbosity, desc->server->log_json);
    host->data_folder = host->data_lock = host->readable = host->doorbell = host->doorbell_stop = -1;
    pthread_mutex_init(&host->mutex, NULL);
    tw_queue_init(&host->visits, SIZE_MAX); /* The lobby bounds the two together. */
    tw_queue_init(&host->answered_visits, SIZE_MAX);
    if (start(host, problem)) return host;
    tw_host_destroy(host);
    return NULL;
}

void tw_host_destroy(tw_host *host) {
    tw_rpc_stop(host->rpc);
    tw_lobby_close(host);
    tw_sidecar_stop(host->sidecar);
    tw_ticket_verifier_destroy(host->verifier);
    if (host->has_doorbell_thread) {
        eventfd_write(host->doorbell_stop, 1);
        pthread_join(host->doorbell_thread, NULL);
    }
    tw_host_end_streams(host);
    if (host->inbox) tw_inbox_destroy(host->inbox);
    tw_rpc_destroy(host->rpc);
    tw_heartbeat_destroy(host->heartbeat);
    tw_rooms_free(host);
    for (size_t i = 0; i < host->kind_count; i++) tw_module_version_release(host->kinds[i].version);

    int descriptors[] = {host->data_folder, host->data_lock, host->readable, host->doorbell, host->doorbell_stop};
    for (size_t i = 0; i < sizeof descriptors / sizeof *descriptors; i++) close(descriptors[i]);
    tw_queue_destroy(&host->visits);
    tw_queue_destroy(&host->answered_visits);
    pthread_mutex_destroy(&host->mutex);
    free(host);
}

const char *tw_host_url(const tw_host *host) { return tw_rpc_url(host->rpc); }

const char *tw_host_play_url(const tw_host *host) { return tw_listener_url(host->lobby); }
