/* Serves the live world's calls: finds them, has the durable ones saved, hands them to the transport, and enters the
 * answers. The world is the only record of what is still to be sent, so a recovery, a reload or a resume needs nothing
 * more than to look at it. No other stage has a dispatcher, and so no past world calls out. */
#pragma once

#include <tickwire/server.h>

#include "loop/stage.h"
#include "store/waiters.h"

typedef struct tw_dispatcher tw_dispatcher;

extern const tw_method_slice tw_service_methods;

typedef struct tw_dispatcher_desc {
    tw_services_desc services;
    tw_stage *stage;
    tw_rpc *rpc; /* For its metrics. */
    /* Has all that was journaled written to disk, and tells the waiter. NULL without a world file. */
    void (*flush)(void *context, tw_waiter waiter);
    void *context;
    bool is_last_start; /* Of that file: a match that has ended leaves nothing for the next. */
} tw_dispatcher_desc;

/* Before tw_rpc_start. */
tw_dispatcher *tw_dispatcher_create(const tw_dispatcher_desc *desc, tw_problem *problem);

/* These take NULL. The first is for a game that has asked to shut down. If its outbox is not empty it returns true, and
 * will pause the stage, and make it quit once the outbox is empty or can be left for the next start. */
bool tw_dispatcher_delays_end(tw_dispatcher *dispatcher);
/* Whether the world has a durable call that has not been taken, be its service given or not. */
bool tw_dispatcher_has_outbox(tw_dispatcher *dispatcher);
/* After tw_rpc_stop. An outbox that no file keeps gets a few seconds more. False if a durable call is lost. */
bool tw_dispatcher_stop(tw_dispatcher *dispatcher);
/* Once no waiter of `flush` is left. */
void tw_dispatcher_destroy(tw_dispatcher *dispatcher);
