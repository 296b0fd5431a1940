/* The latest things that happened to a stage, for the `events` stream. Every function is safe on any thread. */
#pragma once

#include <tickwire/base.h>

#include "base/logger.h"

#define TW_EVENTS_KEPT 1024

typedef struct tw_events tw_events;

/* What the reporter says of an event, besides its message. */
typedef struct tw_event {
    const char *kind; /* A literal: one of those in the shape Event. */
    tw_verbosity level;
    uint32_t client; /* The session that caused it, or 0. */
    const char *system;
    tw_entity entity;
    const char *detail; /* Of an edit: what it touched. */
} tw_event;

typedef struct tw_event_record {
    tw_event event; /* But for its `system` and `detail`, which are below. */
    uint64_t id;    /* From 0. */
    uint64_t tick;
    int64_t unix_ms;
    char system[TW_MAX_NAME + 1];
    char detail[128];
    char message[512];
} tw_event_record;

/* NULL when out of memory. */
tw_events *tw_events_create(void);
void tw_events_destroy(tw_events *events);

/* Sets the tick that later events carry. */
void tw_events_set_tick(tw_events *events, uint64_t tick);
void tw_events_add(tw_events *events, tw_event event, const char *message);

/* The id that the next event will get. */
uint64_t tw_events_end(tw_events *events);
/* Copies the oldest event that is kept and whose id is at least `id`. False if there is none. */
bool tw_events_read(tw_events *events, uint64_t id, tw_event_record *record);
