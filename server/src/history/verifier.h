/* --verify: runs each step of the live world a second time, in a twin with one worker, and reports where they part. */
#pragma once

#include "history/children.h"

typedef struct tw_verifier tw_verifier;

/* Adds its hooks to the stage. NULL when out of memory. */
tw_verifier *tw_verifier_create(tw_stage *stage, tw_children *children);
void tw_verifier_destroy(tw_verifier *verifier);
