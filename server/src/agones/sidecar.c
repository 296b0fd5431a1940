/* What to tell the sidecar and when. Each duty is tried again until the sidecar takes it. */
#include "agones/sidecar.h"

#include <inttypes.h>
#include <jansson.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agones/exchange.h"
#include "agones/reservations.h"
#include "base/clock.h"

#define RETRY (250 * TW_MILLISECOND)
#define HEALTH_PERIOD (2 * TW_SECOND)
#define COUNT_PERIOD (500 * TW_MILLISECOND)
/* The sidecar answers at once, and changes the GameServer later. A change that has not shown by now is asked for again.
 */
#define ECHO_PATIENCE (3 * TW_SECOND)
#define REFUSED_RETRY (10 * TW_SECOND)
#define SHUTDOWN_PATIENCE (5 * TW_SECOND)
enum { TURN_MS = 50 };

/* The counters come first. Only a host has the duties ROOMS, OCCUPY and VACATE. */
typedef enum duty_name { PLAYERS, ROOMS, READY, HEALTH, WATCH, STATE, OCCUPY, VACATE, SHUTDOWN, DUTY_COUNT } duty_name;
static const char *const counter_names[] = {[PLAYERS] = "players", [ROOMS] = "rooms"};

typedef struct duty {
    tw_exchange exchange; /* First, so that an exchange leads back to its duty. */
    int64_t due;
    bool failing;

    /* For a counter. */
    int64_t sent, reported; /* -1 for none. */
    int64_t reported_at;
    bool is_over_capacity;
} duty;

struct tw_sidecar {
    tw_sidecar_desc desc;
    uint16_t port;
    tw_exchanges *exchanges;
    pthread_t thread;
    atomic_bool stopping;
    duty duties[DUTY_COUNT];
    bool watch_has_spoken;
    json_t *game_server; /* The latest; or NULL. */
    json_t *annotations; /* Those last passed on. */

    tw_occupancy occupancy; /* As of this turn, with the reservations among its rooms. */
    tw_reservations reservations;
    bool awaits_own_allocation;
    int64_t vacant_since;
};

static bool is_in_state(const tw_sidecar *sidecar, const char *state) {
    return strcmp(tw_game_server_state(sidecar->game_server), state) == 0;
}

/* ---- Hearing ---- */

static void pass_on_annotations(tw_sidecar *sidecar) {
    json_t *annotations = tw_game_server_annotations(sidecar->game_server);
    bool are_new = annotations && !json_equal(annotations, sidecar->annotations);
    tw_allocation *allocation = are_new ? tw_allocation_create(annotations, sidecar->desc.logger) : NULL;
    if (allocation) {
        tw_logger_write(sidecar->desc.logger, TW_VERBOSITY_INFO, "agones: allocated, with %zu annotations",
                        allocation->count);
        sidecar->desc.allocated(sidecar->desc.context, allocation);
        json_decref(sidecar->annotations);
        sidecar->annotations = json_incref(annotations);
    }
    json_decref(annotations);
}

static void reserve_room(tw_sidecar *sidecar) {
    if (!sidecar->awaits_own_allocation)
        tw_reservations_add(&sidecar->reservations, tw_monotonic_ns() + sidecar->desc.reservation_ns);
    sidecar->awaits_own_allocation = false;
}

static void take_game_server(tw_sidecar *sidecar, json_t *game_server) {
    if (!json_is_object(game_server)) return;
    bool is_new_allocation =
        strcmp(tw_game_server_last_allocated(game_server), tw_game_server_last_allocated(sidecar->game_server)) != 0;
    json_decref(sidecar->game_server);
    sidecar->game_server = json_incref(game_server);
    if (!is_in_state(sidecar, "Allocated")) return;
    if (sidecar->desc.allocated) pass_on_annotations(sidecar);
    if (sidecar->desc.is_host && is_new_allocation) reserve_room(sidecar);
}

static void receive(tw_exchange *exchange, const char *text, size_t length) {
    tw_sidecar *sidecar = exchange->context;
    json_error_t error;
    json_t *reply = json_loadb(text, length, 0, &error);
    if (!reply) {
        tw_logger_write(sidecar->desc.logger, TW_VERBOSITY_WARN, "agones: %s is not JSON: %s", exchange->path,
                        error.text);
    } else if (exchange->endless) {
        sidecar->watch_has_spoken = true;
        take_game_server(sidecar, json_object_get(reply, "result"));
    } else if (!sidecar->watch_has_spoken) { /* Otherwise this answer may be the older of the two. */
        take_game_server(sidecar, reply);
    }
    json_decref(reply);
}

