/* The listening socket is ours and not libwebsockets': depending on its version and build, the library binds every
 * interface when asked for 127.0.0.1, listens nowhere when asked for localhost, or has no IPv6. */
#include "net/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool parse_host(const char *text, size_t length, tw_address *address) {
    char host[INET6_ADDRSTRLEN + 2];
    memset(address, 0, sizeof *address);
    if (!length || length >= sizeof host) return false;
    memcpy(host, text, length);
    host[length] = '\0';
    if (host[0] == '[' && host[length - 1] == ']') {
        host[length - 1] = '\0';
        address->v6.sin6_family = AF_INET6;
        return inet_pton(AF_INET6, host + 1, &address->v6.sin6_addr) == 1;
    }
    address->v4.sin_family = AF_INET;
    return inet_pton(AF_INET, strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host, &address->v4.sin_addr) == 1;
}

/* The colon before a port of digits at the end of `text`, or NULL. */
static const char *find_port(const char *text) {
    const char *colon = strrchr(text, ':');
    return colon && colon[1] && strspn(colon + 1, "0123456789") == strlen(colon + 1) ? colon : NULL;
}

bool tw_address_parse(const char *text, tw_address *address, tw_problem *problem) {
    const char *colon = find_port(text);
    unsigned long port = colon ? strtoul(colon + 1, NULL, 10) : 0;
    if (!colon || port > UINT16_MAX) {
        return tw_problem_set(problem, "'%s' is not HOST:PORT with a port from 0 to 65535", text);
    }
    if (!parse_host(text, (size_t)(colon - text), address)) {
        return tw_problem_set(problem, "the host in '%s' is not an IPv4 address, an [IPv6] address or localhost", text);
    }
    *(address->any.sa_family == AF_INET ? &address->v4.sin_port : &address->v6.sin6_port) = htons((uint16_t)port);
    return true;
}

bool tw_address_is_loopback(const tw_address *address) {
    if (address->any.sa_family == AF_INET) return ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

bool tw_address_host_is_loopback(const char *host) {
    const char *colon = find_port(host);
    tw_address address;
    return parse_host(host, colon ? (size_t)(colon - host) : strlen(host), &address) &&
           tw_address_is_loopback(&address);
}

void tw_address_format(const tw_address *address, char *text, size_t size) {
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET) {
        inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host);
        snprintf(text, size, "%s:%u", host, ntohs(address->v4.sin_port));
    } else {
        inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host);
        snprintf(text, size, "[%s]:%u", host, ntohs(address->v6.sin6_port));
    }
}

int tw_address_listen(tw_address *address, tw_problem *problem) {
    struct sockaddr *raw = &address->any;
    socklen_t size = raw->sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
    int on = 1, fd = socket(raw->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 && bind(fd, raw, size) == 0 &&
        listen(fd, SOMAXCONN) == 0 && getsockname(fd, raw, &size) == 0) {
        return fd;
    }
    const char *cause = errno == EADDRINUSE ? "the port is already in use" : strerror(errno);
    char text[64];
    tw_address_format(address, text, sizeof text);
    tw_problem_set(problem, "cannot listen on %s: %s", text, cause);
    if (fd >= 0) close(fd);
    return -1;
}
