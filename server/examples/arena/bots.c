/* The bots' minds. Think looks around and picks a mood, for a few bots each tick. Steer turns the mood into Controls,
 * for all of them every tick. */
#include "arena.h"

#include <stdio.h>

#define SIGHT 430.0f
#define DUEL_DISTANCE 230.0f
#define ELBOW_ROOM 80.0f

enum { TICKS_BETWEEN_THOUGHTS = 12, MAX_NEIGHBOURS = 8 };

static Vector find_elbow_room(tw_world *world, Vector at) {
    tw_spatial_hit near[MAX_NEIGHBOURS];
    uint32_t count = tw_spatial_radius(grids(world)->bodies, point(at), ELBOW_ROOM, near, MAX_NEIGHBOURS);
    Vector push = {0, 0};
    for (uint32_t i = 0; i < count && i < MAX_NEIGHBOURS; i++) {
        Vector away = subtract(at, place_of(near[i]));
        push = add(push, scale(direction(away), 1.5f * (1 - length(away) / ELBOW_ROOM)));
    }
    return push;
}

static void choose_mood(tw_world *world, Brain *brain, Vector at, const Health *health, Color own, tw_random *random) {
    bool hurt = health->hp < health->max * 0.35f;
    brain->target = sensing_enemy(world, at, SIGHT, own);
    tw_spatial_hit pickup = sensing_pickup(world, at, hurt ? 520 : 380, hurt ? Repair : Gold);

    if (pickup.entity.id) {
        brain->mood = Fetch;
        brain->goal = place_of(pickup);
    } else if (brain->target.entity.id) {
        brain->mood = hurt ? Flee : Attack;
    } else if (brain->mood != Roam || length(subtract(brain->goal, at)) < 150) {
        /* Looking from a random spot spreads a team over the outposts around it. */
        tw_spatial_hit outpost = sensing_outpost(world, scatter(random, at, 700), 3000, own, false);
        brain->mood = Roam;
        brain->goal = outpost.entity.id ? place_of(outpost) : scatter(random, scale(at, 0.7f), 500);
    }
}

TW_QUERY(Thinkers, (write, Brain, brain), (read, Position, position), (read, Health, health), (read, Team, team),
         (none, Wrecked), (lookup, tw_spatial_grid), (lookup, LandmarkGrid), (lookup, Team), (lookup, Velocity),
         (lookup, Pickup));

static void think(tw_chunk *chunk) {
    Thinkers t = Thinkers_view(chunk);
    TW_EACH(chunk, i) {
        if (!is_turn_of(chunk, i, TICKS_BETWEEN_THOUGHTS)) continue;
        Brain *brain = &t.brain[i];
        tw_random random = tw_random_for(chunk->world, t.entities[i]);
        choose_mood(chunk->world, brain, t.position[i], &t.health[i], t.team->color, &random);
        brain->elbow_room = find_elbow_room(chunk->world, t.position[i]);
        brain->aim_error = tw_random_between(&random, -0.22f, 0.22f);
        if (tw_random_below(&random, 3) == 0) brain->trigger_happy = !brain->trigger_happy;
        if (tw_random_below(&random, 8) == 0) brain->circling = tw_random_between(&random, -1, 1);
    }
}

/* Where the bot wants to go, given the way to its target. */
static Vector course(const Brain *brain, Vector at, Vector to_target) {
    Vector toward = direction(to_target);
    Vector around = scale(leftward(toward), brain->circling);
    switch (brain->mood) {
    case Attack: return add(scale(toward, clamp((length(to_target) - DUEL_DISTANCE) / 100, -1, 1)), around);
    case Flee: return subtract(scale(around, 0.5f), toward);
    default: return direction(subtract(brain->goal, at));
    }
}

TW_QUERY(Steerers, (write, Controls, controls), (write, Brain, brain), (read, Position, position),
         (read, Health, health), (none, Wrecked));

static void steer(tw_chunk *chunk) {
    Steerers s = Steerers_view(chunk);
    TW_EACH(chunk, i) {
        Brain *brain = &s.brain[i];
        Vector at = s.position[i];
        bool engaged = brain->target.entity.id;
        brain->target.position = add(brain->target.position, scale(brain->target.velocity, chunk->dt));
        Vector move = add(course(brain, at, subtract(brain->target.position, at)), brain->elbow_room);
        Vector aim = engaged ? sensing_lead(at, brain->target) : move;
        s.controls[i] = (Controls){
            .move = scale(move, 0.8f),
            .aim = add(aim, scale(leftward(aim), engaged ? brain->aim_error : 0)),
            .fire = engaged && brain->trigger_happy,
            .shield = s.health[i].calm < 0.3f && s.health[i].hp < s.health[i].max * 0.55f,
        };
    }
}

void bots_setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){.name = "Think",
                                           .group = "Bots",
                                           .query = &Thinkers_query,
                                           .each_chunk = think,
                                           .parallel = true,
                                           .no_commands = true});
    tw_system_add(world, &(tw_system_desc){.name = "Steer",
                                           .group = "Bots",
                                           .after = {"Think"},
                                           .query = &Steerers_query,
                                           .each_chunk = steer,
                                           .parallel = true,
                                           .no_commands = true});
}

void bots_launch(tw_world *world, uint32_t count, tw_random *random) {
    for (uint32_t i = 0; i < count; i++) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "bot-%u", i);
        tw_entity ship = ships_launch(world, (Color)(i % TEAMS), name, random);
        if (!ship.id) return;
        Brain brain = {.goal = *TW_GET(world, ship, Position), .circling = i / TEAMS % 2 ? 0.7f : -0.7f};
        if (TW_ADD(world, ship, Brain, brain) || tw_entity_set_name(world, ship, name)) return;
    }
}
