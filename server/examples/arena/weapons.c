/* From the trigger to the damage: weapons, bullets, and what a hit does. */
#include "arena.h"

#define OUTPOST_RADIUS 36.0f
#define SPREAD 0.11f /* Between one barrel and the next, sideways for each unit forward. */

enum { MAX_BARRELS = 5, MAX_TOUCHING = 16, TICKS_BETWEEN_STRIKES = 3 };

/* A streak earns a better weapon. The order filter catches a ship that loses Golden, which changes no Pilot. */
TW_QUERY_WITH(Armed, TW_FILTER_WRITE_GROUPS | TW_ORDER_CHANGED, (write, Weapon, weapon), (changed, Pilot, pilot));

static void arm(tw_chunk *chunk) {
    Armed a = Armed_view(chunk);
    TW_EACH(chunk, i) {
        float rank = clamp(a.pilot[i].streak, 0, 5);
        a.weapon[i] = (Weapon){.damage = 10 + rank, .interval = 0.26f - 0.02f * rank, .barrels = 1};
    }
}

/* Arm passes over these ships without having heard of Golden. */
TW_QUERY(Gilded, (write, Weapon, weapon), (write, Golden, golden));

static void gild(tw_chunk *chunk) {
    Gilded g = Gilded_view(chunk);
    TW_EACH(chunk, i) {
        g.weapon[i] = (Weapon){.damage = 10, .interval = 0.16f, .barrels = 3};
        g.golden[i].seconds -= chunk->dt;
        if (g.golden[i].seconds <= 0) TW_CMD_REMOVE(chunk->commands, g.entities[i], Golden);
    }
}

static void fire(tw_commands *commands, tw_entity prefab, Bullet bullet, Vector from, Facing facing, Weapon weapon) {
    int barrels = weapon.barrels < MAX_BARRELS ? weapon.barrels : MAX_BARRELS;
    for (int barrel = 0; barrel < barrels; barrel++) {
        Vector way = direction(add(facing, scale(leftward(facing), SPREAD * (float)(2 * barrel + 1 - barrels) / 2)));
        TW_CMD_INSTANTIATE(commands, prefab, TW_WITH(Position, add(from, scale(way, SHIP_RADIUS))),
                           TW_WITH(Velocity, scale(way, BULLET_SPEED)), TW_WITH(Bullet, bullet));
    }
}

TW_QUERY(Shooters, (write, Facing, facing), (write, Reload, reload), (read, Controls, controls), (read, Weapon, weapon),
         (read, Position, position), (read, Team, team), (none, Wrecked), (optional, tw_owner, owner), (lookup, Arena),
         (lookup, tw_input_lag));

static void shoot(tw_chunk *chunk) {
    Shooters s = Shooters_view(chunk);
    const Arena *arena = TW_SINGLETON(chunk->world, Arena);
    if (!arena) return;
    tw_entity prefab = arena->bullets[team_index(s.team->color)];
    TW_EACH(chunk, i) {
        Vector aim = direction(s.controls[i].aim);
        if (aim.x != 0 || aim.y != 0) s.facing[i] = aim;
        s.reload[i].seconds = s.reload[i].seconds > chunk->dt ? s.reload[i].seconds - chunk->dt : 0;
        if (!s.controls[i].fire || s.reload[i].seconds > 0) continue;
        s.reload[i].seconds = s.weapon[i].interval;
        const tw_input_lag *lag = s.owner ? TW_TRY_GET(chunk->world, s.owner[i].player, tw_input_lag) : NULL;
        Bullet bullet = {s.entities[i], s.weapon[i].damage, BULLET_SECONDS, lag ? lag->ticks : 0};
        fire(chunk->commands, prefab, bullet, s.position[i], s.facing[i], s.weapon[i]);
    }
}

/* Among the bodies near a bullet: an enemy along the path from `at - sweep` to `at + sweep`, or null. Outposts are
 * large enough to count wherever the search finds them. */
static tw_entity find_struck(tw_world *world, const tw_spatial_hit *near, uint32_t count, Vector at, Vector sweep,
                             Color own) {
    Vector side = leftward(direction(sweep));
    float reach = SHIP_RADIUS + length(sweep);
    for (uint32_t i = 0; i < count && i < MAX_TOUCHING; i++) {
        const Team *team = TW_TRY_GET(world, near[i].entity, Team);
        if (!team || team->color == own) continue;
        bool in_path = near[i].distance_squared <= reach * reach &&
                       fabsf(dot(subtract(place_of(near[i]), at), side)) <= SHIP_RADIUS;
        if (in_path || TW_HAS(world, near[i].entity, Outpost)) return near[i].entity;
    }
    return TW_NULL_ENTITY;
}

/* A bot's bullet searches only every third tick, and then along three ticks of its path. A player's searches in every
 * tick, as their page does, and among the ships where that page drew them. */
TW_QUERY(Flying, (write, Bullet, bullet), (read, Position, position), (read, Velocity, velocity), (read, Team, team),
         (lookup, tw_spatial_grid), (lookup, tw_rewind_record), (lookup, Team));

