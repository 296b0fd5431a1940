/* A copy of the kept history as one recording, with few keyframes. Any thread. */
#pragma once

#include "history/timeline.h"

/* Fills a recording that has no segments from the timeline's segments `first` to `last`. The timeline moves on
 * meanwhile: what it drops is left out, with all that came before. False if nothing is left, or memory ran out. */
bool tw_timeline_excerpt(tw_timeline *timeline, uint64_t first, uint64_t last, tw_recording *recording);
