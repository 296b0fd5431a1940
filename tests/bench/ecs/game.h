/* The `game` rows: entities with four components reach 32 archetypes by gaining tags, under 50 small systems. */
#pragma once

#include "workload.h"

enum {
    GAME_COMPONENTS = 4,
    GAME_TAGS = 5,
    GAME_ARCHETYPES = 1 << GAME_TAGS,
    GAME_SYSTEMS = 50,
    GAME_CHURN_TICKS = 5000, /* That run before `game_churn` is timed. */
};

typedef struct Triple {
    float x, y, z;
} Triple;

/* A third of the systems take every entity, a third those with one tag, and a third those without it. */
typedef enum game_filter { GAME_EVERYONE, GAME_TAGGED, GAME_UNTAGGED } game_filter;

#define GAME_WRITTEN(system) ((system) % GAME_COMPONENTS)
#define GAME_READ(system) (((system) + 1 + (system) / GAME_COMPONENTS % 3) % GAME_COMPONENTS)
#define GAME_FILTER(system) ((system) % 3)
#define GAME_TAG(system) ((system) % GAME_TAGS)

static inline Triple game_value(size_t entity, size_t component) {
    Triple value = {(float)(entity & 1023), (float)(component + 1), (float)(entity % 7 * component)};
    return value;
}

/* A bit for each tag that the entity gains. */
static inline uint32_t game_tags(size_t entity) { return (uint32_t)(scramble(entity + 1) % GAME_ARCHETYPES); }

/* Every system's kernel. It keeps values bounded, however many ticks run. */
static inline void game_blend(Triple *written, const Triple *read) {
    written->x += (read->x - written->x) * (STEP / 64);
    written->y += (read->y - written->y) * (STEP / 64);
    written->z += (read->z - written->z) * (STEP / 64);
}

/* In `game_churn` each entity has a number, by which it meets its fate in each tick. */
typedef struct Number {
    uint32_t value;
} Number;

/* Below GAME_TAGS, the tag that it gains or loses: 2% do. Another 1% are replaced by a new one of the same number. */
enum { GAME_REPLACED = GAME_TAGS, GAME_SPARED };

static inline uint32_t game_fate(Number number, uint64_t tick) {
    uint64_t roll = scramble(tick << 32 | number.value) >> 32;
    uint64_t percent = roll * 100 >> 32;
    return percent < 2 ? (uint32_t)(roll % GAME_TAGS) : percent == 2 ? (uint32_t)GAME_REPLACED : (uint32_t)GAME_SPARED;
}
