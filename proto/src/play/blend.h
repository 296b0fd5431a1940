/* What interpolation and prediction share. */
#pragma once

#include <tickwire/play_wire.h>

/* A change of an angle, less any whole turns: from -turn / 2 up to turn / 2. With a `turn` of 0, the change itself. */
double tw_shortest_way(double change, double turn);
