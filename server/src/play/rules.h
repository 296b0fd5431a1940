/* What a game declared through <tickwire/play.h>. The rules live in their world, as the context of one of its systems,
 * so every copy of the world has them, with or without a port. */
#pragma once

#include <tickwire/spatial.h>

#include "play/layout.h"

/* The first half of a resume token's SHA-256. The token itself is kept nowhere. */
typedef struct tw_token_hash {
    uint64_t words[2];
} tw_token_hash;
TW_TYPE_NAMED(tw_token_hash, "TokenHash", TW_KIND_STRUCT, 0, (words));

/* The server's own part of a player. Like Player, only journal entries write it. */
typedef struct tw_player_state {
    tw_token_hash token;
    tw_token_hash old_token; /* Good until the client has shown that it got the new one. */
    uint64_t last_command;
    uint64_t dropped_at; /* A tick. */
    bool joined;         /* `on_join` has run. */
    bool away;           /* They left a persistent world. */
} tw_player_state;
TW_TYPE_NAMED(tw_player_state, "PlayerState", TW_KIND_DATA, 0, (token, tw_token_hash), (old_token, tw_token_hash),
              (last_command), (dropped_at), (joined), (away));

typedef struct tw_layouts {
    tw_layout items[TW_MAX_PLAY_TYPES];
    uint32_t count;
} tw_layouts;

/* One event in a list of them. Its row follows it. */
typedef struct tw_raised_event {
    tw_audience audience;
    uint64_t tick;
    uint32_t event, size;
} tw_raised_event;

#define TW_MAX_REFUSAL 256

typedef struct tw_rules {
    tw_world *world;
    tw_play_desc desc; /* With its defaults filled in, and without its `input`. */
    tw_layout input;   /* Its type is NULL if the game takes none. */
    tw_layouts components, events, commands;
    tw_play_command_function *handlers[TW_MAX_PLAY_TYPES];
    uint64_t public_components; /* A bit for each that is not owner-only. */
    tw_layout position;         /* The whole of the position type, to find the axes in. */
    uint32_t axes[2];           /* Among its fields. */
    tw_query *players, *owned;
    void *value; /* Room for an input or a command's arguments. */

    /* What the port gets out of the world. None of it affects the world. */
    tw_bytes *raised; /* If set, events are appended here, while it is below its limit. */
    uint64_t events_lost;
    bool refused; /* The last command was, for this reason: */
    char refusal[TW_MAX_REFUSAL];
    tw_spatial *grid;
} tw_rules;

/* NULL for a game without players. */
tw_rules *tw_rules_find(const tw_world *world);

/* The schema of a welcome. */
tw_value *tw_rules_describe(const tw_rules *rules, tw_document *document);

/* The grid of positions, made when first asked for and brought up to date; NULL on error. */
tw_spatial *tw_rules_update_grid(tw_rules *rules);

/* Where a player looks from, and how far. */
typedef struct tw_interest {
    tw_entity avatar;
    bool placed; /* `center` is known. */
    tw_vec3 center;
    float radius, leave_radius;
} tw_interest;

/* Leaves `center` and `placed` as they were if the avatar has no position, so the view stays where it died. */
void tw_rules_read_interest(const tw_rules *rules, tw_entity player, tw_interest *interest);
