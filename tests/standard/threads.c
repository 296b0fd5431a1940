/* Parallel jobs that search a grid of children which Transform carries: one world, however many workers. */
#include <stdio.h>
#include <tickwire/spatial.h>
#include <tickwire/tickwire.h>
#include <tickwire/transform.h>

typedef struct {
    tw_entity nearest;
    uint32_t seen;
} Neighbours;
TW_COMPONENT(Neighbours, (nearest), (seen));

TW_QUERY(Wanderers, (write, tw_local_transform, local));

static void wander(tw_chunk *chunk) {
    Wanderers w = Wanderers_view(chunk);
    TW_EACH(chunk, i) {
        tw_random random = tw_random_for(chunk->world, w.entities[i]);
        w.local[i].position.x += tw_random_between(&random, -9, 9);
        w.local[i].position.y += tw_random_between(&random, -9, 9);
        if (tw_random_below(&random, 500) == 0) tw_cmd_destroy(chunk->commands, w.entities[i]);
    }
}

TW_QUERY(Lookouts, (write, Neighbours, neighbours), (read, tw_local_to_world, matrix), (lookup, tw_spatial_grid));

static void look(tw_chunk *chunk) {
    Lookouts l = Lookouts_view(chunk);
    TW_EACH(chunk, i) {
        tw_spatial_hit hits[2];
        tw_vec3 at = l.matrix[i].position;
        l.neighbours[i].seen += tw_spatial_radius(chunk->context, at, 4, NULL, 0);
        if (tw_spatial_nearest(chunk->context, at, 20, NULL, NULL, hits, 2) == 2)
            l.neighbours[i].nearest = hits[1].entity;
    }
}

/* 0 if anything went wrong. */
static uint64_t run(uint32_t workers) {
    tw_world *world =
        tw_world_create(&(tw_world_desc){.workers = workers, .disabled_optimizations = TW_OPTIMIZE_INLINE_JOBS});
    tw_system_add(world,
                  &(tw_system_desc){"Wander", .query = &Wanderers_query, .each_chunk = wander, .parallel = true});
    tw_transform_add(world, NULL);
    tw_spatial *grid =
        tw_spatial_add(world, &(tw_spatial_desc){&tw_local_to_world_type, "position.x", "position.y", .cell_size = 4});
    tw_system_add(world, &(tw_system_desc){"Look", .query = &Lookouts_query, .each_chunk = look, .parallel = true,
                                           .context = grid, .after = {"Spatial"}});
    tw_entity entities[1500];
    for (int i = 0; i < 1500; i++) {
        entities[i] = TW_SPAWN(world, TW_WITH(tw_local_transform, {{(float)(i % 40), (float)(i % 37)}, .scale = 1}),
                               TW_ZERO(tw_local_to_world), TW_ZERO(Neighbours),
                               TW_WITH(tw_parent, {i >= 300 ? entities[i / 2] : TW_NULL_ENTITY}));
    }
    for (int tick = 0; tick < 20; tick++) tw_world_tick(world);
    uint64_t hash = tw_world_last_error(world).error ? 0 : tw_world_hash(world);
    tw_world_destroy(world);
    return hash;
}

int main(void) {
    uint64_t expected = run(1);
    if (expected && run(2) == expected && run(5) == expected) return 0;
    fputs("the world depends on the number of workers\n", stderr);
    return 1;
}
