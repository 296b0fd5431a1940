/* Passes the sockets that ask for rooms/NAME/ to that room. On the network threads. */
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "host/state.h"

#define ROOMS "/rooms/"

enum { MAX_VIEWERS = 4 };

/* A crashed room's debugger is a server on its recording, which runs only while someone looks. */
static bool start_viewer(tw_host *host, tw_room *room, tw_problem *refusal) {
    if (room->recording < 0) return tw_problem_refuse(refusal, 410, "this room has ended, and left no recording");
    room->empty_since = tw_monotonic_ns();
    if (room->process.id) return true;
    size_t viewers = 0;
    for (size_t i = 0; i < host->room_count; i++) viewers += host->rooms[i]->ended && host->rooms[i]->process.id;
    if (viewers >= MAX_VIEWERS || host->drain_deadline)
        return tw_problem_refuse(
            refusal, 503, "at most %d crashed rooms can be open at a time; one closes a minute after its last debugger",
            MAX_VIEWERS);
    tw_problem problem = {0};
    return tw_room_process_start(host, &(tw_room_launch){room->kind, room}, &room->process, &problem) ||
           tw_problem_refuse(refusal, 503, "%s", problem.message);
}

static bool pass(tw_host *host, const char *name, bool is_player, tw_net_socket *socket, tw_problem *refusal) {
    tw_room *room = tw_room_find(host, name);
    if (!room || (room->has_courier && is_player))
        return tw_problem_refuse(refusal, 404, "there is no such room, or it has ended");
    if (room->ended && is_player) return tw_problem_refuse(refusal, 410, "this room has crashed");
    if (room->ended && !start_viewer(host, room, refusal)) return false;
    return tw_net_socket_pass(socket, is_player ? room->process.play_inlet : room->process.debug_inlet) ||
           tw_problem_refuse(refusal, 503, "this room takes no more connections just now");
}

static tw_routing route(tw_host *host, bool is_player, tw_net_socket *socket, const char *path, tw_problem *refusal) {
    if (strncmp(path, ROOMS, strlen(ROOMS)) != 0 || !path[strlen(ROOMS)]) return TW_ROUTING_KEEP;
    const char *start = path + strlen(ROOMS);
    char name[TW_MAX_ROOM_NAME + 2]; /* So that one which is too long matches none. */
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "/"), start);
    pthread_mutex_lock(&host->mutex);
    bool passed = pass(host, name, is_player, socket, refusal);
    pthread_mutex_unlock(&host->mutex);
    return passed ? TW_ROUTING_PASSED : TW_ROUTING_REFUSE;
}

tw_routing tw_host_route_player(void *host, tw_net_socket *socket, const char *path, tw_problem *refusal) {
    return route(host, true, socket, path, refusal);
}

tw_routing tw_host_route_debugger(void *host, tw_net_socket *socket, const char *path, tw_problem *refusal) {
    return route(host, false, socket, path, refusal);
}
