/* What the inspection protocol tells about players. The world says who they are; the port, if this is the live world of
 * a server that has one, adds how their connections fare. */
#include "loop/stream.h"
#include "methods/page.h"
#include "play/state.h"

typedef struct listing {
    const tw_rules *rules;
    const tw_play *play; /* NULL without a port. */
    tw_page page;
    uint64_t connected;
} listing;

static void describe_interest(tw_value *row, const tw_rules *rules, tw_entity player, const tw_player_slot *slot) {
    tw_interest interest = slot ? slot->view.interest : (tw_interest){0};
    tw_rules_read_interest(rules, player, &interest);
    tw_value_put_uint(row, "avatar", interest.avatar.id);
    if (!interest.placed) {
        tw_value_put_null(row, "interest");
        return;
    }
    tw_value *area = tw_value_put_map(row, "interest");
    tw_document *document = tw_value_document(area);
    tw_value_put(area, "x", tw_value_f32(document, interest.center.x));
    tw_value_put(area, "y", tw_value_f32(document, interest.center.y));
    tw_value_put(area, "radius", tw_value_f32(document, interest.radius));
    tw_value_put(area, "leave_radius", tw_value_f32(document, interest.leave_radius));
}

static void describe_bytes(tw_value *row, const tw_rules *rules, const tw_player_slot *slot) {
    tw_value_put_uint(row, "bytes", slot->counts.bytes);
    tw_value_put_uint(row, "bytes_per_second", (uint64_t)slot->bytes_per_second);
    tw_value *parts = tw_value_put_map(row, "bytes_by_component");
    uint64_t rest = slot->counts.bytes - slot->event_bytes;
    for (uint32_t i = 0; i < rules->components.count; i++) {
        tw_value_put_uint(parts, rules->components.items[i].row.name, slot->component_bytes[i]);
        rest -= slot->component_bytes[i];
    }
    tw_value_put_uint(parts, "(events)", slot->event_bytes);
    tw_value_put_uint(parts, "(framing)", rest);
}

static void describe_connection(tw_value *row, const tw_rules *rules, const tw_player_slot *slot) {
    uint64_t dropped = 0;
    for (int i = 0; i < TW_DROP_COUNT; i++) dropped += slot->inputs.counts.dropped[i];
    tw_value_put_uint(row, "rtt_us", slot->connection ? slot->connection->round_trip_us : 0);
    tw_value_put_uint(row, "visible", slot->view.count);
    describe_bytes(row, rules, slot);
    tw_value_put_uint(row, "frames", slot->counts.frames);
    tw_value_put_uint(row, "frames_skipped", slot->counts.frames_skipped);
    tw_value_put_uint(row, "inputs", slot->inputs.counts.applied);
    tw_value_put_uint(row, "inputs_dropped", dropped);
    tw_value_put_uint(row, "inputs_queued", slot->inputs.count);
    tw_value_put_string(row, "input_error", *slot->inputs.last_fault ? slot->inputs.last_fault : NULL);
    tw_value_put_uint(row, "commands", slot->counts.commands);
}

static void list_chunk(tw_chunk *chunk) {
    static const tw_player_slot no_slot;
    listing *list = chunk->context;
    const tw_player *players = chunk->columns[0];
    TW_EACH(chunk, i) {
        list->connected += players[i].connected;
        tw_value *row = tw_page_next(&list->page);
        if (!row) continue;
        const tw_player_slot *slot = list->play ? tw_roster_find(list->play, chunk->entities[i]) : NULL;
        tw_value_put(row, "name", tw_value_format(tw_value_document(row), "%.*s", TW_MAX_PLAYER_NAME, players[i].name));
        tw_value_put_uint(row, "entity", chunk->entities[i].id);
        tw_value_put_bool(row, "connected", players[i].connected);
        describe_interest(row, list->rules, chunk->entities[i], slot);
        describe_connection(row, list->rules, slot ? slot : &no_slot);
    }
}

static void describe_position(tw_value *result, const tw_rules *rules) {
    if (!rules || !rules->desc.position) {
        tw_value_put_null(result, "position");
        return;
    }
    tw_value *position = tw_value_put_map(result, "position");
    for (int axis = 0; axis < 2; axis++) {
        tw_value *path =
            tw_value_format(tw_value_document(result), "%s.%s", rules->desc.position->name, rules->desc.axes[axis]);
        tw_value_put(position, axis ? "y" : "x", path);
    }
}

static void list_players(tw_call *call) {
    const tw_stage *stage = tw_call_stage(call);
    const tw_play *play = tw_stage_context(stage, TW_HOOKS_PLAYERS);
    const char *url = tw_stage_inspect(stage).config->play_url;
    listing list = {tw_rules_find(tw_stage_world(stage)), play && play->attached ? play : NULL};
    if (!tw_page_begin(&list.page, call, "players")) return;
    if (list.rules) tw_query_each(list.rules->players, list_chunk, &list);
    tw_page_end(&list.page);
    tw_value_put_uint(call->result, "connected", list.connected);
    tw_value_put_bool(call->result, "listening", url != NULL);
    tw_value_put_string(call->result, "url", url);
    describe_position(call->result, list.rules);
}

static tw_stream_update update_stream(void *state, tw_call *call) {
    (void)state;
    list_players(call);
    return TW_STREAM_DONE;
}

static void open_stream(tw_call *call, tw_outlet *outlet) {
    static const tw_stream_source source = {.update = update_stream};
    tw_stream_open(call, outlet, &source);
}

static const tw_shape shapes[] = {
    {"Interest", "The circle that a player sees.",
     TW_MEMBERS({"x", "number"}, {"y", "number"}, {"radius", "number", "Entities enter the view within this."},
                {"leave_radius", "number", "They leave it beyond this."})},
    {"Axes", "Two fields, such as Position.x and Position.y.", TW_MEMBERS({"x", "string"}, {"y", "string"})},
    {"Player", "A player. The counts start at their first connection to this process, and are 0 in a past world.",
     TW_MEMBERS({"name", "string"}, {"entity", "Entity", "The player's own entity."}, {"connected", "bool"},
                {"avatar", "Entity", "The centre of their view."}, {"interest", "Interest|null"},
                {"rtt_us", "uint", "The round trip, as their client reports it."},
                {"visible", "uint", "Entities in their view."}, {"bytes", "uint", "Sent to them."},
                {"bytes_per_second", "uint"},
                {"bytes_by_component", "uint{}", "`bytes`, split by component, `(events)` and `(framing)`."},
                {"frames", "uint"}, {"frames_skipped", "uint", "Because their client was behind."},
                {"inputs", "uint", "Applied."}, {"inputs_dropped", "uint"}, {"inputs_queued", "uint"},
                {"input_error", "string|null", "What was wrong with their last invalid input."}, {"commands", "uint"})},
    {"Players", "A page of players.",
     TW_MEMBERS({"players", "Player[]"}, {"...", "Paged"}, {"connected", "uint", "Of the total."},
                {"listening", "bool", "Whether the server has a player port."}, {"url", "string|null", "Its link."},
                {"position", "Axes|null", "The fields that interest goes by."})},
    {0},
};

static const tw_method methods[] = {
    {"players.list", "Lists the players, with their interest and traffic.", 0, TW_MEMBERS({"...", "Page"}),
     TW_MEMBERS({"...", "Players"}), "{}", list_players},
    {0},
};

static const tw_topic topics[] = {
    {"players", "What players.list gives. Each message replaces the last.", 0, NULL, "Players", open_stream},
    {0},
};

const tw_method_slice tw_play_slice = {methods, topics, shapes};
