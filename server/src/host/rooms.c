/* A room's life, as its host sees it: started, heard from, held to its limits, and ended. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "crash/report.h"
#include "host/state.h"
#include "play/ticket.h"

/* A little longer than a server gives itself to stop. */
#define STOP_PATIENCE (25 * TW_SECOND)
#define START_PATIENCE (60 * TW_SECOND)
#define VIEWER_PATIENCE (60 * TW_SECOND)

enum { MAX_CRASHED_ROOMS = 100, MADE_UP_DIGITS = 16 };

tw_room *tw_room_find(const tw_host *host, const char *name) {
    for (size_t i = 0; i < host->room_count; i++) {
        if (strcmp(host->rooms[i]->name, name) == 0) return host->rooms[i];
    }
    return NULL;
}

tw_room *tw_room_find_by_code(const tw_host *host, const tw_room_kind *kind, const char *code) {
    for (size_t i = 0; i < host->room_count; i++) {
        tw_room *room = host->rooms[i];
        bool is_open = room->kind == kind && tw_room_is_open(room);
        if (is_open && *code && strcmp(tw_value_get_text(room->spec, "code", ""), code) == 0) return room;
    }
    return NULL;
}

static void free_room(tw_room *room) {
    tw_module_version_release(room->version);
    tw_document_destroy(tw_value_document(room->spec));
    tw_control_free(&room->status);
    tw_document_destroy(room->crash_document);
    close(room->recording);
    free(room);
}

static void remove_room(tw_host *host, tw_room *room) {
    if (room->is_unwanted && !room->may_have_outbox) tw_host_data_delete(host, room);
    size_t index = 0;
    while (host->rooms[index] != room) index++;
    memmove(&host->rooms[index], &host->rooms[index + 1], (--host->room_count - index) * sizeof *host->rooms);
    host->revision++;
    free_room(room);
}

void tw_rooms_free(tw_host *host) {
    while (host->room_count) remove_room(host, host->rooms[host->room_count - 1]);
    free(host->rooms);
}

/* ---- Starting ---- */

static bool has_place(const tw_host *host, tw_problem *problem) {
    if (host->drain_deadline) return tw_problem_fail(problem, TW_FAULT_UNAVAILABLE, "the host is stopping");
    size_t open = 0;
    for (size_t i = 0; i < host->room_count; i++) open += !host->rooms[i]->ended;
    return open < host->desc.limits.rooms ||
           tw_problem_fail(problem, TW_FAULT_LIMIT, "the host is at its limit of %u rooms", host->desc.limits.rooms);
}

/* One that is made up cannot be guessed, which is what keeps a private room private. */
static bool name_room(const tw_host *host, tw_room *room, const char *name, tw_problem *problem) {
    char random[TW_TOKEN_SIZE];
    if (!tw_token_create(random) || !tw_token_create(room->seat_key))
        return tw_problem_fail(problem, TW_FAULT_INTERNAL, "no random numbers");
    random[MADE_UP_DIGITS] = '\0';
    if (!name) name = random;
    if (!tw_room_escape_name(name, room->escaped_name, problem)) return false;
    snprintf(room->name, sizeof room->name, "%s", name);
    return !tw_room_find(host, room->name) ||
           tw_problem_fail(problem, TW_FAULT_CONFLICT, "there is a room '%s' already", room->name);
}

static bool start(tw_host *host, tw_room *room, const char *name, tw_problem *problem) {
    if (!has_place(host, problem) || !name_room(host, room, name, problem)) return false;
    if (!TW_GROW(host->rooms, host->room_capacity, host->room_count + 1)) return tw_problem_fail_memory(problem);
    if (!room->was_restored && !tw_host_data_save(host, room, problem)) return false;
    if (tw_room_process_start(host, &(tw_room_launch){room->kind, room}, &room->process, problem)) return true;
    if (!room->was_restored) tw_host_data_delete(host, room);
    return false;
}

