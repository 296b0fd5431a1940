/* A hash of a few rows of a world, cheap enough for every tick of any. World files hold it, so it must never change. */
#pragma once

#include <tickwire/base.h>

uint64_t tw_world_sample(tw_world *world);

/* Whether the whole world can be hashed after every tick instead. */
bool tw_world_is_small(const tw_world *world);
