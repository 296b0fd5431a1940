/* Lists of networks, and X-Forwarded-For. */
#include "net/proxies.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { IP_BITS = 128, MAPPED_PREFIX_BITS = 96, CLIENT_BITS = 64, ITEM_SIZE = 64 };

static tw_ip map_v4(struct in_addr v4) {
    tw_ip ip = {.s6_addr = {[10] = 0xFF, [11] = 0xFF}};
    memcpy(ip.s6_addr + MAPPED_PREFIX_BITS / 8, &v4, sizeof v4);
    return ip;
}

tw_ip tw_ip_of(const tw_address *address) {
    return address->any.sa_family == AF_INET ? map_v4(address->v4.sin_addr) : address->v6.sin6_addr;
}

static bool share_prefix(const tw_ip *left, const tw_ip *right, unsigned bits) {
    unsigned bytes = bits / 8, rest = bits % 8;
    if (memcmp(left->s6_addr, right->s6_addr, bytes) != 0) return false;
    return !rest || (left->s6_addr[bytes] ^ right->s6_addr[bytes]) >> (8 - rest) == 0;
}

bool tw_ip_is_loopback(const tw_ip *ip) {
    return IN6_IS_ADDR_LOOPBACK(ip) || (IN6_IS_ADDR_V4MAPPED(ip) && ip->s6_addr[12] == IN_LOOPBACKNET);
}

bool tw_ip_is_same_client(const tw_ip *left, const tw_ip *right) {
    bool is_v4 = IN6_IS_ADDR_V4MAPPED(left) || IN6_IS_ADDR_V4MAPPED(right);
    return share_prefix(left, right, is_v4 ? IP_BITS : CLIENT_BITS);
}

static bool parse_ip(const char *text, tw_ip *ip) {
    struct in_addr v4;
    if (inet_pton(AF_INET, text, &v4) != 1) return inet_pton(AF_INET6, text, ip) == 1;
    *ip = map_v4(v4);
    return true;
}

static bool parse_network(const char *text, size_t length, tw_network *network) {
    char item[ITEM_SIZE], *size = item;
    if (snprintf(item, sizeof item, "%.*s", (int)length, text) >= ITEM_SIZE) return false;
    if (!parse_ip(strsep(&size, "/"), &network->ip)) return false;
    network->bits = IP_BITS;
    if (!size) return true;
    size_t digits = strspn(size, "0123456789");
    network->bits = (unsigned)strtoul(size, NULL, 10) + (strchr(item, ':') ? 0 : MAPPED_PREFIX_BITS);
    return digits && digits <= 3 && !size[digits] && network->bits <= IP_BITS;
}

bool tw_proxies_parse(const char *list, tw_proxies *proxies, tw_problem *problem) {
    proxies->count = 0;
    while (list) {
        list += strspn(list, ", ");
        size_t length = strcspn(list, ", ");
        if (!length) break;
        if (proxies->count == TW_MAX_PROXIES) {
            return tw_problem_set(problem, "there can be %d trusted proxies: name their networks", TW_MAX_PROXIES);
        }
        if (!parse_network(list, length, &proxies->networks[proxies->count++])) {
            return tw_problem_set(problem, "'%.*s' is not an address, or a network such as 10.0.0.0/8", (int)length,
                                  list);
        }
        list += length;
    }
    return true;
}

bool tw_proxies_has(const tw_proxies *proxies, const tw_ip *ip) {
    for (size_t i = 0; i < proxies->count; i++) {
        if (share_prefix(&proxies->networks[i].ip, ip, proxies->networks[i].bits)) return true;
    }
    return false;
}

/* Some proxies write a port too. */
static bool parse_hop(const char *text, size_t length, tw_ip *ip) {
    char item[ITEM_SIZE];
    tw_address address;
    if (snprintf(item, sizeof item, "%.*s", (int)length, text) >= ITEM_SIZE) return false;
    if (!tw_address_parse(item, &address, NULL)) return parse_ip(item, ip);
    *ip = tw_ip_of(&address);
    return true;
}

tw_ip tw_proxies_find_client(const tw_proxies *proxies, tw_ip peer, const char *forwarded_for) {
    const char *start = strchr(forwarded_for, '\0');
    while (tw_proxies_has(proxies, &peer)) {
        while (start > forwarded_for && strchr(", \t", start[-1])) start--;
        const char *end = start;
        while (start > forwarded_for && !strchr(", \t", start[-1])) start--;
        if (!parse_hop(start, (size_t)(end - start), &peer)) break;
    }
    return peer;
}
