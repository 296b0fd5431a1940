/* One request, as its handler sees it: checked parameters in, a result or an error out, and no encoding. */
#pragma once

#include <tickwire/value.h>

#include "base/deadline.h"
#include "base/problem.h"
#include "rpc/method.h"

/* A websocket's client, or one HTTP request. */
typedef struct tw_session tw_session;

struct tw_call {
    const tw_method *method;
    const tw_value *params; /* A map that fits the method's table row. */
    tw_document *document;  /* For whatever the handler makes. */
    tw_value *result;       /* An empty map to fill; or point it at another map. */
    void *target;           /* The inbox's: the world to act on. */
    tw_session *session;    /* NULL in a local call. */
    tw_deadline deadline;   /* A long read checks it, and gives up. An edit has none. */

    tw_problem problem;   /* Once it has a fault, the reply is an error. */
    tw_value *error_data; /* More for the error's `data`, or NULL. */

    struct tw_request *request; /* NULL in a local call. */
};

/* Fails the call; the first failure stands. Returns the error's `data`, to add to. */
tw_value *tw_call_fail(tw_call *call, tw_fault fault, const char *format, ...) __attribute__((format(printf, 3, 4)));
static inline bool tw_call_fail_memory(tw_call *call) { return tw_problem_fail_memory(&call->problem); }

/* The same, with a problem from elsewhere, and a copy of the members of `data`, which may be NULL. */
void tw_call_fail_with(tw_call *call, const tw_problem *problem, const tw_value *data);

/* A call with no client, such as one replayed from the journal: run `method->handle` on it, read `problem`, and destroy
 * the document. Holding one does nothing. */
tw_call tw_call_local(const tw_method *method, const tw_value *params, tw_document *document, void *target);

/* Puts the reply off. It leaves once the handler has returned and every hold is released, from any thread; the
 * holder may fill or fail the call until then. Calls of one batch have a document each. */
void tw_call_hold(tw_call *call);
void tw_call_release(tw_call *call);
/* Whether rpc.cancel named the call, or its client has gone. Any thread. */
bool tw_call_cancelled(const tw_call *call);
/* Sends rpc.progress for a held call, at most ten times a second. Any thread. */
void tw_call_progress(tw_call *call, uint64_t done, uint64_t total);

/* Counts what a held call has gathered against the memory for all clients, and fails the call if it does not fit. */
bool tw_call_keep(tw_call *call);
/* For a held call that is not in a batch, on its world's thread: fills the result with `read`, now, or in a fork if it
 * is expected to outlast its slice. Then only release the call. */
void tw_call_read(tw_call *call, uint64_t expected_ns, void (*read)(tw_call *call, void *context), void *context);

/* All safe on any thread. Keep a session past its call only with a reference. */
void tw_session_retain(tw_session *session);
void tw_session_release(tw_session *session);
/* Its number, from 1; 0 for NULL. */
uint32_t tw_session_id(const tw_session *session);
/* Whether its connection has closed. An HTTP request's does as soon as it is answered. */
bool tw_session_closed(const tw_session *session);
/* Whether it has the role `control`, as a local call does. */
bool tw_session_controls(const tw_session *session);
/* Whether it is a websocket's. */
bool tw_session_lasts(const tw_session *session);
