/* Makes and sends each player's frame, or skips it for one who is behind. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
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

static uint8_t *next_event(const tw_bytes *list, size_t *at, tw_raised_event *record) {
    if (*at == list->size || list->failed) return NULL;
    memcpy(record, list->data + *at, sizeof *record);
    *at += sizeof *record + record->size;
    return list->data + *at - record->size;
}

static void queue_events(tw_play *play, tw_player_slot *slot) {
    tw_raised_event record;
    const uint8_t *row;
    for (size_t at = 0; (row = next_event(&play->raised, &at, &record));) {
        if (record.audience.to.id && record.audience.to.id != slot->player.id) continue;
        if (record.audience.near.id && !tw_frame_builder_saw(&play->builder, record.audience.near)) continue;
        tw_bytes_append(&slot->events, row - sizeof record, sizeof record + record.size);
    }
}

/* The entities that an event names are checked now, against the frame that it goes with. */
static bool list_events(tw_play *play, tw_player_slot *slot, tw_play_frame *frame) {
    tw_raised_event record;
    uint8_t *row;
    for (size_t at = 0; (row = next_event(&slot->events, &at, &record));) {
        if (!TW_GROW(play->events, play->event_capacity, (size_t)frame->event_count + 1)) return false;
        tw_layout_mask(&play->rules->events.items[record.event], row, tw_frame_builder_saw, &play->builder);
        play->events[frame->event_count++] = (tw_play_event){record.event, record.tick, {row, record.size}};
        slot->event_bytes += record.size;
    }
    frame->events = play->events;
    slot->events.size = 0;
    return true;
}

static bool list_results(tw_play *play, tw_player_slot *slot, tw_play_frame *frame) {
    for (size_t at = 0; at < slot->results.size;) {
        if (!TW_GROW(play->results, play->result_capacity, (size_t)frame->result_count + 1)) return false;
        tw_play_result *result = &play->results[frame->result_count++];
        memcpy(&result->id, slot->results.data + at, sizeof result->id);
        const char *error = (const char *)slot->results.data + at + sizeof result->id + 1;
        result->error = error[-1] ? error : NULL;
        at += sizeof result->id + 1 + strlen(error) + 1;
    }
    frame->results = play->results;
    slot->results.size = 0;
    return true;
}

static tw_play_span span_of(const tw_frame_section *section) { return (tw_play_span){section->data, section->size}; }

static uint32_t list_columns(const tw_play *play, tw_player_slot *slot, const tw_frame_section *sections,
                             tw_play_column *columns) {
    uint32_t count = 0;
    for (uint32_t component = 0; component < play->rules->components.count; component++) {
        if (sections[component].size) columns[count++] = (tw_play_column){component, span_of(&sections[component])};
        slot->component_bytes[component] += sections[component].size;
    }
    return count;
}

static void transmit(tw_play *play, tw_player_slot *slot, tw_play_frame *frame) {
    assert(frame->tick >= slot->sent_tick && frame->input >= slot->sent_input);
    slot->sent_tick = frame->tick;
    slot->sent_input = frame->input;
    frame->paused = slot->sent_paused = tw_stage_is_paused(play->stage);
    play->message.size = 0;
    tw_play_frame_encode(frame, &play->message);
    tw_play_listener_send(play->listener, slot->connection, &play->message);
    slot->frames_sent++;
    slot->counts.frames++;
    slot->counts.bytes += play->message.size;
    if (play->message.failed) tw_bytes_free(&play->message);
}

static bool send_frame(tw_play *play, tw_player_slot *slot, uint64_t tick) {
    tw_frame_builder *builder = &play->builder;
    tw_play_frame frame = {.tick = tick, .input = slot->inputs.settled};
    tw_play_column removed[TW_MAX_PLAY_TYPES], updates[TW_MAX_PLAY_TYPES];
    if (!list_events(play, slot, &frame) || !list_results(play, slot, &frame)) return false;
    frame.avatar = tw_frame_builder_sees(builder, slot->view.interest.avatar) ? slot->view.interest.avatar.id : 0;
    frame.has_avatar = frame.avatar != slot->sent_avatar;
    slot->sent_avatar = frame.avatar;
    frame.hidden = span_of(&builder->hidden);
    frame.destroyed = span_of(&builder->destroyed);
    frame.entered = span_of(&builder->entered);
    frame.removed = removed;
    frame.removed_count = list_columns(play, slot, builder->removed, removed);
    frame.updates = updates;
    frame.update_count = list_columns(play, slot, builder->updates, updates);
    transmit(play, slot, &frame);
    return true;
}

static void serve(tw_play *play, tw_player_slot *slot, uint64_t tick, bool behind) {
    bool sound = tw_view_survey(&slot->view, &play->builder, slot->player) &&
                 (behind || tw_view_advance(&slot->view, &play->builder));
    if (sound) queue_events(play, slot);
    if (!sound || slot->events.failed || slot->results.failed || (!behind && !send_frame(play, slot, tick))) {
        tw_roster_dismiss(play, slot, TW_BYE_FULL, "out of memory");
    } else if (slot->events.size + slot->results.size > MAX_WAITING) {
        tw_roster_dismiss(play, slot, TW_BYE_SLOW, "too many events and results wait for the client");
    }
    slot->counts.frames_skipped += behind;
}

static bool refresh(tw_play *play) {
    play->builder.rules = play->rules;
    play->builder.shadow = &play->shadow;
    play->builder.grid = play->rules->desc.position ? tw_rules_update_grid(play->rules) : NULL;
    return (play->builder.grid || !play->rules->desc.position) && tw_play_shadow_update(&play->shadow, play->rules);
}

static bool has_news(const tw_play *play, const tw_player_slot *slot) {
    return slot->view.update != play->shadow.update || slot->view.unfinished || slot->results.size ||
           slot->sent_paused != tw_stage_is_paused(play->stage);
}

void tw_play_send_frames(tw_play *play, bool only_news) {
    int64_t start = tw_monotonic_ns();
    tw_world_info world = tw_world_inspect(tw_stage_world(play->stage));
    uint64_t window = WINDOW_FRAMES + (uint64_t)(world.hz / (double)tw_play_frame_period(play) / 2);
    bool fresh = only_news && play->shadow.version == world.version;
    for (size_t i = 0; i < play->slot_count; i++) {
        tw_player_slot *slot = play->slots[i];
        if (!slot->connection) continue;
        if (!fresh && !refresh(play)) break;
        fresh = true;
        bool behind = slot->connection->backed_up || slot->frames_sent >= slot->connection->frames_received + window;
        if (only_news && !play->raised.size && (behind || !has_news(play, slot))) continue;
        serve(play, slot, world.tick, behind);
        if (i % FLUSH_EVERY == FLUSH_EVERY - 1) tw_play_listener_flush(play->listener);
    }
    if (play->raised.failed) tw_bytes_free(&play->raised);
    play->raised.size = 0;
    play->totals.frame_ns += tw_monotonic_ns() - start;
}

void tw_play_send_pause(tw_play *play) {
    for (size_t i = 0; i < play->slot_count; i++) {
        tw_player_slot *slot = play->slots[i];
        if (!slot->connection || slot->sent_paused) continue;
        /* The replica is as the last frame left it, so this one must claim no later tick or input. */
        transmit(play, slot, &(tw_play_frame){.tick = slot->sent_tick, .input = slot->sent_input});
    }
}
