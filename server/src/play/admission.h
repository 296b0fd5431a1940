/* The game's say in who plays: its claims and its `admit`, and the components with which it holds or removes a player.
 * Between ticks only. */
#pragma once

#include "play/state.h"

/* Whether the game takes the holder of a ticket, or a guest. It changes nothing. A refusal's code is a tw_bye_reason.
 */
bool tw_admission_ask(tw_rules *rules, const char *name, const tw_value *claims, tw_problem *refusal);
/* Gives the player the claims of their connection. */
void tw_admission_give_claims(tw_play *play, const tw_player_connection *connection, tw_entity player);
/* Starts to hold a player who has never joined, if the game does that. Returns whether they are held. */
bool tw_admission_hold(tw_play *play, tw_entity player);
bool tw_admission_is_held(const tw_play *play, tw_entity player);
/* NULL if the player has none. */
const tw_player_dismissal *tw_admission_find_dismissal(const tw_play *play, tw_entity player);
