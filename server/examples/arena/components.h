/* All of the arena's state. Lengths are in units of about a pixel, and times in seconds. */
#pragma once

#include <tickwire/tickwire.h>

/* The page's box for a name takes 15 UTF-16 units, each of which is up to three bytes of UTF-8. */
enum { TEAMS = 4, LEADERS = 5, NAME_SIZE = 15 * 3 + 1 };

typedef enum { Coral, Azure, Mint, Violet } Color;
TW_ENUM(Color, Coral, Azure, Mint, Violet);

/* Shared, so a chunk is all of one team, and a system asks whose once for the chunk. */
typedef struct {
    Color color;
} Team;
TW_SHARED(Team, (color, Color));

typedef struct {
    float x, y;
} Vector;
TW_STRUCT(Vector, (x), (y));

typedef Vector Position;
TW_COMPONENT(Position, (x), (y));

typedef Vector Velocity;
TW_COMPONENT(Velocity, (x), (y));

/* Where the gun points: a unit vector. The game uses no angles, so it does not depend on how libm rounds a sine. */
typedef Vector Facing;
TW_COMPONENT(Facing, (x), (y));

/* What a player sends. Bots and turrets fill in the same, so all play by the same rules. */
typedef struct {
    Vector move; /* Up to length 1. */
    Vector aim;  /* Zero keeps the facing. */
    bool fire;
    bool shield;
} Controls;
TW_COMPONENT(Controls, (move, Vector), (aim, Vector), (fire), (shield));

/* Ships */

typedef struct {
    char name[NAME_SIZE];
    uint16_t kills, deaths;
    uint16_t streak; /* The kills since the last death, which improve the weapon. */
} Pilot;
TW_COMPONENT(Pilot, (name), (kills), (deaths), (streak));

/* On while it is up. Toggling it moves nothing, where adding and removing it would move the ship twice. */
typedef struct {
    float seconds;
} Shield;
TW_COMPONENT_WITH(Shield, TW_ENABLEABLE, (seconds));

/* Raising the shield takes a full one. */
typedef struct {
    float charge;
} Battery;
TW_COMPONENT(Battery, (charge));

/* The power-up. It is in Weapon's write group, so the ordinary rule for weapons lets go of whoever has it. */
typedef struct {
    float seconds;
} Golden;
TW_COMPONENT(Golden, (seconds));

/* Shot down, and waiting to come back. */
typedef struct {
    float seconds;
} Wrecked;
TW_COMPONENT(Wrecked, (seconds));

typedef enum { Roam, Attack, Flee, Fetch } Mood;
TW_ENUM(Mood, Roam, Attack, Flee, Fetch);

/* An enemy as it was last seen. Looking is what costs, so bots look a few times a second, and reckon in between. */
typedef struct {
    tw_entity entity; /* Null if there is none in sight. */
    Vector position, velocity;
} Sighting;
TW_STRUCT(Sighting, (entity), (position, Vector), (velocity, Vector));

/* Makes a ship a bot. */
typedef struct {
    Mood mood;
    Sighting target;
    Vector goal;
    Vector elbow_room; /* Away from the neighbours. */
    float circling;    /* Which way round a target, and how eagerly: -1 to 1. */
    float aim_error;
    bool trigger_happy;
} Brain;
TW_COMPONENT(Brain, (mood, Mood), (target, Sighting), (goal, Vector), (elbow_room, Vector), (circling), (aim_error),
             (trigger_happy));

/* Fighting */

typedef struct {
    float hp, max;
    float calm; /* The time since the last hit. */
} Health;
TW_COMPONENT(Health, (hp), (max), (calm));

typedef struct {
    float damage;
    float interval;
    int32_t barrels;
} Weapon;
TW_COMPONENT(Weapon, (damage), (interval), (barrels));

typedef struct {
    float seconds;
} Reload;
TW_COMPONENT(Reload, (seconds));

typedef struct {
    tw_entity shooter;
    float damage;
    float seconds;
    float lag; /* A player's bullet flies among the ships as that player saw them: so many ticks ago. */
} Bullet;
TW_COMPONENT(Bullet, (shooter), (damage), (seconds), (lag));

/* The bullets that struck in this tick. Parallel jobs cannot write another entity's Health, but can append here by
 * command. */
typedef struct {
    tw_entity shooter;
    float damage;
    Color team;
} Hit;
TW_BUFFER(Hit, 2, (shooter), (damage), (team, Color));

/* Who struck last. */
typedef struct {
    tw_entity shooter;
    Color team;
} Attacker;
TW_COMPONENT(Attacker, (shooter), (team, Color));

/* The map */

/* Where a team's ships come back. It turns, with its turrets as children, and goes to whoever shoots it down. */
TW_TAG(Outpost);

TW_TAG(Turret);

typedef enum { Gold, Repair } Prize;
TW_ENUM(Prize, Gold, Repair);

/* On while it lies there to be taken. */
typedef struct {
    Prize prize;
} Pickup;
TW_COMPONENT_WITH(Pickup, TW_ENABLEABLE, (prize, Prize));

typedef struct {
    float seconds;
} Restock;
TW_COMPONENT(Restock, (seconds));

/* Singletons */

/* Set once, so reading it never makes a job wait. */
typedef struct {
    float extent;                            /* The walls stand this far from the origin. */
    tw_entity ship, outpost, bullets[TEAMS]; /* Prefabs. */
} Arena;
TW_COMPONENT(Arena, (extent), (ship), (outpost), (bullets));

typedef struct {
    int32_t round;
    float seconds; /* Left in the round. */
    int32_t scores[TEAMS];
} Match;
TW_COMPONENT(Match, (round), (seconds), (scores));

/* The best pilots, best first. */
typedef struct {
    char name[NAME_SIZE];
    Color team;
    int32_t kills;
} Leader;
TW_BUFFER(Leader, LEADERS, (name), (team, Color), (kills));

/* Events, for players */

typedef struct {
    Vector at;
    tw_entity killer, victim;
    char killer_name[NAME_SIZE], victim_name[NAME_SIZE];
    Color killer_team, victim_team;
} Kill;
TW_COMPONENT(Kill, (at, Vector), (killer), (victim), (killer_name), (victim_name), (killer_team, Color),
             (victim_team, Color));

typedef struct {
    Vector at;
    Color team;
} Capture;
TW_COMPONENT(Capture, (at, Vector), (team, Color));

typedef struct {
    Color team;
} Victory;
TW_COMPONENT(Victory, (team, Color));
