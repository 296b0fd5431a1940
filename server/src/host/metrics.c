/* The host's /metrics. Labels are kinds and states, never rooms, so their number is bounded. */
#include "base/metrics.h"

#include <math.h>
#include <stddef.h>

#include "host/state.h"

typedef struct kind_figures {
    double rooms, players, memory, slowest_tick, created, crashes, ticks_dropped;
} kind_figures;

static const struct {
    const char *name, *type, *help;
    size_t offset;
} by_kind[] = {
    {"rooms", "gauge", "Rooms that are running.", offsetof(kind_figures, rooms)},
    {"room_players", "gauge", "Players who are connected.", offsetof(kind_figures, players)},
    {"room_memory_bytes", "gauge", "Memory that rooms have to themselves.", offsetof(kind_figures, memory)},
    {"room_slowest_tick_seconds", "gauge", "The slowest recent tick of any room.",
     offsetof(kind_figures, slowest_tick)},
    {"rooms_created_total", "counter", "Rooms started.", offsetof(kind_figures, created)},
    {"room_crashes_total", "counter", "Crashes, hangs and rooms over their memory.", offsetof(kind_figures, crashes)},
    {"room_ticks_dropped_total", "counter", "Ticks given up after falling behind the clock.",
     offsetof(kind_figures, ticks_dropped)},
};

static void write_figures(const tw_host *host, tw_bytes *out) {
    static const char *const outcomes[TW_MATCH_OUTCOME_COUNT] = {"joined", "created", "refused"};
    kind_figures figures[TW_MAX_KINDS];
    double states[TW_ROOM_STATE_COUNT] = {0};
    for (size_t i = 0; i < host->kind_count; i++) {
        const tw_room_kind *kind = &host->kinds[i];
        figures[i] = (kind_figures){.created = (double)kind->rooms_created,
                                    .crashes = (double)kind->crashes,
                                    .ticks_dropped = (double)kind->ticks_dropped};
    }
    for (size_t i = 0; i < host->room_count; i++) {
        const tw_room *room = host->rooms[i];
        kind_figures *sums = &figures[room->kind - host->kinds];
        states[tw_room_read_state(room)]++;
        if (room->ended) continue;
        sums->rooms++;
        sums->players += (double)tw_room_read_count(room, "players");
        sums->memory += (double)room->memory;
        sums->slowest_tick = fmax(sums->slowest_tick, room->slowest_tick_ms / 1000);
    }

    for (size_t metric = 0; metric < sizeof by_kind / sizeof *by_kind; metric++) {
        tw_metrics_begin(out, by_kind[metric].name, by_kind[metric].type, by_kind[metric].help);
        for (size_t i = 0; i < host->kind_count; i++) {
            const double *figure = (const double *)((const char *)&figures[i] + by_kind[metric].offset);
            tw_metrics_sample(out, by_kind[metric].name, "kind", host->kinds[i].name, *figure);
        }
    }
    tw_metrics_begin(out, "rooms_by_state", "gauge", "Rooms that are listed.");
    for (tw_room_state state = 0; state < TW_ROOM_STATE_COUNT; state++)
        tw_metrics_sample(out, "rooms_by_state", "state", tw_room_state_name(state), states[state]);
    tw_metrics_begin(out, "matches_total", "counter", "Requests for a match that were well formed.");
    for (size_t i = 0; i < TW_MATCH_OUTCOME_COUNT; i++)
        tw_metrics_sample(out, "matches_total", "outcome", outcomes[i], (double)host->matches[i]);
    tw_metrics_gauge(out, "host_stopping", "1 while the host waits for its last matches.", host->drain_deadline != 0);
}

void tw_host_write_metrics(void *context, tw_bytes *out) {
    tw_host *host = context;
    pthread_mutex_lock(&host->mutex);
    write_figures(host, out);
    pthread_mutex_unlock(&host->mutex);
    tw_listener_stats stats = tw_listener_read_stats(host->lobby);
    tw_metrics_counter(out, "play_refused_total", "Requests turned away before they reached a room.",
                       (double)stats.refused);
    tw_metrics_counter(out, "play_sockets_shed_total", "Silent sockets closed to make room.", (double)stats.shed);
}
