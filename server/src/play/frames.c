/* Makes and sends each player's frame, or skips it for one who is behind. */
#include <math.h>

#include "base/clock.h"
#include "play/grow.h"
#include "play/state.h"

enum {
    WINDOW_FRAMES = 2 * TW_PLAY_PING_FRAMES, /* That may be unacknowledged, besides half a second's. */
    MAX_WAITING = 256 << 10,                 /* The bytes of one player's events and results. */
    FLUSH_EVERY = 64,                        /* Players, so that sending overlaps with encoding. */
};

uint64_t tw_play_frame_period(const tw_play *play) {
    return (uint64_t)fmin(fmax(round(tw_world_inspect(tw_stage_world(play->stage)).hz / play->rules->desc.frame_hz), 1),
                          1e9);
}

static uint8_t *next_event(const tw_bytes *list, size_t *at, tw_raised *record) {
    if (*at == list->size || list->failed) return NULL;
    memcpy(record, list->data + *at, sizeof *record);
    *at += sizeof *record + record->size;
    return list->data + *at - record->size;
}

static void queue_events(tw_play *play, tw_seat *seat) {
    tw_raised record;
    const uint8_t *row;
    for (size_t at = 0; (row = next_event(&play->raised, &at, &record));) {
        if (record.audience.to.id && record.audience.to.id != seat->player.id) continue;
        if (record.audience.near.id && !tw_draft_saw(&play->draft, record.audience.near)) continue;
        tw_bytes_append(&seat->events, row - sizeof record, sizeof record + record.size);
    }
}

/* The entities that an event names are checked now, against the frame that it goes with. */
static bool list_events(tw_play *play, tw_seat *seat, tw_play_frame *frame) {
    tw_raised record;
    uint8_t *row;
    for (size_t at = 0; (row = next_event(&seat->events, &at, &record));) {
        if (!TW_GROW(play->events, play->event_capacity, (size_t)frame->event_count + 1)) return false;
        tw_layout_mask(&play->rules->events.items[record.event], row, tw_draft_saw, &play->draft);
        play->events[frame->event_count++] = (tw_play_event){record.event, record.tick, {row, record.size}};
        seat->event_bytes += record.size;
    }
    frame->events = play->events;
    seat->events.size = 0;
    return true;
}

static bool list_results(tw_play *play, tw_seat *seat, tw_play_frame *frame) {
    for (size_t at = 0; at < seat->results.size;) {
        if (!TW_GROW(play->results, play->result_capacity, (size_t)frame->result_count + 1)) return false;
        tw_play_result *result = &play->results[frame->result_count++];
        memcpy(&result->id, seat->results.data + at, sizeof result->id);
        const char *error = (const char *)seat->results.data + at + sizeof result->id + 1;
        result->error = error[-1] ? error : NULL;
        at += sizeof result->id + 1 + strlen(error) + 1;
    }
    frame->results = play->results;
    seat->results.size = 0;
    return true;
}

static tw_play_span span_of(const tw_run *run) { return (tw_play_span){run->data, run->size}; }

static uint32_t list_columns(const tw_play *play, tw_seat *seat, const tw_run *runs, tw_play_column *columns) {
    uint32_t count = 0;
    for (uint32_t component = 0; component < play->rules->components.count; component++) {
        if (runs[component].size) columns[count++] = (tw_play_column){component, span_of(&runs[component])};
        seat->component_bytes[component] += runs[component].size;
    }
    return count;
}

static void transmit(tw_play *play, tw_seat *seat, tw_play_frame *frame) {
    seat->told_tick = frame->tick;
    seat->told_input = frame->input;
    frame->paused = seat->told_paused = tw_stage_is_paused(play->stage);
    play->message.size = 0;
    tw_play_frame_encode(frame, &play->message);
    tw_gate_send(play->gate, seat->line, &play->message);
    seat->frames_sent++;
    seat->counts.frames++;
    seat->counts.bytes += play->message.size;
    if (play->message.failed) tw_bytes_free(&play->message);
}

