/* Applies players' actions to a world, and calls the game's hooks for them. */
#include "play/action.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loop/journal.h"
#include "play/claims.h"
#include "play/rewind.h"
#include "play/ticket.h"

void tw_action_begin(tw_bytes *action, tw_action_kind kind, tw_entity player) {
    tw_bytes_append(action, &(uint8_t){(uint8_t)kind}, 1);
    tw_bytes_append(action, &player, sizeof player);
}

/* Folds the player's entity into the 30 bits that streams have for an author. The generation is part of it, so that
 * a later player with the same index is not named for this one's writes. 0 stands for no player in particular. */
static uint32_t author_of(tw_entity player) {
    uint64_t index = (uint32_t)player.id, generation = player.id >> 32;
    return player.id ? (uint32_t)((index + (generation << 20)) % ((1u << 30) - 1)) + 1 : 0;
}

bool tw_action_submit(tw_stage *stage, tw_bytes *action) {
    if (action->failed) {
        tw_bytes_free(action);
        return false;
    }
    tw_entity player;
    memcpy(&player, action->data + 1, sizeof player);
    tw_entry entry = {.author = {TW_AUTHOR_PLAYER, author_of(player)},
                      .kind = TW_ENTRY_PLAYER,
                      .data = action->data,
                      .size = action->size};
    bool applied = tw_stage_apply(stage, &entry, NULL);
    action->size = 0;
    return applied;
}

typedef struct search {
    uint32_t author;
    const tw_player *found;
} search;

static void search_chunk(tw_chunk *chunk) {
    search *wanted = chunk->context;
    const tw_player *players = chunk->columns[0];
    TW_EACH(chunk, row) {
        if (author_of(chunk->entities[row]) == wanted->author) wanted->found = &players[row];
    }
    chunk->stop = wanted->found != NULL;
}

tw_value *tw_action_name_author(tw_world *world, uint32_t id, tw_document *document) {
    const tw_rules *rules = tw_rules_find(world);
    search wanted = {id};
    if (rules) tw_query_each(rules->players, search_chunk, &wanted);
    if (!wanted.found) return tw_value_string(document, "players");
    return tw_value_format(document, "player %.*s", TW_MAX_PLAYER_NAME, wanted.found->name);
}

/* Takes so many bytes from the front. */
static const uint8_t *take(tw_play_span *rest, size_t size) {
    if (size > rest->size) return NULL;
    *rest = (tw_play_span){rest->data + size, rest->size - size};
    return rest->data - size;
}

static bool take_into(tw_play_span *rest, void *out, size_t size) {
    const uint8_t *bytes = take(rest, size);
    return bytes && memcpy(out, bytes, size);
}

static bool is_player(tw_world *world, tw_entity entity) {
    return TW_HAS(world, entity, tw_player) && TW_HAS(world, entity, tw_player_state);
}

static bool create(tw_rules *rules, tw_play_span name) {
    tw_world *world = rules->world;
    tw_player player = {0};
    if (!name.size || name.size > TW_MAX_PLAYER_NAME) return false;
    memcpy(player.name, name.data, name.size);
    tw_player_state state = {.dropped_at = tw_world_inspect(world).tick};
    tw_component components[] = {{.type = &tw_player_type, .value = &player},
                                 {.type = &tw_player_state_type, .value = &state},
                                 {.type = &tw_owner_type},
                                 {.type = rules->input.type}};
    tw_entity entity = tw_entity_create(world, components, rules->input.type ? 4 : 3);
    if (!entity.id) return false;
    TW_SET(world, entity, tw_owner, {entity});

    /* For the debugger. Nothing relies on it, so a game may rename the entity. */
    char label[TW_MAX_NAME + 1];
    snprintf(label, sizeof label, "player:%s", player.name);
    if (!tw_entity_find(world, label).id) tw_entity_set_name(world, entity, label);
    return true;
}

/* Writes rules->value, if the game has left the player their input. */
static void set_input(tw_rules *rules, tw_entity player) {
    if (!rules->input.type || !tw_entity_has(rules->world, player, rules->input.type)) return;
    tw_entity_set(rules->world, player, rules->input.type, rules->value);
}

static void clear_input(tw_rules *rules, tw_entity player) {
    if (rules->input.type) memset(rules->value, 0, rules->input.type->size);
    set_input(rules, player);
}

static void notify(tw_rules *rules, const char *name, tw_player_function *hook, tw_entity player) {
    if (!hook) return;
    tw_crash_enter_hook(name, NULL);
    hook(rules->world, player);
    tw_crash_leave_hook();
}

