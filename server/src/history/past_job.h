/* What a method needs of the past world in whose process it runs. */
#pragma once

#include "history/child_job.h"

/* Serves history.resume: finishes the tick under way, and sends the world to the server. */
void tw_past_resume(tw_call *call);
