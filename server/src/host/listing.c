/* How a room stands, from its spec and from what it last said of itself. */
#include <string.h>

#include "base/clock.h"
#include "host/state.h"

/* A room reports every second. */
#define HUNG_AFTER (3 * TW_SECOND)

bool tw_room_is_open(const tw_room *room) { return !room->ended && !room->kill_time && !room->has_courier; }

tw_room_state tw_room_read_state(const tw_room *room) {
    if (room->ended) return TW_ROOM_CRASHED;
    if (!tw_room_is_open(room)) return TW_ROOM_CLOSING;
    if (!room->has_started) return TW_ROOM_STARTING;
    if (room->is_unresponsive || tw_monotonic_ns() - room->heard > HUNG_AFTER) return TW_ROOM_HUNG;
    if (tw_value_get_bool(room->status.value, "paused", false)) return TW_ROOM_PAUSED;
    return tw_room_read_count(room, "players") ? TW_ROOM_PLAYING : TW_ROOM_WAITING;
}

const char *tw_room_state_name(tw_room_state state) {
    static const char *const names[TW_ROOM_STATE_COUNT] = {"starting", "waiting", "playing", "paused",
                                                           "hung",     "closing", "crashed"};
    return names[state];
}

uint64_t tw_room_read_count(const tw_room *room, const char *key) {
    return room->ended ? 0 : tw_value_get_uint(room->status.value, key, 0);
}

bool tw_room_is_locked(const tw_room *room) { return tw_value_get_bool(room->status.value, "locked", false); }

/* With --watch, rooms reload the new code themselves. */
bool tw_room_is_draining(const tw_host *host, const tw_room *room) {
    return room->version != room->kind->version && !host->desc.server->history.watch;
}

const tw_value *tw_room_read_properties(const tw_room *room) {
    const tw_value *published = tw_value_get(room->status.value, "properties");
    return published && tw_room_check_properties(published, &(tw_problem){0}) ? published
                                                                              : tw_value_get(room->spec, "properties");
}

tw_value *tw_room_format_link(tw_document *document, const char *host_link, const tw_room *room) {
    int length = (int)strcspn(host_link, "#");
    return tw_value_format(document, "%.*s%srooms/%s/", length, host_link, host_link[length - 1] == '/' ? "" : "/",
                           room->escaped_name);
}

void tw_room_describe_publicly(const tw_room *room, tw_value *map) {
    if (!map) return;
    tw_value_put_string(map, "room", room->name);
    tw_value_put_string(map, "kind", room->kind->name);
    tw_value_put_uint(map, "players", tw_room_read_count(room, "players"));
    uint64_t seats = tw_value_get_uint(room->spec, "seats", 0), taken = tw_room_read_count(room, "taken");
    tw_value_put_uint(map, "seats", seats);
    tw_value_put_uint(map, "free_seats", taken < seats && !room->ended ? seats - taken : 0);
    tw_value_put_bool(map, "locked", tw_room_is_locked(room));
    tw_value_put(map, "properties", tw_value_copy(tw_value_document(map), tw_room_read_properties(room)));
}

void tw_room_describe(const tw_host *host, const tw_room *room, tw_value *map) {
    if (!map) return;
    tw_document *document = tw_value_document(map);
    tw_room_describe_publicly(room, map);
    tw_value_put_string(map, "state", tw_room_state_name(tw_room_read_state(room)));
    tw_value_put_bool(map, "private", tw_value_get_bool(room->spec, "private", false));
    tw_value_put_bool(map, "draining", tw_room_is_draining(host, room));
    tw_value_put_uint(map, "tick", tw_value_get_uint(room->status.value, "tick", 0));
    tw_value_put_f64(map, "tick_ms", room->tick_ms);
    tw_value_put_f64(map, "slowest_tick_ms", room->slowest_tick_ms);
    tw_value_put_uint(map, "ticks_dropped", tw_value_get_uint(room->status.value, "ticks_dropped", 0));
    tw_value_put_uint(map, "memory", room->memory);
    tw_value_put_uint(map, "seconds", (uint64_t)((tw_monotonic_ns() - room->created) / TW_SECOND));
    tw_value_put_uint(map, "pid", room->ended ? 0 : (uint64_t)room->process.id);
    tw_value_put(map, "crash", room->crash ? tw_value_copy(document, room->crash) : tw_value_null(document));
    tw_value_put_bool(map, "has_debugger", !room->ended || room->recording >= 0);
    tw_value_put(
        map, "play",
        tw_room_format_link(document, host->desc.public_url ? host->desc.public_url : tw_host_play_url(host), room));
    tw_value_put(map, "debugger", tw_room_format_link(document, tw_host_url(host), room));
}
