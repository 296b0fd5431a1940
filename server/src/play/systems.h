/* The two systems of a multiplayer world. Their context is its rules. */
#pragma once

#include <tickwire/system.h>

/* Copies each player's input to the entities that they own. Its query is Owner, then the input. */
void tw_play_spread_input(tw_chunk *chunk);

/* Hands the events to the port, if there is one, and destroys them. Its one query is tw_play_events_query. */
void tw_play_send_events(tw_update *update);
extern const tw_query_desc tw_play_events_query;