static bool send_frame(tw_play *play, tw_seat *seat, uint64_t tick) {
    tw_draft *draft = &play->draft;
    tw_play_frame frame = {.tick = tick, .input = seat->inputs.settled};
    tw_play_column removed[TW_MAX_PLAY_TYPES], updates[TW_MAX_PLAY_TYPES];
    if (!list_events(play, seat, &frame) || !list_results(play, seat, &frame)) return false;
    frame.avatar = tw_draft_sees(draft, seat->view.interest.avatar) ? seat->view.interest.avatar.id : 0;
    frame.has_avatar = frame.avatar != seat->told_avatar;
    seat->told_avatar = frame.avatar;
    frame.hidden = span_of(&draft->hidden);
    frame.destroyed = span_of(&draft->destroyed);
    frame.entered = span_of(&draft->entered);
    frame.removed = removed;
    frame.removed_count = list_columns(play, seat, draft->removed, removed);
    frame.updates = updates;
    frame.update_count = list_columns(play, seat, draft->updates, updates);
    transmit(play, seat, &frame);
    return true;
}

static void serve(tw_play *play, tw_seat *seat, uint64_t tick, bool behind) {
    bool sound = tw_view_survey(&seat->view, &play->draft, seat->player) &&
                 (behind || tw_view_advance(&seat->view, &play->draft));
    if (sound) queue_events(play, seat);
    if (!sound || seat->events.failed || seat->results.failed || (!behind && !send_frame(play, seat, tick))) {
        tw_roster_dismiss(play, seat, TW_BYE_FULL, "out of memory");
    } else if (seat->events.size + seat->results.size > MAX_WAITING) {
        tw_roster_dismiss(play, seat, TW_BYE_SLOW, "too many events and results wait for the client");
    }
    seat->counts.frames_skipped += behind;
}

static bool refresh(tw_play *play) {
    play->draft.rules = play->rules;
    play->draft.shadow = &play->shadow;
    play->draft.grid = play->rules->desc.position ? tw_rules_update_grid(play->rules) : NULL;
    return (play->draft.grid || !play->rules->desc.position) && tw_play_shadow_update(&play->shadow, play->rules);
}

static bool has_news(const tw_play *play, const tw_seat *seat) {
    return seat->view.update != play->shadow.update || seat->view.unfinished || seat->results.size ||
           seat->told_paused != tw_stage_is_paused(play->stage);
}

void tw_play_send_frames(tw_play *play, bool only_news) {
    int64_t start = tw_monotonic_ns();
    tw_world_info world = tw_world_inspect(tw_stage_world(play->stage));
    uint64_t window = WINDOW_FRAMES + (uint64_t)(world.hz / (double)tw_play_frame_period(play) / 2);
    bool fresh = only_news && play->shadow.version == world.version;
    for (size_t i = 0; i < play->seat_count; i++) {
        tw_seat *seat = play->seats[i];
        if (!seat->line) continue;
        if (!fresh && !refresh(play)) break;
        fresh = true;
        bool behind = seat->line->backed_up || seat->frames_sent >= seat->line->frames_received + window;
        if (only_news && !play->raised.size && (behind || !has_news(play, seat))) continue;
        serve(play, seat, world.tick, behind);
        if (i % FLUSH_EVERY == FLUSH_EVERY - 1) tw_gate_flush(play->gate);
    }
    if (play->raised.failed) tw_bytes_free(&play->raised);
    play->raised.size = 0;
    play->totals.frame_ns += tw_monotonic_ns() - start;
}

void tw_play_send_pause(tw_play *play) {
    for (size_t i = 0; i < play->seat_count; i++) {
        tw_seat *seat = play->seats[i];
        if (!seat->line || seat->told_paused) continue;
        /* The replica is as the last frame left it, so this one must claim no later tick or input. */
        transmit(play, seat, &(tw_play_frame){.tick = seat->told_tick, .input = seat->told_input});
    }
}
