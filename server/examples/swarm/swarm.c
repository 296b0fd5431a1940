/* A cloud of movers under seven light systems: the world to load the server with.
 *
 *   --set entities=N   how many (100,000)
 *   --set simd=0       plain kernels, even where the CPU has AVX2 */
#include "scene.h"

static void setup(tw_world *world) { swarm_add_systems(world, tw_parameter_integer(world, "simd", 1, 0, 1)); }

static void populate(tw_world *world) {
    swarm_add_entities(world, (uint32_t)tw_parameter_integer(world, "entities", 100000, 0, 100000000));
}

TW_MODULE(.name = "swarm", .setup = setup, .populate = populate);
