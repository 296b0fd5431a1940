/* The data and the kernels that every contender runs, so that only storage and scheduling differ.
 * The components and the seven systems are those of the swarm example. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "swarm/scene.h"

typedef struct {
    float x, y, z;
} Extra;

#define HZ 64
#define STEP (1.0f / HZ)
#define FRAGMENT_TAGS 14 /* Archetype n has the tags that are the bits of n. */
#define CHANGED_ONE_IN 100
#define DEFERRED_ONE_IN 10

static inline uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

/* The starting values of entity number i. */
static inline Position position_of(size_t i) {
    Position p = {(float)(i & 1023), (float)(i >> 10), 1};
    return p;
}
static inline Velocity velocity_of(size_t i) {
    Velocity v = {(float)(i % 7), 1, (float)(i % 3)};
    return v;
}

/* The entity that the nth of a round's writes goes to. Both patterns name each entity at most once a round. */
static inline size_t changed_index(size_t nth, size_t round, size_t entities, bool scattered) {
    if (scattered) return nth * CHANGED_ONE_IN + scramble(nth + round * entities) % CHANGED_ONE_IN;
    return round % CHANGED_ONE_IN * (entities / CHANGED_ONE_IN) + nth;
}

static inline void move(Position *p, const Velocity *v) { swarm_move(p, v, 1, STEP); }

static inline void wave(Position *p, const Velocity *v) {
    p->z = sinf(p->x * STEP) + sinf(p->y * STEP) + sinf(p->z) + sinf(v->x);
}

/* A value's part in a result. Parts are added up, so the order of entities does not matter. */
static inline uint64_t digest(const void *value, size_t size) {
    uint64_t sum = size;
    for (size_t offset = 0; offset < size; offset += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)value + offset, sizeof word);
        sum = scramble(sum + word);
    }
    return sum;
}
