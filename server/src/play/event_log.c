/* Keeps raised events, packed as they are sent. */
#include "play/event_log.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/inspect.h>

#include "base/array.h"

enum { MAX_BYTES = 16 << 20 };

static void append(tw_event_log *log, tw_raised_event event, const uint8_t *row, size_t size) {
    event.row = log->rows.size;
    bool has_room =
        log->rows.size + log->count * sizeof event < MAX_BYTES && TW_GROW(log->events, log->capacity, log->count + 1);
    if (has_room) tw_bytes_append(&log->rows, row, size);
    if (has_room && !log->rows.failed) log->events[log->count++] = event;
    else log->lost++;
    log->rows.failed = false;
}

void tw_event_log_add(tw_event_log *log, const tw_rules *rules, tw_entity entity, uint64_t tick) {
    tw_world *world = rules->world;
    tw_raised_event event = {*TW_GET(world, entity, tw_audience), tick};
    if (rules->desc.team && TW_HAS(world, entity, tw_team_only)) {
        event.team = tw_rules_read_team(rules, tw_entity_try_get(world, entity, rules->desc.team));
        if (event.team == TW_NO_TEAM) return;
    }
    tw_entity_info place = tw_entity_inspect(world, entity);
    for (event.type = 0; event.type < rules->events.count; event.type++) {
        const tw_layout *layout = &rules->events.items[event.type];
        tw_column_info column = tw_column_inspect(world, place.chunk, layout->type);
        if (!column.values) continue;
        uint8_t row[TW_MAX_ROW_SIZE];
        const char *value = (const char *)column.values + (size_t)place.row * column.row_size;
        tw_rules_report_nan(rules, layout, tw_layout_pack(layout, value, 0, row, 0, 1), entity);
        append(log, event, row, layout->row.size);
    }
}

void tw_event_log_chain(tw_event_log *log) {
    memset(log->chains, 0, sizeof log->chains);
    log->general = 0;
    log->has_near = false;
    for (size_t i = 0; i < log->count; i++) {
        tw_audience audience = log->events[i].audience;
        uint64_t id = audience.to.id ? audience.to.id : audience.near.id;
        uint32_t *head = id ? &log->chains[id % TW_EVENT_CHAINS] : &log->general;
        log->events[i].next = *head;
        *head = (uint32_t)i + 1;
        log->has_near |= id && !audience.to.id;
    }
}

void tw_event_log_trim(tw_event_log *log, uint64_t number) {
    assert(number >= log->first && number <= tw_event_log_end(log));
    size_t gone = number - log->first;
    if (!gone) return;
    size_t gone_bytes = gone < log->count ? log->events[gone].row : log->rows.size;
    log->first = number;
    log->count -= gone;
    log->rows.size -= gone_bytes;
    memmove(log->events, log->events + gone, log->count * sizeof *log->events);
    memmove(log->rows.data, log->rows.data + gone_bytes, log->rows.size);
    for (size_t i = 0; i < log->count; i++) log->events[i].row -= gone_bytes;
}

void tw_event_log_free(tw_event_log *log) {
    free(log->events);
    tw_bytes_free(&log->rows);
}
