/* Joins, drops, resumes and leaves. A join, a resume and a new epoch all end in the same welcome. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "play/action.h"
#include "play/admission.h"
#include "play/port.h"
#include "play/rewind.h"
#include "play/state.h"

enum {
    JOINS_A_SECOND = 4096, /* More wait for later ticks, so that a crowd that comes back at once makes none late. */
    SAME_PHASE = 32,       /* So many players get their frames after the same tick. Further ones are spread out. */
};

static void submit(tw_play *play, tw_action_kind kind, tw_entity player) {
    tw_action_begin(&play->action, kind, player);
    tw_action_submit(play->stage, &play->action);
}

static int compare_slots(const void *left, const void *right) {
    uint64_t a = (*(tw_player_slot *const *)left)->player.id, b = (*(tw_player_slot *const *)right)->player.id;
    return (a > b) - (a < b);
}

static size_t find_place(const tw_play *play, tw_entity player) {
    size_t low = 0, high = play->slot_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (play->slots[middle]->player.id < player.id) low = middle + 1;
        else high = middle;
    }
    return low;
}

tw_player_slot *tw_roster_find(const tw_play *play, tw_entity player) {
    size_t place = find_place(play, player);
    return place < play->slot_count && play->slots[place]->player.id == player.id ? play->slots[place] : NULL;
}

static tw_player_slot *add_slot(tw_play *play, tw_entity player, const char *name) {
    tw_player_slot *slot =
        TW_GROW(play->slots, play->slot_capacity, play->slot_count + 1) ? calloc(1, sizeof *slot) : NULL;
    if (!slot) return NULL;
    assert(!tw_roster_find(play, player));
    slot->player = player;
    slot->phase = play->slot_count < SAME_PHASE ? 0 : ++play->next_phase;
    snprintf(slot->name, sizeof slot->name, "%.*s", TW_MAX_PLAYER_NAME, name);
    size_t place = find_place(play, player);
    memmove(&play->slots[place + 1], &play->slots[place], (play->slot_count++ - place) * sizeof *play->slots);
    play->slots[place] = slot;
    return slot;
}

/* Forgets all that belongs to one welcome. */
static void clear_slot(tw_player_slot *slot) {
    tw_inputs_reset(&slot->inputs);
    tw_view_clear(&slot->view);
    tw_bytes_free(&slot->commands);
    tw_bytes_free(&slot->events);
    tw_bytes_free(&slot->results);
    slot->sent_input = slot->sent_avatar = slot->command_count = 0;
    slot->sent_paused = false;
    slot->debt = 0;
}

static void hang_up(tw_player_slot *slot) {
    if (!slot->connection) return;
    assert(slot->connection->slot == slot);
    slot->inputs.counts.dropped[TW_DROP_OVERFLOW] += atomic_exchange(&slot->connection->inputs_lost, 0);
    slot->connection->slot = NULL;
    slot->connection = NULL;
    clear_slot(slot);
}

static void say_bye(tw_play *play, tw_player_slot *slot, tw_bye_reason reason, const char *message) {
    tw_player_connection *connection = slot->connection ? slot->connection : slot->held;
    if (connection) tw_play_listener_dismiss(play->listener, connection, reason, message);
    if (slot->held) slot->held->slot = NULL;
    slot->held = NULL;
    hang_up(slot);
}

void tw_totals_add_slot(tw_play_totals *totals, const tw_player_slot *slot) {
    totals->inputs.applied += slot->inputs.counts.applied;
    for (int i = 0; i < TW_DROP_COUNT; i++) totals->inputs.dropped[i] += slot->inputs.counts.dropped[i];
    totals->inputs.clamped += slot->inputs.counts.clamped;
    totals->counts.frames_partial += slot->counts.frames_partial;
    totals->counts.commands += slot->counts.commands;
    totals->counts.frames += slot->counts.frames;
    totals->counts.frames_skipped += slot->counts.frames_skipped;
}

static void remove_slot(tw_play *play, size_t place, tw_bye_reason reason, const char *message) {
    tw_player_slot *slot = play->slots[place];
    say_bye(play, slot, reason, message);
    tw_totals_add_slot(&play->totals, slot);
    for (int i = 0; i < TW_KEPT_RESULTS; i++) free(slot->kept[i].error);
    free(slot);
    memmove(&play->slots[place], &play->slots[place + 1], (--play->slot_count - place) * sizeof *play->slots);
}