tw_room *tw_room_create(tw_host *host, tw_room_kind *kind, const char *name, tw_value *spec, tw_room_origin origin,
                        tw_problem *problem) {
    tw_room *room = malloc(sizeof *room);
    if (!room) {
        tw_document_destroy(tw_value_document(spec));
        tw_problem_fail_memory(problem);
        return NULL;
    }
    int64_t now = tw_monotonic_ns();
    *room = (tw_room){.kind = kind,
                      .version = kind->version,
                      .spec = spec,
                      .created = now,
                      .was_restored = origin != TW_ROOM_NEW,
                      .has_courier = origin == TW_ROOM_RESTORED_FOR_OUTBOX,
                      .heard = now,
                      .empty_since = now,
                      .status.descriptor = -1,
                      .recording = -1};
    kind->version->references++;
    if (!start(host, room, name, problem)) {
        free_room(room);
        return NULL;
    }
    host->rooms[host->room_count++] = room;
    host->revision++;
    kind->rooms_created++;
    tw_room_log(host, room, TW_VERBOSITY_DEBUG, "started, of the kind %s", kind->name);
    return room;
}

/* ---- Hearing from it ---- */

/* `message` replaces the report's own, unless it is NULL. */
static void keep_crash(tw_room *room, const tw_value *report, const char *message) {
    tw_document *document = tw_document_create(0);
    uint64_t tick = tw_value_get_uint(report, "tick", tw_room_read_count(room, "tick") + 1);
    room->crash = tw_crash_report_copy(document, report, tick, message);
    tw_document_destroy(room->crash_document);
    room->crash_document = document;
}

static void take_crash(tw_host *host, tw_room *room, tw_control_message *message) {
    tw_problem cause;
    tw_problem_set(&cause, "the room used more than %u MiB (--room-memory-mb)", host->desc.limits.room_memory_mb);
    keep_crash(room, tw_value_get(message->value, "crash"), room->is_over_memory ? cause.message : NULL);
    room->has_crash_to_explain_end = true;
    room->kind->crashes++;
    close(room->recording);
    room->recording = message->descriptor;
    message->descriptor = -1;
}

static void take_status(tw_room *room, tw_control_message *message) {
    uint64_t dropped = tw_value_get_uint(message->value, "ticks_dropped", 0),
             before = tw_room_read_count(room, "ticks_dropped");
    if (!room->ended && dropped > before) room->kind->ticks_dropped += dropped - before;
    room->tick_ms = tw_value_get_f64(message->value, "tick_ms", room->tick_ms);
    room->slowest_tick_ms = tw_value_get_f64(message->value, "slowest_tick_ms", room->slowest_tick_ms);
    room->was_entered |= tw_value_get_uint(message->value, "players", 0) > 0;
    tw_control_message earlier = room->status;
    room->status = *message;
    *message = earlier;
}

/* It has started; or with --on-crash, come back. */
static void take_start(tw_room *room) {
    room->has_started = true;
    room->has_crash_to_explain_end = room->is_over_memory = false;
    room->empty_since = tw_monotonic_ns();
    if (room->kill_time) kill(room->process.id, SIGTERM);
    close(room->recording);
    room->recording = -1;
}

static void take_message(tw_host *host, tw_room *room, tw_control_message *message) {
    room->heard = tw_monotonic_ns();
    room->is_unresponsive = false;
    host->revision++;
    if (room->ended) { /* This is its viewer. */
        if (tw_value_get_uint(message->value, "debuggers", 0)) room->empty_since = room->heard;
    } else if (tw_control_is(message, "status")) {
        take_status(room, message);
    } else if (tw_control_is(message, "booked")) {
        tw_bookings_answer(host, room, message->value);
    } else if (tw_control_is(message, "started")) {
        take_start(room);
    } else if (tw_control_is(message, "crashed")) {
        take_crash(host, room, message);
    } else if (tw_control_is(message, "failed")) {
        keep_crash(room, message->value, NULL);
        room->has_crash_to_explain_end = true;
    }
}

