/* Arithmetic on Vector. */
#pragma once

#include "components.h"

#include <math.h>

static inline Vector add(Vector a, Vector b) { return (Vector){a.x + b.x, a.y + b.y}; }
static inline Vector subtract(Vector a, Vector b) { return (Vector){a.x - b.x, a.y - b.y}; }
static inline Vector scale(Vector v, float factor) { return (Vector){v.x * factor, v.y * factor}; }
static inline Vector leftward(Vector v) { return (Vector){-v.y, v.x}; }
static inline float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y; }
static inline float length(Vector v) { return sqrtf(dot(v, v)); }

/* Of length 1; or zero, for zero. */
static inline Vector direction(Vector v) {
    float size = length(v);
    return scale(v, size > 0 ? 1 / size : 0);
}

static inline float clamp(float value, float low, float high) {
    return value < low ? low : value > high ? high : value;
}

/* Anywhere in the square that reaches so far from the centre. */
static inline Vector scatter(tw_random *random, Vector center, float reach) {
    float x = tw_random_between(random, -reach, reach);
    float y = tw_random_between(random, -reach, reach);
    return add(center, (Vector){x, y});
}
