/* The sending end of one stream. It numbers the messages, wraps them in `stream.data`, and says when the client is
 * ready for more: the owner sends the latest state only then, so that a slow client skips states. Any one thread. */
#pragma once

#include <tickwire/value.h>

#include "rpc/method.h"

/* The rate that the client asked for. */
double tw_outlet_hz(const tw_outlet *outlet);
/* Whether stream.open has been answered and the client has little waiting. After a false, the inbox that opened the
 * stream is woken when that changes. */
bool tw_outlet_ready(tw_outlet *outlet);
/* Whether the client has closed the stream or gone, so that the owner should end it. */
bool tw_outlet_closed(const tw_outlet *outlet);

/* Says how many bytes the owner now keeps for this stream. Fails the call if that takes the client over its limit,
 * or all clients over theirs. */
void tw_outlet_keep(tw_outlet *outlet, size_t bytes, tw_call *call);

typedef enum tw_outlet_flags {
    TW_OUTLET_RESET = 1 << 0,
    TW_OUTLET_MORE = 1 << 1,
    TW_OUTLET_DATED = 1 << 2, /* The client is told the whole moment, not only its tick. */
    TW_OUTLET_SAME = 1 << 3,  /* With that: the data is left out, since the last message's still holds. */
} tw_outlet_flags;

/* What a message is of. */
typedef struct tw_outlet_moment {
    uint64_t epoch, tick, version, edits;
} tw_outlet_moment;

/* Sends `data`, and takes its document. The network thread does the encoding. A failed document ends the stream. */
void tw_outlet_send(tw_outlet *outlet, tw_document *document, tw_value *data, tw_outlet_moment moment, unsigned flags);
/* The owner's last call on it. If the client still listens, it gets `stream.end` with the reason. */
void tw_outlet_end(tw_outlet *outlet, const char *reason);
