/* Inputs on their way into a tick, and events on their way out of it. */
#include "play/systems.h"

#include <string.h>
#include <tickwire/inspect.h>

#include "play/rules.h"

/* Of the events between two frames. */
enum { MAX_RAISED_BYTES = 16 << 20 };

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

static void collect_events(tw_chunk *chunk) {
    tw_rules *rules = chunk->context;
    const tw_audience *audiences = chunk->columns[0];
    for (uint32_t event = 0; event < rules->events.count; event++) {
        const tw_layout *layout = &rules->events.items[event];
        if (!tw_chunk_has(chunk, layout->type)) continue;
        tw_column_info column = tw_column_inspect(chunk->world, chunk->id, layout->type);
        TW_EACH(chunk, row) {
            if (rules->raised->size >= MAX_RAISED_BYTES) {
                rules->events_lost++;
                continue;
            }
            uint8_t packed[TW_MAX_ROW_SIZE];
            tw_raised_event record = {audiences[row], chunk->tick, event, layout->row.size};
            if (record.size)
                tw_layout_pack(layout, (const uint8_t *)column.values + row * column.row_size, 0, packed, 0, 1);
            tw_bytes_append(rules->raised, &record, sizeof record);
            tw_bytes_append(rules->raised, packed, record.size);
        }
    }
}

void tw_play_send_events(tw_update *update) {
    tw_rules *rules = update->context;
    tw_query *events = tw_system_query(update->system, &tw_play_events_query);
    tw_jobs_complete(update->world);
    if (rules->raised) tw_query_each(events, collect_events, rules);
    tw_query_destroy_all(events);
}
