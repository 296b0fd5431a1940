/* A game with teams, spectators and a budget, which tests arrange through the inspection protocol. A player is their
 * own avatar, and sees 10 units far once they have a Position. */
#include <tickwire/play.h>

typedef struct {
    float x, y;
} Position;
typedef struct {
    int8_t number;
} Side;
typedef struct {
    int32_t n;
} Plan, Purse, Pulse, Alarm, Opened, Closed;
typedef struct {
    tw_entity units[3];
} Order, StrictOrder;
TW_COMPONENT(Position, (x), (y));
TW_SHARED(Side, (number));
TW_COMPONENT(Plan, (n));
TW_COMPONENT(Purse, (n));
TW_COMPONENT(Pulse, (n));
TW_COMPONENT(Alarm, (n));
TW_COMPONENT(Opened, (n));
TW_COMPONENT(Closed, (n));
TW_COMPONENT(Order, (units));
TW_COMPONENT(StrictOrder, (units));
TW_TAG(Cloak);
TW_TAG(Burst);
TW_TAG(Kick);

/* Pulses and alarms count the ticks, so they change in every frame. */
TW_QUERY(Pulses, (write, Pulse, pulse));
TW_QUERY(Alarms, (write, Alarm, alarm));

static void count_ticks(tw_chunk *chunk) {
    Pulse *counters = chunk->columns[0];
    TW_EACH(chunk, i) counters[i].n = (int32_t)chunk->tick;
}

/* Events 1 to 4 at once, and 5 to 8 by command. */
static const char *burst(tw_world *world, tw_entity player, const void *arguments) {
    (void)arguments;
    for (int n = 1; n <= 3; n += 2) {
        TW_SPAWN(world, TW_WITH(Opened, {n}), TW_WITH(tw_audience, {.near = player}));
        TW_SPAWN(world, TW_WITH(Closed, {n + 1}), TW_ZERO(tw_audience));
    }
    for (int n = 5; n <= 7; n += 2) {
        TW_CMD_SPAWN(tw_world_commands(world), TW_WITH(Closed, {n}), TW_WITH(tw_audience, {.to = player}));
        TW_CMD_SPAWN(tw_world_commands(world), TW_WITH(Opened, {n + 1}), TW_ZERO(tw_audience));
    }
    return NULL;
}

static const char *kick(tw_world *world, tw_entity player, const void *arguments) {
    (void)arguments;
    TW_SPAWN(world, TW_WITH(Closed, {99}), TW_WITH(tw_audience, {.to = player}));
    tw_entity_destroy(world, player);
    return "banned";
}

static const char *order(tw_world *world, tw_entity player, const void *arguments) {
    tw_entity_add(world, player, &Order_type, arguments);
    return NULL;
}

/* As a game may, it counts on the player being there. */
static bool can_see(tw_world *world, tw_entity player, tw_entity entity) {
    return TW_GET(world, player, tw_player)->connected && !TW_HAS(world, entity, Cloak);
}

static void setup(tw_world *world) {
    tw_type_register(world, &Cloak_type);
    tw_system_add(world, &(tw_system_desc){.name = "Pulse", .query = &Pulses_query, .each_chunk = count_ticks});
    tw_system_add(world, &(tw_system_desc){.name = "Alarm", .query = &Alarms_query, .each_chunk = count_ticks});
    tw_play_desc play = {
        .position = &Position_type,
        .radius = 10,
        .leave_radius = 12,
        .can_see = can_see,
        .frame_hz = tw_parameter_number(world, "frame_hz", 20, 1, 60),
        .can_see_on_workers = true,
        .bytes_per_second = (uint32_t)tw_parameter_integer(world, "budget", 0, 0, 1000000),
        .near_radius = (float)tw_parameter_number(world, "near", 0, 0, 10),
        .team = &Side_type,
        .share_sight = tw_parameter_integer(world, "share_sight", 0, 0, 1),
        .spectators = true,
    };
    tw_play_setup(world, &play);
    tw_play_replicate(world, &(tw_play_type){&Position_type});
    tw_play_replicate(world, &(tw_play_type){&Pulse_type});
    tw_play_replicate(world, &(tw_play_type){&Alarm_type, .priority = 8});
    tw_play_replicate(world, &(tw_play_type){&Plan_type, .team_only = true});
    tw_play_replicate(world, &(tw_play_type){&Purse_type, .owner_only = true});
    tw_play_add_event(world, &(tw_play_type){&Opened_type});
    tw_play_add_event(world, &(tw_play_type){&Closed_type});
    tw_play_add_command(world, &(tw_play_type){&Burst_type}, burst);
    tw_play_add_command(world, &(tw_play_type){&Kick_type}, kick);
    tw_play_add_command(world, &(tw_play_type){&Order_type, .stale_as_null = true}, order);
    tw_play_add_command(world, &(tw_play_type){&StrictOrder_type}, order);
}

TW_MODULE(.name = "squads", .setup = setup);
