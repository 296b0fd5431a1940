/* The data and the kernels that every contender runs, so that only storage and scheduling differ. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Position {
    float x, y, z;
} Position;
typedef struct Velocity {
    float x, y, z;
} Velocity;
typedef struct Extra {
    float x, y, z;
} Extra;
typedef struct Wander {
    uint32_t state, steps;
    float x, y;
} Wander;
typedef struct Health {
    int32_t points, most;
} Health;
typedef struct Stats {
    int32_t attack, defence;
} Stats;
typedef struct Sprite {
    int32_t frame, cell;
} Sprite;

#define STEP (1.0f / 64)
#define FRAGMENT_TAGS 14 /* Archetype n has the tags that are the bits of n. */
#define CHANGED_ONE_IN 100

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
static inline Wander wander_of(size_t i) {
    Wander w = {(uint32_t)scramble(i + 1) | 1, 0, 0, 0};
    return w;
}
static inline Health health_of(size_t i) {
    Health h = {(int32_t)(i % 100), 100};
    return h;
}
static inline Stats stats_of(size_t i) {
    Stats s = {(int32_t)(i % 11), (int32_t)(i % 5)};
    return s;
}
static inline bool wanders(size_t i) { return i & 1; }
static inline bool fights(size_t i) { return i & 2; }

/* The entity that the nth of a round's writes goes to. Both patterns name each entity at most once a round. */
static inline size_t changed_index(size_t nth, size_t round, size_t entities, bool scattered) {
    if (scattered) return nth * CHANGED_ONE_IN + scramble(nth + round * entities) % CHANGED_ONE_IN;
    return round % CHANGED_ONE_IN * (entities / CHANGED_ONE_IN) + nth;
}

static inline void move(Position *p, const Velocity *v) {
    p->x += v->x * STEP;
    p->y += v->y * STEP;
    p->z += v->z * STEP;
}

static inline void wander(Wander *w) {
    uint32_t state = w->state;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    w->state = state;
    w->steps++;
    w->x = (float)(int32_t)(state & 255) - 128;
    w->y = (float)(int32_t)(state >> 8 & 255) - 128;
}

static inline void steer(Velocity *v, const Position *p, const Wander *w) {
    v->x = (w->x - p->x) * 0.125f;
    v->y = (w->y - p->y) * 0.125f;
}

static inline void regenerate(Health *h) { h->points += h->points < h->most; }

static inline void damage(Health *h, const Stats *s) {
    int32_t points = h->points - (s->attack > s->defence ? s->attack - s->defence : 0);
    h->points = points > 0 ? points : h->most;
}

static inline void pick_frame(Sprite *s, const Health *h) { s->frame = (h->points > 25) + (h->points > 75); }

static inline void pick_cell(Sprite *s, const Position *p) {
    s->cell = (int32_t)(p->x * 0.0625f) + (int32_t)(p->y * 0.0625f) * 1024;
}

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
