/* HTTP requests to the sidecar on localhost, without blocking. All but tw_exchanges_wake runs on one thread. */
#pragma once

#include <tickwire/codec.h>

enum { TW_HTTP_OK = 200 };

/* Any number of exchanges that run side by side. */
typedef struct tw_exchanges tw_exchanges;
typedef struct tw_exchange tw_exchange;

/* One kind of request, of which one at a time is under way. */
struct tw_exchange {
    const char *method, *path;
    char body[48]; /* JSON; empty for GET. */
    bool endless;  /* The reply is a stream, so only its start has to come in time. */
    void *context;
    /* Gets the body of a successful reply: a line at a time if it is endless, or else whole. Optional. */
    void (*receive)(tw_exchange *exchange, const char *text, size_t length);
    /* Called once for each start, with the reply's body. The status is 0 when no whole reply came. */
    void (*finish)(tw_exchange *exchange, unsigned status, const char *text);

    void *transfer; /* NULL unless it is under way. */
    tw_exchange *next;
    int64_t deadline;
    tw_bytes text;
};

/* NULL on failure. */
tw_exchanges *tw_exchanges_create(uint16_t port);
/* Drops those that are under way, without calling `finish`. Takes NULL. */
void tw_exchanges_destroy(tw_exchanges *exchanges);
/* Works until something has happened, for so long at most. */
void tw_exchanges_wait(tw_exchanges *exchanges, int milliseconds);
void tw_exchanges_wake(tw_exchanges *exchanges);

/* Sends the request. It may finish before this returns. */
void tw_exchange_start(tw_exchange *exchange, tw_exchanges *exchanges);
