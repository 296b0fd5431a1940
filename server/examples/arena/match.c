/* Rounds and standings. Neither needs every tick, so their group runs twice a second. */
#include "arena.h"

#include <string.h>
#include <tickwire/play.h>

#define ROUND_SECONDS 180.0f

TW_QUERY(Pilots, (write, Pilot, pilot));

static void clear_records(tw_chunk *chunk) {
    Pilots p = Pilots_view(chunk);
    TW_EACH(chunk, i) p.pilot[i].kills = p.pilot[i].deaths = 0;
}

static void run_clock(tw_update *update) {
    Match *match = TW_SINGLETON_MODIFY(update->world, Match);
    if (!match) return;
    match->seconds -= update->dt;
    if (match->seconds > 0) return;

    int best = 0;
    for (int team = 1; team < TEAMS; team++) {
        if (match->scores[team] > match->scores[best]) best = team;
    }
    TW_CMD_SPAWN(update->commands, TW_WITH(Victory, {(Color)best}), TW_ZERO(tw_audience));
    *match = (Match){.round = match->round + 1, .seconds = ROUND_SECONDS};
    tw_query_each(tw_system_query(update->system, &Pilots_query), clear_records, NULL);
}

typedef struct {
    Leader leaders[LEADERS];
    uint32_t count;
} Podium;

TW_QUERY(Ranked, (read, Pilot, pilot), (read, Team, team));

static void rank_chunk(tw_chunk *chunk) {
    Podium *podium = chunk->context;
    Ranked r = Ranked_view(chunk);
    TW_EACH(chunk, i) {
        uint32_t place = podium->count;
        while (place && podium->leaders[place - 1].kills < r.pilot[i].kills) place--;
        if (place == LEADERS || !r.pilot[i].kills) continue;
        if (podium->count < LEADERS) podium->count++;
        memmove(&podium->leaders[place + 1], &podium->leaders[place], (podium->count - 1 - place) * sizeof(Leader));
        podium->leaders[place] = (Leader){.team = r.team->color, .kills = r.pilot[i].kills};
        memcpy(podium->leaders[place].name, r.pilot[i].name, NAME_SIZE);
    }
}

static void rank(tw_update *update) {
    Podium podium = {.count = 0};
    tw_query_each(tw_system_query(update->system, &Ranked_query), rank_chunk, &podium);
    tw_entity match = tw_singleton_entity(update->world, &Leader_type);
    if (match.id) tw_cmd_replace(update->commands, match, &Leader_type, podium.leaders, podium.count);
}

void match_setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){.name = "Scoring", .kind = TW_SYSTEM_GROUP, .after = {"Bots"}, .every = 30});
    tw_system_add(world, &(tw_system_desc){.name = "Clock",
                                           .group = "Scoring",
                                           .update = run_clock,
                                           .queries = {&Pilots_query},
                                           .lookups = {{.type = &Match_type, .flags = TW_WRITE}},
                                           .require_types = {&Match_type}});
    tw_system_add(world, &(tw_system_desc){.name = "Rank",
                                           .group = "Scoring",
                                           .after = {"Clock"},
                                           .update = rank,
                                           .queries = {&Ranked_query},
                                           .require_types = {&Leader_type}});
}

void match_begin(tw_world *world) {
    tw_entity match = TW_SPAWN(world, TW_WITH(Match, {.round = 1, .seconds = ROUND_SECONDS}), TW_ZERO(Leader),
                               TW_ZERO(tw_always_visible));
    tw_entity_set_name(world, match, "match");
}
