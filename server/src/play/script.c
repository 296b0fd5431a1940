/* Lets a client of the inspection protocol play. It submits the actions that a connection would have led to, so the
 * game and the journal cannot tell the difference. It needs no port, and so works in a copy too. */
#include "play/script.h"

#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "play/action.h"
#include "play/admission.h"
#include "play/claims.h"
#include "values/decode.h"

typedef struct script {
    tw_call *call;
    tw_rules *rules;
    const char *name;
    tw_entity player; /* Null if there is none of that name. */
    tw_bytes action;
} script;

static tw_entity find_player(const script *self) {
    tw_player_index index = {0};
    tw_entity player = tw_player_index_find_name(&index, self->rules, self->name);
    tw_player_index_clear(&index);
    return player;
}

static tw_play *find_port(const script *self) { return tw_stage_context(tw_call_stage(self->call), TW_HOOKS_PLAYERS); }

static bool is_connected(const script *self) {
    const tw_player *player = TW_TRY_GET(self->rules->world, self->player, tw_player);
    return player && player->connected;
}

static bool begin(script *self, tw_call *call) {
    tw_problem *problem = &call->problem;
    *self = (script){call, tw_rules_find(tw_call_world(call)), tw_value_get_text(call->params, "player", "")};
    if (!self->rules) return tw_problem_fail(problem, TW_FAULT_CONFLICT, "this game takes no players");
    if (!*self->name || strlen(self->name) > TW_MAX_PLAYER_NAME)
        return tw_problem_fail(problem, TW_FAULT_INVALID, "a player's name has 1 to %d bytes", TW_MAX_PLAYER_NAME);
    if (tw_world_inspect(self->rules->world).place)
        return tw_problem_fail(problem, TW_FAULT_CONFLICT,
                               "players act between ticks: finish this one with frame.step");
    const tw_play *port = find_port(self);
    if (port && port->holds_for_crash)
        return tw_problem_fail(problem, TW_FAULT_CONFLICT, "the world is paused at a crash");
    self->player = find_player(self);
    const tw_player_slot *slot = port ? tw_roster_find(port, self->player) : NULL;
    if (slot && (slot->connection || slot->held))
        return tw_problem_fail(problem, TW_FAULT_CONFLICT, "%s is playing on the player port", self->name);
    return true;
}

/* The game's hooks log as they do for any player. */
static bool submit(script *self) {
    tw_stage *stage = tw_call_stage(self->call);
    tw_stage_mute(stage, false);
    bool applied = tw_action_submit(stage, &self->action);
    tw_bytes_free(&self->action);
    tw_stage_wake(stage);
    return applied || tw_problem_fail(&self->call->problem, TW_FAULT_LIMIT, "the world has no room for that");
}

static bool submit_plain(script *self, tw_action_kind kind) {
    tw_action_begin(&self->action, kind, self->player);
    return submit(self);
}

/* No port watches a scripted player, so one whom the game has dismissed leaves at the script's next call. */
static bool check_not_dismissed(script *self) {
    const tw_type *type = tw_rules_find_dismissal_type(self->rules);
    const tw_player_dismissal *dismissal = type ? tw_entity_try_get(self->rules->world, self->player, type) : NULL;
    if (!dismissal) return true;
    tw_call_fail(self->call, TW_FAULT_CONFLICT, "the game has removed %s: %.*s", self->name,
                 (int)sizeof dismissal->reason, dismissal->reason);
    submit_plain(self, TW_ACTION_LEAVE);
    return false;
}

static bool begin_as_player(script *self, tw_call *call) {
    if (!begin(self, call) || !check_not_dismissed(self)) return false;
    return is_connected(self) || tw_problem_fail(&call->problem, TW_FAULT_NOT_FOUND,
                                                 "%s is not playing: call players.join first", self->name);
}

/* Appends the row that a client would send for these values. */
static bool append_row(script *self, const tw_layout *layout, const tw_value *values) {
    tw_problem *problem = &self->call->problem;
    tw_decoder decoder = {.problem = problem, .world = self->rules->world, .creates = true};
    tw_decoding state = {.decoder = &decoder, .bytes = memset(self->rules->value, 0, layout->type->size)};
    tw_field_place whole = tw_place_of_type(layout->type);
    uint8_t row[TW_MAX_ROW_SIZE];
    tw_codec_error error;
    if (values && !tw_decode_place(&state, &whole, values)) {
        tw_problem prefix;
        tw_problem_set(&prefix, "%s%s: ", layout->type->name, state.path);
        tw_problem_locate(problem, prefix.message, "");
    } else if (tw_layout_pack(layout, state.bytes, 0, row, 0, 1)) {
        tw_problem_fail(problem, TW_FAULT_INVALID, "%s: a player cannot send NaN", layout->type->name);
    } else if (!tw_row_check(&layout->row, (tw_play_span){row, layout->row.size}, &error)) {
        tw_problem_fail(problem, TW_FAULT_INVALID, "%s: %s", layout->type->name, error.message);
    } else {
        tw_bytes_append(&self->action, row, layout->row.size);
        return true;
    }
    tw_bytes_free(&self->action);
    return false;
}

