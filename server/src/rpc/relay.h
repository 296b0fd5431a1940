/* Serves a world that is in another process. The *relay* stands in for it here: it has an inbox, and a thread that
 * passes each request on over a channel. The *relay end* is a tw_rpc without a port over there. Only checked requests
 * cross, and only this side knows of connections, roles and encodings.
 *
 * An *exchange* is one request, be it a batch, with the streams that it opened. A stream sends one message for each
 * time that it is told that its client is ready. */
#pragma once

#include "process/channel.h"
#include "rpc/rpc.h"

/* ---- The server's side. One thread makes these calls. ---- */

typedef struct tw_relay tw_relay;

/* The channel must outlive it. NULL when out of memory. */
tw_relay *tw_relay_start(tw_channel *channel);
/* Fails what is unanswered, and ends every stream. First remove its route, and kill the other process. */
void tw_relay_destroy(tw_relay *relay);

/* To route a world to. */
tw_inbox *tw_relay_inbox(const tw_relay *relay);
/* Whether a method that changes something has passed. Any thread. */
bool tw_relay_was_controlled(const tw_relay *relay);

/* Acts on a message from the relay end. False if it is of another type. */
bool tw_relay_receive(tw_relay *relay, const tw_message *message);

/* The call that a message of tw_relay_end_hand_back is about, or NULL. It is held, and now the caller's to answer. */
tw_call *tw_relay_take_call(tw_relay *relay, const tw_message *message);

/* Says that the other process has ended. Its streams end, and all calls fail, later ones too, with this problem and
 * the members of `data`, which may be NULL. */
void tw_relay_fail(tw_relay *relay, const tw_problem *problem, const tw_value *data);

/* ---- The other process ---- */

/* Starts a thread that feeds the requests for `world` to the desc's inbox. Of `access` only the limits count. It lasts
 * as long as the process, and ends that when the channel closes. */
bool tw_relay_end_start(const tw_rpc_desc *desc, uint64_t world, tw_channel *channel, tw_problem *problem);

/* For a handler there: sends a message, with which the server is to answer this call in the handler's place. */
void tw_relay_end_hand_back(tw_call *call, tw_message *message);