/* Returns how long to wait. Whatever is wrong with a counter, the sidecar answers 500, and only its words tell. */
static int64_t note_failure(const tw_sidecar *sidecar, duty_name name, unsigned status, const char *text) {
    const duty *failed = &sidecar->duties[name];
    char answer[24] = "no answer", advice[80] = "will keep trying";
    if (status) snprintf(answer, sizeof answer, "status %u", status);
    bool is_counter = name <= ROOMS;
    bool is_refused =
        is_counter && (strcasestr(text, "counter not found") || strstr(text, "not enabled") || status / 100 == 4);
    if (is_refused) snprintf(advice, sizeof advice, "declare the counter \"%s\" in the Fleet", counter_names[name]);
    bool is_out_of_range = is_counter && strstr(text, "out of range"); /* The watch is about to give the capacity. */
    if (!failed->failing && !is_out_of_range) {
        tw_logger_write(sidecar->desc.logger, TW_VERBOSITY_WARN, "agones: %s %s on port %u: %s; %s",
                        failed->exchange.method, failed->exchange.path, sidecar->port, answer, advice);
    }
    return is_refused ? REFUSED_RETRY : is_out_of_range ? ECHO_PATIENCE : RETRY;
}

static void finish(tw_exchange *exchange, unsigned status, const char *text) {
    static const int64_t periods[DUTY_COUNT] = {
        [PLAYERS] = COUNT_PERIOD, [ROOMS] = COUNT_PERIOD,   [HEALTH] = HEALTH_PERIOD,
        [WATCH] = RETRY,          [OCCUPY] = ECHO_PATIENCE, [VACATE] = ECHO_PATIENCE};
    tw_sidecar *sidecar = exchange->context;
    duty *finished = (duty *)exchange;
    duty_name name = (duty_name)(finished - sidecar->duties);
    int64_t now = tw_monotonic_ns();
    if (status == TW_HTTP_OK) {
        finished->due = periods[name] ? now + periods[name] : TW_NEVER;
        finished->reported = finished->sent;
        finished->reported_at = now;
        if (name == READY) tw_logger_write(sidecar->desc.logger, TW_VERBOSITY_INFO, "agones: ready");
    } else {
        finished->due = now + note_failure(sidecar, name, status, text);
    }
    finished->failing = status != TW_HTTP_OK;
}

/* ---- Telling ---- */

static bool is_done(const tw_sidecar *sidecar, duty_name name) { return sidecar->duties[name].due == TW_NEVER; }

/* A count above the capacity would be refused, and the old one stay. */
static bool prepare_counter(tw_sidecar *sidecar, duty_name name, int64_t count, int64_t now) {
    duty *counter = &sidecar->duties[name];
    int64_t capacity = tw_game_server_counter(sidecar->game_server, counter_names[name], "capacity");
    bool is_over_capacity = capacity >= 0 && count > capacity;
    if (is_over_capacity && !counter->is_over_capacity) {
        tw_logger_write(sidecar->desc.logger, TW_VERBOSITY_WARN,
                        "agones: the counter \"%s\" stays at its capacity of %" PRId64 ", though it is %" PRId64
                        ": raise that in the Fleet",
                        counter_names[name], capacity, count);
    }
    counter->is_over_capacity = is_over_capacity;
    counter->sent = is_over_capacity ? capacity : count;
    snprintf(counter->exchange.body, sizeof counter->exchange.body, "{\"count\":\"%" PRId64 "\"}", counter->sent);

    /* Allocations change a count too. */
    int64_t shown = tw_game_server_counter(sidecar->game_server, counter_names[name], "count");
    bool has_drifted = shown >= 0 && shown != counter->sent && now - counter->reported_at > ECHO_PATIENCE;
    return counter->sent != counter->reported || counter->failing || has_drifted;
}

/* Whether a duty that is due has anything to say. Gets its request ready. */
static bool prepare(tw_sidecar *sidecar, duty_name name, int64_t now) {
    const tw_sidecar_desc *desc = &sidecar->desc;
    const duty *duties = sidecar->duties;
    /* A change of state that arrived after the shutdown would put a dead server back among those to allocate. */
    bool changes_state =
        duties[READY].exchange.transfer || duties[OCCUPY].exchange.transfer || duties[VACATE].exchange.transfer;
    if (sidecar->stopping) return name == SHUTDOWN && !changes_state;
    if (name != READY && !is_done(sidecar, READY)) return false;
    switch (name) {
    case PLAYERS: return prepare_counter(sidecar, name, sidecar->occupancy.players, now);
    case ROOMS: return desc->is_host && prepare_counter(sidecar, name, sidecar->occupancy.rooms, now);
    case READY:
    case HEALTH: return desc->is_alive(desc->context);
    case WATCH:
        sidecar->watch_has_spoken = false;
        sidecar->duties[STATE].due = 0; /* For what happened while nothing was watching. */
        return true;
    case STATE: return true;
    case OCCUPY: /* Agones may delete a Ready server at any time. */
        if (!sidecar->occupancy.rooms || !is_in_state(sidecar, "Ready") || changes_state) return false;
        sidecar->awaits_own_allocation = true;
        return true;
    case VACATE: /* And it never deletes an Allocated one, be it spare or out of date. */
        return desc->is_host && now - sidecar->vacant_since > ECHO_PATIENCE && is_in_state(sidecar, "Allocated") &&
               !changes_state;
    default: return false;
    }
}

