/* The order of the systems. */
#pragma once

#include "state/system.h"

/* Orders the systems if any was added since they last were. */
tw_error tw_schedule_order(tw_world *world);

/* Where a system stands among its siblings before any constraint counts. Constraints hold within one rank. */
uint32_t tw_system_rank(const tw_system *system);

/* Sets the world's rules, on which the order depends. Between ticks. */
void tw_schedule_set_rules(tw_world *world, tw_rules_edition rules);
