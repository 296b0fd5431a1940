/* A spatial grid: which entities are near a point, without visiting them all.
 *
 * The grid copies positions from the chunks that changed since its last update, and answers from that copy. It has no
 * bounds. Results depend only on the positions and the ids, never on how the grid came to hold them. An entity whose
 * position is not finite is left out. */
#pragma once

#include <tickwire/geometry.h>
#include <tickwire/system.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tw_spatial tw_spatial;

/* Stands for the grid in declared access, and is on no entity. A system or a job that searches a grid declares
 * (lookup, tw_spatial_grid), and so waits for the grid's update. A job that searches without that logs an error. */
TW_TAG_NAMED(tw_spatial_grid, "SpatialGrid", 0);

typedef struct tw_spatial_desc {
    const tw_type *type; /* The data component that holds the position. */
    /* Its numeric fields, as paths such as "x", "position.x" or "at[0]". Default: "x", "y", and no third. */
    const char *x, *y, *z;
    float cell_size; /* Best near the radius of a common search. Default 16. */
    /* Narrows which entities are in the grid. Its terms only select: their flags are ignored. */
    const tw_query_desc *filter;

    /* For tw_spatial_add. */
    const char *name;      /* Of the system. Default "Spatial". */
    const char *group;     /* Of the system. */
    const tw_type *marker; /* A tag to use in place of tw_spatial_grid, so that two grids do not wait for each other. */
    /* Of the system. Unless these say otherwise, a grid on LocalToWorld runs after "Transform". */
    const char *before[TW_MAX_LIST];
    const char *after[TW_MAX_LIST];
} tw_spatial_desc;

/* An entity as the grid last saw it. */
typedef struct tw_spatial_hit {
    tw_entity entity;
    tw_vec3 position;
    float distance_squared; /* From the search's center; 0 for a box. */
} tw_spatial_hit;

/* Adds a grid with a system that updates it, as a job; null on error. It goes with its world.
 * Order the systems that search it after that one: what it holds before then is not part of a snapshot. */
TW_API tw_spatial *tw_spatial_add(tw_world *world, const tw_spatial_desc *desc);

/* A grid with no system, which changes nothing in the world; null on error. Its owner updates it on the main thread,
 * and destroys it before the world goes or is restored. */
TW_API tw_spatial *tw_spatial_create(tw_world *world, const tw_spatial_desc *desc);
TW_API tw_error tw_spatial_update(tw_spatial *grid);
TW_API void tw_spatial_destroy(tw_spatial *grid);

/* The searches. Any number of threads may make them at once, and they allocate nothing. Edges count as inside.
 * These two copy up to `capacity` hits, by cell and then by id, and return how many there are in all. They may write to
 * all of `hits`. */
TW_API uint32_t tw_spatial_radius(const tw_spatial *grid, tw_vec3 center, float radius, tw_spatial_hit *hits,
                                  uint32_t capacity);
TW_API uint32_t tw_spatial_box(const tw_spatial *grid, tw_vec3 low, tw_vec3 high, tw_spatial_hit *hits,
                               uint32_t capacity);

/* Says whether an entity counts. It is asked only about those that are near enough to matter, in no set order. */
typedef bool tw_spatial_accept(void *context, tw_entity entity);

/* Finds up to `capacity` entities within `radius`, which may be INFINITY: the nearest first, and ties by id. Returns
 * how many it found. `accept` may be null. */
TW_API uint32_t tw_spatial_nearest(const tw_spatial *grid, tw_vec3 center, float radius, tw_spatial_accept *accept,
                                   void *context, tw_spatial_hit *hits, uint32_t capacity);

#ifdef __cplusplus
}
#endif
