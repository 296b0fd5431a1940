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

enum { TW_PORT_SOCKETS = 2 };

/* The listening, non-blocking sockets of one port. */
typedef struct tw_port_binding {
    int sockets[TW_PORT_SOCKETS];
    size_t count;
    char name[64]; /* The first one's "HOST:PORT", with the port that it got. */
    bool is_inlet; /* The one socket does not listen, but brings those that another process has accepted. */
} tw_port_binding;

/* Listens on "HOST:PORT". "localhost" is 127.0.0.1, and also ::1 on a machine that has it.
 * Or takes up an inlet, for TW_INLET_FORMAT: its descriptor, and the link by which clients reach it. */
#define TW_INLET_FORMAT "inlet:%d %s"
bool tw_address_is_inlet(const char *text);
bool tw_port_binding_open(tw_port_binding *binding, const char *text, tw_problem *problem);
void tw_port_binding_close(tw_port_binding *binding);
