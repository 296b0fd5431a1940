/* Makes the world that a past one has sent the live world. */
#pragma once

#include "history/recorder.h"
#include "process/channel.h"

typedef struct tw_resumption {
    tw_call *call;      /* Held. */
    uint64_t epoch;     /* That it is a past of. */
    tw_message message; /* From tw_past_resume. */
} tw_resumption;

/* Takes the message. NULL, and the call has failed, when out of memory. Any thread. */
tw_resumption *tw_resumption_create(tw_call *call, uint64_t epoch, tw_message *message);

/* For the live stage's thread. It fills the call, or fails it and changes nothing. */
bool tw_resumption_complete(tw_resumption *resumption, tw_recorder *recorder);

/* Releases the call, and frees the rest. */
void tw_resumption_end(tw_resumption *resumption);
