/* Answers the host and reports to it from the stage's hooks, without ever waiting for it. */
#include "host/room_link.h"

#include <stdlib.h>
#include <string.h>
#include <tickwire/inspect.h>
#include <tickwire/room.h>
#include <tickwire/server.h>

#include "base/clock.h"
#include "host/control.h"
#include "loop/hooks.h"
#include "loop/journal.h"
#include "loop/pace.h"

#define STATUS_PERIOD TW_SECOND

/* What the host hears of at once. All are of one size, so that two can be compared as bytes. */
typedef struct standing {
    uint32_t players, taken, seats, locked, paused, outbox, property_count;
    tw_room_property properties[TW_MAX_ROOM_PROPERTIES];
} standing;

struct tw_room_link {
    tw_stage *stage;
    tw_play *play;
    tw_rpc *rpc;
    tw_dispatcher *services;
    standing reported;
    int64_t report_time;
    uint64_t ticks, total_ns, slowest_ns; /* Since the last report. */
};

static void copy_properties(tw_chunk *chunk) {
    standing *now = chunk->context;
    const tw_room_property *properties = chunk->columns[0];
    TW_EACH(chunk, row) {
        if (now->property_count < TW_MAX_ROOM_PROPERTIES) now->properties[now->property_count++] = properties[row];
    }
}

/* NULL unless the game uses the type. One of its own may have the same name. */
static const tw_type *find_property_type(const tw_world *world) {
    const tw_type *type = tw_type_find(world, tw_room_property_type.name);
    return type && type->kind == TW_KIND_DATA && type->size == sizeof(tw_room_property) ? type : NULL;
}

static void read_standing(tw_room_link *self, standing *now) {
    tw_world *world = tw_stage_world(self->stage);
    *now = (standing){.locked = tw_stage_has_tag(self->stage, &tw_room_locked_type),
                      .paused = tw_stage_is_paused(self->stage),
                      .outbox = tw_dispatcher_has_outbox(self->services)};
    if (self->play) {
        tw_play_occupancy occupancy = tw_play_read_occupancy(self->play);
        now->players = occupancy.connected;
        now->taken = occupancy.slots + occupancy.seats;
        now->seats = occupancy.seats;
        tw_play_lock(self->play, now->locked);
    }
    const tw_type *type = find_property_type(world);
    if (!type) return;
    tw_query *query = tw_query_create(world, &(tw_query_desc){.terms = &(tw_term){.type = type}, .term_count = 1});
    if (query) tw_query_each(query, copy_properties, now);
    tw_query_destroy(query);
}

static void put_properties(const standing *now, tw_value *map) {
    for (const tw_room_property *each = now->properties; each < now->properties + now->property_count; each++) {
        char key[sizeof each->key + 1] = "";
        memcpy(key, each->key, sizeof each->key);
        size_t size = strnlen(each->value, sizeof each->value);
        if (*key && !tw_value_get(map, key))
            tw_value_put(map, key, tw_value_string_sized(tw_value_document(map), each->value, size));
    }
}

static void report(tw_room_link *self, const standing *now) {
    tw_world *world = tw_stage_world(self->stage);
    tw_heartbeat_state beat = tw_heartbeat_read_health(tw_stage_inspect(self->stage).heartbeat).state;
    tw_value *status = tw_control_create("status");
    if (!status) return;
    tw_value_put_uint(status, "players", now->players);
    tw_value_put_uint(status, "taken", now->taken);
    tw_value_put_uint(status, "seats", now->seats);
    tw_value_put_uint(status, "debuggers", tw_rpc_count_clients(self->rpc));
    tw_value_put_bool(status, "locked", now->locked);
    tw_value_put_bool(status, "finished", tw_stage_has_tag(self->stage, &tw_shutdown_type));
    tw_value_put_bool(status, "outbox", now->outbox);
    tw_value_put_bool(status, "paused", now->paused);
    tw_value_put_uint(status, "tick", tw_world_inspect(world).tick);
    tw_value_put_uint(status, "ticks_dropped", beat.ticks_dropped);
    if (self->ticks) {
        tw_value_put_f64(status, "tick_ms", (double)self->total_ns / (double)self->ticks / TW_MILLISECOND);
        tw_value_put_f64(status, "slowest_tick_ms", (double)self->slowest_ns / TW_MILLISECOND);
    }
    if (find_property_type(world)) put_properties(now, tw_value_put_map(status, "properties"));
    const tw_value *crash = tw_stage_crash(self->stage);
    if (crash) tw_value_put(status, "crash", tw_value_copy(tw_value_document(status), crash));

    if (!tw_control_send(TW_ROOM_CONTROL, status, -1)) return;
    self->reported = *now;
    self->report_time = tw_monotonic_ns();
    self->ticks = self->total_ns = self->slowest_ns = 0;
}

