/* The host's methods, and the topic `rooms`. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "host/state.h"
#include "play/ticket.h"
#include "rpc/outlet.h"

typedef struct creation {
    tw_booking booking;
    tw_call *call;
} creation;

static void on_created(tw_host *host, tw_booking *booking, const tw_problem *refusal) {
    tw_call *call = ((creation *)booking)->call;
    if (refusal) {
        tw_problem_fail(&call->problem, refusal->fault, "the room could not start: %s", refusal->message);
        booking->room->is_unwanted = true;
        tw_room_stop(booking->room);
    } else {
        tw_room_describe(host, booking->room, call->result);
        tw_value *tickets = tw_value_put_array(call->result, "tickets");
        for (size_t i = 0; i < tw_value_count(booking->players); i++)
            tw_value_push(tickets, tw_booking_write_ticket(host, booking, i, call->document));
    }
    tw_call_release(call);
    free(booking);
}

static bool check_players(const tw_value *players, tw_problem *problem) {
    for (size_t i = 0; i < tw_value_count(players); i++) {
        const char *name = tw_value_text(tw_value_at(players, i));
        if (!tw_ticket_check_player(name, problem)) return false;
        for (size_t j = 0; j < i; j++) {
            if (strcmp(name, tw_value_text(tw_value_at(players, j))) == 0)
                return tw_problem_fail(problem, TW_FAULT_INVALID, "'%s' is in `seats` twice", name);
        }
    }
    return true;
}

/* `players` gets those whom `seats` names, if it is a list. */
static tw_value *read_spec(tw_host *host, tw_call *call, tw_room_kind *kind, const tw_value **players) {
    const tw_value *seats = tw_value_get(call->params, "seats");
    bool names_players = tw_value_kind_of(seats) == TW_VALUE_ARRAY;
    uint32_t most = host->desc.limits.room_players;
    uint64_t count = names_players ? tw_value_count(seats) : tw_value_get_uint(call->params, "seats", most);
    *players = names_players ? seats : tw_value_array(call->document);
    const char *code = tw_value_get_text(call->params, "code", NULL);
    if (!count || count > most)
        tw_problem_fail(&call->problem, TW_FAULT_INVALID, "a room has 1 to %u seats (--room-players)", most);
    if (code && tw_room_find_by_code(host, kind, code))
        tw_problem_fail(&call->problem, TW_FAULT_CONFLICT, "a room has that code already");
    const char *audience = host->desc.server->play.world ? host->desc.server->play.world : kind->name;
    if (names_players && strcmp(tw_value_get_text(call->params, "name", ""), audience) == 0)
        tw_problem_fail(&call->problem, TW_FAULT_INVALID,
                        "every player's ticket names '%.64s', so a room for named players needs another name",
                        audience);
    if (call->problem.fault || !check_players(*players, &call->problem)) return NULL;

    tw_value *wanted = tw_value_map(call->document);
    tw_value_put_uint(wanted, "seats", count);
    tw_value_put_bool(wanted, "exclusive", names_players);
    for (size_t i = 0; i < tw_value_count(call->params); i++) {
        const char *key = tw_value_key_at(call->params, i);
        if (!tw_value_get(wanted, key))
            tw_value_put(wanted, key, tw_value_copy(call->document, tw_value_at(call->params, i)));
    }
    return tw_room_spec_create(host, kind, wanted, &call->problem);
}

static void create_room(tw_call *call) {
    tw_host *host = call->target;
    creation *self = calloc(1, sizeof *self);
    if (!self) tw_problem_fail_memory(&call->problem);
    tw_room_kind *kind =
        self ? tw_room_kind_find(host, tw_value_get_text(call->params, "kind", NULL), &call->problem) : NULL;
    tw_value *spec = kind ? read_spec(host, call, kind, &self->booking.players) : NULL;
    const char *name = tw_value_get_text(call->params, "name", NULL);
    tw_room *room = spec ? tw_room_create(host, kind, name, spec, TW_ROOM_NEW, &call->problem) : NULL;
    if (!room) {
        free(self);
        return;
    }
    self->call = call;
    self->booking.done = on_created;
    tw_call_hold(call);
    tw_booking_send(host, &self->booking, room);
}

static void describe_rooms(const tw_host *host, tw_value *map) {
    tw_value *rooms = tw_value_put_array(map, "rooms"), *kinds = tw_value_put_array(map, "kinds");
    for (size_t i = 0; i < host->room_count; i++) tw_room_describe(host, host->rooms[i], tw_value_push_map(rooms));
    for (size_t i = 0; i < host->kind_count; i++) tw_value_push_string(kinds, host->kinds[i].name);
    tw_value_put_uint(map, "max_rooms", host->desc.limits.rooms);
    tw_value_put_uint(map, "max_memory", (uint64_t)host->desc.limits.room_memory_mb << 20);
    tw_value_put_bool(map, "stopping", host->drain_deadline != 0);
}

static void list_rooms(tw_call *call) { describe_rooms(call->target, call->result); }

static void close_room(tw_call *call) {
    const char *name = tw_value_get_text(call->params, "room", "");
    tw_room *room = tw_room_find(call->target, name);
    if (room) tw_room_close(call->target, room);
    else tw_problem_fail(&call->problem, TW_FAULT_NOT_FOUND, "there is no room '%.64s'", name);
}

/* ---- The topic ---- */

