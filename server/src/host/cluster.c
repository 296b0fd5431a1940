/* A host as one GameServer under Agones. These functions run on the thread of the sidecar's client. */
#include "agones/sidecar.h"
#include "base/clock.h"
#include "host/state.h"

static bool is_alive(void *host) { return !tw_heartbeat_read_health(((tw_host *)host)->heartbeat).hung; }

static tw_occupancy read_occupancy(void *context) {
    tw_host *host = context;
    tw_occupancy occupancy = {0};
    pthread_mutex_lock(&host->mutex);
    for (size_t i = 0; i < host->room_count; i++) {
        occupancy.rooms += !host->rooms[i]->ended;
        occupancy.players += (uint32_t)tw_room_read_count(host->rooms[i], "players");
    }
    for (size_t i = 0; i < host->kind_count; i++) occupancy.rooms_created += host->kinds[i].rooms_created;
    pthread_mutex_unlock(&host->mutex);
    return occupancy;
}

bool tw_host_join_cluster(tw_host *host, tw_problem *problem) {
    tw_sidecar_desc desc = {&host->logger,   host,
                            is_alive,        read_occupancy,
                            .is_host = true, .reservation_ns = (int64_t)(host->desc.limits.seat_seconds * TW_SECOND)};
    return tw_sidecar_start(&host->sidecar, &desc, problem);
}
