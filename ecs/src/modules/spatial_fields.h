/* Reads a spatial grid's coordinates from whichever fields hold them. */
#pragma once

#include <tickwire/type.h>

typedef struct tw_axis {
    tw_field_kind kind; /* TW_FIELD_NESTED for an axis that is not used, and reads as 0. */
    uint32_t offset;
} tw_axis;

/* Finds the number at a path such as "body.at[1]" in a registered type. */
tw_error tw_axis_resolve(tw_world *world, const tw_type *type, const char *path, tw_axis *axis);

/* Reads it from each of `count` values of `size` bytes. */
void tw_axis_read(tw_axis axis, const void *values, uint32_t size, int count, float *out);
