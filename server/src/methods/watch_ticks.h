/* Answers that need ticks to be watched as they run. */
#pragma once

#include "loop/stage.h"

/* Shows an errand its ticks, with its probes on. Those of a running world are its next. A paused world stays as it is:
 * the errand sees the ticks that would come, in a copy, or within a tick, the world as far as it has run. */
void tw_watch_ticks(const tw_errand *errand);
