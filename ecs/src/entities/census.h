/* Which entities there were at one moment, so that those made since can be taken back. */
#pragma once

#include "storage/storage.h"

typedef struct tw_census {
    tw_entity_record *records; /* On the world's heap; the caller frees them. */
    uint32_t count;
} tw_census;

tw_error tw_census_take(tw_world *world, tw_census *census);

/* Destroys the entities that it does not list, outright: no remnant stays, and no linked group is followed. */
void tw_census_destroy_newcomers(tw_world *world, const tw_census *census);
