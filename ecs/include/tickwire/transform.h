/* Transforms. The system "Transform" works out LocalToWorld from LocalTransform, down the hierarchy, for entities that
 * have both, and only below what changed.
 *
 * It filters write groups: after tw_write_group_add(world, &tw_local_to_world_type, &Orbit_type) it leaves entities
 * with Orbit to the game, and their children follow whatever the game writes. */
#pragma once

#include <tickwire/geometry.h>
#include <tickwire/hierarchy.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Relative to the parent; or to the world, if there is none or it has no LocalToWorld. */
typedef struct tw_local_transform {
    tw_vec3 position;
    tw_quat rotation;
    float scale; /* 1 for the natural size. */
} tw_local_transform;
TW_TYPE_NAMED(tw_local_transform, "LocalTransform", TW_KIND_DATA, 0, (position, tw_vec3), (rotation, tw_quat), (scale));

/* Optional: stretches the entity along its own axes, on top of `scale`. Its children are stretched with it. */
typedef tw_vec3 tw_local_axis_scale;
TW_TYPE_NAMED(tw_local_axis_scale, "LocalAxisScale", TW_KIND_DATA, 0, (x), (y), (z));

/* The columns of an affine matrix: the entity's axes and its origin, in the world. */
typedef struct tw_local_to_world {
    tw_vec3 x_axis, y_axis, z_axis;
    tw_vec3 position;
} tw_local_to_world;
TW_TYPE_NAMED(tw_local_to_world, "LocalToWorld", TW_KIND_DATA, 0, (x_axis, tw_vec3), (y_axis, tw_vec3),
              (z_axis, tw_vec3), (position, tw_vec3));

/* Adds the system to a group (null: TW_SIMULATION), after "Hierarchy", which it adds there too if the world lacks it.
 */
TW_API tw_error tw_transform_add(tw_world *world, const char *group);

/* The rotation by an angle about an axis, counter-clockwise as seen from the axis's tip. */
TW_API tw_quat tw_quat_from_axis(tw_vec3 axis, float radians);

/* Where a point in the entity's own space is in the world. */
TW_API tw_vec3 tw_transform_point(const tw_local_to_world *matrix, tw_vec3 point);

/* The matrix that leads from the world to the entity's own space. False, with `inverse` left alone, if there is none,
 * as when a scale is 0. The two may be the same. */
TW_API bool tw_transform_invert(const tw_local_to_world *matrix, tw_local_to_world *inverse);

#ifdef __cplusplus
}
#endif
