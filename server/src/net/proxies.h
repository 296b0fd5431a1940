/* Whose a socket is, for the limit on each address: its peer's, unless that is a trusted proxy that says otherwise. */
#pragma once

#include "net/address.h"

enum { TW_MAX_PROXIES = 64 };

/* An IPv6 address. One of IPv4 is in its mapped form, ::ffff:a.b.c.d. */
typedef struct in6_addr tw_ip;

typedef struct tw_network {
    tw_ip ip;
    unsigned bits;
} tw_network;

typedef struct tw_proxies {
    tw_network networks[TW_MAX_PROXIES];
    size_t count;
} tw_proxies;

tw_ip tw_ip_of(const tw_address *address);
bool tw_ip_is_loopback(const tw_ip *ip);
/* Whether two addresses count as one: for IPv6, that is a whole /64, as a single host commonly has one. */
bool tw_ip_is_same_client(const tw_ip *left, const tw_ip *right);

/* Reads addresses and networks with commas between: "10.0.0.0/8, ::1". `list` may be NULL. */
bool tw_proxies_parse(const char *list, tw_proxies *proxies, tw_problem *problem);
bool tw_proxies_has(const tw_proxies *proxies, const tw_ip *ip);
/* Follows X-Forwarded-For back from `peer`, as long as trusted proxies vouch for it. */
tw_ip tw_proxies_find_client(const tw_proxies *proxies, tw_ip peer, const char *forwarded_for);
