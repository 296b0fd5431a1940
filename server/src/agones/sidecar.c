/* What to tell the sidecar and when. Each duty is tried again until the sidecar takes it. */
#include "agones/sidecar.h"

#include <jansson.h>
#include <libwebsockets.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agones/exchange.h"
#include "base/clock.h"

#define TURN (50 * TW_MILLISECOND)
#define RETRY (250 * TW_MILLISECOND)
#define HEALTH_PERIOD (2 * TW_SECOND)
#define COUNT_PERIOD (500 * TW_MILLISECOND)
#define REFUSED_RETRY (10 * TW_SECOND)
#define SHUTDOWN_PATIENCE (5 * TW_SECOND)

typedef enum duty_name { READY, HEALTH, COUNT, WATCH, STATE, SHUTDOWN, DUTY_COUNT } duty_name;

typedef struct duty {
    tw_exchange exchange; /* First, so that an exchange leads back to its duty. */
    int64_t due;
    bool failing;
} duty;

struct tw_sidecar {
    tw_sidecar_desc desc;
    struct lws_context *loop;
    lws_sorted_usec_list_t timer;
    pthread_t thread;
    atomic_bool stopping;
    bool closing;
    duty duties[DUTY_COUNT];
    int64_t players_sent, players_reported;
    bool watch_has_spoken;
    json_t *annotations; /* Those last passed on. */
};

static int compare_keys(const void *left, const void *right) {
    return strcmp(((const tw_annotation *)left)->key, ((const tw_annotation *)right)->key);
}

static bool pass_on(tw_sidecar *sidecar, json_t *annotations) {
    const tw_logger *logger = sidecar->desc.logger;
    tw_allocation *allocation = calloc(1, sizeof *allocation);
    if (!allocation) return false;
    const char *key;
    json_t *value;
    json_object_foreach(annotations, key, value) {
        tw_annotation *next = allocation->annotations + allocation->count;
        if (allocation->count == TW_MAX_ANNOTATIONS || strlen(key) >= sizeof next->key ||
            json_string_length(value) >= sizeof next->value) {
            tw_logger_write(logger, TW_VERBOSITY_WARN,
                            "agones: left out the annotation %.200s: a game gets %d, with keys of up to %zu bytes and "
                            "values of up to %zu",
                            key, TW_MAX_ANNOTATIONS, sizeof next->key - 1, sizeof next->value - 1);
            continue;
        }
        snprintf(next->key, sizeof next->key, "%s", key);
        snprintf(next->value, sizeof next->value, "%s", json_string_value(value));
        allocation->count++;
    }
    qsort(allocation->annotations, allocation->count, sizeof(tw_annotation), compare_keys);
    tw_logger_write(logger, TW_VERBOSITY_INFO, "agones: allocated, with %zu annotations", allocation->count);
    sidecar->desc.allocated(sidecar->desc.context, allocation);
    return true;
}

/* The sidecar repeats the whole GameServer whenever any part of it changes. */
static void read_game_server(tw_sidecar *sidecar, json_t *game_server) {
    const char *state = json_string_value(json_object_get(json_object_get(game_server, "status"), "state"));
    if (!state || strcmp(state, "Allocated") != 0) return;

    json_t *all = json_object_get(json_object_get(game_server, "object_meta"), "annotations");
    json_t *annotations = json_object(), *value;
    const char *key;
    json_object_foreach(all, key, value) {
        if (json_is_string(value) && !strstr(key, "agones.dev/")) json_object_set(annotations, key, value);
    }
    if (annotations && !json_equal(annotations, sidecar->annotations) && pass_on(sidecar, annotations)) {
        json_decref(sidecar->annotations);
        sidecar->annotations = json_incref(annotations);
    }
    json_decref(annotations);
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
        read_game_server(sidecar, json_object_get(reply, "result"));
    } else if (!sidecar->watch_has_spoken) { /* Otherwise this answer may be the older of the two. */
        read_game_server(sidecar, reply);
    }
    json_decref(reply);
}

static void report_failure(const tw_sidecar *sidecar, const tw_exchange *exchange, unsigned status) {
    char answer[24] = "no answer";
    if (status) snprintf(answer, sizeof answer, "status %u", status);
    bool undeclared = exchange == &sidecar->duties[COUNT].exchange && status == HTTP_STATUS_NOT_FOUND;
    tw_logger_write(sidecar->desc.logger, TW_VERBOSITY_WARN, "agones: %s %s on port %u: %s; %s", exchange->method,
                    exchange->path, sidecar->desc.port, answer,
                    undeclared ? "declare the counter \"players\" in the Fleet" : "will keep trying");
}

static void finish(tw_exchange *exchange, unsigned status) {
    tw_sidecar *sidecar = exchange->context;
    if (sidecar->closing) return;
    duty *finished = (duty *)exchange;
    duty_name name = (duty_name)(finished - sidecar->duties);
    int64_t now = tw_monotonic_ns();

    bool was_failing = finished->failing;
    finished->failing = status != HTTP_STATUS_OK;
    if (finished->failing) {
        if (!was_failing) report_failure(sidecar, exchange, status);
        finished->due = now + (name == COUNT && status / 100 == 4 ? REFUSED_RETRY : RETRY);
        return;
    }
    static const int64_t periods[DUTY_COUNT] = {[HEALTH] = HEALTH_PERIOD, [COUNT] = COUNT_PERIOD, [WATCH] = RETRY};
    finished->due = periods[name] ? now + periods[name] : TW_NEVER;
    if (name == COUNT) sidecar->players_reported = sidecar->players_sent;
    if (name == READY) tw_logger_write(sidecar->desc.logger, TW_VERBOSITY_INFO, "agones: ready");
}

