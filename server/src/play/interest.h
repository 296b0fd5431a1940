/* Where players look from, how far, and with whom. All of it is read from the world. */
#pragma once

#include "play/rules.h"

typedef struct tw_interest {
    tw_entity player, avatar;
    uint32_t team;
    bool gone;       /* The game has destroyed the player, and cannot be asked about them. */
    bool everything; /* A spectator whom nothing is hidden from. */
    bool placed;     /* `center` is known. */
    tw_vec3 center;
    float radius, leave_radius;
} tw_interest;

/* Leaves `center` and `placed` as they were if the avatar has no position, so the view stays where it died. For a
 * player who is gone it sets `gone`, and leaves all else as it was. */
void tw_interest_read(tw_interest *interest, const tw_rules *rules, tw_entity player);

/* In a game with teams: that of a player's own entity, or else of their avatar. */
uint32_t tw_player_read_team(const tw_rules *rules, tw_entity player);

/* Widens a box to hold the circle of that radius around the centre. */
void tw_interest_cover(const tw_interest *interest, float radius, tw_vec3 *low, tw_vec3 *high);

/* The players who give sight to a team, by team. Start from zeros, and free `interests`. */
typedef struct tw_allies {
    tw_interest *interests;
    size_t count, capacity;
} tw_allies;

/* None, unless the game shares sight. False when out of memory. */
bool tw_allies_update(tw_allies *allies, const tw_rules *rules);
const tw_interest *tw_allies_find(const tw_allies *allies, uint32_t team, size_t *count);
