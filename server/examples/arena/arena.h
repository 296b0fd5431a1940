/* What the arena's files share. Each has a `setup` that adds its systems; arena.c calls them in the order of the tick.
 */
#pragma once

#include "vector.h"

#include <tickwire/rewind.h>
#include <tickwire/spatial.h>

#define SHIP_SPEED 250.0f
#define SHIP_RADIUS 16.0f
#define SHIP_HEALTH 100.0f

#define BULLET_SPEED 680.0f
#define BULLET_SECONDS 0.8f
#define SHIELD_SECONDS 1.6f

/* The module's context. The grids are caches, which rebuild themselves after a restore. */
typedef struct {
    tw_spatial *bodies;     /* Whatever can be shot. Declare (lookup, tw_spatial_grid). */
    tw_spatial *landmarks;  /* Outposts and pickups, which seldom change. Declare (lookup, LandmarkGrid). */
    tw_rewind *past_bodies; /* As they were in the last half second. Declare (lookup, tw_rewind_record). */
} Grids;
TW_TAG(LandmarkGrid);

static inline const Grids *grids(const tw_world *world) { return tw_module_context(world); }
static inline tw_vec3 point(Vector v) { return (tw_vec3){v.x, v.y, 0}; }
static inline Vector place_of(tw_spatial_hit hit) { return (Vector){hit.position.x, hit.position.y}; }

/* A debugger can put any number in a Color. */
static inline int team_index(Color color) { return (int)((unsigned)color % TEAMS); }

/* motion.c */
void motion_setup(tw_world *world);
void motion_fly(Position *position, Velocity *velocity, const Controls *controls, float extent, float dt);

/* sensing.c */
void sensing_setup(tw_world *world);
/* Once Position is replicated. */
void sensing_setup_past(tw_world *world);
/* Each finds the nearest within `range`, or else gives a null entity. They look up Team, Velocity and Pickup. */
Sighting sensing_enemy(tw_world *world, Vector from, float range, Color own);
tw_spatial_hit sensing_outpost(tw_world *world, Vector from, float range, Color own, bool friendly);
tw_spatial_hit sensing_pickup(tw_world *world, Vector from, float range, Prize prize);

/* The way to point a gun so as to hit a target that keeps its course. */
static inline Vector sensing_lead(Vector from, Sighting target) {
    Vector offset = subtract(target.position, from);
    return direction(add(offset, scale(target.velocity, length(offset) / BULLET_SPEED)));
}

/* Spreads work that is due once a period evenly over its ticks. */
static inline bool is_turn_of(const tw_chunk *chunk, int row, uint32_t period) {
    return (chunk->tick + chunk->entities[row].id) % period == 0;
}

/* weapons.c */
void weapons_setup(tw_world *world);
tw_entity weapons_bullet_prefab(tw_world *world, Color color);

/* ships.c */
void ships_setup(tw_world *world);
/* A place to start from, near an outpost. */
Vector ships_berth(tw_random *random, Vector outpost, float extent);
tw_entity ships_prefab(tw_world *world);
tw_entity ships_launch(tw_world *world, Color color, const char *pilot, tw_random *random);

/* outposts.c */
void outposts_setup(tw_world *world);
tw_entity outposts_prefab(tw_world *world);
void outposts_build(tw_world *world, Vector at, Color color);

/* pickups.c */
void pickups_setup(tw_world *world);
void pickups_place(tw_world *world, Vector at, Prize prize);

/* bots.c */
void bots_setup(tw_world *world);
void bots_launch(tw_world *world, uint32_t count, tw_random *random);

/* match.c */
void match_setup(tw_world *world);
void match_begin(tw_world *world);

/* players.c */
void players_setup(tw_world *world, float extent);