struct tw_room_stream {
    tw_room_stream *next;
    tw_outlet *outlet;
    int64_t sent;
    uint64_t revision;
};

static void open_rooms(tw_call *call, tw_outlet *outlet) {
    tw_host *host = call->target;
    tw_room_stream *stream = malloc(sizeof *stream);
    if (!stream) {
        tw_problem_fail_memory(&call->problem);
        return;
    }
    *stream = (tw_room_stream){host->streams, outlet, .sent = INT64_MIN / 2};
    host->streams = stream;
}

static void end_stream(tw_room_stream **link, const char *reason) {
    tw_room_stream *stream = *link;
    *link = stream->next;
    tw_outlet_end(stream->outlet, reason);
    free(stream);
}

/* Ages and memory change without a word from any room, so a second is the longest between two messages. */
static void pump(tw_host *host, tw_room_stream *stream) {
    int64_t now = tw_monotonic_ns(), waited = now - stream->sent;
    bool is_news = stream->revision != host->revision || waited >= TW_SECOND;
    if (!is_news || (double)waited < TW_SECOND / tw_outlet_hz(stream->outlet) || !tw_outlet_ready(stream->outlet))
        return;
    tw_document *document = tw_document_create(0);
    tw_value *data = tw_value_map(document);
    describe_rooms(host, data);
    tw_outlet_send(stream->outlet, document, data, (tw_outlet_moment){0}, 0);
    stream->sent = now;
    stream->revision = host->revision;
}

void tw_host_pump_streams(tw_host *host) {
    for (tw_room_stream **link = &host->streams; *link;) {
        if (tw_outlet_closed((*link)->outlet)) {
            end_stream(link, "closed");
        } else {
            pump(host, *link);
            link = &(*link)->next;
        }
    }
}

void tw_host_end_streams(tw_host *host) {
    while (host->streams) end_stream(&host->streams, "the host is stopping");
}

static const tw_method methods[] = {
    {.name = "room.create",
     .summary = "For `tickwire host`. Starts a room, and answers once it runs.",
     .flags = TW_METHOD_CONTROLS | TW_METHOD_LIVE,
     .params = TW_MEMBERS(
         {"kind", "string", "A module's name."},
         {"name?", "string",
          "Up to 64 bytes, with no slash or control character. By default one that cannot be guessed."},
         {"parameters?", "Parameter{}", "For the module, over those of --set."},
         {"seats?", "uint|string[]", "How many players it takes; or their names, and then it takes only them."},
         {"properties?", "string{}"}, {"private?", "bool", "Neither listed for players, nor matched."},
         {"code?", "string", "Makes it private, for the players who match with this code."}),
     .result = TW_MEMBERS({"...", "Room"},
                          {"tickets", "string[]", "One for each name in `seats`, which holds that seat for a while."}),
     .example = "{\"kind\": \"arena\", \"seats\": [\"ann\", \"bob\"]}",
     .handle = create_room},
    {.name = "room.list",
     .summary = "For `tickwire host`. Lists the rooms, the oldest first, and those that have crashed lately.",
     .flags = TW_METHOD_LIVE,
     .result = TW_MEMBERS({"...", "Rooms"}),
     .handle = list_rooms},
    {.name = "room.close",
     .summary = "For `tickwire host`. Ends a room, or takes a crashed one off the list, and deletes its files.",
     .flags = TW_METHOD_CONTROLS | TW_METHOD_LIVE,
     .params = TW_MEMBERS({"room", "string"}),
     .example = "{\"room\": \"final\"}",
     .handle = close_room},
    {0},
};

static const tw_topic topics[] = {
    {.name = "rooms",
     .summary = "For `tickwire host`. What `room.list` gives. Each message replaces the last.",
     .data = "Rooms",
     .open = open_rooms},
    {0},
};

static const tw_shape shapes[] = {
    {"Parameter", "The value of a module's parameter.", .type = "string|number|bool"},
    {"Rooms", "A host's rooms.",
     TW_MEMBERS({"rooms", "Room[]"}, {"kinds", "string[]"}, {"max_rooms", "uint"},
                {"max_memory", "uint", "Of one room, in bytes."},
                {"stopping", "bool", "The host takes no more matches."})},
    {"Room", "One match, in a process of its own.",
     TW_MEMBERS({"room", "string", "Its name."}, {"kind", "string"},
                {"state", "'starting'|'waiting'|'playing'|'paused'|'hung'|'closing'|'crashed'"},
                {"players", "uint", "Those who are connected."}, {"seats", "uint", "How many it takes."},
                {"free_seats", "uint", "Less those who are waited for, and the seats that are held."},
                {"locked", "bool"}, {"private", "bool"},
                {"draining", "bool", "Its module has been replaced, so it gets no new matches."},
                {"properties", "string{}"}, {"tick", "uint"},
                {"tick_ms", "number", "The mean of about the last second."}, {"slowest_tick_ms", "number", "Likewise."},
                {"ticks_dropped", "uint"}, {"memory", "uint", "That is its alone, in bytes."},
                {"seconds", "uint", "Since it was started."}, {"pid", "uint", "0 once it has crashed."},
                {"crash", "Crash|null", "The last, even if it came back from that."},
                {"has_debugger", "bool", "False if it has crashed and left no recording."},
                {"play", "string", "A link."}, {"debugger", "string", "A link."})},
    {0},
};

const tw_method_slice tw_host_methods = {methods, topics, shapes};