static bool create_player(script *self) {
    tw_action_begin(&self->action, TW_ACTION_CREATE, TW_NULL_ENTITY);
    tw_bytes_append(&self->action, self->name, strlen(self->name));
    if (!submit(self)) return false;
    self->player = find_player(self);
    return true;
}

static bool is_held(const script *self) {
    return self->rules->desc.on_arrive && TW_HAS(self->rules->world, self->player, tw_player_hold);
}

static bool give_claims(script *self, const tw_value *claims) {
    if (!self->rules->desc.claims) return true;
    tw_action_begin(&self->action, TW_ACTION_CLAIMS, self->player);
    tw_codec_encode(tw_claims_select(self->rules, claims, self->call->document), TW_ENCODING_MSGPACK, &self->action);
    self->action.failed |= tw_document_failed(self->call->document);
    return submit(self);
}

/* All that comes before a welcome. A player who exists but has never joined has been through it, and keeps their claims
 * unless there are new ones. */
static bool admit(script *self, bool has_joined) {
    const tw_value *claims = tw_value_get(self->call->params, "claims");
    bool is_new = !self->player.id;
    if (!is_new && !has_joined && tw_value_kind_of(claims) == TW_VALUE_NULL) return true;
    tw_problem refusal = {0};
    if (!tw_admission_ask(self->rules, self->name, claims, &refusal))
        return tw_problem_fail(&self->call->problem, TW_FAULT_CONFLICT, "the game refuses %s: %s", self->name,
                               refusal.message);
    if ((is_new && !create_player(self)) || !give_claims(self, claims)) return false;
    return !is_new || !self->rules->desc.on_arrive || submit_plain(self, TW_ACTION_HOLD);
}

void tw_script_join(tw_call *call) {
    script self;
    if (!begin(&self, call)) return;
    tw_world *world = self.rules->world;
    const tw_player_state *state = TW_TRY_GET(world, self.player, tw_player_state);
    bool resumed = state && state->joined;
    if (!admit(&self, resumed) || !check_not_dismissed(&self)) return;
    if (find_port(&self)) tw_roster_release(find_port(&self), self.player);
    bool held = is_held(&self);
    if (!held) {
        /* With no tokens, only a ticket can take the player over. */
        static const tw_token_hash no_tokens[2];
        tw_action_begin(&self.action, TW_ACTION_CONNECT, self.player);
        tw_bytes_append(&self.action, no_tokens, sizeof no_tokens);
        if (!submit(&self)) return;
    }
    const tw_player *player = TW_TRY_GET(world, self.player, tw_player);
    tw_value_put_uint(call->result, "entity", self.player.id);
    tw_value_put_uint(call->result, "avatar", player && player->avatar.id ? player->avatar.id : self.player.id);
    tw_value_put_bool(call->result, "resumed", resumed);
    tw_value_put_bool(call->result, "held", held);
}

void tw_script_input(tw_call *call) {
    script self;
    if (!begin_as_player(&self, call)) return;
    const tw_layout *layout = &self.rules->input;
    if (!layout->type) {
        tw_call_fail(call, TW_FAULT_CONFLICT, "this game takes no input");
        return;
    }
    const tw_value *input = tw_value_get(call->params, "input");
    bool neutral = tw_value_kind_of(input) == TW_VALUE_NULL;
    tw_action_begin(&self.action, TW_ACTION_INPUTS, self.player);
    tw_bytes_append(&self.action, &layout->signature, sizeof layout->signature);
    tw_action_begin(&self.action, neutral ? TW_ACTION_NEUTRAL : TW_ACTION_INPUT, self.player);
    if (neutral || append_row(&self, layout, input)) submit(&self);
}

void tw_script_command(tw_call *call) {
    script self;
    if (!begin_as_player(&self, call)) return;
    const char *name = tw_value_get_text(call->params, "command", "");
    const tw_layouts *commands = &self.rules->commands;
    const tw_layout *layout = tw_layouts_find(commands, name);
    if (!layout) {
        tw_nearest nearest = {.wanted = name};
        for (uint32_t i = 0; i < commands->count; i++) tw_nearest_offer(&nearest, commands->items[i].row.name);
        tw_call_fail(call, TW_FAULT_NOT_FOUND, "there is no command '%.64s'%s", name, tw_nearest_hint(&nearest));
        return;
    }
    /* The last id again, so that a client who takes the player over later finds none of its own used up. */
    uint64_t id = TW_GET(self.rules->world, self.player, tw_player_state)->last_command;
    tw_action_begin(&self.action, TW_ACTION_COMMAND, self.player);
    tw_bytes_append(&self.action, &id, sizeof id);
    tw_bytes_append(&self.action, &layout->signature, sizeof layout->signature);
    tw_bytes_append(&self.action, name, strlen(name) + 1);
    if (append_row(&self, layout, tw_value_get(call->params, "arguments")) && submit(&self))
        tw_value_put_string(call->result, "refusal", self.rules->refused ? self.rules->refusal : NULL);
}

void tw_script_leave(tw_call *call) {
    script self;
    if (!begin(&self, call)) return;
    if (is_connected(&self) || is_held(&self)) submit_plain(&self, TW_ACTION_LEAVE);
    else tw_call_fail(call, TW_FAULT_NOT_FOUND, "%s is not playing", self.name);
}
