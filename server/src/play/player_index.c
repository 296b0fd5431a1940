/* One table holds the hashes of names and of tokens alike. */
#include "play/player_index.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* A name, a token and an old token. */
enum { KEYS_A_PLAYER = 3 };

typedef struct tw_player_key {
    uint64_t hash;
    tw_entity player;
} key;

static uint64_t hash_name(const char *name) { return XXH3_64bits(name, strnlen(name, TW_MAX_PLAYER_NAME + 1)); }

static void insert(tw_player_index *index, uint64_t hash, tw_entity player) {
    size_t place = hash % index->capacity;
    for (; index->keys[place].player.id; place = (place + 1) % index->capacity) {
        if (index->keys[place].hash == hash && index->keys[place].player.id == player.id) return;
    }
    index->keys[place] = (key){hash, player};
    index->count++;
}

static void index_chunk(tw_chunk *chunk) {
    tw_player_index *index = chunk->context;
    const tw_player *players = chunk->columns[0];
    const tw_player_state *states = chunk->columns[1];
    bool changed = tw_chunk_order_version(chunk) > index->version ||
                   tw_chunk_version(chunk, &tw_player_type) > index->version ||
                   tw_chunk_version(chunk, &tw_player_state_type) > index->version;
    if (!changed) return;
    TW_EACH(chunk, row) {
        insert(index, hash_name(players[row].name), chunk->entities[row]);
        if (states[row].token.words[0]) insert(index, states[row].token.words[0], chunk->entities[row]);
        if (states[row].old_token.words[0]) insert(index, states[row].old_token.words[0], chunk->entities[row]);
    }
}

/* Leaves the table at most half full. False when out of memory. */
static bool update(tw_player_index *index, const tw_rules *rules) {
    size_t most_new = KEYS_A_PLAYER * (size_t)tw_query_count_unfiltered(rules->players) + 1;
    if (2 * (index->count + most_new) > index->capacity) {
        tw_player_index_clear(index);
        index->keys = calloc(8 * most_new, sizeof *index->keys);
        if (!index->keys) return false;
        index->capacity = 8 * most_new;
    }
    tw_query_each(rules->players, index_chunk, index);
    index->version = tw_world_inspect(rules->world).version;
    return true;
}

/* Give `name` or `token`. */
typedef struct search {
    tw_world *world;
    const char *name;
    const tw_token_hash *token;
    tw_entity found;
} search;

static void consider(search *wanted, tw_entity entity) {
    const tw_player *player = TW_TRY_GET(wanted->world, entity, tw_player);
    const tw_player_state *state = TW_TRY_GET(wanted->world, entity, tw_player_state);
    if (!player || !state || TW_HAS(wanted->world, entity, tw_prefab)) return;
    bool matches = wanted->name ? strncmp(player->name, wanted->name, sizeof player->name) == 0
                                : memcmp(&state->token, wanted->token, sizeof state->token) == 0 ||
                                      memcmp(&state->old_token, wanted->token, sizeof state->token) == 0;
    if (matches && !wanted->found.id) wanted->found = entity;
}

static void consider_chunk(tw_chunk *chunk) {
    TW_EACH(chunk, row) consider(chunk->context, chunk->entities[row]);
}

static tw_entity find(tw_player_index *index, const tw_rules *rules, uint64_t hash, search wanted) {
    if (!update(index, rules)) {
        /* To find nobody would make a second player of the same name. */
        tw_query_each(rules->players, consider_chunk, &wanted);
        return wanted.found;
    }
    for (size_t place = hash % index->capacity; index->keys[place].player.id; place = (place + 1) % index->capacity) {
        if (index->keys[place].hash == hash) consider(&wanted, index->keys[place].player);
    }
    return wanted.found;
}

tw_entity tw_player_index_find_name(tw_player_index *index, const tw_rules *rules, const char *name) {
    return find(index, rules, hash_name(name), (search){rules->world, .name = name});
}

tw_entity tw_player_index_find_token(tw_player_index *index, const tw_rules *rules, tw_token_hash token) {
    return find(index, rules, token.words[0], (search){rules->world, .token = &token});
}

void tw_player_index_clear(tw_player_index *index) {
    free(index->keys);
    *index = (tw_player_index){0};
}
