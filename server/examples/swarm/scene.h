/* The swarm as a scene that the example and the benchmarks share: seven systems over four archetypes. */
#pragma once

#include "kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

/* All that one entity starts with. Bit 0 of its archetype gives it Noise; bit 1 Health, Stats and Sprite. */
typedef struct {
    Position position;
    Velocity velocity;
    Noise noise;
    Health health;
    Stats stats;
} swarm_member;

enum { SWARM_NOISY = 1, SWARM_MORTAL = 2, SWARM_ARCHETYPES = 4 };

/* How many of `entities` have the archetype. */
uint32_t swarm_share(uint32_t entities, uint32_t archetype);

/* The nth entity of an archetype, which depends on nothing else. */
swarm_member swarm_member_at(uint64_t seed, uint32_t archetype, uint32_t index);

/* Adds Move, Shuffle, Steer, Regenerate, Damage, Animate and Locate. With `simd` they use AVX2 if the CPU has it, which
 * gives the same results to the bit. */
void swarm_add_systems(tw_world *world, bool simd);

/* Creates the entities, archetype by archetype, from the world's seed. */
tw_error swarm_add_entities(tw_world *world, uint32_t entities);

#ifdef __cplusplus
}
#endif
