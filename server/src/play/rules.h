/* What a game declared through <tickwire/play.h>. The rules live in their world, as the context of one of its systems,
 * so every copy of the world has them, with or without a port. */
#pragma once

#include <tickwire/spatial.h>

#include "play/layout.h"
#include "values/read.h"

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

/* NULL if there is none of that name. */
const tw_layout *tw_layouts_find(const tw_layouts *list, const char *name);

/* Inside the port, a team is its number plus one. */
#define TW_NO_TEAM 0

#define TW_MAX_REFUSAL 256

/* The NaNs that were sent in quantised fields, where they read as the lowest value. */
typedef struct tw_nan_log {
    uint64_t count;
    uint64_t warned_components, warned_events; /* A bit for each type. */
} tw_nan_log;

typedef struct tw_rules {
    tw_world *world;
    tw_play_desc desc; /* With its defaults filled in, and without its `input`. */
    tw_layout input;   /* Its type is NULL if the game takes none. */
    tw_layouts components, events, commands;
    tw_play_command_function *handlers[TW_MAX_PLAY_TYPES];
    uint64_t lenient_commands;                   /* A bit for each that has `stale_as_null`. */
    uint64_t public_components, team_components; /* The rest are owner-only. */
    uint64_t referring_components;               /* Those with entity fields. */
    float priorities[TW_MAX_PLAY_TYPES];
    tw_path axes[2], team;
    struct tw_rewind *rewind; /* NULL without lag compensation. */
    tw_query *players, *owned;
    char claims_prefix[256];
    void *value; /* Room for an input, a command's arguments or claims. */

    /* What the port gets out of the world. None of it affects the world. */
    struct tw_event_log *event_log; /* If set, events are added here. */
    tw_nan_log *nan_log;
    bool refused; /* The last command was, for this reason: */
    char refusal[TW_MAX_REFUSAL];
    tw_spatial *grid;
} tw_rules;

/* NULL for a game without players. */
tw_rules *tw_rules_find(const tw_world *world);

/* The type of tw_player_dismissal, which a world has only if its game uses it; or NULL. */
const tw_type *tw_rules_find_dismissal_type(const tw_rules *rules);

/* The schema of a welcome. */
tw_value *tw_rules_describe(const tw_rules *rules, tw_document *document);

/* The grid of positions, made when first asked for and brought up to date; NULL on error. */
tw_spatial *tw_rules_update_grid(tw_rules *rules);

/* Counts a NaN in a component or an event, and warns of each type's first. `field` may be NULL, for none. */
void tw_rules_report_nan(const tw_rules *rules, const tw_layout *layout, const tw_row_field *field, tw_entity entity);

/* From a value of the position type, on the game's two axes. NaN for NULL. */
tw_vec3 tw_rules_read_position(const tw_rules *rules, const void *position);
/* From a value of the team type. TW_NO_TEAM for NULL. */
uint32_t tw_rules_read_team(const tw_rules *rules, const void *team);

/* A row's value in a column; NULL if the chunk lacks the type, or it is disabled in that row. */
static inline const uint8_t *tw_column_value(const tw_column_info *column, uint32_t row) {
    if (!column->values || (column->enabled && !tw_mask_has(column->enabled, row))) return NULL;
    return (const uint8_t *)column->values + (size_t)row * column->row_size;
}
