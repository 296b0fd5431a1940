/* Runs a stage's systems, a tick or a step at a time, with its hooks and breakpoints and with no regard to the clock.
 * A tick runs whole unless a breakpoint or a hook needs to see each step. */
#pragma once

#include "loop/stage.h"

/* Runs one tick, or the rest of one. False if a breakpoint or an error paused the stage, be the tick complete or not.
 */
bool tw_stage_tick(tw_stage *stage);

/* Begins a tick unless one is under way, and runs the hooks that come before its next step. False if there is no step
 * to take: the tick had none and is over, or the systems cannot be ordered. */
bool tw_stage_begin_tick(tw_stage *stage);

/* Takes one step, beginning a tick if need be, and returns what ran; NULL if the tick had no step left. */
tw_system *tw_stage_step(tw_stage *stage);

/* Has the tick that is under way, or else the next, run step by step; or record what these probes (of tw_probe) ask
 * for. */
void tw_stage_go_stepwise(tw_stage *stage);
void tw_stage_probe(tw_stage *stage, unsigned probes);

/* Holds a task's call until its ticks have passed, or the stage pauses. */
void tw_stage_add_task(tw_stage *stage, const tw_tick_task *task);

/* The observer that makes a world record what these probes (of tw_probe) ask for. */
tw_observer tw_probes_observer(const tw_world *world, unsigned probes);
