/* All that makes the arena multiplayer: what people may send, what they are shown, and the ship that each one gets. */
#include "arena.h"

#include <stdio.h>
#include <string.h>
#include <tickwire/hierarchy.h>
#include <tickwire/play.h>

#define VIEW_RADIUS 1000.0f /* Half the diagonal of what the page shows, and a margin. */

typedef struct {
    char name[NAME_SIZE];
} Rename;
TW_COMPONENT(Rename, (name));

typedef struct {
    Color team;
} Defect;
TW_COMPONENT(Defect, (team, Color));

TW_QUERY(Crews, (read, Team, team), (all, Pilot));

static void count_crews(tw_chunk *chunk) {
    int *crews = chunk->context;
    crews[team_index(Crews_view(chunk).team->color)] += chunk->count;
}

static Color smallest_team(tw_world *world) {
    int crews[TEAMS] = {0};
    tw_query *query = tw_query_create(world, &Crews_query);
    if (!query) return Coral;
    tw_query_each(query, count_crews, crews);
    tw_query_destroy(query);

    int smallest = 0;
    for (int team = 1; team < TEAMS; team++) {
        if (crews[team] < crews[smallest]) smallest = team;
    }
    return (Color)smallest;
}

TW_QUERY(Harbors, (read, Position, position), (read, Team, team), (all, Outpost));

typedef struct {
    Color color;
    tw_random *random;
    uint32_t count;
    Vector place;
} Choice;

/* Each of the team's outposts is as likely to be the one that is left in `place`. */
static void choose_outpost(tw_chunk *chunk) {
    Choice *choice = chunk->context;
    Harbors h = Harbors_view(chunk);
    if (h.team->color != choice->color) return;
    TW_EACH(chunk, i) {
        if (tw_random_below(choice->random, ++choice->count) == 0) choice->place = h.position[i];
    }
}

/* At once, so that the ship is there in a paused world too. A hook must not search a grid: between ticks, no snapshot
 * holds the grid. */
static void move_to_outpost(tw_world *world, tw_entity ship, tw_random *random) {
    Choice choice = {TW_GET(world, ship, Team)->color, random};
    tw_query *query = tw_query_create(world, &Harbors_query);
    if (!query) return;
    tw_query_each(query, choose_outpost, &choice);
    tw_query_destroy(query);
    if (choice.count)
        TW_SET(world, ship, Position, ships_berth(random, choice.place, TW_SINGLETON(world, Arena)->extent));
}

static void join(tw_world *world, tw_entity player) {
    /* As much of the player's name as fits, in whole characters of UTF-8. */
    const char *full = TW_GET(world, player, tw_player)->name;
    size_t size = strlen(full) < NAME_SIZE ? strlen(full) : NAME_SIZE - 1;
    while (size && (full[size] & 0xc0) == 0x80) size--;
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)size, full);

    tw_random random = tw_random_for(world, player);
    tw_entity ship = ships_launch(world, smallest_team(world), name, &random);
    if (!ship.id || TW_ADD(world, ship, tw_owner, {player})) return;
    TW_MODIFY(world, player, tw_player)->avatar = ship;
    move_to_outpost(world, ship, &random);
}

static tw_entity ship_of(tw_world *world, tw_entity player) { return TW_GET(world, player, tw_player)->avatar; }

/* An input that came late still moves the ship, so that it ends up where the page predicted. */
static void catch_up(tw_world *world, tw_entity player, const void *controls) {
    tw_entity ship = ship_of(world, player);
    const Arena *arena = TW_SINGLETON(world, Arena);
    if (!arena || !TW_HAS(world, ship, Position) || !TW_HAS(world, ship, Velocity) || TW_HAS(world, ship, Wrecked))
        return;
    motion_fly(TW_MODIFY(world, ship, Position), TW_MODIFY(world, ship, Velocity), controls, arena->extent,
               (float)(1 / tw_world_inspect(world).hz));
}

static const char *rename_pilot(tw_world *world, tw_entity player, const void *arguments) {
    const Rename *wish = arguments;
    tw_entity ship = ship_of(world, player);
    if (!TW_HAS(world, ship, Pilot)) return "you have no ship";
    if (!wish->name[strspn(wish->name, " ")]) return "a name needs a letter or two";
    memcpy(TW_MODIFY(world, ship, Pilot)->name, wish->name, NAME_SIZE);
    return NULL;
}

static const char *defect(tw_world *world, tw_entity player, const void *arguments) {
    const Defect *wish = arguments;
    tw_entity ship = ship_of(world, player);
    const Health *health = TW_TRY_GET(world, ship, Health);
    if (!health) return "you have no ship";
    if (health->hp > 0 && health->hp < health->max) return "you cannot change sides while damaged";
    return TW_SET(world, ship, Team, {wish->team}) ? "the server could not move you" : NULL;
}

static void replicate(tw_world *world, float extent) {
    /* Bullets fly on past the walls. The default arena takes two bytes an axis. */
    double edge = extent + BULLET_SPEED * BULLET_SECONDS + SHIP_RADIUS;
    const tw_play_field x = {"x", -edge, edge, 1.0 / 16, .snap = BULLET_SPEED / 4},
                        y = {"y", -edge, edge, 1.0 / 16, .snap = BULLET_SPEED / 4};
    const tw_play_type components[] = {
        {&Position_type, {x, y}},
        {&Facing_type, {{"x", -1, 1, 1.0 / 64}, {"y", -1, 1, 1.0 / 64}}},
        {&Team_type},
        {&Pilot_type},
        {&Health_type, {{"hp", 0, 1000, 1}, {"max", 0, 1000, 1}, {"calm", .secret = true}}},
        {&Shield_type, {{"seconds", .secret = true}}},
        {&Golden_type, {{"seconds", 0, 60, 0.25}}},
        {&Wrecked_type, {{"seconds", 0, 60, 0.25}}},
        {&Bullet_type, {{"damage", .secret = true}, {"seconds", .secret = true}, {"lag", .secret = true}}},
        {&Outpost_type},
        {&tw_parent_type},
        {&Pickup_type},
        {&Arena_type, {{"ship", .secret = true}, {"outpost", .secret = true}, {"bullets", .secret = true}}},
        {&Match_type},
        {&Leader_type},
        /* What the page needs to predict its own ship. */
        {&Velocity_type, .owner_only = true},
        {&Weapon_type, .owner_only = true},
        {&Battery_type, {{"charge", 0, 1, 1.0 / 64}}, .owner_only = true},
    };
    for (size_t i = 0; i < sizeof components / sizeof *components; i++) tw_play_replicate(world, &components[i]);
}

void players_setup(tw_world *world, float extent) {
    tw_play_setup(world, &(tw_play_desc){
                             .input = {&Controls_type, {{"move", -1, 1, 1.0 / 64}, {"aim", -1, 1, 1.0 / 4096}}},
                             .catch_up = catch_up,
                             .on_join = join,
                             .position = &Position_type,
                             .radius = VIEW_RADIUS,
                         });
    replicate(world, extent);
    sensing_setup_past(world);
    tw_play_add_event(world, &(tw_play_type){&Kill_type});
    tw_play_add_event(world, &(tw_play_type){&Capture_type});
    tw_play_add_event(world, &(tw_play_type){&Victory_type});
    tw_play_add_command(world, &(tw_play_type){&Rename_type}, rename_pilot);
    tw_play_add_command(world, &(tw_play_type){&Defect_type}, defect);
}