static void strike(tw_chunk *chunk) {
    Flying f = Flying_view(chunk);
    const Grids *grid = grids(chunk->world);
    TW_EACH(chunk, i) {
        f.bullet[i].seconds -= chunk->dt;
        bool lags = f.bullet[i].lag > 0;
        if (!lags && !is_turn_of(chunk, i, TICKS_BETWEEN_STRIKES)) continue;
        Vector sweep = scale(f.velocity[i], chunk->dt * (lags ? 1 : TICKS_BETWEEN_STRIKES) / 2);
        tw_vec3 at = point(f.position[i]);
        tw_spatial_hit near[MAX_TOUCHING];
        double seen = (double)chunk->tick - f.bullet[i].lag;
        uint32_t count = lags ? tw_rewind_nearest(grid->past_bodies, seen, at, OUTPOST_RADIUS, near, MAX_TOUCHING)
                              : tw_spatial_radius(grid->bodies, at, SHIP_RADIUS + length(sweep), near, MAX_TOUCHING);
        tw_entity struck = find_struck(chunk->world, near, count, f.position[i], sweep, f.team->color);
        if (struck.id)
            TW_CMD_PUSH(chunk->commands, struck, Hit, {f.bullet[i].shooter, f.bullet[i].damage, f.team->color});
        if (struck.id || f.bullet[i].seconds <= 0) tw_cmd_destroy(chunk->commands, f.entities[i]);
    }
}

/* Only chunks in which something was hit. */
TW_QUERY(Struck, (changed_write, Hit, hits), (write, Health, health), (write, Attacker, attacker),
         (optional, Shield, shield));

static void damage(tw_chunk *chunk) {
    Struck s = Struck_view(chunk);
    chunk->unchanged = true;
    TW_EACH(chunk, i) {
        tw_buffer *hits = &s.hits[i].buffer;
        if (!hits->count) continue;
        bool shielded = s.shield && tw_chunk_is_enabled(chunk, i, &Shield_type);
        for (uint32_t h = 0; h < hits->count && !shielded && s.health[i].hp > 0; h++) {
            const Hit *hit = &TW_BUFFER_ITEMS(hits, Hit)[h];
            s.health[i].hp = s.health[i].hp > hit->damage ? s.health[i].hp - hit->damage : 0;
            s.health[i].calm = 0;
            s.attacker[i] = (Attacker){hit->shooter, hit->team};
        }
        tw_buffer_resize(chunk->world, &Hit_type, hits, 0);
        chunk->unchanged = false;
    }
}

TW_QUERY(Mending, (write, Health, health), (none, Wrecked));

static void mend(tw_chunk *chunk) {
    Mending m = Mending_view(chunk);
    TW_EACH(chunk, i) {
        Health *health = &m.health[i];
        health->calm += chunk->dt;
        if (health->calm > 4) health->hp = clamp(health->hp + health->max * chunk->dt / 8, 0, health->max);
    }
}

void weapons_setup(tw_world *world) {
    tw_write_group_add(world, &Weapon_type, &Golden_type);
    tw_system_add(world, &(tw_system_desc){.name = "Arm",
                                           .group = "Weapons",
                                           .query = &Armed_query,
                                           .each_chunk = arm,
                                           .parallel = true,
                                           .no_commands = true});
    tw_system_add(world, &(tw_system_desc){.name = "Gild",
                                           .group = "Weapons",
                                           .after = {"Arm"},
                                           .query = &Gilded_query,
                                           .each_chunk = gild,
                                           .parallel = true,
                                           .require_types = {&Golden_type}});
    tw_system_add(world, &(tw_system_desc){.name = "Shoot",
                                           .group = "Weapons",
                                           .after = {"Gild"},
                                           .query = &Shooters_query,
                                           .each_chunk = shoot,
                                           .parallel = true,
                                           .require_types = {&Arena_type}});
    tw_system_add(
        world,
        &(tw_system_desc){
            .name = "Strike", .group = "Weapons", .query = &Flying_query, .each_chunk = strike, .parallel = true});
    /* The hits count in the tick in which they land. */
    tw_system_add(world,
                  &(tw_system_desc){
                      .name = "Impacts", .group = "Weapons", .after = {"Shoot", "Strike"}, .kind = TW_SYSTEM_PLAYBACK});
    tw_system_add(world, &(tw_system_desc){.name = "Damage",
                                           .group = "Weapons",
                                           .after = {"Impacts"},
                                           .query = &Struck_query,
                                           .each_chunk = damage,
                                           .parallel = true,
                                           .no_commands = true});
    tw_system_add(world, &(tw_system_desc){.name = "Mend",
                                           .group = "Weapons",
                                           .after = {"Damage"},
                                           .every = 6,
                                           .query = &Mending_query,
                                           .each_chunk = mend,
                                           .parallel = true,
                                           .no_commands = true});
}

tw_entity weapons_bullet_prefab(tw_world *world, Color color) {
    static const char *const names[TEAMS] = {"coral-bullet", "azure-bullet", "mint-bullet", "violet-bullet"};
    tw_entity prefab = TW_SPAWN(world, TW_ZERO(tw_prefab), TW_ZERO(Position), TW_ZERO(Velocity), TW_ZERO(Bullet),
                                TW_WITH(Team, {color}));
    tw_entity_set_name(world, prefab, names[team_index(color)]);
    return prefab;
}
