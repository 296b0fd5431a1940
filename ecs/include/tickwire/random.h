/* Random numbers that are the same on every run, with any number of workers. Not for secrets. */
#pragma once

#include <tickwire/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A sequence (SplitMix64). It is a plain value: keep it in a local variable. */
typedef struct tw_random {
    uint64_t state;
} tw_random;

/* The sequence for the world's seed, this tick, the running system and an entity, which may be null. Asking again
 * with all four the same starts the same sequence again. Jobs may call it. */
TW_API tw_random tw_random_for(const tw_world *world, tw_entity entity);

static inline uint64_t tw_random_next(tw_random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

/* From 0 to bound - 1. */
static inline uint32_t tw_random_below(tw_random *random, uint32_t bound) {
    return (uint32_t)((tw_random_next(random) >> 32) * bound >> 32);
}

/* From `low` to `high`. */
static inline float tw_random_between(tw_random *random, float low, float high) {
    return low + (high - low) * ((float)(tw_random_next(random) >> 40) / (float)(1 << 24));
}

#ifdef __cplusplus
}
#endif