void tw_roster_release(tw_play *play, tw_entity player) {
    if (tw_roster_find(play, player)) remove_slot(play, find_place(play, player), TW_BYE_REPLACED, "a script plays");
}

static void drop(tw_play *play, tw_player_slot *slot) {
    hang_up(slot);
    slot->dropped_at = tw_world_inspect(tw_stage_world(play->stage)).tick;
    if (!play->holds_for_crash) submit(play, TW_ACTION_DROP, slot->player);
}

void tw_roster_dismiss(tw_play *play, tw_player_slot *slot, tw_bye_reason reason, const char *message) {
    say_bye(play, slot, reason, message);
    drop(play, slot);
}

static void send_welcome(tw_play *play, tw_player_slot *slot, bool resumed, const char *token) {
    tw_world_info world = tw_world_inspect(tw_stage_world(play->stage));
    slot->sent_tick = world.tick;
    slot->next_event = tw_event_log_end(&play->events);
    tw_document *document = tw_document_create(0);
    tw_value *message = tw_value_array(document);
    tw_value_push_uint(message, TW_PLAY_WELCOME);
    tw_value *map = tw_value_push_map(message);
    tw_value_put_string(map, "player", slot->name);
    tw_value_put_uint(map, "entity", slot->player.id);
    tw_value_put_bool(map, "resumed", resumed);
    tw_value_put_string(map, "resume", token);
    tw_value_put_string(map, "world", play->world);
    tw_value_put_uint(map, "epoch", tw_stage_inspect(play->stage).epoch);
    tw_value_put_uint(map, "tick", world.tick);
    tw_value_put_f64(map, "hz", world.hz);
    tw_value_put_f64(map, "frame_hz", world.hz / (double)tw_play_frame_period(play));
    tw_value_put_uint(map, "last_command", slot->last_command);
    if (play->rules->rewind) tw_value_put_f64(map, "rewind", play->rules->rewind->ticks / world.hz);
    tw_value_put(map, "schema", tw_rules_describe(play->rules, document));

    tw_bytes bytes = {.failed = tw_document_failed(document)};
    tw_codec_encode(message, TW_ENCODING_MSGPACK, &bytes);
    tw_play_listener_send(play->listener, slot->connection, &bytes);
    slot->counts.bytes += bytes.size;
    tw_bytes_free(&bytes);
    tw_document_destroy(document);
}

/* For a slot with a connection. `old_token` stays good until the client has heard of the new one. */
static void welcome(tw_play *play, tw_player_slot *slot, tw_token_hash old_token) {
    const tw_player_state *state = TW_TRY_GET(tw_stage_world(play->stage), slot->player, tw_player_state);
    char token[TW_TOKEN_SIZE];
    if (!state || !tw_token_create(token)) {
        say_bye(play, slot, TW_BYE_FULL, "the world has no room for the player");
        return;
    }
    bool resumed = state->joined;
    if (state->last_command > slot->last_command) slot->last_command = state->last_command;
    slot->token = tw_token_digest(token);
    tw_action_begin(&play->action, play->holds_for_crash ? TW_ACTION_RENEW : TW_ACTION_CONNECT, slot->player);
    tw_bytes_append(&play->action, &slot->token, sizeof slot->token);
    tw_bytes_append(&play->action, &old_token, sizeof old_token);
    tw_action_submit(play->stage, &play->action);
    slot->connection->wants_ping = old_token.words[0] || old_token.words[1];
    send_welcome(play, slot, resumed, token);
}

/* Welcomes a slot's connection, unless the game holds the player first. */
static void let_in(tw_play *play, tw_player_slot *slot, tw_token_hash old_token) {
    if (!tw_admission_hold(play, slot->player)) {
        welcome(play, slot, old_token);
        return;
    }
    slot->held = slot->connection;
    slot->connection = NULL;
    slot->dropped_at = tw_world_inspect(tw_stage_world(play->stage)).tick;
}

static tw_entity find_by_name(tw_play *play, const char *name) {
    return tw_player_index_find_name(&play->index, play->rules, name);
}

static tw_entity create_player(tw_play *play, const char *name) {
    tw_action_begin(&play->action, TW_ACTION_CREATE, TW_NULL_ENTITY);
    tw_bytes_append(&play->action, name, strlen(name));
    return tw_action_submit(play->stage, &play->action) ? find_by_name(play, name) : TW_NULL_ENTITY;
}

