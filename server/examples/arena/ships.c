/* A ship's life: its launch, its shield, its death and its return. */
#include "arena.h"

#include <stdio.h>
#include <string.h>
#include <tickwire/play.h>

#define CHARGE_SECONDS 7.0f
#define WRECK_SECONDS 2.5f

TW_QUERY(Shielded, (present_write, Shield, shield), (write, Battery, battery), (read, Controls, controls),
         (none, Wrecked));

static void run_shields(tw_chunk *chunk) {
    Shielded s = Shielded_view(chunk);
    TW_EACH(chunk, i) {
        if (s.shield[i].seconds > 0) {
            s.shield[i].seconds -= chunk->dt;
            if (s.shield[i].seconds <= 0) tw_chunk_enable(chunk, i, &Shield_type, false);
        } else if (s.battery[i].charge < 1) {
            s.battery[i].charge = clamp(s.battery[i].charge + chunk->dt / CHARGE_SECONDS, 0, 1);
        } else if (s.controls[i].shield) {
            s.battery[i].charge = 0;
            s.shield[i].seconds = SHIELD_SECONDS;
            tw_chunk_enable(chunk, i, &Shield_type, true);
        }
    }
}

static void credit(tw_world *world, Attacker attacker, Kill *kill) {
    Match *match = TW_SINGLETON_MODIFY(world, Match);
    if (match) match->scores[team_index(attacker.team)]++;
    /* A turret has no pilot, and a player may have left while the bullet flew. */
    if (!TW_HAS(world, attacker.shooter, Pilot)) return;
    Pilot *pilot = TW_MODIFY(world, attacker.shooter, Pilot);
    pilot->kills++;
    pilot->streak++;
    memcpy(kill->killer_name, pilot->name, NAME_SIZE);
}

/* It writes to the killer and to the score, so it is not parallel. The change filter keeps it to the chunks of the
 * hurt. */
TW_QUERY(Dying, (changed, Health, health), (read, Attacker, attacker), (read, Position, position), (read, Team, team),
         (all, Pilot), (none, Wrecked), (lookup_write, Pilot), (lookup_write, Match));

static void die(tw_chunk *chunk) {
    Dying d = Dying_view(chunk);
    TW_EACH(chunk, i) {
        if (d.health[i].hp > 0) continue;
        tw_entity ship = d.entities[i];
        Pilot *pilot = TW_MODIFY(chunk->world, ship, Pilot);
        pilot->deaths++;
        pilot->streak = 0;

        Kill kill = {d.position[i], d.attacker[i].shooter, ship, .killer_team = d.attacker[i].team,
                     .victim_team = d.team->color};
        memcpy(kill.victim_name, pilot->name, NAME_SIZE);
        credit(chunk->world, d.attacker[i], &kill);
        TW_CMD_SPAWN(chunk->commands, TW_WITH(Kill, kill), TW_WITH(tw_audience, {.near = ship}));
        TW_CMD_ADD(chunk->commands, ship, Wrecked, {WRECK_SECONDS});
        TW_CMD_REMOVE(chunk->commands, ship, Golden);
    }
}

static Vector keep_inside(Vector place, float extent) {
    return (Vector){clamp(place.x, 60 - extent, extent - 60), clamp(place.y, 60 - extent, extent - 60)};
}

Vector ships_berth(tw_random *random, Vector outpost, float extent) {
    return keep_inside(scatter(random, outpost, 110), extent);
}

/* At one of the team's outposts nearby; a team that has lost them all comes back anywhere. */
static Vector find_berth(tw_world *world, tw_random *random, Vector from, Color color, float extent) {
    Vector around = scatter(random, from, 1200);
    tw_spatial_hit outpost = sensing_outpost(world, around, 2400, color, true);
    return outpost.entity.id ? ships_berth(random, place_of(outpost), extent) : keep_inside(around, extent);
}

TW_QUERY(Wrecks, (write, Wrecked, wrecked), (read, Position, position), (read, Team, team), (lookup, Arena),
         (lookup, LandmarkGrid), (lookup, Team));

static void respawn(tw_chunk *chunk) {
    Wrecks w = Wrecks_view(chunk);
    const Arena *arena = TW_SINGLETON(chunk->world, Arena);
    if (!arena) return;
    TW_EACH(chunk, i) {
        w.wrecked[i].seconds -= chunk->dt;
        if (w.wrecked[i].seconds > 0) continue;
        tw_entity ship = w.entities[i];
        tw_random random = tw_random_for(chunk->world, ship);
        Vector berth = find_berth(chunk->world, &random, w.position[i], w.team->color, arena->extent);
        TW_CMD_REMOVE(chunk->commands, ship, Wrecked);
        TW_CMD_SET(chunk->commands, ship, Position, berth);
        TW_CMD_SET(chunk->commands, ship, Velocity, {0, 0});
        TW_CMD_SET(chunk->commands, ship, Health, {SHIP_HEALTH, SHIP_HEALTH});
        TW_CMD_SET(chunk->commands, ship, Shield, {SHIELD_SECONDS});
        tw_cmd_enable(chunk->commands, ship, &Shield_type, true);
    }
}

void ships_setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){.name = "Shields",
                                           .group = "Ships",
                                           .query = &Shielded_query,
                                           .each_chunk = run_shields,
                                           .parallel = true,
                                           .no_commands = true});
    tw_system_add(world, &(tw_system_desc){.name = "Respawn",
                                           .group = "Ships",
                                           .query = &Wrecks_query,
                                           .each_chunk = respawn,
                                           .parallel = true,
                                           .require_types = {&Arena_type}});
    tw_system_add(world, &(tw_system_desc){.name = "Die", .group = "Ships", .query = &Dying_query, .each_chunk = die});
}

tw_entity ships_prefab(tw_world *world) {
    tw_entity prefab = TW_SPAWN(
        world, TW_ZERO(tw_prefab), TW_ZERO(Position), TW_ZERO(Velocity), TW_WITH(Facing, {1, 0}), TW_ZERO(Controls),
        TW_ZERO(Pilot), TW_ZERO(Team), TW_WITH(Health, {SHIP_HEALTH, SHIP_HEALTH}), TW_ZERO(Hit), TW_ZERO(Attacker),
        TW_WITH(Shield, {SHIELD_SECONDS}), TW_WITH(Battery, {1}), TW_ZERO(Weapon), TW_ZERO(Reload));
    tw_entity_set_name(world, prefab, "ship");
    return prefab;
}

tw_entity ships_launch(tw_world *world, Color color, const char *pilot, tw_random *random) {
    const Arena *arena = TW_SINGLETON(world, Arena);
    if (!arena) return TW_NULL_ENTITY;
    Vector at = scatter(random, (Vector){0, 0}, arena->extent - 60);
    Pilot record = {{0}};
    snprintf(record.name, sizeof record.name, "%s", pilot);
    return TW_INSTANTIATE(world, arena->ship, TW_WITH(Pilot, record), TW_WITH(Position, at), TW_WITH(Team, {color}));
}
