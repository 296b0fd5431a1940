/* What the inspection protocol tells about players. The world says who they are; the port, if this is the live world of
 * a server that has one, adds how their connections fare. */
#include <math.h>
#include <stdlib.h>

#include "loop/stream.h"
#include "methods/page.h"
#include "play/rewind.h"
#include "play/script.h"
#include "play/state.h"
#include "values/lookup.h"

typedef struct listing {
    tw_rules *rules;
    const tw_play *play; /* NULL without a port. */
    tw_page page;
    uint64_t connected;

    /* Without a port, what players see is worked out from the world, with these. */
    bool prepared;
    tw_play_shadow shadow;
    tw_frame_builder builder;
    tw_allies allies;
} listing;

enum { MAX_SEEN = 1000 };

static bool prepare_views(listing *list) {
    tw_rules *rules = list->rules;
    const tw_spatial *grid = rules->desc.position ? tw_rules_update_grid(rules) : NULL;
    return (grid || !rules->desc.position) && tw_play_shadow_update(&list->shadow, rules) &&
           tw_allies_update(&list->allies, rules) &&
           tw_frame_builder_prepare(&list->builder, rules, &list->shadow, grid);
}

/* What a player would see who joined now: so without those that linger between the radius and the leave radius. */
static size_t count_visible(listing *list, tw_entity player) {
    tw_interest interest = {0};
    tw_interest_read(&interest, list->rules, player);
    size_t ally_count = 0, count;
    const tw_interest *allies = list->allies.count ? tw_allies_find(&list->allies, interest.team, &ally_count) : NULL;
    tw_vec3 low = interest.center, high = interest.center;
    tw_interest_cover(&interest, interest.radius, &low, &high);
    bool counted = tw_frame_builder_gather_allied(&list->builder, allies, ally_count) &&
                   tw_frame_builder_gather(&list->builder, low, high) &&
                   tw_view_count_entering(&interest, &list->builder, &count);
    return counted ? count : 0;
}

static void describe_interest(tw_value *row, const tw_rules *rules, tw_entity player, const tw_player_slot *slot) {
    tw_interest interest = slot ? slot->view.interest : (tw_interest){0};
    tw_interest_read(&interest, rules, player);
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
    describe_bytes(row, rules, slot);
    tw_value_put_uint(row, "frames", slot->counts.frames);
    tw_value_put_uint(row, "frames_skipped", slot->counts.frames_skipped);
    tw_value_put_uint(row, "frames_partial", slot->counts.frames_partial);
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
        size_t visible = slot ? slot->view.count : 0;
        if (list->prepared && players[i].connected) visible = count_visible(list, chunk->entities[i]);
        tw_value_put_uint(row, "visible", visible);
        const tw_input_lag *lag =
            list->rules->rewind ? TW_TRY_GET(chunk->world, chunk->entities[i], tw_input_lag) : NULL;
        tw_value_put(row, "lag",
                     lag ? tw_value_f32(tw_value_document(row), lag->ticks) : tw_value_null(tw_value_document(row)));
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
    if (list.rules) {
        list.prepared = !list.play && !tw_query_is_empty(list.rules->players) && prepare_views(&list);
        tw_query_each(list.rules->players, list_chunk, &list);
    }
    tw_play_shadow_clear(&list.shadow);
    tw_frame_builder_clear(&list.builder);
    free(list.allies.interests);
    tw_page_end(&list.page);
    tw_value_put_uint(call->result, "connected", list.connected);
    tw_value_put_bool(call->result, "listening", url != NULL);
    tw_value_put_string(call->result, "url", url);
    describe_position(call->result, list.rules);
}

static void put_point(tw_value *map, const char *key, tw_vec3 point) {
    tw_document *document = tw_value_document(map);
    if (!isfinite(point.x) || !isfinite(point.y)) {
        tw_value_put_null(map, key);
        return;
    }
    tw_value *pair = tw_value_put_map(map, key);
    tw_value_put(pair, "x", tw_value_f32(document, point.x));
    tw_value_put(pair, "y", tw_value_f32(document, point.y));
}

static void list_seen(tw_value *result, const tw_rules *rules, const tw_interest *interest, double tick) {
    tw_value *list = tw_value_put_array(result, "entities");
    tw_spatial_hit hits[MAX_SEEN];
    bool searchable = interest->placed && rules->rewind->position >= 0;
    uint32_t count =
        searchable ? tw_rewind_nearest(rules->rewind, tick, interest->center, interest->radius, hits, MAX_SEEN) : 0;
    for (uint32_t i = 0; i < count; i++) {
        tw_value *row = tw_value_push_map(list);
        tw_value_put_uint(row, "entity", hits[i].entity.id);
        put_point(row, "seen", hits[i].position);
        put_point(row, "now",
                  tw_rules_read_position(rules, tw_entity_try_get(rules->world, hits[i].entity, rules->desc.position)));
    }
}

