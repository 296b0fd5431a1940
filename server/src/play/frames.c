/* Makes and sends one player's frame, or skips it for one who is behind. This runs on any of the world's workers, and
 * writes only to the player's slot and to the worker's own memory. */
#include "play/frames.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

enum { MAX_WAITING = 256 << 10 }; /* The bytes of one player's events and results. */

/* An event in a slot's `events`. Its row follows it. */
typedef struct waiting_event {
    uint64_t tick;
    uint32_t type, size;
} waiting_event;

/* Notes the events of one chain that are new to the player, and for them. `key` is the chain's entity, or 0. */
static bool select_chain(const tw_play *play, tw_frame_worker *worker, const tw_player_slot *slot, uint32_t link,
                         tw_audience key) {
    const tw_event_log *log = &play->events;
    for (; link && log->first + link > slot->next_event; link = log->events[link - 1].next) {
        const tw_raised_event *event = &log->events[link - 1];
        tw_audience audience = event->audience;
        if (audience.to.id != key.to.id || (!key.to.id && audience.near.id != key.near.id)) continue;
        if (event->team && event->team != slot->view.interest.team && !slot->view.interest.everything) continue;
        if (audience.near.id && !tw_frame_builder_saw(&worker->builder, audience.near)) continue;
        if (!TW_GROW(worker->selected, worker->selected_capacity, worker->selected_count + 1)) return false;
        worker->selected[worker->selected_count++] = link - 1;
    }
    return true;
}

static bool select_near(const tw_play *play, tw_frame_worker *worker, const tw_player_slot *slot, uint64_t id) {
    uint32_t link = tw_event_log_chain_of(&play->events, id);
    return !link || select_chain(play, worker, slot, link, (tw_audience){.near = {id}});
}

/* `advanced` says that the destroyed have been taken out of the view. */
static bool select_events(const tw_play *play, tw_frame_worker *worker, const tw_player_slot *slot, bool advanced) {
    const tw_event_log *log = &play->events;
    worker->selected_count = 0;
    bool sound = select_chain(play, worker, slot, log->general, (tw_audience){0}) &&
                 select_chain(play, worker, slot, tw_event_log_chain_of(log, slot->player.id),
                              (tw_audience){.to = slot->player});
    for (size_t i = 0; sound && log->has_near && i < slot->view.count; i++) {
        sound = select_near(play, worker, slot, slot->view.entities[i].id);
    }
    for (size_t i = 0; sound && log->has_near && advanced && i < worker->builder.dead_count; i++) {
        sound = select_near(play, worker, slot, worker->builder.dead[i]);
    }
    return sound;
}

static int compare_indices(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static bool queue_events(const tw_play *play, tw_frame_worker *worker, tw_player_slot *slot, bool advanced) {
    const tw_event_log *log = &play->events;
    assert(slot->next_event >= log->first);
    if (slot->next_event == tw_event_log_end(log)) return true;
    if (!select_events(play, worker, slot, advanced)) return false;
    if (worker->selected_count > 1) {
        qsort(worker->selected, worker->selected_count, sizeof *worker->selected, compare_indices);
    }
    for (size_t i = 0; i < worker->selected_count; i++) {
        const tw_raised_event *event = &log->events[worker->selected[i]];
        waiting_event waiting = {event->tick, event->type, play->rules->events.items[event->type].row.size};
        tw_bytes_append(&slot->events, &waiting, sizeof waiting);
        tw_bytes_append(&slot->events, log->rows.data + event->row, waiting.size);
    }
    slot->next_event = tw_event_log_end(log);
    return !slot->events.failed;
}

/* The entities that an event names are checked now, against the frame that it goes with. */
static bool list_events(const tw_play *play, tw_frame_worker *worker, tw_player_slot *slot, tw_play_frame *frame) {
    waiting_event event;
    for (size_t at = 0; at < slot->events.size; at += sizeof event + event.size) {
        if (!TW_GROW(worker->events, worker->event_capacity, (size_t)frame->event_count + 1)) return false;
        memcpy(&event, slot->events.data + at, sizeof event);
        uint8_t *row = slot->events.data + at + sizeof event;
        tw_layout_mask(&play->rules->events.items[event.type], row, tw_frame_builder_saw, &worker->builder);
        worker->events[frame->event_count++] = (tw_play_event){event.type, event.tick, {row, event.size}};
        slot->event_bytes += event.size;
    }
    frame->events = worker->events;
    slot->events.size = 0;
    return true;
}

static bool list_results(tw_frame_worker *worker, tw_player_slot *slot, tw_play_frame *frame) {
    for (size_t at = 0; at < slot->results.size;) {
        if (!TW_GROW(worker->results, worker->result_capacity, (size_t)frame->result_count + 1)) return false;
        tw_play_result *result = &worker->results[frame->result_count++];
        memcpy(&result->id, slot->results.data + at, sizeof result->id);
        const char *error = (const char *)slot->results.data + at + sizeof result->id + 1;
        result->error = error[-1] ? error : NULL;
        at += sizeof result->id + 1 + strlen(error) + 1;
    }
    frame->results = worker->results;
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

size_t tw_player_slot_transmit(const tw_play *play, tw_player_slot *slot, const tw_play_frame *frame) {
    assert(frame->tick >= slot->sent_tick && frame->input >= slot->sent_input);
    slot->sent_tick = frame->tick;
    slot->sent_input = frame->input;
    slot->sent_paused = frame->paused;
    size_t size = tw_play_listener_send_frame(play->listener, slot->connection, frame);
    slot->frames_sent++;
    slot->counts.frames++;
    slot->counts.bytes += size;
    return size;
}

static bool send_frame(const tw_play *play, tw_frame_worker *worker, tw_player_slot *slot) {
    tw_frame_builder *builder = &worker->builder;
    const tw_frame_round *round = &play->round;
    tw_play_frame frame = {.tick = round->tick, .input = slot->inputs.settled, .paused = round->paused};
    tw_play_column removed[TW_MAX_PLAY_TYPES], updates[TW_MAX_PLAY_TYPES];
    if (slot->results.failed || !list_events(play, worker, slot, &frame) || !list_results(worker, slot, &frame)) {
        return false;
    }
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

    /* What a frame takes beyond its share comes out of the next ones, up to a second's worth. */
    double size = (double)tw_player_slot_transmit(play, slot, &frame);
    slot->debt = fmin(fmax(slot->debt + size - round->budget, 0), play->rules->desc.bytes_per_second);
    slot->counts.frames_partial += slot->view.unfinished;
    return size > 0;
}

tw_frame_outcome tw_player_slot_serve(const tw_play *play, tw_frame_worker *worker, tw_player_slot *slot, bool behind) {
    tw_frame_builder *builder = &worker->builder;
    builder->room = play->round.budget - slot->debt;
    builder->far_period = play->round.far_period;
    slot->counts.frames_skipped += behind;
    bool sound = tw_view_survey(&slot->view, builder);
    if (!behind) sound = sound && tw_view_advance(&slot->view, builder) && tw_view_write_rows(&slot->view, builder);
    sound = sound && queue_events(play, worker, slot, !behind);
    if (!behind) sound = sound && send_frame(play, worker, slot);
    if (!sound) return TW_FRAME_NO_MEMORY;
    return slot->events.size + slot->results.size > MAX_WAITING ? TW_FRAME_OVERFLOW : TW_FRAME_SERVED;
}

void tw_frame_worker_clear(tw_frame_worker *worker) {
    tw_frame_builder_clear(&worker->builder);
    free(worker->selected);
    free(worker->events);
    free(worker->results);
}