void tw_room_receive(tw_host *host, tw_room *room) {
    for (tw_control_message message; tw_host_receive(host, &room->process, &message); tw_control_free(&message))
        take_message(host, room, &message);
}

/* ---- Ending ---- */

void tw_room_stop(tw_room *room) {
    if (!room->process.id || room->kill_time) return;
    room->kill_time = tw_monotonic_ns() + STOP_PATIENCE;
    kill(room->process.id, SIGTERM);
}

static bool is_drain_over(const tw_host *host) {
    return host->drain_deadline && tw_monotonic_ns() >= host->drain_deadline;
}

static void leave_outbox(tw_host *host, tw_room *room, const char *cause) {
    tw_room_log(host, room, TW_VERBOSITY_WARN, "its files stay for the next start, as its outbox may not be empty: %s",
                cause);
    room->may_have_outbox = true;
    remove_room(host, room);
}

/* For a room without a process. If it is to go with its files, a courier empties their outbox first. */
static void retire(tw_host *host, tw_room *room) {
    if (!room->is_unwanted || !room->may_have_outbox) {
        remove_room(host, room);
        return;
    }
    tw_host_data_mark_ended(host, room);
    tw_control_free(&room->status);
    room->has_courier = true;
    room->has_started = room->has_crash_to_explain_end = room->is_over_memory = false;
    room->ended = 0;
    room->heard = tw_monotonic_ns();
    tw_problem problem = {0};
    if (is_drain_over(host)) leave_outbox(host, room, "the host is stopping");
    else if (!tw_room_process_start(host, &(tw_room_launch){room->kind, room}, &room->process, &problem))
        leave_outbox(host, room, problem.message);
}

static void end_courier(tw_host *host, tw_room *room, int status) {
    if (WIFEXITED(status) && WEXITSTATUS(status) == 0 && !tw_value_get_bool(room->status.value, "outbox", true)) {
        tw_host_data_delete(host, room);
        remove_room(host, room);
        return;
    }
    const char *cause = "it was stopped, or a call's service is not given";
    leave_outbox(host, room, room->has_crash_to_explain_end ? tw_value_get_text(room->crash, "message", "") : cause);
}

/* A crash may come between a call and the status that tells of it. */
static bool may_have_left_outbox(const tw_host *host, const tw_room *room, bool is_clean) {
    const char *const *services = host->desc.server->services.urls;
    return host->data_folder >= 0 &&
           (tw_value_get_bool(room->status.value, "outbox", false) || (!is_clean && services && *services));
}

void tw_room_close(tw_host *host, tw_room *room) {
    room->is_unwanted = true;
    host->revision++;
    if (room->process.id) tw_room_stop(room);
    else retire(host, room);
}

/* It has ended without a word, as by SIGKILL or a call of exit. */
static void explain_end(const tw_host *host, tw_room *room, int status) {
    tw_problem cause;
    tw_room_process_describe_end(status, &cause);
    if (room->is_over_memory)
        tw_problem_set(&cause, "the room used more than %u MiB (--room-memory-mb)", host->desc.limits.room_memory_mb);
    keep_crash(room, NULL, cause.message);
    room->kind->crashes++;
}

void tw_room_end(tw_host *host, tw_room *room, int status) {
    tw_room_receive(host, room);
    tw_room_process_release(&room->process);
    bool was_asked = room->kill_time != 0, is_finished = tw_value_get_bool(room->status.value, "finished", false);
    room->kill_time = 0;
    host->revision++;
    if (room->has_courier) {
        end_courier(host, room, status);
        return;
    }
    if (room->ended) {
        if (room->is_unwanted) retire(host, room);
        return;
    }
    bool is_clean = WIFEXITED(status) && WEXITSTATUS(status) == 0 && (was_asked || is_finished);
    if (!is_clean && !room->has_crash_to_explain_end) explain_end(host, room, status);
    room->ended = tw_monotonic_ns();
    tw_problem refusal = {0};
    tw_problem_fail(&refusal, TW_FAULT_UNAVAILABLE, "%s",
                    is_clean ? "the room has ended" : tw_value_get_text(room->crash, "message", ""));
    tw_bookings_fail(host, room, &refusal);

    if (is_clean) tw_room_log(host, room, TW_VERBOSITY_DEBUG, "ended");
    else tw_room_log(host, room, TW_VERBOSITY_ERROR, "ended: %s", refusal.message);
    bool never_had_a_world = !room->has_started && !room->was_restored;
    if (never_had_a_world) tw_host_data_delete(host, room);
    else room->may_have_outbox = may_have_left_outbox(host, room, is_clean);
    room->is_unwanted |= is_clean && is_finished;
    if (is_clean || room->is_unwanted) retire(host, room);
}

