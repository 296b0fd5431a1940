/* Joins, drops, resumes and leaves. A join, a resume and a new epoch all end in the same welcome. */
#include <stdio.h>

#include "play/act.h"
#include "play/grow.h"
#include "play/state.h"

static void submit(tw_play *play, tw_act_kind kind, tw_entity player) {
    tw_act_begin(&play->act, kind, player);
    tw_act_submit(play->stage, &play->act);
}

static int compare_seats(const void *left, const void *right) {
    uint64_t a = (*(tw_seat *const *)left)->player.id, b = (*(tw_seat *const *)right)->player.id;
    return (a > b) - (a < b);
}

static size_t find_place(const tw_play *play, tw_entity player) {
    size_t low = 0, high = play->seat_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (play->seats[middle]->player.id < player.id) low = middle + 1;
        else high = middle;
    }
    return low;
}

tw_seat *tw_roster_find(const tw_play *play, tw_entity player) {
    size_t place = find_place(play, player);
    return place < play->seat_count && play->seats[place]->player.id == player.id ? play->seats[place] : NULL;
}

static tw_seat *add_seat(tw_play *play, tw_entity player, const char *name) {
    tw_seat *seat = TW_GROW(play->seats, play->seat_capacity, play->seat_count + 1) ? calloc(1, sizeof *seat) : NULL;
    if (!seat) return NULL;
    seat->player = player;
    snprintf(seat->name, sizeof seat->name, "%.*s", TW_MAX_PLAYER_NAME, name);
    size_t place = find_place(play, player);
    memmove(&play->seats[place + 1], &play->seats[place], (play->seat_count++ - place) * sizeof *play->seats);
    return play->seats[place] = seat;
}

/* Forgets all that belongs to one welcome. */
static void clear_seat(tw_seat *seat) {
    tw_inputs_reset(&seat->inputs);
    tw_view_clear(&seat->view);
    tw_bytes_free(&seat->commands);
    tw_bytes_free(&seat->events);
    tw_bytes_free(&seat->results);
    seat->told_input = seat->told_avatar = seat->command_count = 0;
    seat->told_paused = false;
}

static void hang_up(tw_seat *seat) {
    if (!seat->line) return;
    seat->inputs.counts.dropped[TW_DROP_OVERFLOW] += atomic_exchange(&seat->line->inputs_lost, 0);
    seat->line->seat = NULL;
    seat->line = NULL;
    clear_seat(seat);
}

static void say_bye(tw_play *play, tw_seat *seat, tw_bye_reason reason, const char *message) {
    if (seat->line) tw_gate_dismiss(play->gate, seat->line, reason, message);
    hang_up(seat);
}

void tw_totals_add_seat(tw_play_totals *totals, const tw_seat *seat) {
    totals->inputs.applied += seat->inputs.counts.applied;
    for (int i = 0; i < TW_DROP_COUNT; i++) totals->inputs.dropped[i] += seat->inputs.counts.dropped[i];
    totals->counts.commands += seat->counts.commands;
    totals->counts.frames += seat->counts.frames;
    totals->counts.frames_skipped += seat->counts.frames_skipped;
}

static void remove_seat(tw_play *play, size_t place, tw_bye_reason reason, const char *message) {
    tw_seat *seat = play->seats[place];
    say_bye(play, seat, reason, message);
    tw_totals_add_seat(&play->totals, seat);
    for (int i = 0; i < TW_KEPT_RESULTS; i++) free(seat->kept[i].error);
    free(seat);
    memmove(&play->seats[place], &play->seats[place + 1], (--play->seat_count - place) * sizeof *play->seats);
}

static void drop(tw_play *play, tw_seat *seat) {
    hang_up(seat);
    seat->dropped_at = tw_world_inspect(tw_stage_world(play->stage)).tick;
    submit(play, TW_ACT_DROP, seat->player);
}

void tw_roster_dismiss(tw_play *play, tw_seat *seat, tw_bye_reason reason, const char *message) {
    say_bye(play, seat, reason, message);
    drop(play, seat);
}

