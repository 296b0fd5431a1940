/* One world's breakpoints, and the stop that the first of them to fire leaves behind. Whoever runs the world calls the
 * checks; this runs nothing itself. */
#pragma once

#include <tickwire/value.h>

#include "base/problem.h"
#include "stepping/command_log.h"

#define TW_MAX_BREAKPOINTS 64
#define TW_MAX_CONDITIONS 8 /* Those with `where` or `nan`, each of which copies the columns that it tests. */

typedef struct tw_breakpoints tw_breakpoints;

/* NULL when out of memory. Destroy it before its world. */
tw_breakpoints *tw_breakpoints_create(tw_world *world);
void tw_breakpoints_destroy(tw_breakpoints *breakpoints);

/* Adds the one that `params` gives, and describes it in the map `result`. */
bool tw_breakpoints_add(tw_breakpoints *breakpoints, tw_problem *problem, const tw_value *params, tw_value *result);
bool tw_breakpoints_remove(tw_breakpoints *breakpoints, uint64_t id);
void tw_breakpoints_describe(const tw_breakpoints *breakpoints, tw_value *list);

/* Moves them to another world, by name. Returns how many no longer made sense, and were removed. */
uint32_t tw_breakpoints_move(tw_breakpoints *breakpoints, tw_world *world);

/* Whether ticks must go step by step, with the four calls below. */
bool tw_breakpoints_need_steps(const tw_breakpoints *breakpoints);
/* `last` is the step before it in this tick, or NULL. */
void tw_breakpoints_check_next(tw_breakpoints *breakpoints, tw_system *next, tw_system *last);
void tw_breakpoints_prepare_step(tw_breakpoints *breakpoints);
void tw_breakpoints_check_command(tw_breakpoints *breakpoints, const tw_command_info *command);
void tw_breakpoints_check_step(tw_breakpoints *breakpoints, tw_system *ran, const tw_command_log *commands);

void tw_breakpoints_check_tick(tw_breakpoints *breakpoints, uint64_t tick);

/* A map of the shape Stop; NULL if none has fired since it was last cleared. */
const tw_value *tw_breakpoints_stop(const tw_breakpoints *breakpoints);
void tw_breakpoints_clear_stop(tw_breakpoints *breakpoints);
