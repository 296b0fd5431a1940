/* "HOST:PORT" addresses, and listening on one. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

#include "base/problem.h"

typedef struct tw_address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
} tw_address;

/* HOST is an IPv4 address, an IPv6 address in brackets, or "localhost". */
bool tw_address_parse(const char *text, tw_address *address, tw_problem *problem);
bool tw_address_is_loopback(const tw_address *address);
/* Whether a Host header, with or without a port, names this machine. */
bool tw_address_host_is_loopback(const char *host);
/* Writes "HOST:PORT". */
void tw_address_format(const tw_address *address, char *text, size_t size);
/* Returns a listening, non-blocking socket and fills in the port that it got; or -1. */
int tw_address_listen(tw_address *address, tw_problem *problem);