/* ---- Limits ---- */

/* Past the limit it is made to crash, which leaves a recording. If it goes on growing meanwhile, it is killed. */
static void limit_memory(const tw_host *host, tw_room *room) {
    uint64_t limit = (uint64_t)host->desc.limits.room_memory_mb << 20;
    room->memory = tw_room_process_memory(&room->process);
    if (room->memory <= limit) return;
    if (!room->is_over_memory) kill(room->process.id, SIGABRT);
    else if (room->memory > 2 * limit) kill(room->process.id, SIGKILL);
    room->is_over_memory = true;
}

/* While a world is paused, players who have gone are waited for without end. */
static bool is_empty(const tw_room *room) {
    bool is_paused = tw_room_read_state(room) == TW_ROOM_PAUSED;
    uint64_t expected = is_paused ? tw_room_read_count(room, "players") + tw_room_read_count(room, "seats")
                                  : tw_room_read_count(room, "taken");
    return !expected && !room->seats_asked;
}

static void tend_running(tw_host *host, tw_room *room, int64_t now) {
    const tw_host_limits *limits = &host->desc.limits;
    limit_memory(host, room);
    if (!room->has_started && now - room->heard > START_PATIENCE) kill(room->process.id, SIGKILL);
    if (!room->has_started || !is_empty(room) || tw_room_read_count(room, "debuggers")) room->empty_since = now;

    /* Without a world file, the outbox lasts only as long as the process. */
    bool is_needed =
        room->has_courier || (host->data_folder < 0 && tw_value_get_bool(room->status.value, "outbox", false));
    if (host->drain_deadline) {
        if (is_drain_over(host) || (room->has_started && is_empty(room) && !is_needed)) tw_room_stop(room);
    } else if (!is_needed && limits->empty_seconds > 0 &&
               (double)(now - room->empty_since) > limits->empty_seconds * TW_SECOND) {
        tw_room_close(host, room);
    }
}

/* How many crashed rooms are newer than the one in hand, and what their recordings take. */
typedef struct newer_crashes {
    size_t count;
    uint64_t bytes;
} newer_crashes;

static void tend_crashed(tw_host *host, tw_room *room, int64_t now, newer_crashes *newer) {
    struct stat recording;
    if (fstat(room->recording, &recording) == 0) newer->bytes += (uint64_t)recording.st_size;
    bool is_surplus = ++newer->count > MAX_CRASHED_ROOMS || newer->bytes > (uint64_t)host->desc.crashes_mb << 20;
    bool is_old = (double)(now - room->ended) > host->desc.limits.crashed_seconds * TW_SECOND;
    /* A world from the data folder that the new code cannot open waits for an operator. */
    bool holds_data = room->was_restored && !room->has_started;

    if (!room->process.id && (is_surplus || is_old) && !holds_data) tw_room_close(host, room);
    else if (host->drain_deadline || now - room->empty_since > VIEWER_PATIENCE) tw_room_stop(room);
}

void tw_rooms_tend(tw_host *host) {
    int64_t now = tw_monotonic_ns();
    newer_crashes newer = {0};
    for (size_t i = host->room_count; i--;) {
        tw_room *room = host->rooms[i];
        if (room->kill_time && now >= room->kill_time) kill(room->process.id, SIGKILL);
        if (room->ended) tend_crashed(host, room, now, &newer);
        else tend_running(host, room, now);
    }
}
