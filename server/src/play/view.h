/* What one player sees, and has been told. A frame for them is made in three passes: a survey of who stays in view;
 * then, unless they are skipping this frame, who leaves and enters; and last the rows, in delta.c.
 *
 * These functions write only to the view and the builder that they are given, so builders can work side by side. */
#pragma once

#include "play/interest.h"
#include "play/shadow.h"

#define TW_MAX_VIEW 65535

typedef struct tw_visible_entity {
    uint64_t id;
    uint64_t known;  /* The components that the client has. */
    uint32_t synced; /* The client has their rows as of this update of the shadow; 0 while it is entering. */
    uint16_t slot;
    bool lapsed; /* It has gone out of sight, which a client that is behind has yet to be told. */
} tw_visible_entity;

/* Start from zeros. */
typedef struct tw_view {
    tw_visible_entity *entities;
    uint16_t *free_slots;
    size_t count, capacity, free_count, free_capacity;
    tw_interest interest;
    uint32_t update;       /* The shadow's, when the last frame was cut from it. */
    uint32_t frames;       /* That were cut. */
    uint32_t last_rotated; /* The index of the last entity that entered out of turn. */
    bool unfinished;       /* Entities or rows were held back. */
} tw_view;

/* One of a frame's runs of bytes. Its room is reserved beforehand, so that adding to it needs no checks. */
typedef struct tw_frame_section {
    uint8_t *data;
    size_t size, capacity;
} tw_frame_section;

/* An entity that the grid found. */
typedef struct tw_nearby_entity {
    float x, y;
    uint32_t index;
} tw_nearby_entity;

/* What a builder knows of an entity index while it makes one frame. */
enum {
    TW_MARK_ALLIED = 1,  /* Within an ally's leave radius. */
    TW_MARK_SEEN = 2,    /* In view after this frame. */
    TW_MARK_CROSSED = 4, /* An entity of this index enters or leaves, so rows that name it must be sent again. */
    TW_MARK_OFFERED = 8,
    TW_MARK_STEP = 16,
};

/* One thread's means of making frames, for one player after another. Start from zeros. */
typedef struct tw_frame_builder {
    const tw_rules *rules;
    const tw_play_shadow *shadow;
    const tw_spatial *grid;
    uint32_t *marks; /* By entity index: `mark` plus the flags above. Anything else is from an earlier frame. */
    size_t mark_count;
    uint32_t mark;

    /* Shared by a group of players. */
    tw_spatial_hit *hits;
    tw_nearby_entity *nearby;
    struct tw_allied_entity *allied;
    size_t hit_capacity, nearby_count, nearby_capacity, allied_count, allied_capacity;

    /* Of the frame in the making. */
    const tw_interest *interest;
    double room;         /* The bytes that it may still take; infinite without a budget. */
    uint32_t far_period; /* Far entities' rows go in one of so many frames. */
    struct tw_candidate *candidates;
    struct tw_pending_rows *pending;
    uint16_t *rest; /* The places in the view that need the general way of writing rows. */
    uint64_t *dead; /* The ids in the view that are destroyed. */
    size_t candidate_count, candidate_capacity, pending_capacity, rest_capacity, dead_count, dead_capacity;
    size_t leaving; /* From the view, destroyed or not. */
    tw_frame_section hidden, destroyed, entered;
    tw_frame_section removed[TW_MAX_PLAY_TYPES], updates[TW_MAX_PLAY_TYPES];
} tw_frame_builder;

/* All that follow and return bool are false when out of memory. A view is then of no more use. */

/* After each update of the shadow. `grid` is NULL for a game without positions. */
bool tw_frame_builder_prepare(tw_frame_builder *builder, const tw_rules *rules, const tw_play_shadow *shadow,
                              const tw_spatial *grid);

/* Searches the grid once for all the players whose circles lie in this box. */
bool tw_frame_builder_gather(tw_frame_builder *builder, tw_vec3 low, tw_vec3 high);
/* Finds what a team sees between them, for the frames that follow; with no allies, nothing. */
bool tw_frame_builder_gather_allied(tw_frame_builder *builder, const tw_interest *allies, size_t count);

/* The passes. The view's `interest` must be up to date, and for the second, the builder's `room`. */
bool tw_view_survey(tw_view *view, tw_frame_builder *builder);
bool tw_view_advance(tw_view *view, tw_frame_builder *builder);
bool tw_view_write_rows(tw_view *view, tw_frame_builder *builder);

/* How many entities a new view would come to hold. */
bool tw_view_count_entering(const tw_interest *interest, tw_frame_builder *builder, size_t *count);

/* After any pass: whether the player sees the entity; and whether they do, or did until it was destroyed. The context
 * is the builder. */
bool tw_frame_builder_sees(void *context, tw_entity entity);
bool tw_frame_builder_saw(void *context, tw_entity entity);

/* At any time: whether the entity was in the last frame, and has not lapsed. The context is the view. */
bool tw_view_holds(void *context, tw_entity entity);

/* Frees the memory, and leaves zeros. */
void tw_view_clear(tw_view *view);
void tw_frame_builder_clear(tw_frame_builder *builder);