static void report_if_due(tw_room_link *self) {
    standing now;
    read_standing(self, &now);
    tw_stage_doze(self->stage, !now.players && !now.seats && !tw_rpc_count_clients(self->rpc));
    bool changed = memcmp(&now, &self->reported, sizeof now) != 0;
    if (changed || tw_monotonic_ns() - self->report_time >= STATUS_PERIOD) report(self, &now);
}

/* The status goes first, so that the host knows of the seats by the time that it hears the answer. */
static void book(tw_room_link *self, const tw_value *request) {
    tw_problem refusal = {0};
    int64_t duration = (int64_t)(tw_value_get_f64(request, "seconds", 0) * TW_SECOND);
    tw_play_hold_seats(self->play, tw_value_get(request, "players"), duration, &refusal);
    report_if_due(self);
    tw_value *answer = tw_control_create("booked");
    tw_value_put_uint(answer, "id", tw_value_get_uint(request, "id", 0));
    if (refusal.fault) tw_value_put_string(answer, "refusal", refusal.message);
    tw_control_send(TW_ROOM_CONTROL, answer, -1);
}

static void on_turn(void *context, tw_stage *stage) {
    (void)stage;
    tw_room_link *self = context;
    report_if_due(self);
    for (tw_control_message message; tw_control_receive(TW_ROOM_CONTROL, &message) == TW_CONTROL_RECEIVED;) {
        if (self->play && tw_control_is(&message, "book")) book(self, message.value);
        tw_control_free(&message);
    }
}

static void after_tick(void *context, tw_stage *stage) {
    tw_room_link *self = context;
    uint64_t time_ns = tw_tick_inspect(tw_stage_world(stage)).time_ns;
    self->ticks++;
    self->total_ns += time_ns;
    if (time_ns > self->slowest_ns) self->slowest_ns = time_ns;
}

static bool spawn_properties(tw_stage *stage, const tw_value *properties, tw_problem *problem) {
    tw_document *document = tw_document_create(0);
    bool spawned = true;
    for (size_t i = 0; spawned && i < tw_value_count(properties); i++) {
        tw_value *params = tw_value_map(document);
        tw_value *fields = tw_value_put_map(tw_value_put_map(params, "components"), tw_room_property_type.name);
        tw_value_put_string(fields, "key", tw_value_key_at(properties, i));
        tw_value_put_string(fields, "value", tw_value_text(tw_value_at(properties, i)));
        spawned = tw_stage_edit(stage, "entity.spawn", params, problem);
    }
    tw_document_destroy(document);
    return spawned;
}

static void announce(const tw_room_link *self) {
    const tw_game *game = tw_stage_game(self->stage);
    tw_value *message = tw_control_create("started");
    tw_value_put_string(message, "kind", tw_game_name(game));
    tw_value_put_string(message, "path", game->path);
    tw_value_put_string(message, "files", tw_play_files(self->play));
    tw_control_send(TW_ROOM_CONTROL, message, game->copy);
}

tw_room_link *tw_room_link_start(const tw_room_desc *desc, const tw_room_parts *parts, bool is_new,
                                 tw_problem *problem) {
    tw_stage *stage = parts->stage;
    if (is_new && find_property_type(tw_stage_world(stage)) && !spawn_properties(stage, desc->properties, problem))
        return NULL;
    tw_room_link *self = malloc(sizeof *self);
    if (!self) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    *self = (tw_room_link){.stage = stage,
                           .play = parts->play,
                           .rpc = parts->rpc,
                           .services = parts->services,
                           .report_time = -STATUS_PERIOD};
    tw_stage_attach(stage, TW_HOOKS_CLUSTER,
                    &(tw_stage_hooks){.context = self, .on_turn = on_turn, .after_tick = after_tick});
    announce(self);
    return self;
}

void tw_room_link_stop(tw_room_link *link) {
    if (!link) return;
    link->report_time = -STATUS_PERIOD;
    report_if_due(link);
    tw_stage_detach(link->stage, TW_HOOKS_CLUSTER);
    free(link);
}

void tw_room_link_report_crash(const tw_value *report, int recording) {
    tw_value *message = tw_control_create("crashed");
    if (message) tw_value_put(message, "crash", tw_value_copy(tw_value_document(message), report));
    tw_control_send(TW_ROOM_CONTROL, message, recording);
}
