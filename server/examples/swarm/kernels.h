/* The swarm's components, and its seven kernels as loops over plain arrays. The benchmarks run these same loops without
 * an ECS. None of them branches, so compilers vectorise them all. */
#pragma once

#include <tickwire/tickwire.h>

#define SWARM_EXTENT 1000.0f /* The entities start within this distance of the origin, along each axis. */
#define SWARM_CELLS 64       /* Along each side of the grid. */

typedef struct {
    float x, y, z;
} Position;
TW_COMPONENT(Position, (x), (y), (z));

typedef struct {
    float x, y, z;
} Velocity;
TW_COMPONENT(Velocity, (x), (y), (z));

/* Four xorshift generators. */
typedef struct {
    uint32_t x, y, z, w;
} Noise;
TW_COMPONENT(Noise, (x), (y), (z), (w));

typedef struct {
    float hp, max;
} Health;
TW_COMPONENT(Health, (hp), (max));

typedef struct {
    float attack, defence;
} Stats;
TW_COMPONENT(Stats, (attack), (defence));

typedef struct {
    int32_t frame, cell;
} Sprite;
TW_COMPONENT(Sprite, (frame), (cell));

/* Inlined into each caller, and so compiled for that caller's instruction set. */
#define SWARM_KERNEL static inline __attribute__((always_inline))

/* NaN gives `low`, so the result is always safe to convert to an integer. */
SWARM_KERNEL float swarm_clamp(float value, float low, float high) {
    value = value > low ? value : low;
    return value < high ? value : high;
}

SWARM_KERNEL uint32_t swarm_xorshift(uint32_t bits) {
    bits ^= bits << 13;
    bits ^= bits >> 17;
    return bits ^ (bits << 5);
}

SWARM_KERNEL void swarm_move(Position *__restrict position, const Velocity *__restrict velocity, int count, float dt) {
    for (int i = 0; i < count; i++) {
        position[i].x += velocity[i].x * dt;
        position[i].y += velocity[i].y * dt;
        position[i].z += velocity[i].z * dt;
    }
}

SWARM_KERNEL void swarm_shuffle(Noise *__restrict noise, int count) {
    for (int i = 0; i < count; i++) {
        noise[i].x = swarm_xorshift(noise[i].x);
        noise[i].y = swarm_xorshift(noise[i].y);
        noise[i].z = swarm_xorshift(noise[i].z);
        noise[i].w = swarm_xorshift(noise[i].w);
    }
}

/* A spring towards the origin, and a random push. */
SWARM_KERNEL void swarm_steer(Velocity *__restrict velocity, const Position *__restrict position,
                              const Noise *__restrict noise, int count, float dt) {
    const float spring = 0.02f * dt;
    const float push = 20.0f / 2147483648.0f * dt;
    for (int i = 0; i < count; i++) {
        velocity[i].x += (float)(int32_t)noise[i].x * push - position[i].x * spring;
        velocity[i].y += (float)(int32_t)noise[i].y * push - position[i].y * spring;
        velocity[i].z += (float)(int32_t)noise[i].z * push - position[i].z * spring;
    }
}

SWARM_KERNEL void swarm_regenerate(Health *__restrict health, int count, float dt) {
    for (int i = 0; i < count; i++) {
        float hp = health[i].hp + 4.0f * dt;
        float max = health[i].max;
        health[i].hp = hp < max ? hp : max;
        health[i].max = max; /* Storing whole rows is what lets the loop vectorise well. */
    }
}

/* Whoever runs out of health starts again. */
SWARM_KERNEL void swarm_damage(Health *__restrict health, const Stats *__restrict stats, int count, float dt) {
    for (int i = 0; i < count; i++) {
        float hp = health[i].hp - (stats[i].attack - stats[i].defence) * dt;
        float max = health[i].max;
        health[i].hp = hp > 0 ? hp : max;
        health[i].max = max;
    }
}

SWARM_KERNEL void swarm_animate(Sprite *__restrict sprite, const Health *__restrict health, int count) {
    for (int i = 0; i < count; i++) {
        float hp = health[i].hp;
        float max = health[i].max;
        Sprite next = {(hp < max * 0.25f) + (hp < max * 0.5f) + (hp < max * 0.75f), sprite[i].cell};
        sprite[i].frame = next.frame;
        sprite[i].cell = next.cell;
    }
}

SWARM_KERNEL void swarm_locate(Sprite *__restrict sprite, const Position *__restrict position, int count) {
    const float scale = SWARM_CELLS / (2 * SWARM_EXTENT);
    for (int i = 0; i < count; i++) {
        int32_t column = (int32_t)swarm_clamp((position[i].x + SWARM_EXTENT) * scale, 0, SWARM_CELLS - 1);
        int32_t row = (int32_t)swarm_clamp((position[i].y + SWARM_EXTENT) * scale, 0, SWARM_CELLS - 1);
        sprite[i].cell = row * SWARM_CELLS + column;
    }
}
