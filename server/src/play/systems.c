/* Inputs on their way into a tick, and events on their way out of it. */
#include "play/systems.h"

#include <stdlib.h>
#include <string.h>
#include <tickwire/inspect.h>

#include "play/event_log.h"

void tw_play_spread_input(tw_chunk *chunk) {
    const tw_rules *rules = chunk->context;
    const tw_owner *owners = chunk->columns[0];
    uint8_t *inputs = chunk->columns[1];
    size_t size = rules->input.type->size;
    memset(rules->value, 0, size);
    chunk->unchanged = true;
    TW_EACH(chunk, row) {
        if (!owners[row].player.id) continue;
        bool is_player = TW_HAS(chunk->world, owners[row].player, tw_player);
        const void *input = is_player ? tw_entity_try_get(chunk->world, owners[row].player, rules->input.type) : NULL;
        if (!input) input = rules->value;
        if (memcmp(inputs + row * size, input, size) == 0) continue;
        memcpy(inputs + row * size, input, size);
        chunk->unchanged = false;
    }
}

const tw_query_desc tw_play_events_query = {"Events", (const tw_term[]){{.type = &tw_audience_type}}, 1, 0};

typedef struct arrival {
    tw_entity entity;
    size_t order;
} arrival;

static int compare_entities(const void *left, const void *right) {
    const arrival *a = left, *b = right;
    return (a->entity.id > b->entity.id) - (a->entity.id < b->entity.id);
}

static int compare_orders(const void *left, const void *right) {
    const arrival *a = left, *b = right;
    return a->order != b->order ? (a->order > b->order) - (a->order < b->order) : compare_entities(left, right);
}

static void list_events(tw_chunk *chunk) {
    TW_EACH(chunk, row) tw_bytes_append(chunk->context, &(arrival){chunk->entities[row]}, sizeof(arrival));
}

/* The query gives events by archetype, and the world's log of arrivals puts them back in the order raised. Those that
 * it does not know came with a snapshot, and go first. */
static void collect_events(tw_rules *rules, tw_query *query, uint64_t tick) {
    tw_bytes list = {0};
    tw_query_each(query, list_events, &list);
    arrival *events = (arrival *)list.data;
    size_t count = list.size / sizeof *events;
    rules->event_log->lost += tw_query_count(query) - count;
    uint32_t arrival_count;
    const tw_entity *arrivals = tw_arrivals_take(rules->world, &arrival_count);
    if (count > 1) {
        qsort(events, count, sizeof *events, compare_entities);
        for (size_t i = 0; i < arrival_count; i++) {
            arrival *event = bsearch(&(arrival){arrivals[i]}, events, count, sizeof *events, compare_entities);
            if (event && !event->order) event->order = i + 1;
        }
        qsort(events, count, sizeof *events, compare_orders);
    }
    for (size_t i = 0; i < count; i++) tw_event_log_add(rules->event_log, rules, events[i].entity, tick);
    tw_bytes_free(&list);
}

void tw_play_send_events(tw_update *update) {
    tw_rules *rules = update->context;
    tw_query *events = tw_system_query(update->system, &tw_play_events_query);
    tw_jobs_complete(update->world);
    if (rules->event_log) collect_events(rules, events, update->tick);
    tw_query_destroy_all(events);
}
