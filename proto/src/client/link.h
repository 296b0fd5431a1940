/* The parts of a link to a server. */
#pragma once

#include <stdbool.h>

typedef struct tw_link {
    bool secure;
    char authority[272]; /* "host:port", as written. */
    char host[272];      /* Without an IPv6 address's brackets. */
    int port;
    char path[1024];  /* Of the websocket: it ends in "/ws". */
    char token[4100]; /* From "#token=", or empty. */
} tw_link;

/* Takes http, https, ws and wss links, and a bare "host:port". */
bool tw_link_parse(const char *url, tw_link *link);