static bool name_guest(tw_play *play, char name[TW_MAX_PLAYER_NAME + 1]) {
    do {
        if (!tw_guest_create_name(name)) return false;
    } while (find_by_name(play, name).id);
    return true;
}

static bool is_connected(const tw_play *play, tw_entity player) {
    const tw_player *found = TW_TRY_GET(tw_stage_world(play->stage), player, tw_player);
    return found && found->connected;
}

/* Anyone else would run a hook, which may be the one that crashed; and a frame for anyone runs `can_see`. */
static bool may_return_to_crash(const tw_play *play, tw_entity player) {
    const char *hook = tw_value_get_text(tw_stage_crash(play->stage), "hook", "");
    return is_connected(play, player) && strcmp(hook, "can_see") != 0;
}

static bool has_places(tw_play *play, size_t newcomers, tw_problem *refusal) {
    if (play->locked) return tw_problem_refuse(refusal, TW_BYE_FULL, "the room is locked");
    if (play->slot_count + tw_seats_count(&play->seats) + newcomers <= play->max_players) return true;
    return tw_problem_refuse(refusal, TW_BYE_FULL, "the server is at its limit of %u players", play->max_players);
}

static bool has_slot(const tw_play *play, const char *name) {
    for (size_t place = 0; place < play->slot_count; place++) {
        if (strcmp(play->slots[place]->name, name) == 0) return true;
    }
    return false;
}

bool tw_play_hold_seats(tw_play *play, const tw_value *players, int64_t duration, tw_problem *refusal) {
    size_t newcomers = 0;
    tw_seats_count(&play->seats);
    for (size_t i = 0; i < tw_value_count(players); i++) {
        const char *name = tw_value_text(tw_value_at(players, i));
        newcomers += !has_slot(play, name) && !tw_seats_has(&play->seats, name);
    }
    if (newcomers && !has_places(play, newcomers, refusal)) return false;
    for (size_t i = 0; i < tw_value_count(players); i++) {
        const char *name = tw_value_text(tw_value_at(players, i));
        if (!has_slot(play, name) && !tw_seats_hold(&play->seats, name, tw_monotonic_ns() + duration))
            return tw_problem_fail_memory(refusal);
    }
    return true;
}

tw_play_occupancy tw_play_read_occupancy(tw_play *play) {
    tw_play_occupancy occupancy = {.slots = (uint32_t)play->slot_count,
                                   .seats = (uint32_t)tw_seats_count(&play->seats)};
    for (size_t place = 0; place < play->slot_count; place++)
        occupancy.connected += play->slots[place]->connection != NULL;
    return occupancy;
}

/* The slot that a hello leads to, which is made if need be; or NULL, and the refusal. */
static tw_player_slot *find_slot(tw_play *play, tw_player_connection *connection, tw_problem *refusal) {
    tw_problem_refuse(refusal, TW_BYE_FULL, "this game takes no players");
    if (!play->rules) return NULL;
    tw_entity player = connection->has_token ? tw_player_index_find_token(&play->index, play->rules, connection->token)
                                             : TW_NULL_ENTITY;
    if (player.id) {
        memcpy(connection->name, TW_GET(tw_stage_world(play->stage), player, tw_player)->name, TW_MAX_PLAYER_NAME);
    } else if (connection->refusal.fault) {
        *refusal = connection->refusal;
        return NULL;
    } else {
        connection->has_token = false;
        connection->token = (tw_token_hash){0};
        if (*connection->name) player = find_by_name(play, connection->name);
    }
    if (play->holds_for_crash && !may_return_to_crash(play, player)) {
        tw_problem_refuse(refusal, TW_BYE_FULL, "the world is paused at a crash");
        return NULL;
    }
    tw_problem_refuse(refusal, TW_BYE_FULL, "the world has no room for the player");
    if (!*connection->name && !name_guest(play, connection->name)) return NULL;
    if (!connection->has_token && !play->holds_for_crash &&
        !tw_admission_ask(play->rules, connection->name, connection->claims, refusal))
        return NULL;
    tw_player_slot *slot = tw_roster_find(play, player);
    if (slot) return slot;

    if (!tw_seats_take(&play->seats, connection->name) && !has_places(play, 1, refusal)) return NULL;
    tw_problem_refuse(refusal, TW_BYE_FULL, "the world has no room for the player");
    if (!player.id) player = create_player(play, connection->name);
    return player.id ? add_slot(play, player, connection->name) : NULL;
}

