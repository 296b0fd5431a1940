/* Answers that need ticks to be watched as they run. */
#pragma once

#include "loop/stage.h"

/* Shows a task its ticks, with its probes on. Those of a running world are its next. A paused world stays as it is:
 * the task sees the ticks that would come, in a copy, or within a tick, the world as far as it has run. */
void tw_probe_ticks(const tw_tick_task *task);
