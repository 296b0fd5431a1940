/* Gold and repair kits. One that is taken is switched off where it lies, and comes back after a while. */
#include "arena.h"

#define REACH 34.0f
#define GOLDEN_SECONDS 10.0f

enum { TICKS_BETWEEN_CHECKS = 3 };

static bool is_ship(void *world, tw_entity entity) { return TW_HAS(world, entity, Pilot); }

TW_QUERY(Lying, (read, Pickup, pickup), (read, Position, position), (lookup, tw_spatial_grid), (lookup, Health));

static void collect(tw_chunk *chunk) {
    Lying l = Lying_view(chunk);
    tw_world *world = chunk->world;
    TW_EACH(chunk, i) {
        if (!is_turn_of(chunk, i, TICKS_BETWEEN_CHECKS)) continue;
        tw_spatial_hit ship;
        if (!tw_spatial_nearest(grids(world)->bodies, point(l.position[i]), REACH, is_ship, world, &ship, 1)) continue;
        const Health *health = TW_TRY_GET(world, ship.entity, Health);
        bool gold = l.pickup[i].prize == Gold;
        if (!health || health->hp <= 0 || (!gold && health->hp >= health->max)) continue;

        TW_CMD_SET(chunk->commands, ship.entity, Health, {health->max, health->max, health->calm});
        if (gold) TW_CMD_ADD(chunk->commands, ship.entity, Golden, {GOLDEN_SECONDS});
        TW_CMD_SET(chunk->commands, l.entities[i], Restock, {gold ? 15 : 8});
        tw_cmd_enable(chunk->commands, l.entities[i], &Pickup_type, false);
    }
}

TW_QUERY(Taken, (write, Restock, restock), (disabled, Pickup));

static void restock(tw_chunk *chunk) {
    Taken t = Taken_view(chunk);
    TW_EACH(chunk, i) {
        t.restock[i].seconds -= chunk->dt;
        if (t.restock[i].seconds <= 0) tw_cmd_enable(chunk->commands, t.entities[i], &Pickup_type, true);
    }
}

void pickups_setup(tw_world *world) {
    tw_system_add(
        world,
        &(tw_system_desc){
            .name = "Collect", .group = "Pickups", .query = &Lying_query, .each_chunk = collect, .parallel = true});
    tw_system_add(world, &(tw_system_desc){.name = "Restock",
                                           .group = "Pickups",
                                           .every = 15,
                                           .query = &Taken_query,
                                           .each_chunk = restock,
                                           .parallel = true});
}

void pickups_place(tw_world *world, Vector at, Prize prize) {
    TW_SPAWN(world, TW_WITH(Position, at), TW_WITH(Pickup, {prize}), TW_ZERO(Restock));
}
