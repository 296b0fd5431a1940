/* Four teams of ships fight over outposts. Bots fill the teams, and people join them from a browser (page/).
 *
 *   --set bots=N   how many (120). The arena grows with them, so the fighting stays as thick.
 *
 * This file lays out the tick and the map. components.h has the state, and each other file one part of the rules. */
#include "arena.h"

#include <tickwire/play.h>

#define OUTPOST_SPACING 950.0f

static uint32_t bot_count(tw_world *world) { return (uint32_t)tw_parameter_integer(world, "bots", 120, 0, 1000000); }

/* The outposts stand in a square, with about 13 bots to each. */
static int outposts_across(tw_world *world) {
    int across = 2;
    while ((uint32_t)(across * across) * 14 < bot_count(world)) across++;
    return across;
}

static float extent(tw_world *world) { return (float)outposts_across(world) * OUTPOST_SPACING / 2; }

static void setup(tw_world *world) {
    static const char *const stages[] = {"Motion", "Sensing", "Weapons", "Ships", "Outposts", "Pickups", "Bots"};
    for (size_t i = 0; i < sizeof stages / sizeof *stages; i++) {
        tw_system_add(
            world, &(tw_system_desc){.name = stages[i], .kind = TW_SYSTEM_GROUP, .after = {i ? stages[i - 1] : NULL}});
    }
    motion_setup(world);
    sensing_setup(world);
    weapons_setup(world);
    ships_setup(world);
    outposts_setup(world);
    pickups_setup(world);
    bots_setup(world);
    match_setup(world);
    players_setup(world, extent(world));
}

/* An outpost in the middle of each square of the map, gold where four squares meet, and repair kits in between. */
static void lay_out_map(tw_world *world, int across, tw_random *random) {
    for (int row = 0; row < across; row++) {
        for (int column = 0; column < across; column++) {
            Vector corner =
                scale((Vector){(float)(2 * column - across), (float)(2 * row - across)}, OUTPOST_SPACING / 2);
            Vector middle = add(corner, (Vector){OUTPOST_SPACING / 2, OUTPOST_SPACING / 2});
            outposts_build(world, scatter(random, middle, 120), (Color)((2 * row + column) % TEAMS));
            if (row && column) pickups_place(world, corner, Gold);
            if (row) pickups_place(world, (Vector){middle.x, corner.y}, Repair);
            if (column) pickups_place(world, (Vector){corner.x, middle.y}, Repair);
        }
    }
}

static void populate(tw_world *world) {
    Arena arena = {.extent = extent(world), .ship = ships_prefab(world)};
    arena.outpost = outposts_prefab(world);
    for (int team = 0; team < TEAMS; team++) arena.bullets[team] = weapons_bullet_prefab(world, (Color)team);
    tw_entity_set_name(world, TW_SPAWN(world, TW_WITH(Arena, arena), TW_ZERO(tw_always_visible)), "arena");
    if (!TW_SINGLETON(world, Arena)) return;

    tw_random random = tw_random_for(world, TW_NULL_ENTITY);
    match_begin(world);
    lay_out_map(world, outposts_across(world), &random);
    bots_launch(world, bot_count(world), &random);
}

TW_MODULE(.name = "arena", .setup = setup, .populate = populate, .context_size = sizeof(Grids));
