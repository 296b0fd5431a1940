/* The two spatial grids, and the questions that bots and turrets ask of them. */
#include "arena.h"

typedef struct {
    tw_world *world;
    Color color;
    bool same; /* Looks for that colour; otherwise for any other. */
    Prize prize;
} Wish;

static bool is_wanted_team(void *context, tw_entity entity) {
    const Wish *wish = context;
    const Team *team = TW_TRY_GET(wish->world, entity, Team);
    return team && (team->color == wish->color) == wish->same;
}

static bool is_wanted_prize(void *context, tw_entity entity) {
    const Wish *wish = context;
    const Pickup *pickup = TW_TRY_GET(wish->world, entity, Pickup);
    return pickup && pickup->prize == wish->prize;
}

static tw_spatial_hit nearest(const tw_spatial *grid, Vector from, float range, tw_spatial_accept *accept, Wish wish) {
    tw_spatial_hit hit;
    return tw_spatial_nearest(grid, point(from), range, accept, &wish, &hit, 1) ? hit : (tw_spatial_hit){{0}};
}

Sighting sensing_enemy(tw_world *world, Vector from, float range, Color own) {
    tw_spatial_hit hit = nearest(grids(world)->bodies, from, range, is_wanted_team, (Wish){world, .color = own});
    const Velocity *velocity = TW_TRY_GET(world, hit.entity, Velocity);
    return (Sighting){hit.entity, place_of(hit), velocity ? *velocity : (Vector){0, 0}};
}

tw_spatial_hit sensing_outpost(tw_world *world, Vector from, float range, Color own, bool friendly) {
    return nearest(grids(world)->landmarks, from, range, is_wanted_team, (Wish){world, .color = own, .same = friendly});
}

tw_spatial_hit sensing_pickup(tw_world *world, Vector from, float range, Prize prize) {
    return nearest(grids(world)->landmarks, from, range, is_wanted_prize, (Wish){world, .prize = prize});
}

TW_QUERY(Bodies, (all, Health), (none, Wrecked));
TW_QUERY(Landmarks, (any, Outpost), (any, Pickup));

void sensing_setup(tw_world *world) {
    Grids *context = tw_module_context(world);
    context->bodies = tw_spatial_add(
        world,
        &(tw_spatial_desc){
            .name = "BodyGrid", .group = "Sensing", .type = &Position_type, .filter = &Bodies_query, .cell_size = 192});
    context->landmarks = tw_spatial_add(world, &(tw_spatial_desc){.name = "LandmarkGrid",
                                                                  .group = "Sensing",
                                                                  .type = &Position_type,
                                                                  .filter = &Landmarks_query,
                                                                  .cell_size = 960,
                                                                  .marker = &LandmarkGrid_type});
}

void sensing_setup_past(tw_world *world) {
    Grids *context = tw_module_context(world);
    context->past_bodies = tw_rewind_add(
        world, &(tw_rewind_desc){.components = {&Position_type}, .filter = &Bodies_query, .cell_size = 96});
}
