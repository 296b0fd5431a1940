/* The vectors and rotations of transform.h and spatial.h. A 2D game leaves z at 0. */
#pragma once

#include <tickwire/declare.h>

typedef struct tw_vec3 {
    float x, y, z;
} tw_vec3;
TW_STRUCT(tw_vec3, (x), (y), (z));

/* A quaternion. Its length does not matter, and all zero means no rotation. */
typedef struct tw_quat {
    float x, y, z, w;
} tw_quat;
TW_STRUCT(tw_quat, (x), (y), (z), (w));