static bool set_claims(tw_rules *rules, tw_entity player, tw_play_span rest) {
    if (!rules->desc.claims) return false;
    tw_document *document = tw_document_create(0);
    const tw_value *claims = tw_codec_decode(document, TW_ENCODING_MSGPACK, rest.data, rest.size, 0, NULL);
    bool fit = tw_value_kind_of(claims) == TW_VALUE_MAP &&
               tw_claims_decode(rules, tw_claims_select(rules, claims, document), &(tw_problem){0});
    tw_document_destroy(document);
    if (!fit) return false;
    bool has_them = tw_entity_has(rules->world, player, rules->desc.claims);
    (has_them ? tw_entity_set : tw_entity_add)(rules->world, player, rules->desc.claims, rules->value);
    return true;
}

static void hold(tw_rules *rules, tw_entity player) {
    if (rules->desc.on_arrive) TW_ADD_ZERO(rules->world, player, tw_player_hold);
    notify(rules, "on_arrive", rules->desc.on_arrive, player);
}

static bool renew_tokens(tw_rules *rules, tw_entity player, tw_play_span rest) {
    tw_player_state *state = TW_MODIFY(rules->world, player, tw_player_state);
    return take_into(&rest, &state->token, sizeof state->token) &&
           take_into(&rest, &state->old_token, sizeof state->old_token);
}

static bool connect_player(tw_rules *rules, tw_entity player, tw_play_span rest) {
    tw_token_hash tokens[2];
    if (!take_into(&rest, tokens, sizeof tokens)) return false;
    tw_player_state *state = TW_MODIFY(rules->world, player, tw_player_state);
    bool joined = state->joined, connected = TW_GET(rules->world, player, tw_player)->connected;
    *state = (tw_player_state){tokens[0], tokens[1], state->last_command, .joined = true};
    TW_MODIFY(rules->world, player, tw_player)->connected = true;
    if (rules->rewind) TW_ADD(rules->world, player, tw_input_lag, {0});
    clear_input(rules, player);
    if (!connected && joined) notify(rules, "on_resume", rules->desc.on_resume, player);
    if (!connected && !joined) notify(rules, "on_join", rules->desc.on_join, player);
    return true;
}

static void disconnect(tw_rules *rules, tw_entity player) {
    TW_MODIFY(rules->world, player, tw_player)->connected = false;
    TW_MODIFY(rules->world, player, tw_player_state)->dropped_at = tw_world_inspect(rules->world).tick;
    clear_input(rules, player);
}

typedef struct belongings {
    tw_entity player;
    tw_bytes entities;
} belongings;

static void list_belongings(tw_chunk *chunk) {
    belongings *list = chunk->context;
    const tw_owner *owners = chunk->columns[0];
    TW_EACH(chunk, row) {
        if (owners[row].player.id != list->player.id) continue;
        tw_bytes_append(&list->entities, &chunk->entities[row], sizeof(tw_entity));
    }
}

static void leave(tw_rules *rules, tw_entity player) {
    tw_world *world = rules->world;
    disconnect(rules, player);
    tw_player_state *state = TW_MODIFY(world, player, tw_player_state);
    state->token = state->old_token = (tw_token_hash){0};
    state->away = true;
    /* A guest has no ticket to come back with. */
    bool stays = rules->desc.persistent && !tw_name_is_guest(TW_GET(world, player, tw_player)->name);
    if (rules->desc.on_arrive && !state->joined) stays = false;
    if (state->joined) notify(rules, "on_leave", rules->desc.on_leave, player);
    const tw_type *dismissal = tw_rules_find_dismissal_type(rules);
    if (stays && dismissal && tw_entity_has(world, player, dismissal)) tw_entity_remove(world, player, dismissal);
    if (stays) return;

    tw_world_playback(world);
    belongings list = {.player = player};
    tw_query_each(rules->owned, list_belongings, &list);
    for (size_t i = 0; i < list.entities.size / sizeof(tw_entity); i++) {
        /* An earlier one may have taken this with it, as one of its linked group. */
        tw_entity entity = ((const tw_entity *)list.entities.data)[i];
        if (TW_HAS(world, entity, tw_owner)) tw_entity_destroy(world, entity);
    }
    if (is_player(world, player)) tw_entity_destroy(world, player);
    tw_bytes_free(&list.entities);
}

static bool run_command(tw_rules *rules, tw_entity player, tw_play_span rest) {
    uint64_t id, signature;
    if (!take_into(&rest, &id, sizeof id) || !take_into(&rest, &signature, sizeof signature)) return false;
    const char *name = (const char *)take(&rest, strnlen((const char *)rest.data, rest.size) + 1);
    for (uint32_t i = 0; name && i < rules->commands.count; i++) {
        const tw_layout *layout = &rules->commands.items[i];
        if (strcmp(layout->row.name, name) != 0) continue;
        if (signature != layout->signature || !tw_row_check(&layout->row, rest, &(tw_codec_error){0})) return false;
        TW_MODIFY(rules->world, player, tw_player_state)->last_command = id;
        tw_layout_unpack(layout, rest.data, rules->value);
        tw_crash_enter_hook("command", layout->row.name);
        const char *refusal = rules->handlers[i](rules->world, player, rules->value);
        tw_crash_leave_hook();
        rules->refused = refusal != NULL;
        if (refusal) snprintf(rules->refusal, sizeof rules->refusal, "%s", refusal);
        return true;
    }
    return false;
}

