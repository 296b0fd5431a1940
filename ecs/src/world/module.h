/* A world's module and its parameters. */
#pragma once

#include "state/world.h"

/* The parameter with that key, added if need be, and given `value` unless that is null. Null on error. */
tw_owned_parameter *tw_parameter_put(tw_world *world, const char *key, const char *value);

void tw_module_free(tw_world *world);
