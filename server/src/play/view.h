/* What one player sees, and has been told. A frame for them is made in two passes: a survey of who stays in view, and
 * then, unless they are skipping this frame, the changes. */
#pragma once

#include "play/shadow.h"

#define TW_MAX_VIEW 65535

typedef struct tw_visible_entity {
    uint64_t id;
    uint64_t known; /* The components that the client has. */
    uint16_t slot;
    bool lapsed; /* It has gone out of sight, which a client that is behind has yet to be told. */
} tw_visible_entity;

/* Start from zeros. */
typedef struct tw_view {
    tw_visible_entity *entities;
    uint16_t *free_slots;
    size_t count, capacity, free_count, free_capacity;
    tw_interest interest;
    uint32_t update; /* The shadow's, when the last frame was cut from it. */
    bool unfinished; /* More were in range than could enter. */
} tw_view;

/* Bytes whose room is reserved beforehand, so that adding to them needs no checks. */
typedef struct tw_frame_section {
    uint8_t *data;
    size_t size, capacity;
} tw_frame_section;

/* The frame in the making, for one player after another. Start from zeros. */
typedef struct tw_frame_builder {
    const tw_rules *rules;
    tw_play_shadow *shadow;
    const tw_spatial *grid;

    tw_entity player;
    uint64_t mark;
    tw_spatial_hit *hits;
    struct tw_candidate *candidates;
    uint64_t *dead; /* The ids in the view that are destroyed. */
    size_t hit_count, hit_capacity, candidate_count, candidate_capacity, dead_count, dead_capacity;
    size_t leaving; /* From the view, destroyed or not. */

    tw_frame_section hidden, destroyed, entered;
    tw_frame_section removed[TW_MAX_PLAY_TYPES], updates[TW_MAX_PLAY_TYPES];
} tw_frame_builder;

/* Both are false when out of memory, and the view is then of no more use. */
bool tw_view_survey(tw_view *view, tw_frame_builder *builder, tw_entity player);
bool tw_view_advance(tw_view *view, tw_frame_builder *builder);

/* After either pass: whether the player sees the entity; and whether they do, or did until it was destroyed. The
 * context is the builder. */
bool tw_frame_builder_sees(void *context, tw_entity entity);
bool tw_frame_builder_saw(void *context, tw_entity entity);

/* At any time: whether the entity was in the last frame, and has not lapsed. The context is the view. */
bool tw_view_holds(void *context, tw_entity entity);

/* Frees the memory, and leaves zeros. */
void tw_view_clear(tw_view *view);
void tw_frame_builder_clear(tw_frame_builder *builder);
