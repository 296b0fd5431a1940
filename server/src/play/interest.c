/* Reads players' avatars, radii and teams. On the world's main thread. */
#include "play/interest.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"

static uint32_t read_team(const tw_rules *rules, tw_entity entity) {
    return tw_rules_read_team(rules, tw_entity_try_get(rules->world, entity, rules->desc.team));
}

uint32_t tw_player_read_team(const tw_rules *rules, tw_entity player) {
    uint32_t team = read_team(rules, player);
    return team != TW_NO_TEAM ? team : read_team(rules, TW_GET(rules->world, player, tw_player)->avatar);
}

void tw_interest_read(tw_interest *interest, const tw_rules *rules, tw_entity player) {
    const tw_player *state = TW_TRY_GET(rules->world, player, tw_player);
    interest->player = player;
    interest->gone = !state;
    if (!state) return;
    const tw_spectator *spectator = rules->desc.spectators ? TW_TRY_GET(rules->world, player, tw_spectator) : NULL;
    interest->avatar = state->avatar.id ? state->avatar : player;
    interest->everything = spectator && spectator->everything;
    interest->team = rules->desc.team ? tw_player_read_team(rules, player) : TW_NO_TEAM;
    if (!rules->desc.position) return;

    interest->radius = state->radius > 0 ? state->radius : rules->desc.radius;
    interest->leave_radius = rules->desc.leave_radius * (interest->radius / rules->desc.radius);
    tw_vec3 center =
        tw_rules_read_position(rules, tw_entity_try_get(rules->world, interest->avatar, rules->desc.position));
    if (spectator && !state->avatar.id) center = (tw_vec3){spectator->x, spectator->y, 0};
    if (!isfinite(center.x) || !isfinite(center.y)) return;
    interest->center = center;
    interest->placed = true;
}

void tw_interest_cover(const tw_interest *interest, float radius, tw_vec3 *low, tw_vec3 *high) {
    /* A little wider, since a distance in floats can round down onto the radius. */
    tw_vec3 center = interest->center;
    float reach = radius + (radius + fabsf(center.x) + fabsf(center.y)) * 1e-6f;
    *low = (tw_vec3){fminf(low->x, center.x - reach), fminf(low->y, center.y - reach), 0};
    *high = (tw_vec3){fmaxf(high->x, center.x + reach), fmaxf(high->y, center.y + reach), 0};
}

typedef struct census {
    tw_allies *allies;
    const tw_rules *rules;
} census;

/* Spectators take sight, and give none. */
static void list_allies(tw_chunk *chunk) {
    const census *list = chunk->context;
    const tw_player_state *states = chunk->columns[1];
    if (list->rules->desc.spectators && tw_chunk_has(chunk, &tw_spectator_type)) return;
    TW_EACH(chunk, row) {
        tw_interest interest = {0};
        if (!states[row].away) tw_interest_read(&interest, list->rules, chunk->entities[row]);
        if (interest.placed && interest.team != TW_NO_TEAM) list->allies->interests[list->allies->count++] = interest;
    }
}

static int compare_teams(const void *left, const void *right) {
    const tw_interest *a = left, *b = right;
    return (a->team > b->team) - (a->team < b->team);
}

bool tw_allies_update(tw_allies *allies, const tw_rules *rules) {
    allies->count = 0;
    if (!rules->desc.share_sight) return true;
    size_t most = (size_t)tw_query_count_unfiltered(rules->players) + 1;
    if (!TW_GROW(allies->interests, allies->capacity, most)) return false;
    tw_query_each(rules->players, list_allies, &(census){allies, rules});
    qsort(allies->interests, allies->count, sizeof *allies->interests, compare_teams);
    return true;
}

const tw_interest *tw_allies_find(const tw_allies *allies, uint32_t team, size_t *count) {
    const tw_interest *first = allies->interests, *end = first + allies->count;
    const tw_interest *any = bsearch(&(tw_interest){.team = team}, first, allies->count, sizeof *first, compare_teams);
    *count = 0;
    if (!any) return NULL;
    while (any > first && any[-1].team == team) any--;
    while (any + *count < end && any[*count].team == team) ++*count;
    return any;
}