static void take_turn(tw_sidecar *sidecar) {
    int64_t now = tw_monotonic_ns();
    tw_occupancy *occupancy = &sidecar->occupancy;
    *occupancy = sidecar->desc.read_occupancy(sidecar->desc.context);
    occupancy->rooms += (uint32_t)tw_reservations_settle(&sidecar->reservations, occupancy->rooms_created, now);
    if (occupancy->rooms) sidecar->vacant_since = now;
    for (duty_name name = 0; name < DUTY_COUNT; name++) {
        duty *next = &sidecar->duties[name];
        if (next->exchange.transfer || now < next->due || !prepare(sidecar, name, now)) continue;
        tw_exchange_start(&next->exchange, sidecar->exchanges);
    }
    tw_exchanges_wait(sidecar->exchanges, TURN_MS);
}

static void *run(void *argument) {
    tw_sidecar *sidecar = argument;
    while (!sidecar->stopping) take_turn(sidecar);
    int64_t deadline = tw_monotonic_ns() + SHUTDOWN_PATIENCE;
    while (!is_done(sidecar, SHUTDOWN) && tw_monotonic_ns() < deadline) take_turn(sidecar);
    if (!is_done(sidecar, SHUTDOWN)) {
        tw_logger_write(sidecar->desc.logger, TW_VERBOSITY_WARN, "agones: gave up reporting the shutdown");
    }
    return NULL;
}

/* ---- Its life ---- */

static void destroy(tw_sidecar *sidecar) {
    tw_exchanges_destroy(sidecar->exchanges);
    json_decref(sidecar->game_server);
    json_decref(sidecar->annotations);
    free(sidecar);
}

static void assign_duties(tw_sidecar *sidecar) {
    static const tw_exchange requests[DUTY_COUNT] = {
        [PLAYERS] = {"PATCH", "/v1beta1/counters/players"},
        [ROOMS] = {"PATCH", "/v1beta1/counters/rooms"},
        [READY] = {"POST", "/ready", "{}"},
        [HEALTH] = {"POST", "/health", "{}"},
        [WATCH] = {"GET", "/watch/gameserver", .endless = true, .receive = receive},
        [STATE] = {"GET", "/gameserver", .receive = receive},
        [OCCUPY] = {"POST", "/allocate", "{}"},
        [VACATE] = {"POST", "/ready", "{}"},
        [SHUTDOWN] = {"POST", "/shutdown", "{}"},
    };
    for (duty_name name = 0; name < DUTY_COUNT; name++) {
        sidecar->duties[name] = (duty){.exchange = requests[name], .reported = -1};
        sidecar->duties[name].exchange.context = sidecar;
        sidecar->duties[name].exchange.finish = finish;
    }
    if (sidecar->desc.was_ready) sidecar->duties[READY].due = TW_NEVER;
}

bool tw_sidecar_start(tw_sidecar **started, const tw_sidecar_desc *desc, tw_problem *problem) {
    *started = NULL;
    const char *variable = getenv("AGONES_SDK_HTTP_PORT");
    if (!variable || !*variable) return true;
    char *end;
    long port = strtol(variable, &end, 10);
    if (*end || port < 1 || port > UINT16_MAX) {
        return tw_problem_set(problem, "AGONES_SDK_HTTP_PORT must be a port from 1 to 65535, not \"%s\"", variable);
    }
    tw_sidecar *sidecar = calloc(1, sizeof *sidecar);
    if (!sidecar) return tw_problem_set(problem, "out of memory");
    sidecar->desc = *desc;
    sidecar->port = (uint16_t)port;
    assign_duties(sidecar);
    sidecar->exchanges = tw_exchanges_create(sidecar->port);
    if (!sidecar->exchanges || pthread_create(&sidecar->thread, NULL, run, sidecar) != 0) {
        destroy(sidecar);
        return tw_problem_set(problem, "cannot start the client of the Agones sidecar");
    }
    *started = sidecar;
    return true;
}

void tw_sidecar_stop(tw_sidecar *sidecar) {
    if (!sidecar) return;
    sidecar->stopping = true;
    tw_exchanges_wake(sidecar->exchanges);
    pthread_join(sidecar->thread, NULL);
    destroy(sidecar);
}
