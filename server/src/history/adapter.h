/* Makes recorded actions fit code that has changed since: players may have other ids there, and inputs and commands
 * other fields. */
#pragma once

#include "play/action.h"

/* Start from zeros, but for `schema`. */
typedef struct tw_action_adapter {
    const tw_value *schema; /* The welcome's, of the code that made the recording; or NULL if it is not known. */
    tw_bytes players;       /* Pairs of a recorded entity and the one here. */
    char newcomer[TW_MAX_PLAYER_NAME + 1]; /* Who was created last, until an action names their recorded entity. */
    tw_bytes action;
} tw_action_adapter;

/* Points a player's entry at bytes that last until the next call. One that it cannot make sense of stays. */
void tw_action_adapt(tw_action_adapter *adapter, tw_world *world, tw_entry *entry);
void tw_action_adapter_free(tw_action_adapter *adapter);