static void send_welcome(tw_play *play, tw_seat *seat, bool resumed, const char *token) {
    tw_world_info world = tw_world_inspect(tw_stage_world(play->stage));
    seat->told_tick = world.tick;
    tw_document *document = tw_document_create(0);
    tw_value *message = tw_value_array(document);
    tw_value_push_uint(message, TW_PLAY_WELCOME);
    tw_value *map = tw_value_push_map(message);
    tw_value_put_string(map, "player", seat->name);
    tw_value_put_uint(map, "entity", seat->player.id);
    tw_value_put_bool(map, "resumed", resumed);
    tw_value_put_string(map, "resume", token);
    tw_value_put_string(map, "world", play->world);
    tw_value_put_uint(map, "epoch", tw_stage_inspect(play->stage).epoch);
    tw_value_put_uint(map, "tick", world.tick);
    tw_value_put_f64(map, "hz", world.hz);
    tw_value_put_f64(map, "frame_hz", world.hz / (double)tw_play_frame_period(play));
    tw_value_put_uint(map, "last_command", seat->last_command);
    tw_value_put(map, "schema", tw_rules_describe(play->rules, document));

    tw_bytes bytes = {.failed = tw_document_failed(document)};
    tw_codec_encode(message, TW_ENCODING_MSGPACK, &bytes);
    tw_gate_send(play->gate, seat->line, &bytes);
    seat->counts.bytes += bytes.size;
    tw_bytes_free(&bytes);
    tw_document_destroy(document);
}

/* For a seat with a line. `old_token` stays good until the client has heard of the new one. */
static void welcome(tw_play *play, tw_seat *seat, tw_token_hash old_token) {
    const tw_player_state *state = TW_TRY_GET(tw_stage_world(play->stage), seat->player, tw_player_state);
    char token[TW_TOKEN_SIZE];
    if (!state || !tw_token_create(token)) {
        say_bye(play, seat, TW_BYE_FULL, "the world has no room for the player");
        return;
    }
    bool resumed = state->joined;
    if (state->last_command > seat->last_command) seat->last_command = state->last_command;
    seat->token = tw_token_digest(token);
    tw_act_begin(&play->act, TW_ACT_CONNECT, seat->player);
    tw_bytes_append(&play->act, &seat->token, sizeof seat->token);
    tw_bytes_append(&play->act, &old_token, sizeof old_token);
    tw_act_submit(play->stage, &play->act);
    seat->line->wants_ping = old_token.words[0] || old_token.words[1];
    send_welcome(play, seat, resumed, token);
}

static tw_entity create_player(tw_play *play, const char *name) {
    tw_act_begin(&play->act, TW_ACT_CREATE, TW_NULL_ENTITY);
    tw_bytes_append(&play->act, name, strlen(name));
    return tw_act_submit(play->stage, &play->act) ? tw_player_by_name(play->rules, name) : TW_NULL_ENTITY;
}

static bool name_guest(const tw_play *play, char name[TW_MAX_PLAYER_NAME + 1]) {
    do {
        if (!tw_guest_create_name(name)) return false;
    } while (tw_player_by_name(play->rules, name).id);
    return true;
}

/* The seat that a hello leads to, which is made if need be; or NULL, and the refusal. */
static tw_seat *find_seat(tw_play *play, tw_line *line, tw_bye *refusal) {
    *refusal = (tw_bye){TW_BYE_FULL, "this game takes no players"};
    if (!play->rules) return NULL;
    tw_entity player = line->has_token ? tw_player_by_token(play->rules, line->token) : TW_NULL_ENTITY;
    if (player.id) {
        memcpy(line->name, TW_GET(tw_stage_world(play->stage), player, tw_player)->name, TW_MAX_PLAYER_NAME);
    } else if (*line->refusal.message) {
        *refusal = line->refusal;
        return NULL;
    } else {
        line->token = (tw_token_hash){0};
        if (*line->name) player = tw_player_by_name(play->rules, line->name);
    }
    tw_seat *seat = tw_roster_find(play, player);
    if (seat) return seat;

    snprintf(refusal->message, sizeof refusal->message, "the server is at its limit of %u players", play->max_players);
    if (play->seat_count >= play->max_players) return NULL;
    *refusal = (tw_bye){TW_BYE_FULL, "the world has no room for the player"};
    if (!player.id && (*line->name || name_guest(play, line->name))) player = create_player(play, line->name);
    return player.id ? add_seat(play, player, line->name) : NULL;
}