uint64_t tw_action_command_id(const tw_entry *entry, tw_entity player) {
    if (!entry || entry->kind != TW_ENTRY_PLAYER) return 0;
    tw_play_span rest = {entry->data, entry->size};
    uint8_t kind;
    tw_entity author;
    uint64_t id;
    bool readable =
        take_into(&rest, &kind, 1) && take_into(&rest, &author, sizeof author) && take_into(&rest, &id, sizeof id);
    return readable && kind == TW_ACTION_COMMAND && author.id == player.id ? id : 0;
}

static void catch_up(tw_rules *rules, tw_entity player) {
    if (!rules->desc.catch_up) return;
    tw_crash_enter_hook("catch_up", NULL);
    rules->desc.catch_up(rules->world, player, rules->value);
    tw_crash_leave_hook();
}

static void set_lag(tw_rules *rules, tw_entity player, const uint8_t *bytes) {
    tw_input_lag lag;
    memcpy(&lag, bytes, sizeof lag);
    if (!rules->rewind || !(lag.ticks >= 0 && lag.ticks <= (float)rules->rewind->ticks)) return;
    if (TW_HAS(rules->world, player, tw_input_lag)) TW_SET(rules->world, player, tw_input_lag, lag);
}

static bool apply_inputs(tw_rules *rules, tw_play_span rest) {
    uint8_t kind;
    tw_entity player;
    uint64_t signature;
    if (!rules->input.type || !take_into(&rest, &signature, sizeof signature)) return false;
    if (signature != rules->input.signature) return false;
    while (take_into(&rest, &kind, 1) && take_into(&rest, &player, sizeof player)) {
        tw_play_span row = {.size = kind == TW_ACTION_NEUTRAL ? 0 : rules->input.row.size};
        if (kind == TW_ACTION_LAG) row.size = sizeof(tw_input_lag);
        if (!(row.data = take(&rest, row.size))) break;
        if (!is_player(rules->world, player)) continue;
        if (kind == TW_ACTION_NEUTRAL) {
            clear_input(rules, player);
        } else if (kind == TW_ACTION_LAG) {
            set_lag(rules, player, row.data);
        } else if (tw_row_check(&rules->input.row, row, &(tw_codec_error){0})) {
            tw_layout_unpack(&rules->input, row.data, rules->value);
            if (kind == TW_ACTION_INPUT) set_input(rules, player);
            else catch_up(rules, player);
        }
    }
    return true;
}

static bool apply(tw_rules *rules, uint8_t kind, tw_entity player, tw_play_span rest) {
    if (kind == TW_ACTION_CREATE) return create(rules, rest);
    if (kind == TW_ACTION_INPUTS) return apply_inputs(rules, rest);
    if (!is_player(rules->world, player)) return false;
    switch (kind) {
    case TW_ACTION_CONNECT: return connect_player(rules, player, rest);
    case TW_ACTION_RENEW: return renew_tokens(rules, player, rest);
    case TW_ACTION_CLAIMS: return set_claims(rules, player, rest);
    case TW_ACTION_HOLD: hold(rules, player); return true;
    case TW_ACTION_CONFIRM:
        TW_MODIFY(rules->world, player, tw_player_state)->old_token = (tw_token_hash){0};
        return true;
    case TW_ACTION_DROP:
        disconnect(rules, player);
        notify(rules, "on_drop", rules->desc.on_drop, player);
        return true;
    case TW_ACTION_LEAVE: leave(rules, player); return true;
    case TW_ACTION_COMMAND: return run_command(rules, player, rest);
    default: return false;
    }
}

bool tw_action_apply(tw_stage *stage, const tw_entry *entry, tw_problem *problem) {
    tw_rules *rules = tw_rules_find(tw_stage_world(stage));
    tw_play_span rest = {entry->data, entry->size};
    uint8_t kind;
    tw_entity player;
    bool readable = rules && take_into(&rest, &kind, 1) && take_into(&rest, &player, sizeof player);
    if (!readable || !apply(rules, kind, player, rest))
        return tw_problem_set(problem, "a player's act does not fit this game");
    /* A hook may have recorded commands, and none may wait between ticks. */
    tw_world_playback(tw_stage_world(stage));
    return true;
}