static void join(tw_play *play, tw_player_connection *connection) {
    tw_problem refusal;
    tw_player_slot *slot = find_slot(play, connection, &refusal);
    if (!slot) {
        tw_play_listener_dismiss(play->listener, connection, (tw_bye_reason)refusal.code, refusal.message);
        return;
    }
    say_bye(play, slot, TW_BYE_REPLACED, "this player has joined on another connection");
    slot->connection = connection;
    slot->frames_sent = 0;
    connection->slot = slot;
    play->totals.joins++;
    tw_logger_write(tw_stage_logger(play->stage), TW_VERBOSITY_DEBUG, "player %s connected", slot->name);
    if (!connection->has_token && !play->holds_for_crash) tw_admission_give_claims(play, connection, slot->player);
    let_in(play, slot, connection->token);
}

static void leave_for(tw_play *play, size_t place, tw_bye_reason reason, const char *message) {
    submit(play, TW_ACTION_LEAVE, play->slots[place]->player);
    remove_slot(play, place, reason, message);
}

static void leave(tw_play *play, size_t place) { leave_for(play, place, TW_BYE_LEFT, "the player has left"); }

static void welcome_released(tw_play *play) {
    for (size_t place = 0; place < play->slot_count; place++) {
        tw_player_slot *slot = play->slots[place];
        if (!slot->held || tw_admission_is_held(play, slot->player)) continue;
        bool is_removed =
            !TW_HAS(play->rules->world, slot->player, tw_player) || tw_admission_find_dismissal(play, slot->player);
        if (is_removed) continue;
        slot->connection = slot->held;
        slot->held = NULL;
        welcome(play, slot, (tw_token_hash){0});
    }
}

static bool read_request(void *context, tw_player_connection *connection, const tw_play_request *request) {
    tw_play *play = context;
    tw_player_slot *slot = connection->slot;
    tw_play_kind kind = request ? request->kind : TW_PLAY_BYE;
    if (kind == TW_PLAY_HELLO) join(play, connection);
    else if (slot && slot->held && (kind == TW_PLAY_BYE || kind == TW_PLAY_LEAVE))
        leave(play, find_place(play, slot->player));
    else if (!slot || slot->held) play->totals.inputs.dropped[TW_DROP_CLOSED] += kind == TW_PLAY_INPUT;
    else if (kind == TW_PLAY_INPUT) tw_inputs_push(&slot->inputs, play->rules, request, tw_view_holds, &slot->view);
    else if (kind == TW_PLAY_PING) submit(play, TW_ACTION_CONFIRM, slot->player);
    else if (kind == TW_PLAY_LEAVE) leave(play, find_place(play, slot->player));
    else if (kind == TW_PLAY_BYE) drop(play, slot);
    else if (!tw_player_slot_queue_command(slot, request))
        tw_roster_dismiss(play, slot, TW_BYE_FLOOD, "too many commands wait");
    return kind != TW_PLAY_HELLO || --play->joins_left;
}

void tw_roster_read_requests(tw_play *play) {
    play->joins_left = 1 + (uint32_t)(JOINS_A_SECOND / fmax(tw_world_inspect(tw_stage_world(play->stage)).hz, 1));
    tw_play_listener_receive(play->listener, read_request, play);
    if (play->rules && play->rules->desc.on_arrive) welcome_released(play);
    if (!play->joins_left && tw_stage_is_paused(play->stage)) tw_stage_wake(play->stage);
}

void tw_roster_mark_removed(tw_play *play) {
    tw_world *world = tw_stage_world(play->stage);
    const tw_type *dismissal = play->holds_for_crash ? NULL : tw_rules_find_dismissal_type(play->rules);
    for (size_t i = 0; i < play->slot_count; i++) {
        tw_entity player = play->slots[i]->player;
        play->slots[i]->removed =
            !TW_HAS(world, player, tw_player) || (dismissal && tw_entity_has(world, player, dismissal));
    }
}

