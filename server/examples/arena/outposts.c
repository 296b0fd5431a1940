/* Outposts and their turrets. The turrets are children of a hub that turns, so the Transform system carries them round.
 */
#include "arena.h"

#include <tickwire/play.h>
#include <tickwire/transform.h>

#define OUTPOST_HEALTH 500.0f
#define TURN_RATE 0.45f /* Radians a second. */
#define TURRET_RANGE 340.0f

enum { TURRETS = 3, CAPTURE_POINTS = 10, TICKS_BETWEEN_LOOKS = 12 };

TW_QUERY(Hubs, (write, tw_local_transform, transform), (all, Outpost));

static void turn(tw_chunk *chunk) {
    Hubs h = Hubs_view(chunk);
    TW_EACH(chunk, i) {
        /* About the z axis, a quaternion is the unit vector (w, z) at half the angle. */
        tw_quat *rotation = &h.transform[i].rotation;
        Vector half = {rotation->w, rotation->z};
        half = direction(add(half, scale(leftward(half), TURN_RATE * chunk->dt / 2)));
        *rotation = (tw_quat){.z = half.y, .w = half.x};
    }
}

TW_QUERY(Mounted, (write, Position, position), (changed, tw_local_to_world, matrix), (all, Turret));

static void mount(tw_chunk *chunk) {
    Mounted m = Mounted_view(chunk);
    TW_EACH(chunk, i) m.position[i] = (Position){m.matrix[i].position.x, m.matrix[i].position.y};
}

TW_QUERY(Guards, (write, Controls, controls), (read, Position, position), (read, Team, team), (all, Turret),
         (lookup, tw_spatial_grid), (lookup, Team), (lookup, Velocity));

static void guard(tw_chunk *chunk) {
    Guards g = Guards_view(chunk);
    TW_EACH(chunk, i) {
        if (!is_turn_of(chunk, i, TICKS_BETWEEN_LOOKS)) continue;
        Sighting enemy = sensing_enemy(chunk->world, g.position[i], TURRET_RANGE, g.team->color);
        g.controls[i].fire = enemy.entity.id;
        if (enemy.entity.id) g.controls[i].aim = sensing_lead(g.position[i], enemy);
    }
}

TW_QUERY(Besieged, (changed, Health, health), (read, Attacker, attacker), (read, Position, position),
         (read, tw_child, turrets), (all, Outpost), (lookup_write, Match));

static void capture(tw_chunk *chunk) {
    Besieged b = Besieged_view(chunk);
    TW_EACH(chunk, i) {
        if (b.health[i].hp > 0) continue;
        tw_entity outpost = b.entities[i];
        Team victor = {b.attacker[i].team};
        TW_CMD_SET(chunk->commands, outpost, Health, {OUTPOST_HEALTH / 2, OUTPOST_HEALTH});
        TW_CMD_SET(chunk->commands, outpost, Team, victor);
        for (uint32_t t = 0; t < b.turrets[i].buffer.count; t++) {
            TW_CMD_SET(chunk->commands, TW_BUFFER_ITEMS(&b.turrets[i].buffer, tw_child)[t].entity, Team, victor);
        }
        TW_CMD_SPAWN(chunk->commands, TW_WITH(Capture, {b.position[i], victor.color}),
                     TW_WITH(tw_audience, {.near = outpost}));
        Match *match = TW_SINGLETON_MODIFY(chunk->world, Match);
        if (match) match->scores[team_index(victor.color)] += CAPTURE_POINTS;
    }
}

void outposts_setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){.name = "Turn",
                                           .group = "Motion",
                                           .before = {"Transform"},
                                           .query = &Hubs_query,
                                           .each_chunk = turn,
                                           .parallel = true,
                                           .no_commands = true});
    tw_transform_add(world, "Motion");
    tw_system_add(world, &(tw_system_desc){.name = "Mount",
                                           .group = "Motion",
                                           .after = {"Transform", "Confine"},
                                           .query = &Mounted_query,
                                           .each_chunk = mount,
                                           .parallel = true,
                                           .no_commands = true});
    tw_system_add(world, &(tw_system_desc){
                             .name = "Capture", .group = "Outposts", .query = &Besieged_query, .each_chunk = capture});
    tw_system_add(world, &(tw_system_desc){.name = "Guard",
                                           .group = "Outposts",
                                           .query = &Guards_query,
                                           .each_chunk = guard,
                                           .parallel = true,
                                           .no_commands = true});
}

/* The turrets are in the hub's linked group, so each copy of the hub gets turrets whose Parent is that copy. */
tw_entity outposts_prefab(tw_world *world) {
    static const tw_vec3 mounts[TURRETS] = {{76, 0}, {-38, 66}, {-38, -66}};
    tw_entity hub =
        TW_SPAWN(world, TW_ZERO(tw_prefab), TW_ZERO(Outpost), TW_ZERO(tw_always_visible), TW_ZERO(Position),
                 TW_ZERO(Team), TW_WITH(Health, {OUTPOST_HEALTH, OUTPOST_HEALTH}), TW_ZERO(Hit), TW_ZERO(Attacker),
                 TW_ZERO(tw_local_transform), TW_ZERO(tw_local_to_world), TW_ZERO(tw_linked));
    if (tw_entity_set_name(world, hub, "outpost")) return TW_NULL_ENTITY;
    for (int t = 0; t < TURRETS; t++) {
        tw_entity turret =
            TW_SPAWN(world, TW_ZERO(tw_prefab), TW_ZERO(Turret), TW_ZERO(Position), TW_WITH(Facing, {1, 0}),
                     TW_ZERO(Controls), TW_ZERO(Team), TW_ZERO(Reload),
                     TW_WITH(Weapon, {.damage = 5, .interval = 0.7f, .barrels = 1}), TW_WITH(tw_parent, {hub}),
                     TW_WITH(tw_local_transform, {.position = mounts[t], .scale = 1}), TW_ZERO(tw_local_to_world));
        TW_PUSH(world, hub, tw_linked, {turret});
    }
    return hub;
}

void outposts_build(tw_world *world, Vector at, Color color) {
    tw_entity hub =
        TW_INSTANTIATE(world, TW_SINGLETON(world, Arena)->outpost, TW_WITH(Position, at), TW_WITH(Team, {color}),
                       TW_WITH(tw_local_transform, {.position = point(at), .rotation = {.w = 1}, .scale = 1}));
    if (!hub.id) return;

    /* Setting a shared value moves an entity, which ends the life of a pointer to any value: so get it anew each time.
     */
    for (uint32_t t = 0; t < TW_GET(world, hub, tw_linked)->buffer.count; t++) {
        TW_SET(world, TW_BUFFER_ITEMS(&TW_GET(world, hub, tw_linked)->buffer, tw_linked)[t].entity, Team, {color});
    }
}
