/* A round of frames. The simulation thread picks the players whose turn it is, brings the shadow up to date, and groups
 * those who can share a search of the grid. The workers make the frames, a group at a time, while nothing else moves.
 * Whoever must be dismissed is afterwards, as that writes to the world. */
#include <math.h>
#include <stdlib.h>
#include <tickwire/inspect.h>

#include "base/array.h"
#include "base/clock.h"
#include "play/frames.h"

enum {
    WINDOW_FRAMES = 2 * TW_PLAY_PING_FRAMES, /* That may be unacknowledged, besides half a second's. */
    FLUSH_EVERY = 128,                       /* Frames, so that sending overlaps with making them. */
    MAX_GROUP = 64,                          /* Players, so that a crowd in one place still spreads over workers. */
    FEW_PLAYERS = 32,                        /* Are not worth waking the workers for. */
};

/* Groups are of one cell, or with this bit, of one team that shares its sight. */
#define TEAM_GROUP (UINT64_C(1) << 63)

typedef struct tw_frame_turn {
    uint64_t group;
    tw_player_slot *slot;
    bool behind;
    tw_frame_outcome outcome;
} turn;

uint64_t tw_play_frame_period(const tw_play *play) {
    double hz = tw_world_inspect(tw_stage_world(play->stage)).hz;
    return (uint64_t)fmin(fmax(round(hz / play->rules->desc.frame_hz), 1), 1e9);
}

static uint64_t find_group(const tw_rules *rules, const tw_interest *interest) {
    if (rules->desc.share_sight && interest->team != TW_NO_TEAM) return TEAM_GROUP | interest->team;
    if (!interest->placed) return 0;
    uint64_t x = (uint64_t)fmin(fmax(interest->center.x / rules->desc.radius + 0x1p30, 1), 0x1p31 - 1);
    uint64_t y = (uint64_t)fmin(fmax(interest->center.y / rules->desc.radius + 0x1p30, 1), 0x1p31 - 1);
    return y << 32 | x;
}

static int compare_turns(const void *left, const void *right) {
    const turn *a = left, *b = right;
    return (a->group > b->group) - (a->group < b->group);
}

static bool has_news(const tw_play *play, const tw_player_slot *slot, uint64_t version) {
    return play->shadow.version != version || slot->view.update != play->shadow.update || slot->view.unfinished ||
           slot->results.size || slot->sent_paused != play->round.paused;
}

/* A player whom the game has removed gets one last frame, whatever else holds. */
static bool list_turns(tw_play *play, const tw_world_info *world, bool only_news) {
    tw_frame_round *round = &play->round;
    uint64_t period = tw_play_frame_period(play), window = WINDOW_FRAMES + (uint64_t)(world->hz / (double)period / 2);
    round->turn_count = 0;
    if (!TW_GROW(round->turns, round->turn_capacity, play->slot_count)) return false;
    for (size_t i = 0; i < play->slot_count; i++) {
        tw_player_slot *slot = play->slots[i];
        if (!slot->connection) continue;
        bool last = slot->removed, has_events = slot->next_event < tw_event_log_end(&play->events);
        if (!last && !only_news && (world->tick + slot->phase) % period != 0) continue;
        bool behind = slot->connection->backed_up || slot->frames_sent >= slot->connection->frames_received + window;
        if (!last && only_news && !has_events && (behind || !has_news(play, slot, world->version))) continue;
        tw_interest_read(&slot->view.interest, play->rules, slot->player);
        round->turns[round->turn_count++] =
            (turn){find_group(play->rules, &slot->view.interest), slot, behind && !last};
    }
    return true;
}

static bool form_groups(tw_frame_round *round) {
    if (!TW_GROW(round->groups, round->group_capacity, round->turn_count + 1)) return false;
    qsort(round->turns, round->turn_count, sizeof *round->turns, compare_turns);
    round->group_count = 0;
    for (size_t i = 0, start = 0; i < round->turn_count; i++) {
        if (i && round->turns[i].group == round->turns[start].group && i - start < MAX_GROUP) continue;
        round->groups[round->group_count++] = start = i;
    }
    round->groups[round->group_count] = round->turn_count;
    return true;
}

static bool prepare(tw_play *play, const tw_world_info *world) {
    tw_frame_round *round = &play->round;
    tw_rules *rules = play->rules;
    const tw_spatial *grid = rules->desc.position ? tw_rules_update_grid(rules) : NULL;
    if (rules->desc.position && !grid) return false;
    bool fresh = play->shadow.version == world->version && play->shadow.archetypes;
    if (!fresh && !tw_play_shadow_update(&play->shadow, rules)) return false;
    if (!TW_GROW(round->workers, round->worker_count, world->workers)) return false;
    for (uint32_t i = 0; i < world->workers; i++) {
        if (!tw_frame_builder_prepare(&round->workers[i].builder, rules, &play->shadow, grid)) return false;
    }
    if (play->events.count) tw_event_log_chain(&play->events);

    double frame_hz = world->hz / (double)tw_play_frame_period(play);
    round->budget = rules->desc.bytes_per_second ? rules->desc.bytes_per_second / frame_hz : INFINITY;
    bool has_far_rate = rules->desc.near_radius > 0 && !round->paused;
    round->far_period = has_far_rate ? (uint32_t)fmin(fmax(floor(frame_hz / rules->desc.far_hz + 0.5), 1), 1e6) : 1;
    return tw_allies_update(&round->allies, rules) && form_groups(round);
}

