/* One player's frame. round.c decides whose are made when, and where. */
#pragma once

#include "play/state.h"

/* One for each of the world's workers. Start from zeros. */
typedef struct tw_frame_worker {
    tw_frame_builder builder;
    uint32_t *selected; /* Indices in the event log. */
    tw_play_event *events;
    tw_play_result *results;
    size_t selected_count, selected_capacity, event_capacity, result_capacity;
    uint32_t unflushed; /* Frames since it last woke the network thread. */
} tw_frame_worker;

typedef enum tw_frame_outcome {
    TW_FRAME_SERVED,
    TW_FRAME_NO_MEMORY,
    TW_FRAME_OVERFLOW, /* Too many events and results wait for a client that is behind. */
} tw_frame_outcome;

/* Sends the player a frame; or, if they are `behind`, only keeps their events for a later one. The builder must have
 * gathered around them. */
tw_frame_outcome tw_player_slot_serve(const tw_play *play, tw_frame_worker *worker, tw_player_slot *slot, bool behind);

/* Sends a frame and counts it. Returns its bytes, or 0 when out of memory. */
size_t tw_player_slot_transmit(const tw_play *play, tw_player_slot *slot, const tw_play_frame *frame);

void tw_frame_worker_clear(tw_frame_worker *worker);
