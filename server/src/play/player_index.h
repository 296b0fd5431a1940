/* Finds a world's players by name and by resume token, without visiting them all. It is a cache: it follows the chunks'
 * versions, so it also sees what a debugger writes, and it checks each answer against the world. */
#pragma once

#include "play/rules.h"

/* Start from zeros. */
typedef struct tw_player_index {
    struct tw_player_key *keys; /* An open hash table. Keys that no longer hold stay until it is next rebuilt. */
    size_t count, capacity;
    uint64_t version; /* Of the world, when it was brought up to date. */
} tw_player_index;

/* Between ticks, and outside an edit. Each gives null if there is no such player. */
tw_entity tw_player_index_find_name(tw_player_index *index, const tw_rules *rules, const char *name);
tw_entity tw_player_index_find_token(tw_player_index *index, const tw_rules *rules, tw_token_hash token);

/* Frees its memory. It can be used again, also for another world. */
void tw_player_index_clear(tw_player_index *index);
