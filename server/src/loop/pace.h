/* A stage's loop: ticks against absolute deadlines, with requests and streams at the safe points between them. */
#pragma once

#include "loop/stage.h"

/* Loops until tw_stage_quit. */
void tw_stage_run(tw_stage *stage);

/* One turn for a host that keeps time itself: a safe point, and a tick unless paused. False after tw_stage_quit. */
bool tw_stage_turn(tw_stage *stage);

/* Ends the loop within 100 ms; tw_stage_wake makes that at once. Any thread, or a signal handler. */
void tw_stage_quit(tw_stage *stage);

/* Tells the heartbeat that the stage is alive. Long work on the live stage's thread calls it now and then. */
void tw_stage_beat(tw_stage *stage);

/* Both answer any frame.step that is under way. `client` is the session that asked, or 0. */
void tw_stage_pause(tw_stage *stage, uint32_t client);
void tw_stage_resume(tw_stage *stage, uint32_t client);

void tw_stage_set_speed(tw_stage *stage, double speed);

/* For a world that nobody is looking at: tw_stage_run then wakes only a few times a second, unless it is woken, and
 * runs the ticks that are due in one go. Waking costs a small world far more than a tick does. */
void tw_stage_doze(tw_stage *stage, bool dozes);

/* Pauses, runs that many ticks, and answers the call with the stage's description. Other requests are served between
 * the ticks of a long run. */
void tw_stage_step_ticks(tw_stage *stage, tw_call *call, uint64_t ticks);
