/* A server's life under Agones: joins the sidecar's client to the live stage and the players' port. */
#pragma once

#include "loop/stage.h"

typedef struct tw_lifecycle tw_lifecycle;

/* Call it once the ports listen. Without AGONES_SDK_HTTP_PORT it succeeds and leaves `*lifecycle` NULL. */
bool tw_lifecycle_start(tw_lifecycle **lifecycle, tw_stage *live, bool was_ready, tw_problem *problem);

/* Tells Agones that the pod can go, so call it once the players know and the world is on disk. The stage's loop must
 * have ended, and its heartbeat must still be there. Takes NULL. */
void tw_lifecycle_stop(tw_lifecycle *lifecycle);
