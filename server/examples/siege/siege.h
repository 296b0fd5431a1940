/* Two teams shoot each other's walls off their cliffs. Lengths are in metres, and y points up. */
#pragma once

#include <tickwire/tickwire.h>

#define CHASM 20.0f /* From the middle to either cliff. */

typedef struct {
    float x, y, angle;
    float vx, vy, spin;
} Body;
TW_COMPONENT(Body, (x), (y), (angle), (vx), (vy), (spin));

/* A box or a ball, one metre across. Physics reads it as the body appears. */
typedef struct {
    float mass;
    bool round;
} Shape;
TW_COMPONENT(Shape, (mass), (round));

typedef struct {
    float width; /* Of each cliff's top. */
} Cliffs;
TW_COMPONENT(Cliffs, (width));

void physics_setup(tw_world *world);
