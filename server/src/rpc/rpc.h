/* The inspection port: the protocol over websockets and POST /rpc, the debugger's files, /healthz and /metrics.
 * Its network thread decodes and checks requests, hands them to a world's inbox, and encodes what comes back.
 *
 * To shut down: tw_rpc_stop; release held calls, end outlets and destroy inboxes; tw_rpc_destroy. */
#pragma once

#include <tickwire/access.h>
#include <tickwire/codec.h>

#include "base/logger.h"
#include "base/problem.h"
#include "net/listener.h"
#include "rpc/call.h"
#include "rpc/heartbeat.h"
#include "rpc/inbox.h"

typedef struct tw_rpc tw_rpc;

typedef struct tw_rpc_desc {
    tw_access_desc access;
    const tw_method_slice *const
        *slices;     /* Ends with NULL. This folder adds session.*, rpc.*, stream.* and `frames`. */
    tw_inbox *inbox; /* The live world's. */
    tw_heartbeat *heartbeat;
    const tw_logger *logger;
    uint64_t world_bytes; /* The world's memory limit, which sets the default of the clients'. */
    /* Only a host has these. It has no world of its own, so no `frames` and no ticks in its metrics, and its page is
     * the table of rooms. See `route` in net/listener.h. */
    tw_routing (*route_to_room)(void *context, tw_net_socket *socket, const char *path, tw_problem *refusal);
    void *route_context;
} tw_rpc_desc;

/* Checks the table and binds the port. */
tw_rpc *tw_rpc_create(const tw_rpc_desc *desc, tw_problem *problem);
/* Starts the network thread. */
bool tw_rpc_start(tw_rpc *rpc, tw_problem *problem);
/* Sends the replies that are ready, closes every connection and ends the thread. Later replies are dropped. */
void tw_rpc_stop(tw_rpc *rpc);
void tw_rpc_destroy(tw_rpc *rpc);

/* The debugger's link. If the server made the token, it ends in "#token=...". */
const char *tw_rpc_url(const tw_rpc *rpc);

/* The open websockets. Any thread. */
uint64_t tw_rpc_count_clients(const tw_rpc *rpc);

/* Sends requests with this `world` (not 0) to `inbox`, or with NULL stops doing so. False when out of memory.
 * Any thread. */
bool tw_rpc_route(tw_rpc *rpc, uint64_t world, tw_inbox *inbox);

/* Adds to /metrics: `write` runs on the network thread and appends with base/metrics.h. Before tw_rpc_start. */
void tw_rpc_add_metrics(tw_rpc *rpc, void (*write)(void *context, tw_bytes *out), void *context);

/* Serves GET `path` to either role by running `handle` like a method without parameters on the live world's inbox.
 * It may hold the call, and either fails it or gives it a file. Before tw_rpc_start. */
void tw_rpc_add_download(tw_rpc *rpc, const char *path, void (*handle)(tw_call *call));
/* Answers a download with an open file, which is sent from its start, then closed. `name` is copied. */
void tw_call_attach_file(tw_call *call, int file, const char *name);
