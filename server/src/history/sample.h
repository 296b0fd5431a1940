/* A hash of a few rows of a world, cheap enough for every tick of any. World files hold it, so it must never change. */
#pragma once

#include <tickwire/base.h>

uint64_t tw_world_sample(tw_world *world);