static bool is_done(const tw_sidecar *sidecar, duty_name name) { return sidecar->duties[name].due == TW_NEVER; }

/* Whether a duty that is due has anything to say. Gets its request ready. */
static bool prepare(tw_sidecar *sidecar, duty_name name) {
    const tw_sidecar_desc *desc = &sidecar->desc;
    /* A ready that arrived after the shutdown would put a dead server back among those to allocate. */
    if (atomic_load(&sidecar->stopping)) return name == SHUTDOWN && !sidecar->duties[READY].exchange.active;
    if (name == READY) return desc->is_alive(desc->context);
    if (name == SHUTDOWN || !is_done(sidecar, READY)) return false;
    if (name == HEALTH) return desc->is_alive(desc->context);
    if (name == WATCH) {
        sidecar->watch_has_spoken = false;
        sidecar->duties[STATE].due = 0; /* For what happened while nothing was watching. */
    }
    if (name != COUNT) return true;

    tw_exchange *exchange = &sidecar->duties[COUNT].exchange;
    uint32_t players = desc->count_players(desc->context);
    sidecar->players_sent = players;
    snprintf(exchange->body, sizeof exchange->body, "{\"count\":\"%u\"}", players);
    return players != sidecar->players_reported || sidecar->duties[COUNT].failing;
}

static void take_turn(lws_sorted_usec_list_t *timer) {
    tw_sidecar *sidecar = lws_container_of(timer, tw_sidecar, timer);
    int64_t now = tw_monotonic_ns();
    for (duty_name name = READY; name < DUTY_COUNT; name++) {
        duty *next = &sidecar->duties[name];
        if (next->exchange.active || now < next->due || !prepare(sidecar, name)) continue;
        tw_exchange_start(&next->exchange, sidecar->loop, sidecar->desc.port);
    }
    lws_sul_schedule(sidecar->loop, 0, timer, take_turn, TURN / 1000);
    if (atomic_load(&sidecar->stopping)) lws_cancel_service(sidecar->loop); /* So that `run` looks at its clock. */
}

static void *run(void *argument) {
    tw_sidecar *sidecar = argument;
    take_turn(&sidecar->timer);
    while (!atomic_load(&sidecar->stopping)) lws_service(sidecar->loop, 0);

    int64_t deadline = tw_monotonic_ns() + SHUTDOWN_PATIENCE;
    while (!is_done(sidecar, SHUTDOWN) && tw_monotonic_ns() < deadline) lws_service(sidecar->loop, 0);
    if (!is_done(sidecar, SHUTDOWN)) {
        tw_logger_write(sidecar->desc.logger, TW_VERBOSITY_WARN, "agones: gave up reporting the shutdown");
    }
    lws_sul_cancel(&sidecar->timer);
    return NULL;
}

static void destroy(tw_sidecar *sidecar) {
    sidecar->closing = true;
    if (sidecar->loop) lws_context_destroy(sidecar->loop);
    json_decref(sidecar->annotations);
    free(sidecar);
}

tw_sidecar *tw_sidecar_start(const tw_sidecar_desc *desc, tw_problem *problem) {
    static const tw_exchange requests[DUTY_COUNT] = {
        [READY] = {"POST", "/ready", "{}"},
        [HEALTH] = {"POST", "/health", "{}"},
        [COUNT] = {"PATCH", "/v1beta1/counters/players"},
        [WATCH] = {"GET", "/watch/gameserver", .endless = true, .receive = receive},
        [STATE] = {"GET", "/gameserver", .receive = receive},
        [SHUTDOWN] = {"POST", "/shutdown", "{}"},
    };
    tw_sidecar *sidecar = calloc(1, sizeof *sidecar);
    if (!sidecar) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    sidecar->desc = *desc;
    sidecar->players_reported = -1;
    if (desc->was_ready) sidecar->duties[READY].due = TW_NEVER;
    for (duty_name name = READY; name < DUTY_COUNT; name++) {
        tw_exchange *exchange = &sidecar->duties[name].exchange;
        *exchange = requests[name];
        exchange->context = sidecar;
        exchange->finish = finish;
    }
    sidecar->loop = tw_exchange_create_loop();
    if (sidecar->loop && pthread_create(&sidecar->thread, NULL, run, sidecar) == 0) return sidecar;
    tw_problem_set(problem, "cannot start the client of the Agones sidecar");
    destroy(sidecar);
    return NULL;
}

void tw_sidecar_stop(tw_sidecar *sidecar) {
    if (!sidecar) return;
    atomic_store(&sidecar->stopping, true);
    lws_cancel_service(sidecar->loop);
    pthread_join(sidecar->thread, NULL);
    destroy(sidecar);
}