static void describe_seen(tw_call *call) {
    tw_world *world = tw_call_world(call);
    const tw_rules *rules = tw_rules_find(world);
    tw_entity player = tw_lookup_entity(&call->problem, world, tw_value_get(call->params, "player"));
    if (!player.id) return;
    if (!rules || !rules->rewind) {
        tw_value_put_null(call->result, "seen");
        return;
    }
    if (!TW_HAS(world, player, tw_player)) {
        tw_call_fail(call, TW_FAULT_INVALID, "that entity is not a player");
        return;
    }
    tw_world_info info = tw_world_inspect(world);
    const tw_input_lag *lag = TW_TRY_GET(world, player, tw_input_lag);
    uint64_t tick = info.tick + (info.place != 0);
    double seen = fmax((double)tick - (lag ? lag->ticks : 0), 0);
    tw_interest interest = {0};
    tw_interest_read(&interest, rules, player);
    tw_value *result = tw_value_put_map(call->result, "seen");
    tw_value_put_uint(result, "tick", tick);
    tw_value_put_f64(result, "seen_tick", seen);
    tw_value_put_uint(result, "max_lag", rules->rewind->ticks);
    tw_value_put_uint(result, "avatar", interest.avatar.id);
    put_point(result, "center", interest.placed ? interest.center : (tw_vec3){NAN, NAN, 0});
    list_seen(result, rules, &interest, seen);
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
     TW_MEMBERS(
         {"name", "string"}, {"entity", "Entity", "The player's own entity."}, {"connected", "bool"},
         {"avatar", "Entity", "The centre of their view."}, {"interest", "Interest|null"},
         {"rtt_us", "uint", "The round trip, as their client reports it."},
         {"visible", "uint", "Entities in their view. In a past world it is worked out from the rules."},
         {"lag", "number|null", "The ticks by which their last input looked back; null without lag compensation."},
         {"bytes", "uint", "Sent to them."}, {"bytes_per_second", "uint"},
         {"bytes_by_component", "uint{}", "`bytes`, split by component, `(events)` and `(framing)`."},
         {"frames", "uint"}, {"frames_skipped", "uint", "Because their client was behind."},
         {"frames_partial", "uint", "That held entities or rows back: for the budget, or as far away."},
         {"inputs", "uint", "Applied."}, {"inputs_dropped", "uint"}, {"inputs_queued", "uint"},
         {"input_error", "string|null", "What was wrong with their last invalid input."}, {"commands", "uint"})},
    {"Point", "A place on the two axes that interest goes by.", TW_MEMBERS({"x", "number"}, {"y", "number"})},
    {"SeenEntity", "An entity that lag compensation keeps.",
     TW_MEMBERS({"entity", "Entity"}, {"seen", "Point", "Where it was at `seen_tick`."},
                {"now", "Point|null", "Where it is; null if it is gone."})},
    {"Seen", "What a player saw.",
     TW_MEMBERS({"tick", "uint", "That the input was for."}, {"seen_tick", "number", "That was on their screen."},
                {"max_lag", "uint", "In ticks."}, {"avatar", "Entity"}, {"center", "Point|null", "Of their view, now."},
                {"entities", "SeenEntity[]", "The nearest 1,000 within their radius, hidden from them or not."})},
    {"Players", "A page of players.",
     TW_MEMBERS({"players", "Player[]"}, {"...", "Paged"}, {"connected", "uint", "Of the total."},
                {"listening", "bool", "Whether the server has a player port."}, {"url", "string|null", "Its link."},
                {"position", "Axes|null", "The fields that interest goes by."})},
    {0},
};

#define PLAYER \
    { "player", "string", "The player's name." }

static const tw_method methods[] = {
    {"players.list", "Lists the players, with their interest and traffic.", 0, TW_MEMBERS({"...", "Page"}),
     TW_MEMBERS({"...", "Players"}), "{}", list_players},
    {"players.seen", "Shows the world as a player saw it at their last input, which is what their shots are judged by.",
     0, TW_MEMBERS({"player", "EntityRef", "The player's own entity."}),
     TW_MEMBERS({"seen", "Seen|null", "Null for a game without lag compensation."}), "{\"player\":\"player:ann\"}",
     describe_seen},
    {"players.join", "Has a player join, or come back, whom a script then plays.", TW_METHOD_CONTROLS,
     TW_MEMBERS(PLAYER, {"claims?", "any{}", "Those that their ticket would have."}),
     TW_MEMBERS({"entity", "Entity", "The player's own."}, {"avatar", "Entity"}, {"resumed", "bool"},
                {"held", "bool", "The game has not let them in yet: step, and call this again."}),
     "{\"player\":\"ann\"}", tw_script_join},
    {"players.input", "Sets a scripted player's input, which holds until the next.", TW_METHOD_CONTROLS,
     TW_MEMBERS(PLAYER, {"input?", "any{}|null", "Its fields. Without it, all are zero."}), NULL,
     "{\"player\":\"ann\",\"input\":{\"dx\":1}}", tw_script_input},
    {"players.command", "Runs a command as a scripted player.", TW_METHOD_CONTROLS,
     TW_MEMBERS(PLAYER, {"command", "string"}, {"arguments?", "any{}"}),
     TW_MEMBERS({"refusal", "string|null", "The game's reason, if it refused the command."}),
     "{\"player\":\"ann\",\"command\":\"Earn\",\"arguments\":{\"amount\":9}}", tw_script_command},
    {"players.leave", "Has a scripted player leave.", TW_METHOD_CONTROLS, TW_MEMBERS(PLAYER), NULL,
     "{\"player\":\"ann\"}", tw_script_leave},
    {0},
};

static const tw_topic topics[] = {
    {"players", "What players.list gives. Each message replaces the last.", 0, NULL, "Players", open_stream},
    {0},
};

const tw_method_slice tw_play_slice = {methods, topics, shapes};