void tw_roster_sweep(tw_play *play) {
    for (size_t place = play->slot_count; place--;) {
        if (!play->slots[place]->removed) continue;
        tw_bye_reason reason = play->slots[place]->held ? TW_BYE_REFUSED : TW_BYE_REMOVED;
        const tw_player_dismissal *dismissal = tw_admission_find_dismissal(play, play->slots[place]->player);
        char message[sizeof dismissal->reason + 1] = "the game has removed the player";
        if (dismissal && *dismissal->reason)
            snprintf(message, sizeof message, "%.*s", (int)sizeof dismissal->reason, dismissal->reason);
        if (dismissal) leave_for(play, place, reason, message);
        else remove_slot(play, place, reason, message);
    }
}

void tw_roster_end_grace(tw_play *play) {
    tw_world_info world = tw_world_inspect(tw_stage_world(play->stage));
    for (size_t place = play->slot_count; place--;) {
        const tw_player_slot *slot = play->slots[place];
        double waited = (double)world.tick - (double)slot->dropped_at;
        if (slot->connection || waited < (slot->held ? TW_MAX_HOLD_SECONDS : play->rules->desc.grace) * world.hz)
            continue;
        if (slot->held) leave_for(play, place, TW_BYE_FULL, "the game did not let the player in within its time");
        else leave(play, place);
    }
}

/* Gives a slot to each player in the world who has none and has not left. */
static void add_missing_slots(tw_chunk *chunk) {
    tw_play *play = chunk->context;
    const tw_player *players = chunk->columns[0];
    const tw_player_state *states = chunk->columns[1];
    TW_EACH(chunk, row) {
        if (!states[row].away && !tw_roster_find(play, chunk->entities[row])) {
            add_slot(play, chunk->entities[row], players[row].name);
        }
    }
}

void tw_roster_attach(tw_play *play) {
    for (size_t place = play->slot_count; place--;) {
        tw_player_slot *slot = play->slots[place];
        if (slot->held) slot->connection = slot->held; /* The new world decides afresh. */
        slot->held = NULL;
        slot->player = play->rules && slot->connection ? find_by_name(play, slot->name) : TW_NULL_ENTITY;
        if (play->rules && slot->connection && !slot->player.id) {
            slot->player = create_player(play, slot->name);
            if (slot->player.id) tw_admission_give_claims(play, slot->connection, slot->player);
        }
        if (!slot->player.id) remove_slot(play, place, TW_BYE_FULL, "the new world takes no more players");
    }
    if (!play->rules) return;
    if (play->slot_count) qsort(play->slots, play->slot_count, sizeof *play->slots, compare_slots);
    tw_query_each(play->rules->players, add_missing_slots, play);

    for (size_t place = 0; place < play->slot_count; place++) {
        tw_player_slot *slot = play->slots[place];
        /* Its client will send it again. If nobody is there to mend the code, it counts as run. */
        uint64_t fatal = tw_action_command_id(tw_stage_fatal_entry(play->stage), slot->player);
        if (fatal && !play->holds_for_crash) slot->last_command = fatal;

        const tw_player_state *state = TW_TRY_GET(tw_stage_world(play->stage), slot->player, tw_player_state);
        if (slot->connection) {
            clear_slot(slot);
            memset(slot->component_bytes, 0, sizeof slot->component_bytes);
            let_in(play, slot, slot->token);
        } else if (is_connected(play, slot->player)) {
            drop(play, slot);
        } else if (state) {
            slot->dropped_at = state->dropped_at;
        }
    }
}

void tw_roster_end_hold(tw_play *play) {
    play->holds_for_crash = false;
    for (size_t place = 0; play->attached && place < play->slot_count; place++) {
        tw_player_slot *slot = play->slots[place];
        if (!slot->connection && is_connected(play, slot->player)) drop(play, slot);
        if (!slot->connection || !play->rules->input.type) continue;
        /* After a welcome, a slot takes its player's input to be neutral. */
        tw_action_begin(&play->action, TW_ACTION_INPUTS, TW_NULL_ENTITY);
        tw_bytes_append(&play->action, &play->rules->input.signature, sizeof play->rules->input.signature);
        submit(play, TW_ACTION_NEUTRAL, slot->player);
    }
}

void tw_roster_close(tw_play *play, tw_bye_reason reason, const char *message) {
    while (play->slot_count) remove_slot(play, play->slot_count - 1, reason, message);
}
