/* HTTP requests to the sidecar on localhost, without blocking. Everything here runs on one thread. */
#pragma once

#include <tickwire/codec.h>

struct lws;
struct lws_context;

typedef struct tw_exchange tw_exchange;

/* One kind of request, of which one at a time is under way. */
struct tw_exchange {
    const char *method, *path;
    char body[48]; /* JSON; empty for GET. */
    bool endless;  /* The reply is a stream, so only its head has to come in time. */
    void *context;
    /* Gets the body of a successful reply: a line at a time if it is endless, or else whole. Optional. */
    void (*receive)(tw_exchange *exchange, const char *text, size_t length);
    /* Called once for each start. The status is 0 when no whole reply came. */
    void (*finish)(tw_exchange *exchange, unsigned status);

    bool active;
    unsigned status;
    struct lws *connection;
    tw_bytes text;
};

/* An event loop for exchanges, which listens on nothing. NULL on failure. */
struct lws_context *tw_exchange_create_loop(void);

/* Sends the request. It may finish before this returns. */
void tw_exchange_start(tw_exchange *exchange, struct lws_context *loop, uint16_t port);
