/* The topics `world` and `events`. */
#include "loop/stream.h"
#include "stepping/breakpoints.h"
#include "streams/topics.h"

#define BACKLOG 200 /* The events in a stream's first message. */

static tw_stream_update update_world(void *state, tw_call *call) {
    (void)state;
    tw_stage_describe(tw_call_stage(call), call->result);
    tw_breakpoints_describe(tw_stage_breakpoints(tw_call_stage(call)), tw_value_put_array(call->result, "breakpoints"));
    return TW_STREAM_DONE;
}

static void open_world(tw_call *call, tw_outlet *outlet) {
    static const tw_stream_source source = {.state_size = 1, .update = update_world};
    tw_stream_open(call, outlet, &source);
}

static void start_events(void *state, tw_call *call) {
    uint64_t *next = state, end = tw_events_end(tw_stage_events(tw_call_stage(call)));
    *next = end > BACKLOG ? end - BACKLOG : 0;
}

static void describe_event(tw_stage *stage, const tw_event_record *record, tw_value *map) {
    const tw_event *event = &record->event;
    tw_value_put_uint(map, "id", record->id);
    tw_value_put_uint(map, "tick", record->tick);
    tw_value_put_int(map, "time", record->unix_ms);
    tw_value_put_string(map, "kind", event->kind);
    tw_value_put_string(map, "level", tw_logger_level_name(event->level));
    tw_value_put_string(map, "message", record->message);
    if (event->client)
        tw_value_put(map, "client",
                     tw_stage_name_author(stage, tw_value_document(map), (tw_author){TW_AUTHOR_CLIENT, event->client}));
    if (*record->system) tw_value_put_string(map, "system", record->system);
    if (*record->detail) tw_value_put_string(map, "detail", record->detail);
    if (event->entity.id) tw_value_put_uint(map, "entity", event->entity.id);
}

static tw_stream_update update_events(void *state, tw_call *call) {
    tw_stage *stage = tw_call_stage(call);
    uint64_t *next = state, first = *next, dropped = 0;
    tw_value *events = tw_value_put_array(call->result, "events");
    tw_event_record record;
    for (size_t i = 0; i < TW_EVENTS_KEPT && tw_events_read(tw_stage_events(stage), *next, &record); i++) {
        dropped += record.id - *next;
        *next = record.id + 1;
        describe_event(stage, &record, tw_value_push_map(events));
    }
    tw_value_put_uint(call->result, "dropped", dropped);
    return *next == first ? TW_STREAM_SAME : TW_STREAM_DONE;
}

static void open_events(tw_call *call, tw_outlet *outlet) {
    static const tw_stream_source source = {
        .state_size = sizeof(uint64_t), .start = start_events, .update = update_events};
    tw_stream_open(call, outlet, &source);
}

static const tw_topic topics[] = {
    {.name = "world",
     .summary = "What `world.info` and `break.list` give. Each message replaces the last.",
     .data = "WorldState",
     .open = open_world},
    {.name = "events",
     .summary = "Pauses, edits, failed commands, log lines and reloads. The first message has the last 200.",
     .data = "Events",
     .open = open_events},
    {0},
};

static const tw_shape shapes[] = {
    {"WorldState", "A message of the topic `world`.",
     TW_MEMBERS({"...", "WorldInfo"}, {"breakpoints", "Breakpoint[]"})},
    {"WorldEvent", "Something that happened to a world.",
     TW_MEMBERS({"id", "uint", "Counts the world's events."}, {"tick", "uint", "The one under way, or else the last."},
                {"time", "int", "Milliseconds since 1970."},
                {"kind", "'pause'|'resume'|'break'|'edit'|'command_failed'|'log'|'reload'|'overrun'|'divergence'"},
                {"level", "'debug'|'info'|'warn'|'error'"}, {"message", "string", "For an edit, its method."},
                {"detail?", "string", "What an edit touched: `Erode off`."}, {"client?", "Author"},
                {"system?", "string"}, {"entity?", "Entity"})},
    {"Events", "A message of the topic `events`.",
     TW_MEMBERS({"events", "WorldEvent[]"}, {"dropped", "uint", "Those that came too fast since the last message."})},
    {0},
};

const tw_method_slice tw_status_topics = {.topics = topics, .shapes = shapes};
