/* The costly tier of asserts. */
#pragma once

#include "state/world.h"

/* Aborts unless tw_world_validate would succeed. No job may be running. Call it under `if (TW_VALIDATING)`. */
void tw_world_assert_valid(const tw_world *world);