static bool gather_around(tw_frame_builder *builder, const turn *turns, size_t count) {
    tw_vec3 low = {INFINITY, INFINITY, 0}, high = {-INFINITY, -INFINITY, 0};
    for (size_t i = 0; i < count; i++) {
        const tw_interest *interest = &turns[i].slot->view.interest;
        if (interest->placed && !turns[i].behind) tw_interest_cover(interest, interest->radius, &low, &high);
    }
    builder->nearby_count = 0;
    return low.x > high.x || tw_frame_builder_gather(builder, low, high);
}

static void serve_group(void *context, uint32_t group, uint32_t worker_index) {
    const tw_play *play = context;
    const tw_frame_round *round = &play->round;
    tw_frame_worker *worker = &round->workers[worker_index];
    turn *turns = &round->turns[round->groups[group]];
    size_t count = round->groups[group + 1] - round->groups[group], ally_count = 0;

    bool by_team = turns->group & TEAM_GROUP;
    const tw_interest *allies = by_team ? tw_allies_find(&round->allies, (uint32_t)turns->group, &ally_count) : NULL;
    bool gathered = tw_frame_builder_gather_allied(&worker->builder, allies, ally_count) &&
                    (by_team || gather_around(&worker->builder, turns, count));
    for (turn *next = turns; next < turns + count; next++) {
        bool ready = gathered && (!by_team || gather_around(&worker->builder, next, 1));
        next->outcome = ready ? tw_player_slot_serve(play, worker, next->slot, next->behind) : TW_FRAME_NO_MEMORY;
    }
    worker->unflushed += (uint32_t)count;
    if (worker->unflushed < FLUSH_EVERY) return;
    worker->unflushed = 0;
    tw_play_listener_flush(play->listener);
}

static void serve_all(tw_play *play) {
    const tw_frame_round *round = &play->round;
    const tw_play_desc *desc = &play->rules->desc;
    bool served = round->turn_count > FEW_PLAYERS && (!desc->can_see || desc->can_see_on_workers) &&
                  tw_world_read_parallel(play->rules->world, (uint32_t)round->group_count, serve_group, play) == TW_OK;
    for (uint32_t group = 0; !served && group < round->group_count; group++) serve_group(play, group, 0);
    for (const turn *done = round->turns; done < round->turns + round->turn_count; done++) {
        if (done->outcome == TW_FRAME_NO_MEMORY) tw_roster_dismiss(play, done->slot, TW_BYE_FULL, "out of memory");
        if (done->outcome == TW_FRAME_OVERFLOW) {
            tw_roster_dismiss(play, done->slot, TW_BYE_SLOW, "too many events and results wait for the client");
        }
    }
}

static void forget_offered_events(tw_play *play) {
    uint64_t oldest = tw_event_log_end(&play->events);
    for (size_t i = 0; play->events.count && i < play->slot_count; i++) {
        const tw_player_slot *slot = play->slots[i];
        if (slot->connection && slot->next_event < oldest) oldest = slot->next_event;
    }
    tw_event_log_trim(&play->events, oldest);
}

void tw_play_send_frames(tw_play *play, bool only_news) {
    int64_t start = tw_monotonic_ns();
    tw_world_info world = tw_world_inspect(tw_stage_world(play->stage));
    play->round.tick = world.tick;
    play->round.paused = tw_stage_is_paused(play->stage);
    if (list_turns(play, &world, only_news) && play->round.turn_count && prepare(play, &world)) serve_all(play);
    forget_offered_events(play);
    play->totals.frame_ns += tw_monotonic_ns() - start;
}

void tw_play_send_pause(tw_play *play) {
    for (size_t i = 0; i < play->slot_count; i++) {
        tw_player_slot *slot = play->slots[i];
        if (!slot->connection || slot->sent_paused) continue;
        /* The replica is as the last frame left it, so this one must claim no later tick or input. */
        tw_player_slot_transmit(play, slot,
                                &(tw_play_frame){.tick = slot->sent_tick, .input = slot->sent_input, .paused = true});
    }
}

void tw_frame_round_free(tw_frame_round *round) {
    for (size_t i = 0; i < round->worker_count; i++) tw_frame_worker_clear(&round->workers[i]);
    free(round->workers);
    free(round->turns);
    free(round->groups);
    free(round->allies.interests);
}
