/* The events that some player has yet to be offered, in the order in which they were raised. Players' frames fall on
 * different ticks, so each keeps the number of the next event that concerns them. Events are chained by the entity
 * that they are for or near, so a player pays for those in their view and not for all. */
#pragma once

#include "play/rules.h"

enum { TW_EVENT_CHAINS = 4096 };

typedef struct tw_raised_event {
    tw_audience audience;
    uint64_t tick;
    uint32_t team; /* If not TW_NO_TEAM: only for its players. */
    uint32_t type; /* Among the game's events. */
    uint32_t next; /* In its chain. A link is an index plus one. */
    size_t row;    /* Where it starts in the log's `rows`. */
} tw_raised_event;

/* Start from zeros. */
typedef struct tw_event_log {
    tw_raised_event *events;
    size_t count, capacity;
    uint64_t first; /* The number of events[0]. */
    tw_bytes rows;
    uint64_t lost; /* For want of room. */

    /* Made by tw_event_log_chain. Each runs from the newest event to the oldest. */
    uint32_t chains[TW_EVENT_CHAINS];
    uint32_t general; /* Those that name no entity. */
    bool has_near;
} tw_event_log;

/* Adds the event that an entity stands for; more than one, if it has several of the game's event types. */
void tw_event_log_add(tw_event_log *log, const tw_rules *rules, tw_entity entity, uint64_t tick);

/* The number that the next event will have. */
static inline uint64_t tw_event_log_end(const tw_event_log *log) { return log->first + log->count; }

/* Call it after the last change, and before following any chain. */
void tw_event_log_chain(tw_event_log *log);
/* The chain of the events for that player, or else near that entity. It has those of other entities too. */
static inline uint32_t tw_event_log_chain_of(const tw_event_log *log, uint64_t id) {
    return log->chains[id % TW_EVENT_CHAINS];
}

/* Forgets the events before that number. */
void tw_event_log_trim(tw_event_log *log, uint64_t number);
void tw_event_log_free(tw_event_log *log);
