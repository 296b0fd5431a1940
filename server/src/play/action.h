/* Actions: what players do to a world, as the bytes of journal entries. Applying one needs only the world, so a replay
 * runs the same code as the live game. World files hold these bytes, so a kind's number and form never change.
 *
 * An action is its kind (u8) and the player's entity (u64), and then what its kind lists. Numbers are little-endian. */
#pragma once

#include "loop/stage.h"
#include "play/rules.h"

typedef enum tw_action_kind {
    TW_ACTION_CREATE,  /* The name. The entity is 0. */
    TW_ACTION_CONNECT, /* The hashes of the new token and of the old. */
    TW_ACTION_CONFIRM, /* Retires the old token. */
    TW_ACTION_DROP,
    TW_ACTION_LEAVE,
    TW_ACTION_COMMAND, /* Its id (u64), its layout's signature (u64), its name and a NUL, and its row. */
    /* The input's signature, and any of the next three actions and TW_ACTION_LAG. The entity, unless 0, is their
       author. */
    TW_ACTION_INPUTS,
    TW_ACTION_INPUT, /* A row, which holds until the next. */
    TW_ACTION_NEUTRAL,
    TW_ACTION_CATCH_UP, /* A row. */
    TW_ACTION_RENEW,    /* As TW_ACTION_CONNECT, for a player who is connected: it writes the tokens alone. */
    TW_ACTION_LAG,      /* A tw_input_lag. */
    TW_ACTION_CLAIMS,   /* Those that the game declared, as a MessagePack map. */
    TW_ACTION_HOLD,
} tw_action_kind;

/* Appends the start of an action. */
void tw_action_begin(tw_bytes *action, tw_action_kind kind, tw_entity player);

/* Journals an action and applies it, with the player as its author, and empties `action`. */
bool tw_action_submit(tw_stage *stage, tw_bytes *action);

/* The handler of TW_ENTRY_PLAYER. An entry may come from a damaged file, or from other code: one that does not fit is
 * refused. */
bool tw_action_apply(tw_stage *stage, const tw_entry *entry, tw_problem *problem);
tw_value *tw_action_name_author(tw_world *world, uint32_t id, tw_document *document);

/* The id of the command, if the entry is one of this player's; or 0. `entry` may be NULL. */
uint64_t tw_action_command_id(const tw_entry *entry, tw_entity player);
