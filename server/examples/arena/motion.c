/* How ships and bullets move. page/flight.ts repeats motion_fly, to predict a player's own ship. */
#include "arena.h"

#define AGILITY 5.0f /* The share of the way to the wanted velocity that a ship would go in a second. */

static inline void thrust(Velocity *velocity, const Controls *controls, float dt) {
    float wish = length(controls->move);
    Vector wanted = scale(controls->move, SHIP_SPEED / (wish > 1 ? wish : 1));
    *velocity = add(*velocity, scale(subtract(wanted, *velocity), clamp(AGILITY * dt, 0, 1)));
}

static inline void move(Position *position, Velocity velocity, float dt) {
    *position = add(*position, scale(velocity, dt));
}

static inline void confine(Position *position, float extent) {
    float limit = extent - SHIP_RADIUS;
    *position = (Position){clamp(position->x, -limit, limit), clamp(position->y, -limit, limit)};
}

void motion_fly(Position *position, Velocity *velocity, const Controls *controls, float extent, float dt) {
    thrust(velocity, controls, dt);
    move(position, *velocity, dt);
    confine(position, extent);
}

TW_QUERY(Thrusting, (write, Velocity, velocity), (read, Controls, controls), (none, Wrecked));

static void thrust_all(tw_chunk *chunk) {
    Thrusting t = Thrusting_view(chunk);
    TW_EACH(chunk, i) thrust(&t.velocity[i], &t.controls[i], chunk->dt);
}

TW_QUERY(Moving, (write, Position, position), (read, Velocity, velocity), (none, Wrecked));

static void move_all(tw_chunk *chunk) {
    Moving m = Moving_view(chunk);
    TW_EACH(chunk, i) move(&m.position[i], m.velocity[i], chunk->dt);
}

TW_QUERY(Confined, (write, Position, position), (all, Pilot), (none, Wrecked), (lookup, Arena));

static void confine_all(tw_chunk *chunk) {
    Confined c = Confined_view(chunk);
    const Arena *arena = TW_SINGLETON(chunk->world, Arena);
    if (!arena) return;
    TW_EACH(chunk, i) confine(&c.position[i], arena->extent);
}

void motion_setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){.name = "Thrust",
                                           .group = "Motion",
                                           .query = &Thrusting_query,
                                           .each_chunk = thrust_all,
                                           .parallel = true,
                                           .no_commands = true});
    tw_system_add(world, &(tw_system_desc){.name = "Move",
                                           .group = "Motion",
                                           .after = {"Thrust"},
                                           .query = &Moving_query,
                                           .each_chunk = move_all,
                                           .parallel = true,
                                           .no_commands = true});
    tw_system_add(world, &(tw_system_desc){.name = "Confine",
                                           .group = "Motion",
                                           .after = {"Move"},
                                           .query = &Confined_query,
                                           .each_chunk = confine_all,
                                           .parallel = true,
                                           .no_commands = true,
                                           .require_types = {&Arena_type}});
}