static void join(tw_play *play, tw_line *line) {
    tw_bye refusal;
    tw_seat *seat = find_seat(play, line, &refusal);
    if (!seat) {
        tw_gate_dismiss(play->gate, line, refusal.reason, refusal.message);
        return;
    }
    say_bye(play, seat, TW_BYE_REPLACED, "this player has joined on another connection");
    seat->line = line;
    seat->frames_sent = 0;
    line->seat = seat;
    play->totals.joins++;
    tw_logger_write(tw_stage_logger(play->stage), TW_VERBOSITY_DEBUG, "player %s connected", seat->name);
    welcome(play, seat, line->token);
}

static void leave(tw_play *play, size_t place) {
    submit(play, TW_ACT_LEAVE, play->seats[place]->player);
    remove_seat(play, place, TW_BYE_LEFT, "the player has left");
}

static void read_letter(void *context, tw_line *line, const tw_play_request *request) {
    tw_play *play = context;
    tw_seat *seat = line->seat;
    tw_play_kind kind = request ? request->kind : TW_PLAY_BYE;
    if (kind == TW_PLAY_HELLO) join(play, line);
    else if (!seat) play->totals.inputs.dropped[TW_DROP_CLOSED] += kind == TW_PLAY_INPUT;
    else if (kind == TW_PLAY_INPUT) tw_inputs_push(&seat->inputs, play->rules, request, tw_view_holds, &seat->view);
    else if (kind == TW_PLAY_PING) submit(play, TW_ACT_CONFIRM, seat->player);
    else if (kind == TW_PLAY_LEAVE) leave(play, find_place(play, seat->player));
    else if (kind == TW_PLAY_BYE) drop(play, seat);
    else if (!tw_seat_queue_command(seat, request))
        tw_roster_dismiss(play, seat, TW_BYE_FLOOD, "too many commands wait");
}

void tw_roster_read_mail(tw_play *play) { tw_gate_receive(play->gate, read_letter, play); }

void tw_roster_sweep(tw_play *play) {
    for (size_t place = play->seat_count; place--;) {
        if (TW_HAS(tw_stage_world(play->stage), play->seats[place]->player, tw_player)) continue;
        remove_seat(play, place, TW_BYE_REMOVED, "the game has removed the player");
    }
}

void tw_roster_end_grace(tw_play *play) {
    tw_world_info world = tw_world_inspect(tw_stage_world(play->stage));
    for (size_t place = play->seat_count; place--;) {
        const tw_seat *seat = play->seats[place];
        double waited = (double)world.tick - (double)seat->dropped_at;
        if (!seat->line && waited >= play->rules->desc.grace * world.hz) leave(play, place);
    }
}

/* Gives a seat to each player in the world who has none and has not left. */
static void seat_chunk(tw_chunk *chunk) {
    tw_play *play = chunk->context;
    const tw_player *players = chunk->columns[0];
    const tw_player_state *states = chunk->columns[1];
    TW_EACH(chunk, row) {
        if (!states[row].away && !tw_roster_find(play, chunk->entities[row])) {
            add_seat(play, chunk->entities[row], players[row].name);
        }
    }
}

void tw_roster_attach(tw_play *play) {
    for (size_t place = play->seat_count; place--;) {
        tw_seat *seat = play->seats[place];
        seat->player = play->rules && seat->line ? tw_player_by_name(play->rules, seat->name) : TW_NULL_ENTITY;
        if (play->rules && seat->line && !seat->player.id) seat->player = create_player(play, seat->name);
        if (!seat->player.id) remove_seat(play, place, TW_BYE_FULL, "the new world takes no more players");
    }
    if (!play->rules) return;
    if (play->seat_count) qsort(play->seats, play->seat_count, sizeof *play->seats, compare_seats);
    tw_query_each(play->rules->players, seat_chunk, play);

    for (size_t place = 0; place < play->seat_count; place++) {
        tw_seat *seat = play->seats[place];
        const tw_player *player = TW_TRY_GET(tw_stage_world(play->stage), seat->player, tw_player);
        const tw_player_state *state = TW_TRY_GET(tw_stage_world(play->stage), seat->player, tw_player_state);
        if (seat->line) {
            clear_seat(seat);
            memset(seat->component_bytes, 0, sizeof seat->component_bytes);
            welcome(play, seat, seat->token);
        } else if (player && player->connected) {
            drop(play, seat);
        } else if (state) {
            seat->dropped_at = state->dropped_at;
        }
    }
}

void tw_roster_close(tw_play *play, tw_bye_reason reason, const char *message) {
    while (play->seat_count) remove_seat(play, play->seat_count - 1, reason, message);
}
