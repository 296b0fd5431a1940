/* A thread that sends calls with libcurl, and tries them again. It knows nothing of worlds. */
#pragma once

#include <tickwire/codec.h>

#include "base/queue.h"
#include "services/endpoint.h"

enum { TW_MAX_CALLS_IN_FLIGHT = 32 }; /* For one service. The rest wait their turn. */

typedef struct tw_transport tw_transport;

/* One call on its way. From tw_transport_send until tw_transport_receive gives it back, its sender may only read the
 * request, and use the functions below. */
typedef struct tw_transfer {
    tw_queue_link link;

    /* The request, which has been checked. */
    const tw_endpoint *endpoint;
    tw_service_call call;
    tw_bytes body;

    /* The last attempt. */
    tw_service_answer answer;
    tw_bytes received;

    /* The thread's own. */
    struct tw_transfer *next;
    struct tw_attempt *attempt; /* Or NULL, between two. */
    int64_t due;
    bool cancelled;
} tw_transfer;

/* `wake` runs on the thread whenever a transfer has ended. The endpoints must outlive it. */
tw_transport *tw_transport_start(const tw_endpoints *endpoints, void (*wake)(void *context), void *context,
                                 tw_problem *problem);
/* Breaks off every transfer, each of which is its sender's again. Takes NULL. */
void tw_transport_stop(tw_transport *transport);

/* The sender bounds how many it has on their way. */
void tw_transport_send(tw_transport *transport, tw_transfer *transfer);
/* Makes it end soon, with any answer. */
void tw_transport_cancel(tw_transport *transport, tw_transfer *transfer);
/* How its last attempt went. */
tw_service_answer tw_transport_peek(tw_transport *transport, const tw_transfer *transfer);
/* One that has ended, or NULL. */
tw_transfer *tw_transport_receive(tw_transport *transport);
/* The attempts after the first that calls to this endpoint have made. Any thread. */
uint64_t tw_transport_count_retries(const tw_transport *transport, const tw_endpoint *endpoint);
