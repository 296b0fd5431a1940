/* A ring of events under a mutex. */
#include "loop/events.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

struct tw_events {
    pthread_mutex_t mutex;
    _Atomic uint64_t tick, end;
    tw_event_record records[TW_EVENTS_KEPT];
};

tw_events *tw_events_create(void) {
    tw_events *events = calloc(1, sizeof *events);
    if (events) pthread_mutex_init(&events->mutex, NULL);
    return events;
}

void tw_events_destroy(tw_events *events) {
    if (events) pthread_mutex_destroy(&events->mutex);
    free(events);
}

void tw_events_set_tick(tw_events *events, uint64_t tick) { events->tick = tick; }

void tw_events_add(tw_events *events, tw_event event, const char *message) {
    pthread_mutex_lock(&events->mutex);
    tw_event_record *record = &events->records[events->end % TW_EVENTS_KEPT];
    record->event = event;
    record->event.system = record->event.detail = NULL;
    record->id = events->end++;
    record->tick = events->tick;
    record->unix_ms = tw_unix_ms();
    snprintf(record->system, sizeof record->system, "%s", event.system ? event.system : "");
    snprintf(record->detail, sizeof record->detail, "%s", event.detail ? event.detail : "");
    snprintf(record->message, sizeof record->message, "%s", message);
    pthread_mutex_unlock(&events->mutex);
}

uint64_t tw_events_end(tw_events *events) { return events->end; }

bool tw_events_read(tw_events *events, uint64_t id, tw_event_record *record) {
    pthread_mutex_lock(&events->mutex);
    bool found = id < events->end;
    if (found && events->end - id > TW_EVENTS_KEPT) id = events->end - TW_EVENTS_KEPT;
    if (found) *record = events->records[id % TW_EVENTS_KEPT];
    pthread_mutex_unlock(&events->mutex);
    return found;
}
